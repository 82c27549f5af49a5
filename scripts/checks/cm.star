"""Connection management: handshakes, rejections and teardowns."""

load("_cm.star", "follow_cm")

cm_grace = param("cm_grace", 100 * ms, "Time allowed for a CM message and its answer to cross the fabric")
cm_late_percent = param("cm_late_percent", 90, "Share of the CM timeout after which an answer is taken for a resend")
cm_connections = param("cm_connections", 10000, "Latest connections whose CM messages are compared")
start_psn_reach = param("start_psn_reach", 65536, "PSNs that a capture may have missed at the start of a connection")

ids = rule(
    "cm.ids",
    "An answer mirrors the communication IDs, and a DREQ names the peer's QP",
    why = "The receiver finds no such connection and drops the message, so the handshake or the teardown times out.",
    causes = [
        "The sender swapped the local and the remote ID, or their byte order.",
        "The sender put its own QP number in the DREQ.",
    ],
    next = "Compare the messages with show -V -Y 'mad.mgmt_class == CM'.",
)

timeout = rule(
    "cm.timeout",
    "A REQ, a REP or a DREQ is answered at the first try",
    severity = "warning",
    why = "CM timeouts last seconds, so one lost datagram holds up a connection for that long.",
    causes = [
        "The message or its answer was dropped. CM uses datagrams, often on a lossy priority.",
        "The peer is down, or has another P_Key, VLAN or RoCE version.",
        "The listener is slow to accept, and sends no MRA.",
    ],
    next = "Capture at the peer to see which message is lost. Linux counts them in cm_tx_retries and cm_rx_duplicates in sysfs.",
)

reject = rule(
    "cm.reject",
    "A connection is not rejected",
    severity = "warning",
    why = "The connection is not made.",
    causes = [
        "INVALID_SERVICE_ID: nothing listens on that port or service.",
        "CONSUMER_REJECT: the application refused, and its private data may say why.",
        "STALE_CONNECTION: the peer still holds an old connection to that QP.",
    ],
    next = "Read the REJ and its REQ with show -V, and the listener's log.",
)

stale = rule(
    "cm.stale",
    "A closed connection is not used, and a connected QP is not connected again",
    severity = "warning",
    why = "The two sides disagree about the connection. Requests go unanswered, or reach a QP that has a new owner.",
    causes = [
        "The sender did not move its QP to the error state when it disconnected.",
        "A host restarted, or destroyed its QP without a DREQ.",
    ],
    next = "Follow the QP from its handshake with show -Y 'conn.id == N || mad.mgmt_class == CM'.",
)

start_psn = rule(
    "cm.start-psn",
    "Each side's first request has the Starting PSN that its peer sent",
    why = "The responder takes the request for a duplicate or for out of sequence, and never executes it.",
    causes = [
        "The side began at the PSN of its own message. The REP's value starts the active side, and the REQ's the passive.",
        "The QP's send PSN was not set from the handshake.",
    ],
    next = "Compare cm_req.starting_psn and cm_rep.starting_psn with the sq_psn given to each QP.",
)

cm = follow_cm(
    ids = ids,
    timeout = timeout,
    reject = reject,
    stale = stale,
    grace = cm_grace,
    late_percent = cm_late_percent,
    connections = cm_connections,
)

def on_first_request(p):
    cm.carries_data(p.conn.handshake_frame)
    ahead = psn_diff(p.bth.psn, p.conn.start_psn)
    if 0 < ahead and ahead < start_psn_reach and (not p.conn.lossless or p.conn.out_of_order):
        start_psn.unknown("the capture may lack the first requests")
    else:
        start_psn.check(
            ahead == 0,
            "the first request to QP {bth.dest_qp} has PSN {bth.psn}, expected {conn.start_psn} from the peer's CM message",
            related = [p.conn.handshake_frame],
        )

on("rc.first && has(conn.start_psn) && has(conn.handshake_frame)", on_first_request)

def on_request_after_close(p):
    if not cm.first_use_after(p.conn.closed_frame):
        return
    if p.rc.gap and not p.conn.lossless:
        stale.unknown("the QP may have a new connection whose handshake the capture lacks")
    else:
        stale.check(
            False,
            "a new request (PSN {bth.psn}) goes to QP {bth.dest_qp} {conn.closed_for} after the DREP, expected none",
            related = [p.conn.closed_frame],
        )

on("conn.closed_for > conn.skew && !bth.response && !rc.retransmit && !rc.duplicate && !rc.late", on_request_after_close)
