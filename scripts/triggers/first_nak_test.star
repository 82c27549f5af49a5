load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "fires_at", "request", "run", "windows")

def test_an_rnr_nak_is_no_nak():
    assert.eq(fires_at("first_nak", [SEND, RNR, ACK, NAK, NAK]), 4)

def test_a_reason_narrows_it():
    denied = request("RC_ACKNOWLEDGE", aeth = {"syndrome": 0x62})
    assert.eq(fires_at("first_nak", [NAK, denied], reason = "REMOTE_ACCESS_ERROR"), 2)

def test_a_window_in_frames():
    traffic = [SEND] * 5 + [NAK] + [SEND] * 5
    assert.eq(windows(run("first_nak", traffic, before = 2, after = 1)), [(4, 7, 4)])
    assert.eq(windows(run("first_nak", traffic * 3, before = 2, after = 1, repeat = 2)), [(4, 7, 4), (15, 18, 4)])

def test_a_window_in_bytes():
    result = run("first_nak", [ACK] * 20 + [NAK] + [ACK] * 20, buffer = 8 * ACK.frame.captured, trigger_position = 75)
    assert.eq(windows(result), [(16, 23, 8)])
