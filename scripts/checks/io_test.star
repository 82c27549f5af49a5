load("_testing.star", "fired")
load("_testing_nvme.star", "ADDRESS", "HOST", "KEY", "TARGET", "admin", "bare_session", "command", "completion", "disconnect", "fetch", "flush", "idle", "in_capsule", "keyed", "later", "le", "read", "send", "session", "write")
load("_testing_srp.star", "INITIATOR", srp_command = "command", srp_disconnect = "disconnect", srp_response = "response", srp_session = "session")

def breaks(t, finding, says, **params):
    result = verify("io.star", t, params = params)
    assert.eq(fired(result), [finding])
    assert.contains(result.findings[0].message, says)

def holds(id, t, **params):
    result = verify("io.star", t, params = params)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")

def cannot_tell(id, t):
    result = verify("io.star", t)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].unknown, 0)

PING = [flush(99), completion(99)]

def test_a_command_left_open():
    hung = session(flush(1), *PING)
    breaks(idle(hung, 40 * s), "io.unanswered@7", "had no response after 40")
    breaks(idle(hung, 2 * s), "io.unanswered@7", "the limit is 1", io_timeout = 1 * s)
    breaks(later(hung + disconnect(), 13, 1 * s), "io.unanswered@7", "though a later command had")
    holds("io.unanswered", hung)
    cannot_tell("io.unanswered", idle(session(flush(1), completion(1), *PING).drop(9, 10), 40 * s))

def test_a_command_whose_descriptor_was_cut_off_is_still_timed():
    hung = session(read(1), *PING).snap(50, frame = 7)
    breaks(idle(hung, 40 * s), "io.unanswered@7", "had no response after 40")
    breaks(idle(hung, 6 * s), "io.stall@7", "was still open after 6")
    breaks(hung + disconnect(), "io.cut-off@7", "still open when its connection ended")

def test_some_commands_may_take_long():
    holds("io.unanswered", idle(session(admin(1, 0x0c), qid = 0), 2000 * s) + disconnect(0))
    holds("io.unanswered", idle(session(admin(1, 0x80), qid = 0), 100 * s))

def test_a_stall():
    slow = later(session(flush(1), flush(2), completion(1), completion(2)), 11, 6 * s)
    breaks(slow, "io.stall@7", "was answered after 6")
    breaks(idle(session(flush(1)), 6 * s), "io.stall@7", "was still open after 6")
    breaks(session(flush(1), completion(1, 0x19)), "io.stall@9", "KEEP_ALIVE_EXPIRED")
    holds("io.stall", slow, io_stall = 7 * s)

def test_a_command_cut_off():
    breaks(session(flush(1), flush(2), *PING) + disconnect(), "io.cut-off@7", "still open when its connection ended")
    holds("io.cut-off", session(*PING) + disconnect())

def test_srp_is_cut_off_too_but_reported_once():
    end = trace([srp_disconnect(INITIATOR)])
    both = ["io.star", "srp.star"]
    assert.eq(fired(verify(both, srp_session(srp_command(1)) + end)), ["io.cut-off@3"])
    assert.eq(fired(verify(both, srp_session(srp_command(1), srp_command(2), srp_response(2)) + end)), ["srp.unanswered@3"])
    assert.eq(fired(verify(both, later(srp_session(srp_command(1)) + end, 5, 6 * s))), ["srp.unanswered@3"])

def test_tags():
    breaks(session(flush(1), flush(1), completion(1), completion(1)), "io.tag@9", "reuses the tag")
    breaks(session(flush(1), completion(1), completion(1), *PING), "io.tag@11", "no open request")
    holds("io.tag", session(*(PING + PING)))
    cannot_tell("io.tag", session(flush(1), completion(1), *PING).drop(7, 8))

def test_a_full_queue():
    burst = [flush(n) for n in (1, 2, 3)] + [completion(n) for n in (1, 2, 3)]
    breaks(session(size = 2, *burst), "io.credit@11", "2 requests open")
    holds("io.credit", session(size = 3, *burst))

def test_bounds():
    breaks(session(read(1), write(512, ADDRESS + 1), completion(1)), "io.rdma-bounds@9", "overruns")
    breaks(session(read(1), write(512, key = 8), completion(1)), "io.rdma-bounds@9", "no open command")
    breaks(session(read(1), fetch(512), completion(1)), "io.rdma-bounds@9", "the wrong way")
    breaks(session(read(1), write(512), completion(1), write(4), *PING), "io.rdma-bounds@13", "after its command's response")
    holds("io.rdma-bounds", session(command(1, 0x01, sgl = keyed(512)), fetch(256, ADDRESS + 256), fetch(256), completion(1)))

def test_a_command_with_several_buffers():
    scattered = read(1, in_capsule(32, "31"), keyed(256) + keyed(256, 0x8000, 9))
    holds("io.residual", session(scattered, write(256), write(256, 0x8000, 9), completion(1, invalidate = 9)))
    breaks(session(scattered, write(256), completion(1)), "io.residual@11", "sent 256 of its 512")

def test_residual():
    breaks(session(read(1), write(256), write(256), completion(1)), "io.residual@13", "sent 256 of its 512")
    breaks(session(command(1, 0x01, sgl = keyed(512)), completion(1)), "io.residual@9", "got 0 of its 512")
    holds("io.residual", session(admin(1, 0x0a, "07", keyed(4096)), completion(1), qid = 0))
    cannot_tell("io.residual", session(read(1), write(512), completion(1)).drop(9, 10))

def test_invalidation():
    breaks(session(read(1), write(512), completion(1, invalidate = KEY + 1)), "io.invalidate@11", "did not offer")
    breaks(session(flush(1), completion(1, invalidate = KEY)), "io.invalidate@9", "did not offer")
    holds("io.invalidate", session(read(1), write(512), completion(1, invalidate = KEY)))

def test_failures():
    breaks(session(read(1), completion(1, 0x281)), "io.device-error@9", "UNRECOVERED_READ_ERROR")
    breaks(session(read(1), completion(1, 0x006)), "io.device-error@9", "INTERNAL_ERROR")
    breaks(session(read(1), completion(1, 0x007)), "io.abort@9", "ABORT_REQUESTED")
    breaks(session(admin(1, 0x08, le(2, 2) + le(5, 2)), completion(1), qid = 0), "io.abort@7", "queue 2")
    breaks(session(read(1), completion(1, 0x080), read(1), completion(1, 0x080)), "io.refused@9", "LBA_OUT_OF_RANGE")
    breaks(session(read(1), completion(1, 0x285)), "io.refused@9", "COMPARE_FAILURE")
    holds("io.device-error", session(admin(1, 0x0c), completion(1, 0x006), qid = 0))

def test_a_protocol_of_your_own_gets_these_rules():
    decoder("testdata/bare.dec")
    decode_as("bare", "bth.service == RC")
    ask = send(HOST, "00010000")
    breaks(bare_session([ask, send(TARGET, "00010002")], port = 9), "io.refused@5", "ended with a failure")
    breaks(idle(bare_session([ask, send(TARGET, "00010001"), ask], port = 9), 40 * s), "io.unanswered@7", "the BARE request")
