load("_testing.star", "breaks", "datagram", "fired", "holds", "native", "roce")

def test_opcode_fails():
    breaks("bth.opcode", roce(bth = {"tver": 1}), "version is 1, expected 0")
    breaks("bth.opcode", roce(bth = {"opcode": 0x2c}, payload = None), "0x2c is reserved, expected one that UC defines")

def test_opcode_allows_vendors_and_notifications():
    holds("bth.opcode", [native(), native(bth = {"opcode": 0xd3}, payload = None)])
    holds("bth.opcode", roce(bth = {"opcode": "UC_SEND_ONLY"}))
    holds("bth.opcode", roce(bth = {"opcode": "CNP", "psn": 0}, payload = None, cnp = {"reserved": unhex("00" * 16)}))

def test_pkey_fails():
    breaks("bth.pkey", roce(bth = {"p_key": 0x8000}), "0x8000")
    breaks("bth.pkey", native(bth = {"p_key": 0}), "0x0000")

def test_pkey_allows_limited_members():
    holds("bth.pkey", roce(bth = {"p_key": 0x7fff}), roce(bth = {"p_key": 0x8001}), native(bth = {"p_key": 1}))

def objection(p, **capture):
    findings = verify("bth.star", p, capture = capture).findings
    return " ".join(["%s %s: %s" % (f.severity, f.rule, f.message) for f in findings])

def test_dest_qp_fails():
    assert.contains(objection(datagram(roce, 0)), "error bth.dest-qp: UD_SEND_ONLY goes to QP 0, which a RoCE")
    assert.contains(objection(native(bth = {"dest_qp": 0})), "RC_SEND_ONLY goes to QP 0, which takes only UD")
    assert.contains(objection(roce(bth = {"opcode": "UC_SEND_ONLY", "dest_qp": 1})), "UC_SEND_ONLY goes to QP 1")
    assert.contains(objection(roce(bth = {"dest_qp": 0xffffff})), "multicast QP 0xffffff, which takes only UD")
    assert.contains(objection(datagram(roce, 0xffffff)), "lacks a multicast GID or IP address")
    assert.contains(objection(datagram(native, 0xffffff)), "lacks a multicast GID or IP address")

def test_dest_qp_allows_management_multicast_and_notifications():
    holds("bth.dest-qp", datagram(native, 0), datagram(roce, 1), datagram(roce, 0xffffff, ip = {"dst": "239.1.1.1"}))
    holds("bth.dest-qp", datagram(native, 0xffffff, grh = {"dgid": "ff12::1"}), packet(bth = {"dest_qp": 1}, cnp = {}))

def test_solicited_warns_once_and_fails_an_exact_capture():
    first = roce(bth = {"opcode": "RC_SEND_FIRST", "se": 1})
    assert.eq(fired(verify("bth.star", [first, first])), ["bth.solicited@1"])
    assert.contains(objection(first), "warning bth.solicited: RC_SEND_FIRST has the solicited event bit")
    assert.contains(objection(packet(bth = {"se": 1}, aeth = {}), exact = True), "error bth.solicited")

def test_solicited_allows_what_completes_a_receive():
    holds("bth.solicited", roce(bth = {"se": 1}), packet(bth = {"se": 1}, reth = {}, immdt = {}))
