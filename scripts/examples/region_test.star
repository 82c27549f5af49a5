load("checks/_testing_rc.star", "ADDRESS", "KEY", "atomic", "exchange", "read")

def fired(request, **params):
    return verify("region.star", exchange([request]), params = {"r_key": KEY, "start": ADDRESS, "size": 100} | params).rules_fired

def test_the_whole_region_may_be_read():
    assert.eq(verify("region.star", exchange([read(1, 100)]), params = {"r_key": KEY, "start": ADDRESS, "size": 100}).verdict, "pass")

def test_another_key_fails():
    assert.eq(fired(read(1, 100, r_key = KEY + 1)), ["region.key"])

def test_a_byte_outside_fails():
    for va, length in (ADDRESS, 101), (ADDRESS - 1, 1), (ADDRESS + 101, 1), ((1 << 64) - 1, 2):
        assert.eq(fired(read(1, length, va = va)), ["region.bounds"], hex(va))

def test_empty_requests_and_other_queue_pairs_are_left_alone():
    assert.eq(fired(read(1, 0, va = 0, r_key = 0)), [])
    assert.eq(fired(read(1, 101), qp = 0x99), [])

def test_atomics_are_held_too():
    assert.eq(fired(atomic(1, va = ADDRESS + 88), size = 96), [])
    assert.eq(fired(atomic(1, va = ADDRESS + 96)), ["region.bounds"])
    assert.eq(fired(atomic(1), r_key = KEY + 1), ["region.key"])
