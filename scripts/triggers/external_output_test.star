load("_traffic.star", "ACK", "NAK", "SEND", "WRITE", "run")

def test_each_occurrence_is_signalled():
    result = run("external_output", [SEND, NAK, ACK, NAK])
    assert.eq(result.trigger_frame, 2)
    assert.eq([(m.frame, m.text) for m in result.marks], [(2, "output trig_out pulse_high"), (4, "output trig_out pulse_high")])

def test_another_output_and_shape():
    result = run("external_output", [SEND, WRITE], event = "reth", output = "gp_out", shape = "toggle")
    assert.eq([(m.frame, m.text) for m in result.marks], [(2, "output gp_out toggle")])
