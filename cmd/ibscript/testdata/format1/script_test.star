"""Calls each built-in of a test with each of its arguments."""

decoder("vendor.dec")

def send(psn):
    return packet(bth = {"opcode": "RC_SEND_ONLY", "psn": psn}, payload = unhex(digits = "dead beef"), channel = 0)

three = trace(packets = [send(1), send(2), send(3)], gap = 1 * ms)

def psns(t):
    return [p.bth.psn for p in t]

def test_assertions():
    assert.eq(actual = 1, expected = 1, msg = "eq")
    for holds, a, b in [(assert.ne, 1, 2), (assert.lt, 1, 2), (assert.le, 1, 1), (assert.gt, 2, 1), (assert.ge, 1, 1)]:
        holds(a, b)
    assert.true(value = 1, msg = "true")
    assert.false(0)
    assert.contains(container = [1], item = 1, msg = "contains")
    assert.not_contains([1], 2)
    assert.fails(fn = lambda: fail("no"), pattern = "no", msg = "fails")

def test_editors():
    assert.eq(psns(three.drop(1).duplicate(frame = 1, after = 2).swap(a = 1, b = 2)), [3, 2, 2])
    assert.eq(psns(three.delay(frame = 1, by = 1500 * us, rest = False)), [2, 1, 3])
    assert.eq(psns(three.edit(2, bth = {"psn": 9}, fix = True)), [1, 9, 3])
    assert.false(three.corrupt(frame = 1, at = -5, mask = 1).frame(number = 1).icrc.ok)
    assert.eq(len(three.snap(length = 20, frame = 1).select(cond = "frame.truncated")), 1)
    three.save(path = "saved.pcapng", overwrite = True)
    assert.eq(open_trace(path = "saved.pcapng"), three)

def test_a_decoder():
    p = packet(bth = {"opcode": "RC_SEND_ONLY", "dest_qp": 0x99}, payload = unhex("01 40 41424344 02ff000000000000 3412"))
    assert.true(p.matches("acme.fans == 1 && vendor.code == 0x1234 && vendor.spare == 7 && vendor_fan.state == FAST && vendor_fan.drift == -1"))

def test_verify():
    r = verify(script = script(text = "rule('r').never('bth.psn == %d' % param('psn', 0))"), trace = three, params = {"psn": 2}, fail_on = "info", require = ["r"], waive = {}, max_keys = 10, capture = {"lossless": True}, connect = [(5, 2)], apart = [(3, 4)], decode_as = {"srp": "bth.dest_qp == 9"})
    assert.eq((r.verdict, r.frames, r.rules_fired, r.findings[0].frame, r.rules["r"].exercised, r.printed, r.metrics, r.histograms), ("fail", 3, ["r"], 2, 3, "", {}, {}))

def test_record():
    r = record(setup = script("recording(mode = 'manual', before = 1)"), trace = three, params = {}, manual = 3, max_keys = 10)
    assert.eq((r.triggered, r.trigger_frame, r.stored, psns(r.trace), r.recordings[0].stored), (True, 3, [2, 3], [2, 3], [2, 3]))

def test_skip():
    skip(reason = "on purpose")
