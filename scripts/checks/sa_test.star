load("_testing.star", "fired")
load("_testing_mad.star", "ack", "finds", "passes", "query", "reply", "request", "segment", "table")

def test_the_key_is_one_finding_for_a_table():
    leak = [query(), segment(1, 248, sm_key = 1), ack(1, 65), segment(2, 28, last = 1, sm_key = 1), ack(2, 65)]
    finds("sa.response@2", leak, "SM_Key")

def test_a_request_may_hold_the_key():
    passes("sa.response", [request(0x03, "GET", 0x35, sa_header = {"sm_key": 1}), reply(0x03, "GET_RESP", 0x35)])

def test_a_node_without_an_sa_may_echo_the_key():
    def refusal(key, status):
        asked = request(0x03, "GET", 0x11, sa_header = {"sm_key": 1})
        return [asked, reply(0x03, "GET_RESP", 0x11, mad = {"status": status}, sa_header = {"sm_key": key})]

    finds("mad.status@2", refusal(1, 0x0c), "BAD_ATTRIBUTE")
    finds("mad.status@1", refusal(1, 0x0c)[1:], "BAD_ATTRIBUTE")
    assert.eq(fired(verify("sa.star", refusal(2, 0x0c))), ["sa.response@2"])
    finds("sa.response@2", refusal(1, 0x0300), "SM_Key")

def test_part_of_a_record_fails():
    finds("sa.response@2", [query(), segment(1, 32, last = 1)], "12 bytes does not divide into records of 8")
    assert.eq(fired(verify("sa.star", [query(), segment(1, 28, last = 1, attr_offset = 0)])), ["sa.response@2"])

def test_whole_tables_hold():
    passes("sa.response", table())
    passes("sa.response", table().drop(5, 6))
    passes("sa.response", [query(), segment(1, 20, last = 1, attr_offset = 0)])

    # The second record of 112 bytes straddles the segments.
    first, second = segment(1, 264, attr_offset = 14), segment(2, 44, last = 1, attr_offset = 14)
    passes("sa.response", [query(), first, ack(1, 65), second])
