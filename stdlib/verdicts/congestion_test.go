package verdicts

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/report/stats" //nolint:depguard // one model holds both the rules and the figures to its truth
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

var modelHost = regexp.MustCompile(`10\.0\.0\.\d+`)

// TestTheCulpritOfACongestedLinkIsNamed tries each fault from each place at which it can be seen.
func TestTheCulpritOfACongestedLinkIsNamed(t *testing.T) {
	seeds := uint64(3)
	if *exhaustive {
		seeds = 60
	}
	taps := map[fabricFault][]tapPlace{
		noFault: {beforeQueue, afterQueue}, ignoresCNPs: {beforeQueue, afterQueue}, losesDSCP: {afterQueue},
		sendsNoCNP: {afterQueue}, ignoresPause: {beforeQueue},
	}
	for fault, places := range taps {
		for _, tap := range places {
			for seed := range seeds {
				t.Run(fmt.Sprint(fault, " ", tap, " ", seed), func(t *testing.T) {
					testenv.Long(t)
					t.Parallel()
					m := newFabricModel(seed, fault, tap)
					frames := m.run()
					m.checkFindings(t, plain.verify(t, frames))
					m.checkStatistics(t, frames)
				})
			}
		}
	}
}

func (m *fabricModel) checkFindings(t *testing.T, got outcome) {
	var blamed, want []string
	for _, f := range got.loud() {
		blamed = append(blamed, fmt.Sprint(f.Rule, modelHost.FindAllString(f.Message, -1)))
	}
	if m.fault != noFault {
		want = []string{fmt.Sprint(m.fault, []string{modelAddress(m.culprit)})}
	}
	if !got.passed() || !slices.Equal(slices.Compact(blamed), want) {
		t.Errorf("want a pass with the warnings %v, got %s", want, got)
	}
}

var plainEngine = sync.OnceValues(func() (*runtime.Engine, error) { return stdlib.NewEngine(stdlib.Options{}) })

func collect(t *testing.T, source hw.Source, o stats.Options) *stats.Report {
	t.Helper()
	engine, err := plainEngine()
	if err != nil {
		t.Fatal(err)
	}
	report, err := stats.Collect(t.Context(), engine, source, o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (m *fabricModel) checkStatistics(t *testing.T, frames []hw.Frame) {
	report := collect(t, hw.Frames(frames), stats.Options{Top: -1})
	marks, cnps := map[string]int{}, map[string]int{}
	for _, s := range report.Congestion.Senders {
		marks[s.Address] += s.CEMarks
		cnps[s.Address] += s.CNPs
		if s.KeptRate() != (m.fault == ignoresCNPs && s.Address == modelAddress(m.culprit)) {
			t.Errorf("%s reacts as %+v", s.Address, s.Reaction)
		}
		if paused := int64(pauseUntil - pauseFrom); m.pauses && m.tap == beforeQueue && (s.Least > paused || s.Most != paused) {
			t.Errorf("%s was paused for %+v, want %d", s.Address, s.Paused, paused)
		}
	}
	for _, f := range m.flows {
		if host := modelAddress(f.src); marks[host] != m.marks[host] || cnps[host] != m.cnps[host] {
			t.Errorf("%s has %d marks and %d CNPs, want %d and %d", host, marks[host], cnps[host], m.marks[host], m.cnps[host])
		}
	}
	if link := report.Congestion.LinkSpeed; m.tap == afterQueue && (link.AtLeast > modelLink || link.AtMost < modelLink) {
		t.Errorf("the link's speed is put at %+v", link)
	}
	if incasts := report.Congestion.Incasts; len(incasts) != 2 || len(incasts[0].Senders) != len(m.flows)/2 {
		t.Errorf("the incasts are %+v, want two of %d senders", incasts, len(m.flows)/2)
	}
	kind := map[fabricFault]string{ignoresCNPs: "cnp_ignored", sendsNoCNP: "cnp_missing", losesDSCP: "odd_dscp", ignoresPause: "pause_ignored"}[m.fault]
	named := func(c stats.Cause) bool { return c.Kind == kind && c.Host == modelAddress(m.culprit) }
	if kind != "" && !slices.ContainsFunc(report.Causes, named) {
		t.Errorf("no cause is %s at %s: %+v", kind, modelAddress(m.culprit), report.Causes)
	}
	for _, c := range report.Causes {
		if slices.Contains([]string{"cnp_ignored", "cnp_missing", "odd_dscp", "pause_ignored"}, c.Kind) && !named(c) {
			t.Errorf("an innocent is blamed: %s", c.Text)
		}
		if c.Kind == "straggler" && m.fault == noFault {
			t.Errorf("a healthy fabric has a straggler: %s", c.Text)
		}
	}
}

// A capture may begin in the midst of congestion, or drop frames.
func TestAPoorViewOfCongestionBlamesNoOtherSender(t *testing.T) {
	testenv.Long(t)
	for _, seed := range sample([]uint64{1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23}, 1) {
		for _, fault := range []fabricFault{noFault, ignoresCNPs} {
			m := newFabricModel(seed, fault, afterQueue)
			frames := m.run()
			thinned := slices.DeleteFunc(slices.Clone(frames), func(hw.Frame) bool { return m.IntN(2) == 0 })
			for _, view := range [][]hw.Frame{frames[len(frames)/8:], frames[len(frames)/2:], thinned} {
				for _, s := range collect(t, hw.Frames(view), stats.Options{}).Congestion.Senders {
					if s.KeptRate() && (fault == noFault || s.Address != modelAddress(m.culprit)) {
						t.Errorf("seed %d, %s: %s is blamed: %+v", seed, fault, s.Address, s.Reaction)
					}
				}
			}
		}
	}
}

func TestCongestionOfTheBuiltCaptures(t *testing.T) {
	type truth struct {
		File  string
		Marks int `json:"ce_marks"`
		CNPs  int
	}
	for _, want := range readJSON[[]truth](t, testenv.Captures(t, "fabric", "cases.json")) {
		if want.Marks == 0 {
			continue
		}
		got := collect(t, hw.Frames(readFrames(t, testenv.Captures(t, "fabric", want.File))), stats.Options{}).Congestion
		if got.CEMarks != want.Marks || got.CNPs != want.CNPs {
			t.Errorf("%s: %d marks and %d CNPs, want %d and %d", want.File, got.CEMarks, got.CNPs, want.Marks, want.CNPs)
		}
	}
}

func TestPoorTapsOnACongestedLink(t *testing.T) {
	testenv.Long(t)
	m := newFabricModel(1, noFault, afterQueue)
	frames := m.run()
	var samples, bonded []hw.Frame
	for _, f := range frames {
		if m.IntN(20) == 0 {
			samples = append(samples, f)
		}
		member := f
		member.Channel = 1
		bonded = append(bonded, f, member)
	}
	m.checkFindings(t, plain.verify(t, samples))
	m.checkStatistics(t, bonded)
}

func TestTheLimitOnQueuePairsUnderCongestion(t *testing.T) {
	testenv.Long(t)
	const limit, sendOnly, cnp = 16384, 4, 0x81
	m := newFabricModel(0, noFault, afterQueue)
	m.capture(0, firstReceiver, 1, 2, transportHeader(cnp, 2, 0, false), make([]byte, 16))
	for qp := range limit + 1 {
		m.capture(0, 1, firstReceiver, 2, transportHeader(sendOnly, 2+qp, 0, false), make([]byte, 4))
	}
	for frames, want := range map[int]bool{1 + limit: false, 2 + limit: true} {
		caveats := plain.verify(t, m.frames[:frames]).Caveats
		if slices.Contains(caveats, "too many queue pairs for congestion") != want {
			t.Errorf("%d queue pairs give the caveats %q", frames-1, caveats)
		}
	}
}
