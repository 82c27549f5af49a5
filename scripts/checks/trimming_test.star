load("_testing.star", "fired", "raw", "roce")

def write(psn, size = 1024, opcode = "RC_SEND_ONLY", **ip):
    return roce(ip = {"dscp": 26} | ip, bth = {"opcode": opcode, "psn": psn}, payload = unhex("ab" * size))

def trimmed(p, size, **edit):
    """The frame cut to a size and given another DSCP. Its lengths stay, but for the edit."""
    marked = trace(p).edit(1, ip = {"dscp": 11} | edit.pop("ip", {}), **edit)
    return raw(1, marked[0].frame.data[:size])

def outcome(*frames):
    result = verify(".", [write(6)] + list(frames) + [write(7), write(8)])
    return [result.verdict] + fired(result)

WARNED = ["pass", "roce.trimmed@2"]

def test_the_udp_length_stays():
    for size in (60, 64, 128, 256, 1024):
        assert.eq(outcome(trimmed(write(7), size, ip = {"total_length": size - 14})), WARNED, str(size))

def test_the_ip_length_is_the_round_one():
    assert.eq(outcome(trimmed(write(7), 1038, ip = {"total_length": 1024})), WARNED)

def test_both_lengths_are_corrected():
    for size in (124, 128, 256):
        assert.eq(outcome(trimmed(write(7), size, ip = {"total_length": size - 14}, udp = {"length": size - 34})), WARNED)

def test_both_lengths_stay():
    cut = [trimmed(write(7), 256), trimmed(write(8, size = 512), 256)]
    result = verify("coverage.star", [write(6)] + cut + [write(7), cut[0]])
    assert.eq(fired(result), ["roce.trimmed@2"])
    assert.contains(result.findings[0].message, "trimmed 3 packets on the way to 192.0.2.2, from 192.0.2.1")
    assert.eq(result.caveats, [])

def test_a_mirrors_cut_is_no_trimming():
    cut = [raw(1, write(psn, dscp = dscp).frame.data[:256]) for psn, dscp in ((6, 26), (7, 11), (8, 26))]
    assert.eq(fired(verify("coverage.star", cut)), [])
    assert.eq(fired(verify("coverage.star", [cut[0], write(7)])), ["roce.short-frame@1"])

def test_a_senders_wrong_length_is_no_trimming():
    constant = roce(udp = {"length": 1048}, payload = unhex("ab" * 200))
    without_icrc = trimmed(write(7), 1078, ip = {"total_length": 1064})
    for p in (constant, without_icrc):
        assert.eq(fired(verify(".", [write(6), p])), ["roce.length@2"])

def test_one_warning_for_each_receiver():
    paths = [(9, 2), (3, 2), (4, 2), (5, 2), (9, 2), (9, 7)]
    whole = [write(7, src = "192.0.2.%d" % src, dst = "192.0.2.%d" % dst) for src, dst in paths]
    result = verify("coverage.star", [trimmed(p, 256, ip = {"total_length": 242}) for p in whole])
    assert.eq([f.message for f in result.findings], [
        "a congested switch trimmed 5 packets on the way to 192.0.2.2, from 192.0.2.9, 192.0.2.3, 192.0.2.4 and others",
        "a congested switch trimmed 1 packet on the way to 192.0.2.7, from 192.0.2.9",
    ])
