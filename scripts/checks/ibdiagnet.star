"""The MADs in an ibdiagnet debug log."""

param("log_timeout", 500 * ms, "How long a log must go on before a MAD counts as unanswered", unit = "ns")
param("log_slow_answer", 200 * ms, "Longest wait for an answer in a log, from the last try", unit = "ns")

SPEC = "The ibdiagnet 2.11 manual, on its debug log"
FRAMES = ["txn.request_frame", "txn.response_frame", "txn.last_frame"]

rule(
    "ibdiagnet.unanswered",
    "Each MAD that ibdiagnet sends is answered",
    severity = "warning",
    spec = SPEC,
    context = "TID {log.tid}",
    why = "ibdiagnet's report lacks the node or its counters, and all that lies behind a silent switch.",
    causes = [
        "A link on the way is down or loses packets; VL 15 has no flow control.",
        "The M_Key is wrong, which an agent meets with silence.",
        "The node's firmware hangs, or drops MADs when too many come at once.",
    ],
    next = "Find the node in the entries before the Send or in ibdiagnet2.log, and try its route with smpquery.",
).never(
    {
        "txn.no_response && has(txn.status)": "the MAD timed out with UMAD status {txn.status}; retries: {txn.retries}",
        "!txn.answered || txn.no_response && txn.waited > param.log_timeout": (
            "the MAD got no answer in {txn.waited}; retries: {txn.retries}"
        ),
    },
    when = "log && !txn.no_request",
    doubt = "txn.doubt != NONE && !has(txn.status)",
    at = "txn.request_frame",
    related = FRAMES,
)

rule(
    "ibdiagnet.status",
    "Each MAD that ibdiagnet receives has UMAD status 0",
    severity = "warning",
    spec = SPEC,
    context = "TID {log.tid}",
    why = "The query failed, so ibdiagnet's report lacks what it asked for.",
    causes = [
        "The local port went down, or its driver ran out of resources.",
        "The request failed on its way, or was refused.",
    ],
    next = "Read the entries after the status, and the kernel's log. The kernel's statuses are errno values.",
).never(
    "txn.status != 0",
    # A timeout whose Send is in the log is the other rule's finding.
    when = "log && has(txn.status) && (txn.answered || txn.no_request)",
    msg = "the MAD came back with UMAD status {txn.status}",
    subject = "status {txn.status}",
    at = "txn.last_frame",
    related = FRAMES,
)

rule(
    "ibdiagnet.slow",
    "Each answer reaches ibdiagnet in time, and at the first try",
    severity = "warning",
    spec = SPEC,
    context = "TID {log.tid}",
    why = "The scan takes long, and an answer that is a little later still is lost to the timeout.",
    causes = [
        "The first try was lost, and the kernel sent another without an entry in the log.",
        "The node's management processor is busy, as during a sweep of the subnet manager.",
        "ibdiagnet read the answer late, because its host or the log's disk is busy.",
    ],
    next = "See whether the slow answers share a node or a moment. Set the limit with -p log_slow_answer.",
).never(
    {
        "txn.waited > param.log_slow_answer": (
            "the MAD was answered after {txn.waited}, and the limit is {param.log_slow_answer}"
        ),
        "txn.retries > 0": "the MAD was sent {txn.retries + 1} times before its answer",
    },
    when = "log && !txn.no_request && !txn.no_response",
    doubt = "txn.doubt != NONE",
    at = "txn.response_frame",
    related = FRAMES,
)
