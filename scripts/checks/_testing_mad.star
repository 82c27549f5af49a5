"""Management datagrams for the tests of the checks. LID 8 asks, and LID 1 answers."""

load("_testing.star", "fired")

def request(mgmt_class, method, attr_id, mad = {}, lrh = {}, **headers):
    common = {"mgmt_class": mgmt_class, "method": method, "attr_id": attr_id, "tid": 7}
    return packet(lrh = {"slid": 8, "dlid": 1} | lrh, mad = common | mad, **headers)

def reply(mgmt_class, method, attr_id, lrh = {}, **headers):
    return request(mgmt_class, method, attr_id, lrh = {"slid": 1, "dlid": 8} | lrh, **headers)

def get(tid = 7, **changes):
    """A query for NodeInfo."""
    return request(0x01, "GET", 0x11, mad = {"tid": tid}, **changes)

def got(tid = 7, status = 0, **changes):
    """Its answer."""
    return reply(0x01, "GET_RESP", 0x11, mad = {"tid": tid, "status": status}, **changes)

def query():
    """Asks the SA for a table of 8-byte LinkRecords."""
    return request(0x03, "GET_TABLE", 0x20)

def segment(number, length = 0, last = 0, first = None, attr_offset = 1, sm_key = 0):
    """A segment of that table."""
    flags = {"active": 1, "type": "DATA", "first": number == 1 if first == None else first, "last": last}
    return reply(
        0x03,
        "GET_TABLE_RESP",
        0x20,
        rmpp = flags | {"segment": number, "payload_length": length},
        sa_header = {"attr_offset": attr_offset, "sm_key": sm_key},
    )

def ack(number, window, psn = 0):
    fields = {"active": 1, "type": "ACK", "segment": number, "new_window_last": window}
    return request(0x03, "GET_TABLE", 0x20, bth = {"psn": psn}, rmpp = fields)

def table():
    """A legal transfer of 51 records."""
    return trace([query(), segment(1, 468), ack(1, 65), segment(2), segment(3, 28, last = 1), ack(3, 65)])

def directed(path, method = "GET", attr_id = 0x11, mad = {}, **headers):
    """An SMP on the first link of a path of ports."""
    route = {"hop_count": len(path), "hop_pointer": 1, "direction": method == "GET_RESP"}
    permissive = {"slid": 0xffff, "dlid": 0xffff}
    paths = {"initial_path": [0] + path}
    return request(0x81, method, attr_id, mad = route | mad, lrh = permissive, smp_route = paths, **headers)

def severities(frames, **capture):
    """Lists the findings as "severity rule@frame", given what is stated of the capture."""
    return ["%s %s@%d" % (f.severity, f.rule, f.frame) for f in verify(".", frames, capture = capture).findings]

def warns_unless_exact(expected, frames, says):
    """Asserts that the one finding is a warning, and an error in an exact capture."""
    finds(expected, frames, says)
    assert.eq(severities(frames), ["warning " + expected])
    assert.eq(severities(frames, exact = True), ["error " + expected])

def finds(expected, frames, says, **params):
    """Asserts that the checks make one finding, given as "rule@frame", in these words."""
    result = verify(".", frames, params = params)
    assert.eq(fired(result), [expected])
    assert.contains(result.findings[0].message, says)

def passes(id, frames, **params):
    """Asserts that a rule judges the frames, and that no check objects."""
    result = verify(".", frames, params = params)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].exercised, 0, id + " judged nothing")

def cannot_tell(id, frames):
    """Asserts that a rule counts something as unknown, and that no check objects."""
    result = verify(".", frames)
    assert.eq(fired(result), [])
    assert.gt(result.rules[id].unknown, 0, id + " had no doubt")
