"""What a responder answers."""

load("_rc_requests.star", "PER_DIRECTION", "WHICH")

ACK = "rc && bth.operation == ACKNOWLEDGE"
OPENS = "bth.operation in {RDMA_READ_RESPONSE_FIRST, RDMA_READ_RESPONSE_ONLY}"
CLOSES = "bth.operation in {RDMA_READ_RESPONSE_LAST, RDMA_READ_RESPONSE_ONLY}"
READ_RESPONSE = "bth.operation in {0x0d..0x10}"

def _acknowledgements():
    strict_msn = param("strict_msn", False, "The MSN must count plain writes too, which some soft-RoCE versions do not")

    rule(
        "rc.aeth",
        "An AETH has a defined syndrome, and a NAK travels alone",
        why = "The requester drops the response, and then times out.",
        causes = ["The syndrome's three type bits are shifted or swapped.", "An error in the middle of a read was put into its last response."],
        next = "Look at the AETH with show -V -x.",
    ).never(
        {
            "aeth.kind == 2": "the syndrome {aeth.syndrome} has the reserved type 10" + WHICH,
            "aeth.kind == NAK && aeth.code > 4": "the NAK code is {aeth.code}, expected 0 to 4" + WHICH,
            "bth.operation != ACKNOWLEDGE && aeth.kind != ACK": "the syndrome is {aeth.kind}, expected an ACK" + WHICH,
        },
        when = "rc && aeth",
    )

    rule(
        "rc.ack-regress",
        "An ACK or a sequence NAK does not fall behind an earlier ACK",
        severity = "warning",
        why = "The requester ignores a stale ACK, but a stale NAK can make it resend what was delivered.",
        causes = ["The fabric or a multi-queue capture reordered the responses.", "The responder lost track of its expected PSN."],
        next = "If the fabric may reorder, say so with --out-of-order.",
    ).never(
        "rc.regress > 0 && !conn.out_of_order",
        when = ACK,
        msg = "the {aeth.kind} falls {rc.regress} behind the highest ACK so far" + WHICH,
        doubt = "conn.provisional",
    )

    rule(
        "rc.after-fatal",
        "Nothing at or past a fatal NAK is acknowledged",
        why = "The responder's QP should be in the error state. If it goes on, the two ends disagree on what was executed.",
        causes = ["The responder sends the NAK without changing state.", "A pipeline kept executing the requests behind the refused one."],
        next = "Read the responder's QP state and asynchronous events.",
    ).never(
        "has(rc.fatal_frame)",
        when = "rc && bth.response",
        msg = "the responder acknowledges after its fatal NAK in frame {rc.fatal_frame}, expected silence" + WHICH,
        related = ["rc.fatal_frame"],
        doubt = "conn.provisional",
    )

    least = "rc.finished" if strict_msn else "rc.finished - rc.finished_writes"
    rule(
        "rc.msn",
        "The MSN advances by the messages that an ACK finishes",
        severity = "warning",
        why = "The requester uses the MSN to count end-to-end credits, and may stall or overrun the receive queue.",
        causes = ["The responder counts packets, or counts a duplicate again.", "The MSN was reset while the QP was live."],
        next = "List the ACKs with show -e bth.psn -e aeth.msn -e rc.finished -Y aeth.",
    ).never(
        {
            "rc.msn_step < 0": "the MSN moves by {rc.msn_step} to {aeth.msn}, expected no fall" + WHICH,
            "rc.msn_step != rc.finished && (rc.msn_step > rc.finished || rc.msn_step < %s)" % least: "the MSN moves by {rc.msn_step} to {aeth.msn}, expected {rc.finished}" + WHICH,
        },
        when = ACK,
        doubt = "conn.provisional || conn.out_of_order",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.rnr-early",
        "A request that drew an RNR NAK waits for the time that the NAK asks",
        why = "The retries run out before the receiver is ready, and the connection fails.",
        causes = ["The requester misreads the timer code; code 0 is the longest wait, 655 ms.", "Its ACK timer fired during the wait."],
        next = "Compare with min_rnr_timer on the responder. If the capture's times are exact, --skew 0 judges short waits too.",
    ).never(
        "rc.after_rnr < rc.rnr_wait",
        when = "origin && has(rc.after_rnr)",
        msg = "the request comes again {rc.after_rnr} after the RNR NAK, expected at least {rc.rnr_wait}" + WHICH,
        related = ["rc.previous_frame"],
        doubt = "rc.after_rnr + conn.skew >= rc.rnr_wait",
        once_per = ["origin.frame_number"],
    )

def _fetches():
    rule(
        "rc.read-response",
        "Read responses have the opcodes and the bytes that their request calls for",
        why = "The requester fails the read with a bad response or a length error.",
        causes = ["The responder uses another path MTU than the requester.", "It answered with the PSN of another request."],
        next = "List the request and its responses with show -e bth.opcode -e bth.psn -e 'len(payload)'.",
    ).never(
        {
            "origin.operation not in {RDMA_READ_REQUEST, FLUSH, ATOMIC_WRITE}": "the PSN is that of {origin.opcode}, expected a read" + WHICH,
            "rc.read_opens && !(%s)" % OPENS: "the responses begin with this opcode, expected FIRST or ONLY" + WHICH,
            "!rc.read_opens && has(rc.read_opens) && %s" % OPENS: "response {rc.read_index + 1} has this opcode, expected MIDDLE or LAST" + WHICH,
            CLOSES + " && len(payload) != rc.read_rest": "the last response has {len(payload)} bytes, expected {rc.read_rest} of the {origin.dma_length} asked for" + WHICH,
            "!(%s) && len(payload) >= rc.read_rest" % CLOSES: "only {rc.read_rest} of the {origin.dma_length} bytes were left, expected a LAST or ONLY" + WHICH,
        },
        when = "origin && " + READ_RESPONSE,
        related = ["origin.frame_number"],
        doubt = "conn.provisional && origin.operation != RDMA_READ_REQUEST || conn.out_of_order && rc.read_index > 0",
        once_per = ["origin.frame_number"],
    )

    rule(
        "rc.read-depth",
        "No more reads and atomics are open than the responder agreed to hold",
        why = "The responder may refuse the excess with NAK 1 (invalid request), which ends the connection.",
        causes = ["max_rd_atomic is above the peer's max_dest_rd_atomic.", "Initiator depth and responder resources were swapped in the handshake."],
        next = "Compare responder_resources in the REQ and the REP with the QP's attributes.",
    ).never(
        {
            "bth.response && rc.open_reads > conn.read_limit": "{rc.open_reads} reads and atomics were open, expected at most {conn.read_limit}" + WHICH,
            "!bth.response && conn.read_limit == 0": "the responder agreed to no reads or atomics" + WHICH,
        },
        when = "bth.operation in {0x0c, 0x0f, 0x10, 0x12..0x14} && has(conn.read_limit)",
        related = ["conn.handshake_frame"],
        once_per = ["conn.id", "conn.direction ^ bth.response"],
    )

    rule(
        "rc.atomic",
        "An atomic succeeds only at an aligned address, and a replay returns the same value",
        why = "The operation was not atomic, or ran twice.",
        causes = ["The responder does not check the alignment.", "It executed a duplicate in place of returning the saved result."],
        next = "Check how many results the responder saves (max_dest_rd_atomic).",
    ).never(
        {
            "origin.operation not in {COMPARE_SWAP, FETCH_ADD}": "the PSN is that of {origin.opcode}, expected an atomic" + WHICH,
            "origin.va % 8 != 0": "the atomic at {origin.va} succeeds, expected a NAK as it is not 8-byte aligned" + WHICH,
            "atomic_ack_eth.original != origin.result": "the replay returns {atomic_ack_eth.original}, expected {origin.result} as before" + WHICH,
        },
        when = "origin && atomic_ack_eth",
        related = ["origin.frame_number"],
        doubt = "conn.provisional && origin.operation not in {COMPARE_SWAP, FETCH_ADD}",
        once_per = ["origin.frame_number"],
    )

def judge_responses():
    _acknowledgements()
    _fetches()
