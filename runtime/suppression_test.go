package runtime_test

import (
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func TestDoubtOncePerAndJudges(t *testing.T) {
	mixed := frames{data(1, 10, 8), data(1, 11, 9), data(2, 11, 9), data(1, 12, 9), ack(1, 12)}
	for _, c := range []struct {
		name, script string
		frames       frames
		want         string
	}{
		{"a violation in doubt is unknown", `rule("r").never("address.va == 9", doubt = "toy.qp == 1", msg = "x")`, mixed, "fail | r 2/1/2 | @3 x"},
		{"doubt leaves a legal event judged", `rule("r").never("address.va == 7", doubt = "toy")`, mixed, "pass | r 4/0/0"},
		{"doubt goes with always", `rule("r").always("address.va == 8", doubt = "toy.psn > 10")`, mixed, "pass | r 1/0/3"},
		{"a doubt that was cut off stands", `rule("r").never("toy.psn == 11", doubt = "address.va == 8")`,
			frames{data(1, 10, 9), cut(data(1, 11, 9), 4)}, "pass | r 1/0/1"},
		{"a doubt on an absent field is none", `rule("r").never("wire.kind == ACK", doubt = "address.va == 8", msg = "x")`, mixed, "fail | r 5/1/0 | @5 x"},
		{"each key gives one finding", `rule("r").never("address.va == 9", once_per = "toy.qp", msg = "x")`, mixed, "fail | r 4/2/0 | @2 x | @3 x"},
		{"a key's parts do not run together", `rule("r").never("toy", once_per = ["toy.qp", "toy.psn"], msg = "x")`,
			frames{ack(1, 11), ack(11, 1), ack(1, 11)}, "fail | r 3/2/0 | @1 x | @2 x"},
		{"events without the key share one", `rule("r").never("toy.psn > 0", once_per = "address.va", msg = "x")`,
			frames{ack(1, 1), ack(1, 2), data(1, 3, 0)}, "fail | r 3/2/0 | @1 x | @3 x"},
		{"the conditions of a dict share the keys", `rule("r").never({"toy.psn == 10": "a", "toy.psn == 11": "b"}, once_per = "toy.qp")`,
			mixed, "fail | r 5/2/0 | @1 a | @3 b"},
		{"a violation in doubt does not use up its key", `rule("r").never("address.va == 9", doubt = "toy.psn == 11", once_per = "toy.qp", msg = "x")`,
			mixed, "fail | r 2/1/2 | @4 x"},
		{"judges counts by presence", `rule("r").judges("address")`, mixed, "pass | r 4/0/0"},
		{"judges counts by value", `rule("r").judges("address.va == 9")`, mixed, "pass | r 3/0/0"},
		{"judges skips what was cut off", `rule("r").judges("address.va == 9")`, frames{cut(data(1, 1, 9), 4)}, "inconclusive | r 0/0/0"},
		{"judges goes with report", "r = rule('r').judges('toy')\non('wire.kind == ACK', lambda p: r.report('x'))", mixed, "fail | r 5/1/0 | @5 x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := compile(t, runtime.Options{}, c.script)
			for range 2 { // a second run starts afresh
				result, _ := verify(t, script, c.frames...)
				equal(t, outline(result), c.want)
			}
		})
	}
}

func TestOncePerRepeatsAFindingRatherThanLoseOne(t *testing.T) {
	script := compile(t, runtime.Options{MaxKeys: 2}, `rule("r").never("toy", once_per = "toy.qp", msg = "x")`)
	result, _ := verify(t, script, ack(1, 1), ack(2, 1), ack(1, 2), ack(3, 1), ack(1, 3))
	equal(t, outline(result), "fail | r 5/4/0 | @1 x | @2 x | @4 x | @5 x")
}

func TestMistakesInWeighingFailAtLoad(t *testing.T) {
	for script, want := range map[string]string{
		`rule("r").never("toy", doubt = "toy.pns == 1")`:          "pns",
		`rule("r").never("toy", once_per = ["toy.qp", "toy.pq"])`: "pq",
		`rule("r").never("toy", once_per = 3)`:                    "once_per",
		`rule("r").never(counter("toy", 2), doubt = "toy")`:       "not with counters or sequences",
		`rule("r").never(counter("toy", 2), once_per = "toy.qp")`: "not with counters or sequences",
		`rule("r").judges("toy.pns == 1")`:                        "pns",
	} {
		_, err := toyEngine(t).CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: script})
		if err == nil {
			t.Errorf("%s was accepted", script)
			continue
		}
		contains(t, err.Error(), want)
	}
}

func TestJudgesBelongsAtTheTopLevel(t *testing.T) {
	script := compile(t, runtime.Options{}, "r = rule('r')\non('toy', lambda p: r.judges('toy'))")
	_, err := script.Verify(t.Context(), trace(ack(1, 1)), runtime.RunOptions{})
	if err == nil {
		t.Fatal("a handler declared what a rule judges")
	}
	contains(t, err.Error(), "top level")
}
