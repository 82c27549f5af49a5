package runtime_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

const noNAK = `rule("no-nak").never("wire.kind == NAK")`

func TestConsumersShareOnePassAndFindingsComeAsTheyAreFound(t *testing.T) {
	script := compile(t, runtime.Options{MaxFindings: 1}, noNAK)
	var seen []string
	verifier := script.Verifier(runtime.RunOptions{})
	frames := runtime.Query{}.Visitor(func(p *lang.Packet) error {
		seen = append(seen, fmt.Sprint("frame ", p.Frame.Number))
		return nil
	})
	findings := runtime.Findings(func(f runtime.Finding) { seen = append(seen, fmt.Sprint(f.Rule, "@", f.Frame)) })

	summary, err := toyEngine(t).Run(t.Context(), trace(nak(1, 1), ack(1, 1), nak(1, 2)), frames, verifier, findings)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"no-nak@1", "frame 1", "frame 2", "no-nak@3", "frame 3"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
	if summary.Frames != 3 || frames.Matched() != 3 || verifier.Result().Verdict != runtime.Fail || len(verifier.Result().Findings) != 1 {
		t.Errorf("got %+v, %d matches and %+v", summary, frames.Matched(), verifier.Result())
	}
}

func stopAt(frame int) *runtime.Visitor {
	return runtime.Query{}.Visitor(func(p *lang.Packet) error {
		if p.Frame.Number == frame {
			return runtime.ErrStop
		}
		return nil
	})
}

func TestAQueryThatStopsHidesNothingFromTheRules(t *testing.T) {
	verifier, query := compile(t, runtime.Options{}, noNAK).Verifier(runtime.RunOptions{}), stopAt(1)
	_, err := toyEngine(t).Run(t.Context(), trace(ack(1, 1), nak(1, 2)), query, verifier)
	if err != nil || query.Matched() != 1 || verifier.Result().Verdict != runtime.Fail {
		t.Errorf("got %v, %d matches and %+v", err, query.Matched(), verifier.Result())
	}
}

func TestARunEndsWhenAllConsumersHaveLeft(t *testing.T) {
	summary, err := toyEngine(t).Run(t.Context(), trace(ack(1, 1), ack(1, 2), ack(1, 3)), stopAt(2), stopAt(1))
	if err != nil || summary.Frames != 2 || !summary.Complete {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestAConsumerThatFailsLeavesNoVerdict(t *testing.T) {
	full := errors.New("the disk is full")
	verifier := compile(t, runtime.Options{}, noNAK).Verifier(runtime.RunOptions{})
	_, err := toyEngine(t).Run(t.Context(), trace(ack(1, 1), nak(1, 2)), verifier, runtime.Query{}.Visitor(func(*lang.Packet) error { return full }))
	if !errors.Is(err, full) || verifier.Result() != nil {
		t.Errorf("got %v and %+v", err, verifier.Result())
	}
}

func TestARunRefusesTwoScripts(t *testing.T) {
	script := compile(t, runtime.Options{}, noNAK)
	_, err := toyEngine(t).Run(t.Context(), trace(), script.Verifier(runtime.RunOptions{}), script.Verifier(runtime.RunOptions{}))
	if err == nil {
		t.Error("the second script was dropped in silence")
	}
}

func TestVisitingAnEventDoesNotAllocate(t *testing.T) {
	engine := toyEngine(t)
	psn, err := engine.Program().Expr(lang.Plain("field", "toy.psn"))
	if err != nil {
		t.Fatal(err)
	}
	allocations := func(count int) float64 {
		frames := slices.Repeat([]hw.Frame{ack(1, 2)}, count)
		return testing.AllocsPerRun(1, func() {
			getter, sum := psn.Getter(), uint64(0)
			_, err := engine.Scan(t.Context(), hw.Frames(frames), runtime.Query{Uses: []lang.Usage{psn.Usage()}}, func(p *lang.Packet) error {
				sum += getter.First(p).Num
				return nil
			})
			if err != nil || sum != 2*uint64(count) {
				t.Errorf("the PSNs add up to %d: %v", sum, err)
			}
		})
	}
	if few, many := allocations(1000), allocations(11000); many > few+100 {
		t.Errorf("10,000 more events take %v more allocations", many-few)
	}
}

func TestMistakesInScriptsComeAsData(t *testing.T) {
	compile := func(text string) error {
		_, err := toyEngine(t).CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: text})
		return err
	}
	problems, _ := errors.AsType[lang.Diagnostics](compile("\nrlue('r')"))
	if len(problems) != 1 || problems[0].Line != 2 || problems[0].Code != lang.UndefinedName {
		t.Errorf("a misspelt name gives %+v", problems)
	}
	failure, _ := errors.AsType[*runtime.ScriptError](compile("fail('no')"))
	if failure == nil || failure.Message != "fail: no" {
		t.Errorf("a failure gives %+v", failure)
	}
}

func TestLintIsNotMisledByAMessageThatLooksLikeAPlace(t *testing.T) {
	script := lang.Source{Name: "test.star", Text: "# one\n# two\nfail('see\\ntest.star:1:2: there')\n"}
	found := toyEngine(t).Lint(t.Context(), nil, []lang.Source{script})
	if len(found) != 1 || found[0].Line != 3 || found[0].Message != "fail: see\ntest.star:1:2: there" {
		t.Errorf("got %+v", found)
	}
}
