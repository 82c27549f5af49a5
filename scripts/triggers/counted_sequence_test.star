load("_traffic.star", "ACK", "NAK", "RNR", "WRITE", "fires_at")

def test_the_second_count_begins_after_the_first():
    assert.eq(fires_at("counted_sequence", [WRITE, NAK, WRITE, NAK, NAK]), 5)
    assert.eq(fires_at("counted_sequence", [NAK, NAK, WRITE, WRITE, NAK]), None)

def test_other_events_and_counts():
    assert.eq(fires_at("counted_sequence", [ACK, RNR, RNR, RNR, RNR], first = "aeth.kind == ACK", first_n = 1, then = "aeth", then_n = 3), 4)
