load("checks/_testing_rc.star", "ANSWERER", "PAIRED", "exchange", "sends")

def verdict(*psns):
    return verify("reconnect.star", exchange([PAIRED, 2 * s, sends(*psns)]), params = {"qp": ANSWERER, "psn": 500, "since": 1 * s}).verdict

def test_the_agreed_psn_passes():
    assert.eq(verdict(500, 501), "pass")

def test_a_sender_that_keeps_its_old_psn_fails():
    assert.eq(verdict(10, 11), "fail")

def test_silence_after_the_reconnect_is_no_pass():
    assert.eq(verdict(), "inconclusive")
