load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "fires_at", "run")

def test_the_first_count_reached_fires():
    assert.eq(fires_at("several_counters", [RNR, NAK, RNR, NAK]), 4)
    assert.eq(fires_at("several_counters", [RNR, NAK, RNR, RNR]), 4)
    assert.eq(fires_at("several_counters", [RNR, NAK, RNR]), None)

def test_all_waits_for_every_count():
    assert.eq(fires_at("several_counters", [RNR, NAK, NAK, RNR, SEND, RNR], all = True), 6)

def test_an_event_may_feed_two_counters():
    assert.eq(fires_at("several_counters", [NAK, ACK, NAK], events = "aeth; aeth.kind == NAK", counts = [3, 2], all = True), 3)

def test_each_event_needs_its_count():
    assert.fails(lambda: run("several_counters", [SEND], counts = [1]), "one count for each event")
