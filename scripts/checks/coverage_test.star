load("_testing.star", "native", "raw", "roce")
load("_testing_story.star", "cannot_tell", "finds")

def sized(payload):
    return roce(payload = unhex("00" * payload))

def ending(p, length):
    """The frame cut to a length, or by a negative one, in a file that calls it whole."""
    return raw(1, p.frame.data[:length])

def outcome(*frames, **capture):
    result = verify("coverage.star", list(frames), capture = capture)
    return [result.verdict] + [f.severity for f in result.findings] + result.caveats

def test_frames_cut_at_one_length_are_the_captures_doing():
    assert.eq(outcome(ending(sized(256), 128), ending(sized(512), 128), sized(8)), ["pass", "payloads cut"])
    assert.eq(outcome(ending(sized(256), 128), ending(sized(256), 128)), ["pass", "payloads cut"])
    assert.eq(outcome(ending(sized(256), 126), ending(sized(72), 126)), ["pass", "payloads cut"])
    assert.eq(outcome(trace([sized(256)]).snap(128)), ["pass", "payloads cut"])

def test_frames_that_each_lack_the_same_bytes_are_the_senders():
    assert.eq(outcome(ending(sized(64), -4), ending(sized(128), -4)), ["fail", "error"])
    assert.eq(outcome(ending(sized(64), -40), ending(sized(128), -40)), ["fail", "error"])
    assert.eq(outcome(ending(sized(64), -4), sized(128)), ["fail", "error"])

def test_rocev1_frames_are_judged_alike():
    whole = [packet(eth = {"type": "ROCE_V1"}, grh = {}, bth = {}, payload = unhex("00" * n)) for n in (64, 128)]
    frames = [ending(p, -4) for p in whole]
    finds("roce.short-frame@1", verify("coverage.star", frames), "the ICRC is left off")

def test_where_both_could_be_it_is_a_warning():
    assert.eq(outcome(ending(sized(64), -4), ending(sized(64), -4)), ["pass", "warning"])
    assert.eq(outcome(ending(sized(256), 128), sized(256)), ["pass", "warning"])

def test_an_exact_capture_cuts_nothing():
    assert.eq(outcome(ending(sized(256), 128), ending(sized(256), 128), exact = True), ["fail", "error"])
    assert.eq(outcome(trace([sized(256)]).snap(128), exact = True), ["inconclusive"])

def test_traffic_that_no_rule_reads_supports_no_pass():
    tunnel = packet(ip = {}, gre = {"protocol": 0x1234})
    for unread in (roce(bth = {"opcode": 0xd3}, payload = None), tunnel, packet(lrh = {}, rwh = {"type": 0x1234})):
        assert.eq(outcome(native(), unread, unread), ["inconclusive"])
        assert.eq(outcome(native(), native(), unread), ["pass", "some packets not judged"])
    assert.eq(outcome(roce(), trace([roce(), roce()]).snap(48))[0], "inconclusive")
    cannot_tell("link.readable", verify("coverage.star", [roce(), tunnel]))

def test_ordinary_traffic_counts_neither_way():
    tcp = packet(eth = {}, ip = {"protocol": "TCP"})
    assert.eq(outcome(roce(), [tcp] * 100, trace([tcp]).snap(34), packet(eth = {"type": "ARP"})), ["pass"])

def vendor(opcode, body, **changes):
    return roce(bth = {"opcode": opcode}, payload = None, transport = {"body": unhex(body)}, **changes)

def ultra(data):
    return packet(eth = {}, ip = {}, udp = {"dst_port": 4793, "data": unhex(data)})

def test_mrc_and_ultra_ethernet_get_no_error_and_no_pass():
    for name, p in (("MRC", vendor(0xca, "00" * 24)), ("Ultra Ethernet", ultra("3800" + "00" * 10))):
        for frames in ([p], [p] + [roce(bth = {"psn": psn}) for psn in range(5)]):
            result = verify(".", frames)
            assert.eq((result.verdict, result.findings), ("inconclusive", []))
            assert.contains(result.reason, "the transport of " + name)

def test_their_nacks_tell_of_trimming():
    for nack in (vendor(0xdd, "000001" + "00" * 17, udp = {"length": 4140}), ultra("500001" + "00" * 13)):
        result = verify(".", [nack])
        assert.eq([f.message for f in result.findings], ["a congested switch trimmed 1 packet on the way to 192.0.2.1, from 192.0.2.2, by its NACKs"])

def test_sflow_samples_show_neither_loss_nor_order():
    def sample(psn, channel):
        data = roce(bth = {"psn": psn}, payload = unhex("00" * 1024)).frame.data
        return raw(1, data[:128], channel = channel, comment = "sFlow sample, 1 in 100")

    result = verify(".", [sample(500, 0), sample(700, 0), sample(90, 1), sample(610, 1), sample(950, 0)])
    assert.eq([f.rule for f in result.findings], ["rc.capture-gap"])
    assert.contains(result.findings[0].message, "1 frame in 100")
    assert.eq(result.verdict, "pass")
    assert.contains(result.caveats, "sampled")

def test_roce_behind_an_extension_header_supports_no_pass():
    inserted = raw(101, unhex("6000000000302b40" + "20" * 32 + "1102040000000000" + "20" * 16 + "c00012b700180000" + "00" * 16))
    assert.eq(outcome(roce(), inserted, inserted), ["inconclusive"])
