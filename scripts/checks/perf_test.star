load("_testing.star", "fired")
load("_testing_mad.star", "cannot_tell", "finds", "passes", "reply", "request")

def poll(port = 1, lid = 1, method = "GET", **counters):
    return [
        request(0x04, method, 0x12, lrh = {"dlid": lid}, port_counters = {"port_select": port}),
        reply(0x04, "GET_RESP", 0x12, lrh = {"slid": lid}, port_counters = {"port_select": port} | counters),
    ]

def test_a_rising_counter_is_one_finding():
    polls = poll() + poll(port_rcv_errors = 2) + poll(port_rcv_errors = 9)
    finds("perf.counter@4", polls, "LID 1 port 1: port_rcv_errors rose from 0 to 2")
    finds("perf.counter@6", polls, "from 2 to 9", counter_rise = 3)

def test_a_counter_is_reported_at_first_sight_and_when_it_rises():
    polls = poll(symbol_error_counter = 61480) * 2
    finds("perf.counter@2", polls, "LID 1 port 1: symbol_error_counter is 61480")
    passes("perf.counter", polls, counter_start = 61481)
    rising = polls + poll(symbol_error_counter = 61481)
    assert.eq(fired(verify("perf.star", rising)), ["perf.counter@2", "perf.counter@6"])

def test_a_rise_after_clearing_is_another():
    polls = poll() + poll(vl15_dropped = 4) + poll(method = "SET") + poll(vl15_dropped = 1)
    assert.eq(fired(verify("perf.star", polls)), ["perf.counter@4", "perf.counter@8"])

def test_a_saturated_counter_fails():
    finds("perf.counter@2", poll(link_downed_counter = 255) * 2, "link_downed_counter is saturated at 255")

def extended(errors):
    counters = {"symbol_error_counter": errors}
    return [request(0x04, "GET", 0x1d), reply(0x04, "GET_RESP", 0x1d, port_counters_extended = counters)]

def capable(mask):
    return [request(0x04, "GET", 0x01), reply(0x04, "GET_RESP", 0x01, class_port_info = {"capability_mask2": mask})]

def test_extended_counters_rise_and_do_not_saturate():
    finds("perf.counter@4", extended(65535) + extended(65536), "rose from 65535 to 65536")

def test_extended_counters_count_if_the_agent_has_them():
    finds("perf.counter@4", capable(2) + extended(65535), "symbol_error_counter is 65535")
    assert.eq(fired(verify("perf.star", capable(0) + extended(5) + extended(6))), [])
    cannot_tell("perf.counter", extended(5))

def test_counters_hold():
    passes("perf.counter", poll() * 2)
    passes("perf.counter", poll() + poll(port_xmit_data = 0xffffffff, port_xmit_wait = 9))

def test_each_port_has_its_own_counters():
    polls = poll() + poll(port = 2, port_rcv_errors = 5) + poll(lid = 2, port_rcv_errors = 5)
    passes("perf.counter", polls, counter_start = 6)

def test_counters_that_are_cut_off_are_not_judged():
    result = verify("perf.star", trace(poll(symbol_error_counter = 5)).snap(100))
    assert.eq((result.findings, result.rules["perf.counter"].exercised), ([], 0))
