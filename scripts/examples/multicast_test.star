load("checks/_testing_mad.star", "reply", "request")

def change(tid, method, answer, asked, remaining):
    member = {"mgid": "ff12::1", "port_gid": "fe80::8"}
    return [
        request(0x03, method, 0x38, mad = {"tid": tid}, mc_member_record = member | {"join_state": asked}),
        reply(0x03, answer, 0x38, mad = {"tid": tid}, mc_member_record = member | {"join_state": remaining}),
    ]

PARTLY_LEFT = change(1, "SET", "GET_RESP", 3, 3) + change(2, "DELETE", "DELETE_RESP", 1, 2)

def test_a_partial_leave_fails():
    result = verify("multicast.star", PARTLY_LEFT)
    assert.eq([(f.frame, f.message) for f in result.findings], [(4, "fe80::8 is still NON_MEMBER of ff12::1")])

def test_leaving_in_two_steps_passes():
    assert.eq(verify("multicast.star", PARTLY_LEFT + change(3, "DELETE", "DELETE_RESP", 2, 0)).verdict, "pass")
