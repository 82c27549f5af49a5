load("_traffic.star", "SEND", "run", "windows")

def test_stops_when_the_buffer_is_full():
    result = run("snapshot", [SEND] * 9, buffer = 4 * SEND.frame.captured + 1)
    assert.false(result.triggered)
    assert.eq(windows(result), [(1, 4, 4)])

def test_repeats_without_a_gap():
    assert.eq(windows(run("snapshot", [SEND] * 5, buffer = 2 * SEND.frame.captured, repeat = 0)), [(1, 2, 2), (3, 4, 2), (5, 5, 1)])

def test_truncates_payloads():
    # 12 of the 16 payload bytes go, and the ICRC with them.
    assert.eq(run("snapshot", [SEND], truncate = 4).recordings[0].bytes, SEND.frame.captured - 12 - 4)
