load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

A, B = {"src": "192.0.2.1", "dst": "192.0.2.2"}, {"src": "192.0.2.2", "dst": "192.0.2.1"}
ACTIVE, PASSIVE = {"local_comm_id": 0xa, "remote_comm_id": 0xb}, {"local_comm_id": 0xb, "remote_comm_id": 0xa}

# The timeout code 20 is 4.29 s.
REQ = {"local_comm_id": 0xa, "local_qpn": 0x11, "starting_psn": 500, "path_mtu": 3, "remote_cm_response_timeout": 20, "local_cm_response_timeout": 20, "max_cm_retries": 15}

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
    finds("cm.timeout@2", run(req(time = 0), req(time = 5 * s), cm(A, cm_rej = {"local_comm_id": 0xa, "reason": "TIMEOUT"})), "sent again")

def test_timeout_fails_for_a_late_or_missing_answer():
    finds("cm.timeout@2", run(req(time = 0), rep(time = 4200 * ms)), "comes after 4.2 s")
    finds("cm.timeout@1", run(req(time = 0), MUCH_LATER, lossless = True), "the REQ from 192.0.2.1 to 192.0.2.2 got no answer within 4.29")
    finds("cm.timeout@2", run(req(time = 0), rep(), MUCH_LATER, lossless = True), "the REP from")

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
    cannot_tell("cm.timeout", run(req(), lossless = True))

def test_reject_fails_once():
    finds("cm.reject@2", run(req(), rej("INVALID_SERVICE_ID"), rej("INVALID_SERVICE_ID")), "192.0.2.2 rejects the connection with 192.0.2.1: INVALID_SERVICE_ID")
    finds("cm.reject@1", run(rej("CONSUMER_REJECT", private_data = b"no")), "private data beginning 6e6f00")

def test_reject_allows_redirects_and_simultaneous_connects():
    passes("cm.reject", run(req(), rej("PORT_REDIRECT")))
    passes("cm.reject", run(req(), req(B, 9, local_comm_id = 0xd), rej("CONSUMER_REJECT")))

def test_stale_fails_for_a_qp_that_is_connected():
    again = req(tid = 5, local_comm_id = 0xc)
    refusal = rej("STALE_CONNECTION", 5, remote_comm_id = 0xc)
    finds("cm.stale@4", run(CONNECT, again, refusal, lossless = True), "QP 0x000011, which is still connected")
    finds("cm.stale@4", run(CONNECT, again, refusal), "still connected")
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
