load("_testing.star", "fired")

def entry(time, pid = 1, **fields):
    return packet(log = {"pid": pid} | fields, time = time)

def send(time, tid = 7, pid = 1):
    return entry(time, pid, kind = "SEND", tid = tid)

def receive(time, tid = 7, status = 0, pid = 1):
    return [entry(time, pid, kind = "RECEIVE", tid = tid), entry(time, pid, kind = "STATUS", status = status)]

def finds(finding, entries, says):
    result = verify(".", trace(entries))
    assert.eq(fired(result), [finding])
    assert.contains(result.findings[0].message, says)

def quiet(entries, **params):
    result = verify(".", trace(entries), params = params)
    assert.eq(fired(result), [])
    return result

def test_unanswered_fails():
    finds("ibdiagnet.unanswered@1", [send(0), entry(501 * ms)], "no answer in 501 ms; retries: 0 (TID 7)")
    finds("ibdiagnet.unanswered@1", [send(0), send(1 * s), entry(60 * s)], "retries: 1")
    finds("ibdiagnet.unanswered@1", [send(0), receive(1500 * ms, status = 110)], "timed out")

def test_a_timeout_that_is_retried_is_one_transaction():
    timeout = [send(0), receive(500 * ms, status = 110), send(501 * ms)]
    finds("ibdiagnet.slow@5", [timeout, receive(502 * ms)], "sent 2 times")
    finds("ibdiagnet.unanswered@1", [timeout, receive(1 * s, status = 110)], "retries: 1")

def test_the_ends_of_a_log_raise_nothing():
    result = quiet([receive(0, tid = 6), send(1 * ms), receive(2 * ms), send(3 * ms, tid = 8), entry(503 * ms)])
    assert.eq((result.verdict, result.rules["ibdiagnet.unanswered"].unknown), ("pass", 1))

def test_a_killed_run_is_not_blamed_for_the_wait_until_the_next():
    quiet([send(0), send(3600 * s, pid = 2), receive(3600 * s, pid = 2)])

def test_status_fails():
    finds("ibdiagnet.status@3", [send(0), receive(1 * ms, status = 0x1c)], "status 0x001c")
    finds("ibdiagnet.status@2", receive(0, status = 110), "status 0x006e")

def test_a_status_belongs_to_its_own_process():
    first, second = receive(1 * ms, tid = 7, status = 5), receive(1 * ms, tid = 8, pid = 2)
    finds("ibdiagnet.status@6", [send(0), send(0, tid = 8, pid = 2), first[0], second, first[1]], "TID 7")

def test_a_missing_status_is_unknown():
    assert.eq(quiet([send(0), receive(1 * ms)[0]]).rules["ibdiagnet.status"].unknown, 1)

def test_slow_fails():
    finds("ibdiagnet.slow@2", [send(0), receive(201 * ms)], "answered after 201 ms")
    finds("ibdiagnet.slow@2", [send(0), receive(30 * s)], "answered after 30 s")

def test_slow_holds():
    assert.eq(quiet([send(0), receive(200 * ms)]).rules["ibdiagnet.slow"].exercised, 1)
    quiet([send(0), receive(900 * ms)], log_slow_answer = 1 * s)
