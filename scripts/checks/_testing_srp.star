"""SRP sessions for the tests, laid out byte by byte."""

INITIATOR, TARGET = 0, 1
_QP, _START = (0x11, 0x22), (100, 5000)

def be(n, length):
    """A number as big-endian hex digits."""
    return hex(n % (1 << 8 * length), width = 2 * length)[2:]

def zeros(n):
    return "00" * n

def descriptor(va, length, key = 7):
    return be(va, 8) + be(key, 4) + be(length, 4)

def table(va, total, *listed, entries = None):
    """An indirect buffer, whose table has `entries` descriptors."""
    return descriptor(va, 16 * (entries or len(listed))) + be(total, 4) + "".join(listed)

def send(side, digits):
    return ("send", side, digits)

def command(tag, formats = 0, buffers = "", counts = (0, 0), cdb = "28", lun = 0):
    head = "02" + zeros(4) + be(formats, 1) + be(counts[0], 1) + be(counts[1], 1) + be(tag, 8) + zeros(4) + be(lun << 48, 8) + zeros(4)
    return send(INITIATOR, head + (cdb + zeros(16))[:32] + buffers)

def manage(tag, function, task = 0):
    return send(INITIATOR, "01" + zeros(7) + be(tag, 8) + zeros(14) + be(function, 1) + "00" + be(task, 8) + zeros(8))

def response(tag, delta = 1, status = 0, under = 0, sense = "", code = None, sense_length = None):
    flags = (0x20 if under else 0) | (2 if sense else 0) | (0 if code == None else 1)
    data = "" if code == None else be(code, 4)
    lengths = be(sense_length or len(sense) // 2, 4) + be(len(data) // 2, 4)
    return send(TARGET, "c1000000" + be(delta, 4) + be(tag, 8) + "0000" + be(flags, 1) + be(status, 1) + zeros(4) + be(under, 4) + lengths + data + sense)

def short_unit(type, value = 0, tag = 0):
    """A logout, a credit request, or the answer to one."""
    return send(TARGET if type >= 0x80 else INITIATOR, be(type, 1) + zeros(3) + be(value, 4) + be(tag, 8))

def write(va, data, key = 7):
    """The data is hex digits, or a count of zeros."""
    return ("write", TARGET, zeros(data) if type(data) == "int" else data, va, key)

def read(va, data, key = 7):
    return ("read",) + write(va, data, key)[1:]

def _from(side, **headers):
    return packet(lrh = {"slid": 1 + side, "dlid": 2 - side}, **headers)

def _cm(side, **attribute):
    return _from(side, bth = {"opcode": "UD_SEND_ONLY", "dest_qp": 1}, deth = {"q_key": 0x80010000, "src_qp": 1}, **attribute)

def _private(digits, length):
    return unhex((digits + zeros(length))[:2 * length])

def login(asked = 260):
    data = zeros(8) + be(9, 8) + be(asked, 4) + zeros(4) + "0006" + "8000" + be(56, 2) + zeros(2) + "11" * 16 + "22" * 16
    return _cm(INITIATOR, cm_req = {
        "local_comm_id": 1,
        "service_id": 0x0002c90300001234,
        "local_qpn": _QP[0],
        "starting_psn": _START[1],
        "path_mtu": 5,
        "responder_resources": 4,
        "private_data": _private(data, 92),
    })

def accept(limit = 8, tag = 9, granted = 260):
    data = "c0000000" + be(limit, 4) + be(tag, 8) + be(granted, 4) + be(132, 4) + "000680"
    ids = {"local_comm_id": 2, "remote_comm_id": 1}
    return _cm(TARGET, cm_rep = ids | {"local_qpn": _QP[1], "starting_psn": _START[0], "private_data": _private(data, 196)})

def reject(tag = 9, reason = 0x10002):
    data = _private("c2000000" + be(reason, 4) + be(tag, 8), 148)
    return _cm(TARGET, cm_rej = {"remote_comm_id": 1, "reason": 28, "private_data": data})

def disconnect(side):
    return _cm(side, cm_dreq = {"local_comm_id": 1 + side, "remote_comm_id": 2 - side, "remote_qpn": _QP[1 - side]})

def session(*steps, limit = 8):
    """A login in frames 1 and 2, and then two frames for each step: step n starts at frame 2n + 1."""
    packets, psns = [login(), accept(limit)], list(_START)
    for step in steps:
        op, side, data = step[0], step[1], unhex(step[2])
        to, back = {"dest_qp": _QP[1 - side], "psn": psns[side], "ack_req": 1}, {"dest_qp": _QP[side], "psn": psns[side]}
        psns[side] += 1
        aeth = {"kind": "ACK", "msn": psns[side] - _START[side]}
        ack = _from(1 - side, bth = back | {"opcode": "RC_ACKNOWLEDGE"}, aeth = aeth)
        reth = {"va": step[3], "r_key": step[4], "dma_length": len(data)} if op != "send" else None
        if op == "send":
            packets += [_from(side, bth = to | {"opcode": "RC_SEND_ONLY"}, payload = data), ack]
        elif op == "write":
            packets += [_from(side, bth = to | {"opcode": "RC_RDMA_WRITE_ONLY"}, reth = reth, payload = data), ack]
        else:
            packets.append(_from(side, bth = to | {"opcode": "RC_RDMA_READ_REQUEST"}, reth = reth))
            packets.append(_from(1 - side, bth = back | {"opcode": "RC_RDMA_READ_RESPONSE_ONLY"}, aeth = aeth, payload = data))
    return trace(packets, gap = 10 * us)
