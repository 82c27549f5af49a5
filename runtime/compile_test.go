package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func loadError(t *testing.T, options runtime.Options, text string) string {
	t.Helper()
	_, err := toyEngine(t).CompileSource(options, lang.Source{Name: "test.star", Text: text})
	if err == nil {
		t.Fatalf("no error from:\n%.200s", text)
	}
	return err.Error()
}

func TestMistakesFailAtLoad(t *testing.T) {
	for script, want := range map[string][]string{
		"rule('a').never('toy.pns == 1')\nrule('b').always('toy.qp == 1', when = 'adress')": {
			"test.star:1:22: error", `did you mean "psn"?`, "test.star:2:41: error", `did you mean "address"?`},
		"x = 1\nrule('a').never('toy.' + 'pns')":                       {"test.star:2:", `"pns"`},
		"rule('a').never('toy', msg = 'at {toy.qq}')":                  {"test.star:1:39", `did you mean "qp"?`},
		"on('toy', lambda p: p.tyo.psn)":                               {"test.star:1:23", `did you mean "toy"?`},
		"def f(p):\n  h = p.toy\n  print(h.pns)\non('toy', f)":         {"test.star:3:11", `did you mean "psn"?`},
		"def g(h): h.vb\non('toy', lambda p: g(p.address))":            {"test.star:1:13", `did you mean "va"?`},
		"r = rule('r')\non('toy', lambda p: r.check(1, '{toy.x}'))":    {"test.star:2:38"},
		"on('toy', lambda p: p.matches('toy.pns == 1'))":               {"test.star:1:36"},
		"on('toy', lambda p: p.payload.length)":                        {`use len(…)`},
		"rul('a')\nhistogrm('b')":                                      {"test.star:1:1", `did you mean "rule"?`, `did you mean "histogram"?`},
		"def f(:\n":                                                    {"test.star:1:7: error", "^"},
		"rule('a')\nrule('a')":                                         {"already declared at test.star:1", "test.star:2"},
		"rule('a b')":                                                  {"no rule id"},
		"rule('a', severity = 'fatal')":                                {"no severity"},
		"rule('a').cover('toy', at_least = 0)":                         {"could never fail"},
		"rule('a').never(True)":                                        {"want a condition"},
		"on('toy', lambda: 1)":                                         {"must take one argument"},
		"on_finish(lambda p: 1)":                                       {"must take no argument"},
		"waive('a', '')":                                               {"needs a reason"},
		"load('checks/nakk.star', 'x')":                                {`did you mean "checks/nak.star"?`},
		"decoder('none.dec')":                                          {`there is no file "none.dec"`},
		"enum('wire.knid')":                                            {`did you mean "kind"?`},
		"on('toy', lambda p: p.frame.truncated != False)":              {"never equals False"},
		"on('toy', lambda p: p.wire.kind in (1, 'NAK'))":               {`enum("wire.kind").NAK`},
		"on('toy', lambda p: 5 == p.address.host)":                     {"is a string"},
		"on('toy', lambda p: p.wire.kind == NAK)":                      {`enum("HEADER.FIELD").NAK`},
		"r = rule('r')\non('toy', lambda p: r.chek(1))":                {`did you mean "check"?`},
		"K = enum('toy_kind')\ndef f(p): K.NACK":                       {`did you mean`, "test.star:2:13"},
		"load('checks/_lib.star', 'psn')\non('toy', lambda p: psn(p))": {"_lib.star:4", `did you mean "psn"?`},
		"rule('a').cover('toy', msg = '{toy.pns}')":                    {`did you mean "psn"?`},
		"stop()":                 {"from a handler"},
		"max(range(1000000000))": {"at most"},
		"\xff\xfex\x00":          {`"x" is not defined`},
		"#" + strings.Repeat("x", dec.MaxSourceBytes): {"larger than the limit"},
	} {
		contains(t, loadError(t, runtime.Options{}, script), want...)
	}
	contains(t, loadError(t, runtime.Options{Require: []string{"acme.nk"}}, "rule('acme.nak')"), `did you mean "acme.nak"?`)
	contains(t, loadError(t, runtime.Options{Require: []string{"["}}, "rule('a')"), "no pattern")
}

func TestAVariableWithTwoMeaningsIsNoMistake(t *testing.T) {
	compile(t, runtime.Options{}, "def f(p):\n  h = p.toy\n  h = state(n = 1)\n  g = p.address or h\n  print(h.n, g.n)\non('toy', f)")
}

func TestErrorsWhileRunning(t *testing.T) {
	for script, want := range map[string][]string{
		"def inner(p):\n  return p.address.va\non('toy', lambda p: inner(p))": {
			"test.star:3:26: in lambda", "test.star:2:19: in inner", "return p.address.va", "header that the event lacks", "while handling frame 2"},
		"def spin(p):\n  while True:\n    pass\non('toy', spin)":             {"endless loop", "frame 1"},
		"def again(): timer(0, again)\ntimer(0, again)":                      {"longer delay", "in a timer"},
		"on('toy', lambda p: rule('late'))":                                  {"top level"},
		"r = rule('r')\non('toy', lambda p: r.check('toy.psn == 1'))":        {"would always hold"},
		"all = [state(count = 0)]\ndef f(p): all[0].cuont = 1\non('toy', f)": {"did you mean .count?"},
		"on_finish(lambda: 1 // 0)":                                          {"division by zero", "in on_finish"},
	} {
		_, err := compile(t, runtime.Options{}, script).Verify(t.Context(), trace(data(1, 1, 1), ack(1, 1)), runtime.RunOptions{})
		if _, ok := errors.AsType[*runtime.ScriptError](err); !ok {
			t.Fatalf("%s: got %v", script, err)
		}
		contains(t, err.Error(), want...)
	}
}

func TestParams(t *testing.T) {
	const script = `print(param("time", 5, "doc"), param("on", False), param("text", "a"), param("list", [1]), param("any"), param("share", 0.5))`
	_, printed := verify(t, compile(t, runtime.Options{}, script))
	equal(t, printed, "5 False a [1] None 0.5\n")
	set := map[string]string{"time": "2ms", "on": "yes", "text": "0x12", "list": "0x12, -16MB", "any": "7", "share": "2"}
	compiled := compile(t, runtime.Options{Params: set}, script)
	_, printed = verify(t, compiled)
	equal(t, printed, "2000000 True 0x12 [18, -16777216] 7 2.0\n")
	equal(t, compiled.Params()[0], runtime.ParamInfo{Name: "time", Default: "5", Doc: "doc"})

	contains(t, loadError(t, runtime.Options{Params: map[string]string{"tme": "1"}}, script), `did you mean "time"?`)
	contains(t, loadError(t, runtime.Options{Params: map[string]string{"time": "soon"}}, script), "time=soon", "whole number")
}

func TestWindowsTextLoadsLikeCleanText(t *testing.T) {
	const clean = "def f(p):\n\tprint(\"\"\"a\nb\"\"\")\non(\"toy\", f)\n"
	_, printed := verify(t, compile(t, runtime.Options{}, "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n")), ack(1, 1))
	equal(t, printed, "a\nb\n")
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func ruleIDs(t *testing.T, paths ...string) string {
	t.Helper()
	script, err := toyEngine(t).Compile(runtime.Options{}, paths...)
	if err != nil {
		return err.Error()
	}
	var ids []string
	for _, rule := range script.Rules() {
		ids = append(ids, rule.ID)
	}
	return fmt.Sprint(ids)
}

func TestFindingFiles(t *testing.T) {
	writeFiles(t, map[string]string{
		"suite/main.star":  "load('lib.star', 'x')\nload('top.star', 'y')\nrule('main')",
		"suite/lib.star":   "x = rule('beside')",
		"lib.star":         "x = rule('wrong')",
		"top.star":         "y = rule('current')",
		"checks/_lib.star": "fail('a shipped script must not load this')",
		"checks/own.star":  "rule('own')",
		"a.star":           "load('b.star', 'b')\na = 1",
		"b.star":           "load('a.star', 'a')\nb = 1",
	})
	equal(t, ruleIDs(t, "suite/main.star"), "[beside current main]")
	equal(t, ruleIDs(t, "suite", "./suite/../suite/lib.star"), "[beside current main]")
	equal(t, ruleIDs(t, "checks/nak.star"), "[shipped.nak]")
	equal(t, ruleIDs(t, "checks"), "[own]")
	equal(t, ruleIDs(t, runtime.ShippedPrefix+"checks"), "[shipped.nak]")
	contains(t, ruleIDs(t, "a.star"), "in a circle")
	contains(t, ruleIDs(t, "suite/mian.star"), `did you mean "suite/main.star"?`)
}

func TestMistakesInShippedScripts(t *testing.T) {
	shipped := fstest.MapFS{
		"circle/a.star":  {Data: []byte("load('_b.star', 'b')\na = 1")},
		"circle/_b.star": {Data: []byte("load('a.star', 'a')\nb = 1")},
		"broken/a.star":  {Data: []byte("load('_b.star', 'b')")},
		"broken/_b.star": {Data: []byte("b = (")},
		"lost/a.star":    {Data: []byte("load('_b.star', 'b')")},
	}
	engine, err := runtime.New(runtime.Config{Program: toyEngine(t).Program(), Scripts: shipped})
	if err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]string{"circle": "in a circle", "broken": "broken/_b.star:1", "lost": `there is no file "_b.star"`} {
		_, err := engine.Compile(runtime.Options{}, runtime.ShippedPrefix+folder)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestAGlobalMayChangeItsTypeAtTheTopLevel(t *testing.T) {
	compile(t, runtime.Options{}, "def before(): pass\nr = 'a'\nr = r.upper()\nr = rule(r)\ndef after(): r.report('x')")
}

func TestAScriptAddsADecoder(t *testing.T) {
	writeFiles(t, map[string]string{
		"s/acme.dec":  "header acme {\n at payload.data when toy.qp == 7\n first u8\n second u8\n}\n",
		"s/acme.star": "rule('r').never('acme.first == 104', msg = '{acme.second}')\ndecoder('acme.dec')\ndecoder('./acme.dec')",
		"s/bad.dec":   "header bad {\n x u99\n}\n",
		"s/bad.star":  "decoder('bad.dec')",
	})
	script, err := toyEngine(t).Compile(runtime.Options{}, "s/acme.star")
	if err != nil {
		t.Fatal(err)
	}
	result, _ := verify(t, script, data(1, 1, 1), data(7, 1, 1))
	equal(t, outline(result), "fail | r 1/1/0 | @2 105")
	contains(t, ruleIDs(t, "s/bad.star"), "bad.dec:2:4: error")
}

func TestAnInterruptStopsASlowHandler(t *testing.T) {
	testenv.Long(t)
	script := compile(t, runtime.Options{}, "def spin(p):\n  print('in')\n  while True:\n    sorted(range(2000))\non('toy', spin)")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := script.Verify(ctx, trace(ack(1, 1)), runtime.RunOptions{Output: onWrite(cancel)})
	contains(t, fmt.Sprint(err), "interrupted here", "test.star:")
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
