load("_testing.star", "roce")
load("_testing_story.star", "cannot_tell", "finds", "judged", "passes")

BACK = {"src": "192.0.2.2", "dst": "192.0.2.1"}
MARKS = [roce(ip = {"ecn": "CE"}, time = t * 100 * us) for t in range(5)]
ACK = packet(ip = BACK, aeth = {})
LATER = roce(time = 10 * ms)

def cnp(**changes):
    return packet(ip = BACK | changes, cnp = {})

def run(*frames, **options):
    return judged("congestion.star", trace(list(frames)), **options)

def test_cnp_missing_fails_once():
    finds("roce.cnp-missing@1", run(MARKS, ACK, LATER), "192.0.2.2 sends no CNP within 1 ms of a CE mark; marks since its last CNP: 5")
    finds("roce.cnp-missing@1", run(MARKS[0], ACK, LATER, lossless = True), "no CNP")

def test_a_paced_cnp_answers_every_mark():
    passes("roce.cnp-missing", run(MARKS, cnp(), LATER))
    passes("roce.cnp-missing", run(MARKS[0], cnp(dst = "192.0.2.3"), MARKS[1:], LATER, lossless = True))

def test_cnp_missing_does_not_blame_the_capture():
    cannot_tell("roce.cnp-missing", run(MARKS, LATER))
    cannot_tell("roce.cnp-missing", run(MARKS, ACK))
    cannot_tell("roce.cnp-missing", run([roce(ip = {"ecn": "CE"})] * 5, ACK, LATER))

def test_cnp_missing_waits_out_the_interval_and_the_skew():
    def ending(time):
        return verify("congestion.star", [MARKS[0], ACK, roce(time = time)], capture = {"lossless": True, "skew": 500 * us})

    cannot_tell("roce.cnp-missing", ending(1500 * us))
    finds("roce.cnp-missing@1", ending(1500 * us + 1), "no CNP")

def test_an_exact_capture_fails_only_a_receiver_that_manages_congestion():
    def verdict(answer):
        return verify("congestion.star", [MARKS[0], answer, LATER], capture = {"exact": True}).verdict

    assert.eq(verdict(packet(ip = BACK | {"ecn": "ECT0"}, aeth = {})), "fail")
    assert.eq(verdict(ACK), "pass")

def write(time, psn, qp = 0x12, **ip):
    return roce(ip = ip, bth = {"opcode": "RC_SEND_ONLY", "psn": psn, "dest_qp": qp}, payload = b"x" * 1000, time = time)

def notified(gap_after, every = 80 * us, before = 500 * us):
    """A packet each 10 us, and then CNPs for 2 ms."""
    times = list(range(0, before, 10 * us)) + list(range(before, before + 2 * ms, gap_after))
    frames = [(time, write(time, psn)) for psn, time in enumerate(times)]
    frames += [(t, packet(ip = BACK, cnp = {}, time = t)) for t in range(before + 1, before + 2 * ms, every)]
    return [frame for _, frame in sorted(frames, key = lambda pair: pair[0])]

def test_a_sender_that_keeps_its_rate_is_named():
    says = "192.0.2.1 does not slow down: it sends 800.0 Mb/s to QP 0x12 through 25 CNPs"
    finds("roce.cnp-ignored@52", run(notified(10 * us)), says)
    passes("roce.cnp-ignored", run(notified(20 * us)))

def test_a_level_rate_may_be_the_senders_share():
    cannot_tell("roce.cnp-ignored", run(notified(10 * us, every = 600 * us)))
    cannot_tell("roce.cnp-ignored", run(notified(10 * us, before = 20 * us)))

def classes(*dscps):
    return [write(n * us, 7, qp = 0x20 + n, dscp = dscp) for n, dscp in enumerate(dscps)]

def test_an_odd_dscp_is_named():
    finds("roce.dscp@3", run(classes(26, 26, 0)), "192.0.2.1 sends to QP 0x000022 with DSCP 0, expected 26 as on 2 other")
    finds("roce.dscp@1", run(classes(10, 26, 26, 26)), "DSCP 10, expected 26")

def test_classes_may_differ_on_purpose():
    passes("roce.dscp", run(classes(26, 26, 10, 10)))
    grants = [roce(ip = {"dscp": 48}, bth = {"dest_qp": 0x40})]
    passes("roce.dscp", run(classes(26, 26, 26, 26), grants))

def test_a_mark_on_a_tunnel_counts():
    outer = {"version": 6, "protocol": "IPV4", "ecn": "CE"}
    marks = [packet(eth = {"type": "IPV6"}, ip = [outer, {}], bth = {}, payload = b"abcd", time = t * 100 * us) for t in range(5)]
    finds("roce.cnp-missing@1", run(marks, ACK, LATER), "192.0.2.2 sends no CNP")
