"""What a responder answers."""

load("_rc_terms.star", "PACKET", "PER_DIRECTION")

param("strict_msn", False, "The MSN must count plain writes even if it never has, as in some soft-RoCE versions")

let(
    opens = "bth.operation in {RDMA_READ_RESPONSE_FIRST, RDMA_READ_RESPONSE_ONLY}",
    closes = "bth.operation in {RDMA_READ_RESPONSE_LAST, RDMA_READ_RESPONSE_ONLY}",
    of_atomic = "origin.operation in {COMPARE_SWAP, FETCH_ADD}",
    writes_count = "param.strict_msn || capture.exact || rc.counts_writes",
    least_step = "choose(writes_count, rc.finished, rc.finished - rc.finished_writes)",
)

def _acknowledgements():
    rule(
        "rc.aeth",
        "An AETH has a defined syndrome, and a NAK travels alone",
        why = "The requester drops the response and times out, or fails the work request.",
        causes = [
            "The syndrome's three type bits are shifted or swapped.",
            "An error in the middle of a read was put into its last response.",
        ],
        next = "Look at the AETH with show -V -x.",
        spec = "Linux rxe_comp.c, check_ack",
        context = PACKET,
    ).never(
        {
            "aeth.kind == 2": "the syndrome {aeth.syndrome} has the reserved type 10",
            "aeth.kind == NAK && aeth.code > 4": "the NAK code is {aeth.code}, expected 0 to 4",
            "bth.operation != ACKNOWLEDGE && aeth.kind != ACK": "the syndrome is {aeth.kind}, expected an ACK",
        },
        when = "rc && aeth",
    )

    rule(
        "rc.aeth-reserved",
        "The top bit of an AETH's syndrome is zero",
        severity = "warning",
        why = "Linux takes the bit as part of the syndrome's type, and fails the work request. Others may ignore it.",
        causes = ["The syndrome is shifted by one bit, or the bit is left unset in memory."],
        next = "Look at the AETH with show -V -x.",
        context = PACKET,
    ).never(
        "aeth.syndrome >= 0x80",
        when = "rc && aeth",
        msg = "the syndrome is {aeth.syndrome}, expected its top bit clear",
        error_if = "capture.exact",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.ack-regress",
        "An ACK or a sequence NAK does not fall behind an earlier ACK",
        severity = "warning",
        why = "The requester ignores a stale ACK, but a stale NAK can make it resend what was delivered.",
        causes = [
            "The fabric or a multi-queue capture reordered the responses.",
            "The responder lost track of its expected PSN.",
        ],
        next = "If the fabric may reorder, say so with --out-of-order.",
        context = PACKET,
    ).never(
        "rc.regress > 0 && !conn.out_of_order && !conn.sampled",
        when = "is_ack",
        msg = "the {aeth.kind} falls {rc.regress} behind the highest ACK so far",
        doubt = "unsure_pair",
        error_if = "capture.exact",
    )

    rule(
        "rc.after-fatal",
        "Nothing at or past a fatal NAK is acknowledged",
        why = "The responder's QP should be in the error state. If it goes on, the ends disagree on what was executed.",
        causes = [
            "The responder sends the NAK without changing state.",
            "A pipeline kept executing the requests behind the refused one.",
        ],
        next = "Read the responder's QP state and asynchronous events.",
        spec = "Linux rxe_resp.c, get_req",
        context = PACKET,
    ).never(
        "has(rc.fatal_frame)",
        when = "is_response",
        msg = "the responder acknowledges after its fatal NAK in frame {rc.fatal_frame}, expected silence",
        related = ["rc.fatal_frame"],
        doubt = "unsure_pair",
    )

    rule(
        "rc.msn",
        "The MSN advances by the messages that an ACK finishes",
        severity = "warning",
        why = "The requester uses the MSN to count end-to-end credits, and may stall or overrun the receive queue.",
        causes = [
            "The responder counts packets, or counts a duplicate again.",
            "The MSN was reset while the QP was live.",
            "The responder leaves plain writes out, as some soft-RoCE versions do. That alone is a warning.",
        ],
        next = "List the ACKs with show -e bth.psn -e aeth.msn -e rc.finished -Y aeth.",
        context = PACKET,
    ).never(
        {
            "rc.msn_step < 0": "the MSN moves by {rc.msn_step} to {aeth.msn}, expected no fall",
            "rc.msn_step != rc.finished": "the MSN moves by {rc.msn_step} to {aeth.msn}, expected {rc.finished}",
        },
        when = "is_ack",
        related = ["rc.previous_frame"],
        doubt = "unsure_pair || conn.out_of_order",
        error_if = "rc.msn_step < 0 || rc.msn_step > rc.finished || rc.msn_step < least_step",
        once_per = PER_DIRECTION,
    )

    rule(
        "rc.rnr-early",
        "A request that drew an RNR NAK waits for the time that the NAK asks",
        why = "The retries run out before the receiver is ready, and the connection fails.",
        causes = [
            "The requester misreads the timer code; code 0 is the longest wait, 655 ms.",
            "Its ACK timer fired during the wait.",
        ],
        next = "Compare with min_rnr_timer on the responder. With exact times, --skew 0 judges short waits too.",
        spec = "Linux rxe_comp.c, rnrnak_usec",
        context = PACKET,
    ).never(
        "rc.after_rnr < rc.rnr_wait",
        when = "origin && has(rc.after_rnr)",
        msg = "the request comes again {rc.after_rnr} after the RNR NAK, expected at least {rc.rnr_wait}",
        related = ["rc.previous_frame"],
        doubt = "rc.after_rnr + capture.skew >= rc.rnr_wait",
        once_per = ["origin.frame_number"],
    )

def _fetches():
    rule(
        "rc.read-response",
        "Read responses have the opcodes and the bytes that their request calls for",
        why = "The requester fails the read with a bad response or a length error.",
        causes = [
            "The responder uses another path MTU than the requester.",
            "It answered with the PSN of another request.",
        ],
        next = "List the request and its responses with show -e bth.opcode -e bth.psn -e 'len(payload)'.",
        spec = "Linux rxe_comp.c, check_ack and do_read",
        context = PACKET,
    ).never(
        {
            "origin.operation not in {RDMA_READ_REQUEST, FLUSH, ATOMIC_WRITE}":
            "the PSN is that of {origin.opcode}, expected a read",
            "origin.operation != RDMA_READ_REQUEST && len(payload) != 0":
            "the answer to {origin.opcode} has {len(payload)} bytes, expected none",
            "rc.read_opens && !opens": "the responses begin with this opcode, expected FIRST or ONLY",
            "!rc.read_opens && has(rc.read_opens) && opens":
            "response {rc.read_index + 1} has this opcode, expected MIDDLE or LAST",
            "closes && len(payload) != rc.read_rest":
            "the last response has {len(payload)} bytes, expected {rc.read_rest} of the read's {origin.dma_length}",
            "!closes && len(payload) >= rc.read_rest":
            "only {rc.read_rest} of the {origin.dma_length} bytes were left, expected a LAST or ONLY",
        },
        when = "origin && read_response",
        related = ["origin.frame_number"],
        doubt = "unsure_pair && origin.operation != RDMA_READ_REQUEST || conn.out_of_order && rc.read_index > 0",
        once_per = ["origin.frame_number"],
    )

    rule(
        "rc.read-depth",
        "No more reads and atomics are open than the responder agreed to hold",
        why = "The responder may refuse the excess with NAK 1 (invalid request), which ends the connection.",
        causes = [
            "max_rd_atomic is above the peer's max_dest_rd_atomic.",
            "Initiator depth and responder resources were swapped in the handshake.",
        ],
        next = "Compare responder_resources and initiator_depth in the REP with the QPs' attributes.",
        spec = "Linux cm.c, cm_rep_handler; rxe_resp.c, check_resource",
        context = PACKET,
    ).never(
        {
            "bth.response && rc.open_reads > conn.read_limit":
            "{rc.open_reads} reads and atomics were open, expected at most {conn.read_limit}",
            "!bth.response && conn.read_limit == 0": "the responder agreed to no reads or atomics",
        },
        when = "bth.operation in {0x0c, 0x0f, 0x10, 0x12..0x14} && has(conn.read_limit)",
        related = ["conn.handshake_frame", "origin.frame_number", "rc.excess_frame"],
        once_per = ["conn.id", "conn.direction ^ bth.response"],
    )

    rule(
        "rc.atomic",
        "An atomic succeeds only at an aligned address, and a replay returns the same value",
        why = "The operation was not atomic, or ran twice.",
        causes = [
            "The responder does not check the alignment.",
            "It executed a duplicate in place of returning the saved result.",
        ],
        next = "Check how many results the responder saves (max_dest_rd_atomic).",
        spec = "Linux rxe_resp.c, process_atomic; rxe_comp.c, check_ack",
        context = PACKET,
    ).never(
        {
            "atomic_ack_eth && !of_atomic": "the PSN is that of {origin.opcode}, expected an atomic",
            "origin.va % 8 != 0": "the atomic at {origin.va} succeeds, expected a NAK as it is not 8-byte aligned",
            "atomic_ack_eth.original != origin.result":
            "the replay returns {atomic_ack_eth.original}, expected {origin.result} as before",
        },
        when = "origin && (atomic_ack_eth || read_response && origin.operation == ATOMIC_WRITE)",
        related = ["origin.frame_number"],
        doubt = "unsure_pair && atomic_ack_eth && !of_atomic",
        once_per = ["origin.frame_number"],
    )

def judge_responses():
    _acknowledgements()
    _fetches()
