"""Exchanges for the tests of connections. QP 0x11 at host 1 asks, and QP 0x22 at host 2 answers.

An exchange is a list of steps: packets as made here, pauses in nanoseconds, and lists of steps.
"""

load("_testing.star", "fired")

ASKER, ANSWERER = 0x11, 0x22
MTU, ADDRESS, KEY = 1024, 0x10000, 0x77
SEQUENCE, INVALID_REQUEST, REMOTE_ACCESS, REMOTE_OPERATION = 0x60, 0x61, 0x62, 0x63

def _step(sender, operation, psn, size, qp, bth = {}, **headers):
    fields = {"psn": psn & 0xffffff, "dest_qp": qp, "p_key": 0xffff} | bth
    payload = {"payload": unhex("5a" * size) or None}
    return struct(sender = sender, operation = operation, bth = fields, headers = payload | headers)

def request(operation, psn, size = 0, qp = ANSWERER, **headers):
    return _step(1, operation, psn, size, qp, **headers)

def response(operation, psn, size = 0, qp = ASKER, **headers):
    return _step(2, operation, psn, size, qp, **headers)

def send(psn, part = "ONLY", size = None, **changes):
    if size == None:
        size = MTU if part in ("FIRST", "MIDDLE") else 8
    return request("SEND_" + part, psn, size, **changes)

def sends(*psns, **changes):
    return [send(psn, **changes) for psn in psns]

def _reth(length, va = ADDRESS, r_key = KEY):
    return {"va": va, "r_key": r_key, "dma_length": length}

def write(psn, part, size = MTU, length = None, va = ADDRESS):
    """A packet of a write, of which the first needs the DMA length."""
    return request("RDMA_WRITE_" + part, psn, size, reth = None if length == None else _reth(length, va))

def read(psn, length, **changes):
    return request("RDMA_READ_REQUEST", psn, reth = _reth(length, **changes))

def atomic(psn, va = ADDRESS):
    return request("FETCH_ADD", psn, atomic_eth = {"va": va, "r_key": KEY})

def ack(psn, msn = None, syndrome = 0x1f, **changes):
    """Unless told, the MSN is the PSN, which suits messages of one packet."""
    return response("ACKNOWLEDGE", psn, aeth = {"syndrome": syndrome, "msn": (psn if msn == None else msn) & 0xffffff}, **changes)

def nak(psn, syndrome = SEQUENCE):
    return ack(psn, psn - 1, syndrome)

def rnr_nak(psn, timer = 20):
    """The timer code 20 is 10.24 ms."""
    return nak(psn, 0x20 | timer)

def data(psn, part, size = MTU, syndrome = 0x1f):
    """A read response."""
    return response("RDMA_READ_RESPONSE_" + part, psn, size, aeth = None if part == "MIDDLE" else {"syndrome": syndrome})

def result(psn, original):
    """An atomic's response."""
    return response("ATOMIC_ACKNOWLEDGE", psn, aeth = {"syndrome": 0x1f, "msn": psn}, atomic_ack_eth = {"original": original})

def _cm(sender, tid, **message):
    mad = {"mgmt_class": "CM", "method": "SEND", "tid": tid}
    return struct(sender = sender, operation = None, bth = {"p_key": 0xffff}, headers = message | {"mad": mad, "deth": {"q_key": 0x80010000, "src_qp": 1}})

def _ids(sender, number):
    return {"local_comm_id": 2 * number + sender, "remote_comm_id": 2 * number + 3 - sender}

def handshake(psn = 10, reads = 4, retries = 7, timeout = 14, number = 1, req = {}, rep = {}):
    """Three frames that connect the two. The timeout code 14 is 67.1 ms. `req` and `rep` change those messages."""
    path = {"local_ack_timeout": timeout, "local_lid": 1, "remote_lid": 2}
    usual_req = {
        "local_comm_id": 2 * number + 1,
        "local_qpn": ASKER,
        "starting_psn": 5000,
        "path_mtu": 3,
        "retry_count": retries,
        "rnr_retry_count": 7,
        "primary": path,
        "remote_cm_response_timeout": 20,
        "local_cm_response_timeout": 20,
        "responder_resources": 16,
        "initiator_depth": reads,
    }
    usual_rep = {
        "local_qpn": ANSWERER,
        "starting_psn": psn,
        "responder_resources": reads,
        "initiator_depth": 16,
        "rnr_retry_count": 7,
    }
    return [
        _cm(1, number, cm_req = usual_req | req),
        _cm(2, number, cm_rep = _ids(2, number) | usual_rep | rep),
        _cm(1, number, cm_rtu = _ids(1, number)),
    ]

def teardown():
    """Two frames that end the first handshake's connection."""
    return [_cm(1, 100, cm_dreq = _ids(1, 1) | {"remote_qpn": ANSWERER}), _cm(2, 100, cm_drep = _ids(2, 1))]

def idle(time):
    """A pause, and a frame of other traffic to show that the capture went on."""
    return [time, struct(sender = 1, operation = None, bth = None, headers = {"udp": {"dst_port": 9}})]

# Four frames that pair the two beyond doubt, with no handshake. PSN 10 comes next.
PAIRED = [send(8), ack(8), send(9), ack(9)]

def exchange(steps, service = "RC", native = False):
    """Lays the steps out 1 us apart. Each frame has an IP ID of its own, so none is a mirror's copy."""
    packets, time, waiting = [], 0, list(steps)
    while waiting:
        step = waiting.pop(0)
        if type(step) == "list":
            waiting = step + waiting
        elif type(step) == "int":
            time += step
        else:
            source, destination = step.sender, 3 - step.sender
            carrier = {"ip": {"src": "192.0.2.%d" % source, "dst": "192.0.2.%d" % destination, "id": len(packets) + 1}}
            if native and step.bth:
                carrier = {"lrh": {"slid": source, "dlid": destination}}
            bth = {"opcode": service + "_" + step.operation} | step.bth if step.operation else step.bth
            packets.append(packet(time = time, bth = bth, **(carrier | step.headers)))
            time += 1 * us
    return trace(packets)

def run(*steps, service = "RC", native = False, **options):
    """What all the checks make of an exchange. The options are those of verify."""
    return verify(".", exchange(steps, service, native), **options)

def finds_all(expected, result):
    """Asserts that these are the findings, each given as "rule@frame"."""
    assert.eq(fired(result), sorted(expected))
