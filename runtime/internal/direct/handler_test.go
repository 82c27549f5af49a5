package direct

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

type rule struct {
	starlark.NoneType
	counts judge.Rule
}

func (r *rule) Counts() *judge.Rule { return &r.counts }

// load runs a script, and returns its function f and all its globals.
func load(t *testing.T, text string) (*Handler, starlark.StringDict) {
	t.Helper()
	state, err := starval.State(starval.Call{Kwargs: []starlark.Tuple{{starlark.String("n"), starlark.MakeInt(0)}}})
	if err != nil {
		t.Fatal(err)
	}
	predeclared := starlark.StringDict{"s": state, "r": &rule{}, pythonic.GraftName: pythonic.Graft{}}
	files := module.NewSet(scriptpath.Finder{}, nil, predeclared)
	m, err := files.Add(dec.Source{Name: "a.star", Text: text})
	if err != nil {
		t.Fatal(err, "\n", text)
	}
	globals, err := m.Program.Init(new(starlark.Thread), predeclared)
	if err != nil {
		t.Fatal(err)
	}
	h := New(globals["f"].(starlark.Callable), files.ByName)
	globals["s"] = state
	return h.(*Handler), globals
}

type writer struct{ *rand.Rand }

func (w writer) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) expression(depth int) string {
	if depth == 0 {
		return w.oneOf("p", "p", "p", "x", "x", "s.n", "K", "0", "1", "2", "0x7fffffff", "0xffffffff", "1.5", "'a'", "None", "True", "l")
	}
	form := w.oneOf("A", "(A OP B)", "(A OP B)", "(A OP B)", "(not A)", "(-A)", "(A if B else p)", "(A, B)", "d[A]", "d.get(A)", "d.get(A, B)", "(A in d)", "(A not in d)", "str(A)")
	op := w.oneOf("+", "-", "&", "|", "%", "//", "==", "!=", "<", "<=", ">", ">=", "and", "or")
	return strings.NewReplacer("OP", op, "A", w.expression(depth-1), "B", w.expression(w.IntN(depth))).Replace(form)
}

func (w writer) block(indent string) (text string) {
	for range 1 + w.IntN(3) {
		value := w.expression(w.IntN(3))
		switch kind := w.IntN(8); {
		case kind == 0:
			text += indent + w.oneOf("return", "pass", "return "+value, value) + "\n"
		case kind < 3 && len(indent) < 3:
			text += indent + "if " + value + ":\n" + w.block(indent+" ") + indent + "else:\n" + w.block(indent+" ")
		default:
			target := w.oneOf("x", "s.n", "d[p]", "d[x]", "d["+w.expression(1)+"]")
			text += indent + target + w.oneOf(" = ", " = ", " = ", " += ", " -= ", " %= ", " ^= ") + value + "\n"
		}
	}
	return text
}

func TestTryDoesAsTheInterpreterOrNothing(t *testing.T) {
	t.Parallel()
	w, done := writer{rand.New(rand.NewPCG(1, 2))}, 0
	for range 2000 {
		text := "K = -3\nl = [1]\nd = {0: 1, 1: 2}\ndef f(p):\n x = p\n" + w.block(" ")
		tried, got := load(t, text)
		interpreted, want := load(t, text)
		for p := range 3 {
			before := got.String()
			tried.resting = 0
			ok := tried.Try(starlark.MakeInt(p))
			_, err := starlark.Call(new(starlark.Thread), interpreted.Function, starlark.Tuple{starlark.MakeInt(p)}, nil)
			if !ok && got.String() != before {
				t.Fatalf("f(%d) gave up, but left %v of %v\n%s", p, got, before, text)
			}
			if !ok {
				break
			}
			if err != nil || got.String() != want.String() {
				t.Fatalf("f(%d) left %v, want %v and error %v\n%s", p, got, want, err, text)
			}
			done++
		}
	}
	if done < 1000 {
		t.Errorf("only %d calls did not give up", done)
	}
}

func TestAPlainHandlerAllocatesNothing(t *testing.T) {
	h, globals := load(t, "d = {}\ndef f(p):\n s.n += 1\n if p not in d or d[p] < 5:\n  d[p] = d.get(p, 0) + 1\n")
	if n := testing.AllocsPerRun(9, func() { h.Try(starlark.MakeInt(7)) }); n != 0 {
		t.Errorf("a call allocates %v times", n)
	}
	if got := fmt.Sprint(globals["d"], " ", globals["s"]); got != "{7: 5} state(n = 10)" {
		t.Errorf("got %s", got)
	}
}

func TestChecksCountOnlyIfAllHold(t *testing.T) {
	t.Parallel()
	h, _ := load(t, "def f(p):\n r.check(p > 0)\n r.check(p > 1, 'too small')\n")
	counts := h.Module().Predeclared()["r"].(*rule).Counts()
	for p, want := range []int{0, 0, 2} {
		h.resting = 0
		done := h.Try(starlark.MakeInt(p))
		if done != (want > 0) || counts.Exercised != want {
			t.Errorf("f(%d) is done: %v, with %d checks, want %d", p, done, counts.Exercised, want)
		}
	}
}
