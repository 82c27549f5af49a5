load(
    "_testing_mad.star",
    "ack",
    "cannot_tell",
    "finds",
    "passes",
    "query",
    "reply",
    "request",
    "segment",
    "severities",
    "table",
)

def test_header_fails():
    finds("rmpp.header@2", table().edit(2, rmpp = {"version": 2}), "version is 2")
    finds("rmpp.header@4", table().edit(4, rmpp = {"type": 9}), "type is 9")
    finds("rmpp.header@4", table().edit(4, rmpp = {"status": 1}), "DATA has status 1")
    finds("rmpp.header@3", table().edit(3, rmpp = {"status": 1}), "ACK has status 1")

def test_a_stop_and_an_abort_have_their_own_statuses():
    def ending(kind, status):
        return request(0x03, "GET_TABLE", 0x20, rmpp = {"active": 1, "type": kind, "status": status})

    for kind, status in [("STOP", 0), ("STOP", 118), ("ABORT", 117), ("ABORT", 128)]:
        finds("rmpp.header@1", ending(kind, status), "%s has status %d" % (kind, status))
    passes("rmpp.header", [ending("STOP", 1), ending("ABORT", 118), ending("ABORT", 127)])

def test_an_ack_of_a_segment_that_was_not_sent_fails():
    finds("rmpp.sequence@6", table().edit(6, rmpp = {"segment": 9}), "segment 9 is acknowledged, and none above 3")

def test_an_early_ack_fails_only_if_no_segment_can_be_missing():
    early = table().edit(3, rmpp = {"segment": 2})
    assert.eq(severities(early), [])
    assert.eq(severities(early, exact = True), ["error rmpp.sequence@3"])

def test_flags_fail():
    finds("rmpp.sequence@2", table().edit(2, rmpp = {"first": 0}), "lacks the First flag")
    all_first = table().edit(4, rmpp = {"first": 1}).edit(5, rmpp = {"first": 1})
    finds("rmpp.sequence@4", all_first, "segment 2 has the First flag")
    finds("rmpp.sequence@4", table().edit(4, rmpp = {"segment": 0}), "numbered 0")
    finds("rmpp.sequence@6", table().edit(6, rmpp = {"new_window_last": 2}), "ends the window at 2")

def test_a_segment_beyond_the_window_fails():
    finds("rmpp.sequence@5", table().edit(3, rmpp = {"new_window_last": 2}), "3 was sent while the window ended at 2")
    finds("rmpp.sequence@3", table().drop(3), "segment 2 was sent while the window ended at 1")

def test_order_holds():
    for legal in [
        table(),
        table().edit(3, rmpp = {"new_window_last": 3}),
        table().duplicate(4).duplicate(2),
        table().duplicate(3, after = 5),
        table().swap(3),
        table().drop(4),
    ]:
        passes("rmpp.sequence", legal)

def test_an_ack_that_the_capture_may_lack_is_no_fault():
    cannot_tell("rmpp.sequence", table().drop(1, 3, 6))
    cannot_tell("rmpp.sequence", table().drop(3, 6))
    cannot_tell("rmpp.sequence", table().edit(6, bth = {"psn": 2}).drop(3))
    cannot_tell("rmpp.sequence", table().edit(4, frame = {"lost": 1}).drop(3))

def test_length_fails():
    finds("rmpp.length@2", table().edit(2, rmpp = {"payload_length": 428}), "and the transfer carries 468")
    finds("rmpp.length@5", table().edit(5, rmpp = {"last": 0}), "without the Last flag")
    only = {"active": 1, "type": "DATA", "first": 1, "last": 1, "segment": 1, "payload_length": 221}
    finds("rmpp.length@1", reply(0x06, "GET_RESP", 0x12, rmpp = only), "at most 220 fit")

def test_length_holds():
    passes("rmpp.length", table())
    passes("rmpp.length", table().drop(4))

def test_an_unspecified_length_is_not_judged():
    result = verify(".", [query(), segment(1), ack(1, 65), segment(2, 28, last = 1)])
    assert.eq((result.findings, result.rules["rmpp.length"].exercised), ([], 0))
