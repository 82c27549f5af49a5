decoder("nvme.dec")

HOST = struct(ip = "192.0.2.1", qp = 0x11, first_psn = 100)
CONTROLLER = struct(ip = "192.0.2.2", qp = 0x22, first_psn = 900)

def route(sender):
    return {"src": sender.ip, "dst": peer(sender).ip}

def peer(side):
    return CONTROLLER if side == HOST else HOST

def handshake(port = 4420):
    ids = {"local_comm_id": 1, "remote_comm_id": 2}
    return [
        packet(ip = route(HOST), rdma_cm = {"private_data": unhex("0000 0300 8000 7f00 0100")}, cm_req = {
            "local_comm_id": 1,
            "service_id": 0x01060000 + port,
            "local_qpn": HOST.qp,
            "starting_psn": CONTROLLER.first_psn,
            "path_mtu": 3,
        }),
        packet(ip = route(CONTROLLER), cm_rep = {"local_comm_id": 2, "remote_comm_id": 1, "local_qpn": CONTROLLER.qp, "starting_psn": HOST.first_psn}),
        packet(ip = route(HOST), cm_rtu = ids),
    ]

def exchange(*capsules):
    """Each capsule as a Send and its ACK."""
    sent, packets = {HOST.qp: 0, CONTROLLER.qp: 0}, []
    for sender, data in capsules:
        psn = sender.first_psn + sent[sender.qp]
        sent[sender.qp] += 1
        packets += [
            packet(ip = route(sender), bth = {"opcode": "RC_SEND_ONLY", "dest_qp": peer(sender).qp, "psn": psn, "ack_req": 1}, payload = data),
            packet(ip = route(peer(sender)), bth = {"opcode": "RC_ACKNOWLEDGE", "dest_qp": sender.qp, "psn": psn}, aeth = {"msn": sent[sender.qp]}),
        ]
    return packets

def session(*capsules, gap = 2 * ms):
    """The first capsule is in frame 4, the second in frame 6, and so on."""
    return trace(handshake() + exchange(*capsules), gap = gap)

KEYED = "0010000000000000 001000 78563412 4f"

def command(cid, opcode = "02", sgl = KEYED, data = ""):
    """A command for 8 blocks at LBA 0x1234 of namespace 1."""
    return HOST, unhex("%s 40 0%x00 01000000" % (opcode, cid) + "00" * 16 + sgl + "3412000000000000 0700 0040" + "00" * 12 + data)

def completion(cid, status = "0000"):
    return CONTROLLER, unhex("0000000000000000 0100 0300 0%x00 %s" % (cid, status))

def findings(t, **options):
    return ["%s@%d" % (f.rule, f.frame) for f in verify("nvme.star", t, **options).findings]

def test_the_layouts():
    t = session(command(7), completion(7, "0081"))
    assert.eq((t.frame(1).nvme_cm_req.qid, t.frame(1).nvme_cm_req.host_send_size), (3, 127))
    [read] = t.select("nvme_cmd.io_opcode == READ")
    assert.eq((read.nvme_cmd.cid, read.nvme_blocks.lba, read.nvme_blocks.count, read.nvme_blocks.fua), (7, 0x1234, 8, 1))
    assert.eq((read.nvme_keyed.address, read.nvme_keyed.length, read.nvme_keyed.key), (0x1000, 4096, 0x12345678))
    assert.eq(len(t.select("nvme_cqe.status == LBA_OUT_OF_RANGE && nvme_cqe.do_not_retry && !nvme_cqe.more")), 1)

def test_another_port_needs_decode_as():
    t = trace(handshake(port = 4421) + exchange(command(1), completion(1)))
    assert.eq(t.select("nvme_cmd"), [])
    assert.eq(len(t.select("nvme_cmd || nvme_cqe", decode_as = {"nvme": "bth.dest_qp == 0x22"})), 2)

def test_a_healthy_session_passes():
    result = verify("nvme.star", session(command(1), command(2), completion(2), completion(1), command(1), completion(1)))
    assert.eq((result.verdict, result.findings), ("pass", []))
    assert.eq(result.rules["nvme.stray-completion"].exercised, 3)
    assert.eq(result.histograms["NVMe command latency"].max, 12 * ms)

def test_a_capsule_of_the_wrong_size():
    assert.eq(findings(session((HOST, unhex("00" * 60)))), ["nvme.capsule-size@4"])

def test_data_missing_from_a_capsule():
    def write(length):
        return session(command(1, "01", "0000000000000000 08000000 000000 01", "ab" * length))

    assert.eq(findings(write(8)), [])
    assert.eq(findings(write(8).snap(120)), [])
    assert.eq(findings(write(4)), ["nvme.in-capsule@4"])

def test_a_failed_command_is_noted():
    result = verify("nvme.star", session(command(1), completion(1, "0205")))
    assert.eq(result.verdict, "pass")
    assert.contains(result.findings[0].message, "UNRECOVERED_READ_ERROR")

def test_a_second_completion_is_a_stray():
    assert.eq(findings(session(command(1), completion(1), completion(1), command(2))), ["nvme.stray-completion@8"])
    assert.eq(findings(session(command(1), completion(1), completion(1), command(1), completion(1))), ["nvme.stray-completion@8"])

def test_a_completion_may_be_recorded_early_within_the_skew():
    t = session(completion(1), command(1), command(2), gap = 400 * us)
    assert.eq(findings(t), [])
    assert.eq(findings(t, capture = {"skew": 100 * us}), ["nvme.stray-completion@4"])

def test_no_part_of_a_healthy_session_is_blamed():
    t = session(command(1), command(2), completion(1), completion(2), command(1), completion(1), command(2), completion(2))
    told = {"nvme": "bth.dest_qp in {0x11, 0x22}"}
    for n in range(1, len(t)):
        for part in (t[n:], t[:n], t.drop(n), t.drop(n, n + 1), t.snap(56, frame = n)):
            assert.eq(findings(part, decode_as = told), [], "at frame %d" % n)
