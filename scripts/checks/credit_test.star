load("_testing.star", "native")
load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

def sent(blocks, **record):
    return packet(link = {"fctbs": blocks}, channel = 0, **record)

def limit(blocks, op = "NORMAL", **record):
    return packet(link = {"op": op, "fccl": blocks}, channel = 1, **record)

def data(vl = 0):
    """A packet of 282 bytes, which is 5 blocks."""
    return native(lrh = {"vl": vl}, payload = unhex("00" * 256), channel = 0)

def run(*frames, **options):
    return judged("credit.star", trace(list(frames)), **options)

def test_overrun_fails_once():
    finds("link.credit-overrun@4", run(sent(100, time = 0), limit(109), data(), data(), data(), limit(109, time = 2 * ms), data(), limit(109, time = 4 * ms)), "5 blocks on VL 0 passes the credit limit of 109 by 1")
    finds("link.credit-overrun@3", run(sent(4094, time = 0), limit(2), data(), limit(50, time = 2 * ms), lossless = True), "limit of 2 by 1")

def test_overrun_allows_the_last_block_the_wrap_and_vl15():
    passes("link.credit-overrun", run(sent(4094, time = 0), limit(8), data(), data(), data(15), limit(8, time = 2 * ms)))

def test_overrun_allows_the_most_credit_that_a_receiver_can_give():
    passes("link.credit-overrun", run(sent(100, time = 0), limit(105 + 2048), data(), limit(105 + 2048, time = 2 * ms)))

def test_overrun_counts_a_block_for_the_vcrc():
    # The packet has 64 bytes up to the end of its ICRC.
    filled = native(payload = unhex("00" * 40), channel = 0)
    finds("link.credit-overrun@3", run(sent(100, time = 0), limit(101), filled, limit(101, time = 2 * ms)), "2 blocks")

def test_overrun_does_not_blame_the_capture():
    cannot_tell("link.credit-overrun", run(sent(100, time = 0), limit(104), data(), limit(200), limit(200, time = 2 * ms), lossless = True))
    cannot_tell("link.credit-overrun", run(sent(100, time = 0), limit(104), data(), limit(200, time = 2 * ms)))
    cannot_tell("link.credit-overrun", run(sent(100, time = 0), data(), sent(105, time = 2 * ms)))

def test_stall_fails_once():
    starved = [limit(108, time = t * ms) for t in (1, 6, 12, 30)]
    finds("link.credit-stall@6", run(sent(100, time = 0), limit(108), data(), starved), "3 blocks of credit for 11 ms, expected 5")

def test_stall_allows_a_slow_receiver():
    passes("link.credit-stall", run(sent(100, time = 0), limit(105), data(), limit(105), limit(105, time = 9 * ms), limit(110, time = 12 * ms), limit(110, time = 30 * ms)))

def test_stall_allows_an_unused_lane_and_a_link_that_initialises():
    used = [sent(100, time = 0), limit(200)]
    passes("link.credit-stall", run(used, limit(0, "INIT"), sent(0), limit(0), limit(0, time = 30 * ms)))
    passes("link.credit-stall", run(used, limit(100, "INIT"), limit(100, "INIT", time = 30 * ms)))

def test_overrun_fails_an_exact_capture():
    frames = trace([sent(100), limit(104), data(), limit(200)])
    assert.eq(verify("credit.star", frames, capture = {"exact": True}).verdict, "fail")

def test_a_wrong_lpcrc_is_told_once():
    finds("link.lpcrc@2", run(limit(9), [packet(link = {"fccl": 9, "lpcrc": 1})] * 2), "the LPCRC is 0x0001")
