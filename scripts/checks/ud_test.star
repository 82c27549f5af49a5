load("_testing.star", "breaks", "datagram", "fired", "holds", "native", "roce")
load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

def test_qkey_fails():
    breaks("ud.qkey", datagram(roce, 1, q_key = 1), "0x00000001, expected 0x80010000")
    breaks("ud.qkey", datagram(native, 1, q_key = 0), "0x00000000, expected 0x80010000")

def test_qkey_holds_for_management():
    holds("ud.qkey", datagram(roce, 1), datagram(native, 1))

def test_other_qps_take_any_qkey():
    assert.eq(fired(verify("ud.star", datagram(roce, 2, q_key = 1))), [])

GROUP = {"sgid": "fe80::1", "dgid": "ff12:401b:ffff::1"}

def membership(method):
    return packet(lrh = {"slid": 2, "dlid": 1}, mad = {"mgmt_class": "SUBN_ADM", "method": method}, mc_member_record = {"mgid": GROUP["dgid"], "q_key": 0xb1b})

def to_group(q_key):
    return datagram(native, 0xffffff, q_key, lrh = {"dlid": 0xc000}, grh = GROUP)

SIDR_REPLY = packet(ip = {"src": "192.0.2.2", "dst": "192.0.2.1"}, deth = {"q_key": 0x80010000}, cm_sidr_rep = {"qpn": 0x30, "q_key": 0x1234567})

def test_a_wrong_qkey_fails_once_after_a_join_or_a_sidr_reply():
    finds("ud.qkey@2", judged("ud.star", [SIDR_REPLY, datagram(roce, 0x30, 1), datagram(roce, 0x30, 1)]), "0x00000001, expected 0x01234567 from the SIDR reply")
    finds("ud.qkey@3", judged("ud.star", [membership("GET_RESP"), to_group(0xb1b), to_group(1), to_group(1)]), "expected 0x00000b1b from the group's")

def test_an_announced_qkey_binds_only_its_target_and_not_for_ever():
    passes("ud.qkey", judged("ud.star", [SIDR_REPLY, datagram(roce, 0x30, 0x1234567), datagram(roce, 0x31, 1), datagram(roce, 0x30, 1, time = 61 * s)]))
    passes("ud.qkey", judged("ud.star", [membership("GET_RESP"), membership("DELETE_RESP"), to_group(1)]))

def test_a_damaged_datagram_may_have_had_the_right_qkey():
    cannot_tell("ud.qkey", judged("ud.star", trace([SIDR_REPLY, datagram(roce, 0x30, 1)]).corrupt(2)))

def sized(payload, **bth):
    return roce(bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 0x30} | bth, deth = {}, payload = unhex("00" * payload))

def test_length_fails():
    breaks("ud.length", sized(4100), "4100 bytes, expected at most 4096")
    breaks("ud.length", sized(61, pad_count = 0), "61 bytes have a pad of 0, expected 3")

def test_length_holds():
    holds("ud.length", sized(4096), sized(61), sized(0))
