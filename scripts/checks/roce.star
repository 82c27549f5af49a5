"""RoCE's IP and UDP headers, and its congestion signals."""

rule(
    "roce.length",
    "A RoCE packet is one whole datagram whose lengths agree",
    why = "Adapters drop a RoCE packet that has IPv4 options, is a fragment, or is shorter than its headers.",
    causes = [
        "The sender leaves the pad or the ICRC out of a length.",
        "The path MTU of the QP exceeds a link's Ethernet MTU.",
    ],
    next = "Compare the lengths with show -V, and the QP's MTU with those of the links.",
).never(
    {
        "roce.version == 2 && ip.more_fragments": "the packet is the first of several IPv4 fragments, expected one whole datagram",
        "roce.version == 2 && ip.ihl != 5": "the IPv4 header has {4 * ip.ihl} bytes, expected 20 with no options",
        "roce.version == 2 && udp.length != ip.payload_length": "the UDP length is {udp.length}, expected {ip.payload_length} from the IP header",
        "transport.too_short": "there are {transport.length} bytes from the BTH through the ICRC, expected at least {transport.min_length} for {bth.opcode}",
    },
    when = "roce",
)

rule(
    "roce.cnp-format",
    "A CNP has PSN 0 and 16 reserved bytes",
    severity = "warning",
    why = "A sender may ignore a congestion notification of another form, and then does not slow down.",
    causes = ["The CNP is built wrongly, or carries a vendor's extension."],
    next = "Check that the sender's counter of handled CNPs rises.",
).always(
    "bth.psn == 0 && len(cnp.reserved) == 16",
    when = "roce && cnp && bth.opcode == CNP",
    msg = "the CNP has PSN {bth.psn} and {len(cnp.reserved)} reserved bytes, expected 0 and 16",
)

udp_port = rule(
    "roce.udp-port",
    "RoCEv2 goes to UDP port 4791",
    severity = "info",
    why = "Switches and other adapters know RoCEv2 by this port alone.",
    causes = ["Both ends were set to another port."],
    next = "Check that the switches' QoS and ECN rules cover the port.",
).always("true", when = "roce.version == 2 && has(bth.psn)")

ports = {}

def on_other_port(p):
    port = p.udp.dst_port
    if port not in ports:
        ports[port] = True
        udp_port.report("RoCEv2 with a valid ICRC goes to UDP port {udp.dst_port}, expected 4791")

on("roce.version == 2 && udp.dst_port != 4791 && icrc.ok", on_other_port)

ecn_paths = param("ecn_paths", 1000, "Pairs of hosts whose congestion marks are counted apart")

ecn = rule(
    "roce.ecn",
    "No RoCEv2 packet is marked as having met congestion",
    severity = "info",
    why = "A switch's queue passed its marking threshold, and the sender will be told to slow down.",
    causes = ["Several senders share one receiver or uplink.", "The switch's threshold is low."],
    next = "See when the marks come with show -Y 'ip.ecn == CE || cnp'.",
).always("true", when = "roce.version == 2 && has(bth.psn)")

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
            "CE marks from %s to %s: %d of the capture's %d RoCEv2 packets, expected none" % (src, dst, seen.count, ecn.exercised),
            at = seen.first,
        )

on("roce.version == 2 && ip.ecn == CE", on_mark)
on_finish(report_marks)
