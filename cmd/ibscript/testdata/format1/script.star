"""Calls each built-in of a script with each of its arguments."""

decoder(path = "vendor.dec")
capture(mtu = 1024, lossless = False, out_of_order = False, skew = 50 * us)
connect(5, 2, apart = True)
decode_as("srp", "bth.dest_qp == 0x77")
waive(pattern = "kept.waived", reason = "on purpose")
limit = param(name = "limit", default = 2 * ms, doc = "A time")

full = rule(id = "kept.full", doc = "All arguments", severity = "warning", why = "why", causes = ["cause"], next = "next")
full.never(cond = "aeth.kind == NAK", when = "aeth", msg = "NAK {bth.psn:hex}", related = ["frame.number - 1"], doubt = "frame.truncated", once_per = ["bth.dest_qp"])
rule("kept.waived").always({"icrc.ok": "bad ICRC"}, when = "bth")
rule("kept.cover").cover(cond = "reth", at_least = 1, msg = "no RDMA")
rule("kept.expect").expect(after = "reth", then = "aeth", per = "conn.id", within = 10 * s, unless = "link", msg = "late")

by_hand = rule("kept.by-hand", severity = "info").judges(cond = "aeth")
withdrawn = rule("kept.withdrawn")
sizes = histogram(name = "size", unit = "B")
seen = state(first = None, rung = 0)

twice = counter(cond = "bth", n = 2, per = "conn.id", within = 10 * s, restart = "link")
story = sequence(step(cond = "reth", per = "conn.id"), step("aeth", within = 10 * s, unless = "link"), per = "conn.id", restart = "link")

def ring():
    seen.rung += 1

def on_first(p):
    seen.first = p
    first.pause()
    last.resume()
    timer(delay = 1 * ns, fn = ring)
    timer(1 * ns, ring).cancel()
    sizes.add(p.frame.length)
    mark(text = "first at {frame.number}")
    by_hand.check(ok = p.matches("bth") and p.get("bth.psn") == p.bth.psn, msg = "differs", at = p, related = [1])
    by_hand.report(msg = p.format("{bth.opcode}"), at = 1, related = [p])
    by_hand.unknown(reason = "on purpose", count = 2)
    withdrawn.report("gone")
    withdrawn.withdraw(reason = "on purpose")

def finish():
    metric(name = "rung", value = seen.rung, unit = "times")
    print(by_hand.id, by_hand.exercised, by_hand.findings, by_hand.unknowns, now() > 0, capture().mtu, duration(t = limit))
    print(sizes.count, sizes.min, sizes.max, sizes.mean, sizes.sum, sizes.percentile(percent = 50))
    print(hex(n = 10, width = 4), psn_diff(0, 0xffffff), sum(values = [KB, MB], start = GB), struct(a = 1).a, enum(name = "bth.opcode").RC_ACKNOWLEDGE)

first = on(cond = "bth", fn = on_first)
last = on("frame.number == 99", lambda p: stop(), paused = True)
on_finish(fn = finish)

recording(mode = "event", buffer = 1 * MB, trigger_position = 50, before = 4, after = 3, truncate = 64, repeat = 1)
filter_in(cond = "bth")
filter_out(cond = "link")
trigger(cond = "aeth.kind == NAK")
output(name = "gp_out", cond = all_of(twice, any_of(story, full)), shape = "toggle")
