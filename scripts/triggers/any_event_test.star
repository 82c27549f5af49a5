load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "WRITE", "answer", "fires_at", "run")

def test_the_first_of_the_set_fires():
    assert.eq(fires_at("any_event", [SEND, RNR, NAK]), 2)
    assert.eq(fires_at("any_event", [SEND, ACK, NAK, RNR]), 3)
    assert.eq(fires_at("any_event", [SEND, ACK]), None)

def test_an_event_may_hold_a_set():
    assert.eq(fires_at("any_event", [SEND, answer("ACK", 7), WRITE], events = "reth; bth.dest_qp in {5, 7}"), 2)

def test_an_empty_set_is_refused():
    assert.fails(lambda: run("any_event", [SEND], events = " ; "), "holds no condition")
