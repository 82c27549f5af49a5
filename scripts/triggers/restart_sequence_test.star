load("_traffic.star", "ACK", "NAK", "RNR", "SEND", "WRITE", "fires_at")

def test_a_restart_between_the_steps_prevents_the_trigger():
    assert.eq(fires_at("restart_sequence", [RNR, SEND, NAK]), 3)
    assert.eq(fires_at("restart_sequence", [RNR, ACK, NAK]), None)

def test_the_sequence_can_begin_again():
    assert.eq(fires_at("restart_sequence", [RNR, WRITE, NAK, RNR, ACK, NAK], restart = "reth"), 6)
