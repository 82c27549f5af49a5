package verdicts

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

var exhaustive = flag.Bool("exhaustive", false, "try every frame left out and every poor view, not a sample")

func TestMain(m *testing.M) {
	// Each run binds the checks anew, and leaves them as garbage on a tiny heap.
	debug.SetGCPercent(1000)
	m.Run()
}

// sample returns so many items, the same each time, or all of them under -exhaustive.
func sample[T any](items []T, count int) []T {
	if *exhaustive || len(items) <= count {
		return items
	}
	random := rand.New(rand.NewPCG(1, uint64(len(items))))
	picked := make([]T, count)
	for i, at := range random.Perm(len(items))[:count] {
		picked[i] = items[at]
	}
	return picked
}

// checks is the shipped checks, compiled for one statement about the capture.
type checks func() (*runtime.Script, error)

var (
	plain    = checksFor(stdlib.Capture{})
	lossless = checksFor(stdlib.Capture{Lossless: new(true)})
	exact    = checksFor(stdlib.Capture{Exact: new(true)})
)

func checksFor(capture stdlib.Capture) checks {
	return sync.OnceValues(func() (*runtime.Script, error) {
		engine, err := stdlib.NewEngine(stdlib.Options{Capture: capture})
		if err != nil {
			return nil, err
		}
		return engine.Compile(runtime.Options{}, stdlib.DefaultChecks)
	})
}

func (c checks) verify(t *testing.T, frames []hw.Frame) outcome {
	t.Helper()
	script, err := c()
	if err != nil {
		t.Fatal(err)
	}
	result, err := script.Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return outcome{result}
}

// outcome is the result of a run, in the words that the tests use.
type outcome struct{ *runtime.Result }

func (o outcome) passed() bool { return o.Verdict == runtime.Pass }
func (o outcome) failed() bool { return o.Verdict == runtime.Fail }

// quiet is a pass with no warning.
func (o outcome) quiet() bool { return o.passed() && len(o.loud()) == 0 }

// loud returns the errors and the warnings.
func (o outcome) loud() []runtime.Finding {
	return slices.DeleteFunc(slices.Clone(o.Findings), func(f runtime.Finding) bool { return f.Severity > runtime.SeverityWarning })
}

// pointingAt returns the findings, at least this grave, that are at one of the frames or name one as related.
func (o outcome) pointingAt(frames []int, severity runtime.Severity) (found []runtime.Finding) {
	wanted := func(frame int) bool { return slices.Contains(frames, frame) }
	for _, f := range o.Findings {
		if f.Severity <= severity && (wanted(f.Frame) || slices.ContainsFunc(f.Related, wanted)) {
			found = append(found, f)
		}
	}
	return found
}

func (o outcome) String() string {
	lines := []string{strings.TrimSpace(fmt.Sprint(o.Verdict, " ", o.Reason))}
	loud := o.loud()
	for _, f := range loud[:min(len(loud), 3)] {
		lines = append(lines, fmt.Sprintf("%s %s at %d %v: %s", f.Severity, f.Rule, f.Frame, f.Related, f.Message))
	}
	return strings.Join(lines, "\n\t")
}

func readFrames(t *testing.T, path string) (frames []hw.Frame) {
	t.Helper()
	reader, err := hw.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for {
		var f hw.Frame
		err := reader.Next(&f)
		if errors.Is(err, io.EOF) {
			return frames
		}
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, f.Clone())
	}
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	err = json.Unmarshal(text, &value)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return value
}

// stem is a capture's path without its extension.
func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func factsPath(capture string) string {
	return strings.TrimSuffix(stem(capture), ".prefault") + ".facts.json"
}

// eachCapture runs a subtest for each file, named after it.
func eachCapture(t *testing.T, paths []string, test func(t *testing.T, path string)) {
	for _, path := range testenv.Sample(paths, 2) {
		t.Run(filepath.Base(stem(path)), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}
