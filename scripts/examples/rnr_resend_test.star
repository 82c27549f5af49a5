load("checks/_testing_rc.star", "PAIRED", "ack", "exchange", "idle", "rnr_nak", "sends")

def judge(*steps):
    return verify("rnr_resend.star", exchange([PAIRED, sends(10, 11, 12), rnr_nak(10), 20 * ms] + list(steps)))

def test_resending_everything_passes():
    assert.eq(judge(sends(10, 11, 12), ack(12), idle(2 * s)).verdict, "pass")

def test_resending_only_the_refused_send_fails():
    result = judge(sends(10), ack(10), idle(2 * s))
    assert.eq([f.message for f in result.findings], ["PSN 11 was not sent again within 1 s of the RNR NAK for PSN 10"])

def test_skipping_one_in_the_middle_fails():
    result = judge(sends(10, 12), ack(10), idle(2 * s))
    assert.eq([f.message for f in result.findings], ["PSN 11 was not sent again within 1 s of the RNR NAK for PSN 10"])

def test_a_request_that_is_new_after_the_nak_is_not_owed():
    assert.eq(judge(sends(10, 11, 12, 13), ack(13), idle(2 * s)).verdict, "pass")

def test_a_trace_that_ends_early_proves_nothing():
    result = judge(sends(10))
    assert.eq((result.verdict, result.rules["rnr.resend-all"].unknown), ("inconclusive", 1))

def test_a_resend_that_the_capture_missed_is_no_fault():
    result = judge(sends(10, 12), ack(12), idle(2 * s))
    assert.eq((result.verdict, result.rules["rnr.resend-all"].unknown), ("inconclusive", 1))
