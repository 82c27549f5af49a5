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
