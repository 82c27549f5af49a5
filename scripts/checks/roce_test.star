load("_testing.star", "breaks", "fired", "holds", "raw", "roce")

def cnp(psn, reserved):
    return roce(bth = {"opcode": "CNP", "psn": psn}, payload = None, cnp = {"reserved": unhex("00" * reserved)})

def test_length_fails():
    breaks("roce.length", roce(udp = {"length": 24}), "24, expected 28")
    breaks("roce.length", roce(ip = {"more_fragments": 1}), "fragments")
    breaks("roce.length", roce(ip = {"ihl": 6, "options": unhex("01010100")}), "24 bytes, expected 20")

def test_length_fails_without_room_for_the_pad():
    ack = roce(bth = {"opcode": "RC_ACKNOWLEDGE"}, payload = None)
    result = verify("roce.star", trace(ack).edit(1, bth = {"pad_count": 3}, fix = False))
    assert.eq(fired(result), ["roce.length@1"])
    assert.contains(result.findings[0].message, "20 bytes from the BTH through the ICRC, expected at least 23")

def test_length_allows_padding():
    empty = roce(payload = None)
    holds("roce.length", empty, roce(payload = b"a"), raw(1, unhex(hex(empty.frame.data) + "0000")))

def test_cnp_format_fails():
    breaks("roce.cnp-format", cnp(7, 16), "PSN 7 and 16 reserved bytes, expected 0 and 16")
    breaks("roce.cnp-format", cnp(0, 12), "PSN 0 and 12 reserved bytes")

def test_cnp_format_holds():
    holds("roce.cnp-format", cnp(0, 16))

def test_udp_port_is_reported_once():
    decoder("testdata/port_5000.dec")
    moved = [roce(udp = {"dst_port": 5000}, bth = {"psn": psn}) for psn in (7, 8)]
    breaks("roce.udp-port", moved, "5000, expected 4791")

def test_udp_port_ignores_the_source_port():
    holds("roce.udp-port", roce(udp = {"src_port": 5000}))

def test_ecn_counts_the_marks_of_a_path():
    marked = [roce(ip = {"ecn": "CE"}, bth = {"psn": psn}) for psn in (7, 8)]
    breaks("roce.ecn", marked, "192.0.2.1 to 192.0.2.2: 2 of the capture's 3")

def test_ecn_lumps_the_paths_beyond_the_limit():
    marked = [roce(ip = {"ecn": "CE", "src": "192.0.2.%d" % host}) for host in (3, 4, 5)]
    result = verify("roce.star", marked, params = {"ecn_paths": 1})
    assert.eq(fired(result), ["roce.ecn@1", "roce.ecn@2"])
    assert.contains(result.findings[1].message, "other senders to their peers: 2 of")

def test_ecn_allows_capable_packets():
    holds("roce.ecn", roce(ip = {"ecn": 1}), roce(ip = {"ecn": 2}))

def test_cnp_format_checks_the_bits_and_the_reserved_bytes():
    breaks("roce.cnp-format", packet(bth = {"se": 1}, cnp = {}), "solicited bit 1 and the M bit 0")
    breaks("roce.cnp-format", packet(bth = {"mig_req": 1}, cnp = {}), "M bit 1")
    breaks("roce.cnp-format", packet(cnp = {"reserved": unhex("00" * 15 + "01")}), "expected zeros")
    assert.eq(verify("roce.star", cnp(7, 16), capture = {"exact": True}).verdict, "fail")

def test_version_names_an_unanswered_connect_among_rocev2():
    a, b = "::ffff:192.0.2.1", "::ffff:192.0.2.2"
    req = packet(eth = {"type": "ROCE_V1"}, grh = {"sgid": a, "dgid": b}, cm_req = {})
    rep = packet(eth = {"type": "ROCE_V1"}, grh = {"sgid": b, "dgid": a}, cm_rep = {})
    assert.eq(fired(verify("roce.star", [req, req, roce()])), ["roce.version@1"])
    assert.eq(fired(verify("roce.star", [req, req, rep, roce()])), [])
    assert.eq(fired(verify("roce.star", [req, req])), [])

def test_ecn_counts_a_mark_on_a_tunnels_header():
    inner = hex(roce(ip = {"ecn": "ECT0"}).frame.data[14:])
    outer = "60300000%s0440" % hex(len(inner) // 2, width = 4).removeprefix("0x") + "20010db8000000000000000000000001" * 2
    assert.eq(fired(verify("roce.star", raw(101, unhex(outer + inner)))), ["roce.ecn@1"])
