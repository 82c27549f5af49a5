IN, OUT = {"src": "10.0.0.2", "dst": "10.0.0.1"}, {"src": "10.0.0.1", "dst": "10.0.0.2"}
MAC = "02:00:00:00:00:07"

traffic = trace([
    [packet(ip = IN | {"ecn": "CE"}, bth = {"opcode": "RC_SEND_ONLY"})] * 3,
    packet(ip = OUT, cnp = {}),
    [packet(ip = IN, cnp = {})] * 2,
    packet(ip = IN, aeth = {"kind": "RNR_NAK"}),
    packet(ip = IN, aeth = {"kind": "NAK"}),
    packet(eth = {"src": MAC}, pfc = {}),
])
TRUE = {"sent": 1, "received": 7, "sequence_naks": 1, "rnr_naks": 1, "ce_marks": 3, "cnps_sent": 1, "cnps_received": 2, "pauses_sent": 1}

def test_true_counters_pass():
    result = verify("counters.star", traffic, params = TRUE | {"mac": MAC})
    assert.eq((result.verdict, result.rules["counters.agree"].exercised), ("pass", len(TRUE)))

def test_a_stuck_counter_fails():
    result = verify("counters.star", traffic, params = {"cnps_sent": 0})
    assert.eq([f.message for f in result.findings], ["cnps_sent: the adapter counted 0, and the wire shows 1"])

def test_no_counter_is_no_pass():
    assert.eq(verify("counters.star", traffic).verdict, "inconclusive")

def test_zeros_of_another_adapter_are_no_pass():
    assert.eq(verify("counters.star", traffic, params = {"nic": "10.0.0.9", "cnps_sent": 0}).rules_fired, ["counters.adapter"])

def test_what_cannot_be_compared_is_refused():
    assert.fails(lambda: verify("counters.star", traffic, params = {"pauses_sent": 0}), "give -p mac")
    assert.fails(lambda: verify("counters.star", traffic, params = {"sent": "1,000"}), "whole number")
