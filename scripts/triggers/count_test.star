load("_traffic.star", "NAK", "SEND", "WRITE", "answer", "fires_at")

def test_fires_on_the_nth():
    assert.eq(fires_at("count", [NAK, SEND, NAK, NAK, NAK]), 4)
    assert.eq(fires_at("count", [NAK, SEND, NAK]), None)
    assert.eq(fires_at("count", [WRITE, SEND, WRITE], event = "reth", n = 2), 3)

def test_counts_each_key_apart():
    assert.eq(fires_at("count", [NAK, answer("NAK", 7), NAK], n = 2, per = "ip.dst; bth.dest_qp"), 3)

def test_the_window_slides():
    assert.eq(fires_at("count", [NAK, SEND, SEND, NAK, SEND, NAK], n = 2, within = 2 * ms), 6)
