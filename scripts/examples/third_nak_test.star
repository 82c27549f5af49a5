load("triggers/_traffic.star", "NAK", "SEND", "answer")

def test_the_third_nak_fires():
    result = record("third_nak.star", [NAK, SEND] * 4, params = {"before": 1, "after": 1})
    assert.eq((result.trigger_frame, result.stored), (5, [4, 5, 6]))

def test_naks_of_other_connections_do_not_count():
    assert.false(record("third_nak.star", [NAK, NAK, answer("NAK", 7)]).triggered)
