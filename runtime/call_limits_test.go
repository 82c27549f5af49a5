package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

const spin = "def spin(n):\n  for _ in range(n):\n    pass\n"

// stepsOf counts with the interpreter alone.
func stepsOf(t *testing.T, call string) int {
	var thread starlark.Thread
	if _, err := starlark.ExecFileOptions(&syntax.FileOptions{}, &thread, "count.star", spin+call, nil); err != nil {
		t.Fatal(err)
	}
	return int(thread.Steps)
}

func TestACallTakesStepsUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	// Steps are counted a thousand at a time.
	const most, margin = 100_000_000, 1000
	engine, perTurn := toyEngine(t), stepsOf(t, "spin(2)")-stepsOf(t, "spin(1)")
	// The bubble's clock stands still, so that a slow machine cannot reach the limit on time first.
	synctest.Test(t, func(t *testing.T) {
		for _, steps := range []int{most - margin, most + margin} {
			// The steps of the top level and of the first call must not count against the second.
			text := fmt.Sprintf("%sspin(9999)\non('toy', lambda p: spin(9999 if p.toy.psn == 1 else %d))", spin, steps/perTurn)
			script, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "long.star", Text: text})
			if err == nil {
				_, err = script.Verify(t.Context(), trace(ack(1, 1), ack(1, 2)), runtime.RunOptions{})
			}
			if (err != nil) != (steps > most) || err != nil && !strings.Contains(err.Error(), "stopped after 100000000 steps") {
				t.Errorf("%d steps: %v", steps, err)
			}
		}
	})
}

// slowOutput takes as long to write a duration as it says.
type slowOutput struct{}

func (slowOutput) Write(text []byte) (int, error) {
	wait, err := time.ParseDuration(strings.TrimSpace(string(text)))
	time.Sleep(wait)
	return len(text), err
}

func TestACallTakesTimeUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	for last, stopped := range map[string]bool{"0s": false, "1ns": true} {
		script := compile(t, runtime.Options{}, spin+fmt.Sprintf(`
def slow(p):
  for wait in ["1s"] * 15 + [%q]:
    spin(1000)
    print(wait)
  spin(1000)
on("toy", slow)`, last))
		synctest.Test(t, func(t *testing.T) {
			_, err := script.Verify(t.Context(), trace(ack(1, 1), ack(1, 2)), runtime.RunOptions{Output: slowOutput{}})
			if (err != nil) != stopped || stopped && !strings.Contains(err.Error(), "stopped after 15s") {
				t.Errorf("calls of 15 s and %s: %v", last, err)
			}
		})
	}
}
