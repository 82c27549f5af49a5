load("_testing.star", "breaks", "holds", "native", "roce")

def test_opcode_fails():
    breaks("bth.opcode", roce(bth = {"tver": 1}), "version is 1, expected 0")
    breaks("bth.opcode", roce(bth = {"opcode": 0x2c}, payload = None), "0x2c is reserved, expected one that UC defines")

def test_opcode_allows_vendors_and_notifications():
    holds("bth.opcode", native(bth = {"opcode": 0xd3}, payload = None), roce(bth = {"opcode": "UC_SEND_ONLY"}))
    holds("bth.opcode", roce(bth = {"opcode": "CNP", "psn": 0}, payload = None, cnp = {"reserved": unhex("00" * 16)}))

def test_pkey_fails():
    breaks("bth.pkey", roce(bth = {"p_key": 0x8000}), "0x8000")
    breaks("bth.pkey", native(bth = {"p_key": 0}), "0x0000")

def test_pkey_allows_limited_members():
    holds("bth.pkey", roce(bth = {"p_key": 0x7fff}), roce(bth = {"p_key": 0x8001}), native(bth = {"p_key": 1}))
