load("_testing.star", "fired", "roce")
load("_testing_mad.star", "table")
load("_testing_srp.star", "command", "descriptor", "response", "session", "write")

decoder("testdata/counted.dec")

def send(data, opcode = "RC_SEND_ONLY", psn = 7, **bth):
    return roce(bth = {"opcode": opcode, "dest_qp": 0x13, "psn": psn} | bth, payload = unhex(data))

def run(frames):
    return verify(["custom.star", "link.star"], frames)

def finds(expected, frames, says):
    result = run(frames)
    assert.eq((result.verdict, fired(result)), ("fail", [expected]))
    assert.contains(result.findings[0].message, says)

def holds(frames):
    result = run(frames)
    assert.eq(fired(result), [])
    assert.eq(result.rules["custom.malformed"].exercised, 1)

def cannot_tell(frames):
    result = run(frames)
    assert.eq(fired(result), [])
    assert.eq(result.rules["custom.malformed"].unknown, 1)

LONG = trace([send("41" + "00" * 255, "RC_SEND_FIRST"), send("00" * 8, "RC_SEND_LAST", 8)])

def test_a_message():
    finds("custom.malformed@1", send("02 00000000"), "SEND of 5 bytes, counted_message.words runs past")
    finds("custom.malformed@1", send("00"), "the count is zero")
    holds(send("01 00000000"))

def test_a_message_is_judged_whole():
    holds(LONG)
    finds("custom.malformed@1", LONG.edit(2, payload = unhex("00" * 4)), "260 bytes")

def test_the_first_packet_may_go_to_another_qp():
    finds("custom.malformed@2", [send("00", dest_qp = 0x12), send("00")], "the count is zero")

def test_what_the_capture_lacks_is_no_fault():
    cannot_tell(LONG.snap(100))
    for part in LONG.drop(1), LONG.drop(2):
        assert.eq(fired(run(part)), [])

def test_a_malformed_packet_is_reported_once():
    finds("link.malformed@1", send("02 00000000", se = 1), "counted_packet.words")

def test_a_transaction():
    holds(table())
    finds("custom.malformed@1", table().edit(2, mad = {"data": unhex("01" * 200)}), "the kind is unknown")

def log_sense(*pieces):
    return session(command(1, 0x01, descriptor(0x1000, 8), cdb = "4d"), *(pieces + (response(1),)))

def test_an_io():
    holds(log_sense(write(0x1000, "0100000000000000")))
    finds("custom.malformed@3", log_sense(write(0x1000, "0200000000000000")), "LOG_SENSE, counted_page.words")
    cannot_tell(log_sense(write(0x1000, "01000000"), write(0x1004, 4)).drop(7, 8))

def test_a_message_within_an_io_is_reported_once():
    finds("custom.malformed@3", session(command(1, cdb = "ee09"), response(1)), "counted_block.words")

def test_built_in_decoders_are_left_to_their_own_rules():
    assert.eq(fired(run(session(command(1, 0x01)))), [])
