package runtime_test

import (
	"testing"

	"github.com/ibscript/ibscript/runtime"
)

func TestParamsWithUnits(t *testing.T) {
	for _, c := range []struct{ declared, given, want string }{
		{`5 * ms`, "1MS", "1000000"},
		{`5 * ms`, "1\u00b5s", "1000"},
		{`5 * ms`, "1\u03bcs", "1000"},
		{`5 * ms`, "1m30s", "90000000000"},
		{`5 * ms`, "0", "0"},
		{`1.5 * ms`, "2us", "2000.0"},
		{`[1 * ms]`, "1us, 2us", "[1000, 2000]"},
		{`None, unit = "ns"`, "-2 ns", "-2"},
		{`1 * MB`, "64KiB", "65536"},
		{`0, unit = "B"`, "512B", "512"},
		{`0, unit = "B"`, "0x1B", "27"},
		{`0, unit = "B"`, "1.5kb", "1536"},
		{`5`, "2Ms", "2000000"},
		{`(2 * s) // ms`, "7", "7"},
		{`"%d" % (2 * s)`, "7", "7"},
	} {
		options := runtime.Options{Params: map[string]string{"x": c.given}}
		_, printed := verify(t, compile(t, options, `print(param("x", `+c.declared+`))`))
		equal(t, printed, c.want+"\n")
	}
}

func TestParamsInTheWrongUnit(t *testing.T) {
	for _, c := range []struct{ declared, given, want string }{
		{`5 * ms`, "200", "parameter x=200: a time needs its unit, as in 200us, 200ms or 200s"},
		{`WAIT`, "1.5", "a time needs its unit"},
		{`[1 * ms]`, "1us,2", "a time needs its unit"},
		{`0, unit = "ns"`, "2MB", "that is a size"},
		{`5 * ms`, "soon", "give a time with its unit"},
		{`5 * ms`, "9999999999999s", "give a time with its unit"},
		{`1 * KB`, "2ms", "that is a time"},
		{`1 * KB`, "0.1KB", "whole number of bytes"},
		{`0, unit = "ms"`, "0", `the unit is "ns" for a time or "B" for a size`},
		{`"5ms", unit = "ns"`, "0", "the default is a number"},
	} {
		options := runtime.Options{Params: map[string]string{"x": c.given}}
		contains(t, loadError(t, options, "WAIT = 2 * s\nparam('x', "+c.declared+")"), c.want)
	}
}

func TestATimesDefaultCanBeTypedBack(t *testing.T) {
	const script = `print(param("x", 1500 * ns))`
	shown := compile(t, runtime.Options{}, script).Params()[0].Default
	equal(t, shown, "1.5us")
	_, printed := verify(t, compile(t, runtime.Options{Params: map[string]string{"x": shown}}, script))
	equal(t, printed, "1500\n")
}

func TestNamesInConditionsAndMessages(t *testing.T) {
	const script = `
let(nak = "wire.kind == NAK", slow = "frame.delta > param.gap", step = 1, next = "toy.psn + step")
param("gap", 2 * ms)
rule("r").never("nak && slow", msg = "{next} after more than {param.gap}")
`
	for gap, want := range map[string]string{"2ms": "pass | r 2/0/0", "10us": "fail | r 2/1/0 | @2 8 after more than 10 us"} {
		options := runtime.Options{Params: map[string]string{"gap": gap}}
		result, _ := verify(t, compile(t, options, script), ack(1, 1), nak(1, 7))
		equal(t, outline(result), want)
	}
}

func TestANameBelongsToItsFileAndThoseThatLoadIt(t *testing.T) {
	writeFiles(t, map[string]string{
		"_lib.star":  "let(bad = 'wire.kind == NAK')\ndef forbid(id):\n    rule(id).never('bad', msg = 'lib')\n",
		"own.star":   "load('_lib.star', 'forbid')\nlet(bad = 'wire.kind == ACK')\nforbid('lib')\nrule('own').never('bad && toy', msg = 'own')\n",
		"loads.star": "load('_lib.star', 'forbid')\nrule('loads').never('toy && bad', msg = 'loads')\n",
		"apart.star": "rule('apart').never('bad')\n",
	})
	script, err := toyEngine(t).Compile(runtime.Options{}, "own.star", "loads.star")
	if err != nil {
		t.Fatal(err)
	}
	result, _ := verify(t, script, ack(1, 1), nak(1, 1))
	contains(t, outline(result), "@1 own", "@2 lib", "@2 loads")
	equal(t, len(result.Findings), 3)

	_, err = toyEngine(t).Compile(runtime.Options{}, "own.star", "apart.star")
	if err == nil {
		t.Fatal("a file has the name of one that it does not load")
	}
	contains(t, err.Error(), "apart.star:1", `there is no header or field "bad"`)
}

func TestMistakesWithNames(t *testing.T) {
	for script, want := range map[string][]string{
		`let(a = "toy.pns == 1")`:                           {"test.star:1:14", `did you mean "psn"?`},
		`let(toy = "true")`:                                 {"test.star:1:5", "would hide the header"},
		`let(a = [1])`:                                      {"want an expression in a string"},
		`let("a")`:                                          {"give each name its meaning"},
		`let(a = 1)` + "\n" + `let(a = 2)`:                  {"test.star:2:5", "another meaning already"},
		`let(a = "a")`:                                      {"a is not defined yet"},
		`let(a = "b", b = "toy")`:                           {"b is not defined yet", "only the names before it"},
		`let(naks = "toy"); on("nask", print)`:              {`did you mean "naks"?`},
		`param("limit", 1); on("param.limt > 1", print)`:    {`did you mean "param.limit"?`},
		`on("param.limit > 1", print)`:                      {"there is no param.limit", "param("},
		`param("x", [1]); on("toy.qp == param.x", print)`:   {"param.x is a list"},
		`param("x", 0.5); on("toy.qp == param.x", print)`:   {"only whole numbers"},
		`param("x", 1 * s); on("toy.qp == param.x", print)`: {"cannot be compared"},
	} {
		contains(t, loadError(t, runtime.Options{}, script), want...)
	}
}
