load("_traffic.star", "SEND", "run", "windows")

def test_keeps_the_latest_traffic_while_it_waits():
    result = run("manual", [SEND] * 9, buffer = 3 * SEND.frame.captured)
    assert.false(result.triggered)
    assert.eq(windows(result), [(7, 9, 3)])
