load("_traffic.star", "NAK", "RNR", "SEND", "answer", "fires_at", "request")

def test_fires_on_the_third_to_one_queue_pair():
    assert.eq(fires_at("rnr_storm", [RNR, SEND, RNR, answer("RNR_NAK", 7), NAK, RNR]), 6)

def test_both_directions_of_a_connection_count_together():
    there, back = {"src": "10.0.0.1", "dst": "10.0.0.2"}, {"src": "10.0.0.2", "dst": "10.0.0.1"}
    one_way = [request("RC_SEND_ONLY", 0x22, ip = there), answer("RNR_NAK", 0x11, ip = back)]
    other_way = [request("RC_SEND_ONLY", 0x11, ip = back), answer("RNR_NAK", 0x22, ip = there)]
    assert.eq(fires_at("rnr_storm", one_way + other_way + one_way), 6)

def test_a_trickle_is_no_storm():
    assert.eq(fires_at("rnr_storm", [RNR, SEND] * 5, within = 3 * ms), None)
    assert.eq(fires_at("rnr_storm", [RNR, SEND] * 5, within = 4 * ms), 5)

def test_addresses_keep_equal_queue_pairs_apart_on_every_link():
    for here, there in [
        ({"ip": {"dst": "10.0.0.1"}}, {"ip": {"dst": "10.0.0.2"}}),
        ({"ip": {"dst": "fd00::1"}}, {"ip": {"dst": "fd00::2"}}),
        ({"eth": {}, "grh": {"dgid": "fe80::1"}}, {"eth": {}, "grh": {"dgid": "fe80::2"}}),
        ({"lrh": {"dlid": 1}}, {"lrh": {"dlid": 2}}),
        # Two hosts behind one router share its LID.
        [{"lrh": {"dlid": 1}, "grh": {"sgid": "fd00:1::1", "dgid": gid}} for gid in ("fd00:2::1", "fd00:2::2")],
    ]:
        assert.eq(fires_at("rnr_storm", [answer("RNR_NAK", **here), answer("RNR_NAK", **there)] * 3), 5, str(here))
