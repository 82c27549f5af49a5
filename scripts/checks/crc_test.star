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

def judged(t, findings, **params):
    result = verify("crc.star", t, params = params)
    assert.eq(fired(result), findings)
    assert.eq(result.verdict, "pass" if findings == ALTERED else "fail")

def test_icrc_fails():
    breaks("link.icrc", roce(icrc = {"value": 0x01020304}), "0x01020304, expected " + hex(roce().icrc.value, width = 8))
    breaks("link.icrc", trace(roce()).corrupt(1, "payload"), "PSN 7")

def test_icrc_leaves_out_what_a_router_changes():
    holds("link.icrc", rewritten(trace(roce()), ip = {"ttl": 3, "ecn": 2}))

def test_a_cut_icrc_is_unknown():
    result = verify("crc.star", three(roce).corrupt(2).snap(58, frame = 2))
    assert.eq((result.verdict, result.rules["link.icrc"].unknown), ("pass", 1))

def test_vcrc_fails():
    breaks("link.vcrc", native(vcrc = {"value": 0x0102}), "0x0102, expected " + hex(native().vcrc.value, width = 4))
    breaks("link.vcrc", rewritten(trace(native()), lrh = {"vl": 1}), "LID 1 to 2")

def test_vcrc_holds_when_a_switch_renews_it():
    holds("link.vcrc", trace(native()).edit(1, lrh = {"vl": 1}))

def test_placeholders_are_blamed_on_the_capture():
    zeroed = three(roce, icrc = {"value": 0})
    judged(zeroed, ALTERED)
    judged(zeroed[:1], ALTERED)
    judged(three(roce, icrc = {"value": 0xdeadbeef})[:2], ALTERED)
    judged(three(native, icrc = {"value": 0}, vcrc = {"value": 0}), ALTERED)
    judged(three(native, vcrc = {"value": 0}), ALTERED)

def test_a_placeholder_may_be_right_by_chance():
    placeholder = {"value": native(bth = {"psn": 50}).vcrc.value}
    judged([native(bth = {"psn": psn}, vcrc = placeholder) for psn in range(101)], ALTERED)

def test_rewritten_headers_are_blamed_on_the_capture():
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
