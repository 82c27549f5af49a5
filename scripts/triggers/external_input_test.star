load("_traffic.star", "ACK", "SEND", "fires_at", "run", "windows")

IN0, IN1 = 0x100, 0x200

def pins(lines, changed):
    return packet(pin_sample = {"lines": lines, "changed": changed})

def test_a_line_that_is_high_at_the_start_is_no_edge():
    assert.eq(fires_at("external_input", [pins(IN0, 0), SEND, pins(0, IN0), pins(IN0, IN0)]), 4)

def test_the_other_input_and_edge():
    changes = [pins(IN0 | IN1, 0), pins(IN1, IN0), pins(IN1 | 1, 1), pins(1, IN1)]
    assert.eq(fires_at("external_input", changes, input = "trig_in1", edge = "fell"), 4)

def test_data_qualifies_the_edge():
    changes = [pins(IN0 | 4, IN0), pins(4, IN0), pins(IN0 | 5, IN0 | 1)]
    assert.eq(fires_at("external_input", changes, data = 5), 3)

def test_filters_keep_the_pins():
    traffic = [pins(0, 0), SEND, ACK, pins(IN0, IN0)]
    assert.eq(windows(run("external_input", traffic, filter_in = "aeth")), [(1, 4, 3)])
