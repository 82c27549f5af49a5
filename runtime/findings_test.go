package runtime_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// identified compiles a script for an engine that tells events apart by their queue pair.
func identified(t *testing.T, text string) (*runtime.Script, error) {
	t.Helper()
	engine, err := runtime.New(runtime.Config{Program: toyEngine(t).Program(), Identity: [][]string{{"QP {toy.qp:dec}"}}})
	if err != nil {
		t.Fatal(err)
	}
	return engine.CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: text})
}

// found judges one packet of data, its ACK, and a NAK on another queue pair.
func found(t *testing.T, text string) *runtime.Result {
	t.Helper()
	script, err := identified(t, text)
	if err != nil {
		t.Fatal(err)
	}
	result, _ := verify(t, script, data(1, 10, 8), ack(1, 10), nak(2, 11))
	return result
}

// onNak is a script whose handler runs some lines for the NAK.
func onNak(arguments string, lines ...string) string {
	return fmt.Sprintf("r = rule('r', %s)\ndef on_nak(p):\n    %s\non('wire.kind == NAK', on_nak)", arguments, strings.Join(lines, "\n    "))
}

// eachFinding checks what a function says of the findings of each script.
func eachFinding(t *testing.T, want map[string]string, spell func(runtime.Finding) string) {
	t.Helper()
	for script, want := range want {
		var got []string
		for _, f := range found(t, script).Findings {
			got = append(got, spell(f))
		}
		if got := strings.Join(got, " | "); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", script, got, want)
		}
	}
}

func TestSubjects(t *testing.T) {
	eachFinding(t, map[string]string{
		`rule("r").never("toy.psn == 11")`:                                          "QP 2",
		`rule("r").never("wire.kind == NAK")`:                                       "QP 2, wire.kind = NAK",
		`rule("r").never({"address.va == 8": "a", "toy.psn  ==  11": "b"})`:         "QP 1, address.va == 8 | QP 2, toy.psn == 11",
		"let(late = 'toy.psn > 10')\nrule('r').never({'late': 'a', 'item': 'b'})":   "QP 2, late",
		`rule("r", subject = "PSN {toy.psn:dec}").never("toy.qp == 2")`:             "PSN 11",
		`rule("r", subject = "rule's").never("toy.qp == 2", subject = "own")`:       "own",
		`rule("r", subject = "s").never("toy.qp == 2").never("item")`:               "s, toy.qp == 2",
		`rule("r").expect("address", "item", within = 1 * ms)`:                      "QP 1",
		`rule("r").expect("address", "item", within = 1, subject = "{address.va}")`: "8",
		`rule("r").cover("item")`:                                                   "item",
		onNak("", "r.report('a')", "r.check(False, 'b')"):                           "QP 2, in on_nak | QP 2, in on_nak#2",
		onNak("subject = 'PSN {toy.psn:dec}'", "r.report('a')"):                     "PSN 11",
		onNak("subject = 'rule'", "r.report('a', subject = 'a {wire.kind}')"):       "a NAK",
		"r = rule('r')\ndef finish(): r.report('a')\non_finish(finish)":             "in finish",
	}, func(f runtime.Finding) string { return f.Subject })
}

func TestValues(t *testing.T) {
	const mixed = `{"n": 1 << 64, "f": 0.5, "nan": float("nan"), "s": "<\n", "b": b"\x01", "l": (True, None)}`
	eachFinding(t, map[string]string{
		`rule("r").never("toy.psn == 11")`:                                           `{"toy.psn":11}`,
		`rule("r").never("toy.psn == 11", msg = "no field")`:                         `{"toy.psn":11}`,
		`rule("r").never("address", msg = "{address.host} {toy.psn + 1:hex}")`:       `{"address.host":"10.0.0.1","toy.psn + 1":11}`,
		`rule("r", context = "{toy.qp}").never("toy.psn == 11", "toy", "{item.id}")`: `{"item.id":null,"toy.qp":2}`,
		`rule("r").expect("address", "item", per = "toy.qp", within = 1 * ms)`:       `{"toy.qp":1}`,
		`rule("r").cover("address", at_least = 3)`:                                   `{"at_least":3,"seen":1}`,
		onNak("", "r.report('{toy.psn}', values = {'tries': 2})"):                    `{"toy.psn":11,"tries":2}`,
		onNak("", "r.report('%d' % (p.address.va if p.address else p.toy.psn))"):     `{"toy.psn":11}`,
		"def qp(p): return p.toy.qp\n" + onNak("", "r.check(qp(p) == 1)"):            `{"toy.qp":2}`,
		onNak("", "r.report('a')"):                                                   `{}`,
		"rule('r').report('at the top level')":                                       `{}`,
		onNak("", "r.report('a', values = "+mixed+")"):                               `{"b":"01","f":0.5,"l":[true,null],"n":18446744073709551616,"nan":null,"s":"\u003c\u000a"}`,
	}, func(f runtime.Finding) string {
		text, err := json.Marshal(f.Values)
		if err != nil {
			t.Error(err)
		}
		return string(text)
	})
}

func TestPlaceSeverityAndContext(t *testing.T) {
	const warning = `rule("r", severity = "warning")`
	eachFinding(t, map[string]string{
		warning + `.never("toy.psn == 11", msg = "x", at = "frame.number - 1")`:         "warning 2 1ms x",
		warning + `.never("toy.psn == 11", msg = "x", at = "frame.number + 1")`:         "warning 3 2ms x",
		warning + `.never("toy.psn == 11", msg = "x", at = "address.va")`:               "warning 3 2ms x",
		warning + `.always("address", "toy", "x", error_if = "wire.kind == NAK")`:       "warning 2 1ms x | error 3 2ms x",
		warning + `.never("toy.qp == 2", msg = "x", error_if = "1 / (toy.qp - 2) > 0")`: "warning 3 2ms x",
		`rule("r", context = "QP {toy.qp}").never("toy.psn == 11", msg = "x")`:          "error 3 2ms x (QP 2)",
		`rule("r", context = "a").never("toy.psn == 11", msg = "x", context = "b")`:     "error 3 2ms x (b)",
		`rule("r").expect("address", "item", within = 1, msg = "x", context = "b")`:     "error 1 0ms x (b)",
		onNak("context = 'QP {toy.qp}'", "r.report('x', severity = 'info')"):            "info 3 2ms x (QP 2)",
		onNak("severity = 'info'", "r.check(False, 'x', severity = None, at = 1)"):      "info 1 0ms x",
	}, func(f runtime.Finding) string {
		return fmt.Sprintf("%s %d %dms %s", f.Severity, f.Frame, f.Time/ms, f.Message)
	})
}

func TestOncePerHidesNothingThatFails(t *testing.T) {
	const once = `rule("r", severity = "%s").never("toy", once_per = ["wire.kind == OTHER"], %s)`
	eachFinding(t, map[string]string{
		fmt.Sprintf(once, "warning", `error_if = "toy.qp == 2"`):      "1 warning false | 3 error false",
		fmt.Sprintf(once, "error", "") + "\nwaive('r@QP 1', 'known')": "1 error true | 3 error false",
		fmt.Sprintf(once, "error", ""):                                "1 error false",
	}, func(f runtime.Finding) string { return fmt.Sprintf("%d %s %v", f.Frame, f.Severity, f.Waived) })
}

func TestAFindingsOwnSeverityDecidesTheVerdict(t *testing.T) {
	for _, c := range []struct {
		rule, finding string
		failOn        runtime.Severity
		want          runtime.Verdict
	}{
		{"info", "error", runtime.SeverityError, runtime.Fail},
		{"error", "warning", runtime.SeverityError, runtime.Pass},
		{"error", "warning", runtime.SeverityWarning, runtime.Fail},
		{"error", "info", runtime.SeverityWarning, runtime.Pass},
	} {
		script := onNak("severity = '"+c.rule+"'", "r.check(False, severity = '"+c.finding+"')")
		result, _ := verify(t, compile(t, runtime.Options{FailOn: c.failOn}, script), nak(1, 1))
		equal(t, result.Verdict, c.want)
	}
}

func TestARuleSaysWhetherItEscalates(t *testing.T) {
	const helper = "def tell(rule, severity = None): rule.report('x', severity = severity)\n"
	for text, want := range map[string]bool{
		`rule("r", severity = "warning", spec = "C9-1").never("toy", error_if = "address")`: true,
		onNak("severity = 'info', spec = 'C9-1'", "r.report('x', severity = p.format(''))"): true,
		helper + onNak("severity = 'info', spec = 'C9-1'", "tell(r, severity = 'error')"):   true,
		helper + onNak("severity = 'info', spec = 'C9-1'", "tell(r)"):                       false,
		onNak("severity = 'info', spec = 'C9-1'", "r.report('x', severity = 'warning')"):    false,
		onNak("spec = 'C9-1'", "r.report('x', severity = 'error')"):                         false,
	} {
		if rule := compile(t, runtime.Options{}, text).Rules()[0]; rule.Escalates != want || rule.Spec != "C9-1" {
			t.Errorf("%s\ngot %+v", text, rule)
		}
	}
}

func TestDoubtsAndCaveats(t *testing.T) {
	const held, doubt = "r.check(True, '')", "r.inconclusive('QP {toy.qp} fell silent')"
	for script, want := range map[string]string{
		onNak("", held, doubt, doubt, "r.inconclusive('again')"):                         `inconclusive "QP 2 fell silent; again" []`,
		onNak("", "r.report('x')", doubt):                                                `fail "" []`,
		"waive('r', 'known')\n" + onNak("", held, doubt):                                 `pass "" []`,
		"waive('r@QP 2', 'known')\n" + onNak("", "r.check(False)", doubt):                `inconclusive "QP 2 fell silent" []`,
		onNak("", held, "r.caveat('{wire.kind}s')", "r.caveat('NAKs')", "r.caveat('b')"): `pass "" [NAKs b]`,
	} {
		result := found(t, script)
		equal(t, fmt.Sprintf("%s %q %v", result.Verdict, result.Reason, result.Caveats), want)
	}
	report := runtime.NewReport(&runtime.Result{Caveats: []string{"a", "b"}}, &runtime.Result{Caveats: []string{"c", "a"}})
	equal(t, slices.Equal(report.Caveats, []string{"a", "b", "c"}), true)
}

func TestRewordingLeavesABaselinePaired(t *testing.T) {
	for _, script := range []string{`rule("r").never("wire.kind == NAK", msg = "WORDS")`, onNak("", "r.check(False, 'WORDS')")} {
		earlier := found(t, strings.Replace(script, "WORDS", "NAK seen", 1))
		reworded, err := identified(t, "\n# moved down\n"+strings.Replace(script, "WORDS", "a NAK was seen for {toy.psn}", 1))
		if err != nil {
			t.Fatal(err)
		}
		for qp, want := range map[int]runtime.Changes{2: {Unchanged: 1}, 3: {New: 1, Fixed: 1}} {
			now, _ := verify(t, reworded, nak(qp, 77))
			now.Compare(earlier)
			equal(t, now.Baseline.Changes, want)
		}
	}
}

func TestMistakesInDescribingFindings(t *testing.T) {
	for text, want := range map[string]string{
		`rule("r", subject = "{toy.pq}").never("toy")`:   `test.star:1:27`,
		`rule("r", context = "{toy.pq}")`:                `no field "pq"`,
		`rule("r", spec = 9)`:                            `want string`,
		`rule("r").never("toy", subject = "{toy.pq}")`:   `no field "pq"`,
		`rule("r").never("toy", context = "{toy.qp")`:    `is not closed`,
		`rule("r").never("toy", at = "address.host")`:    `a frame is a number, but this is`,
		`rule("r").never("toy", error_if = "toy.pq")`:    `no field "pq"`,
		`waive("r@", "known")`:                           `words of a subject after it`,
		onNak("", "r.report('x', severity = 'fatal')"):   `"fatal" is no severity`,
		onNak("", "r.report('x', subject = '{toy.pq}')"): `no field "pq"`,
		onNak("", "r.caveat('{toy.pq}')"):                `no field "pq"`,
		onNak("", "r.inconclusive('{toy.pq}')"):          `no field "pq"`,
	} {
		_, err := identified(t, text)
		contains(t, fmt.Sprint(err), want)
	}
	for line, want := range map[string]string{
		"r.report('x', severity = 'fat' + 'al')": `"fatal" is no severity`,
		"r.report('x', values = [1])":            `want dict`,
		"r.report('x', values = {1: 2})":         `values: the key 1 is not a string`,
		"r.report('x', values = {'a': [[1]]})":   `values: "a": got list, want a number`,
		"r.report('x', at = 'here')":             `at: got string`,
		"r.caveat(' ')":                          `the text is empty`,
		"r.inconclusive('')":                     `the reason is empty`,
	} {
		_, err := compile(t, runtime.Options{}, onNak("", line)).Verify(t.Context(), trace(nak(1, 1)), runtime.RunOptions{})
		contains(t, fmt.Sprint(err), want, "test.star:3")
	}
}

func TestAMessageFromAFunction(t *testing.T) {
	eachFinding(t, map[string]string{
		onNak("", "r.report(lambda e: 'QP %d, PSN {toy.psn:dec}' % e.toy.qp)"): "QP 2, PSN 11",
		onNak("", "r.check(True, fail)", "r.check(False, lambda _: 'b')"):      "b",
		"rule('r').report(str)": "None",
	}, func(f runtime.Finding) string { return f.Message })

	for message, want := range map[string]string{
		"1":                     "want string or function",
		"lambda _: 1":           "returned int",
		"lambda _: fail('why')": "why",
	} {
		script := compile(t, runtime.Options{}, onNak("", "r.report("+message+")"))
		_, err := script.Verify(t.Context(), trace(nak(1, 1)), runtime.RunOptions{})
		contains(t, fmt.Sprint(err), want)
	}
}

func TestOnlyListedFindingsAreWorded(t *testing.T) {
	script := compile(t, runtime.Options{}, "def word(_):\n    print('worded')\n    return 'x'\n"+onNak("", "r.report(word)"))
	result, printed := verify(t, script, slices.Repeat(frames{nak(1, 1)}, 300)...)
	equal(t, result.Rules[0].Findings, 300)
	equal(t, strings.Count(printed, "worded"), 100)
}
