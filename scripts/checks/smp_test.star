load("_testing.star", "fired")
load("_testing_mad.star", "directed", "finds", "passes", "reply", "request", "warns_unless_exact")

def test_directed_route_fails():
    finds("smp.directed-route@1", request(0x81, "GET", 0x11, mad = {"hop_count": 64, "hop_pointer": 1}), "count is 64")
    finds("smp.directed-route@1", directed([1, 2], mad = {"hop_pointer": 4}), "pointer is 4")
    finds("smp.directed-route@2", [directed([1]), directed([1], "GET_RESP", mad = {"direction": 0})], "D bit")

def test_directed_route_holds():
    passes("smp.directed-route", [directed([1] * 63, mad = {"hop_pointer": 64}), directed([1] * 63, "GET_RESP")])

def test_requests_with_pointer_0_are_one_warning():
    requests = [directed([1, 2], mad = {"hop_pointer": 0, "tid": tid}) for tid in (1, 2)]
    warns_unless_exact("smp.outbound@1", requests, "pointer is 0 on a route of 2 hops")

def test_a_request_with_the_d_bit_is_a_warning():
    warns_unless_exact("smp.outbound@1", directed([1], mad = {"direction": 1}), "D bit set")

def test_pointer_0_is_right_before_the_directed_part():
    passes("smp.outbound", directed([], mad = {"hop_pointer": 0}))
    passes("smp.outbound", request(0x81, "GET", 0x11, mad = {"hop_count": 2}, smp = {"dr_slid": 8}))

def trap(number, make = request, method = "TRAP"):
    return make(0x01, method, 0x02, mad = {"tid": 0}, notice = {"trap_number": number, "issuer_lid": 8})

def test_a_repeated_trap_is_one_finding():
    finds("smp.trap@1", [trap(128), trap(128), trap(128, reply, "TRAP_REPRESS")], "LINK_STATE_CHANGE (128) from LID 8")
    finds("smp.trap@1", [trap(257)], "BAD_P_KEY")

def test_different_traps_with_one_tid_are_two():
    assert.eq(fired(verify("smp.star", [trap(128), trap(129)])), ["smp.trap@1", "smp.trap@2"])

def test_a_changed_capability_is_no_fault():
    passes("smp.trap", [trap(144), trap(144, reply, "TRAP_REPRESS")])
