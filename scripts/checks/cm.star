"""Connection management: handshakes, rejections and teardowns."""

load("_hosts.star", "hosts", "recall", "recent", "remember")

cm_grace = param("cm_grace", 100 * ms, "Time allowed for a CM message and its answer to cross the fabric")
cm_late_percent = param("cm_late_percent", 90, "Share of the CM timeout after which an answer is taken for a resend")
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

REASON = enum("cm_reject_reason")
DREQ = enum("cm_attribute").DREQ
REMEMBERED = 10000

# What follows a fault in the same handshake or teardown is part of it.
troubled = recent(REMEMBERED)

def is_first_trouble(connection_frame, closing):
    incident = (connection_frame, bool(closing))
    if recall(troubled, incident):
        return False
    remember(troubled, incident, True)
    return True

def wrong_ids(message):
    return "%s.local_comm_id != cm.local_comm_id || %s.remote_comm_id != cm.remote_comm_id" % (message, message)

ids.never(
    {
        wrong_ids(message): "the {mad.attr_id} has local ID {%s.local_comm_id} and remote ID {%s.remote_comm_id}, expected {cm.local_comm_id} and {cm.remote_comm_id}" % (message, message)
        for message in ("cm_rep", "cm_rtu", "cm_drep")
    },
    when = "(cm_rep || cm_rtu || cm_drep) && cm && !cm.repeat",
    related = ["cm.previous_frame"],
).always(
    "cm_dreq.remote_qpn == cm.remote_qpn",
    when = "cm_dreq && cm && !cm.repeat",
    msg = "the DREQ names QP {cm_dreq.remote_qpn}, expected the peer's {cm.remote_qpn}",
    related = ["cm.first_frame"],
)

on(ids, lambda p: is_first_trouble(p.cm.first_frame, p.cm.closing))

def on_slow(p):
    if not is_first_trouble(p.cm.first_frame, p.cm.closing):
        return
    if p.cm.repeat:
        message = "the {mad.attr_id} from %s to %s is sent again after {cm.waited}: it or its answer was lost or late"
    else:
        message = "the {mad.attr_id} from %s to %s comes after {cm.waited}, with a timeout of {cm.timeout}: an earlier one may have been lost"
    timeout.report(message % hosts(p), related = [p.cm.previous_frame])

LATE = "cm.waited > %d && choose(cm.extended, cm.waited > cm.timeout + %d, cm.waited > cm.timeout / 100 * %d)" % (cm_grace, cm_grace, cm_late_percent)
SLOW = "has(cm.waited) && (cm.repeat || %s)" % LATE
on(SLOW, on_slow)

# This reports nothing. It counts each message as judged, or as unknown if the capture lacks the timeout.
timeout.always("(%s) || !(%s)" % (SLOW, SLOW), when = "has(cm.waited)")

def on_silence(p):
    silence = p.cm_silence
    if not is_first_trouble(silence.connection_frame, silence.message == DREQ):
        return
    if silence.timeout == None or silence.waited <= silence.timeout + cm_grace:
        timeout.unknown("the capture does not show the timeout pass")
    elif p.matches("cm_silence.lossless && (cm_silence.two_way || cm_silence.message == REQ)"):
        timeout.check(False, "the {cm_silence.message} {cm_silence.path} got no answer within {cm_silence.timeout}")
    else:
        timeout.unknown("a message that is not sent again was probably answered")

on("cm_silence", on_silence)

REUSE = "the REQ offers QP {cm.live_qpn}, which is still connected, expected a DREQ first"

def on_reuse(p):
    if capture().lossless:
        stale.check(False, REUSE, related = [p.cm.live_frame])
    else:
        stale.unknown("the capture may lack the teardown")

on("cm_req && !cm.repeat && has(cm.live_frame)", on_reuse)
stale.always("true", when = "cm_req && cm && !has(cm.live_frame)")

def on_reject(p):
    rej, cm = p.cm_rej, p.cm
    if rej.reason == REASON.TIMEOUT and not is_first_trouble(cm.first_frame, cm.closing):
        return
    if rej.reason == REASON.STALE_CONNECTION and cm.live_frame:
        # The peer confirms what only a lossless capture could show by itself.
        if not capture().lossless:
            stale.check(False, REUSE, at = cm.first_frame, related = [cm.live_frame, p.frame.number])
        return
    message = "%s rejects the connection with %s: {cm_rej.reason}" % hosts(p)
    if rej.private_data and any(list(rej.private_data.elems())):
        message += ", with private data beginning " + hex(rej.private_data[:16])
    routine = p.matches("""cm_rej.reason in {PORT_AND_CM_REDIRECT, PORT_REDIRECT}
        || cm.crossed && cm_rej.reason in {CONSUMER_REJECT, DUPLICATE_LOCAL_COMM_ID}""")
    reject.check(routine, message, related = [cm.first_frame] if cm.first_frame != p.frame.number else [])

on("has(cm_rej.reason) && cm && !cm.repeat", on_reject)

def on_other_start(p):
    ahead = psn_diff(p.bth.psn, p.conn.start_psn)
    if 0 < ahead and ahead < start_psn_reach and (not p.conn.lossless or p.conn.out_of_order):
        start_psn.unknown("the capture may lack the first requests")
    else:
        message = "the first request to QP {bth.dest_qp} has PSN {bth.psn}, expected {conn.start_psn} from the peer's CM message"
        start_psn.check(False, message, related = [p.conn.handshake_frame])

on("rc.first && bth.psn != conn.start_psn", on_other_start)
start_psn.always("true", when = "rc.first && bth.psn == conn.start_psn")

used_after_close = recent(REMEMBERED)

def on_request_after_close(p):
    if recall(used_after_close, p.conn.closed_frame):
        return
    remember(used_after_close, p.conn.closed_frame, True)
    if p.rc.gap and not p.conn.lossless:
        stale.unknown("the QP may have a new connection whose handshake the capture lacks")
    else:
        message = "a new request (PSN {bth.psn}) goes to QP {bth.dest_qp} {conn.closed_for} after the DREP, expected none"
        stale.check(False, message, related = [p.conn.closed_frame])

on("conn.closed_for > conn.skew && !bth.response && !rc.retransmit && !rc.duplicate && !rc.late", on_request_after_close)
