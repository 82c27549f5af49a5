package runtime_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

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
