load("_testing.star", "fired")
load("_testing_srp.star", "INITIATOR", "TARGET", "be", "zeros")

NO_TAG = 0xffffffff

def pdu(first, tag = 1, word = 0, tail = "", data = "", data_length = None, iser = "10"):
    """A message, from the first four bytes of its PDU. `word` follows the tag, and `tail` starts at byte 36."""
    side = TARGET if int(first[:2], 16) & 0x20 else INITIATOR
    numbers = be(1, 4) + be(1, 4) + be(64 * side, 4)
    header = first + be(data_length or len(data) // 2, 4) + zeros(8) + be(tag, 4) + be(word, 4) + numbers + (tail + zeros(12))[:24]
    return (side, iser + zeros(27) + header + data)

def judged(*messages, silence = 0, late_ack = None):
    """The findings of a connection on which message n is frame 2n - 1."""
    packets, psns = [], [100, 5000]
    for side, digits in messages:
        to, back = {"dest_qp": 0x12 - side, "psn": psns[side], "ack_req": 1}, {"dest_qp": 0x11 + side, "psn": psns[side]}
        psns[side] += 1
        packets.append(packet(lrh = {"slid": 1 + side, "dlid": 2 - side}, bth = to | {"opcode": "RC_SEND_ONLY"}, payload = unhex(digits)))
        packets.append(packet(lrh = {"slid": 2 - side, "dlid": 1 + side}, bth = back | {"opcode": "RC_ACKNOWLEDGE"}, aeth = {"kind": "ACK"}))
    other = packet(lrh = {"slid": 8, "dlid": 9}, bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 0x40}, time = 1 * ms + silence)
    t = trace(packets + [other])
    if late_ack:
        t = t.delay(late_ack, 100 * us)
    return fired(verify("iser.star", t, decode_as = {"iser": "bth.dest_qp in {0x11, 0x12}"}))

LOGIN, ACCEPTED = pdu("43870000"), pdu("23870000")

def test_a_login_is_accepted_or_redirected():
    assert.eq(judged(LOGIN, ACCEPTED), [])
    assert.eq(judged(LOGIN, pdu("23000000", tail = "0101")), [])
    assert.eq(judged(LOGIN, pdu("23000000", tail = "0203")), ["iser.login@3"])

def test_a_rejected_hello():
    hello = (INITIATOR, "20aa0010" + zeros(24))
    assert.eq(judged(hello, (TARGET, "30aa0010" + zeros(24))), [])
    assert.eq(judged(hello, (TARGET, "31aa0010" + zeros(24))), ["iser.login@3"])

def test_misshapen_messages():
    for message in [
        pdu("40800000", iser = "70"),
        (INITIATOR, "10" + zeros(39)),
        pdu("40800000", data = "abcd", data_length = 8),
        pdu("09800000"),
        pdu("31800000"),
        pdu("01c00000", word = 512),
        pdu("01a00000", word = 4, data = zeros(8)),
    ]:
        assert.eq(judged(LOGIN, ACCEPTED, message), ["iser.pdu@5"], message[1])

def test_sound_commands():
    assert.eq(judged(LOGIN, ACCEPTED, pdu("01c00000", word = 512, iser = "14"), pdu("01a00000", tag = 2, word = 8, data = zeros(8))), [])

def test_a_reject_and_a_dropped_connection():
    assert.eq(judged(LOGIN, ACCEPTED, pdu("3f800500", tag = NO_TAG, data = pdu("04800000")[1][56:])), ["iser.reject@5"])
    assert.eq(judged(LOGIN, ACCEPTED, pdu("32800000", tag = NO_TAG, tail = "02")), ["iser.reject@5"])
    assert.eq(judged(LOGIN, ACCEPTED, pdu("32800000", tag = NO_TAG, tail = "00")), [])

def test_the_targets_ping():
    ping, answer = pdu("20800000", tag = NO_TAG, word = 7), pdu("40800000", tag = NO_TAG, word = 7)
    assert.eq(judged(LOGIN, ACCEPTED, ping, answer, silence = 40 * s), [])
    assert.eq(judged(LOGIN, ACCEPTED, ping, answer, silence = 40 * s, late_ack = 6), [])
    assert.eq(judged(LOGIN, ACCEPTED, ping, silence = 20 * s), [])
    assert.eq(judged(LOGIN, ACCEPTED, ping, silence = 40 * s), ["iser.ping@6"])
