"""The rules on loss and recovery, and their parameters. Handlers of episodes report under them."""

load("_rc_terms.star", "PER_DIRECTION")

ack_timeout = param(
    "ack_timeout",
    0,
    "The QPs' local ACK timeout; 0 takes the handshake's, and then only a late resend is reported",
    unit = "ns",
)
timeout_floor = param("timeout_floor", 1 * s, "No resend is late within this time, since adapters round timeouts up")
ack_wait = param("ack_wait", 1 * s, "Longest wait for the ACK of a request that asks for one")
nak_reaction = param("nak_reaction", 20 * ms, "A resend later than this after a NAK is put down to the timer")
gap_connections = param("gap_connections", 1000, "Connections whose capture gaps or late packets are told apart")

WHERE_LOST = [
    "A switch dropped it for want of buffer: PFC is off or set for another priority.",
    "A link corrupts frames, or the receiving adapter overflowed.",
]

psn_gap = rule(
    "rc.psn-gap",
    "No request is lost before the tap",
    severity = "warning",
    why = "The requester must send it again, with all that followed it.",
    causes = WHERE_LOST + ["Two paths, as in a bond, delivered packets out of order."],
    next = "Read the discard and error counters between the requester and the tap.",
).judges("reliable && !bth.response")

nak_sequence = rule(
    "rc.nak-sequence",
    "No request is lost after the tap",
    severity = "warning",
    why = "The responder saw a gap and sent a sequence NAK, so the requester must go back.",
    causes = WHERE_LOST,
    next = "Read the discard and error counters between the tap and the responder, and its out_of_sequence counter.",
).judges("reliable && bth.response")

retransmit = rule(
    "rc.retransmit",
    "No request is sent again unprompted",
    severity = "warning",
    why = "The requester's timer ran out, so the connection stood still for that long.",
    causes = [
        "The last packet of a burst, or its answer, was lost.",
        "The ACK timeout is shorter than the responder takes under load.",
    ],
    next = "Read local_ack_timeout_err on the requester, and the discard counters both ways.",
).judges("reliable && !bth.response")

read_gap = rule(
    "rc.read-gap",
    "No read or atomic response is lost before the tap",
    severity = "warning",
    why = "The requester must ask again, and some wait for their timer first.",
    causes = WHERE_LOST,
    next = "Read the discard and error counters between the responder and the tap.",
).judges("reliable && bth.operation in {0x0c..0x10, 0x12..0x14}")

retry_exhausted = rule(
    "rc.retry-exhausted",
    "No requester gives up",
    why = "The work request fails with 'transport retry counter exceeded', and the QP enters the error state.",
    causes = [
        "The peer's QP is gone, or in the error state.",
        "The path is down one way, or drops packets of this size.",
    ],
    next = "Check that the peer is alive, and the link MTU along both directions.",
    spec = "Linux rxe_comp.c, rxe_completer",
).judges("reliable && !bth.response")

rnr = rule(
    "rc.rnr",
    "The receiver is ready",
    severity = "warning",
    why = "No receive was posted, so the requester waits and tries again. If it gives up, the work request fails.",
    causes = [
        "The application posts receives too late, which is common at start-up.",
        "A shared receive queue ran dry.",
    ],
    next = "Post receives before connecting, and read out_of_buffer on the responder.",
).judges("reliable && bth.response")

nak_fatal = rule(
    "rc.nak-fatal",
    "No request is refused for good",
    why = "The work request fails, and both QPs enter the error state.",
    causes = [
        "Remote access error: the key is wrong or stale, the range leaves the region, or the region lacks the right.",
        "Invalid request: the ends have different path MTUs, too many reads are open, or the QP forbids the operation.",
        "Invalid request or operational error: a send is larger than the receive buffer.",
    ],
    next = "Compare the request with the responder's QP, memory region and receive buffer.",
    spec = "Linux rxe_comp.c, check_ack",
).judges("reliable && bth.response")

go_back_n = rule(
    "rc.go-back-n",
    "After a sequence NAK the requester resends from the named PSN, leaving nothing out",
    severity = "warning",
    why = "Going further back wastes the link and can livelock a long message. Leaving packets out draws another NAK.",
    causes = [
        "The adapter restarts whole messages.",
        "It uses selective repeat, which its peer may not.",
        "The NAK was lost beyond the tap, and a very short ACK timeout caused the resend.",
    ],
    next = "If both ends accept packets out of order, say so with --out-of-order.",
)

timeout = rule(
    "rc.timeout",
    "An unprompted resend comes between one and four times the ACK timeout",
    severity = "warning",
    why = "An early timer resends what was not lost, and a late one lengthens each stall.",
    causes = [
        "Adaptive retransmission is on, or the timer is not restarted for each request.",
        "The application set another timeout than the handshake says.",
    ],
    next = "State the timeout in force with -p ack_timeout=67ms.",
)

retry_count = rule(
    "rc.retry-count",
    "A request is sent again no more often than the handshake allows",
    severity = "warning",
    why = "The application learns of a dead peer late, or never.",
    causes = [
        "The requester takes a retry count of 7 to mean no limit, as soft-RoCE does. That holds only for RNR NAKs.",
        "The application set another count than the handshake says.",
    ],
    next = "Compare retry_cnt on the QP with retry_count in the REQ.",
)

ack_missing = rule(
    "rc.ack-missing",
    "A request that asks for an ACK gets one in time",
    severity = "warning",
    why = "The work request does not complete, and the send queue fills.",
    causes = ["The responder has hung, and the requester's timeout is 0 or long.", "The capture missed the ACK."],
    next = "Look at the responder's QP state. Set the limit with -p ack_wait.",
).never(
    "rc.ack_latency > param.ack_wait",
    when = "bth.operation == ACKNOWLEDGE && aeth.kind == ACK && rc.ack_requested",
    msg = "PSN {bth.psn} is answered after {rc.ack_latency}, and the limit is {param.ack_wait}",
    related = ["rc.acked_frame"],
    doubt = "unsure_pair || psn_diff(bth.psn, rc.expected_psn) < 0",
    error_if = "capture.exact",
    once_per = PER_DIRECTION,
)

ack_unsent = rule(
    "rc.ack-unsent",
    "No response names a request that was not sent",
    why = "The requester drops such a response, or takes requests for delivered that are not.",
    causes = [
        "The responder acknowledges its expected PSN, not the last one received.",
        "It has the PSN's bytes in the wrong order, or the wrong QP number for its peer.",
    ],
    next = "List the connection with show -Y 'conn.id == N'. Under --lossless, check the capture's drop counters too.",
    spec = "Linux rxe_comp.c, get_wqe and check_psn",
).judges("reliable && bth.response")

reorder = rule(
    "rc.reorder",
    "Packets arrive in order",
    severity = "info",
    why = "Nothing was asked for again, so the receiver got them in order or accepts disorder.",
    causes = [
        "The fabric uses adaptive routing, or sprays packets over many paths.",
        "The adapters resend only what was lost.",
        "The capture reads several queues.",
    ],
    next = "If the fabric is meant to reorder, nothing is wrong. A long delay points to one slow or congested path.",
).judges("reliable")

capture_gap = rule(
    "rc.capture-gap",
    "The capture holds every packet",
    severity = "info",
    why = "The endpoints had these packets, so the capture is at fault. Rules that need them count as unknown.",
    causes = [
        "The sniffer or the mirror port could not keep up.",
        "A filter left them out, or they took another path.",
        "The mirror samples, as sFlow does.",
    ],
    next = "Enlarge the capture buffer, or cut frames with a snap length.",
).judges("reliable")
