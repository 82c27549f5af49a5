"""NVMe over Fabrics sessions for the tests, laid out byte by byte."""

HOST, TARGET = 0, 1
ADDRESS, KEY = 0x1000, 7
_START = (100, 5000)

def le(n, length):
    """A number as little-endian hex digits."""
    return "".join([hex(n >> 8 * i & 0xff, width = 2)[2:] for i in range(length)])

def zeros(n):
    return "00" * n

def text(words, length):
    return ("".join([le(c, 1) for c in words.elem_ords()]) + zeros(length))[:2 * length]

def keyed(length, address = ADDRESS, key = KEY):
    return le(address, 8) + le(length, 3) + le(key, 4) + "4f"

NO_DATA = keyed(0, 0, 0)

def in_capsule(length, type = "01"):
    return zeros(8) + le(length, 4) + zeros(3) + type

def send(side, digits, invalidate = None):
    return struct(op = "send", side = side, digits = digits, invalidate = invalidate)

def command(cid, opcode, arguments = "", sgl = NO_DATA, data = "", nsid = 1):
    return send(HOST, le(opcode, 1) + "40" + le(cid, 2) + le(nsid, 4) + zeros(16) + sgl + (arguments + zeros(24))[:48] + data)

def admin(cid, opcode, arguments = "", sgl = NO_DATA):
    return command(cid, opcode, arguments, sgl, nsid = 0)

def read(cid, sgl = keyed(512), data = ""):
    """A read of block 0x1234."""
    return command(cid, 0x02, le(0x1234, 8), sgl, data)

def flush(cid):
    return command(cid, 0x00)

def completion(cid, status = 0, result = 0, invalidate = None):
    return send(TARGET, le(result, 8) + zeros(4) + le(cid, 2) + le(status << 1, 2), invalidate)

def connect(qid, size = 8, keep_alive = 0, controller = 1, data_offset = 0):
    data = zeros(data_offset + 16) + le(controller if qid else 0xffff, 2) + zeros(238) + text("nqn.disk", 256) + text("nqn.host", 512)
    arguments = zeros(2) + le(qid, 2) + le(size - 1, 2) + zeros(2) + le(keep_alive // ms, 4)
    return command(0, 0x7f, arguments, in_capsule(1024), data, nsid = 1)

def write(data, address = ADDRESS, key = KEY):
    """An RDMA write by the target. The data is hex digits, or a count of zeros."""
    return struct(op = "write", side = TARGET, digits = zeros(data) if type(data) == "int" else data, address = address, key = key)

def fetch(length, address = ADDRESS, key = KEY):
    """An RDMA read by the target."""
    return struct(op = "read", side = TARGET, digits = zeros(length), address = address, key = key)

def _from(side, **headers):
    return packet(lrh = {"slid": 1 + side, "dlid": 2 - side}, **headers)

def _cm(side, qid, **attribute):
    return _from(side, bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 1, "psn": qid}, deth = {"q_key": 0x80010000, "src_qp": 1}, **attribute)

def _qp(side, qid):
    return 0x100 * (1 + side) + qid

def request(qid, port = 4420):
    fields = {
        "local_comm_id": _qp(HOST, qid),
        "service_id": 0x01060000 + port,
        "local_qpn": _qp(HOST, qid),
        "starting_psn": _START[TARGET],
        "path_mtu": 5,
        "responder_resources": 4,
    }
    return _cm(HOST, qid, cm_req = fields, rdma_cm = {"private_data": unhex(zeros(2) + le(qid, 2) + "80007f00")})

def _answer(qid):
    return {"local_comm_id": _qp(TARGET, qid), "remote_comm_id": _qp(HOST, qid)}

def reject(qid, status):
    return _cm(TARGET, qid, cm_rej = _answer(qid) | {"reason": 28, "private_data": unhex(zeros(2) + le(status, 2) + zeros(144))})

def disconnect(qid = 1):
    ids = {"local_comm_id": _qp(HOST, qid), "remote_comm_id": _qp(TARGET, qid), "remote_qpn": _qp(TARGET, qid)}
    return trace([_cm(HOST, qid, cm_dreq = ids)])

def bare_session(steps, qid = 1, port = 4420):
    """A handshake in frames 1 and 2, and then two frames for each step."""
    accept = _answer(qid) | {"local_qpn": _qp(TARGET, qid), "starting_psn": _START[HOST], "initiator_depth": 4}
    packets, psns = [request(qid, port), _cm(TARGET, qid, cm_rep = accept)], list(_START)
    for step in steps:
        side, data = step.side, unhex(step.digits)
        to, back = {"dest_qp": _qp(1 - side, qid), "psn": psns[side], "ack_req": 1}, {"dest_qp": _qp(side, qid), "psn": psns[side]}
        psns[side] += 1
        aeth = {"kind": "ACK", "msn": psns[side] - _START[side]}
        answer = _from(1 - side, bth = back | {"opcode": "RC_ACKNOWLEDGE"}, aeth = aeth)
        reth = {"va": step.address, "r_key": step.key, "dma_length": len(data)} if step.op != "send" else None
        if step.op == "write":
            first = _from(side, bth = to | {"opcode": "RC_RDMA_WRITE_ONLY"}, reth = reth, payload = data)
        elif step.op == "read":
            first = _from(side, bth = to | {"opcode": "RC_RDMA_READ_REQUEST"}, reth = reth)
            answer = _from(1 - side, bth = back | {"opcode": "RC_RDMA_READ_RESPONSE_ONLY"}, aeth = aeth, payload = data)
        elif step.invalidate == None:
            first = _from(side, bth = to | {"opcode": "RC_SEND_ONLY"}, payload = data)
        else:
            first = _from(side, bth = to | {"opcode": 0x17}, ieth = {"r_key": step.invalidate}, payload = data)
        packets += [first, answer]
    return trace(packets, gap = 10 * us)

def session(*steps, qid = 1, port = 4420, **options):
    """A connected queue. Its steps start at frames 7, 9, 11 and so on."""
    return bare_session([connect(qid, **options), completion(0, result = 1)] + list(steps), qid, port)

def later(t, frame, by):
    return t.delay(frame, by, rest = True)

def idle(t, time):
    """The trace goes on for a time, with other traffic."""
    other = trace([_from(HOST, bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 9}, deth = {"src_qp": 9}, payload = b"ping")])
    return later(t + other, len(t) + 1, time)
