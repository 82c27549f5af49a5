"""Connection management: handshakes, refusals and teardowns."""

param("cm_grace", 100 * ms, "Time allowed for a CM message and its answer to cross the fabric", unit = "ns")
param("cm_late_percent", 90, "Share of the CM timeout after which an answer is taken for a resend")
param("start_psn_reach", 65536, "PSNs that a capture may have missed at the start of a connection")

MESSAGE = "{mad.attr_id} from {cm.sender} to {cm.receiver}"

let(
    fresh = "cm && !cm.repeat",
    every_message = "capture.lossless && !capture.one_way",
)

# Connects that are not made

let(
    made_good = "has(cm_refusal.later_frame)",
    retrying = "has(cm_refusal.retry_frame)",
    withdrawn = "cm_rej.reason == TIMEOUT && cm_refusal.tries < 2",
    # This answers a message of a connection that its sender has forgotten.
    disowned = """cm_rej.reason == INVALID_COMM_ID
        || cm_rej.message == OTHER && !known(cm_refusal.service_id) && cm_rej.reason != CONSUMER_REJECT""",
    # Linux's initiator goes on with the channels that it has.
    spare_channel = """has(cm_refusal.earlier_frame)
        && srp_login_rej.reason in {MULTIPLE_CHANNELS_UNSUPPORTED, CHANNEL_LIMIT_REACHED}""",
    routine = """cm_refusal.redirect && made_good
        || cm_refusal.crossed && cm_rej.reason in {CONSUMER_REJECT, DUPLICATE_LOCAL_COMM_ID}""",
    # The capture may not reach where a redirect leads.
    in_doubt = "cm_refusal.redirect || withdrawn || disowned",
)

reject = rule(
    "cm.reject",
    "A connect or a login is not refused, unless a later one makes it good",
    spec = "Linux, core/cm.c: cm_match_req, cm_rej_handler, cm_sidr_req_handler",
    why = "The connection is not made, so the work that it was for is not done.",
    causes = [
        "INVALID_SERVICE_ID: nothing listens on that port or service.",
        "CONSUMER_REJECT: the application refused, and its private data may say why.",
        "STALE_CONNECTION: the peer still holds an old connection to that QP.",
        "TIMEOUT: the sender's application stopped waiting.",
    ],
    next = "Read the REJ with show -V, and the listener's log. A test that provokes one needs --waive cm.reject.",
)

NVME_STATUS = enum("nvme_cm_status")
NVME_STATUSES = {getattr(NVME_STATUS, name): name for name in dir(NVME_STATUS)}

let(
    by_nvme = """cm_refusal.service_id == 0x01060000 + nvme_port && cm_rej.reason == CONSUMER_REJECT
        && cm_rej.private_data[0:2] == 0""",
)

def nvme_status_of(p):
    """Why an NVMe controller refuses a queue, or None."""
    return NVME_STATUSES.get(p.get("choose(by_nvme, cm_rej.private_data[2] + 256 * cm_rej.private_data[3])"))

def reason_of(p):
    if p.cm_sidr_rep:
        return "{cm_sidr_rep.status}"
    if nvme_status_of(p):
        return nvme_status_of(p)
    return "{srp_login_rej.reason}" if p.srp_login_rej else "{cm_rej.reason}"

def refusal_in_words(p):
    if p.cm_refusal.by_client:
        words = "{cm_refusal.client} gives up its connect to {cm_refusal.service} of {cm_refusal.server}"
    else:
        words = "{cm_refusal.server} refuses the connect of {cm_refusal.client} to {cm_refusal.service}"
    if p.cm_refusal.times > 1:
        words += " {cm_refusal.times} times"
    if p.srp_login_rej:
        return words + ": the SRP login is rejected with " + reason_of(p)
    if nvme_status_of(p):
        return words + ": the NVMe queue is rejected with " + reason_of(p)
    words += ": " + reason_of(p)
    if p.cm_rej and p.cm_rej.private_data and any(list(p.cm_rej.private_data.elems())):
        words += ", with private data beginning {cm_rej.private_data[0:16]:raw}"
    return words

def on_refusal(p):
    refusal = p.cm_refusal
    if p.matches("made_good"):
        severity, outcome = "warning", "a later connect was accepted"
    elif p.matches("spare_channel"):
        severity, outcome = "warning", "an earlier channel was accepted"
    elif p.matches("retrying"):
        severity, outcome = "warning", "the capture holds no answer to the next try"
        reject.inconclusive("{cm_refusal.client} was still trying to connect to {cm_refusal.server}")
    else:
        severity = "warning" if p.matches("in_doubt && !capture.exact") else "error"
        outcome = "the capture shows no later connect that was accepted"
    related = [refusal.connection_frame, refusal.later_frame, refusal.retry_frame]
    subject = "{cm_refusal.client} to {cm_refusal.service} of {cm_refusal.server}, " + reason_of(p)
    reject.report(refusal_in_words(p) + "; " + outcome, severity = severity, related = related, subject = subject)

reject.judges("cm_refusal")
reject.judges("fresh && (cm_rep || cm_sidr_rep.status == SUCCESS)")

# A capture that cuts off the reason still shows the refusal.
on("cm_refusal && !(known(routine) && routine)", on_refusal)

let(
    connecting = "cm_silence.message != DREQ",
    superseded = "has(cm_silence.later_frame)",
    timed_out = "known(cm_silence.overdue) && cm_silence.overdue > param.cm_grace",
    answer_would_show = """cm_silence.lossless && !capture.one_way
        && (cm_silence.two_way || cm_silence.message == REQ || capture.exact)""",
    # Each resend shows that the sender had no answer, whatever the capture lacks.
    given_up = "timed_out && (answer_would_show || cm_silence.used_up && cm_silence.tries > 1)",
)

unanswered = rule(
    "cm.unanswered",
    "A connect is answered before its sender gives up",
    spec = "Linux, core/cm.c: cm_process_send_error",
    subject = "{cm_silence.message} from {cm_silence.sender} to {cm_silence.receiver} for {cm_silence.service}",
    why = "The connection is not made, and the application is told that the peer is unreachable.",
    causes = [
        "The peer is down, or has another P_Key, VLAN or RoCE version.",
        "The peer drops the message, or the sender its answer. Look for other cm and mad findings at those frames.",
    ],
    next = "Capture at the peer, to see whether the message arrives and is answered.",
).never(
    {
        "cm_silence.tries == 1": (
            "the {cm_silence.message} {cm_silence.path} for {cm_silence.service} got no answer" +
            " within {cm_silence.timeout}, and was not sent again"
        ),
        "cm_silence.tries > 1": (
            "the {cm_silence.message} {cm_silence.path} for {cm_silence.service} got no answer" +
            " to {cm_silence.tries} tries, and its sender has stopped"
        ),
    },
    when = "connecting && !superseded",
    doubt = "!given_up",
    related = ["cm_silence.last_try_frame"],
).judges("fresh && has(cm.waited) && cm.previous != DREQ")

def on_open_connect(p):
    unanswered.inconclusive("the {cm_silence.message} {cm_silence.path} has no answer after {cm_silence.tries} tries")

on("connecting && !superseded && !given_up && cm_silence.tries > 1", on_open_connect)

let(
    # An MRA's wait is a promise, where a sender's own timeout may run out a little early.
    late = """cm.waited > param.cm_grace
        && cm.waited > choose(cm.extended, cm.timeout + param.cm_grace, cm.timeout / 100 * param.cm_late_percent)""",
)

rule(
    "cm.timeout",
    "A REQ, a SIDR_REQ, a REP or a DREQ is answered at the first try",
    severity = "warning",
    spec = "Linux, core/cm.c: cm_send_handler, which counts the retries",
    why = "CM timeouts last seconds, so one lost datagram holds up a connection for that long.",
    causes = [
        "The message or its answer was dropped. CM uses datagrams, often on a lossy priority.",
        "The peer is down, or has another P_Key, VLAN or RoCE version.",
        "The listener is slow to accept, and sends no MRA.",
    ],
    next = "Capture at the peer to see which is lost. Linux counts them in cm_tx_retries and cm_rx_duplicates.",
).never(
    {
        "cm.repeat": (
            "the {mad.attr_id} from {cm.sender} to {cm.receiver} is sent again after {cm.waited}:" +
            " it or its answer was lost or late"
        ),
        "late": (
            "the {mad.attr_id} from {cm.sender} to {cm.receiver} comes after {cm.waited}," +
            " with a timeout of {cm.timeout}: an earlier one may have been lost"
        ),
    },
    when = "has(cm.waited)",
    once_per = ["cm.first_frame", "cm.closing"],
    related = ["cm.previous_frame"],
    subject = MESSAGE,
).never(
    "timed_out",
    when = "cm_silence.tries == 1 && (!connecting || superseded)",
    msg = "the {cm_silence.message} {cm_silence.path} got no answer within {cm_silence.timeout}",
    doubt = "!answer_would_show",
    subject = "{cm_silence.message} from {cm_silence.sender} to {cm_silence.receiver}",
)

# Messages that the receiver drops

rule(
    "cm.header",
    "A CM message has class version 2, and an attribute that the receiver takes",
    severity = "warning",
    spec = "Linux, core/cm.c: cm_add_one, cm_recv_handler, cm_lap_handler, cm_apr_handler",
    subject = "{mad.attr_id}",
    why = "Linux drops the message without a reply.",
    causes = [
        "The sender gave the class version 1 of most other classes.",
        "The sender swapped the bytes of the attribute ID.",
    ],
    next = "Read the header with show -V.",
).never(
    {
        "mad.class_version != 2": "the CM's {mad.attr_id} has class version {mad.class_version}, expected 2",
        "mad.attr_id not in {1, 0x10..0x1c}": "the CM has no attribute {mad.attr_id:hex}",
        "(cm_lap || cm_apr) && !lrh": "the {mad.attr_id} goes over RoCE, where Linux has no alternate paths",
    },
    when = "mad.mgmt_class == CM && mad.method == SEND",
    doubt = "mad_damage",
    once_per = ["mad.tid"],
    error_if = "capture.exact",
)

rule(
    "cm.request",
    "A REQ has a valid MTU and transport type, and the GIDs of its two ends",
    severity = "warning",
    spec = "Linux, core/cm.c: cm_req_handler, cm_req_get_qp_type",
    subject = MESSAGE,
    why = "The receiver cannot set up its QP from the REQ, and rejects or drops it.",
    causes = [
        "The sender left a field at zero, or gave the MTU in bytes and not as its code.",
        "The sender wrote the path as the receiver sees it, or a router translates addresses.",
    ],
    next = "Read the REQ with show -V, and compare it with the path that the sender resolved.",
).never(
    {
        "cm_req.path_mtu not in {1..5}": "the REQ has MTU code {cm_req.path_mtu:dec}, expected 1 to 5",
        "cm_req.transport_service_type == 3 && cm_req.extended_transport_type != 1": (
            "the REQ has transport type 3 with extended type {cm_req.extended_transport_type}, expected 1 for XRC"
        ),
        "!lrh && ip && cm_req.primary.remote_gid != :: && cm_req.primary.remote_gid != ip.dst": (
            "the REQ's path leads to GID {cm_req.primary.remote_gid}, and the REQ to {ip.dst}"
        ),
        "!lrh && ip && cm_req.primary.local_gid != :: && cm_req.primary.local_gid != ip.src": (
            "the REQ's path starts at GID {cm_req.primary.local_gid}, and the REQ at {ip.src}"
        ),
    },
    when = "cm_req && fresh",
    doubt = "mad_damage",
    error_if = "capture.exact",
)

rule(
    "cm.depth",
    "A REP asks for no more outstanding reads than its REQ offers to serve",
    severity = "warning",
    spec = "rdma-core, rdma_accept(3); Linux, core/cm.c: cm_rep_handler",
    subject = MESSAGE,
    why = "Linux's client takes the REP's figure. One that keeps its own refuses the reads beyond it with a fatal NAK.",
    causes = ["The server accepted with a fixed initiator depth, and not the one of the connect request."],
    next = "Compare cm_rep.initiator_depth with cm_req.responder_resources, and both with what rdma_accept is given.",
).always(
    "cm_rep.initiator_depth <= cm.client_resources",
    when = "cm_rep && fresh",
    msg = "the REP has initiator depth {cm_rep.initiator_depth}, over the REQ's {cm.client_resources} resources",
    doubt = "mad_damage",
    related = ["cm.first_frame"],
    error_if = "capture.exact",
)

let(
    local_id = """choose(cm_rep, cm_rep.local_comm_id, choose(cm_rtu, cm_rtu.local_comm_id,
        choose(cm_dreq, cm_dreq.local_comm_id, choose(cm_drep, cm_drep.local_comm_id,
        choose(cm_mra, cm_mra.local_comm_id, cm_rej.local_comm_id)))))""",
    remote_id = """choose(cm_rep, cm_rep.remote_comm_id, choose(cm_rtu, cm_rtu.remote_comm_id,
        choose(cm_dreq, cm_dreq.remote_comm_id, choose(cm_drep, cm_drep.remote_comm_id,
        choose(cm_mra, cm_mra.remote_comm_id, cm_rej.remote_comm_id)))))""",
    # Linux finds the connection of a timeout by the sender's GUID.
    found_by_guid = "cm_rej.reason == TIMEOUT",
)

rule(
    "cm.ids",
    "An answer mirrors the communication IDs, and a DREQ names the peer's QP",
    spec = "Linux, core/cm.c: cm_acquire_id, cm_dreq_handler, cm_sidr_rep_handler",
    subject = MESSAGE,
    why = "The receiver finds no such connection and drops the message, so the handshake or the teardown times out.",
    causes = [
        "The sender swapped the local and the remote ID, or their byte order.",
        "The sender put its own QP number in the DREQ.",
    ],
    next = "Compare the messages with show -V -Y 'mad.mgmt_class == CM'.",
).never(
    {
        "local_id != cm.local_comm_id || remote_id != cm.remote_comm_id": (
            "the {mad.attr_id} has local ID {local_id:hex} and remote ID {remote_id:hex}," +
            " expected {cm.local_comm_id} and {cm.remote_comm_id}"
        ),
        "cm_dreq.remote_qpn != cm.remote_qpn": (
            "the DREQ names QP {cm_dreq.remote_qpn}, expected the peer's {cm.remote_qpn}"
        ),
        "cm_sidr_rep.request_id != cm.remote_comm_id": (
            "the SIDR_REP has request ID {cm_sidr_rep.request_id}, expected {cm.remote_comm_id}"
        ),
    },
    when = "fresh && !cm_req && !cm_sidr_req && !found_by_guid && !(cm_rej && cm.previous == DREQ)",
    once_per = ["cm.first_frame", "cm.closing"],
    related = ["cm.previous_frame", "cm.first_frame"],
)

rule(
    "cm.answer",
    "An MRA or a REJ says which message it answers, and the REJ of a timeout has its sender's GUID",
    severity = "warning",
    spec = "Linux, core/cm.c: cm_acquire_mraed_id, cm_mra_handler, cm_acquire_rejected_id",
    subject = MESSAGE,
    why = "The receiver drops it, and goes on waiting or holds a connection that has ended.",
    causes = ["The sender left the field for the message, or the additional information, at zero."],
    next = "Read the message and the one that it answers with show -V.",
).never(
    {
        "cm_mra.message == 3": "the MRA is for the reserved message 3",
        "found_by_guid && cm_rej.additional_info[0:8] == 0": "the REJ of a timeout lacks its sender's GUID",
    },
    when = "fresh && (cm_mra || cm_rej)",
    doubt = "mad_damage",
    error_if = "capture.exact",
).never(
    {
        "cm.previous == REQ && cm_mra.message in {REP, LAP} || cm.previous == REP && cm_mra.message in {REQ, LAP}": (
            "the MRA is for a {cm_mra.message}, and answers a {cm.previous}"
        ),
        "cm.previous == REQ && cm_rej.message != REQ && cm_rej.local_comm_id != 0": (
            "the REJ is for message {cm_rej.message}, and answers a REQ"
        ),
        "cm.previous == REP && cm_rej.message == REQ": "the REJ is for a REQ, and answers a REP",
    },
    when = "fresh && (cm_mra || cm_rej && !found_by_guid) && has(cm.remote_comm_id)",
    doubt = "!every_message",
    related = ["cm.previous_frame"],
    error_if = "capture.exact",
)

rule(
    "cm.order",
    "An RTU or a DREQ comes after the REP",
    spec = "Linux, core/cm.c: cm_rtu_handler, cm_dreq_handler",
    subject = MESSAGE,
    why = "The receiver drops it, and goes on with a connect that the sender takes for made or ended.",
    causes = ["The sender cancels a connect with a DREQ, where a REJ is due.", "It took another connection's REP."],
    next = "List the connection's messages with show -Y 'cm.first_frame == N'.",
).never(
    "cm.skips_rep",
    when = "fresh && (cm_rtu || cm_dreq)",
    msg = "the {mad.attr_id} comes while the REQ has no answer",
    doubt = "!capture.exact || capture.one_way",
    related = ["cm.first_frame"],
)

# Connections that the two sides disagree about

stale = rule(
    "cm.stale",
    "A closed connection is not used, and a live one is neither rejected nor has its QP or ID offered again",
    severity = "warning",
    spec = "Linux, core/cm.c: cm_insert_remote_id, cm_insert_remote_qpn, cm_enter_timewait",
    why = "The two sides disagree about the connection. Requests go unanswered, or reach a QP that has a new owner.",
    causes = [
        "The sender did not move its QP to the error state when it disconnected.",
        "A host restarted, or destroyed its QP without a DREQ.",
    ],
    next = "Follow the QP from its handshake with show -Y 'conn.id == N || mad.mgmt_class == CM'.",
).never(
    {
        "cm.qpn == cm.live_qpn": (
            "the {mad.attr_id} offers QP {cm.live_qpn}, which is still connected, expected a DREQ first"
        ),
        "has(cm.live_id_frame)": (
            "the {mad.attr_id} has the local ID of a connection that is still open, expected a DREQ first"
        ),
    },
    when = "fresh && (cm_req || cm_rep)",
    doubt = "!capture.lossless || capture.one_way && cm_req",
    once_per = ["cm.first_frame"],
    related = ["cm.live_frame", "cm.live_id_frame"],
    subject = MESSAGE,
    error_if = "capture.exact",
).never(
    {
        # The peer confirms what only a lossless capture could show by itself.
        "cm_rej.reason == STALE_CONNECTION && has(cm.live_frame) && !capture.lossless": (
            "QP {cm.live_qpn} was offered while it was still connected, expected a DREQ first"
        ),
        "cm.established && !cm.closing": (
            "{cm.sender} ends its connection with {cm.receiver} by a REJ ({cm_rej.reason}), expected a DREQ"
        ),
    },
    when = "cm_rej && fresh",
    related = ["cm.first_frame", "cm.live_frame"],
    subject = MESSAGE,
)

# Only the first request tells: those after it have no gap, even if they belong to a new connection.
used_after_close = table(max_keys = 10000)

def on_request_after_close(p):
    if p.conn.closed_frame in used_after_close:
        return
    used_after_close[p.conn.closed_frame] = True
    if p.rc.gap and not p.conn.lossless:
        stale.unknown("the QP may have a new connection whose handshake the capture lacks")
        return
    stale.check(
        False,
        "a new request (PSN {bth.psn}) goes to QP {bth.dest_qp} {conn.closed_for} after the DREP, expected none",
        related = [p.conn.closed_frame],
        severity = "error" if capture().exact else "warning",
    )

let(new_request = "!bth.response && !rc.retransmit && !rc.duplicate && !rc.late")

on("conn.closed_for > conn.skew && new_request", on_request_after_close)

let(ahead = "psn_diff(bth.psn, conn.start_psn)")

start_psn = rule(
    "cm.start-psn",
    "Each side's first request has the Starting PSN that its peer sent",
    spec = "Linux, core/cm.c: cm_init_qp_rtr_attr, cm_init_qp_rts_attr",
    why = "The responder takes the request for a duplicate or for out of sequence, and never executes it.",
    causes = [
        "The side began at the PSN of its own message. The REP's value starts the client, and the REQ's the server.",
        "The QP's send PSN was not set from the handshake.",
    ],
    next = "Compare cm_req.starting_psn and cm_rep.starting_psn with the sq_psn given to each QP.",
).always(
    "bth.psn == conn.start_psn",
    when = "rc.first && has(conn.start_psn)",
    msg = "the first request to QP {bth.dest_qp} has PSN {bth.psn}, expected {conn.start_psn} from the handshake",
    doubt = "ahead > 0 && ahead < param.start_psn_reach",
    related = ["conn.handshake_frame"],
)

def on_start_never_sent(p):
    start_psn.report(
        "the first request of {episode.connection} has PSN {(episode.last_psn + 1) & 0xffffff}, " +
        "expected {conn.start_psn} from the handshake",
        at = p.episode.first_frame,
        related = [p.conn.handshake_frame],
        subject = "{episode.requester} > {episode.responder}",
    )

# The first requests may have been lost before the tap. Then the requester goes back for them.
let(
    gap_at_start = """episode.kind in {GAP, LOST_BEFORE, NOT_CAPTURED} && episode.psn == conn.start_psn
        && !episode.unsent""",
    went_back = "has(episode.late_frame) || has(episode.resend_psn) && episode.resend_psn == episode.psn",
)

on("gap_at_start && !went_back && conn.lossless && !conn.out_of_order", on_start_never_sent)
