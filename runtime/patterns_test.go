package runtime_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func findingFrames(t *testing.T, engine *runtime.Engine, text string, list frames) (numbers []int, pending int) {
	t.Helper()
	script, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "random.star", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	result, _ := verify(t, script, list...)
	for _, f := range result.Findings {
		numbers = append(numbers, f.Frame)
	}
	return numbers, result.Rules[0].Pending
}

func TestPatternsAgreeWithTheModel(t *testing.T) {
	engine, g, matches := toyEngine(t), generator{rand.New(rand.NewPCG(3, 1))}, 0
	for range 3000 {
		pattern := g.spec(1 + g.IntN(4))
		list, events := g.trace()
		var want []int
		model := pattern.start()
		for i, e := range events {
			if model.feed(e) {
				want = append(want, i+1)
			}
		}
		matches += len(want)
		if got, _ := findingFrames(t, engine, "rule('r').never("+pattern.String()+")", list); !slices.Equal(got, want) {
			t.Fatalf("%s\non %v\n got %v\nwant %v", pattern, events, got, want)
		}
	}
	if matches < 10_000 {
		t.Errorf("only %d matches were compared", matches)
	}
}

func TestExpectAgreesWithTheModel(t *testing.T) {
	engine, g, misses := toyEngine(t), generator{rand.New(rand.NewPCG(3, 2))}, 0
	for range 1500 {
		s := g.compound("sequence", 2, 1+g.IntN(3))
		list, events := g.trace()
		missed, wantPending := expectModel(s, events)
		misses += len(missed)
		text := fmt.Sprintf("rule('r').expect(%s, %s%s)", s.steps[0], s.steps[1], options(s.per, -1, "", nil))
		got, pending := findingFrames(t, engine, text, list)
		if want := slices.Sorted(maps.Keys(missed)); !slices.Equal(got, want) || pending != wantPending {
			t.Fatalf("%s\non %v\n got %v and %d pending\nwant %v and %d", text, events, got, pending, want, wantPending)
		}
	}
	if misses < 1000 {
		t.Errorf("only %d misses were compared", misses)
	}
}

func lossy(f hw.Frame) hw.Frame {
	f.Lost = 1
	return f
}

func TestPatternsInRules(t *testing.T) {
	const names = "D, A, N = 'wire.kind == DATA', 'wire.kind == ACK', 'wire.kind == NAK'\nr = rule('r')\n"
	mixed := frames{data(1, 1, 0), nak(1, 1), data(2, 1, 0), nak(1, 2), ack(1, 3)}
	for _, c := range []struct {
		name, script string
		frames       frames
		want         string
	}{
		{"a finding lists the steps", "r.never(sequence(D, counter(N, 2), A, per = 'toy.qp'))", mixed,
			"fail | r 5/1/0 | @5 expected no match of sequence at test.star:3 [1 2 4]"},
		{"a sliding window drops old frames", "r.never(counter(N, 2, within = ms), msg = '{toy.psn}')",
			frames{nak(1, 1), ack(1, 1), nak(1, 2), nak(1, 3)}, "fail | r 4/1/0 | @4 3 [3]"},
		{"as when", "r.always('toy.psn == 1', when = counter(N, 2))", mixed, "fail | r 1/1/0 | @4 expected toy.psn == 1; got toy.psn = 2 [2]"},
		{"under when", "r.never(counter(N, 1), when = 'toy.psn == 2', msg = 'x')", mixed, "fail | r 1/1/0 | @4 x"},
		{"always", "r.always(sequence(D, N), when = N, msg = 'x')", append(mixed, nak(1, 1)), "fail | r 3/1/0 | @6 x"},
		{"cover", "r.cover(all_of(A, N), at_least = 2)", mixed, "fail | r 5/1/0 | @5 expected at least 2 events with all_of at test.star:3; got 1"},
		{"in a handler", "on(counter(N, 2), lambda p: r.report('{toy.psn}'))", mixed, "fail | r 0/1/0 | @4 2"},
		{"a rule is a condition", "r.never(sequence(rule('n', severity = 'info').never('toy.psn == 2', msg = 'n'), A), msg = 'x')", mixed,
			"fail | r 5/1/0 | n 5/1/0 | @4 n | @5 x [4]"},
		{"a finding and its event are one step", "r.never(sequence(rule('n', severity = 'info').never('toy.psn == 2', msg = 'n'), N))", mixed,
			"pass | r 5/0/0 | n 5/1/0 | @4 n"},
		{"nor does the event answer its finding", "r.expect(rule('n', severity = 'info').never('toy.psn == 2', msg = 'n'), N, within = 1, msg = 'x')", mixed,
			"fail | r 1/1/0 | n 5/1/0 | @4 x | @4 n"},
		{"events without the key are not judged", "r.never(counter(N, 2, per = 'item.id'))", mixed, "inconclusive | r 0/0/0"},
		{"a reported drop may have been the answer", "r.expect(D, A, within = 1)", frames{data(1, 1, 0), lossy(nak(1, 1))}, "pass | r 1/0/1"},
		{"or the restart", "r.never(sequence(D, N, restart = A))", frames{data(1, 1, 0), lossy(nak(1, 1))}, "pass | r 2/0/1"},
		{"a rule that watches itself ends", "r.never('toy.psn == 3', msg = 'a').never(r, msg = 'b')", mixed, "fail | r 10/2/0 | @5 a | @5 b"},
		{"keys of addresses", "r.never(counter(D, 2, per = ['address.host', 'payload', 'toy.qp']), msg = 'x')",
			append(mixed, data(2, 5, 0)), "fail | r 3/1/0 | @6 x [3]"},
		{"a cut key is unknown", "r.never(counter(N, 2, per = 'toy.psn'))", frames{nak(1, 1), cut(nak(1, 1), 2)}, "pass | r 2/0/1"},
		{"a cut restart leaves the match in doubt", "r.never(sequence(D, N, restart = 'toy.psn == 9'))",
			frames{data(1, 1, 0), cut(ack(1, 9), 2), nak(1, 1)}, "pass | r 3/0/2"},
		{"expect names the key", "r.expect(D, A, per = 'toy.qp', within = 2 * ms)", frames{data(1, 1, 0), data(1, 2, 0), data(2, 1, 0), ack(1, 1)},
			"fail | r 3/1/0 | 1 pending | @1 expected wire.kind == ACK within 2 ms for toy.qp = 1; got none [2]"},
		{"expect reads its time from a field", "r.expect(D, A, within = 'address.va * 1ms', msg = '{address.va}')",
			frames{data(1, 1, 2), nak(1, 1), ack(1, 1), data(1, 1, 1), nak(1, 1), ack(1, 1)}, "fail | r 2/1/0 | @4 1"},
		{"a cut answer is no miss", "r.expect(D, A, per = 'toy.psn', within = ms)", frames{data(1, 1, 0), cut(ack(1, 1), 2), nak(1, 1)}, "pass | r 1/0/1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, _ := verify(t, compile(t, runtime.Options{}, names+c.script), c.frames...)
			equal(t, outline(result), c.want)
		})
	}
}

func TestEvictedKeysAreCounted(t *testing.T) {
	const script = "rule('r').never(counter('toy', 2, per = 'toy.psn'), msg = 'x')"
	list := frames{ack(1, 1), ack(1, 2), ack(1, 3), ack(1, 3), ack(1, 1)}
	result, _ := verify(t, compile(t, runtime.Options{MaxKeys: 3}, script), list...)
	equal(t, outline(result), "fail | r 5/2/0 | @4 x [3] | @5 x [1]")
	result, _ = verify(t, compile(t, runtime.Options{MaxKeys: 2}, script), list...)
	equal(t, outline(result), "fail | r 5/1/1 | @4 x [3]")
	equal(t, result.Evicted, 1)
	contains(t, result.Notes[0], "--max-keys")
}

func TestExpiredKeysMakeRoom(t *testing.T) {
	var list frames
	for psn := range 5000 {
		list = append(list, data(1, psn, 0))
	}
	result, _ := verify(t, compile(t, runtime.Options{MaxKeys: 16}, `
rule("a").never(sequence("address", step("item", within = 5 * ms), per = "toy.psn"))
rule("b").never(counter("address", 2, within = 5 * ms, per = "toy.psn"))
rule("c").expect("address", "item", within = 5 * ms, per = "toy.psn")`), list...)
	equal(t, result.Evicted, 0)
	equal(t, result.Rules[2].Findings+result.Rules[2].Pending, 5000)
}

func TestPatternsNestDeeply(t *testing.T) {
	script := compile(t, runtime.Options{}, "p = 'toy'\nfor _ in range(3000):\n  p = sequence(counter(p, 1))\nrule('r').never(p, msg = 'x')")
	result, _ := verify(t, script, ack(1, 1))
	equal(t, outline(result), "fail | r 1/1/0 | @1 x")
}

func TestPatternsAllocateNothingPerFrame(t *testing.T) {
	script := compile(t, runtime.Options{}, `
rule("a").never(sequence("address", step("wire.kind == NAK", within = s), "wire.kind == ACK", per = "toy.qp"))
rule("b").never(counter("toy", 3, per = ["toy.qp", "toy.psn"], within = s))
rule("c").expect("address", "wire.kind == ACK", per = "toy.qp", within = s)`)
	if n := allocationsPerFrame(t, script, ack(1, 1), nak(1, 1), data(1, 1, 0)); n > 0.01 {
		t.Errorf("%.2f allocations per frame", n)
	}
}

func TestMistakesInPatterns(t *testing.T) {
	for script, want := range map[string]string{
		"counter('toy.pns == 1', 2)":                                    `did you mean "psn"?`,
		"counter('toy', 2, per = 'toy.qq')":                             `did you mean "qp"?`,
		"counter('toy', 0)":                                             "at least 1",
		"counter('toy', 2, within = -1)":                                "negative",
		"sequence()":                                                    "at least one",
		"sequence(step('toy', within = 1), 'toy')":                      "first step",
		"sequence('toy', step('toy', within = 'toy.psn'))":              "only expect",
		"sequence(step('toy', per = 'toy.qp'), 'toy')":                  "can never equal",
		"sequence('toy', step('toy', per = 'payload'), per = 'toy.qp')": "can never equal",
		"on(step('toy'), print)":                                        "belongs in a sequence",
		"all_of('toy', 'item', per = 'toy.qp')":                         "sequence(all_of(",
		"rule('r').expect('toy', 'toy', within = 'payload')":            "a time is a number",
		"p = 'toy'\nfor _ in range(40):\n  p = any_of(p, p)":            "parts",
	} {
		contains(t, loadError(t, runtime.Options{}, script), want)
	}
}
