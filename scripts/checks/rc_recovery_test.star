load("_testing_rc.star", "ADDRESS", "PAIRED", "REMOTE_ACCESS", "ack", "atomic", "data", "exchange", "finds_all", "handshake", "idle", "nak", "read", "result", "rnr_nak", "run", "send", "sends")
load("_testing_story.star", "cannot_tell", "finds", "passes")

LOSSLESS, OUT_OF_ORDER = {"lossless": True}, {"out_of_order": True}
ASKING = {"ack_req": 1}

def test_psn_gap_tells_the_story():
    found = run(PAIRED, sends(10, 12, 13), nak(11), sends(11, 12, 13), ack(13))
    finds("rc.psn-gap@6", found, "PSN 11 of")
    for words in ["lost before the tap", "NAK in frame 8", "resent 3 packets from frame 9", "recovery took 6 us, to frame 12"]:
        assert.contains(found.findings[0].message, words)
    assert.eq(found.findings[0].related, [8, 9, 12])

def test_psn_gap_needs_no_nak_if_the_requester_goes_back():
    finds("rc.psn-gap@2", run(sends(10, 12, 13, 11, 12, 13)), "no NAK was captured")

def test_two_losses_are_two_findings():
    finds_all(["rc.psn-gap@5", "rc.psn-gap@10"], run(PAIRED, [[send(psn + 1), nak(psn), sends(psn, psn + 1), ack(psn + 1)] for psn in (10, 12)]))

def test_an_unexplained_gap_is_a_loss_only_if_the_capture_is_lossless():
    found = run(sends(10, 12))
    finds("rc.capture-gap@2", found, "no response shows")
    assert.eq(found.rules["rc.psn-gap"].unknown, 1)
    finds("rc.psn-gap@2", run(sends(10, 12), capture = LOSSLESS), "lost before the tap")

def test_psn_gap_allows_responses_among_requests():
    passes("rc.psn-gap", run(PAIRED, read(10, 3072), send(13), data(10, "FIRST"), data(11, "MIDDLE"), data(12, "LAST"), ack(13, 11), capture = LOSSLESS))

def test_capture_gaps_of_a_connection_are_one_finding():
    finds("rc.capture-gap@5", run(PAIRED, send(11), ack(11), send(14), ack(14)), "2 gaps of 3 PSNs")

def test_capture_gap_allows_missing_acks():
    passes("rc.capture-gap", run(PAIRED, sends(10, 11, 12, bth = ASKING), ack(12)))

def test_reorder_is_a_gap_filled_with_no_resend():
    steps = [PAIRED, sends(11, 10, 12), ack(12)]
    finds("rc.reorder@5", run(steps), "came late, in frame 6")
    passes("rc.reorder", run(steps, capture = OUT_OF_ORDER))

def test_reorder_covers_read_responses():
    finds("rc.reorder@7", run(PAIRED, read(10, 4096), data(10, "FIRST"), data(12, "MIDDLE"), data(11, "MIDDLE"), data(13, "LAST")), "came late")

def test_nak_sequence_tells_the_story():
    finds("rc.nak-sequence@7", run(PAIRED, sends(10, 11), nak(10), sends(10, 11), ack(11)), "passed the tap in frame 5 and was lost after it")
    finds("rc.nak-sequence@8", run(PAIRED, sends(10, 11, 12), nak(10), nak(10), sends(10, 11, 12), ack(12)), "and 1 more")
    finds("rc.nak-sequence@2", run(ack(9), nak(10), ack(11)), "the capture does not show")

def test_a_nak_in_the_last_frame_counts_though_its_request_is_missing():
    finds_all(["rc.nak-sequence@2"], run(ack(9), nak(10)))
    finds_all(["rc.nak-sequence@5"], run(PAIRED, nak(10)))
    finds_all(["rc.nak-fatal@1"], run(nak(10, REMOTE_ACCESS)))

def test_nak_sequence_allows_one_that_follows_an_rnr_nak():
    finds_all(["rc.rnr@7"], run(PAIRED, sends(10, 11), rnr_nak(10), nak(10), 11 * ms, sends(10, 11), ack(11)))

def test_a_nak_recorded_after_its_resend_is_the_same_incident():
    finds_all(["rc.nak-sequence@7"], run(PAIRED, sends(10, 11), send(10), nak(10), send(11), ack(11)))

def test_a_damaged_packet_that_is_acknowledged_is_not_called_missing():
    found = verify(".", exchange([PAIRED, send(10), ack(10), send(11), ack(11)]).corrupt(5))
    finds_all(["link.icrc@5"], found)
    assert.eq(found.caveats, [])

def test_a_damaged_packet_is_one_incident():
    damaged = exchange([PAIRED, sends(10, 11), nak(10), sends(10, 11), ack(11)]).corrupt(5)
    finds_all(["link.icrc@5"], verify(".", damaged))

def test_retransmit_is_one_finding_for_a_rewind():
    finds("rc.retransmit@8", run(PAIRED, sends(10, 11, 12), 70 * ms, sends(10, 11, 12), ack(12)), "resent 3 packets")
    finds("rc.retransmit@7", run(PAIRED, send(10), ack(10), 70 * ms, send(10), ack(10)), "the tap saw its answer")

def test_retransmit_names_the_psn_at_which_a_message_broke_off():
    again = [70 * ms, send(10, "FIRST"), send(11, "LAST"), ack(11, 10)]
    finds("rc.retransmit@6", run(PAIRED, send(10, "FIRST"), again), "PSN 11 was probably lost before the tap")
    finds("rc.retransmit@6", run(PAIRED, send(10, "FIRST", bth = ASKING), again), "or the answer was lost")

def test_a_repeated_read_recovers_at_its_last_response():
    whole = [read(10, 3072), data(10, "FIRST"), data(11, "MIDDLE"), data(12, "LAST")]
    found = run(PAIRED, whole, 70 * ms, whole)
    finds("rc.retransmit@9", found, "of the read in frame 5, was asked for again")
    assert.contains(found.findings[0].message, "to frame 12")

def test_the_loss_of_the_first_packet_is_one_finding():
    for pause in (0, 5 * ms):
        found = run(sends(11, 12), nak(10), pause, sends(10, 11, 12), ack(10), ack(12))
        finds("rc.nak-sequence@3", found, "resent 3 packets from frame 4")
        assert.contains(found.findings[0].message, "to frame 8")
    finds("rc.psn-gap@4", run(handshake(), sends(11, 12), nak(10), sends(10, 11, 12), ack(12)), "lost before the tap")

def beside_a_twin(*steps):
    """Another connection has sent the same PSNs, so no response can be paired."""
    return run(sends(10, 11, 12, qp = 0x23), steps[0], ack(12, qp = 0x12), list(steps[1:]))

def test_a_loss_on_an_ambiguous_connection_is_one_finding():
    recovery = [nak(11), sends(11, 12), ack(12)]
    for rule, sent, nak_frame in [("rc.psn-gap@5", (10, 12), 7), ("rc.nak-sequence@8", (10, 11, 12), 8)]:
        found = beside_a_twin(sends(*sent), recovery)
        finds(rule, found, "NAK in frame %d; the requester resent 2 packets" % nak_frame)
        assert.contains(found.findings[0].message, "to frame %d" % (nak_frame + 3))

def test_rnr_naks_on_an_ambiguous_connection_are_one_finding():
    finds("rc.rnr@8", beside_a_twin(sends(10, 11, 12), [[rnr_nak(12), 11 * ms, send(12)]] * 3, rnr_nak(12)), "4 RNR NAKs")

def test_rnr_naks_from_before_the_first_request_are_the_same_finding():
    finds("rc.rnr@1", run([[rnr_nak(10), 11 * ms, send(10)]] * 3, ack(10)), "3 RNR NAKs")

def test_an_acknowledged_gap_is_the_captures_even_if_a_resend_fills_it():
    found = run(PAIRED, send(11, "LAST"), rnr_nak(11), 11 * ms, send(10, "FIRST"), send(11, "LAST"), ack(11, 10))
    finds_all(["rc.capture-gap@5", "rc.rnr@6"], found)

def test_a_read_response_that_a_retry_does_not_ask_for_is_the_captures_loss():
    rest = [read(12, 1024, va = ADDRESS + 2048), data(12, "LAST")]
    found = run(PAIRED, read(10, 3072), data(11, "MIDDLE"), data(12, "LAST"), 70 * ms, rest)
    finds_all(["rc.capture-gap@6", "rc.retransmit@8"], found)

def test_rounds_are_one_finding_though_the_capture_missed_the_start_of_one():
    rounds = [[sends(*psns), ack(11), 70 * ms] for psns in [(10, 11), (11,), (10, 11)]]
    finds("rc.retransmit@8", run(PAIRED, rounds), "in 2 rounds")

def test_retransmit_allows_the_same_psn_on_another_queue_pair():
    passes("rc.retransmit", run(send(10), send(10, qp = 0x23)))

def after_nak(*psns, **options):
    return run(PAIRED, sends(10, 11, 12, 13), nak(11), sends(*psns), ack(14), **options)

def test_go_back_n_fails():
    finds_all(["rc.nak-sequence@9", "rc.go-back-n@10"], after_nak(10, 11, 12, 13, 14))
    finds_all(["rc.nak-sequence@9", "rc.go-back-n@10"], after_nak(11, 14, capture = {"exact": True}))
    for psns in [(12, 13, 14), (11, 13, 14)]:
        finds_all(["rc.nak-sequence@9", "rc.go-back-n@10"], after_nak(capture = LOSSLESS, *psns))
    finds_all(["rc.nak-sequence@9", "rc.go-back-n@10"], run(PAIRED, sends(10, 11, 12, 13), nak(11), sends(12, 13), 70 * ms, sends(12, 13)))

def test_selective_repeat_is_recognised_when_the_responder_accepts_it():
    found = after_nak(11, 14)
    finds_all(["rc.nak-sequence@9", "rc.reorder@9"], found)
    assert.contains(found.findings[1].message, "1 loss was mended by selective repeat, up to 2 PSNs deep")

def test_occasional_late_packets_are_one_finding():
    finds("rc.reorder@5", run(PAIRED, [[sends(psn + 1, psn), ack(psn + 1), 5 * ms] for psn in (10, 12, 14)]), "3 such gaps")

def test_spraying_is_one_finding_and_an_error_only_in_an_exact_capture():
    steps = [PAIRED, [[sends(psn + 2, psn + 1, psn), ack(psn + 2), 5 * ms] for psn in range(10, 40, 3)]]
    finds("rc.reorder@5", run(steps), "is sprayed: 20 of 32 packets were overtaken, up to 2 PSNs deep and 2 us late")
    passes("rc.reorder", run(steps, capture = OUT_OF_ORDER))
    assert.eq([run(steps, capture = c).verdict for c in (LOSSLESS, {"exact": True})], ["pass", "fail"])

def test_sprayed_read_responses_complete_their_reads():
    def scattered(psn):
        return [read(psn, 4096), data(psn + 3, "LAST"), data(psn + 1, "MIDDLE"), data(psn, "FIRST"), data(psn + 2, "MIDDLE")]

    steps = [handshake(), [scattered(psn) for psn in range(10, 50, 4)]]
    finds("rc.reorder@5", run(steps, capture = LOSSLESS), "30 of 40 packets were overtaken, up to 3 PSNs deep and 3 us late")
    assert.eq(len(exchange(steps).select("msg.status == OK && msg.complete && msg.latency == 4us")), 10)

def test_go_back_n_allows_a_resend_that_the_capture_missed():
    for psns in [(12, 13, 14), (11, 13, 14), (11, 12, 14)]:
        finds_all(["rc.nak-sequence@9"], after_nak(*psns))

def test_a_resend_that_is_lost_before_the_tap_is_a_second_loss():
    for capture in ({}, LOSSLESS):
        found = run(PAIRED, sends(10, 11, 12, 13), nak(11), sends(11, 13), nak(12), sends(12, 13), ack(13), capture = capture)
        finds_all(["rc.nak-sequence@9", "rc.psn-gap@12"], found)
        assert.contains(found.findings[1].message, "missing from a resend")

def test_go_back_n_allows_a_read_whose_response_was_lost_after_the_tap():
    asks, answer = [read(10, 8), sends(11, 12)], data(10, "ONLY", 8)
    finds_all(["rc.nak-sequence@9"], run(PAIRED, asks, answer, nak(11), asks, answer, ack(12)))

def test_go_back_n_allows_packets_in_flight_and_declared_selective_repeat():
    finds_all(["rc.nak-sequence@9"], after_nak(14, 11, 12, 13, 14))
    assert.eq(after_nak(11, 12, 13, 14).rules["rc.go-back-n"].exercised, 1)
    finds_all(["rc.nak-sequence@9"], after_nak(11, 14, capture = OUT_OF_ORDER))

def test_go_back_n_allows_an_unfinished_read():
    found = run(PAIRED, read(10, 8), sends(11, 12), nak(11), read(10, 8), sends(11, 12), data(10, "ONLY", 8), ack(12))
    finds_all(["rc.read-gap@8", "rc.nak-sequence@8"], found)

def resent_after(wait, **params):
    return run(handshake(), send(10), ack(10), send(11), wait, send(11), ack(11), params = params)

def test_timeout_fails():
    both = ["rc.retransmit@7", "rc.timeout@7"]
    finds_all(both, resent_after(2 * s))
    finds_all(both, resent_after(10 * ms, ack_timeout = 67 * ms))
    finds_all(both, resent_after(300 * ms, timeout_floor = 0))

def test_timeout_allows_its_range_a_floor_and_an_early_timer_unless_told():
    for found in [resent_after(67 * ms, ack_timeout = 67 * ms), resent_after(268 * ms, timeout_floor = 0), resent_after(500 * ms), resent_after(10 * ms)]:
        finds_all(["rc.retransmit@7"], found)

def test_a_timer_that_leaves_no_time_for_the_answer_fails_an_exact_capture():
    def resent(wait):
        return run(handshake(), send(10), 1 * ms, ack(10), send(11), wait, send(11), ack(11), capture = {"exact": True})

    finds_all(["rc.retransmit@7", "rc.timeout@7"], resent(5 * us))
    assert.eq([resent(5 * us).verdict, resent(10 * ms).verdict], ["fail", "pass"])

def test_retry_count_is_that_of_the_handshake():
    def resent(times):
        return run(handshake(retries = 2), send(10), ack(10), send(11), [[70 * ms, send(11)]] * times, ack(11))

    finds_all(["rc.retransmit@7"], resent(2))
    finds_all(["rc.retransmit@7", "rc.retry-count@7"], resent(3))

def test_an_exact_capture_shows_a_responder_that_takes_what_it_refused():
    for refusal in (nak(10), rnr_nak(10)):
        steps = [PAIRED, sends(10, 11), refusal, 20 * ms, ack(11)]
        assert.eq([run(steps).verdict, run(steps, capture = {"exact": True}).verdict], ["pass", "fail"])

def test_read_gap_fails_when_an_ack_passes_a_read_or_an_atomic():
    for asks, answers in [(read(10, 8), data(10, "ONLY", 8)), (atomic(10), result(10, 5))]:
        finds("rc.read-gap@7", run(PAIRED, asks, send(11), ack(11), asks, send(11), answers, ack(11)), "lost before the tap")

def test_read_gap_blames_the_capture_if_nothing_is_asked_again():
    steps = [PAIRED, read(10, 3072), data(10, "FIRST"), data(12, "LAST"), send(13), ack(13, 11)]
    finds("rc.capture-gap@7", run(steps), "not asked for again")
    finds("rc.read-gap@7", run(steps, capture = LOSSLESS), "PSN 11")

def test_ack_unsent_fails_only_if_the_capture_is_lossless():
    for steps in [[PAIRED, send(10), ack(11)], [handshake(), sends(10, 11), ack(12)]]:
        finds("rc.ack-unsent@6", run(steps, idle(2 * ms), capture = LOSSLESS), "acknowledged but never sent")
        finds_all(["rc.capture-gap@6"], run(steps))

def test_ack_unsent_needs_no_promise_when_the_requester_shows_that_it_had_not_sent_the_psn():
    ahead = [PAIRED, send(10), ack(11), 2 * ms, send(11)]
    finds("rc.ack-unsent@6", run(ahead), "goes on from PSN 11 in frame 7")
    assert.eq([run(ahead).verdict, run(ahead, capture = LOSSLESS).verdict], ["pass", "fail"])
    swapped = run(PAIRED, send(10), ack(0x0a0000, 10), 2 * ms, send(11), ack(11))
    finds("rc.ack-unsent@6", swapped, "names PSN 655360, but")
    assert.eq(swapped.verdict, "fail")
    finds("rc.ack-unsent@6", run(PAIRED, send(10), ack(0x0a0000, 10), idle(2 * ms)), "far from its requests")

def test_ack_unsent_allows_a_late_start_and_a_reads_span():
    passes("rc.ack-unsent", run(ack(6), ack(7), PAIRED, read(10, 2048), data(10, "FIRST"), data(11, "LAST"), capture = LOSSLESS))

def test_ack_unsent_allows_a_capture_that_ends_within_the_skew():
    cannot_tell("rc.ack-unsent", run(PAIRED, ack(10), capture = LOSSLESS))
    cannot_tell("rc.ack-unsent", run(PAIRED, ack(10), idle(500 * us), capture = LOSSLESS))
