load("checks/_testing_rc.star", "ADDRESS", "MTU", "PAIRED", "ack", "atomic", "data", "exchange", "nak", "read", "result", "rnr_nak", "send", "sends", "write")

LAST_PSN = 0xffffff

def hits(group, point, *steps):
    """The bins that an exchange hits."""
    bins = verify("rc.star", exchange(steps)).coverage["cover.rc." + group].points[point].bins
    return {name: count for name, count in bins.items() if count}

def test_alignment_is_that_of_the_address():
    for offset, name in {8: "8 bytes", 4: "4 bytes", 6: "2 bytes", 3: "odd"}.items():
        steps = [PAIRED, write(10, "ONLY", 8, 8, ADDRESS + offset), ack(10), atomic(11), result(11, 0)]
        assert.eq(hits("messages", "op by alignment", steps), {"<write, %s>" % name: 1, "<fetch_add, 8 bytes>": 1})

def test_a_message_that_was_refused_covers_nothing():
    assert.eq(hits("messages", "op", PAIRED, write(10, "ONLY", 8, 8), nak(10, 0x62)), {"send": 2})

def test_a_resent_message_counts_once():
    assert.eq(hits("messages", "op", PAIRED, send(10), 70 * ms, send(10), ack(10)), {"send": 3})

def test_wraps():
    before = [send(LAST_PSN - 1), ack(LAST_PSN - 1)]
    assert.eq(hits("packets", "wrap", before, send(LAST_PSN, "FIRST"), send(0, "LAST"), ack(0)), {"in a send": 1})
    assert.eq(hits("packets", "wrap", before, read(LAST_PSN, 2 * MTU), data(LAST_PSN, "FIRST"), data(0, "LAST")), {"in a read": 1})
    assert.eq(hits("packets", "wrap", before, sends(LAST_PSN, 0), ack(0)), {"between messages": 1})

def test_a_start_at_psn_0_is_no_wrap():
    assert.eq(hits("packets", "wrap", sends(0, 1), ack(1)), {})
    assert.eq(hits("packets", "wrap", sends(0, 1), nak(0), sends(0, 1), ack(1)), {})
    assert.eq(hits("packets", "wrap", send(1), nak(0), sends(0, 1), ack(1)), {})
    assert.eq(hits("packets", "wrap", send(0), rnr_nak(0), 11 * ms, send(0), ack(0)), {})

def test_only_a_recovery_that_succeeds_counts():
    refused = [PAIRED, send(10), rnr_nak(10), 11 * ms, send(10)]
    assert.eq(hits("recovery", "kind by rounds", refused, ack(10)), {"<rnr_nak, one>": 1})
    assert.eq(hits("recovery", "kind by rounds", refused, rnr_nak(10)), {})
