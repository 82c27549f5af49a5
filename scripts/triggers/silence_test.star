load("_traffic.star", "ACK", "SEND", "answer", "fires_at")

def test_the_frame_that_ends_the_silence_fires():
    assert.eq(fires_at("silence", trace([SEND] * 5).delay(4, 2 * s, rest = True)), 4)

def test_steady_traffic_and_the_end_of_the_trace_do_not():
    assert.eq(fires_at("silence", [SEND] * 5, gap = 1 * ms), None)

def test_other_traffic_does_not_hide_a_silence():
    assert.eq(fires_at("silence", [SEND] * 4 + [ACK] + [SEND] * 4, event = "aeth", gap = 2 * ms), 8)

def test_one_key_falls_silent():
    assert.eq(fires_at("silence", [answer("ACK", 7)] + [SEND] * 4, gap = 2 * ms, per = "bth.dest_qp"), 4)
