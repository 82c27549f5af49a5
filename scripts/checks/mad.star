"""Management datagrams of every class, and their transactions."""

load("_topology.star", "target_words")

param("mad_timeout", 200 * ms, "Longest wait for the response to a MAD, from its last try", unit = "ns")
param("routine_statuses", False, "Also report a redirect, an optional attribute that is unsupported, and no records")

TRANSACTION = "{mad.mgmt_class} {mad.method} {mad.attr_id} {txn.route}, TID {mad.tid}"
FRAMES = ["txn.request_frame", "txn.response_frame", "txn.last_frame"]

let(
    is_smp = "mad.mgmt_class in {SUBN_LID_ROUTED, SUBN_DIRECTED_ROUTE}",
    omni_path = "lrh && mad.base_version == 0x80",
    # The retries, the segments and the reply of a request are one incident.
    incident = "choose(has(mad.tid), mad.tid, frame.number)",
)

rule(
    "mad.header",
    "A MAD has 256 bytes, base version 1, and the QP of its class",
    spec = "Linux, core/mad.c: validate_mad",
    why = "The receiver drops it without a reply.",
    causes = [
        "The sender gave the length of its attribute, not of a whole MAD.",
        "The sender left the header at zero, or sent through the wrong QP.",
    ],
    next = "Check the length and the destination QP in the sender's work request or umad call.",
).never(
    {
        "len(payload) != 256": "the MAD has {len(payload)} bytes, expected 256",
        "mad.base_version != 1": "the base version is {mad.base_version}, expected 1",
        "is_smp && bth.dest_qp != 0": "an SMP goes to QP {bth.dest_qp:dec}, expected QP 0",
        "!is_smp && bth.dest_qp == 0": "class {mad.mgmt_class} goes to QP 0, which takes only SMPs",
        "mad.mgmt_class == CM && mad.attr_id != 1 && mad.method != SEND": (
            "the CM's {mad.attr_id} has method {mad.method}, expected SEND"
        ),
    },
    when = "mad && !omni_path",
    doubt = "mad_damage",
    once_per = ["mad.mgmt_class", "incident"],
)

rule(
    "mad.no-agent",
    "A request has a class, a version and a method that an agent can take",
    severity = "warning",
    spec = "Linux, core/mad.c: validate_mad, find_mad_agent",
    why = "The receiver refuses a Get or a Set for which it has no agent, and drops any other request.",
    causes = [
        "The sender left a field at zero, or filled in that of another class.",
        "The sender probes for a version that is newer than these checks.",
    ],
    next = "Read the header with show -V, and compare it with what the receiver's agent registers.",
).never(
    {
        "omni_path": "the base version is Omni-Path's 0x80, expected 1",
        "mad.mgmt_class in {0, 0x50..0x80, 0x82..0xff}": "class {mad.mgmt_class} is reserved",
        "(is_smp || mad.mgmt_class == PERF) && mad.class_version != 1": (
            "class {mad.mgmt_class} has version {mad.class_version}, expected 1"
        ),
        "mad.mgmt_class == SUBN_ADM && mad.class_version not in {1, 2}": (
            "class {mad.mgmt_class} has version {mad.class_version}, expected 2"
        ),
        "mad.class_version > 0x82": "class {mad.mgmt_class} has version {mad.class_version}, expected at most 130",
        "is_smp && mad.method not in {GET, SET, TRAP, TRAP_REPRESS}": (
            "an SMP has method {mad.method}, expected GET, SET, TRAP or TRAP_REPRESS"
        ),
        "vendor_mad.oui == 0": "vendor class {mad.mgmt_class} has OUI 0, expected the vendor's",
    },
    when = "mad.base_version == 1 && !mad.response || omni_path",
    doubt = "mad_damage",
    once_per = ["lrh.slid", "ip.src", "mad.base_version", "mad.mgmt_class", "mad.class_version", "mad.method"],
    error_if = "capture.exact",
)

let(
    # Other classes may give the SA's method numbers a meaning of their own.
    owed = """txn && !txn.no_request && (mad.method in {GET, SET, REPORT}
        || mad.mgmt_class == SUBN_ADM && mad.method in {GET_TABLE, GET_TRACE_TABLE, GET_MULTI, DELETE})""",
    right_method = """mad.method in {GET, SET} && response.mad.method == GET_RESP
        || mad.method == TRAP && response.mad.method == TRAP_REPRESS
        || mad.method == GET_TRACE_TABLE && response.mad.method == GET_TABLE_RESP
        || mad.method in {REPORT, GET_TABLE, GET_MULTI, DELETE} && response.mad.method == mad.method + 0x80
        || txn.status != 0 && response.mad.method == GET_RESP""",
    right_attribute = """response.mad.attr_id == mad.attr_id || response.mad.redirect
        || mad.mgmt_class == SUBN_ADM && mad.attr_id == MULTI_PATH_RECORD && response.mad.attr_id == PATH_RECORD
        || mad.method == GET_TRACE_TABLE && response.mad.attr_id == TRACE_RECORD""",
    frames_may_be_missing = "txn.doubt != NONE",
)

rule(
    "mad.response",
    "A response has the method and the attribute that its request calls for",
    spec = "OpenSM, osm_sm_mad_ctrl.c: sm_mad_ctrl_process_get_resp; osm_sa.c: osm_sa_send_error",
    detail = target_words,
    context = TRANSACTION,
    why = "The requester drops the response and times out, or reads one attribute as another.",
    causes = [
        "The agent set the response bit on a Set, where GetResp is due.",
        "The agent answered with the TID of another request.",
    ],
    next = "Compare the two headers with show -V.",
).never(
    {
        "!right_method": "the request is answered with method {response.mad.method}",
        "!right_attribute": "the request is answered with attribute {response.mad.attr_id}",
    },
    when = "!txn.no_response && (owed || request.mad.method == TRAP)",
    doubt = "frames_may_be_missing",
    at = "txn.response_frame",
    related = FRAMES,
)

rule(
    "mad.reply-header",
    "A response goes back the way that its request came, and names the same port or block",
    severity = "warning",
    spec = "Linux, core/mad.c: ib_mad_recv_done, rcv_has_same_gid",
    detail = target_words,
    context = TRANSACTION,
    why = "The response does not reach the requester, or its values are taken for those of another port or block.",
    causes = [
        "The agent always answers to QP 1, or builds its address without the request's GRH.",
        "The agent builds the header anew, where it should copy the request's.",
    ],
    next = "Compare the two packets with show -V.",
).never(
    {
        "!is_smp && response.bth.dest_qp != request.deth.src_qp": (
            "the response goes to QP {response.bth.dest_qp}, expected the requester's {request.deth.src_qp}"
        ),
        "request.lrh && request.grh && !response.grh": "the request has a GRH, and the response has none",
        "request.lrh && !request.grh && response.grh": "the response has a GRH, and the request has none",
        "response.smp.port != request.smp.port": (
            "the response is for port {response.smp.port}, expected {request.smp.port}"
        ),
        "response.smp.block != request.smp.block": (
            "the response is for block {response.smp.block}, expected {request.smp.block}"
        ),
    },
    when = "owed && !txn.no_response && right_attribute",
    doubt = "frames_may_be_missing",
    at = "txn.response_frame",
    related = FRAMES,
    error_if = "capture.exact",
)

let(request_note = "choose(capture.lossless, '', '; the capture may have missed its own request')")

rule(
    "mad.stray",
    "A response answers a request",
    severity = "warning",
    spec = "Linux, core/mad.c: ib_mad_complete_recv, ib_find_send_mad",
    context = TRANSACTION,
    why = "The receiver drops a response whose class, TID and addresses are not those of a request that it has open.",
    causes = [
        "The agent changed the TID or the directed path, or answered to another address.",
        "The agent answered twice.",
        "The request came before the capture began, or by another link.",
    ],
    next = "List the requests before it with show --level txn -Y txn.no_response.",
).never(
    {
        "txn.near_tid != mad.tid": (
            "the response's TID is not the {txn.near_tid} of the open request in frame {txn.near_frame}{request_note}"
        ),
        "has(txn.near_frame)": "the response's route is not that of the request in frame {txn.near_frame} with its TID",
        "txn.no_request && !txn.late": "the response answers no open request{request_note}",
    },
    when = "txn && response.mad.response",
    # A request may have come before the capture began.
    doubt = """!has(txn.near_frame) && (frames_may_be_missing || !capture.exact && txn.start < param.mad_timeout)
        || capture.simulated && txn.doubt == DROPPED""",
    at = "txn.response_frame",
    related = ["txn.near_frame"],
    error_if = "capture.exact",
)

let(
    # A mirror's copy of a request follows it sooner than any requester tries again.
    retry_span = "choose(txn.no_response, txn.end - txn.start, txn.latency - txn.waited)",
    retried = "txn.retries > 0 && (capture.exact || retry_span > 10ms)",
    response_note = "choose(capture.lossless || retried, '', '; the capture may have missed it')",
)

unanswered = rule(
    "mad.unanswered",
    "A request is answered in time",
    severity = "warning",
    spec = "Linux, core/mad.c: timeout_sends",
    detail = target_words,
    context = TRANSACTION,
    why = "The requester stalls, and then takes the port for dead or fails its query.",
    causes = [
        "A link on the way is down or loses packets; VL 15 has no flow control.",
        "The M_Key is wrong, which an agent meets with silence.",
        "The request went to a subnet manager that is in standby, busy or gone.",
    ],
    next = "Try the same route with smpquery, and read VL15Dropped along it. Set the limit with -p mad_timeout.",
).never(
    {
        "!txn.answered && !capture.timed": "the request got no response{response_note}; retries: {txn.retries}",
        "!txn.answered || txn.no_response && txn.waited > param.mad_timeout": (
            "the request got no response in {txn.waited} after its last try{response_note}; retries: {txn.retries}"
        ),
        "txn.no_response && retried && !capture.timed": "the request has no response when the dump ends; retries: {txn.retries}",
        "txn.no_response && retried": (
            "the request has no response when the capture ends, {txn.waited} after its last try; retries: {txn.retries}"
        ),
        "txn.stalled": "the response fell silent after {txn.segments} of its RMPP segments",
        "txn.waited > param.mad_timeout": (
            "the request was answered after {txn.waited}, and the limit is {param.mad_timeout}"
        ),
    },
    when = "owed && !has(txn.abort_frame)",
    doubt = "frames_may_be_missing",
    at = "txn.request_frame",
    related = FRAMES,
)

# A retry shows that the requester had no response, whatever the capture lacks.
rule(
    "mad.retry",
    "A request is answered at its first try",
    severity = "warning",
    spec = "Linux, core/mad.c: retry_send",
    detail = target_words,
    context = TRANSACTION,
    why = "Each lost MAD costs its requester a timeout, and a few in a row fail the query or the sweep.",
    causes = [
        "A link on the way loses packets; VL 15 has no flow control.",
        "The agent is overloaded, or slower than the requester's timeout.",
    ],
    next = "Read VL15Dropped and the error counters along the route with ibqueryerrors.",
).never(
    {
        "retried && !txn.no_response": "the request was sent {txn.retries + 1} times before its response",
        "retried && frames_may_be_missing": (
            "the request was sent {txn.retries + 1} times, and the capture holds no response"
        ),
    },
    when = "owed",
    at = "txn.request_frame",
    related = FRAMES,
)

seen = state(pair = False, half = False)

def on_pair(_):
    seen.pair = True
    pairs.pause()

def on_half(_):
    seen.half = True
    halves.pause()

def note_one_direction():
    if seen.half and not seen.pair:
        unanswered.caveat("MADs in one direction only")

pairs = on("txn && mad && (!txn.no_request && !txn.no_response || has(txn.near_frame))", on_pair)
halves = on("txn.doubt == ONE_WAY && !capture.one_way && (owed || response.mad.response)", on_half)
on_finish(note_one_direction)

let(
    # No subnet works without these, whereas tools probe for the other attributes.
    essential = """is_smp && mad.attr_id in {NODE_INFO, NODE_DESCRIPTION, PORT_INFO} && mad.method != SET
        || mad.mgmt_class == PERF && mad.attr_id == PORT_COUNTERS
        || mad.mgmt_class == SUBN_ADM && mad.attr_id in {NODE_RECORD, PATH_RECORD, MC_MEMBER_RECORD}""",
    routine = """response.mad.redirect || response.mad.status_code in {BAD_METHOD, BAD_ATTRIBUTE} && !essential
        || mad.mgmt_class == SUBN_ADM && txn.status == 0x0300""",
    refused = "txn.status != 0 && (param.routine_statuses || !routine)",
)

rule(
    "mad.status",
    "A request is not refused, and no RMPP transfer is cut short",
    severity = "warning",
    spec = "Linux, rdma/ib_mad.h: IB_MGMT_MAD_STATUS and IB_MGMT_RMPP_STATUS",
    detail = target_words,
    context = TRANSACTION,
    why = "The requester did not get or change what it asked for.",
    causes = [
        "The request names a port, a block or a value that the node does not have.",
        "The SA does not trust the requester, or the request lacks components.",
        "The agent is overloaded, or no subnet manager runs at that LID.",
        "One side of an RMPP transfer ran out of memory or retries.",
    ],
    next = "Read the request with show -V, and the subnet manager's log for an SA error.",
).never(
    {
        "has(txn.abort_frame)": "the RMPP transfer was ended with status {txn.abort_status}",
        "refused && response.mad.busy": "the request was dropped with status {txn.status}, as the agent is busy",
        "refused && response.sa.status != OK": "the request was refused with status {txn.status}, {response.sa.status}",
        "refused && response.mad.status_code != OK": (
            "the request was refused with status {txn.status}, {response.mad.status_code}"
        ),
        "refused": "the request was refused with status {txn.status}",
    },
    when = "has(txn.status) && mad.method != SEND || has(txn.abort_frame)",
    at = "choose(has(txn.abort_frame), txn.abort_frame, txn.response_frame)",
    related = FRAMES,
)
