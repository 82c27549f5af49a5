"""Management datagrams of every class, and their transactions."""

load("_management.star", "judge_packets", "judge_transactions")

mad_timeout = param("mad_timeout", 200 * ms, "Longest wait for the response to a MAD, from its last try")
routine_statuses = param("routine_statuses", False, "Also report busy, redirect, unsupported and no records")

SMP = "mad.mgmt_class in {SUBN_LID_ROUTED, SUBN_DIRECTED_ROUTE}"
WHAT = "{mad.mgmt_class} {mad.method} {mad.attr_id} (TID {mad.tid})"

judge_packets(
    rule(
        "mad.header",
        "A MAD has 256 bytes, base version 1, and the QP of its class",
        why = "The receiver drops it without a reply.",
        causes = [
            "The sender gave the length of its attribute, not of a whole MAD.",
            "The sender left the header at zero, or sent through the wrong QP.",
        ],
        next = "Check the length and the destination QP in the sender's work request or umad call.",
    ),
    when = "mad && !(mad.base_version == 0x80)",  # Omni-Path's, which has other lengths
    faults = {
        "len(payload) != 256": "the MAD has {len(payload)} bytes, expected 256",
        "mad.base_version != 1": "the base version is {mad.base_version}, expected 1",
        SMP + " && bth.dest_qp != 0": "an SMP goes to QP {bth.dest_qp:dec}, expected QP 0",
        "!(%s) && bth.dest_qp == 0" % SMP: "class {mad.mgmt_class} goes to QP 0, which takes only SMPs",
    },
)

RIGHT_METHOD = """
    mad.method in {GET, SET} && response.mad.method == GET_RESP
    || mad.method == TRAP && response.mad.method == TRAP_REPRESS
    || mad.method == GET_TRACE_TABLE && response.mad.method == GET_TABLE_RESP
    || mad.method in {REPORT, GET_TABLE, GET_MULTI, DELETE} && response.mad.method == mad.method + 0x80
    || txn.status != 0 && response.mad.method == GET_RESP"""
RIGHT_ATTRIBUTE = """
    response.mad.attr_id == mad.attr_id || response.mad.redirect
    || mad.mgmt_class == SUBN_ADM && mad.attr_id == MULTI_PATH_RECORD && response.mad.attr_id == PATH_RECORD
    || mad.method == GET_TRACE_TABLE && response.mad.attr_id == TRACE_RECORD"""

# Other classes may give the SA's method numbers a meaning of their own.
OWED_A_RESPONSE = """txn && !txn.no_request && (mad.method in {GET, SET, REPORT}
    || mad.mgmt_class == SUBN_ADM && mad.method in {GET_TABLE, GET_TRACE_TABLE, GET_MULTI, DELETE})"""

judge_transactions(
    rule(
        "mad.response",
        "A response has the method and the attribute that its request calls for",
        why = "The requester drops the response and times out, or reads one attribute as another.",
        causes = [
            "The agent set the response bit on a Set, where GetResp is due.",
            "The agent answered with the TID of another request.",
        ],
        next = "Compare the two headers with show -V.",
    ),
    when = "!txn.no_response && (%s || request.mad.method == TRAP)" % OWED_A_RESPONSE,
    faults = {
        "!(%s)" % RIGHT_METHOD: WHAT + " is answered with method {response.mad.method}",
        "!(%s)" % RIGHT_ATTRIBUTE: WHAT + " is answered with attribute {response.mad.attr_id}",
    },
    at = "txn.response_frame",
    doubt = "txn.doubt != NONE",
)

judge_transactions(
    rule(
        "mad.unanswered",
        "A request is answered in time",
        severity = "warning",
        why = "The requester stalls, and then takes the port for dead or fails its query.",
        causes = [
            "A link on the way is down or loses packets; VL 15 has no flow control.",
            "The M_Key is wrong, which an agent meets with silence.",
            "The request went to a subnet manager that is in standby, busy or gone.",
        ],
        next = "Try the same route with smpquery, and read VL15Dropped along it. Set the limit with -p mad_timeout.",
    ),
    when = OWED_A_RESPONSE + " && !has(txn.abort_frame)",
    faults = {
        "!txn.answered || txn.no_response && txn.waited > %d" % mad_timeout: WHAT + " got no response; retries: {txn.retries}",
        "txn.waited > %d" % mad_timeout: WHAT + " was answered after {txn.waited}, and the limit is " + duration(mad_timeout),
    },
    at = "txn.request_frame",
    doubt = "txn.doubt != NONE",
)

ROUTINE = """response.mad.busy || response.mad.redirect || response.mad.status_code in {BAD_METHOD, BAD_ATTRIBUTE}
    || mad.mgmt_class == SUBN_ADM && txn.status == 0x0300"""
REFUSED = "txn.status != 0" if routine_statuses else "txn.status != 0 && !(%s)" % ROUTINE

judge_transactions(
    rule(
        "mad.status",
        "A request is not refused, and no RMPP transfer is cut short",
        severity = "warning",
        why = "The requester did not get or change what it asked for.",
        causes = [
            "The request names a port, a block or a value that the node does not have.",
            "The SA does not trust the requester, or the request lacks components.",
            "One side of an RMPP transfer ran out of memory or retries.",
        ],
        next = "Read the request with show -V, and the subnet manager's log for an SA error.",
    ),
    when = "has(txn.status) && mad.method != SEND || has(txn.abort_frame)",
    faults = {
        "has(txn.abort_frame)": "the RMPP transfer of " + WHAT + " was ended with status {txn.abort_status}",
        REFUSED + " && response.sa.status != OK": WHAT + " was refused with status {txn.status} ({response.sa.status})",
        REFUSED + " && response.mad.status_code != OK": WHAT + " was refused with status {txn.status} ({response.mad.status_code})",
        REFUSED: WHAT + " was refused with status {txn.status}",
    },
    at = "choose(has(txn.abort_frame), txn.abort_frame, txn.response_frame)",
)
