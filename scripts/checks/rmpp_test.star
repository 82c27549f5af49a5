load("_testing_mad.star", "ack", "cannot_tell", "finds", "passes", "query", "segment", "table")

def test_flags_fail():
    finds("rmpp.sequence@2", table().edit(2, rmpp = {"first": 0}), "lacks the First flag")
    finds("rmpp.sequence@4", table().edit(4, rmpp = {"first": 1}).edit(5, rmpp = {"first": 1}), "segment 2 has the First flag")
    finds("rmpp.sequence@6", table().edit(6, rmpp = {"new_window_last": 2}), "ends the window at 2")

def test_a_segment_beyond_the_window_fails():
    finds("rmpp.sequence@5", table().edit(3, rmpp = {"new_window_last": 2}), "segment 3 was sent while the window ended at 2")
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
    finds("rmpp.length@2", table().edit(2, rmpp = {"payload_length": 428}), "declares 428 bytes, and the transfer carries 468")

def test_length_holds():
    passes("rmpp.length", table())
    passes("rmpp.length", table().drop(4))

def test_an_unspecified_length_is_not_judged():
    result = verify(".", [query(), segment(1), ack(1, 65), segment(2, 28, last = 1)])
    assert.eq((result.findings, result.rules["rmpp.length"].exercised), ([], 0))
