load("checks/_testing_rc.star", "ADDRESS", "KEY", "MTU", "PAIRED", "ack", "exchange", "nak", "request", "response", "result")

def put(psn, data, at = 0, part = "ONLY", length = None):
    reth = {"va": ADDRESS + at, "r_key": KEY, "dma_length": length or len(data)}
    return request("RDMA_WRITE_" + part, psn, payload = data, reth = reth if part in ("ONLY", "FIRST") else None)

def get(psn, length, at = 0, r_key = KEY):
    return request("RDMA_READ_REQUEST", psn, reth = {"va": ADDRESS + at, "r_key": r_key, "dma_length": length})

def got(psn, data, part = "ONLY"):
    return response("RDMA_READ_RESPONSE_" + part, psn, payload = data, aeth = {"syndrome": 0x1f})

def add(psn, n):
    return request("FETCH_ADD", psn, atomic_eth = {"va": ADDRESS, "r_key": KEY, "swap_add": n})

def swap(psn, old, new):
    return request("COMPARE_SWAP", psn, atomic_eth = {"va": ADDRESS, "r_key": KEY, "compare": old, "swap_add": new})

def run(*steps, **params):
    return verify("memory.star", exchange([PAIRED] + list(steps)), params = params)

def messages(*steps, **params):
    return [finding.message for finding in run(*steps, **params).findings]

def test_a_read_returns_the_latest_bytes_of_several_writes():
    writes = [put(10, b"abcdefgh", at = 4092), put(11, b"XYZ", at = 4094), ack(11), get(12, 12, at = 4090)]
    assert.eq(run(writes, got(12, b"??abXYZfgh??")).verdict, "pass")
    assert.eq(messages(writes, got(12, b"??abXYefgh??")), ["the read returned 65 at 0x11000, where 5a was written"])

def test_a_read_behind_a_write_sees_it_without_an_ack():
    steps = [put(10, b"old!"), ack(10), put(11, b"new!"), get(12, 4)]
    assert.eq(run(steps, got(12, b"new!")).verdict, "pass")
    assert.eq(run(steps, got(12, b"old!")).verdict, "fail")

def test_a_write_that_is_lost_and_resent_counts_once_and_in_order():
    first, last = put(10, unhex("11" * MTU), part = "FIRST", length = MTU + 4), put(11, b"tail", part = "LAST")
    read = get(12, 6, at = MTU - 2)
    steps = [last, read, nak(10), first, last, read]
    assert.eq(run(steps, got(12, b"\x11\x11tail")).verdict, "pass")
    assert.eq(run(steps, got(12, b"\x00\x00tail")).verdict, "fail")

def test_a_replayed_read_may_see_a_later_write():
    steps = [put(10, b"old!"), ack(10), get(11, 4), put(12, b"new!"), 70 * ms, get(11, 4), put(12, b"new!")]
    assert.eq(run(steps, got(11, b"old!"), ack(12)).verdict, "pass")
    overtaken = run(steps, got(11, b"new!"), ack(12))
    assert.eq((overtaken.findings, overtaken.rules["memory.read"].unknown), ([], 1))

def test_atomics_return_what_the_one_before_left():
    steps = [put(10, (5).to_bytes(8, "little")), add(11, 2), result(11, 5), swap(12, 9, 1), result(12, 7), swap(13, 7, 1), result(13, 7)]
    good = run(steps, get(14, 8), got(14, (1).to_bytes(8, "little")))
    assert.eq((good.verdict, good.rules["memory.atomic"].exercised, good.rules["memory.read"].exercised), ("pass", 3, 1))
    assert.eq(messages(steps, byte_order = "big"), ["the atomic returned 0x5 from 0x10000, which held 0x500000000000000"])

def test_a_replayed_atomic_is_carried_out_once():
    steps = [add(10, 3), result(10, 100), 70 * ms, add(10, 3), result(10, 100), add(11, 0)]
    assert.eq(run(steps, result(11, 103)).verdict, "pass")
    assert.eq(messages(steps, result(11, 106)), ["the atomic returned 0x6a from 0x10000, which held 0x67"])

def test_memory_that_nobody_wrote_is_not_judged():
    assert.eq(run(put(10, b"mine"), get(11, 4, at = 4), got(11, b"else")).verdict, "inconclusive")
    assert.eq(run(put(10, b"mine"), get(11, 4, r_key = KEY + 1), got(11, b"else")).verdict, "inconclusive")

def test_a_write_that_the_capture_lacks_is_no_fault():
    missed = run(put(10, b"old!"), ack(10), get(12, 4), got(12, b"new!"))
    assert.eq((missed.verdict, missed.findings), ("inconclusive", []))
