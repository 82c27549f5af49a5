load("_testing.star", "fired")
load("_testing_mad.star", "finds", "passes", "reply", "request")

def poll(port = 1, lid = 1, method = "GET", **counters):
    return [
        request(0x04, method, 0x12, lrh = {"dlid": lid}, port_counters = {"port_select": port}),
        reply(0x04, "GET_RESP", 0x12, lrh = {"slid": lid}, port_counters = {"port_select": port} | counters),
    ]

def test_a_rising_counter_is_one_finding():
    polls = poll(port_rcv_errors = 3) + poll(port_rcv_errors = 5) + poll(port_rcv_errors = 9)
    finds("perf.counter@4", polls, "LID 1 port 1: port_rcv_errors rose from 3 to 5")
    finds("perf.counter@6", polls, "from 5 to 9", counter_rise = 3)

def test_a_rise_after_clearing_is_another():
    polls = poll() + poll(vl15_dropped = 4) + poll(method = "SET") + poll(vl15_dropped = 1)
    assert.eq(fired(verify("perf.star", polls)), ["perf.counter@4", "perf.counter@8"])

def test_a_saturated_counter_fails():
    finds("perf.counter@2", poll(link_downed_counter = 255) * 2, "link_downed_counter is saturated at 255")

def test_extended_counters_rise_and_do_not_saturate():
    def extended(errors):
        return [request(0x04, "GET", 0x1d), reply(0x04, "GET_RESP", 0x1d, port_counters_extended = {"symbol_error_counter": errors})]

    finds("perf.counter@4", extended(65535) + extended(65536), "rose from 65535 to 65536")

def test_counters_hold():
    passes("perf.counter", poll(link_downed_counter = 254) * 2)
    passes("perf.counter", poll(port_rcv_errors = 5) + poll(port_rcv_errors = 0))
    passes("perf.counter", poll() + poll(port = 2, port_rcv_errors = 5) + poll(lid = 2, port_rcv_errors = 5))
    passes("perf.counter", poll() + poll(port_xmit_data = 0xffffffff, port_xmit_wait = 9))
