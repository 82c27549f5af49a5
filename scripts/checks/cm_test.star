load("_testing.star", "fired")
load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

A, B = {"src": "192.0.2.1", "dst": "192.0.2.2"}, {"src": "192.0.2.2", "dst": "192.0.2.1"}
ACTIVE, PASSIVE = {"local_comm_id": 0xa, "remote_comm_id": 0xb}, {"local_comm_id": 0xb, "remote_comm_id": 0xa}

# The timeout code 20 is 4.29 s.
PORT_4420, PORT_4421 = 0x01061144, 0x01061145
REQ = {
    "service_id": PORT_4420,
    "local_comm_id": 0xa,
    "local_qpn": 0x11,
    "starting_psn": 500,
    "path_mtu": 3,
    "remote_cm_response_timeout": 20,
    "local_cm_response_timeout": 20,
    "max_cm_retries": 15,
}

def cm(ip, tid = 1, **message):
    return packet(ip = ip, mad = {"mgmt_class": "CM", "method": "SEND", "tid": tid}, deth = {"q_key": 0x80010000, "src_qp": 1}, **message)

def req(ip = A, tid = 1, time = None, **changes):
    return cm(ip, tid, time = time, cm_req = REQ | changes)

def rep(time = None, **changes):
    return cm(B, time = time, cm_rep = PASSIVE | {"local_qpn": 0x22, "starting_psn": 100} | changes)

def rtu(**changes):
    return cm(A, cm_rtu = ACTIVE | changes)

def rej(reason, tid = 1, **changes):
    return cm(B, tid, cm_rej = {"remote_comm_id": 0xa, "reason": reason} | changes)

def dreq(time = None, **changes):
    return cm(A, 2, time = time, cm_dreq = ACTIVE | {"remote_qpn": 0x22} | changes)

def drep(**changes):
    return cm(B, 2, cm_drep = PASSIVE | changes)

def send(psn, ip = A, time = None):
    return packet(ip = ip, bth = {"opcode": "RC_SEND_ONLY", "dest_qp": 0x22 if ip == A else 0x11, "psn": psn}, payload = b"ping", time = time)

CONNECT = [req(time = 0), rep(), rtu()]
MUCH_LATER = packet(ip = A, udp = {"dst_port": 9}, time = 30 * s)

def run(*frames, **options):
    return judged("cm.star", trace(list(frames)), **options)

def test_ids_fail():
    finds("cm.ids@2", run(req(), rep(remote_comm_id = 0xc)), "remote ID 0x0000000c, expected 0x0000000b and 0x0000000a")
    finds("cm.ids@3", run(req(), rep(), rtu(**PASSIVE)), "the RTU has local ID 0x0000000b and remote ID 0x0000000a, expected 0x0000000a and 0x0000000b")
    finds("cm.ids@4", run(CONNECT, dreq(remote_qpn = 0x11)), "QP 0x000011, expected the peer's 0x000022")
    finds("cm.ids@5", run(CONNECT, dreq(), drep(local_comm_id = 0)), "the DREP has local ID 0x0")

def test_ids_allow_crossing_dreqs_and_a_shared_tid():
    crossing = [dreq(), cm(B, 3, cm_dreq = PASSIVE | {"remote_qpn": 0x11}), drep(), cm(A, 3, cm_drep = ACTIVE)]
    passes("cm.ids", run(CONNECT, crossing))
    passes("cm.ids", run(req(), req(local_comm_id = 0xc, local_qpn = 0x12), rep(), rep(local_comm_id = 0xd, remote_comm_id = 0xc, local_qpn = 0x23), rtu()))

def test_ids_need_whole_and_sound_messages():
    cannot_tell("cm.ids", run(dreq(remote_qpn = 0x11)))
    cannot_tell("cm.ids", run(trace([req(), rep()]).corrupt(2, "cm_rep.remote_comm_id")))

def test_timeout_fails_once_for_a_repeated_message():
    finds("cm.timeout@2", run(req(time = 0), req(time = 5 * s), req(time = 10 * s), rep(), rep(time = 15 * s), rtu()), "REQ from 192.0.2.1 to 192.0.2.2 is sent again after 5 s")
    finds("cm.timeout@3", run(req(time = 0), rep(), rep(time = 5 * s), rtu()), "the REP from")
    finds("cm.timeout@6", run(CONNECT, dreq(), drep(), dreq(time = 5 * s), drep()), "the DREQ from")

def test_timeout_fails_for_a_late_or_missing_answer():
    finds("cm.timeout@2", run(req(time = 0), rep(time = 4200 * ms)), "comes after 4.2 s")
    finds("cm.timeout@4", run(CONNECT, dreq(), MUCH_LATER, lossless = True), "got no answer within 4.29")

def test_timeout_allows_an_mra_and_a_mirrors_copy():
    mra = cm(B, cm_mra = PASSIVE | {"service_timeout": 22})
    passes("cm.timeout", run(req(time = 0), mra, rep(time = 17 * s), rtu()))
    passes("cm.timeout", run(req(time = 0), req(), rep(time = 3 * s), rep(), rtu(), rtu()))

def test_timeout_allows_data_for_the_rtu():
    passes("cm.timeout", run(req(time = 0), rep(), send(100), MUCH_LATER, lossless = True))

def test_timeout_allows_an_answer_that_is_recorded_first():
    passes("cm.timeout", run(CONNECT, drep(), dreq(), MUCH_LATER, lossless = True))

def test_timeout_does_not_blame_the_captures_gaps():
    cannot_tell("cm.timeout", run(CONNECT, dreq(), MUCH_LATER))
    cannot_tell("cm.unanswered", run(req(), lossless = True))

def test_reject_fails_once():
    finds("cm.reject@2", run(req(), rej("INVALID_SERVICE_ID"), rej("INVALID_SERVICE_ID")), "of 192.0.2.1 to port 4420: INVALID_SERVICE_ID")
    finds("cm.reject@1", run(rej("CONSUMER_REJECT", private_data = b"no")), "private data beginning 6e6f00")

def test_reject_allows_simultaneous_connects():
    passes("cm.reject", run(req(), req(B, 9, local_comm_id = 0xd), rej("CONSUMER_REJECT")))

def test_stale_fails_for_a_qp_that_is_connected():
    again = req(tid = 5, local_comm_id = 0xc)
    refusal = rej("STALE_CONNECTION", 5, remote_comm_id = 0xc)
    assert.eq(fired(run(CONNECT, again, refusal, lossless = True)), ["cm.reject@5", "cm.stale@4"])
    assert.eq(fired(run(CONNECT, again, refusal)), ["cm.reject@5", "cm.stale@5"])
    finds("cm.stale@4", run(CONNECT, again, lossless = True), "QP 0x000011, which is still connected")
    cannot_tell("cm.stale", run(CONNECT, again))
    passes("cm.stale", run(CONNECT, dreq(), drep(), again, lossless = True))

def test_stale_fails_once_for_requests_after_the_drep():
    finds("cm.stale@7", run(CONNECT, send(100), dreq(), drep(), send(101, time = 1 * s), send(102)), "PSN 101")

def test_stale_allows_data_that_was_under_way():
    passes("cm.stale", run(CONNECT, dreq(), send(100), drep(), send(101), send(101, time = 1 * s)))

def test_start_psn_fails():
    finds("cm.start-psn@4", run(CONNECT, send(100, B), send(101, B)), "PSN 100, expected 500")
    finds("cm.start-psn@4", run(CONNECT, send(100 + 65536)), "expected 100")
    finds("cm.start-psn@4", run(CONNECT, send(101), lossless = True), "PSN 101, expected 100")

def test_start_psn_is_the_peers():
    passes("cm.start-psn", run(CONNECT, send(100), send(500, B)))
    cannot_tell("cm.start-psn", run(CONNECT, send(101)))

def ends(verdict, findings, *frames, **stated):
    result = verify("cm.star", trace(list(frames)), capture = stated)
    assert.eq((result.verdict, fired(result)), (verdict, findings))
    return result

def retry(there = A, back = B, **changes):
    """A second connect, which is accepted."""
    return [
        req(there, 5, local_comm_id = 0xc, local_qpn = 0x12, **changes),
        cm(back, 5, cm_rep = {"local_comm_id": 0xd, "remote_comm_id": 0xc, "local_qpn": 0x23}),
        cm(there, 5, cm_rtu = {"local_comm_id": 0xc, "remote_comm_id": 0xd}),
    ]

REFUSED = [req(time = 0), rej("INVALID_SERVICE_ID")]
TO_OTHER, FROM_OTHER = {"src": "192.0.2.1", "dst": "192.0.2.3"}, {"src": "192.0.2.3", "dst": "192.0.2.1"}

def test_a_refusal_fails_unless_the_same_service_accepts_later():
    ends("fail", ["cm.reject@2"], REFUSED)
    ends("fail", ["cm.reject@2"], REFUSED, retry(service_id = PORT_4421))
    ends("fail", ["cm.reject@2"], REFUSED, retry(TO_OTHER, FROM_OTHER))
    ends("fail", ["cm.reject@5"], retry(), req(), rej("CONSUMER_REJECT"))
    ends("pass", ["cm.reject@2"], REFUSED, retry())
    ends("pass", ["cm.reject@2"], REFUSED, retry(), exact = True)
    ends("pass", ["cm.reject@2"], REFUSED, retry(B, A))

def test_refusals_for_one_reason_are_one_finding():
    again = [req(tid = 5, local_comm_id = 0xc), rej("INVALID_SERVICE_ID", 5, remote_comm_id = 0xc)]
    assert.contains(ends("fail", ["cm.reject@2"], REFUSED, again).findings[0].message, "2 times")

def test_a_refusal_is_made_good_in_a_capture_that_lacks_frames():
    request, reply, ready = retry()
    for rest in [request, reply], [request, ready], [reply, ready], [reply]:
        ends("pass", ["cm.reject@2"], REFUSED, rest)
    ends("pass", ["cm.reject@1"], REFUSED[1], reply)
    ends("inconclusive", ["cm.reject@2"], REFUSED, request)

def test_a_rep_that_is_rejected_makes_nothing_good():
    refusal = cm(A, 5, cm_rej = {"local_comm_id": 0xc, "remote_comm_id": 0xd, "message": "REP", "reason": 28})
    ends("fail", ["cm.reject@2", "cm.reject@5"], REFUSED, retry()[:2], refusal)

def test_a_redirect():
    redirected = [req(), rej("PORT_REDIRECT")]
    ends("pass", [], redirected, retry(TO_OTHER, FROM_OTHER), exact = True)
    ends("pass", ["cm.reject@2"], redirected)
    ends("fail", ["cm.reject@2"], redirected, exact = True)

def timeout_rej(guid = "0002c90300000001"):
    reason = {"reason": "TIMEOUT", "message": "OTHER", "info_length": 8, "additional_info": unhex(guid + "00" * 64)}
    return cm(A, cm_rej = {"local_comm_id": 0xa} | reason)

def test_a_client_that_stops_waiting():
    ends("pass", ["cm.reject@2"], req(), timeout_rej())
    ends("fail", ["cm.reject@3", "cm.timeout@2"], req(time = 0), req(time = 5 * s), timeout_rej())

def test_a_rej_after_the_handshake_is_no_refusal():
    ends("pass", ["cm.stale@4"], CONNECT, rej("CONSUMER_REJECT", local_comm_id = 0xb, message = "OTHER"))
    ends("pass", [], CONNECT, dreq(), drep(), req(), rej("STALE_CONNECTION"))

def sidr(status = "SUCCESS", id = 7):
    return [
        cm(A, 3, cm_sidr_req = {"request_id": 7, "service_id": PORT_4420}),
        cm(B, 3, cm_sidr_rep = {"request_id": id, "status": status}),
    ]

def test_sidr():
    ends("pass", [], sidr(), exact = True)
    ends("fail", ["cm.reject@2"], sidr("UNSUPPORTED_SERVICE"))
    ends("fail", ["cm.ids@2"], sidr(id = 8))

def tries(count):
    return [req(time = n * 5 * s, max_cm_retries = 2) for n in range(count)]

def test_retries_that_are_used_up():
    for stated in {}, {"one_way": True}:
        result = ends("fail", ["cm.timeout@2", "cm.unanswered@1"], tries(3), MUCH_LATER, **stated)
        assert.contains(result.findings[0].message, "to 3 tries")
    ends("pass", ["cm.timeout@2"], tries(3), MUCH_LATER, retry())

def test_a_capture_that_ends_among_the_tries():
    ends("inconclusive", ["cm.timeout@2"], tries(2))
    ends("inconclusive", ["cm.timeout@2"], tries(3))
    ends("inconclusive", ["cm.timeout@2"], tries(2), MUCH_LATER)
    ends("pass", [], tries(1), MUCH_LATER)
    ends("pass", [], req(time = 0, max_cm_retries = 0), MUCH_LATER)

def test_later_frames_stand_in_for_a_missing_answer():
    ends("pass", ["cm.timeout@2"], tries(3), rtu(), MUCH_LATER)
    ends("pass", ["cm.timeout@2"], tries(3), dreq(), MUCH_LATER)
    ends("pass", ["cm.timeout@3"], req(time = 0), rep(), rep(time = 5 * s), send(100), MUCH_LATER)

def test_a_whole_capture_shows_that_one_try_failed():
    ends("fail", ["cm.unanswered@1"], tries(1), MUCH_LATER, lossless = True)
    ends("fail", ["cm.unanswered@2"], tries(1), rep(), MUCH_LATER, lossless = True)
    ends("pass", [], tries(1), MUCH_LATER, exact = True, one_way = True)

def warns(finding, says, *frames):
    """Asserts a warning, which is an error in an exact capture."""
    assert.contains(ends("pass", [finding], lossless = True, *frames).findings[0].message, says)
    ends("fail", [finding], exact = True, *frames)

def test_header():
    warns("cm.header@1", "class version 9", trace([req()]).edit(1, mad = {"class_version": 9}).frame(1))
    warns("cm.header@1", "no attribute 0x1000", trace([req()]).edit(1, mad = {"attr_id": 0x1000}).frame(1))
    warns("cm.header@4", "over RoCE", CONNECT, cm(A, 4, cm_lap = ACTIVE))

def test_request():
    warns("cm.request@1", "MTU code 0", req(path_mtu = 0))
    warns("cm.request@1", "MTU code 6", req(path_mtu = 6))
    warns("cm.request@1", "transport type 3", req(transport_service_type = 3))
    path = {"local_gid": "::ffff:192.0.2.1", "remote_gid": "::ffff:192.0.2.2"}
    warns("cm.request@1", "leads to GID", req(primary = path | {"remote_gid": "::ffff:192.0.2.9"}))
    warns("cm.request@1", "starts at GID", req(primary = path | {"local_gid": "::ffff:192.0.2.9"}))
    passes("cm.request", run(req(primary = path, path_mtu = 5)))

def test_depth():
    warns("cm.depth@2", "depth 5, over the REQ's 4", req(responder_resources = 4), rep(initiator_depth = 5))
    passes("cm.depth", run(req(responder_resources = 4), rep(initiator_depth = 4)))
    cannot_tell("cm.depth", run(rep(initiator_depth = 4)))

def test_answer():
    warns("cm.answer@2", "reserved", req(), cm(B, cm_mra = PASSIVE | {"message": 3}))
    warns("cm.answer@2", "for a REP, and answers a REQ", req(), cm(B, cm_mra = PASSIVE | {"message": "REP"}))
    passes("cm.answer", run(req(), cm(B, cm_mra = PASSIVE), lossless = True))
    ends("pass", ["cm.answer@2", "cm.reject@2"], req(), timeout_rej("00" * 8))
    ends("fail", ["cm.answer@3", "cm.reject@3"], req(), rep(), cm(A, cm_rej = ACTIVE | {"reason": 28}), lossless = True)

def test_ids_of_an_mra_a_rej_and_a_dreq():
    finds("cm.ids@2", run(req(), cm(B, cm_mra = PASSIVE | {"remote_comm_id": 0xc})), "the MRA has")
    finds("cm.ids@4", run(CONNECT, dreq(remote_comm_id = 0xc)), "the DREQ has")
    ends("fail", ["cm.ids@2", "cm.reject@2"], req(), rej("NO_QP", remote_comm_id = 0xc))

def test_stale_id_and_stale_rep():
    warns("cm.stale@4", "local ID", CONNECT, req(tid = 5, local_qpn = 0x12))
    reused = cm(B, 5, cm_rep = {"local_comm_id": 0xd, "remote_comm_id": 0xc, "local_qpn": 0x22})
    warns("cm.stale@5", "the REP offers QP 0x000022", CONNECT, retry()[0], reused)

def test_xrc_offers_its_qp_as_an_eecn():
    xrc = [req(transport_service_type = 3, extended_transport_type = 1), rep(local_qpn = 0, local_eecn = 0x22), rtu()]
    ends("pass", [], xrc, dreq(), drep(), exact = True)
    finds("cm.ids@4", run(xrc, dreq(remote_qpn = 0x11)), "expected the peer's 0x000022")

def test_a_vlan_tag_on_one_direction():
    def tagged(id, ip, **message):
        return cm(ip, vlan = {"id": id}, **message)

    reply = PASSIVE | {"local_qpn": 0x22}
    ends("pass", [], tagged(5, A, cm_req = REQ), rep(), tagged(5, A, cm_rtu = ACTIVE), MUCH_LATER, exact = True)
    ends("fail", ["cm.ids@2"], req(), tagged(5, B, cm_rep = reply | {"remote_comm_id": 0xc}))

    # Two VLANs may use the same addresses and QPs.
    both = [
        [tagged(id, A, cm_req = REQ), tagged(id, B, cm_rep = reply), tagged(id, A, cm_rtu = ACTIVE)]
        for id in (5, 6)
    ]
    ends("pass", [], both[0], both[1], exact = True)

def test_order():
    ends("fail", ["cm.order@2"], req(), rtu(), exact = True)
    ends("fail", ["cm.order@2"], req(), dreq(), exact = True)
    ends("pass", [], req(), rtu(), exact = True, one_way = True)
    cannot_tell("cm.order", run(req(), rtu()))
    passes("cm.order", run(CONNECT, dreq()))

def test_a_refusal_for_another_reason_has_another_subject():
    found = run(req(), rej("INVALID_SERVICE_ID")).findings
    assert.eq(found[0].subject, "192.0.2.1 to port 4420 of 192.0.2.2, INVALID_SERVICE_ID")
