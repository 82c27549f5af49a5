load("_testing.star", "fired", "native")
load(
    "_testing_mad.star",
    "ack",
    "cannot_tell",
    "directed",
    "finds",
    "get",
    "got",
    "passes",
    "query",
    "reply",
    "request",
    "segment",
    "severities",
    "warns_unless_exact",
)

def sized(length, version = "01"):
    payload = unhex(version + "090103" + "00" * (length - 4))
    return native(bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 1}, payload = payload)

def test_header_fails():
    finds("mad.header@1", sized(260), "260 bytes")
    finds("mad.header@1", sized(128), "128 bytes")
    finds("mad.header@1", sized(4), "4 bytes")
    finds("mad.header@1", sized(256, "00"), "version is 0")
    finds("mad.header@1", get(bth = {"dest_qp": 1}), "goes to QP 1")
    finds("mad.header@1", request(0x04, "GET", 0x12, bth = {"dest_qp": 0}), "takes only SMPs")
    finds("mad.header@1", request(0x07, "GET", 0x15), "has method GET, expected SEND")

def test_a_retried_fault_is_one_finding():
    finds("mad.header@1", [get(bth = {"dest_qp": 1})] * 3, "goes to QP 1")

def test_header_holds():
    passes("mad.header", [sized(256), get(), request(0x07, "GET", 0x01)])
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

def test_a_request_that_no_agent_takes_is_a_warning():
    for frame, says in [
        (request(0x01, "GET", 0x11, mad = {"base_version": 0x80}), "Omni-Path's"),
        (request(0x50, "GET", 1), "class 0x50 is reserved"),
        (request(0x04, "GET", 1, mad = {"class_version": 2}), "version 2, expected 1"),
        (request(0x03, "GET", 1, mad = {"class_version": 0}), "version 0, expected 2"),
        (request(0x09, "GET", 1, mad = {"class_version": 0x83}), "at most 130"),
        (request(0x01, "GET_TABLE", 0x11), "an SMP has method GET_TABLE"),
        (request(0x30, "GET", 1), "OUI 0"),
    ]:
        warns_unless_exact("mad.no-agent@1", frame, says)
    passes("mad.no-agent", [get(), query(), request(0x4f, "GET", 1, vendor_mad = {"oui": 0x2c9})])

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

def test_a_response_goes_back_as_its_request_came():
    asked = request(0x04, "GET", 1, deth = {"src_qp": 0x48})
    warns_unless_exact("mad.reply-header@2", [asked, reply(0x04, "GET_RESP", 1)], "expected the requester's 0x000048")
    passes("mad.reply-header", [asked, reply(0x04, "GET_RESP", 1, bth = {"dest_qp": 0x48}, deth = {"src_qp": 1})])
    finds("mad.reply-header@2", [request(0x04, "GET", 1, grh = {}), reply(0x04, "GET_RESP", 1)], "response has none")
    finds("mad.reply-header@2", [request(0x04, "GET", 1), reply(0x04, "GET_RESP", 1, grh = {})], "request has none")

def test_a_response_names_the_port_and_block_of_its_request():
    for attribute, says in [(0x15, "port 0, expected 3"), (0x19, "block 0, expected 3")]:
        pair = [request(0x01, "GET", attribute, mad = {"attr_mod": 3}), reply(0x01, "GET_RESP", attribute)]
        finds("mad.reply-header@2", pair, says)

def test_a_stray_response_names_the_request_that_it_missed():
    warns_unless_exact("mad.stray@2", [get(7), got(7 << 56)], "not the 0x0000000000000007 of the open request")
    warns_unless_exact("mad.stray@2", [get(), got(lrh = {"dlid": 9})], "route is not that of the request in frame 1")
    warns_unless_exact("mad.stray@2", [directed([1, 2]), directed([1, 3], "GET_RESP")], "along path 0,1,3")
    warns_unless_exact("mad.stray@3", [get(1), got(1), got(2, time = 1 * s)], "answers no open request")

def test_a_request_may_have_come_before_the_capture():
    cannot_tell("mad.stray", [got(2), get(), got()])
    cannot_tell("mad.stray", [got(1), got(2, time = 1 * s)])
    assert.eq(severities([got(1), got(2, time = 1 * s)], exact = True, one_way = True), [])

def test_a_response_may_be_recorded_early_by_the_skew():
    early = [get(1), got(1), got(time = 1 * s), get(time = 1005 * ms), get(2, time = 2 * s), got(2)]
    assert.eq(sorted(severities(early)), ["warning mad.stray@3", "warning mad.unanswered@4"])
    assert.eq(severities(early, skew = 50 * ms), [])

def silence(*frames):
    """The frames amid two exchanges, a second apart."""
    return trace([get(1), got(1), frames, get(2, time = 1 * s), got(2)])

def test_unanswered_fails():
    finds("mad.unanswered@3", silence(get(), get(), get()), "retries: 2")
    finds("mad.unanswered@3", silence(get()), "GET NODE_INFO from LID 8 to LID 1")
    finds("mad.unanswered@3", silence(directed([1, 7, 3])), "along path 0,1,7,3")
    finds("mad.unanswered@3", [get(1), got(1), get(), get(time = 100 * ms)], "when the capture ends")
    finds("mad.unanswered@1", [query(), segment(1, 880), ack(1, 65), get(time = 60 * s)], "fell silent after 1")
    finds("mad.unanswered@1", [get(), got(time = 201 * ms)], "answered after 201 ms")

def test_unanswered_holds():
    passes("mad.unanswered", [get(), got(time = 200 * ms)])
    passes("mad.unanswered", [get(), got(time = 900 * ms)], mad_timeout = 1 * s)
    passes("mad.unanswered", silence(request(0x09, "SEND", 0x10), request(0x01, "TRAP", 0x02)))

def test_loss_stays_a_warning_whatever_is_stated():
    lost = [get(), get(2, time = 60 * s)]
    assert.eq(severities(lost, lossless = True), ["warning mad.unanswered@1"])
    assert.eq(severities(lost, exact = True), ["warning mad.unanswered@1"])
    assert.eq(severities(lost, exact = True, one_way = True), [])

def test_only_a_capture_that_may_lack_frames_is_suspected():
    frames = silence(get(), got(9, time = 500 * ms, lrh = {"slid": 5}))
    for lossless in (False, True):
        findings = verify(".", frames, capture = {"lossless": lossless}).findings
        assert.eq(["may have missed" in f.message for f in findings], [not lossless] * 2)

def test_a_retry_shows_loss_even_in_one_direction():
    finds("mad.retry@1", [get(), get(time = 200 * ms), got(time = 300 * ms)], "sent 2 times before its response")
    finds("mad.retry@1", [get(), get(time = 200 * ms)], "sent 2 times, and the capture holds no response")

def test_a_mirrors_copy_is_no_retry():
    passes("mad.retry", [get(), get(), got(), got()])

def test_the_verdict_names_a_missing_direction():
    assert.eq(verify("mad.star", [get(1), get(2)]).caveats, ["MADs in one direction only"])
    assert.eq(verify("mad.star", [got(1), get(2, time = 1 * s), got(2)]).caveats, [])

def test_what_the_capture_cannot_show_is_not_unanswered():
    cannot_tell("mad.unanswered", [get(1), got(1), get()])
    cannot_tell("mad.unanswered", [get(), get(2, time = 60 * s)])
    cannot_tell("mad.unanswered", silence(get(), get(3, frame = {"lost": 1}), got(3)))
    cannot_tell("mad.unanswered", silence(get(), got()).snap(36, frame = 4))

def test_status_fails():
    finds("mad.status@2", [get(), got(status = 0x1c)], "BAD_VALUE")
    finds("mad.status@2", [query(), reply(0x03, "GET_TABLE_RESP", 0x20, mad = {"status": 0x0700})], "REQUEST_DENIED")
    stop = request(0x03, "GET_TABLE", 0x20, rmpp = {"active": 1, "type": "STOP", "status": 1})
    stopped = [query(), segment(1, 880), ack(1, 65), segment(2), stop, segment(3), stop]
    finds("mad.status@5", stopped, "RESOURCES_EXHAUSTED")
    finds("mad.status@2", [get(), got(status = 0x01)], "busy")
    finds("mad.status@2", [get(), got(status = 0x0c)], "BAD_ATTRIBUTE")

def test_routine_statuses_hold():
    for status in (0x02, 0x08, 0x0c):
        passes("mad.status", [request(0x01, "GET", 0x33), reply(0x01, "GET_RESP", 0x33, mad = {"status": status})])
    nothing = [request(0x03, "GET", 0x35), reply(0x03, "GET_RESP", 0x35, mad = {"status": 0x0300})]
    passes("mad.status", nothing)
    finds("mad.status@2", nothing, "NO_RECORDS", routine_statuses = True)
