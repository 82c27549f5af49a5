package pythonic_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

func builtin(name string, f func(starval.Call) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(starval.Call{Name: name, Args: args, Kwargs: kwargs})
	})
}

var predeclared = starlark.StringDict{
	pythonic.GraftName: pythonic.Graft{},
	"format":           builtin("format", pythonic.Format),
	"sha256":           builtin("sha256", pythonic.SHA256),
	"crc32":            builtin("crc32", pythonic.CRC32),
}

// evaluate returns an expression's value as text, or "error".
func evaluate(t *testing.T, expression string) string {
	t.Helper()
	file, err := module.ParseToRun(module.Dialect, "test", "x = str("+expression+")", 1)
	if err != nil {
		t.Fatal(err)
	}
	program, err := starlark.FileProgram(file, predeclared.Has)
	if err != nil {
		t.Fatal(err)
	}
	globals, err := program.Init(&starlark.Thread{}, predeclared)
	if err != nil {
		return "error"
	}
	return string(globals["x"].(starlark.String))
}

// product joins one choice from each list, in every way.
func product(lists ...[]string) []string {
	joined := []string{""}
	for _, list := range lists {
		var longer []string
		for _, head := range joined {
			for _, choice := range list {
				longer = append(longer, head+choice)
			}
		}
		joined = longer
	}
	return joined
}

func expressions() []string {
	words := func(text string) []string { return append(strings.Fields(text), "") }
	values := []string{"0", "-1234567", "1 << 70", "2.5", "-0.00001234", "123456.125", `"héllo"`}
	specs := product(words("*^ <"), words("+ # 0"), words("12"), words(", .2"), words("d x b f e g % s"))
	conversions := product(words("- 0 + #"), words("9"), words(".3"), strings.Fields("d x X o f e s"))
	all := product([]string{`"{:`}, specs, []string{`}".format(`}, values, []string{")"})
	all = append(all, product([]string{`"%`}, conversions, []string{`" % (`}, values[:2], []string{")"})...)
	all = append(all, product([]string{`"%`}, words("- 0 +"), words("9"), strings.Fields(".3f .2e .4g"), []string{`" % (`}, values, []string{")"})...)
	numbers, orders := strings.Fields("0 1 127 128 255 256 -1 -128 -129 65535"), []string{`"big"`, `"little"`}
	signs := []string{")", ", signed = True)"}
	all = append(all, product([]string{"("}, numbers, []string{").to_bytes("}, []string{"1, ", "2, ", "9, "}, orders, signs, []string{".hex()"})...)
	all = append(all, product([]string{"int.from_bytes("}, []string{`b"", `, `b"\x80\x01", `, `b"abcdefghi\xff", `}, orders, signs)...)
	return append(all,
		`"{0:>{1}} {0} {name:.1f} {{}}".format(7, 4, name = 2)`, `"{} {}".format(1)`, `"{".format()`, `"{0} {}".format(1, 2)`,
		`"%(a)04d %%" % {"a": 7}`, `"%*d|%c" % (-4, 1, 65)`, `"%d" % (1, 2)`, `"%d" % "a"`, `"%" % ()`, `17 % 5`, `format(255, "#06x")`,
		`bytes.fromhex("de ad").hex(":")`, `sha256(b"abc")`, `crc32(b"6789", crc32(b"12345"))`,
	)
}

func TestResultsAreThoseOfPython(t *testing.T) {
	const oracle = `
import hashlib, sys
from zlib import crc32
def sha256(data): return hashlib.sha256(data).hexdigest()
for line in sys.stdin:
    try: print(eval(line))
    except (ValueError, TypeError, IndexError, OverflowError): print("error")
`
	all := expressions()
	python := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-X", "utf8", "-c", oracle)
	python.Stdin = strings.NewReader(strings.Join(all, "\n"))
	out, err := python.Output()
	answers := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(answers) != len(all) {
		t.Fatalf("Python gave %d answers to %d expressions: %v", len(answers), len(all), err)
	}
	for i, expression := range all {
		if got := evaluate(t, expression); got != answers[i] {
			t.Errorf("%s is %q, but %q in Python", expression, got, answers[i])
		}
	}
}

func TestPlainFormatsStayAsStarlarkDefinesThem(t *testing.T) {
	for _, expression := range []string{
		`"%g %G %g" % (1.0, 1234567.125, 3)`, `"%s %r %s %s" % ("a", "a", [1, "b"], None)`, `"%d %x %o %e %f" % (2.7, -255, 8, 1, 0.5)`,
		`"{!r} {} {}".format("a", True, 1e6)`, `"%s" % b"ab"`,
	} {
		want, err := starlark.EvalOptions(module.Dialect, &starlark.Thread{}, "test", expression, nil)
		if got := evaluate(t, expression); err != nil || fmt.Sprintf("%q", got) != want.String() {
			t.Errorf("%s is %q, but %v in Starlark (%v)", expression, got, want, err)
		}
	}
}
