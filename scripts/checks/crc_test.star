load("_testing.star", "breaks", "fired", "holds", "native", "roce")

ALTERED = ["link.crc-altered@1"]
CORRUPT = ["link.icrc@1", "link.icrc@2", "link.icrc@3"]

def three(make, **changes):
    return trace([make(bth = {"psn": psn}, **changes) for psn in (7, 8, 9)])

def rewritten(t, **changes):
    """Changes every frame and leaves its CRCs, as a mirror or an anonymiser does."""
    for number in range(1, len(t) + 1):
        t = t.edit(number, fix = False, **changes)
    return t

def anonymised():
    return rewritten(three(roce), ip = {"src": "10.0.2.1"})

def judged(t, findings, verdict = None, exact = False, **params):
    result = verify("crc.star", t, params = params, capture = {"exact": exact})
    assert.eq(fired(result), findings)
    assert.eq(result.verdict, verdict or ("inconclusive" if findings == ALTERED else "fail"))
    return result

def acknowledged(t):
    """Adds an ACK whose ICRC is wrong as well."""
    ack = packet(ip = {"src": "192.0.2.2", "dst": t[0].ip.src}, aeth = {}, icrc = {"value": t[0].icrc.value})
    return t + ack

def swapped(value, size):
    return sum([(value >> 8 * i & 0xff) << 8 * (size - 1 - i) for i in range(size)])

def test_icrc_fails():
    breaks("link.icrc", roce(icrc = {"value": 0x01020304}), "0x01020304, expected " + hex(roce().icrc.value, width = 8))
    breaks("link.icrc", trace(roce()).corrupt(1, "payload"), "PSN 7")

def test_icrc_leaves_out_what_a_router_changes():
    holds("link.icrc", trace(roce()).edit(1, ip = {"ttl": 3, "ecn": 2}, icrc = {"value": roce().icrc.value}))

def test_a_cut_icrc_is_unknown():
    result = verify("crc.star", three(roce).corrupt(2).snap(58, frame = 2))
    assert.eq((result.verdict, result.rules["link.icrc"].unknown), ("pass", 1))

def test_vcrc_fails():
    breaks("link.vcrc", native(vcrc = {"value": 0x0102}), "0x0102, expected " + hex(native().vcrc.value, width = 4))
    breaks("link.vcrc", rewritten(trace(native()), lrh = {"vl": 1}), "LID 1 to 2")

def test_vcrc_holds_when_a_switch_renews_it():
    holds("link.vcrc", trace(native()).edit(1, lrh = {"vl": 1}))

def test_unanswered_placeholders_support_no_pass():
    zeroed = three(roce, icrc = {"value": 0})
    judged(zeroed, ALTERED)
    judged(zeroed[:1], ALTERED)
    judged(three(roce, icrc = {"value": 0xdeadbeef})[:2], ALTERED)
    judged(three(native, icrc = {"value": 0}, vcrc = {"value": 0}), ALTERED)

def test_right_icrcs_vouch_for_a_placeholder_vcrc():
    assert.eq(judged(three(native, vcrc = {"value": 0}), ALTERED, "pass").caveats, ["VCRCs not checked"])

def test_answers_put_the_blame_on_the_capture():
    for t in (three(roce, icrc = {"value": 0}), anonymised(), anonymised()[:1]):
        result = judged(acknowledged(t), ALTERED, "pass")
        assert.eq((result.caveats, result.findings[0].related), (["ICRCs not checked"], [len(t) + 1]))

def test_answers_alone_or_to_another_host_show_nothing():
    acks = acknowledged(three(roce, icrc = {"value": 0}))[3:]
    judged(acks, ALTERED)
    judged(three(roce, ip = {"src": "192.0.2.9"}, icrc = {"value": 0}) + acks, ALTERED)

def test_an_exact_capture_is_never_blamed():
    judged(acknowledged(three(roce, icrc = {"value": 0})), CORRUPT + ["link.icrc@4"], exact = True)

def test_a_known_mistake_is_named_even_if_answered():
    right = [roce(), packet(ip = {"src": "192.0.2.2", "dst": "192.0.2.1"}, aeth = {})]
    t = trace(right)
    for n in (1, 2):
        t = t.edit(n, icrc = {"value": swapped(right[n - 1].icrc.value, 4) ^ 0xffffffff})
    result = judged(t, ["link.crc-mistake@1", "link.crc-mistake@2", "link.icrc@1", "link.icrc@2"])
    assert.contains(
        [f.message for f in result.findings if f.subject == "ICRC of 192.0.2.1"][0],
        "the bytes of the result are swapped, and the final inversion is missing",
    )

def test_a_vcrc_mistake_is_named():
    result = judged(native(vcrc = {"value": swapped(native().vcrc.value, 2)}), ["link.crc-mistake@1", "link.vcrc@1"])
    assert.contains(" ".join([f.message for f in result.findings]), "LID 1 computes the VCRC wrongly: the bytes")

def test_one_fit_among_many_is_chance():
    wrong = [native(vcrc = {"value": value}) for value in (native().vcrc.value ^ 0xffff, 1, 2)]
    judged(wrong, ALTERED)

def test_a_placeholder_may_be_right_by_chance():
    placeholder = {"value": native(bth = {"psn": 50}).vcrc.value}
    judged([native(bth = {"psn": psn}, vcrc = placeholder) for psn in range(101)], ALTERED, "pass")

def test_unanswered_rewritten_headers_support_no_pass():
    judged(anonymised(), ALTERED)
    judged(anonymised() + trace(roce()).snap(58), ALTERED)
    judged(rewritten(three(roce), udp = {"src_port": 4791})[:2], ALTERED)

def test_a_few_bad_crcs_are_corruption():
    judged(anonymised()[:1], CORRUPT[:1])
    judged(anonymised()[:2], CORRUPT[:2])

def test_one_good_crc_clears_the_capture():
    judged(roce(icrc = {"value": 0}) + three(roce), CORRUPT[:1])
    judged(anonymised() + roce(), CORRUPT)

def test_good_vcrcs_clear_the_capture():
    judged([native(bth = {"psn": psn}, icrc = {"value": psn}) for psn in (7, 8, 9)], CORRUPT)

def test_the_capture_is_never_blamed_on_request():
    judged(three(roce, icrc = {"value": 0}), CORRUPT, altered_crc_frames = 0)
