"""The answer to congestion marks, and the class of each queue pair."""

load("_times.star", "if_timed")

cnp_interval = param("cnp_interval", 1 * ms, "Longest wait for a CNP after a congestion mark")
cnp_pacing = param("cnp_pacing", 50 * us, "Marks closer together than this may share one CNP")
cnp_misses = param("cnp_misses", 3, "CNPs in a row that must be missing, unless the capture is lossless")
cnp_hosts = param("cnp_hosts", 1000, "Receivers of congestion marks that are followed")
cnp_lookout = param("cnp_lookout", 1000, "Packets after a receiver's first mark that are searched for its own traffic")

missing = rule(
    "roce.cnp-missing",
    "A receiver answers congestion marks with a CNP",
    severity = "warning",
    spec = "IBTA annex A17, CA17-44",
    why = "The sender does not slow down, so the queue grows until the switch pauses the link or drops packets.",
    causes = [
        "Congestion notification is off for that priority at the receiver. Soft-RoCE has none.",
        "CNPs have a priority of their own, which is dropped or not mirrored.",
    ],
    next = "Compare np_ecn_marked_roce_packets with np_cnp_sent at the receiver. Set the limit with -p cnp_interval.",
)

ECN = enum("ecn")

# Adapters pace CNPs by port, by address pair or by QP, so a CNP to anyone answers all of a receiver's marks.
receivers = {}
lookout = state(packets = 0, sampled = False)

def on_any_packet(p):
    if p.ip.src in receivers:
        receiver = receivers[p.ip.src]
        receiver.heard = True
        receiver.capable = receiver.capable or p.ip.ecn != ECN.NOT_ECT
    lookout.packets -= 1
    if lookout.packets <= 0:
        any_packet.pause()

any_packet = on("roce.version == 2", on_any_packet, paused = True)

def receiver_at(address):
    if address not in receivers:
        if len(receivers) >= cnp_hosts:
            return None
        receivers[address] = state(
            address = address,
            heard = False,
            capable = False,  # it has shown that it manages congestion, which is optional
            last_cnp = None,
            owed = [],
            marks = 0,
            reported = False,
        )
        lookout.packets = cnp_lookout
        any_packet.resume()
    return receivers[address]

def judge(receiver):
    """Reports the marks that are still unanswered, once enough of them are overdue."""
    needed = 1 if capture().lossless else cnp_misses
    two_way = receiver.heard or capture().exact and not capture().one_way
    if receiver.reported or not two_way or len(receiver.owed) < needed:
        return
    if now() - receiver.owed[needed - 1].time > cnp_interval + capture().skew:
        receiver.reported = True
        missing.check(
            False,
            "%s sends no CNP within %s of a CE mark; marks since its last CNP: %d" %
            (receiver.address, duration(cnp_interval), receiver.marks),
            at = receiver.owed[0].frame,
            related = [mark.frame for mark in receiver.owed[1:]],
            severity = "error" if capture().exact and receiver.capable else "warning",
            subject = receiver.address,
            values = {"marks": receiver.marks},
        )

def on_mark(p):
    receiver, time = receiver_at(p.ip.dst), now()
    if p.conn:
        lookout.sampled = p.conn.sampled
    if not receiver:
        missing.unknown("there are more receivers than cnp_hosts")
        return
    receiver.marks += 1
    if receiver.reported or receiver.last_cnp != None and time - receiver.last_cnp <= cnp_pacing + capture().skew:
        return
    if len(receiver.owed) < cnp_misses and (not receiver.owed or time - receiver.owed[-1].time > cnp_pacing):
        receiver.owed.append(struct(frame = p.frame.number, time = time))
    judge(receiver)

def on_cnp(p):
    receiver = receiver_at(p.ip.src)
    if not receiver:
        return
    receiver.heard, receiver.capable = True, True
    judge(receiver)
    if receiver.marks and not receiver.reported:
        missing.check(True)
    receiver.last_cnp, receiver.owed, receiver.marks, receiver.reported = now(), [], 0, False

def finish():
    for receiver in receivers.values():
        judge(receiver)
        if receiver.owed and not receiver.reported:
            missing.unknown("the capture shows too little of the receiver after the mark")
    if lookout.sampled:
        missing.withdraw("the capture holds only samples, and so lacks most CNPs")

# Only packets that carry data are sure to draw a CNP.
on("roce.version == 2 && roce.ecn == CE && payload && bth.standard && bth.service != UD", if_timed(missing, on_mark))
on("roce.version == 2 && cnp && ip && capture.timed", on_cnp)
on_finish(finish)

unheeded = rule(
    "roce.cnp-ignored",
    "A sender slows down when it gets CNPs",
    severity = "warning",
    spec = "IBTA annex A17.9.3",
    why = "It takes the share of the senders that do slow down, and fills the queue until the switch pauses or drops.",
    causes = [
        "Congestion control is off for that priority at the sender, or its lowest rate is set too high.",
        "The CNPs are lost between the tap and the sender.",
    ],
    next = "Compare rp_cnp_handled with rp_cnp_ignored at the sender. stats gives each sender's rate before and after.",
)

KIND = enum("qos.kind")

def rate(bits):
    for scale, unit in ((1000000000, "Gb/s"), (1000000, "Mb/s")):
        if bits >= scale:
            tenths = (bits * 10 + scale // 2) // scale
            return "%d.%d %s" % (tenths // 10, tenths % 10, unit)
    return "%d kb/s" % (bits // 1000)

blamed = table(max_keys = cnp_hosts)

def on_spell(p):
    c = p.qos
    if c.kind == KIND.NOTIFIED:
        unheeded.unknown("the CNPs are too few, or the sender's rate without them is not known")
    elif c.kind == KIND.SLOWED:
        unheeded.check(True)
    elif c.sender not in blamed:
        blamed[c.sender] = True
        message = "%s does not slow down: it sends %s to QP %s through %d CNPs in %s" % (
            c.sender,
            rate(c.rate_after),
            hex(c.dest_qp),
            c.cnps,
            duration(c.end - c.start),
        )
        if c.rate_before:
            message += ", and sent %s before" % rate(c.rate_before)
        if c.fellows:
            message += "; the others that get CNPs send %s" % rate(c.fellows_rate)
        unheeded.check(False, message, at = c.first_frame, related = [c.last_frame], subject = c.sender)

on("qos.kind != ODD_DSCP", if_timed(unheeded, on_spell))

rule(
    "roce.dscp",
    "A queue pair's data has the DSCP of its fellows",
    severity = "warning",
    spec = "RFC 2474; IEEE 802.1Qbb",
    why = "Switches choose the queue by the DSCP, so this data may go without PFC and ECN, and be dropped under load.",
    causes = [
        "The traffic class was not set for that queue pair or host.",
        "The hosts use several classes on purpose.",
    ],
    next = "Compare NCCL_IB_TC, the RDMA CM's type of service and the adapter's traffic_class on the hosts.",
    subject = "{qos.sender}, DSCP {qos.dscp}",
).never(
    "qos.kind == ODD_DSCP",
    msg = "{qos.sender} sends to QP {qos.dest_qp} with DSCP {qos.dscp}, " +
    "expected {qos.usual_dscp} as on {qos.fellows} other queue pairs",
    once_per = ["qos.sender", "qos.dscp"],
    when = "qos.kind == ODD_DSCP",
).judges("roce.version == 2 && payload")
