load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "WRITE", "run", "windows")

CREDIT = packet(link = {"vl": 0})

def test_flow_control_is_left_out_unless_asked_for():
    assert.eq(windows(run("filter", [CREDIT, SEND, CREDIT, ACK, CREDIT])), [(2, 4, 2)])
    assert.eq(windows(run("filter", [CREDIT, SEND, CREDIT, ACK, CREDIT], flow_control = True)), [(1, 5, 5)])

def test_out_beats_in():
    assert.eq(windows(run("filter", [SEND, ACK, NAK, WRITE, RNR], filter_in = "aeth; reth", filter_out = "aeth.kind != NAK")), [(3, 4, 2)])

def test_the_trigger_frame_is_stored_whatever_the_filters_say():
    result = run("filter", [WRITE, SEND, NAK, NAK], event = "aeth", filter_in = "reth")
    assert.eq(result.trigger_frame, 3)
    assert.eq(windows(result), [(1, 3, 2)])
