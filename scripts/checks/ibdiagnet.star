"""The MADs in an ibdiagnet debug log."""

load("_management.star", "judge_transactions")

log_timeout = param("log_timeout", 500 * ms, "How long an ibdiagnet log must go on after a MAD before it counts as unanswered")
log_slow_answer = param("log_slow_answer", 200 * ms, "Longest wait for an answer in an ibdiagnet log, from the last try")

WHAT = "the MAD with TID {log.tid}"

judge_transactions(
    rule(
        "ibdiagnet.unanswered",
        "Each MAD that ibdiagnet sends is answered",
        severity = "warning",
        why = "ibdiagnet's report lacks the node or its counters, and all that lies behind a silent switch.",
        causes = [
            "A link on the way is down or loses packets; VL 15 has no flow control.",
            "The M_Key is wrong, which an agent meets with silence.",
            "The node's firmware hangs, or drops MADs when too many come at once.",
        ],
        next = "Find the node in the entries before the Send or in ibdiagnet2.log, and try its route with smpquery.",
    ),
    when = "log && !txn.no_request",
    faults = {
        "txn.no_response && has(txn.status)": WHAT + " timed out (UMAD status {txn.status}); retries: {txn.retries}",
        "!txn.answered || txn.no_response && txn.waited > %d" % log_timeout: WHAT + " got no answer in {txn.waited}; retries: {txn.retries}",
    },
    at = "txn.request_frame",
    doubt = "txn.doubt != NONE && !has(txn.status)",
)

judge_transactions(
    rule(
        "ibdiagnet.status",
        "Each MAD that ibdiagnet receives has UMAD status 0",
        severity = "warning",
        why = "The query failed, so ibdiagnet's report lacks what it asked for.",
        causes = [
            "The local port went down, or its driver ran out of resources.",
            "The request failed on its way, or was refused.",
        ],
        next = "Read the entries after the status, and the kernel's log. The kernel's statuses are errno values.",
    ),
    # A timeout whose Send is in the log is the other rule's finding.
    when = "log && has(txn.status) && (txn.answered || txn.no_request)",
    faults = {"txn.status != 0": WHAT + " came back with UMAD status {txn.status}"},
    at = "txn.last_frame",
)

judge_transactions(
    rule(
        "ibdiagnet.slow",
        "Each answer reaches ibdiagnet in time",
        severity = "warning",
        why = "The scan takes long, and an answer that is a little later still is lost to the timeout.",
        causes = [
            "The first try was lost, and the kernel sent another without an entry in the log.",
            "The node's management processor is busy, as during a sweep of the subnet manager.",
            "ibdiagnet read the answer late, because its host or the log's disk is busy.",
        ],
        next = "See whether the slow answers share a node or a moment. Set the limit with -p log_slow_answer.",
    ),
    when = "log && !txn.no_request && !txn.no_response",
    faults = {
        "txn.waited > %d" % log_slow_answer: WHAT + " was answered after {txn.waited}, and the limit is " + duration(log_slow_answer),
    },
    at = "txn.response_frame",
    doubt = "txn.doubt != NONE",
)
