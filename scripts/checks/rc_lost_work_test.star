"""Work requests that fail, or may have."""

load("_testing_rc.star", "INVALID_REQUEST", "PAIRED", "REMOTE_ACCESS", "REMOTE_OPERATION", "ack", "finds_all", "handshake", "idle", "nak", "read", "rnr_nak", "run", "send", "sends", "teardown", "write")
load("_testing_story.star", "cannot_tell", "finds", "passes")

LOSSLESS, EXACT = {"lossless": True}, {"exact": True}
ASKING = {"ack_req": 1}

def tries(count):
    return [[send(11), 70 * ms]] * count

def test_retry_exhausted_fails():
    finds("rc.retry-exhausted@7", run(handshake(retries = 3), send(10), ack(10), tries(4), idle(1 * s)), "sent again 3 times")
    finds("rc.retry-exhausted@8", run(PAIRED, send(10), ack(10), tries(8), idle(1 * s)), "never acknowledged")

def test_retry_exhausted_fails_when_the_peer_never_answers():
    finds("rc.retry-exhausted@5", run(handshake(11, retries = 3), tries(4), idle(1 * s)), "sent again 3 times")

def test_retry_exhausted_allows_a_last_success_and_an_early_end():
    begun = [handshake(retries = 3), send(10), ack(10)]
    finds_all(["rc.retransmit@7"], run(begun, tries(3), send(11), ack(11), idle(1 * s)))
    finds_all(["rc.retransmit@7"], run(begun, tries(3), idle(1 * s)))
    finds_all(["rc.retransmit@7"], run(begun, tries(4)))

def test_rnr_naks_of_one_request_are_one_finding():
    refusals = [[send(10), rnr_nak(10), 11 * ms]] * 4
    finds("rc.rnr@5", run(handshake(retries = 3), refusals, send(10), ack(10)), "4 RNR NAKs")

def test_rnr_allows_an_ack_with_no_credit():
    passes("rc.rnr", run(PAIRED, send(10), ack(10, syndrome = 0)))

def test_nak_fatal_shows_the_request():
    for syndrome, says in [(INVALID_REQUEST, "invalid request"), (REMOTE_ACCESS, "remote access error"), (REMOTE_OPERATION, "remote operational error")]:
        found = run(PAIRED, write(10, "ONLY", 8, length = 8), nak(10, syndrome))
        finds("rc.nak-fatal@6", found, says)
        assert.contains(found.findings[0].message, "RC_RDMA_WRITE_ONLY in frame 5, address 0x0000000000010000, key 0x00000077, 8 bytes")

def test_nak_fatal_allows_an_ack_with_the_same_low_bits():
    passes("rc.nak-fatal", run(PAIRED, send(10), ack(10, syndrome = 2)))

def test_ack_missing_fails():
    finds("rc.ack-missing@5", run(PAIRED, send(10, bth = ASKING), idle(2 * s), capture = LOSSLESS), "no answer in 2 s")
    finds("rc.ack-missing@6", run(handshake(timeout = 0), send(10), ack(10), send(11, bth = ASKING), idle(2 * s)), "no answer in 2 s")
    finds("rc.ack-missing@6", run(PAIRED, send(10, bth = ASKING), 2 * s, ack(10)), "answered after 2 s")
    finds("rc.ack-missing@5", run(PAIRED, send(10, bth = ASKING), idle(20 * ms), capture = LOSSLESS, params = {"ack_wait": 10 * ms}), "no answer in 20")

def test_ack_missing_allows_coalescing_an_early_end_and_one_direction():
    passes("rc.ack-missing", run(PAIRED, sends(10, 11, bth = ASKING), ack(11), idle(2 * s)))
    cannot_tell("rc.ack-missing", run(PAIRED, send(10, bth = ASKING), idle(900 * ms), capture = LOSSLESS))
    finds_all([], run(sends(10, 11, bth = ASKING), idle(2 * s), capture = LOSSLESS))

def test_ack_missing_doubts_the_capture_if_the_requester_seems_content():
    for begun in (PAIRED, handshake()):
        cannot_tell("rc.ack-missing", run(begun, send(10), ack(10), send(11, bth = ASKING), idle(2 * s)))

def test_ack_missing_allows_a_request_that_asks_for_none():
    finds_all([], run(PAIRED, send(10), idle(2 * s), capture = LOSSLESS))
    finds_all([], run(PAIRED, send(10), 2 * s, ack(10)))

def fails(expected, result, says):
    finds(expected, result, says)
    assert.eq(result.verdict, "fail")

def test_a_fatal_nak_fails_and_counts_the_open_reads():
    reads = [read(10 + n, 8) for n in range(3)]
    fails("rc.nak-fatal@7", run(handshake(reads = 16), reads, nak(12, INVALID_REQUEST)), "3 of the 16 offered")

def test_a_fatal_nak_of_a_large_packet_points_to_the_mtu():
    fails("rc.nak-fatal@6", run(PAIRED, send(10, "FIRST"), nak(10, INVALID_REQUEST)), "compare MTUs")

def test_rnr_retries_that_are_used_up_fail():
    refusal = [send(10), rnr_nak(10), 11 * ms]
    fails("rc.rnr@5", run(handshake(rep = {"rnr_retry_count": 0}), refusal), "RNR retry count of 0")
    fails("rc.rnr@5", run(handshake(rep = {"rnr_retry_count": 2}), [refusal] * 3), "RNR retry count of 2")
    fails("rc.rnr@6", run(PAIRED, [refusal] * 2, idle(1 * s)), "the requester gave up")

def test_an_rnr_retry_count_that_the_requester_has_exceeded_is_not_in_force():
    found = run(handshake(rep = {"rnr_retry_count": 0}), [[send(10), rnr_nak(10), 11 * ms]] * 3)
    assert.eq(found.verdict, "inconclusive")

def test_the_verdict_follows_the_number_of_fruitless_tries():
    begun = [handshake(retries = 3), send(10), ack(10)]
    for steps, verdict in [
        ([tries(1)], "pass"),
        ([tries(3), send(11), ack(11)], "pass"),
        ([tries(2)], "pass"),
        ([tries(2), idle(10 * ms)], "inconclusive"),
        ([tries(4)], "inconclusive"),
        ([tries(4), idle(1 * s)], "fail"),
        ([tries(4), teardown()], "fail"),
    ]:
        assert.eq(run(begun, steps).verdict, verdict, str(len(steps)))

def test_a_responder_that_ignores_repeats_is_not_said_never_to_have_acknowledged():
    found = run(handshake(retries = 3), send(10), ack(10), 70 * ms, [[send(10), 70 * ms]] * 3, idle(1 * s))
    fails("rc.retry-exhausted@6", found, "the first try was acknowledged by frame 5")

def test_a_nak_that_the_requester_ignores_fails():
    fails("rc.retry-exhausted@7", run(PAIRED, sends(10, 11), nak(10), idle(2 * s)), "was not sent again")

def test_a_responder_that_stops_answering_fails():
    steps = [handshake(timeout = 0), send(10), ack(10), sends(11, 12, 13, bth = ASKING), idle(2 * s)]
    fails("rc.ack-missing@6", run(steps), "unanswered requests after it: 2")

def test_one_direction_passes_unless_the_capture_is_exact():
    steps = [sends(10, 11, 12, bth = ASKING), idle(2 * s)]
    assert.eq(run(steps).caveats, ["one direction only"])
    assert.eq(run(steps).verdict, "pass")
    fails("rc.ack-missing@1", run(steps, capture = EXACT), "never answered")
    assert.eq(run(steps, capture = EXACT | {"one_way": True}).verdict, "pass")

def test_a_gap_limits_a_pass_unless_the_capture_is_exact():
    steps = [PAIRED, send(11), ack(11), idle(1 * s)]
    assert.eq(run(steps).caveats, ["frames missed"])
    fails("rc.ack-unsent@5", run(steps, capture = EXACT), "never sent")

def test_two_tries_that_a_connected_peer_never_answers_are_no_pass():
    assert.eq(run(handshake(11), tries(2), idle(1 * s)).verdict, "inconclusive")
    assert.eq(run(tries(2), idle(1 * s)).verdict, "pass")

def test_a_bare_ack_does_not_answer_a_read():
    steps = [handshake(retries = 3), [[read(10, 8), ack(10), 70 * ms]] * 4]
    assert.eq(run(steps).verdict, "inconclusive")
    fails("rc.retry-exhausted@5", run(steps, idle(1 * s)), "its response never came")

def test_ends_that_disagree_on_the_psn_after_a_reconnect_are_told_so():
    for expected in (8, 5000, 0xfff000):
        steps = [PAIRED, 5 * s, send(10, qp = 0x23), ack(expected, 0, syndrome = 0x60), send(11, qp = 0x23)]
        finds("rc.nak-sequence@6", run(steps), "expects PSN %d, but the requests of" % expected)

def test_a_first_request_that_is_lost_and_sent_again_is_no_error():
    found = run(handshake(), send(11), nak(10), send(10), ack(10), send(11), ack(11), capture = EXACT)
    finds("rc.psn-gap@4", found, "lost before the tap")
    assert.eq(found.verdict, "pass")

def test_a_restart_that_a_response_shows_names_the_requester_first():
    found = run(PAIRED, 5 * s, send(8), ack(8, 1))
    finds("rc.capture-gap@6", found, "192.0.2.1 QP 0x11 > 192.0.2.2 QP 0x22")
