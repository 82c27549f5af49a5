load("_testing.star", "fired", "native")
load("_testing_mad.star", "ack", "cannot_tell", "finds", "get", "got", "passes", "query", "reply", "request", "segment")

def sized(length, version = "01"):
    return native(bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 1}, payload = unhex(version + "090103" + "00" * (length - 4)))

def test_header_fails():
    finds("mad.header@1", sized(260), "260 bytes")
    finds("mad.header@1", sized(128), "128 bytes")
    finds("mad.header@1", sized(4), "4 bytes")
    finds("mad.header@1", sized(256, "00"), "version is 0")
    finds("mad.header@1", get(bth = {"dest_qp": 1}), "goes to QP 1")
    finds("mad.header@1", request(0x04, "GET", 0x12, bth = {"dest_qp": 0}), "takes only SMPs")

def test_a_retried_fault_is_one_finding():
    finds("mad.header@1", [get(bth = {"dest_qp": 1})] * 3, "goes to QP 1")

def test_header_holds():
    passes("mad.header", [sized(256), get()])
    passes("mad.header", trace([get()]).snap(64))

def test_a_damaged_header_is_left_to_the_crc():
    result = verify("mad.star", trace([get(), got()]).corrupt(2, "mad.base_version"))
    assert.eq((fired(result), result.rules["mad.header"].unknown), ([], 1))

def test_a_simulator_without_crcs_is_judged():
    blank = {"value": 0}
    result = verify("mad.star", [get(icrc = blank), get(8, bth = {"dest_qp": 1}, icrc = blank)])
    assert.eq(fired(result), ["mad.header@2"])
    assert.contains(result.findings[0].message, "goes to QP 1")

def test_a_later_good_crc_shows_the_damage():
    result = verify("mad.star", trace([get(), got()]).corrupt(1, "mad.base_version"))
    assert.eq((fired(result), result.rules["mad.header"].unknown), ([], 1))

def test_response_fails():
    finds("mad.response@2", [request(0x01, "SET", 0x15), reply(0x01, 0x82, 0x15)], "with method 0x82")
    finds("mad.response@2", [get(), reply(0x01, "GET_RESP", 0x12)], "with attribute SWITCH_INFO")
    finds("mad.response@2", [query(), reply(0x03, "GET_RESP", 0x20)], "with method GET_RESP")

def test_response_holds():
    for pair in [
        [request(0x01, "SET", 0x15), reply(0x01, "GET_RESP", 0x15)],
        [request(0x01, "TRAP", 0x02), reply(0x01, "TRAP_REPRESS", 0x02)],
        [request(0x03, "REPORT", 0x02), reply(0x03, "REPORT_RESP", 0x02)],
        [request(0x03, "GET_MULTI", 0x3a), reply(0x03, "GET_MULTI_RESP", 0x35)],
        [request(0x03, "GET_TRACE_TABLE", 0x35), reply(0x03, "GET_TABLE_RESP", 0x39)],
        [request(0x04, "GET", 0x12), reply(0x04, "GET_RESP", 0x01, mad = {"status": 2})],
        [get(), request(0x01, "GET", 0x12), got(), reply(0x01, "GET_RESP", 0x12)],
    ]:
        passes("mad.response", pair)

def silence(*frames):
    """The frames amid two exchanges, a second apart."""
    return trace([get(1), got(1), frames, get(2, time = 1 * s), got(2)])

def test_unanswered_fails():
    finds("mad.unanswered@3", silence(get(), get(), get()), "no response; retries: 2")
    finds("mad.unanswered@1", [get(), got(time = 201 * ms)], "answered after 201 ms")

def test_unanswered_holds():
    passes("mad.unanswered", [get(), got(time = 200 * ms)])
    passes("mad.unanswered", [get(), get(time = 200 * ms), got(time = 300 * ms)])
    passes("mad.unanswered", [get(), got(time = 900 * ms)], mad_timeout = 1 * s)
    passes("mad.unanswered", silence(request(0x07, "SEND", 0x15), request(0x09, "SEND", 0x10), request(0x01, "TRAP", 0x02)))

def test_what_the_capture_cannot_show_is_not_unanswered():
    cannot_tell("mad.unanswered", [get(1), got(1), get()])
    cannot_tell("mad.unanswered", [get(), get(2, time = 60 * s)])
    cannot_tell("mad.unanswered", silence(get(), get(3, frame = {"lost": 1}), got(3)))
    cannot_tell("mad.unanswered", silence(get(), got()).snap(36, frame = 4))

def test_status_fails():
    finds("mad.status@2", [get(), got(status = 0x1c)], "BAD_VALUE")
    finds("mad.status@2", [query(), reply(0x03, "GET_TABLE_RESP", 0x20, mad = {"status": 0x0700})], "REQUEST_DENIED")
    stop = request(0x03, "GET_TABLE", 0x20, rmpp = {"active": 1, "type": "STOP", "status": 1})
    finds("mad.status@5", [query(), segment(1, 880), ack(1, 65), segment(2), stop, segment(3), stop], "RESOURCES_EXHAUSTED")

def test_routine_statuses_hold():
    for status in (0x01, 0x02, 0x08, 0x0c):
        passes("mad.status", [get(), got(status = status)])
    nothing = [request(0x03, "GET", 0x35), reply(0x03, "GET_RESP", 0x35, mad = {"status": 0x0300})]
    passes("mad.status", nothing)
    finds("mad.status@2", nothing, "NO_RECORDS", routine_statuses = True)
