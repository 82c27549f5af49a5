"""Link-level flow control, as a tap on both directions of a link records it.

Channels 0 and 1 are one link, 2 and 3 the next.
"""

load("_times.star", "NO_TIMES", "longer", "since")

credit_stall = param("credit_stall", 10 * ms, "Longest time that a lane may lack the credit for a packet")
param("credit_channels", 256, "Channels whose flow control is followed")

BLOCK, MODULUS = 64, 4096
INIT = enum("flow_control_op").INIT

overrun = rule(
    "link.credit-overrun",
    "A data packet stays within the receiver's credit limit",
    severity = "warning",
    spec = "IBTA vol. 1, 7.9",
    why = "The receiver has no buffer for the packet and drops it, on a link that is meant to lose nothing.",
    causes = [
        "The sender rounds a packet's 64-byte blocks down, or mishandles the wrap at 4096.",
        "The sender charges the packet to another lane.",
    ],
    next = "Read ExcessiveBufferOverrunErrors and PortRcvErrors at the receiver, and the limits with show -Y link.",
)

stall = rule(
    "link.credit-stall",
    "A lane in use is not left without credit",
    severity = "warning",
    spec = "IBTA vol. 1, 7.9",
    why = "Nothing moves on the lane, and the queue spreads to the switches behind it until packets time out.",
    causes = [
        "The receiver's host or its next link does not drain the buffer.",
        "The routes form a credit loop.",
    ],
    next = "Read PortXmitWait and PortXmitDiscards along the path, and check the routes for loops.",
)

rule(
    "link.lpcrc",
    "A flow-control packet has the right CRC",
    severity = "warning",
    spec = "IBTA vol. 1, 7.8.3",
    why = "The port ignores the packet, and learns of the credit only from the next one.",
    causes = ["A bad cable or connector on the tapped link.", "The sender computes the CRC wrongly."],
    next = "Read SymbolErrorCounter at both ends of this link.",
    subject = "channel {frame.channel}",
).always(
    "link.lpcrc == link.lpcrc_computed",
    when = "has(link.lpcrc)",
    msg = "the LPCRC is {link.lpcrc}, expected {link.lpcrc_computed}",
    once_per = "frame.channel",
    error_if = "capture.exact",
)

# A packet takes credits on each link that it crosses.
let(followed = "frame.errors == 0 && frame.channel < param.credit_channels && (!copy || copy.other_channel)")

lanes = {}  # by the sender's channel and the VL

def new_lane():
    return state(
        sent = None,  # the sender's count of blocks
        limit = None,  # the receiver's
        limit_frame = None,
        need = 0,  # the blocks of the largest packet so far
        suspect = None,
        over = False,
        short_since = None,
        stalled = False,
    )

def lane_of(channel, vl):
    if (channel, vl) not in lanes:
        lanes[channel, vl] = new_lane()
    return lanes[channel, vl]

def credit(limit, sent):
    """Blocks that may still be sent; negative beyond the limit."""
    left = (limit - sent) % MODULUS
    return left if left <= MODULUS // 2 else left - MODULUS

def on_data(p):
    lane = lane_of(p.frame.channel, p.lrh.vl)
    blocks = (4 * p.lrh.packet_length + 2 + BLOCK - 1) // BLOCK
    lane.need, lane.short_since = max(lane.need, blocks), None
    if lane.sent != None:
        lane.sent = (lane.sent + blocks) % MODULUS
    if lane.sent == None or lane.limit == None:
        overrun.unknown("the capture has not shown both sides' flow control")
        return
    left = credit(lane.limit, lane.sent)
    if left >= 0:
        lane.over = False
        overrun.check(True)
    elif not lane.suspect and not lane.over:
        lane.suspect = struct(
            frame = p.frame.number,
            time = now(),
            sent = lane.sent,
            limit = lane.limit,
            limit_frame = lane.limit_frame,
            subject = "channel %d, VL %d" % (p.frame.channel, p.lrh.vl),
            message = "a packet of %d blocks on VL %d passes the credit limit of %d by %d" %
            (blocks, p.lrh.vl, lane.limit, -left),
        )

data = on("has(lrh.packet_length) && lrh.vl != 15 && !rspan && followed", on_data, paused = True)

def settle_suspect(lane, limit):
    """Judges a packet that seemed beyond the limit, given the receiver's next one, or None if there is no more."""
    suspect = lane.suspect
    late = longer(since(suspect.time), capture().skew) or capture().exact and capture().skew == 0

    # A limit never falls, so one that has not moved shows that no higher one was missed.
    if late and (capture().lossless or limit == suspect.limit):
        overrun.check(
            False,
            suspect.message,
            at = suspect.frame,
            related = [suspect.limit_frame],
            severity = "error" if capture().exact else "warning",
            subject = suspect.subject,
        )
        lane.over = True
    elif late or limit == None or credit(limit, suspect.sent) >= 0:
        overrun.unknown("more credit may have arrived before the packet left")
    else:
        return
    lane.suspect = None

def judge_stall(p, lane):
    if lane.sent == None or not lane.need:
        return
    left = credit(lane.limit, lane.sent)
    if left < 0 or left >= lane.need:
        lane.short_since, lane.stalled = None, False
    elif not capture().timed:
        stall.unknown(NO_TIMES)
        return
    elif not lane.short_since:
        lane.short_since = (now(), p.frame.number)
    elif now() - lane.short_since[0] > credit_stall and not lane.stalled:
        lane.stalled = True
        start, frame = lane.short_since
        stall.check(
            False,
            "VL {link.vl} has had %d blocks of credit for %s, expected %d for a packet within %s" %
            (left, duration(since(start)), lane.need, duration(credit_stall)),
            related = [frame],
            severity = "error" if capture().exact else "warning",
            subject = "channel {frame.channel}, VL {link.vl}",
        )
        return
    stall.check(True)

def on_flow_control(p):
    data.resume()
    link, channel = p.link, p.frame.channel
    if link.op == INIT:
        lanes[channel, link.vl], lanes[channel ^ 1, link.vl] = new_lane(), new_lane()
    own, peer = lane_of(channel, link.vl), lane_of(channel ^ 1, link.vl)
    if link.fctbs != own.sent:
        own.short_since = None
    own.sent = link.fctbs
    if link.fctbs:
        own.need = own.need or 1
    if peer.suspect:
        settle_suspect(peer, link.fccl)
    if link.fccl != peer.limit:
        peer.short_since = None
    peer.limit, peer.limit_frame = link.fccl, p.frame.number
    judge_stall(p, peer)

def finish():
    for lane in lanes.values():
        if lane.suspect:
            settle_suspect(lane, None)

on("has(link.fccl) && link.op in {NORMAL, INIT} && link.vl != 15 && followed", on_flow_control)
on_finish(finish)
