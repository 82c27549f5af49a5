load("_acme_traffic.star", "traffic")

def test_a_fault_triggers_with_its_history():
    result = record("acme_fault.star", traffic)
    assert.eq(result.trigger_frame, 4)
    assert.eq(result.stored, [2, 3, 4])

def test_heat_alone_does_not():
    assert.false(record("acme_fault.star", traffic.drop(4)).triggered)
