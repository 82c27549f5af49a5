"""Packets and assertions that the tests of the checks share."""

def _with(defaults, changes):
    headers = dict(defaults)
    for name, value in changes.items():
        headers[name] = headers.get(name, {}) | value if type(value) == "dict" else value
    return packet(**headers)

_SEND = {"bth": {"opcode": "RC_SEND_ONLY", "p_key": 0xffff, "dest_qp": 0x12, "psn": 7}, "payload": b"abcd"}

def roce(**changes):
    """A legal RoCEv2 send, but for the changes."""
    return _with(_SEND | {"eth": {}, "ip": {"src": "192.0.2.1", "dst": "192.0.2.2"}, "udp": {"dst_port": 4791}}, changes)

def native(**changes):
    """A legal InfiniBand send, but for the changes."""
    return _with(_SEND | {"lrh": {"slid": 1, "dlid": 2}}, changes)

def datagram(make, qp, q_key = 0x80010000, **changes):
    """A UD send from `roce` or `native`, with a payload of a MAD's size."""
    return make(
        bth = {"opcode": "UD_SEND_ONLY", "dest_qp": qp},
        deth = {"q_key": q_key, "src_qp": 1},
        payload = unhex(("01070203" if qp else "01010101") + "00" * 12 + "0001" + "00" * 238),
        **changes
    )

def raw(link_type, data, **record):
    """A frame of exactly these bytes."""
    return packet(frame = {"link_type": link_type, "data": data} | record)

def fired(result):
    """Lists the findings as "rule@frame"."""
    return sorted(["%s@%d" % (f.rule, f.frame) for f in result.findings])

def breaks(id, faulty, says):
    """Asserts that of all the checks one rule objects to a packet, after two legal ones, in these words."""
    result = verify(".", [roce(bth = {"psn": 6}), native(bth = {"psn": 6}), faulty])
    assert.eq(fired(result), [id + "@3"])
    assert.contains(result.findings[0].message, says)

def holds(id, *legal):
    """Asserts that a rule judges each of the packets, and that no check objects."""
    for p in legal:
        result = verify(".", p)
        assert.eq(fired(result), [])
        assert.eq(result.verdict, "pass")
        assert.gt(result.rules[id].exercised, 0, id + " judged nothing")
