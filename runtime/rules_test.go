package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

type frames = []hw.Frame

func TestRules(t *testing.T) {
	mixed := frames{data(1, 10, 8), data(1, 11, 9), other(), ack(1, 10), nak(2, 11)}
	for _, c := range []struct {
		name, script string
		frames       frames
		want         string
	}{
		{"never counts the events that hold its header", `rule("r").never("toy.psn == 99")`, mixed, "pass | r 4/0/0"},
		{"never on presence counts every event", `rule("r").never("item")`, mixed, "pass | r 5/0/0"},
		{"never fills in its message", `rule("r").never("wire.kind == NAK", msg = "{wire.kind} {toy.psn:hex}", related = "frame.number - 3")`,
			mixed, "fail | r 5/1/0 | @5 NAK 0x000b [2]"},
		{"never does not judge events without its header", `rule("r").never("!(address.va < 100)")`, mixed, "pass | r 2/0/0"},
		{"never sees a header that it only tests for", `rule("r").never("address.va == 1 || item", msg = "x")`,
			frames{toyFrame(kindList, 1, 1, 1, 1)}, "fail | r 1/1/0 | @1 x"},
		{"never with when", `rule("r").never("toy.psn == 11", when = "address", msg = "x")`, mixed, "fail | r 2/1/0 | @2 x"},
		{"always shows expected beside actual", `rule("r").always("address.va % 8 == 0", when = "address")`,
			mixed, "fail | r 2/1/0 | @2 expected address.va % 8 == 0; got address.va = 9"},
		{"always without when skips other events", `rule("r").always("address.va >= 8")`, mixed, "pass | r 2/0/0"},
		{"always fails when its field is absent", `rule("r").always("address.va > 0", when = "toy.psn == 10")`,
			mixed, "fail | r 2/1/0 | @4 expected address.va > 0; got address.va = (absent)"},
		{"a cut field is unknown", `rule("r").always("address.va == 8")`, frames{data(1, 1, 8), cut(data(1, 2, 9), 4)}, "pass | r 1/0/1"},
		{"a cut when is unknown", `rule("r").always("toy.qp == 7", when = "address.va == 9")`, frames{cut(data(1, 2, 9), 4)}, "inconclusive | r 0/0/1"},
		{"a division by zero is unknown", `rule("r").always("8 / address.va == 1")`, frames{data(1, 1, 8), data(1, 1, 0)}, "pass | r 1/0/1"},
		{"a rule that saw nothing is no pass", `rule("r").never("item.id == 1")`, mixed, "inconclusive | r 0/0/0"},
		{"no rule is no pass", `x = 1`, mixed, "inconclusive"},
		{"cover met", `rule("r").cover("address", at_least = 2)`, mixed, "pass | r 5/0/0"},
		{"cover short", `rule("r").cover("address", at_least = 3)`, mixed, "fail | r 5/1/0 | @5 expected at least 3 events with address; got 2"},
		{"cover that cut frames could meet", `rule("r").cover("address.va == 9")`, frames{data(1, 1, 8), cut(data(1, 2, 9), 4)}, "inconclusive | r 0/0/1"},
		{"cover after stop", "rule('r').cover('wire.kind == NAK')\non('toy', lambda p: stop())", mixed, "inconclusive | r 0/0/1"},
		{"a dict reports its first fault", `rule("r").never({"address.va == 9": "va", "toy.psn == 11": "psn"})`, mixed, "fail | r 4/2/0 | @2 va | @5 psn"},
		{"always with a dict", `rule("r").always({"address.va == 8": "va", "toy.qp == 1": "qp"})`, mixed, "fail | r 4/2/0 | @2 va | @5 qp"},
		{"warnings do not fail", `rule("r", severity = "warning").never("address.va == 9", msg = "x")`, mixed, "pass | r 2/1/0 | @2 x"},
		{"a waiver keeps the finding", "waive('r*', 'known')\nrule('r').never('address.va == 9', msg = 'x')", mixed, "pass | r 2/1/0 | @2 x"},
		{"findings come in frame order", "rule('a').never('toy.psn == 11', msg = 'a')\nrule('b').never('toy.psn == 10', msg = 'b')",
			mixed, "fail | a 4/2/0 | b 4/2/0 | @1 b | @2 a | @4 b | @5 a"},
		{"check", "r = rule('r')\non('address', lambda p: r.check(p.address.va == 8, 'va {address.va}'))", mixed, "fail | r 2/1/0 | @2 va 9"},
		{"check of None is unknown", "r = rule('r')\non('address', lambda p: r.check(p.matches('address.va == 8')))",
			frames{data(1, 1, 8), cut(data(1, 1, 8), 4)}, "pass | r 1/0/1"},
		{"a computed message that is no template stands", "r = rule('r')\non('address.va == 9', lambda p: r.report('{' + 'x}'))", mixed, "fail | r 0/1/0 | @2 {x}"},
		{"a finding at a kept event", "r = rule('r')\nkept = []\non('address', lambda p: kept.append(p))\n" +
			"on_finish(lambda: r.check(False, 'psn {toy.psn}', at = kept[0], related = kept + [5, None]))", mixed, "fail | r 1/1/0 | @1 psn 10 [2 5]"},
		{"on_finish reports at the last frame", "r = rule('r', 'doc')\non_finish(lambda: r.check(False))", mixed, "fail | r 1/1/0 | @5 doc"},
		{"withdraw", "r = rule('r').never('address.va == 9')\non_finish(lambda: r.withdraw('rewritten'))", mixed, "pass | r 1/0/1"},
		{"other traffic alone is no pass", `rule("r").never("wire.kind == NAK")`, frames{other()}, "inconclusive | r 1/0/0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, _ := verify(t, compile(t, runtime.Options{}, c.script), c.frames...)
			equal(t, outline(result), c.want)
		})
	}
}

func TestPolicy(t *testing.T) {
	const script = "rule('a.w', severity = 'warning').never('toy.psn > 0', msg = 'x')\nrule('b.idle').never('item.id == 1')"
	for _, c := range []struct {
		name    string
		options runtime.Options
		want    string
	}{
		{"fail on warnings", runtime.Options{FailOn: runtime.SeverityWarning, MaxFindings: 1}, "fail | a.w 2/2/0 | b.idle 0/0/0 | @1 x"},
		{"waived", runtime.Options{FailOn: runtime.SeverityInfo, MaxFindings: 1, Waivers: []runtime.Waiver{{Pattern: "a.*", Reason: "known"}}},
			"pass | a.w 2/2/0 | b.idle 0/0/0 | @1 x"},
		{"required", runtime.Options{Require: []string{"*"}, MaxFindings: -1},
			"fail | a.w 2/2/0 | b.idle 0/1/0 | @1 x | @2 x | @2 the rule is required, but nothing in the trace exercised it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, _ := verify(t, compile(t, c.options, script), ack(1, 1), ack(1, 2))
			equal(t, outline(result), c.want)
		})
	}
}

func TestFindingsAreCappedButCountedWhole(t *testing.T) {
	result, _ := verify(t, compile(t, runtime.Options{}, `rule("r").never("toy")`), slices.Repeat(frames{ack(1, 1)}, 250)...)
	equal(t, len(result.Findings), 100)
	equal(t, result.Rules[0].Findings, 250)
}

func TestReportJSON(t *testing.T) {
	result, _ := verify(t, compile(t, runtime.Options{}, `rule("r").never("wire.kind == NAK", msg = "NAK")`), ack(1, 1), nak(1, 2))
	text, err := json.Marshal(runtime.NewReport(result))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(text), `{"format":1,"verdict":"fail","traces":[{"path":"","frames":2,"complete":true,"verdict":"fail",`+
		`"rules":[{"id":"r","severity":"error","exercised":2,"findings":1,"errors":1,"warnings":0,"infos":0,"waived_findings":0,"unknown":0,"pending":0,"failed":true}],`+
		`"findings":[{"rule":"r","severity":"error","frame":2,"time_ns":1000000,"message":"NAK",`+
		`"subject":"wire.kind = NAK","values":{"wire.kind":3},"related":[]}]}]}`)
}

func TestReportVerdict(t *testing.T) {
	pass, fail, unsure := &runtime.Result{Verdict: runtime.Pass}, &runtime.Result{Verdict: runtime.Fail}, &runtime.Result{Verdict: runtime.Inconclusive}
	equal(t, runtime.NewReport(pass, pass).Verdict, runtime.Pass)
	equal(t, runtime.NewReport(unsure, pass).Verdict, runtime.Inconclusive)
	equal(t, runtime.NewReport(pass, fail, unsure).Verdict, runtime.Fail)
	equal(t, runtime.NewReport().Verdict, runtime.Inconclusive)
}

// breaking ends with an error where its source ends cleanly.
type breaking struct {
	hw.Source
	err error
}

func (b breaking) Next(f *hw.Frame) error {
	if err := b.Source.Next(f); !errors.Is(err, io.EOF) {
		return err
	}
	return b.err
}

func TestBrokenTraceIsNeverAPass(t *testing.T) {
	script := compile(t, runtime.Options{}, "rule('r').never('wire.kind == NAK', msg = 'x')\nrule('c').cover('item')")
	damage := &hw.FormatError{Offset: 77, Cause: "cut off", Err: io.ErrUnexpectedEOF}
	for want, last := range map[string]hw.Frame{"inconclusive | r 2/0/0 | c 0/0/1": ack(1, 2), "fail | r 2/1/0 | c 0/0/1 | @2 x": nak(1, 2)} {
		result, err := script.Verify(t.Context(), breaking{trace(ack(1, 1), last), damage}, runtime.RunOptions{})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, outline(result), want)
		equal(t, result.Complete, false)
		equal(t, *result.Offset, 77)
	}
}

func TestInterruptedRunIsNotComplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := compile(t, runtime.Options{}, `rule("r").never("item")`).Verify(ctx, trace(ack(1, 1)), runtime.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, result.Verdict, runtime.Inconclusive)
	contains(t, result.Problem, "interrupted")
}

func TestForeignTraffic(t *testing.T) {
	script := compile(t, runtime.Options{}, `rule("r").never("wire.kind == NAK")`)
	result, _ := verify(t, script, other(), other())
	equal(t, result.Reason, "the trace holds no toy traffic, only 2 frames of wire (OTHER)")
	result, _ = verify(t, script)
	equal(t, result.Reason, "the trace holds no frames")

	radio := hw.Frame{LinkType: 105, Data: []byte{1}}
	result, _ = verify(t, script, ack(1, 1), radio)
	equal(t, result.Verdict, runtime.Inconclusive)
	contains(t, result.Notes[0], "link type 105")
	_, err := script.Verify(t.Context(), trace(radio), runtime.RunOptions{})
	if _, ok := errors.AsType[*hw.FormatError](err); !ok {
		t.Errorf("an unknown link type gave %v", err)
	}
}

// endless repeats its frames up to a count.
type endless struct {
	frames frames
	left   int
}

func (e *endless) Next(f *hw.Frame) error {
	e.left--
	if e.left < 0 {
		return io.EOF
	}
	*f = e.frames[e.left%len(e.frames)]
	return nil
}

// allocationsPerFrame is what one more frame costs.
func allocationsPerFrame(t *testing.T, script *runtime.Script, repeated ...hw.Frame) float64 {
	for i := range repeated {
		repeated[i] = repeated[i].Clone()
	}
	run := func(count int) float64 {
		return testing.AllocsPerRun(3, func() {
			if _, err := script.Verify(t.Context(), &endless{repeated, count}, runtime.RunOptions{}); err != nil {
				t.Fatal(err)
			}
		})
	}
	return (run(110_000) - run(10_000)) / 100_000
}

func TestDeclaredRulesAllocateNothingPerFrame(t *testing.T) {
	script := compile(t, runtime.Options{}, `
rule("a").never("wire.kind == NAK", msg = "{toy.psn}")
rule("b").always("address.va % 8 == 0", when = "toy.qp == 1")
rule("c").cover("payload contains 'hi'")`)
	if n := allocationsPerFrame(t, script, data(1, 1, 8), data(1, 2, 9), nak(1, 2), other()); n > 0.01 {
		t.Errorf("%.2f allocations per frame", n)
	}
}
