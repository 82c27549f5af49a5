load("_testing_rc.star", "ADDRESS", "PAIRED", "REMOTE_ACCESS", "ack", "atomic", "data", "finds_all", "handshake", "nak", "read", "request", "response", "result", "rnr_nak", "run", "send", "sends", "teardown", "write")
load("_testing_story.star", "finds", "passes")

def test_aeth_fails():
    finds("rc.aeth@6", run(PAIRED, send(10), ack(10, syndrome = 0x40)), "reserved type 10")
    finds("rc.aeth@6", run(PAIRED, send(10), nak(10, 0x65)), "code is 5, expected 0 to 4")
    finds("rc.aeth@6", run(PAIRED, read(10, 8), data(10, "ONLY", 8, syndrome = REMOTE_ACCESS)), "expected an ACK")

def test_aeth_allows_any_credit():
    passes("rc.aeth", run([[send(10 + credit), ack(10 + credit, syndrome = credit)] for credit in (0, 1, 2)], send(13), ack(13, syndrome = 31)))

def test_ack_regress_fails():
    finds("rc.ack-regress@8", run(PAIRED, sends(10, 11), ack(11), ack(10)), "ACK falls 1 behind")
    finds("rc.ack-regress@8", run(PAIRED, sends(10, 11), ack(11), nak(10)), "NAK falls 2 behind")

def test_ack_regress_allows_a_repeat_a_replay_and_declared_disorder():
    passes("rc.ack-regress", run(PAIRED, send(10), ack(10), ack(10)))
    replay = [read(10, 8), data(10, "ONLY", 8)]
    finds_all(["rc.retransmit@9"], run(PAIRED, replay, send(11), ack(11), 70 * ms, replay, send(11), ack(11)))
    passes("rc.ack-regress", run(PAIRED, sends(10, 11), ack(11), ack(10), capture = {"out_of_order": True}))

def test_after_fatal_fails():
    for psn in (10, 11):
        finds_all(["rc.nak-fatal@7", "rc.after-fatal@8"], run(PAIRED, sends(10, 11), nak(10, REMOTE_ACCESS), ack(psn)))

def test_after_fatal_allows_requests_in_flight_and_a_new_connection():
    refused = [handshake(), send(10), nak(10, REMOTE_ACCESS), send(11)]
    finds_all(["rc.nak-fatal@5"], run(refused, teardown(), handshake(number = 2), send(10), ack(10)))

def test_msn_fails():
    finds("rc.msn@6", run(PAIRED, send(10), ack(10, 8)), "by -1 to 8, expected no fall")
    finds("rc.msn@6", run(PAIRED, send(10), ack(10, 9)), "by 0 to 9, expected 1")
    finds("rc.msn@7", run(PAIRED, send(10, "FIRST"), send(11, "LAST"), ack(11, 11)), "by 2 to 11, expected 1")

def test_msn_allows_coalescing_and_an_ack_in_mid_message():
    passes("rc.msn", run(PAIRED, sends(10, 11, 12), ack(12), send(13, "FIRST"), ack(13, 12), send(14, "LAST"), ack(14, 13)))
    passes("rc.msn", run(PAIRED, read(10, 2048), data(10, "FIRST"), data(11, "LAST"), send(12), ack(12, 11)))

def test_msn_that_skips_plain_writes_is_a_warning_unless_strict():
    steps = [PAIRED, write(10, "ONLY", 8, length = 8), ack(10, 9)]
    finds("rc.msn@6", run(steps), "expected 1")
    assert.eq(run(steps).verdict, "pass")
    assert.eq(run(steps, params = {"strict_msn": True}).verdict, "fail")

def retried_after(wait, timer = 20, **options):
    return run(PAIRED, send(10), rnr_nak(10, timer), wait, send(10), ack(10), **options)

def test_rnr_early_fails():
    early = ["rc.rnr@6", "rc.rnr-early@7"]
    finds_all(early, retried_after(5 * ms))
    finds_all(early, retried_after(600 * ms, timer = 0))
    finds_all(early, retried_after(10 * ms, capture = {"skew": 0}))

def test_rnr_early_allows_a_full_wait_the_skew_and_a_sequence_nak():
    for wait in (10 * ms, 10240 * us, 1 * s):
        finds_all(["rc.rnr@6"], retried_after(wait))
    finds_all(["rc.rnr@7"], run(PAIRED, sends(10, 11), rnr_nak(10), nak(10), sends(10, 11), ack(11)))

def test_rnr_early_has_no_doubt_of_an_exact_wait():
    # Frames are 1 us apart besides the pause.
    assert.eq(retried_after(10239 * us).rules["rc.rnr-early"].unknown, 0)
    assert.eq(retried_after(10239 * us - 1).rules["rc.rnr-early"].unknown, 1)

def test_read_response_fails():
    for steps, frame, says in [
        ([read(10, 8), data(10, "ONLY", 12)], 5, "12 bytes, expected 8"),
        ([read(10, 2048), data(10, "ONLY")], 5, "1024 bytes, expected 2048"),
        ([read(10, 2048), data(10, "MIDDLE"), data(11, "LAST")], 5, "expected FIRST or ONLY"),
        ([read(10, 3072), data(10, "FIRST"), data(11, "FIRST"), data(12, "LAST")], 6, "expected MIDDLE or LAST"),
        ([read(10, 2048), data(10, "FIRST"), data(11, "MIDDLE")], 6, "expected a LAST or ONLY"),
        ([read(10, 2000), data(10, "FIRST"), data(11, "LAST")], 6, "1024 bytes, expected 976"),
        ([send(10), data(10, "ONLY", 8)], 5, "expected a read"),
    ]:
        finds("rc.read-response@%d" % frame, run(handshake(), steps), says)

def test_read_response_allows_empty_answers_and_a_late_start():
    passes("rc.read-response", run(handshake(), read(10, 0), data(10, "ONLY", 0), read(11, 1025), data(11, "FIRST"), data(12, "LAST", 1)))
    passes("rc.read-response", run(handshake(), request("FLUSH", 10), data(10, "ONLY", 0), request("ATOMIC_WRITE", 11, 8, reth = {"dma_length": 8}), data(11, "ONLY", 0)))
    passes("rc.read-response", run(data(8, "MIDDLE"), data(9, "LAST"), read(10, 8), 2 * ms, data(10, "ONLY", 8), read(11, 8), data(11, "ONLY", 8)))

def test_read_response_allows_either_way_to_resume():
    for part in ("FIRST", "MIDDLE"):
        begun = [read(10, 3072), data(10, "FIRST"), data(12, "LAST")]
        finds_all(["rc.read-gap@6"], run(handshake(), begun, read(11, 2048, va = ADDRESS + 1024), data(11, part), data(12, "LAST")))

def three_open(limit, wait = 2 * ms):
    return run(handshake(reads = limit), read(10, 8), atomic(11), read(12, 8), wait, data(10, "ONLY", 8), result(11, 0), data(12, "ONLY", 8))

def test_read_depth_fails():
    finds("rc.read-depth@7", three_open(2), "3 reads and atomics were open, expected at most 2")
    finds("rc.read-depth@4", run(handshake(reads = 0), read(10, 8)), "agreed to no reads")

def test_read_depth_allows_the_limit_and_the_skew():
    passes("rc.read-depth", three_open(3))
    finds_all([], three_open(2, wait = 0))

def replayed(original):
    return run(PAIRED, atomic(10), result(10, 5), 70 * ms, atomic(10), result(10, original))

def test_atomic_fails():
    finds("rc.atomic@6", run(PAIRED, atomic(10, ADDRESS + 4), result(10, 5)), "not 8-byte aligned")
    finds("rc.atomic@6", run(PAIRED, send(10), result(10, 5)), "expected an atomic")
    finds_all(["rc.retransmit@7", "rc.atomic@8"], replayed(6))

def test_atomic_allows_a_refusal_and_a_true_replay():
    passes("rc.atomic", run(PAIRED, atomic(10, ADDRESS + 8), result(10, 5)))
    finds_all(["rc.nak-fatal@6"], run(PAIRED, atomic(10, ADDRESS + 4), nak(10, 0x61)))
    finds_all(["rc.retransmit@7"], replayed(5))

def test_msn_must_count_writes_once_it_has():
    counted = [write(10, "ONLY", 8, length = 8), ack(10)]
    finds("rc.msn@8", run(PAIRED, counted, write(11, "ONLY", 8, length = 8), ack(11, 10)), "expected 1")

def test_the_top_bit_of_a_syndrome_is_a_doubt():
    steps = [PAIRED, send(10), ack(10, syndrome = 0x9f)]
    finds("rc.aeth-reserved@6", run(steps), "top bit")
    assert.eq([run(steps).verdict, run(steps, capture = {"exact": True}).verdict], ["pass", "fail"])

def test_the_connecting_side_serves_as_many_reads_as_the_rep_may_ask():
    asks = [response("RDMA_READ_REQUEST", 5000 + n, reth = {"dma_length": 8}) for n in range(2)]
    answers = [request("RDMA_READ_RESPONSE_ONLY", 5000 + n, 8, aeth = {"syndrome": 0x1f}) for n in range(2)]
    passes("rc.read-depth", run(handshake(rep = {"initiator_depth": 2}), asks, 2 * ms, answers))
    finds("rc.read-depth@6", run(handshake(rep = {"initiator_depth": 1}), asks, 2 * ms, answers), "at most 1")
