load("_traffic.star", "NAK", "RNR", "SEND", "answer", "fires_at")

def test_fires_on_the_third_to_one_queue_pair():
    assert.eq(fires_at("rnr_storm", [RNR, SEND, RNR, answer("RNR_NAK", 7), NAK, RNR]), 6)

def test_a_trickle_is_no_storm():
    assert.eq(fires_at("rnr_storm", [RNR, SEND] * 5, within = 3 * ms), None)
    assert.eq(fires_at("rnr_storm", [RNR, SEND] * 5, within = 4 * ms), 5)

def test_addresses_keep_equal_queue_pairs_apart_on_every_link():
    for here, there in [
        ({"ip": {"dst": "10.0.0.1"}}, {"ip": {"dst": "10.0.0.2"}}),
        ({"ip": {"dst": "fd00::1"}}, {"ip": {"dst": "fd00::2"}}),
        ({"eth": {}, "grh": {"dgid": "fe80::1"}}, {"eth": {}, "grh": {"dgid": "fe80::2"}}),
        ({"lrh": {"dlid": 1}}, {"lrh": {"dlid": 2}}),
        ({"lrh": {"dlid": 1}, "grh": {"dgid": "fe80::1"}}, {"lrh": {"dlid": 1}, "grh": {"dgid": "fe80::2"}}),
    ]:
        assert.eq(fires_at("rnr_storm", [answer("RNR_NAK", **here), answer("RNR_NAK", **there)] * 3), 5, str(here))
