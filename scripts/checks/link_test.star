load("_testing.star", "breaks", "datagram", "fired", "holds", "native", "raw", "roce")

ETHERNET, INFINIBAND = 1, 247
GRH = {"sgid": "fe80::1", "dgid": "fe80::2"}
MULTICAST = {"dlid": 0xc000}

def cut_silently(p, length):
    return raw(INFINIBAND, p.frame.data[:length])

def test_length_fails():
    breaks("link.length", native(lrh = {"packet_length": 8}), "30 bytes, expected 34")
    breaks("link.length", raw(INFINIBAND, unhex(hex(native().frame.data) + "0000")), "32 bytes, expected 30")

def test_length_fails_without_room_for_the_opcodes_headers():
    result = verify("link.star", trace(native()).edit(1, bth = {"opcode": "RC_RDMA_WRITE_ONLY"}, fix = False))
    assert.eq(fired(result), ["link.length@1"])
    assert.contains(result.findings[0].message, "20 bytes from the BTH through the ICRC, expected at least 32")

def test_length_allows_a_stripped_vcrc_and_a_snap_length():
    holds("link.length", cut_silently(native(), 28), trace(native()).snap(22))

def test_length_excuses_frames_cut_to_one_size():
    result = verify("link.star", [cut_silently(native(payload = unhex("00" * n)), 60) for n in (64, 128)])
    assert.eq(fired(result), [])
    assert.eq(result.rules["link.length"].unknown, 2)

def test_a_wrong_length_on_every_frame_is_no_silent_cut():
    wrong = [native(lrh = {"packet_length": 8}, bth = {"psn": psn}) for psn in (7, 8)]
    assert.eq(fired(verify(".", wrong)), ["link.length@1", "link.length@2"])

def test_header_fails():
    breaks("link.header", native(lrh = {"lver": 1}), "version is 1, expected 0")
    breaks("link.header", native(lrh = {"dlid": 0}), "DLID")
    breaks("link.header", native(lrh = {"slid": 0xc001}), "0xc001")
    breaks("link.header", native(grh = GRH | {"ip_version": 4}), "version is 4, expected 6")
    breaks("link.header", native(grh = GRH | {"next_header": 0x11}), "0x11, expected 0x1b")
    breaks("link.header", native(grh = GRH | {"payload_length": 16}), "16, expected 20")

def test_header_allows_the_last_unicast_and_the_permissive_lid():
    holds("link.header", native(lrh = {"slid": 0xbfff, "dlid": 1}), native(grh = GRH))
    holds("link.header", datagram(native, 0, lrh = {"vl": 15, "slid": 0xffff, "dlid": 0xffff}))

def test_vl15_fails():
    breaks("link.vl15", native(lrh = {"vl": 15}), "VL 15, expected a data VL")
    breaks("link.vl15", datagram(native, 0, lrh = {"vl": 0}), "VL 0, expected VL 15")

def test_vl15_holds():
    holds("link.vl15", native(lrh = {"vl": 14}), datagram(native, 0, lrh = {"vl": 15}), datagram(native, 1))

def test_multicast_fails():
    breaks("link.multicast", datagram(native, 0xffffff, lrh = MULTICAST), "no GRH")
    breaks("link.multicast", native(lrh = MULTICAST, grh = GRH), "RC_SEND_ONLY, expected a UD send")
    breaks("link.multicast", datagram(native, 0x12, lrh = MULTICAST, grh = GRH), "0x000012, expected 0xffffff")

def test_multicast_holds():
    holds("link.multicast", datagram(native, 0xffffff, lrh = MULTICAST, grh = GRH))
    assert.eq(fired(verify(".", native(lrh = {"dlid": 0xbfff}))), [])

def test_malformed_fails():
    last_segment = {"active": 1, "type": "DATA", "segment": 2, "last": 1, "payload_length": 999}
    table = {"mgmt_class": 0x03, "method": "GET_TABLE_RESP"}
    overlong = packet(lrh = {"slid": 1, "dlid": 2}, mad = table, rmpp = last_segment, sa_header = {"attr_offset": 1})
    breaks("link.malformed", overlong, "payload length")
    breaks("link.malformed", raw(ETHERNET, b"", problem = "the record is too short"), "the record is too short")

def test_malformed_allows_a_cut_mad_and_other_peoples_broken_packets():
    holds("link.malformed", datagram(roce, 1), trace(datagram(roce, 1)).snap(66))
    bad_ip = raw(ETHERNET, unhex("020000000002 020000000001 0800 4100 0014 00014000 4006 0000 c0000201 c0000202"))
    holds("link.malformed", [roce(), bad_ip])

def test_symbol_fails():
    errors = enum("frame_error")
    breaks("link.symbol", native(frame = {"errors": errors.SYMBOL | errors.RECEIVE}), "SYMBOL|RECEIVE")

def test_symbol_ignores_the_captures_own_losses():
    result = verify("link.star", native(frame = {"lost": 3}))
    assert.eq((result.verdict, fired(result)), ("pass", []))

def test_an_exact_capture_excuses_no_cut_and_no_missing_vcrc():
    cut = [cut_silently(native(payload = unhex("00" * n)), 60) for n in (64, 128)]
    assert.eq(verify("link.star", cut).caveats, ["payloads cut"])
    assert.eq(fired(verify("link.star", cut, capture = {"exact": True})), ["link.length@1", "link.length@2"])
    assert.eq(verify("link.star", cut_silently(native(), 28), capture = {"exact": True}).verdict, "fail")

def test_frames_of_one_size_that_lack_the_icrc_are_a_warning():
    result = verify("link.star", [cut_silently(native(), 26)] * 2)
    assert.eq((result.verdict, fired(result)), ("pass", ["link.length@1"]))

def test_slid_warns():
    breaks("link.slid", native(lrh = {"slid": 0}), "SLID is the reserved 0")
    holds("link.slid", native())

def mirrored(p):
    wrapped = packet(lrh = {"slid": 8, "dlid": 9}, rspan = {"data": p.frame.data[:-2]})
    return raw(INFINIBAND, unhex(hex(wrapped.frame.data) + wrapped.format("{link_crc(frame.data):hex}")[2:]))

def test_a_switchs_mirror_is_unwrapped():
    holds("link.icrc", mirrored(native()))
    assert.eq(fired(verify(".", mirrored(native()), capture = {"exact": True, "one_way": True})), [])
    assert.eq(fired(verify(".", [native(), mirrored(native(icrc = {"value": 1}))])), ["link.icrc@2"])
