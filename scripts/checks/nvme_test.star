load("_testing.star", "fired")
load("_testing_nvme.star", "HOST", "admin", "bare_session", "command", "completion", "connect", "disconnect", "flush", "idle", "in_capsule", "keyed", "later", "le", "read", "reject", "request", "send", "session", "write", "zeros")

RULES = ["nvme.star", "io.star"]

def breaks(t, finding, says, severity = "error"):
    result = verify(RULES, t)
    assert.eq(fired(result), [finding])
    assert.contains(result.findings[0].message, says)
    assert.eq(result.findings[0].severity, severity)

def holds(id, t):
    result = verify(RULES, t)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")

def printed(t, when, message):
    return verify(script("on(%r, lambda p: print(p.format(%r)))" % (when, message)), t).printed.splitlines()

def test_an_opcode_is_read_by_its_queue():
    steps = [read(1), write(512), completion(1)]
    assert.eq(printed(session(*steps), "io.tag == 1", "{io.name} {io.offset:dec} {io.queue}"), ["READ 4660 1"])
    assert.eq(printed(session(qid = 0, *steps), "io.tag == 1", "{io.name} {io.offset} {io.queue}"), ["GET_LOG_PAGE (absent) 0"])

def test_another_port_is_recognised():
    assert.eq(printed(session(flush(1), completion(1), qid = 3, port = 9), "io", "{io.name} {io.queue}"), ["CONNECT 3", "FLUSH 3"])

def test_traffic_of_the_same_sizes_is_not_claimed():
    for digits in zeros(64), "ff" * 64, "0240" + zeros(62):
        assert.eq(printed(bare_session([send(HOST, digits), completion(0)], port = 9), "io", "{io.tag}"), [])

def test_capsules():
    def carrying(length):
        return session(command(1, 0x01, sgl = in_capsule(8), data = "ab" * length), completion(1, 0 if length == 8 else 0xf))

    breaks(session(send(HOST, zeros(60))), "nvme.capsule@7", "60 bytes")
    assert.eq(fired(verify("nvme.star", carrying(4))), ["nvme.capsule@7"])
    holds("nvme.capsule", carrying(8))
    holds("nvme.capsule", carrying(8).snap(86, frame = 7))

def test_data_lies_at_the_offset_that_connect_shows():
    def writing(data, offset):
        return session(command(1, 0x01, sgl = in_capsule(4), data = data), completion(1), data_offset = offset)

    spaced = writing(zeros(32) + "cafef00d", 32)
    assert.eq(printed(spaced, 'io.data_out == x"cafef00d"', "{io.tag:dec}"), ["1"])
    assert.eq(printed(spaced, "nvme_connect_data", "{nvme_connect_data.host}"), ["nqn.host"])
    holds("nvme.capsule", spaced)
    assert.eq(fired(verify("nvme.star", writing("cafef00d", 32))), ["nvme.capsule@7"])
    assert.eq(printed(writing("cafef00d" + zeros(32), 0), 'io.data_out == x"cafef00d"', "{io.tag:dec}"), ["1"])

def test_connect_comes_first():
    breaks(bare_session([flush(1), completion(1)]), "nvme.connect-first@3", "opcode 0x00")
    holds("nvme.connect-first", session())
    assert.eq(fired(verify(RULES, session(flush(1), completion(1)).drop(3, 4))), [])

def test_a_refused_connect():
    refused = [connect(0), completion(0, 0x184)]
    breaks(bare_session(refused + refused, 0), "nvme.connect@9", "of nqn.host to nqn.disk from LID 1 for queue 0 2 times: INVALID_HOST")
    breaks(bare_session(refused + [connect(0), completion(0)], 0), "nvme.connect@5", "a later Connect succeeded", "warning")
    holds("nvme.connect", session())

def test_a_queue_that_the_cm_refuses():
    assert.contains(verify("cm.star", [request(1), reject(1, 4)]).findings[0].message, "INVALID_SEND_SIZE")
    assert.not_contains(verify("cm.star", [request(1, port = 9), reject(1, 4)]).findings[0].message, "INVALID_SEND_SIZE")

BEAT = [admin(1, 0x18), completion(1)]

def controller(*steps):
    return session(qid = 0, keep_alive = 5 * s, *steps)

def test_a_host_that_sends_no_keep_alive():
    holds("nvme.keep-alive", later(later(controller(*(BEAT + BEAT)), 7, 4 * s), 11, 4 * s))
    breaks(later(controller(*(BEAT + BEAT)), 11, 6 * s), "nvme.keep-alive@9", "completed for 6")
    breaks(idle(controller(*BEAT), 6 * s), "nvme.keep-alive@9", "the keep-alive timeout is 5")
    breaks(later(controller(*BEAT) + disconnect(0), 11, 6 * s), "nvme.keep-alive@9", "completed for 6")

def test_a_keep_alive_that_is_not_answered():
    breaks(idle(controller(BEAT[0]), 40 * s), "nvme.keep-alive@7", "had no completion after 40")
    breaks(later(controller(*BEAT), 9, 6 * s), "nvme.keep-alive@7", "completed only after 6")

def test_a_silence_that_is_in_order():
    shutdown = command(1, 0x7f, zeros(4) + le(0x14, 4) + le(0x4001, 8), nsid = 0)
    holds("nvme.keep-alive", idle(controller(*BEAT) + disconnect(0), 60 * s))
    holds("nvme.keep-alive", idle(controller(shutdown, completion(1)), 60 * s))
    holds("nvme.keep-alive", idle(controller(admin(1, 0x09, le(0x0f, 4) + le(70000, 4)), completion(1)), 60 * s))
    assert.eq(fired(verify(RULES, idle(session(qid = 0), 60 * s))), [])

def test_a_keep_alive_that_the_capture_lacks():
    t = later(later(controller(*(BEAT + BEAT)), 7, 4 * s), 11, 4 * s)
    result = verify(RULES, t.drop(7, 8, 9, 10))
    assert.eq((fired(result), result.rules["nvme.keep-alive"].unknown), ([], 1))

def test_frames_that_the_source_dropped_may_hold_the_disconnect():
    t = idle(controller(*BEAT), 6 * s)
    assert.eq(fired(verify(RULES, t.edit(len(t), frame = {"lost": 2}))), [])

def test_traffic_keeps_a_controller_alive_if_it_says_so():
    def busy(attributes, id = 1):
        identify = [admin(1, 0x06, "01", keyed(4096)), write(zeros(96) + le(attributes, 4) + zeros(3996)), completion(1)]
        queue = session(flush(1), completion(1), flush(1), completion(1), controller = id)
        return controller(*identify) + later(later(queue, 7, 4 * s), 11, 4 * s)

    holds("nvme.keep-alive", busy(0x40))
    breaks(busy(0), "nvme.keep-alive@17", "no Keep Alive")
    assert.eq(fired(verify(RULES, busy(0x40, id = 2))), [])
