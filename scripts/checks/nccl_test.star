load("_testing.star", "fired")

SIZE = 4096
BASE = 0x7f1200000000

def le(value, size):
    return "".join([hex(value >> 8 * i & 0xff, width = 2)[2:] for i in range(size)])

def element(release, addr, key, idx, nreqs = 1, size = SIZE):
    """One ncclIbSendFifo, in hex."""
    size_bytes, keys, gap, length = {18: (4, 1, 0, 32), 20: (4, 2, 4, 64), 25: (8, 4, 0, 64), 30: (8, 8, 0, 64)}[release]
    text = le(addr, 8) + le(size, size_bytes) + le(key, 4 * keys) + le(nreqs, 4) + le(3, 4) + le(0, gap) + le(idx, 8)
    return text + "00" * (length - len(text) // 2)

def job():
    return state(frames = [], time = 0, psn = {}, msn = {})

def end(host, qp):
    return struct(host = "10.0.0.%d" % host, qp = qp)

def put(j, source, to, opcode, psn, **headers):
    ip = {"src": source.host, "dst": to.host, "id": len(j.frames) + 1}
    bth = {"opcode": "RC_" + opcode, "dest_qp": to.qp, "psn": psn, "ack_req": opcode != "ACKNOWLEDGE"}
    j.frames.append(packet(time = j.time, ip = ip, bth = bth, **headers))
    j.time += 1 * us

def write(j, source, to, addr, key, data, immediate = False):
    psn = j.psn.get(to, 0)
    j.psn[to] = psn + 1
    reth = {"va": addr, "r_key": key, "dma_length": len(data) // 2}
    opcode = "RDMA_WRITE_ONLY" + ("_WITH_IMMEDIATE" if immediate else "")
    put(j, source, to, opcode, psn, reth = reth, payload = unhex(data) or None)

def ack(j, source, to):
    put(j, source, to, "ACKNOWLEDGE", j.psn[source] - 1, aeth = {"syndrome": 0x1f, "msn": j.psn[source]})

def channel(number, sender = 1, receiver = 2, key = None):
    return struct(
        sender = end(sender, 0x100 + number),
        receiver = end(receiver, 0x200 + number * 5 % 16),
        addr = BASE + number * 0x100000,
        key = key or 0x70 + number,
    )

def address(c, idx):
    return c.addr + idx % 4 * SIZE

def grant(j, c, idx, release = 20):
    write(j, c.receiver, c.sender, 0x9000 + 512 * idx, 0x50, element(release, address(c, idx), c.key, idx))

def granted(j, c):
    ack(j, c.sender, c.receiver)

def send(j, c, idx):
    write(j, c.sender, c.receiver, address(c, idx), c.key, "5a" * 256, immediate = True)

def received(j, c):
    ack(j, c.receiver, c.sender)

def rounds(j, channels, count, release = 20):
    """Runs the channels in step."""
    for idx in range(1, count + 1):
        for step in (lambda j, c: grant(j, c, idx, release), granted, lambda j, c: send(j, c, idx), received):
            for c in channels:
                step(j, c)

def finish(j, silence = 0):
    return trace(j.frames + [packet(time = j.time + silence, udp = {"dst_port": 9})])

def pairs(t):
    return {p.conn.dest_qp: p.conn.src_qp for p in t.select("immdt && known(conn.src_qp)")}

def waits(t):
    return [(x.grant_wait, x.data_wait, x.wire_time) for x in [p.nccl_transfer for p in t.select("nccl_transfer")]]

def test_the_grants_of_each_release_are_read():
    for release, name in {18: "V2_18", 20: "V2_20", 25: "V2_25", 30: "V2_30"}.items():
        for nreqs in (1, 2, 8):
            j, c = job(), channel(0)
            data = "".join([element(release, BASE + i * SIZE, 0x71e2, 512, nreqs) for i in range(nreqs)])
            write(j, c.receiver, c.sender, 0x9000, 0x50, data)
            found = finish(j).select("nccl_cts.release == " + name)
            read = [(g.addr, g.size, g.rkeys[0], g.nreqs, g.tag, g.idx) for g in found[0].nccl_cts]
            assert.eq(read, [(BASE + i * SIZE, SIZE, 0x71e2, nreqs, 3, 512) for i in range(nreqs)])

def test_other_writes_are_no_grants():
    j, c = job(), channel(0)
    others = ["00" * 64, "01" * 64, "01000000" * 16, "0100000000000000" * 8, "00" * 32, "01000000" * 8, "02000000" * 16]
    for release in (18, 20, 25, 30):
        others += [element(release, 0, 7, 1), element(release, BASE, 0, 1), element(release, BASE, 7, 0)]
        others += [element(release, BASE, 7, 1, nreqs = 2), element(release, BASE, 7, 1)[:-2] + "01"]
    for data in others:
        write(j, c.receiver, c.sender, 0x9000, 0x50, data)
    write(j, c.receiver, c.sender, 0x9000, 0x50, element(20, BASE, 7, 1), immediate = True)
    assert.eq([p.frame.number for p in finish(j).select("nccl_cts")], [])

def test_grants_pair_channels_that_run_in_step():
    channels = [channel(n, key = 0x70) for n in range(4)]
    for release in (18, 20, 25, 30):
        j = job()
        rounds(j, channels, 2, release)
        for t in (finish(j), finish(j).snap(128)):
            assert.eq(pairs(t), {c.receiver.qp: c.sender.qp for c in channels})
            assert.eq(len(t.select("msg.status == OK")), 16)
            assert.eq(len(t.select("nccl_transfer.state == DONE")), 8)
            assert.eq(fired(verify(".", t)), [])

def test_a_buffer_that_several_offer_pairs_none():
    j = job()
    rounds(j, [struct(sender = c.sender, receiver = c.receiver, addr = BASE, key = 7) for c in [channel(n) for n in range(3)]], 3)
    assert.eq(pairs(finish(j)), {})

def test_a_queue_pair_that_only_carries_data_is_not_paired_with_the_grants():
    j, c = job(), channel(0)
    other = struct(sender = end(1, 0x180), receiver = end(2, 0x280), addr = c.addr, key = c.key)
    for idx, carrier in enumerate([other, c, other, c], 1):
        grant(j, c, idx)
        granted(j, c)
        send(j, carrier, idx)
        received(j, carrier)
    t = finish(j)
    assert.eq(pairs(t), {c.receiver.qp: c.sender.qp, 0x280: 0x180})
    assert.eq([p.nccl_channel.transfers for p in t.select("nccl_channel")], [4])

def test_each_wait_goes_to_whoever_was_late():
    j, c = job(), channel(0)
    for idx, (receiver, sender, wire) in enumerate([(0, 0, 0), (500, 0, 0), (0, 500, 0), (0, 0, 500)], 1):
        j.time += receiver * us
        grant(j, c, idx)
        granted(j, c)
        j.time += sender * us
        send(j, c, idx)
        j.time += wire * us
        received(j, c)
    assert.eq(waits(finish(j)), [(None, 2000, 1000), (502000, 2000, 1000), (2000, 502000, 1000), (2000, 2000, 501000)])

def test_an_immediate_of_its_own_ends_the_transfer():
    j, c = job(), channel(0)
    grant(j, c, 1)
    granted(j, c)
    for offset in (0, 256):
        write(j, c.sender, c.receiver, address(c, 1) + offset, c.key, "5a" * 256)
    write(j, c.sender, c.receiver, 0, 0, "", immediate = True)
    received(j, c)
    t = finish(j)
    assert.eq(waits(t), [(None, 2000, 3000)])
    assert.eq(t.select("nccl_transfer")[0].nccl_transfer.bytes, 512)

def stalled_ring():
    """Host 1 stops. Host 2 waits for it, and host 3 for host 2."""
    j, ring = job(), [channel(0, 1, 2), channel(1, 2, 3), channel(2, 3, 1)]
    rounds(j, ring, 2)
    for c in ring[:2]:
        for idx in (3, 4):
            grant(j, c, idx)
            granted(j, c)
    return j

def test_a_hang_says_who_owes_what():
    result = verify(".", finish(stalled_ring(), 5 * s))
    assert.eq(fired(result), ["nccl.hang@25", "nccl.hang@29"])
    first, second = [f.message for f in result.findings]
    assert.contains(first, "10.0.0.1 has owed 10.0.0.2 data for 5 s: 2 grants on 1 channel, the oldest number 3")
    assert.contains(first, "10.0.0.1 waits for nobody in the capture, and also owes 10.0.0.3 the next grant")
    assert.contains(second, "10.0.0.2 itself waits for data from 10.0.0.1")

def test_a_missing_ack_is_owed_by_the_receiver():
    j, c = job(), channel(0)
    rounds(j, [c], 2)
    grant(j, c, 3)
    granted(j, c)
    send(j, c, 3)
    assert.contains(verify("nccl.star", finish(j, 5 * s)).findings[0].message, "10.0.0.2 has owed 10.0.0.1 an ACK")

def test_a_capture_that_ends_early_and_a_job_that_is_over_are_no_hang():
    assert.eq(fired(verify(".", finish(stalled_ring(), 10 * ms))), [])
    j = job()
    rounds(j, [channel(0)], 3)
    result = verify(".", finish(j, 60 * s))
    assert.eq(fired(result), [])
    assert.eq(result.rules["nccl.hang"].exercised, 1)

def test_data_that_the_capture_missed_is_no_hang():
    for lost in (3, 6):
        j, c = job(), channel(0)
        rounds(j, [c], 6)
        j.frames.pop(4 * lost - 2)
        assert.eq(fired(verify("nccl.star", finish(j, 5 * s))), [])
    j = stalled_ring()
    j.frames = [p for p in j.frames if p.ip.src == "10.0.0.2" and p.ip.dst == "10.0.0.1"]
    result = verify("nccl.star", finish(j, 5 * s))
    assert.eq((fired(result), result.rules["nccl.hang"].unknown), ([], 1))

def test_data_that_is_recorded_before_its_grant_is_no_hang():
    j, c = job(), channel(0)
    rounds(j, [c], 2)
    send(j, c, 3)
    grant(j, c, 3)
    granted(j, c)
    received(j, c)
    assert.eq(fired(verify("nccl.star", finish(j, 5 * s))), [])

def test_a_transfer_that_is_split_over_queue_pairs_is_one():
    j, c = job(), channel(0)
    other = struct(sender = end(1, 0x180), receiver = end(2, 0x280))
    for idx in range(1, 5):
        grant(j, c, idx)
        granted(j, c)
        send(j, c, idx)
        write(j, other.sender, other.receiver, address(c, idx) + 256, c.key, "5a" * 128, immediate = True)
        received(j, c)
        received(j, other)
    transfers = [p.nccl_transfer for p in finish(j).select("nccl_transfer")]
    assert.eq([(x.idx, x.bytes, x.wire_time) for x in transfers], [(idx, 384, 3000) for idx in range(1, 5)])

def test_an_immediate_may_overtake_its_data():
    j, c = job(), channel(0)
    rounds(j, [c], 2)
    grant(j, c, 3)
    granted(j, c)
    for psn, offset in ((4, 512), (3, 256), (2, 0)):
        j.psn[c.receiver] = psn
        write(j, c.sender, c.receiver, address(c, 3) + offset, c.key, "5a" * 256, immediate = psn == 4)
    j.psn[c.receiver] = 5
    received(j, c)
    last = finish(j).select("nccl_transfer.state == DONE")[-1].nccl_transfer
    assert.eq((last.idx, last.bytes, last.wire_time), (3, 768, 3000))

def test_grants_beyond_the_ring_end_the_oldest():
    j, c = job(), channel(0)
    for idx in range(1, 258):
        grant(j, c, idx)
    granted(j, c)
    last = finish(j).select("nccl_channel")[0].nccl_channel
    assert.eq((last.grants, last.open, last.idx), (257, 256, 2))
