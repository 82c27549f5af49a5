load("_testing.star", "breaks", "datagram", "fired", "holds", "native", "roce")

def test_qkey_fails():
    breaks("ud.qkey", datagram(roce, 1, q_key = 1), "0x00000001, expected 0x80010000")
    breaks("ud.qkey", datagram(native, 1, q_key = 0), "0x00000000, expected 0x80010000")

def test_qkey_holds_for_management():
    holds("ud.qkey", datagram(roce, 1), datagram(native, 1))

def test_other_qps_take_any_qkey():
    assert.eq(fired(verify("ud.star", datagram(roce, 2, q_key = 1))), [])
