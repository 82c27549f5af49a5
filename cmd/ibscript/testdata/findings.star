"""Rules whose extracts need time to pass, a run of frames, and all that came before."""

rule("own.late", "A NAK follows").expect(after = "bth.psn == 4464367", then = "aeth.kind == NAK", within = 200 * ms)
rule("own.run", "No long run").never(counter("bth.psn in {4464330..4464369}", 40))
hundredth = rule("own.hundredth", "Fewer than a hundred packets")
seen = state(n = 0)

def count(_):
    seen.n += 1
    hundredth.check(seen.n != 100, "the hundredth packet")

on("bth", count)
