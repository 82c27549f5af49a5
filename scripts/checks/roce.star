"""RoCE's IP and UDP headers, and its congestion signals."""

load("_hosts.star", "hosts")
load("_receipts.star", "follow", "new_fault", "was_dropped")

let(
    fragment = "roce.version == 2 && ip.more_fragments",
    ip_options = "roce.version == 2 && ip.ihl != 5",
    # MRC's NACK for a trimmed packet repeats that packet's UDP length.
    lengths_differ = """roce.version == 2 && udp.length != ip.payload_length && !trim
        && !(mrc_nack && udp.length > ip.payload_length)""",
    odd_cnp = "bth.psn != 0 || len(cnp.reserved) != 16",
)

rule(
    "roce.length",
    "A RoCE packet is one whole datagram whose lengths agree",
    spec = "IBTA annex A17, CA17-3, CA17-7 and CA17-21; Linux rxe_recv.c, rxe_rcv",
    why = "Adapters drop a RoCE packet that has IPv4 options, is a fragment, or is shorter than its headers.",
    causes = [
        "The sender leaves the pad or the ICRC out of a length.",
        "The path MTU of the QP exceeds a link's Ethernet MTU.",
    ],
    next = "Compare the lengths with show -V, and the QP's MTU with those of the links.",
).never(
    {
        "fragment": "the packet is the first of several IPv4 fragments, expected one whole datagram",
        "ip_options": "the IPv4 header has {4 * ip.ihl} bytes, expected 20 with no options",
        "lengths_differ": "the UDP length is {udp.length}, expected {ip.payload_length} from the IP header",
        "transport.too_short": "there are {transport.length} bytes from the BTH through the ICRC, " +
        "expected at least {transport.min_length} for {bth.opcode}",
    },
    when = "roce",
)

rule(
    "roce.cnp-format",
    "A CNP has PSN 0, SE and M clear, and 16 reserved bytes of zero",
    severity = "warning",
    spec = "IBTA annex A17, figure 6",
    why = "A sender may ignore a congestion notification of another form, and then does not slow down.",
    causes = ["The CNP is built wrongly, or carries a vendor's extension."],
    next = "Check that the sender's counter of handled CNPs rises.",
).never(
    {
        "odd_cnp": "the CNP has PSN {bth.psn} and {len(cnp.reserved)} reserved bytes, expected 0 and 16",
        "bth.se || bth.mig_req": "the CNP has the solicited bit {bth.se} and the M bit {bth.mig_req}, expected 0 and 0",
        "cnp.reserved[0:8] | cnp.reserved[8:8] != 0": "the CNP's reserved bytes are {cnp.reserved}, expected zeros",
    },
    when = "roce && cnp && bth.opcode == CNP",
    once_per = ["ip.src", "grh.sgid"],
    error_if = "capture.exact",
)

version = rule(
    "roce.version",
    "Among RoCEv2 traffic, no connect goes unanswered on RoCEv1",
    severity = "warning",
    spec = "IBTA annex A17, CA17-40 and CA17-41",
    why = "A receiver drops a packet of another version than its GID's, and no router forwards RoCEv1.",
    causes = ["The QP was given the GID index of the RoCEv1 entry for its address."],
    next = "Compare the QP's sgid_index with the types in /sys/class/infiniband/*/ports/*/gid_attrs/types.",
).judges("roce.version == 2")

v1_connects = table(max_keys = 1000)

def on_v1_connect(p):
    if hosts(p) not in v1_connects:
        v1_connects[hosts(p)] = new_fault(p)
    follow(v1_connects[hosts(p)], p)

def report_v1_connects():
    for (src, dst), tries in v1_connects.items():
        if version.exercised and was_dropped(tries):
            message = "%s sends its REQ to %s on RoCEv1 and gets no answer, while %d other packets use RoCEv2"
            version.report(message % (src, dst, version.exercised), at = tries.first)

# The rules on connections say the same of unanswered data.
on("roce.version == 1 && cm_req", on_v1_connect)
on_finish(report_v1_connects)

rule(
    "roce.udp-port",
    "RoCEv2 goes to UDP port 4791",
    severity = "info",
    spec = "IBTA annex A17, CA17-20",
    why = "Switches and other adapters know RoCEv2 by this port alone.",
    causes = ["Both ends were set to another port."],
    next = "Check that the switches' QoS and ECN rules cover the port.",
    subject = "port {udp.dst_port}",
).never(
    "udp.dst_port != 4791 && icrc.ok && !mrc",
    when = "roce.version == 2 && has(bth.psn)",
    msg = "RoCEv2 with a valid ICRC goes to UDP port {udp.dst_port}, expected 4791",
    once_per = "udp.dst_port",
)

ecn_paths = param("ecn_paths", 1000, "Pairs of hosts whose congestion marks are counted apart")

ecn = rule(
    "roce.ecn",
    "No RoCEv2 packet is marked as having met congestion",
    severity = "info",
    spec = "IBTA annex A17.9.3; RFC 3168",
    why = "A switch's queue passed its marking threshold, and the sender will be told to slow down.",
    causes = ["Several senders share one receiver or uplink.", "The switch's threshold is low."],
    next = "See when the marks come with show -Y 'roce.ecn == CE || cnp'.",
).judges("roce.version == 2 && has(bth.psn)")

marks = {}

def on_mark(p):
    path = (p.ip.src, p.ip.dst)
    if path not in marks and len(marks) >= ecn_paths:
        path = ("other senders", "their peers")
    if path not in marks:
        marks[path] = state(first = p, count = 0)
    marks[path].count += 1

def report_marks():
    for (src, dst), seen in marks.items():
        ecn.report(
            "CE marks from %s to %s: %d of the capture's %d RoCEv2 packets, expected none" %
            (src, dst, seen.count, ecn.exercised),
            at = seen.first,
            subject = "%s > %s" % (src, dst),
            values = {"marks": seen.count},
        )

on("roce.version == 2 && roce.ecn == CE", on_mark)
on_finish(report_marks)
