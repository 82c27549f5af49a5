package verdicts

import (
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// labFacts is what the drivers and the test program recorded beside a soft-RoCE capture.
type labFacts struct {
	Clean       bool
	Setup       string
	Work        []struct{ Op, Status string } `json:"work_requests"`
	Completions []struct{ Status string }
	CMEvents    []struct{ Event string } `json:"cm_events"`
	Faults      []struct{ Kind string }
	SRP         *struct {
		LoginAccepted *bool `json:"login_accepted"`
	}
}

// failures returns the statuses of the sends, writes, reads and atomics that failed.
func (f labFacts) failures() (statuses []string) {
	for _, w := range f.Work {
		if w.Op != "recv" && w.Status != "SUCCESS" {
			statuses = append(statuses, w.Status)
		}
	}
	if len(f.Work) > 0 {
		return statuses
	}
	// Only completions are listed, and a failed one has no operation. Every disconnect flushes receives.
	for _, c := range f.Completions {
		if c.Status != "SUCCESS" && c.Status != "WR_FLUSH_ERR" {
			statuses = append(statuses, c.Status)
		}
	}
	return statuses
}

func (f labFacts) refused() bool {
	if f.SRP != nil && f.SRP.LoginAccepted != nil && !*f.SRP.LoginAccepted {
		return true
	}
	return slices.Contains(f.CMEvents, struct{ Event string }{"REJECTED"})
}

func (f labFacts) corrupted() bool {
	return slices.ContainsFunc(f.Faults, func(fault struct{ Kind string }) bool { return strings.HasPrefix(fault.Kind, "corrupt") })
}

// verdicts returns the verdicts that the facts allow. A prefault capture holds the frames before their corruption.
func (f labFacts) verdicts(prefault bool) []runtime.Verdict {
	failures := f.failures()
	gaveUp := slices.Contains(failures, "RETRY_EXC_ERR") || slices.Contains(failures, "RNR_RETRY_EXC_ERR")
	switch {
	case f.refused(), f.corrupted() && !prefault:
		return []runtime.Verdict{runtime.Fail}
	case gaveUp && f.Setup != "rdma-cm":
		// With no handshake to give the retry count, another try might follow the capture's end.
		return []runtime.Verdict{runtime.Fail, runtime.Inconclusive}
	case len(failures) > 0:
		return []runtime.Verdict{runtime.Fail}
	}
	return []runtime.Verdict{runtime.Pass}
}

func TestLabPassesUnlessWorkWasLost(t *testing.T) {
	eachCapture(t, testenv.Glob(t, "lab/roce/*.pcap"), func(t *testing.T, path string) {
		want := readJSON[labFacts](t, factsPath(path)).verdicts(strings.HasSuffix(path, ".prefault.pcap"))
		got := plain.verify(t, readFrames(t, path))
		if !slices.Contains(want, got.Verdict) {
			t.Errorf("want %v, got %s", want, got)
		}
	})
}

func cleanCaptures(t *testing.T) []string {
	return slices.DeleteFunc(testenv.Glob(t, "lab/roce/*.pcap"), func(path string) bool {
		return !readJSON[labFacts](t, factsPath(path)).Clean
	})
}

func TestCleanLabIsQuiet(t *testing.T) {
	eachCapture(t, cleanCaptures(t), func(t *testing.T, path string) {
		frames := readFrames(t, path)
		for args, run := range checksByArgs {
			got := run.verify(t, frames)
			if !got.quiet() {
				t.Errorf("verify %s: %s", args, got)
			}
		}
	})
}

func TestCleanLabPassesWithoutAnyOneFrame(t *testing.T) {
	eachCapture(t, cleanCaptures(t), func(t *testing.T, path string) {
		frames := readFrames(t, path)
		indexes := make([]int, len(frames))
		for i := range indexes {
			indexes[i] = i
		}
		for _, i := range sample(indexes, 8) {
			got := plain.verify(t, slices.Concat(frames[:i], frames[i+1:]))
			if !got.passed() {
				t.Errorf("without frame %d: %s", i+1, got)
			}
		}
	})
}

func TestManagementLabPasses(t *testing.T) {
	eachCapture(t, testenv.Glob(t, "lab/mad/*.pcap"), func(t *testing.T, path string) {
		got := plain.verify(t, readFrames(t, path))
		if !got.passed() {
			t.Error(got)
		}
	})
}
