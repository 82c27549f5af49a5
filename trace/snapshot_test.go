package trace_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// busy returns the path of a capture with so many frames on seven connections.
func busy(t *testing.T, frames int) string {
	return saved(t, pcapng(traffic(7, frames/3+1)[:frames]))
}

// tryToIndex reports false for a file that is no capture, or has a link type that nothing reads.
func tryToIndex(t *testing.T, path string) (*trace.Trace, bool) {
	capture, err := hw.Open(path)
	if err != nil {
		return nil, false
	}
	defer capture.Close()
	index := trace.NewIndex(capture, browse)
	t.Cleanup(index.Close)
	_, _ = engine.Run(t.Context(), capture, index) // Trace fails too
	read, err := index.Trace()
	return read, err == nil
}

// pause holds a run up now and then, until a snapshot is due.
func pause(every int) runtime.Consumer {
	return runtime.Query{AfterFrame: func(_ *hw.Frame, f *lang.Frame) error {
		if f.Number%every == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	}}.Visitor(nil)
}

func TestATraceIsReadWhileItGrows(t *testing.T) {
	path := busy(t, 6000)
	var want scan
	capture := open(t, path)
	index := trace.NewIndex(capture, browse)
	defer index.Close()
	ended := make(chan error)
	go func() {
		_, err := engine.Run(t.Context(), capture, pause(1501), index, &want)
		ended <- err
	}()

	var read *trace.Trace
	var matches *trace.Matches
	var lengths []int
	for {
		var changed <-chan struct{}
		read, changed = index.Snapshot()
		if read != nil {
			if matches == nil {
				matches = must(read.Matches(trace.Query{Filter: condition(read, "frame.number % 2 == 0")}))
			}
			if err := matches.Search(t.Context(), read); err != nil || matches.Len() != read.Len()/2 {
				t.Errorf("%v, with %d matches in %d frames", err, matches.Len(), read.Len())
			}
			if n := read.Len(); n > 0 && (must(read.Packet(n)).Frame.Time != read.Duration() || read.Count("packet") != n) {
				t.Errorf("the snapshot of %d frames does not end with the last", n)
			}
			if !read.Growing() {
				break
			}
			lengths = append(lengths, read.Len())
		}
		<-changed
	}
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(lengths, func(n int) bool { return 0 < n && n < 6000 }) {
		t.Errorf("the snapshots had %v frames", lengths)
	}
	if !testing.Short() {
		compare(t, read, &want)
	}
}

// Every 1,000th frame has a finding about a frame long before, so the run's order is not that of the frames.
const lateFindings = `
rule("each", "Every third").never("frame.number % 3 == 0", msg = "frame {frame.number}")
late = rule("late", "Long ago", severity = "warning")

def on_late(p):
    late.report("late", at = p.frame.number // 7)

on("frame.number % 1000 == 0", on_late)
`

func TestFindingsAreListedInTheOrderOfTheirFrames(t *testing.T) {
	testenv.Long(t)
	script := must(engine.CompileSource(runtime.Options{MaxFindings: -1}, lang.Plain("late.star", lateFindings)))
	verifier := script.Verifier(runtime.RunOptions{})
	read := indexed(t, open(t, busy(t, 15_000)), browse, verifier, pause(7000))
	all := verifier.Result().Findings
	warnings := slices.DeleteFunc(slices.Clone(all), func(f runtime.Finding) bool { return f.Rule != "late" })
	if len(all) != 5015 || len(warnings) != 15 {
		t.Fatalf("%d findings, %d of them late", len(all), len(warnings))
	}
	same := func(a, b runtime.Finding) bool { return a.Frame == b.Frame && a.Time == b.Time }
	list := must(read.ListFindings(nil))
	for _, span := range [][2]int{{0, len(all)}, {1300, 1400}, {5000, 5015}, {7, 7}} {
		if got := must(list.Range(span[0], span[1])); list.Len() != len(all) || !slices.EqualFunc(got, all[span[0]:span[1]], same) {
			t.Errorf("findings %v of %d differ", span, list.Len())
		}
	}
	for _, frame := range []int{-1, 0, 3, 4, 4096, 4098, 15_000, math.MaxInt} {
		want, _ := slices.BinarySearchFunc(all, frame, func(f runtime.Finding, frame int) int { return cmp.Compare(f.Frame, frame) })
		if got := must(list.Rank(frame)); got != want {
			t.Errorf("%d findings come before frame %d, want %d", got, frame, want)
		}
	}
	list = must(read.ListFindings(func(f trace.Brief) bool { return f.Severity == runtime.SeverityWarning && f.Rule == "late" }))
	if got := must(list.Range(-5, 99)); !slices.EqualFunc(got, warnings, same) || got[0].Message != "late" {
		t.Errorf("the warnings are %v", got)
	}
}

// Each side sends before either is answered, and a snapshot comes before the tracker has paired them.
func TestMatchesAreFoundAgainAfterARevision(t *testing.T) {
	const sendOnly = 0x04
	source := hw.Frames([]hw.Frame{
		packet(1, 2, sendOnly, 0x20, 1000, nil), packet(2, 1, sendOnly, 0x10, 7000, nil), packet(3, 4, sendOnly, 0x30, 5, nil),
		packet(2, 1, acknowledge, 0x10, 1000, []byte{0x1f, 0, 0, 1}), packet(1, 2, acknowledge, 0x20, 7000, []byte{0x1f, 0, 0, 1}),
	})
	index := trace.NewIndex(source, browse)
	defer index.Close()
	var early *trace.Trace
	keep := runtime.Query{AfterFrame: func(_ *hw.Frame, f *lang.Frame) error {
		if f.Number == 3 {
			early, _ = index.Snapshot()
		}
		return nil
	}}.Visitor(nil)
	must(engine.Run(t.Context(), source, pause(3), index, keep))
	last := must(index.Trace())
	for _, text := range []string{"conn.id == 1", "conn.id == 1 && bth.psn > 0"} {
		m := searched(t, early, trace.Query{Filter: condition(early, text)})
		before := slices.Collect(m.All())
		succeed(t, m.Search(t.Context(), last))
		if after := slices.Collect(m.All()); !slices.Equal(before, []int{0}) || !slices.Equal(after, []int{0, 1, 3, 4}) {
			t.Errorf("%s: the matches were %v, and are %v", text, before, after)
		}
	}
}
