load("_testing.star", "fired")
load("_testing_srp.star", "INITIATOR", "TARGET", "be", "read", "send", "write", "zeros", srp_session = "session")

CLIENT, SERVER = INITIATOR, TARGET
NFS, CALLBACK = 100003, 0x40000000
NO_CHUNKS = zeros(12)

def words(*numbers):
    return "".join([be(n, 4) for n in numbers])

def opaque(digits):
    return words(len(digits) // 2) + digits + zeros(-(len(digits) // 2) % 4)

def segment(va, length):
    return words(7, length) + be(va, 8)

def chunks(reads = [], writes = [], reply = None):
    """`reads` holds pairs of a position and a segment, and `writes` the segments of one chunk."""
    listed = "".join([words(1, position) + piece for position, piece in reads]) + words(0)
    listed += (words(1, len(writes)) + "".join(writes) if writes else "") + words(0)
    return listed + (words(1, 1) + reply if reply else words(0))

def rpc_call(xid, procedure, arguments = "", program = NFS, version = 3, credential = zeros(8)):
    return words(xid, 0, 2, program, version, procedure) + credential + zeros(8) + arguments

def rpc_reply(xid, results = "", accept = 0):
    return words(xid, 1, 0, 0, 0, accept) + results

def message(side, xid, body, lists = NO_CHUNKS, credits = 8):
    return send(side, words(xid, 1, credits, 0 if body else 1) + lists + body)

def call(xid, procedure = 0, arguments = "", lists = NO_CHUNKS, **header):
    return message(CLIENT, xid, rpc_call(xid, procedure, arguments, **header), lists)

def reply(xid, results = "", lists = NO_CHUNKS, credits = 8, accept = 0):
    return message(SERVER, xid, rpc_reply(xid, results, accept), lists, credits)

def session(*steps):
    """A handshake with buffers of 1 KB in frames 1 and 2. Step n starts at frame 2n + 1."""
    stated = "f6ab0e18" + "01010000"
    request = {"service_id": 0x1060000 + 20049, "private_data": unhex("0040" + zeros(34) + stated + zeros(48))}
    return srp_session(*steps).edit(1, cm_req = request).edit(2, cm_rep = {"private_data": unhex(stated + zeros(188))})

def breaks(t, finding, says):
    result = verify("nfs.star", t)
    assert.eq(fired(result), [finding])
    assert.contains(result.findings[0].message, says)

def holds(id, t):
    result = verify("nfs.star", t)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")
    assert.eq([f.message for f in verify("io.star", t).findings if f.severity != "info"], [])

def listed(t, template = "{io.name} {io.offset} {io.outcome} {io.failed} {io.bytes:dec}"):
    return verify(script("on('io', lambda p: print(p.format(%r)))" % template), t).printed.splitlines()

HANDLE = opaque("0102030405")
PING = [call(99), reply(99)]

def read3(count):
    return HANDLE + be(4096, 8) + words(count)

def write3(count, length = None):
    return read3(count) + words(2, length or count)

def was_read3(count, length = None):
    return words(0, 0, count, 1, length or count)

def was_written3(count):
    return words(0, 0, 0, count, 2) + zeros(8)

def compound(*ops):
    return opaque("") + words(2, len(ops)) + "".join(ops)

def results(*ops, status = 0):
    return words(status) + opaque("") + words(len(ops)) + "".join(ops)

PUTFH, GETATTR = words(22) + HANDLE, words(9, 1, 0x10)

def write4(count, data = ""):
    return words(38) + zeros(16) + be(512, 8) + words(2, count) + data

def was_written4(count):
    return results(words(22, 0), words(38, 0, count, 2) + zeros(8))

def test_message():
    breaks(session(send(CLIENT, words(1, 1, 8, 0, 1, 0))), "nfs.message@3", "runs past")
    breaks(session(send(CLIENT, words(1, 1, 8, 5))), "nfs.message@3", "unknown type 5")
    breaks(session(message(CLIENT, 1, words(1, 2))), "nfs.message@3", "expected CALL or REPLY")
    breaks(session(message(CLIENT, 1, rpc_call(2, 0)), reply(1)), "nfs.message@3", "the call has XID 0x00000002")
    breaks(session(call(1), message(SERVER, 1, "")), "nfs.message@5", "no chunk")
    breaks(session(call(1), reply(1, credits = 0)), "nfs.message@5", "no credit")
    breaks(session(call(1, lists = chunks([(2, segment(0, 8))]))), "nfs.message@3", "no multiple of 4")
    breaks(session(call(1, 6, read3(8)), reply(1, was_read3(8) + zeros(4))), "nfs.message@3", "nfs3_reply.data runs past")
    holds("nfs.message", session(*PING))

def test_transport_error():
    breaks(session(call(1), send(SERVER, words(1, 1, 8, 4, 2))), "nfs.transport-error@5", "ERR_CHUNK")
    breaks(session(call(1), send(SERVER, words(1, 1, 8, 4, 1, 2, 2))), "nfs.transport-error@5", "ERR_VERS")
    holds("nfs.transport-error", session(send(CLIENT, words(1, 2, 8, 0, 5)), send(SERVER, words(1, 2, 8, 4, 1, 1, 1)), *PING))

def test_agreed():
    def writing(count):
        return session(call(1, 7, write3(count) + zeros(count)), reply(1, was_written3(count)))

    breaks(writing(928), "nfs.agreed@3", "1028 bytes, and its receiver stated room for 1024")
    holds("nfs.agreed", writing(924))

def test_count():
    def reading(results, returned):
        offer, used = chunks(writes = [segment(0, 16)]), chunks(writes = [segment(0, returned)])
        return session(call(1, 6, read3(10), offer), write(0, returned), reply(1, results, used))

    def writing(offered, done):
        lists = chunks([(112, segment(0, offered))])
        asked = call(1, 1, compound(PUTFH, write4(10), GETATTR), lists, version = 4)
        return session(asked, read(0, offered), reply(1, was_written4(done)))

    breaks(reading(was_read3(12), 12), "nfs.count@7", "counts 12 bytes, and the call asks for 10")
    breaks(reading(was_read3(10), 8), "nfs.count@7", "its Write chunk has 8")
    breaks(reading(was_read3(6), 16), "nfs.count@7", "its Write chunk has 16")
    breaks(reading(was_read3(10, 9), 10), "nfs.count@7", "its data has 9")
    breaks(writing(8, 8), "nfs.count@7", "its Read chunk has 8")
    breaks(writing(10, 11), "nfs.count@7", "the call asks for 10")
    breaks(session(call(1, 7, write3(8, 4) + zeros(4)), reply(1, was_written3(4))), "nfs.count@5", "its data has 4")
    for t in (reading(was_read3(10), 10), reading(was_read3(10), 12), reading(was_read3(3), 3), writing(10, 10), writing(12, 5)):
        holds("nfs.count", t)

def test_a_call_and_a_reply_that_lie_in_chunks():
    asked, answer = rpc_call(1, 1, compound(PUTFH, write4(5, zeros(8))), version = 4), rpc_reply(1, was_written4(5))
    length = len(asked) // 2
    t = session(
        message(CLIENT, 1, "", chunks([(0, segment(0, 40)), (0, segment(1000, length - 40))], reply = segment(5000, 400))),
        read(0, asked[:80]),
        read(1000, asked[80:]),
        write(5000, answer),
        message(SERVER, 1, "", chunks(reply = segment(5000, len(answer) // 2))),
    )
    holds("nfs.count", t)
    for view in (t, t.drop(1, 2)):
        assert.eq(listed(view, "{io.name} {io.offset} {io.outcome} {nfs4_reply.count:dec}"), ["WRITE 512 OK 5"])

def test_the_servers_own_calls_are_left_alone():
    back = [
        message(SERVER, 1, rpc_call(1, 1, zeros(16), CALLBACK, 1), credits = 1),
        message(CLIENT, 1, rpc_reply(1, zeros(12)), credits = 1),
    ]
    t = session(*(back + PING + [call(1)] + back + [call(2), call(3), reply(3), reply(2), reply(1)]))
    holds("nfs.message", t)
    for view in (t, t.drop(1, 2)):
        assert.eq(listed(view, "{io.tag:dec} {io.answered}"), ["99 1", "3 1", "2 1", "1 1"])

def test_gss():
    def gss(service):
        return words(6) + opaque(words(1, 0, 5, service) + opaque("abcdef"))

    def signed(data):
        return opaque(words(5) + data) + opaque(zeros(28))

    t = session(
        call(1, 0, opaque("ff" * 9), credential = gss(2)),
        reply(1, "ff" * 8),
        call(2, 6, read3(4), credential = gss(1)),
        reply(2, was_read3(4) + zeros(4)),
        call(3, 6, signed(read3(4)), credential = gss(2)),
        reply(3, signed(words(70, 0))),
        call(4, 6, opaque("ff" * 40), credential = gss(3)),
        reply(4, opaque("ff" * 40)),
    )
    holds("nfs.message", t)
    assert.eq(listed(t), ["NULL (absent) SUCCESS 0 0", "READ 4096 OK 0 4", "READ 4096 STALE 1 0", "READ (absent) SUCCESS (absent) 0"])

def test_other_programs_and_probes():
    t = session(call(1, 7, "ff" * 8, program = 300000), reply(1, "ff" * 4), call(2, 1, program = 400122), reply(2, accept = 1))
    holds("nfs.message", t)
    assert.eq(listed(t, "{io.name}: {io.outcome} {io.failed}"), ["300000 procedure 7: SUCCESS 0", "LOCALIO procedure 1: PROG_UNAVAIL 1"])

def test_an_operation_that_is_not_laid_out_ends_the_list():
    t = session(call(1, 1, compound(PUTFH, words(9999, 38), write4(99)), version = 4), reply(1, results(words(10044, 10044), status = 10044)))
    holds("nfs.message", t)
    assert.eq(listed(t, "{nfs4_op.opcode} {io.outcome}"), ["PUTFH,9999 OP_ILLEGAL"])
