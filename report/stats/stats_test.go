package stats

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/scan"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// The values come from whole events, one level at a time, as "show" reads them.
func TestLatenciesAreThoseOfTheEvents(t *testing.T) {
	program := handle.Of(engine().Program())
	for _, path := range testenv.Glob(t, "lab/roce/loss-*.pcap", "lab/roce/srp-[lq]*.pcap", "lab/roce/rc-*.pcap", "lab/roce/access*.pcap", "lab/mad/lossy-sweep.pcap") {
		r := collect(t, path, Options{})
		for _, kind := range latencyKinds {
			value, source := must(program.Expr(dec.Plain("", kind.header+"."+kind.field))), must(hw.Open(path))
			query, getter := scan.Query{Filter: must(program.Condition(dec.Plain("", kind.when))), Uses: []dec.Usage{value.Usage}}, value.Getter()
			var values []int64
			must(scan.Events(t.Context(), engine(), source, query, func(p *dec.Packet) error {
				if v := getter.First(p); v.State == dec.Known {
					values = append(values, int64(v.Num))
				}
				return nil
			}))
			_ = source.Close()
			slices.Sort(values)
			got := r.latency(kind.kind)
			if got.Count != len(values) {
				t.Fatalf("%s: %d values of %s, want %d", path, got.Count, kind.kind, len(values))
			}
			for share, value := range map[float64]int64{0: got.Min, 0.5: got.P50, 0.9: got.P90, 0.99: got.P99, 1: got.Max} {
				if len(values) == 0 {
					break
				}
				if want := values[max(0, int(math.Ceil(share*float64(len(values))))-1)]; abs(value-want) > want/100 {
					t.Errorf("%s: %s at %g is %d, want %d", path, kind.kind, share, value, want)
				}
			}
		}
	}
}

// A filter on the wire has the tracker give whole messages in place of outlines.
func TestAFilterThatChoosesAllChangesNothing(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/*.pcap") {
		whole, filtered := collect(t, path, Options{}), collect(t, path, Options{Filter: "bth || !bth"})
		if filtered.Filter = ""; !reflect.DeepEqual(whole, filtered) {
			t.Errorf("%s:\n%+v\n%+v", path, whole, filtered)
		}
	}
}

func TestAScriptsEngineKnowsWhatItWasTold(t *testing.T) {
	const text = `connect(0x3c, 0x48)`
	script := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "told.star", Text: text}))
	source := must(hw.Open(testenv.Captures(t, "lab/roce/loss-middle.pcap")))
	defer source.Close()
	same(t, "pairings", must(Collect(t.Context(), must(script.Engine()), source, Options{})).Connections.Resolved, map[string]int{"TOLD": 1})
}

func TestPlotsMarkALossAndUnrollAWrap(t *testing.T) {
	path := testenv.Captures(t, "lab/roce/loss-middle.pcap")
	plot := collect(t, path, Options{Plots: true, Focus: []int{2}}).Plots.PSN[0]
	marks, series := map[PointKind][]int{}, plot.Directions[0]
	for i, kind := range series.Kind {
		marks[kind] = append(marks[kind], series.Frame[i])
	}
	// Frame 11 fills the gap, so that tshark does not see it as a repeat.
	f := factsOf(path)
	if !slices.Equal(marks[NAK], f.Tshark.NAKs) || !slices.Equal(marks[Resend], append([]int{11}, f.Tshark.Resends...)) ||
		!slices.Equal(marks[Gap], []int{6}) || !slices.Equal(plot.Focus, []int{2}) || !strings.HasPrefix(series.Requester, f.Addresses["a"]) {
		t.Errorf("marks %v in %+v", marks, plot)
	}
	for _, plot := range collect(t, testenv.Captures(t, "lab/roce/rc-psn-wrap.pcap"), Options{Plots: true}).Plots.PSN {
		if psns := plot.Directions[0].PSN; slices.Max(psns) < 1<<psnBits || slices.Max(psns)-slices.Min(psns) > 1000 {
			t.Errorf("the wrap is not unrolled: %v", psns)
		}
	}
}

func TestThinningKeepsMarksAndSaysWhatItDrops(t *testing.T) {
	const packets, focus = 400_000, 399_001
	for _, every := range []int{100_000, 50} {
		pl, s := newPlotter([]int{focus}), &side{}
		for frame := 1; frame <= packets; frame++ {
			now := sample{time: int64(frame), frame: frame, psn: int64(frame) * 100 % (1 << psnBits)}
			if frame%every == 7 {
				now.kind = Resend
			}
			pl.add(s, false, now)
		}
		series := seriesOf(&s.tracks.requests, &track{})
		kept := len(slices.DeleteFunc(slices.Clone(series.Kind), func(k PointKind) bool { return k != Resend }))
		if len(series.Frame) > 2000 || kept+series.OmittedMarks != packets/every || series.Packets != packets || slices.Max(series.PSN) != 100*packets {
			t.Errorf("%d points up to PSN %d, with %d marks and without %d", len(series.Frame), slices.Max(series.PSN), kept, series.OmittedMarks)
		}
		wanted := []int{1, focus - surroundings, focus, focus + surroundings, packets}
		if every > 50 {
			wanted = append(wanted, 300_007-surroundings, 300_007, 300_007+surroundings)
		}
		for _, frame := range wanted {
			if !slices.Contains(series.Frame, frame) {
				t.Errorf("with a mark every %d, frame %d is left out", every, frame)
			}
		}
	}
}

func TestWildTimesCostNeitherMemoryNorFrames(t *testing.T) {
	const frames = 300_000
	random := rand.New(rand.NewPCG(1, 2))
	oneWild := func(i int) int64 {
		if i == 5 {
			return math.MaxInt64
		}
		return int64(i) * 1000
	}
	for name, c := range map[string]struct {
		timeOf          func(int) int64
		given, interval int64
	}{
		"one wild":        {oneWild, 0, 20e6},
		"one wild, given": {oneWild, 1e6, 1e6},
		"backwards":       {func(i int) int64 { return int64(-i) * 1000 }, 0, 20e6},
		"too fine":        {func(i int) int64 { return int64(i) * 1000 }, 1, 10_000},
		"all wild":        {func(int) int64 { return int64(random.Uint64()) }, 0, 5e17},
	} {
		line := newTimeline[load](tableIntervals, c.given)
		for i := range frames {
			line.at(c.timeOf(i)).Frames++
		}
		rates, sum := new(traffic).ratesOf(line, 0), 0
		for _, row := range rates.Rows {
			sum += row.Frames
		}
		if sum != frames || rates.Interval != c.interval || len(rates.Rows) > 2*line.wanted || cap(line.buckets) > 4*line.room {
			t.Errorf("%s: %d frames in %d rows of %d ns, with room for %d", name, sum, len(rates.Rows), rates.Interval, cap(line.buckets))
		}
	}
}

func TestAFullTableCountsTheRest(t *testing.T) {
	var c counts[int]
	for key := range maxRows + 5 {
		c.add(key, Volume{Frames: 1})
	}
	if got := c.table(3, func(int) string { return "" }).Omitted; !got.Overflow || got.Frames != maxRows+2 || len(c.rows) != maxRows {
		t.Errorf("%+v", got)
	}
}
