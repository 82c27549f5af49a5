load("_traffic.star", "ACK", "RNR", "answer", "fires_at")

def test_a_restart_forgets_the_count():
    assert.eq(fires_at("restart_count", [RNR, RNR, ACK, RNR, RNR]), None)
    assert.eq(fires_at("restart_count", [RNR, RNR, ACK, RNR, RNR, RNR]), 6)

def test_a_restart_of_another_key_does_not():
    assert.eq(fires_at("restart_count", [RNR, RNR, answer("ACK", 7), RNR], per = "bth.dest_qp"), 4)
