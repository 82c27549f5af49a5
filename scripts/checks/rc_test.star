"""Whole exchanges, and how their queue pairs are paired."""

load("_testing_rc.star", "ADDRESS", "ANSWERER", "ASKER", "PAIRED", "ack", "data", "exchange", "finds_all", "handshake", "nak", "read", "request", "response", "run", "send", "sends", "teardown")
load("_testing_story.star", "cannot_tell", "finds", "passes")

# RoCEv2 and native InfiniBand, RC and XRC.
TRANSPORTS = [{"native": native, "service": service} for native in (False, True) for service in ("RC", "XRC")]

def everywhere(expected, *steps):
    for transport in TRANSPORTS:
        finds_all(expected, run(capture = {"mtu": 1024}, *steps, **transport))
        finds_all(expected, run(*steps, **transport))

def senders(steps, **options):
    """The sender's queue pair of each packet."""
    return [p.conn.src_qp for p in exchange(steps).select("conn", **options)]

def test_the_psn_wraps():
    everywhere([], sends(0xfffffe, 0xffffff, 0), ack(0))

def test_a_read_spans_its_responses():
    everywhere([], read(100, 4096), send(104))

def test_an_acknowledged_gap_is_the_captures():
    everywhere(["rc.capture-gap@3"], sends(10, 11, 13), ack(13))

def test_a_loss_before_the_tap():
    everywhere(["rc.psn-gap@3"], sends(10, 11, 13), nak(12), sends(12, 13), ack(13))

def test_a_loss_after_the_tap():
    everywhere(["rc.nak-sequence@5"], sends(10, 11, 12, 13), nak(12), sends(12, 13), ack(13))

def test_a_response_may_be_recorded_before_its_request():
    everywhere([], ack(20), 29 * us, send(20))
    passes("rc.ack-unsent", run(PAIRED, ack(10), 900 * us, send(10), capture = {"lossless": True}))

def test_a_read_is_resumed():
    steps = [read(100, 4096), data(100, "FIRST"), data(101, "MIDDLE"), data(103, "LAST"), read(102, 2048, va = ADDRESS + 2048)]
    everywhere(["rc.read-gap@4"], steps)
    everywhere(["rc.read-gap@4"], steps, data(102, "FIRST"), data(103, "LAST"), send(104), ack(104))
    assert.eq(exchange([steps, send(104)]).select("rc")[-1].rc.expected_psn, 104)

def test_a_loss_across_the_wrap():
    found = run(sends(0xfffffd, 0xfffffe, 1), nak(0xffffff), sends(0xffffff, 0, 1), ack(1))
    finds("rc.psn-gap@3", found, "PSNs 16777215 to 0")

def test_the_msn_wraps():
    passes("rc.msn", run([[send(10 + n), ack(10 + n, 0xfffffd + n)] for n in range(5)]))

def test_a_handshake_pairs_before_any_response():
    for transport in TRANSPORTS:
        first = exchange([handshake(), send(10)], **transport).select("rc")[0]
        assert.true(first.matches("conn.resolved == CM && conn.src_qp == 0x11 && conn.mtu == 1024"), str(transport))

def test_an_inferred_pair_is_provisional_until_a_second_psn_agrees():
    packets = exchange(PAIRED).select("conn")
    assert.eq([p.conn.src_qp for p in packets], [None, ANSWERER, ASKER, ANSWERER])
    assert.eq([p.conn.provisional for p in packets[1:]], [1, 1, 0])

def test_both_ends_may_use_one_qpn_and_the_same_psns():
    steps = [[send(psn, qp = ASKER), ack(psn), response("SEND_ONLY", psn, 8), request("ACKNOWLEDGE", psn, qp = ASKER, aeth = {"msn": psn})] for psn in (10, 11, 12)]
    passes("rc.msn", run(steps))
    assert.eq(senders(steps)[1:], [ASKER] * 11)

def test_a_new_handshake_reuses_the_qpns():
    steps = [handshake(), sends(10, 11), ack(11, 2), teardown(), handshake(number = 2), sends(10, 11, size = 16), ack(11, 2)]
    passes("rc.psn-gap", run(steps))
    assert.eq(len(set([p.conn.id for p in exchange(steps).select("rc")])), 2)

def test_qpns_reused_with_no_handshake_blame_nobody():
    for psn in (8, 0x700000):
        again = [send(psn, size = 16), ack(psn, 1), send(psn + 1), ack(psn + 1, 2)]
        finds("rc.capture-gap@5", run(PAIRED, 2 * s, again), "a new connection")

# Two connections that keep step, so that each ACK fits both.
TWINS = [[send(psn), send(psn, qp = 0x23), ack(psn), ack(psn, qp = 0x12)] for psn in (10, 11, 12)]

def test_twins_are_ambiguous():
    finds_all([], run(TWINS))
    assert.eq(senders(TWINS), [None] * 12)
    assert.eq(len(exchange(TWINS).select("aeth && conn.resolved == AMBIGUOUS")), 6)

def test_an_ambiguous_flow_is_still_judged_alone():
    finds("rc.opcode-sequence@13", run(TWINS, send(13, "LAST")), "expected SEND")

def test_twins_are_paired_once_they_part():
    one, other = [[send(psn), ack(psn)] for psn in (13, 14, 15)], [[send(psn, qp = 0x23), ack(psn, qp = 0x12)] for psn in (13, 14)]
    assert.eq(senders([TWINS, one[:2], 2 * ms, other[0], one[2], other[1]])[-3:], [ANSWERER, None, 0x23])

def test_twins_stay_ambiguous_while_a_missed_frame_could_explain_the_difference():
    assert.eq(senders([TWINS, send(13), ack(13)])[-1], None)

def test_connect_settles_twins():
    for pair in [(ASKER, ANSWERER), ("192.0.2.2:0x22", "192.0.2.1:0x11")]:
        assert.eq(senders(TWINS, connect = [pair])[-4:], [ASKER, 0x12, ANSWERER, 0x23])
    finds("rc.msn@14", run(TWINS, send(13), ack(13, 20), connect = [(ASKER, ANSWERER)]), "expected 1")

def test_connect_heeds_the_address():
    assert.eq(senders(TWINS, connect = [("192.0.2.2:0x11", "192.0.2.1:0x22")]), [None] * 12)

def test_apart_settles_twins():
    assert.eq(senders(TWINS, apart = [(ASKER, ANSWERER)])[-4:], [0x12, ASKER, 0x23, ANSWERER])

def test_apart_breaks_a_pair():
    steps = [PAIRED, send(10), ack(10, 20)]
    finds("rc.msn@6", run(steps), "expected 1")
    finds_all([], run(steps, apart = [(ASKER, ANSWERER)]))

def keyed(asker, answerer):
    return [[send(psn, bth = {"p_key": asker}), ack(psn, bth = {"p_key": answerer})] for psn in (10, 11, 12)]

def test_pkeys_of_a_pair_fail():
    finds("bth.pkey@5", run(handshake(), keyed(0x8001, 0x8002)), "0x8002, expected the partition of the peer's 0x8001")
    finds("bth.pkey@5", run(handshake(), keyed(0x7fff, 0x7fff)), "both ends are limited members")
    finds("bth.pkey@4", run(keyed(0x8001, 0x8002)), "expected the partition")

def test_pkeys_allow_one_limited_member():
    passes("bth.pkey", run(handshake(), keyed(0xffff, 0x7fff)))
    passes("bth.pkey", run(handshake(), keyed(0x0001, 0x8001)))

def test_pkeys_of_a_provisional_pair_are_in_doubt():
    cannot_tell("bth.pkey", run(keyed(0x8001, 0x8002)[0]))

def test_an_xrc_target_names_its_queue_pair_in_the_eecn():
    xrc = handshake(req = {"extended_transport_type": 1}, rep = {"local_qpn": 0, "local_eecn": ANSWERER})
    finds("rc.read-response@5", run(xrc, read(10, 16), data(10, "ONLY", 8), service = "XRC"), "expected 16")

def test_a_vlan_tag_on_one_direction_hides_nothing():
    tagged = response("RDMA_READ_RESPONSE_ONLY", 10, 8, aeth = {"syndrome": 0x1f}, vlan = {"id": 5})
    acks = [[send(psn), ack(psn, vlan = {"id": 5})] for psn in (8, 9)]
    finds("rc.read-response@6", run(acks, read(10, 16), tagged), "expected 16")

def test_two_vlans_with_the_same_addresses_stay_apart():
    def on_vlan(id, psn):
        return [send(psn, vlan = {"id": id}), ack(psn, vlan = {"id": id})]

    passes("rc.msn", run([[on_vlan(5, 10 + n), on_vlan(6, 9000 + n)] for n in range(4)]))

def test_a_reconnect_in_which_one_end_keeps_its_queue_pair():
    for ends in [{"qp": 0x23}, {}], [{}, {"qp": 0x12}]:
        for first in (8, 0x700000):
            again = [[send(first + n, size = 16, **ends[0]), ack(first + n, 1 + n, **ends[1])] for n in range(4)]
            found = run(PAIRED, 2 * s, again)
            assert.eq([f.message for f in found.findings if f.severity != "info"], [], str((ends, first)))
            assert.gt(found.rules["rc.msn"].exercised, 3)
