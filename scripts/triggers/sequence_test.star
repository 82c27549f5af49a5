load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "WRITE", "answer", "fires_at")

def test_order_matters():
    assert.eq(fires_at("sequence", [WRITE, ACK, NAK, SEND, ACK]), 5)
    assert.eq(fires_at("sequence", [NAK, WRITE, ACK]), None)

def test_each_step_has_its_deadline():
    assert.eq(fires_at("sequence", [WRITE, SEND, NAK, SEND, ACK], within = 2 * ms), 5)
    assert.eq(fires_at("sequence", [WRITE, NAK, SEND, SEND, ACK], within = 2 * ms), None)

def test_follows_each_key_apart():
    assert.eq(fires_at("sequence", [RNR, answer("NAK", 7), NAK], steps = "aeth.kind == RNR_NAK; aeth.kind == NAK", per = "bth.dest_qp"), 3)
