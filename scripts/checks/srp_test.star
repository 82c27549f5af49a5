load("_testing.star", "fired")
load("_testing_srp.star", "INITIATOR", "TARGET", "accept", "be", "command", "descriptor", "disconnect", "login", "manage", "read", "reject", "response", "send", "session", "short_unit", "table", "write", "zeros")

def breaks(t, finding, says, **params):
    result = verify("srp.star", t, params = params)
    assert.eq(fired(result), [finding])
    assert.contains(result.findings[0].message, says)

def holds(id, t, but = [], **params):
    result = verify("srp.star", t, params = params)
    assert.eq(fired(result), but)
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")

def cannot_tell(id, t):
    result = verify("srp.star", t)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].unknown, 0)

def printed(t, message):
    return verify(script("on('io', lambda p: print(p.format(%r)))" % message), t).printed.splitlines()

IN, OUT = command(1, 0x01, descriptor(0x1000, 512)), command(1, 0x10, descriptor(0x1000, 512), cdb = "2a")
PING = [command(99), response(99)]

def test_other_traffic_exercises_nothing():
    result = verify("srp.star", session(IN, response(1)).edit(1, cm_req = {"private_data": unhex(zeros(92))}).drop(2))
    assert.eq([id for id, r in result.rules.items() if r.exercised or r.unknown], [])

def test_login():
    breaks([login(), accept(tag = 8)], "srp.login@2", "tag 0x8, and the login has 0x9")
    breaks([login(), accept(granted = 259), accept(granted = 259)], "srp.login@2", "259 bytes")
    holds("srp.login", [login(), login(), accept(granted = 261)])
    cannot_tell("srp.login", [accept(tag = 8)])

def test_unit_lengths():
    breaks(session(command(1, 0x01)), "srp.iu@3", "48 bytes, and its contents need 64")
    breaks(session(send(INITIATOR, "02000000")), "srp.iu@3", "need 48")
    breaks(session(command(1), response(1, sense = "70", sense_length = 18)), "srp.iu@5", "need 54")
    breaks(session(command(1, buffers = zeros(213))), "srp.iu@3", "the login allows 260")
    breaks(session(command(1, 0x30, be(8, 4) + zeros(8))), "srp.iu@3", "immediate data ends at 64")
    holds("srp.iu", session(command(1, 0x30, be(204, 4) + zeros(208)), response(1)))

def test_unit_direction():
    breaks(session(send(INITIATOR, response(1)[2])), "srp.iu@3", "comes from the initiator")
    holds("srp.iu", session(short_unit(0x81, 1), short_unit(0x41)))

def test_credit():
    burst = [command(1), command(2), command(3), command(4)]
    answers = [response(n) for n in (1, 2, 3, 4)]
    breaks(session(limit = 2, *(burst + answers)), "srp.credit@7", "request limit of 0")
    holds("srp.credit", session(limit = 4, *(burst + answers)))
    holds("srp.credit", session(short_unit(0x81, 2), short_unit(0x41), limit = 2, *(burst + answers)))

def test_a_negative_delta_may_cross_a_command():
    recall, heard = short_unit(0x81, -2, 5), short_unit(0x41, 0, 5)
    holds("srp.credit", session(recall, command(1), heard, response(1, 3), limit = 2))
    breaks(session(recall, heard, command(1), response(1, 3), limit = 2), "srp.credit@7", "limit of 0")

def test_a_response_that_the_capture_lacks_or_records_late():
    t = session(command(1), response(1), command(1), response(1), limit = 1)
    late = trace([t.frame(n) for n in (1, 2, 3, 4)] + [t.frame(6), t.frame(7), t.frame(5)] + [t.frame(n) for n in (8, 9, 10)])
    for id in "srp.credit", "srp.tag":
        holds(id, late)
        cannot_tell(id, t.drop(5, 6))
        cannot_tell(id, t.drop(5, 6, 9, 10))

def test_a_response_recorded_before_its_command():
    t = session(IN, write(0x1000, 512), response(1))
    early = trace([t.frame(n) for n in (1, 2, 4, 5, 7, 3, 6, 8)])
    holds("srp.tag", early)
    assert.eq(printed(early, "{io.answered} {io.bytes}"), ["1 512"])

def test_tag():
    breaks(session(command(1), command(1), response(1), response(1)), "srp.tag@5", "reuses the tag")
    breaks(session(command(1), response(1), response(1), *PING), "srp.tag@7", "no open request")
    holds("srp.tag", session(command(1), response(1), command(1), response(1)))
    cannot_tell("srp.tag", session(command(1), response(1), *PING).drop(3, 4))

def test_an_aborted_command_frees_its_tag():
    abort = [command(1), manage(2, 1, 1), response(2, 2, code = 0)]
    holds("srp.tag", session(*(abort + [command(1), response(1)])), but = ["srp.abnormal@5"])
    holds("srp.tag", session(*(abort + [response(1, 0)] + PING)), but = ["srp.abnormal@5"])
    assert.eq(printed(session(*abort), "{io.kind} {io.answered}"), ["COMMAND 0", "MANAGEMENT 1"])
    reset = session(command(1), command(2, lun = 1), manage(3, 8), response(3, 2, code = 0))
    assert.eq(printed(reset, "{srp.tag:dec} {io.answered}"), ["1 0", "3 1", "2 (unknown)"])

def test_bounds():
    breaks(session(IN, write(0x1001, 512), response(1)), "srp.rdma-bounds@5", "overruns the buffer")
    breaks(session(IN, write(0x1000, 256, key = 8), write(0x1100, 256, key = 8), response(1)), "srp.rdma-bounds@5", "no open command")
    breaks(session(IN, read(0x1000, 512), response(1)), "srp.rdma-bounds@5", "READ of 512 bytes")
    breaks(session(IN, write(0x1000, 512), response(1), write(0x1000, 4), *PING), "srp.rdma-bounds@9", "no open command")
    holds("srp.rdma-bounds", session(write(0, 0, key = 0), OUT, read(0x1100, 256), read(0x1000, 256), response(1)))

def test_a_table_is_fetched():
    first, second = descriptor(0x1000, 4), descriptor(0x3000, 4)
    indirect = command(1, 0x02, table(0x9000, 8, first, entries = 2), counts = (0, 1))
    for fetch in read(0x9000, first + second), read(0x9010, second):
        t = session(indirect, fetch, write(0x3000, "05060708"), write(0x1000, "01020304"), response(1))
        holds("srp.rdma-bounds", t)
        assert.eq(printed(t, "{io.bytes} {io.transfers} {io.data_in:raw}"), ["8 3 0102030405060708"])
        breaks(session(indirect, fetch, write(0x2000, 4), response(1)), "srp.rdma-bounds@7", "0x0000000000002000")
    cannot_tell("srp.rdma-bounds", session(indirect, write(0x3000, 4), response(1)))

def test_residual():
    breaks(session(IN, write(0x1000, 256), write(0x1000, 256), response(1)), "srp.residual@9", "moved 256 bytes, and its response claims 512")
    breaks(session(OUT, response(1)), "srp.residual@5", "moved 0 bytes")
    holds("srp.residual", session(IN, write(0x1000, 256), response(1, under = 256)))
    holds("srp.residual", session(IN, write(0x1000, 512), response(1, under = 256)))
    cannot_tell("srp.residual", session(IN, write(0x1000, 512), response(1)).drop(5, 6))

def test_a_capture_that_starts_late():
    def late(t):
        return verify(["srp.star", script("decode_as('srp', 'bth')")], t.drop(1, 2))

    assert.eq(fired(late(session(IN, write(0x1000, 512), response(1)).drop(5, 6))), [])
    assert.eq(fired(late(session(write(0x1000, 512), response(1), *PING))), [])
    assert.eq(fired(late(session(*(PING + [IN, write(0x1001, 512), response(1)])))), ["srp.rdma-bounds@7"])

def test_commands_may_share_memory():
    other = command(2, 0x01, descriptor(0x1000, 512))
    holds("srp.residual", session(IN, other, write(0x1000, 512), response(2), write(0x1000, 512), response(1)))
    twice = command(1, 0x20, table(0x9000, 8, descriptor(0x1000, 4), descriptor(0x1000, 4)), counts = (2, 0))
    holds("srp.residual", session(twice, read(0x1000, 4), read(0x1000, 4), response(1)))

def test_an_overdue_command():
    slow = session(command(1), command(2), response(1), response(2)).delay(7, 6 * s, rest = True)
    breaks(slow, "srp.stall@3", "was answered after 6")
    holds("srp.stall", slow, srp_timeout = 7 * s)
    holds("srp.stall", session(command(1, cdb = "04"), response(1)).delay(5, 60 * s, rest = True))
    holds("srp.stall", session(command(1)))

def test_no_credit_is_left():
    later = trace([disconnect(INITIATOR)])

    def idle(*steps):
        t = session(limit = 2, *steps) + later
        return t.delay(len(t), 6 * s)

    breaks(idle(command(1), response(1, 0)), "srp.stall@5", "has been 1 for 5")
    holds("srp.stall", idle(command(1), response(1, 0), short_unit(0x81, 1), short_unit(0x41)))

def fixed_sense(key, code):
    return "7000" + be(key, 1) + zeros(4) + "0a" + zeros(4) + be(code, 2) + zeros(4)

def test_abnormal():
    def failed(sense):
        return session(command(1), response(1, status = 2, sense = sense))

    breaks([login(), reject()], "srp.abnormal@2", "IU_LENGTH_TOO_LARGE")
    breaks(session(short_unit(0x80, 1)) + trace([disconnect(TARGET)]), "srp.abnormal@3", "INACTIVE")
    breaks(session() + trace([disconnect(TARGET)]), "srp.abnormal@3", "the target ended")
    breaks(session(manage(2, 8), response(2, code = 4)), "srp.abnormal@3", "LUN_RESET on LUN 0: NOT_SUPPORTED")
    breaks(failed(fixed_sense(3, 0x1100)), "srp.abnormal@5", "MEDIUM_ERROR, UNRECOVERED_READ_ERROR")
    breaks(failed("72052100" + zeros(4)), "srp.abnormal@5", "ILLEGAL_REQUEST, LBA_OUT_OF_RANGE")
    breaks(failed(fixed_sense(6, 0x2900)), "srp.abnormal@5", "UNIT_ATTENTION", srp_routine = True)
    holds("srp.abnormal", failed(fixed_sense(6, 0x2900)) + trace([disconnect(INITIATOR), disconnect(TARGET)]))

def test_aborts_and_device_errors_are_warnings():
    def severities(*steps):
        return [f.severity for f in verify(["srp.star", "io.star"], session(*steps)).findings]

    for key, want in {3: "warning", 4: "warning", 5: "info"}.items():
        assert.eq(severities(command(1), response(1, status = 2, sense = fixed_sense(key, 0))), [want])
    assert.eq(severities(command(1), manage(2, 1, 1), response(2, 2, code = 0)), ["warning"])

def test_cdbs_of_every_length():
    for cdb, want in {
        "08e1020300": "READ_6 66051 256",
        "2a080000010000000800": "WRITE_10 256 8",
        "a80001020304000100020000": "READ_12 16909060 65538",
        "8a000000000100000002000000030000": "WRITE_16 4294967298 3",
    }.items():
        assert.eq(printed(session(command(1, cdb = cdb)), "{cdb.opcode} {cdb.lba} {cdb.blocks}"), [want])

def test_sense_descriptors():
    t = session(command(1), response(1, status = 2, sense = "72031100000000" + "0c" + "000a8000" + be(77, 8)))
    assert.eq(printed(t, "{sense.key} {sense_descriptor.information}"), ["MEDIUM_ERROR 77"])

def test_unit_type_and_formats():
    breaks(session(short_unit(0x07)), "srp.iu@3", "is none that a Send may have")
    breaks(session(command(1, 0x07), response(1)), "srp.iu@3", "0 out and 7 in")
    breaks(session(command(1, 0x03, zeros(4)), response(1)), "srp.iu@3", "0 out and 3 in")

def test_a_command_left_open():
    busy = session(command(1), command(2), response(2), *PING)
    waited = busy.delay(9, 6 * s, rest = True)
    breaks(waited, "srp.unanswered@3", "had no response after 6")
    breaks(busy + trace([disconnect(INITIATOR)]), "srp.unanswered@3", "though a later request had")
    holds("srp.unanswered", busy)
    holds("srp.unanswered", waited, srp_timeout = 7 * s)
    holds("srp.unanswered", session(command(1)) + trace([disconnect(INITIATOR)]), but = ["io.cut-off@3"])

def test_a_response_that_the_capture_lacks_is_not_lost():
    t = session(command(1), response(1), *PING).delay(7, 6 * s, rest = True)
    cannot_tell("srp.unanswered", t.drop(5))
    cannot_tell("srp.unanswered", t.drop(5, 6))
    cannot_tell("srp.unanswered", t.drop(4, 5, 6, 8, 9))

def test_a_refused_login_fails():
    result = verify(["srp.star", "cm.star"], [login(), reject()])
    assert.eq((result.verdict, fired(result)), ("fail", ["cm.reject@2", "srp.abnormal@2"]))
    assert.contains(result.findings[1].message, "IU_LENGTH_TOO_LARGE")

def test_a_refused_second_channel_passes():
    ids = {"local_comm_id": 3, "local_qpn": 0x12}
    second = trace([login(), reject(reason = 0x10005)]).edit(1, cm_req = ids).edit(2, cm_rej = {"remote_comm_id": 3})
    assert.eq(verify("cm.star", session() + second).verdict, "pass")
    assert.eq(verify("cm.star", second).verdict, "fail")

def test_a_login_that_is_repeated_or_mirrored_still_binds():
    t = session(command(1, buffers = zeros(213)))
    for again in login(), trace([login()]).edit(1, bth = {"psn": 1}).frame(1):
        breaks(trace([login(), again]) + t.drop(1), "srp.iu@4", "the login allows 260")

def test_an_exact_capture_shows_a_reuse_beside_a_stray_response():
    t = session(command(1), command(1), response(2), response(1), *PING)
    assert.eq(fired(verify("srp.star", t, capture = {"exact": True})), ["srp.tag@5", "srp.tag@7"])
