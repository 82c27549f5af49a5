"""Packets for the tests of the ready setups."""

def request(opcode, qp = 0x11, **headers):
    return packet(bth = {"opcode": opcode, "dest_qp": qp}, **headers)

def answer(kind, qp = 0x11, **headers):
    return request("RC_ACKNOWLEDGE", qp, aeth = {"kind": kind}, **headers)

SEND = request("RC_SEND_ONLY", payload = b"0123456789abcdef")
WRITE = request("RC_RDMA_WRITE_ONLY", reth = {"dma_length": 4}, payload = b"data")
ACK = answer("ACK")
NAK = answer("NAK")
RNR = answer("RNR_NAK")

def run(setup, packets, **params):
    """Records packets that are 1 ms apart."""
    return record(setup + ".star", trace(packets, gap = 1 * ms), params = params)

def fires_at(setup, packets, **params):
    """Returns the trigger frame, or None."""
    return run(setup, packets, **params).trigger_frame

def windows(result):
    """Returns the first and last source frame of each recording, and how many it holds."""
    return [(r.first_frame, r.last_frame, r.frames) for r in result.recordings]
