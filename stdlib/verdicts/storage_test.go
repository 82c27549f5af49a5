package verdicts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// storageRules lists the loud findings of the rules above the transport.
func storageRules(o outcome) (rules []string) {
	for _, f := range o.loud() {
		if !strings.HasPrefix(f.Rule, "rc.") {
			rules = append(rules, f.Rule)
		}
	}
	slices.Sort(rules)
	return rules
}

func TestProvokedStorageErrors(t *testing.T) {
	for name, want := range map[string]struct {
		verdict runtime.Verdict
		rules   []string
	}{
		"nvme-errors":             {runtime.Pass, []string{"io.device-error"}},
		"nvme-loss":               {runtime.Pass, nil},
		"nvme-keep-alive-timeout": {runtime.Fail, []string{"nvme.keep-alive"}},
		"nvme-refused":            {runtime.Fail, []string{"cm.reject", "nvme.connect"}},
	} {
		got := plain.verify(t, readFrames(t, testenv.Captures(t, "lab", "storage", name+".pcap")))
		if got.Verdict != want.verdict || !slices.Equal(storageRules(got), want.rules) {
			t.Errorf("%s: want %v, got %s", name, want, got)
		}
	}
}

// The Connect that set the timeout is cut off, and that of the reconnect stands in for it.
func TestAKeepAliveTimeoutFailsInMidConnection(t *testing.T) {
	frames := readFrames(t, testenv.Captures(t, "lab", "storage", "nvme-keep-alive-timeout.pcap"))
	got := plain.verify(t, frames[120:])
	if !got.failed() || !slices.Contains(storageRules(got), "nvme.keep-alive") {
		t.Errorf("got %s", got)
	}
}

func TestCleanStorageIsQuiet(t *testing.T) {
	clean := slices.DeleteFunc(testenv.Glob(t, "lab/storage/*.pcap"), func(path string) bool {
		return !readJSON[struct{ Clean bool }](t, factsPath(path)).Clean
	})
	eachCapture(t, clean, func(t *testing.T, path string) {
		frames := readFrames(t, path)
		for args, run := range checksByArgs {
			got := run.verify(t, frames)
			if !got.quiet() {
				t.Errorf("verify %s: %s", args, got)
			}
		}
		for _, harm := range []func([]hw.Frame) []view{endsEarly, startsLate, snapped, thinned, oneWay, lacksOneFrame} {
			for _, v := range sample(harm(frames), 3) {
				got := plain.verify(t, v.frames)
				if got.failed() || len(storageRules(got)) > 0 {
					t.Errorf("%s: %v, %s", v.name, storageRules(got), got)
				}
			}
		}
	})
}

func lacksOneFrame(frames []hw.Frame) (views []view) {
	for i := range frames {
		views = append(views, view{fmt.Sprint("without frame ", i+1), slices.Concat(frames[:i], frames[i+1:])})
	}
	return views
}
