load("_testing.star", "breaks", "holds", "roce")

BAD = {"checksum": 0x1234}

def ack(psn = 7, time = None, **aeth):
    return packet(ip = {"src": "192.0.2.2", "dst": "192.0.2.1"}, bth = {"psn": psn}, aeth = aeth, time = time)

def severities(*frames, **capture):
    return [f.severity for f in verify("envelope.star", list(frames), capture = capture).findings]

def test_each_fault_is_named():
    breaks("roce.checksum", roce(ip = BAD), "IPv4 checksum is 0x1234, expected " + hex(roce().ip.checksum, width = 4))
    breaks("roce.checksum", roce(udp = BAD), "UDP checksum is 0x1234")
    breaks("roce.ip-header", roce(ip = {"dont_fragment": 0}), "DF")
    breaks("roce.ip-header", roce(ip = {"ttl": 0}), "TTL or hop limit is 0")
    breaks("roce.ip-header", roce(eth = {"type": "IPV6"}, ip = {"version": 4}), "version is 4")
    breaks("roce.ip-header", roce(ip = {"src": "224.0.0.9"}), "multicast 224.0.0.9")
    breaks("roce.mac", roce(eth = {"dst": "00:00:00:00:00:00"}), "00:00:00:00:00:00")
    breaks("roce.mac", roce(eth = {"src": "03:00:00:00:00:01"}), "multicast 03:00")
    breaks("roce.mac", roce(eth = {"src": "00:00:00:00:00:00"}), "source MAC address is 00:00:00:00:00:00")
    breaks("roce.ip-header", roce(ip = {"src": "0.0.0.0"}), "source address is the unspecified 0.0.0.0")
    breaks("roce.ip-header", packet(ip = {"version": 6, "dst": "::"}, bth = {}), "is the unspecified ::")
    breaks("roce.fcs", roce(frame = {"errors": enum("frame_error").CRC}), "FCS is wrong")

def test_legal_headers_hold():
    holds("roce.checksum", roce(), roce(udp = {"checksum": roce(udp = BAD).udp.checksum_computed}))
    holds("roce.ip-header", roce(vlan = {}), packet(ip = {"version": 6}, bth = {}))
    holds("roce.mac", roce(eth = {"src": "00:00:00:00:00:00", "dst": "00:00:00:00:00:00"}))

def test_a_tunnel_has_its_own_ether_type():
    holds("roce.ip-header", packet(ip = [{"version": 6, "protocol": "IPV4"}, {"version": 4}], bth = {}))

def test_an_answered_packet_is_a_warning():
    assert.eq(severities(roce(ip = BAD), ack()), ["warning"])
    assert.eq(severities(roce(ip = BAD), roce(bth = {"psn": 8}), ack(8)), ["warning"])
    assert.eq(severities(roce(ip = BAD), roce(ip = BAD, time = 1 * s), ack()), ["warning"])

def test_a_dropped_packet_is_an_error():
    assert.eq(severities(roce(ip = BAD), roce(time = 1 * s), ack()), ["error"])
    assert.eq(severities(roce(ip = BAD), roce(bth = {"psn": 8}), ack(kind = "NAK")), ["error"])
    assert.eq(severities(roce(bth = {"psn": 6}), ack(6), roce(ip = BAD), ack(6, time = 1 * s)), ["error"])

def test_a_capture_that_ends_at_the_packet_shows_no_drop():
    assert.eq(severities(roce(bth = {"psn": 6}), ack(6), roce(ip = BAD)), ["warning"])

def test_an_ack_that_is_cut_short_still_answers():
    frames = trace([roce(ip = BAD), ack(), roce(ip = BAD, bth = {"psn": 8}, time = 1 * s)]).snap(54)
    assert.contains(verify("envelope.star", frames).findings[0].message, "the receiver answers all the same")

def test_one_direction_shows_whether_a_resend_got_through():
    tries = [roce(ip = BAD), roce(ip = BAD, time = 1 * s)]
    assert.eq(severities(*tries), ["error"])
    assert.eq(severities(*(tries + [roce(ip = BAD, bth = {"psn": 8})])), ["warning"])

def test_one_direction_shows_no_drop():
    assert.eq(severities(roce(ip = BAD), roce(ip = BAD, bth = {"psn": 8})), ["warning"])

def test_an_exact_capture_fails_whatever_the_receiver_did():
    assert.eq(severities(roce(ip = BAD), ack(), exact = True), ["error"])
