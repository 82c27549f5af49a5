load("_testing.star", "fired")
load("_testing_mad.star", "finds", "passes", "reply", "request")

def directed(method = "GET", **mad):
    return request(0x81, method, 0x11, mad = mad, lrh = {"slid": 0xffff, "dlid": 0xffff})

def test_directed_route_fails():
    finds("smp.directed-route@1", directed(hop_count = 64), "hop count is 64")
    finds("smp.directed-route@1", directed(hop_count = 2, hop_pointer = 4), "pointer is 4")
    finds("smp.directed-route@2", [directed(), directed("GET_RESP")], "D bit")

def test_directed_route_holds():
    passes("smp.directed-route", [directed(hop_count = 63, hop_pointer = 64), directed("GET_RESP", hop_count = 63, direction = 1)])

def trap(number, make = request, method = "TRAP"):
    return make(0x01, method, 0x02, mad = {"tid": 0}, notice = {"trap_number": number, "issuer_lid": 8})

def test_a_repeated_trap_is_one_finding():
    finds("smp.trap@1", [trap(128), trap(128), trap(128, reply, "TRAP_REPRESS")], "LINK_STATE_CHANGE (128) from LID 8")
    finds("smp.trap@1", [trap(257)], "BAD_P_KEY")

def test_different_traps_with_one_tid_are_two():
    assert.eq(fired(verify("smp.star", [trap(128), trap(129)])), ["smp.trap@1", "smp.trap@2"])

def test_a_changed_capability_is_no_fault():
    passes("smp.trap", [trap(144), trap(144, reply, "TRAP_REPRESS")])
