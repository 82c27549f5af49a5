load("checks/_testing_rc.star", "PAIRED", "ack", "exchange", "nak", "sends")

def judge(*steps):
    return verify("recovery.star", exchange([PAIRED] + list(steps)))

LOSS_OF_11 = [sends(10, 12), nak(11)]

def test_go_back_n_passes():
    assert.eq(judge(LOSS_OF_11, sends(11, 12), ack(12)).verdict, "pass")

def test_a_run_without_a_loss_fails():
    assert.eq(judge(sends(10), ack(10)).rules_fired, ["recovery.tested"])

def test_a_missing_nak_fails():
    assert.eq(judge(sends(10, 12), 2 * ms, sends(11, 12), ack(12)).rules_fired, ["recovery.nak"])

def test_going_back_too_far_fails():
    assert.eq(judge(LOSS_OF_11, sends(10, 11, 12), ack(12)).rules_fired, ["recovery.rewind"])

def test_slow_recovery_or_none_fails():
    assert.eq(judge(LOSS_OF_11, 6 * ms, sends(11, 12), ack(12)).rules_fired, ["recovery.time"])
    assert.eq(judge(LOSS_OF_11, sends(11, 12)).rules_fired, ["recovery.time"])
