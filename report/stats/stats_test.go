package stats

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/internal/netaddr"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

// The values come from whole events, one level at a time, as "show" reads them.
func TestLatenciesAreThoseOfTheEvents(t *testing.T) {
	program := handle.Of(engine().Program())
	for _, path := range testenv.Glob(t, "lab/roce/loss-*.pcap", "lab/roce/srp-[lq]*.pcap", "lab/roce/rc-*.pcap", "lab/roce/access*.pcap", "lab/mad/lossy-sweep.pcap") {
		r := collect(t, path, Options{})
		for _, kind := range latencyKinds(program) {
			value, source := must(program.Expr(dec.Plain("", kind.header+"."+kind.field))), must(hw.Open(path))
			query, getter := runtime.Query{Filter: must(engine().Program().Condition(lang.Plain("", kind.when))), Uses: []lang.Usage{handle.Wrap[lang.Expr](value).Usage()}}, value.Getter()
			var values []int64
			var slowest *dec.Packet
			must(engine().Scan(t.Context(), source, query, func(visited *lang.Packet) error {
				p := handle.Of(visited)
				if v := getter.First(p); v.State == dec.Known {
					if values == nil || int64(v.Num) > slices.Max(values) {
						slowest = p.Clone()
					}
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
			if slowest != nil {
				first := int(must(program.Expr(dec.Plain("", kind.header+"."+kind.from))).Getter().First(slowest).Num)
				if first == 0 || got.MaxFirstFrame != first || got.MaxFrame != slowest.Frame.Number {
					t.Errorf("%s: the slowest is %+v, want frames %d to %d", path, got, first, slowest.Frame.Number)
				}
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
		filtered.Filter = ""
		if !reflect.DeepEqual(whole, filtered) {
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
	plot := collect(t, path, Options{Plots: true}).Plots.PSN[0]
	marks, series := map[PointKind][]int{}, plot.Directions[0]
	for i, kind := range series.Kind {
		marks[kind] = append(marks[kind], series.Frame[i])
	}
	// Frame 11 fills the gap, so that tshark does not see it as a repeat.
	f := factsOf(path)
	if !slices.Equal(marks[NAK], f.Tshark.NAKs) || !slices.Equal(marks[Resend], append([]int{11}, f.Tshark.Resends...)) ||
		!slices.Equal(marks[Gap], []int{6}) || !strings.HasPrefix(series.Requester, f.Addresses["a"]) {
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
	sampleAt := func(frame int) sample {
		return sample{time: int64(frame), frame: frame, psn: int64(frame) * 100 % (1 << psnBits)}
	}
	for _, every := range []int{100_000, 50} {
		sm, s := newSampler(), &side{}
		for frame := 1; frame <= packets; frame++ {
			now := sampleAt(frame)
			if frame%every == 7 {
				now.kind = Resend
			}
			sm.add(&s.psns, now, 0)
		}
		series := connection{s}.plot(Connection{}, focusOn(sampleAt(focus))).Directions[0]
		kept := len(slices.DeleteFunc(slices.Clone(series.Kind), func(k PointKind) bool { return k != Resend }))
		if len(series.Frame) > 2000 || kept+series.OmittedMarks != packets/every || series.Packets != packets {
			t.Errorf("%d points of %d, with %d marks and without %d", len(series.Frame), series.Packets, kept, series.OmittedMarks)
		}
		wanted := []int{1, focus, packets}
		if every > 50 {
			wanted = append(wanted, 300_007-surroundings, 300_007, 300_007+surroundings)
		}
		for _, frame := range wanted {
			if at := slices.Index(series.Frame, frame); at < 0 || series.PSN[at] != 100*int64(frame) {
				t.Errorf("with a mark every %d, frame %d is left out or has the wrong PSN", every, frame)
			}
		}
	}
}

func focusOn(request sample) *focus { return &focus{requests: [2][]sample{{request}}} }

// The connection in focus is neither troubled nor busy, and comes too late to have kept any packets of its own.
func TestFocusTakesItsPacketsFromTheIndex(t *testing.T) {
	const connections = eagerTracks + 10
	source := madeCapture(3*connections, func(i int) hw.Frame { return sendTo(i%connections+2, i/connections) })
	c, index := NewCollector(Options{Plots: true}), trace.NewIndex(source, trace.Options{})
	defer index.Close()
	must(engine().Run(t.Context(), source, c, index))
	must(0, c.Focus(must(index.Trace()), []int{2 * connections}))
	plot := c.Report().Plots.PSN[0]
	if series := plot.Directions[0]; !slices.Equal(plot.Focus, []int{2 * connections}) ||
		!slices.Equal(series.Frame, []int{connections, 2 * connections, 3 * connections}) || !slices.Equal(series.PSN, []int64{0, 1, 2}) {
		t.Errorf("%+v", plot)
	}
}

func TestAllPlotsTogetherKeepABoundedNumberOfPackets(t *testing.T) {
	sm, sides := newSampler(), make([]sidePSNs, 2*maxTracks)
	for frame := range 100 * len(sides) {
		now := sample{frame: frame + 1, psn: int64(frame / len(sides))}
		if now.psn%10 == 9 {
			now.kind = Resend
		}
		sm.add(&sides[frame%len(sides)], now, 0)
	}
	kept := 0
	for _, track := range sm.tracks {
		kept += len(track.even) + len(track.marked)
	}
	if most := allEvenSamples + allMarkSamples + surroundings*maxTracks; len(sm.tracks) != maxTracks || kept > most {
		t.Errorf("%d tracks keep %d packets, above %d", len(sm.tracks), kept, most)
	}
}

// With one direction captured, no NAK says that frame 4 is a resend. Frame 5 shows it.
func TestALatePacketIsAResendOnceTheNextOneRepeats(t *testing.T) {
	for _, c := range []struct {
		psns    []int
		resends int
		fourth  PointKind
	}{{[]int{0, 2, 3, 1, 2, 3, 4}, 3, Resend}, {[]int{0, 2, 3, 1, 4}, 0, Late}} {
		r := collectMade(t, Options{Plots: true}, len(c.psns), func(i int) hw.Frame {
			f := sendTo(2, c.psns[i])
			f.Time = int64(i) * 1000
			return f
		})
		if kinds := r.Plots.PSN[0].Directions[0].Kind; r.count("resend") != c.resends || kinds[3] != c.fourth {
			t.Errorf("the PSNs %v have %d resends, and are drawn as %v", c.psns, r.count("resend"), kinds)
		}
	}
}

// The capture lacks no packet and repeats none. They come up to 6,000 places out of order.
func TestDeepReorderingHasNoResends(t *testing.T) {
	r := collect(t, testenv.Captures(t, "fabric/spray-deep.pcap.gz"), Options{})
	if r.count("resend") != 0 {
		t.Errorf("%d resends", r.count("resend"))
	}
	same(t, "pairings", r.Connections.Resolved, map[string]int{"INFERRED": 1})
	if row := r.Reordering.Rows[0]; r.Reordering.Count != 1 || row.Depth < 5900 || row.Depth > 6000 || !strings.Contains(r.Lead()[0], "is sprayed") {
		t.Errorf("got %+v, and the lead %q", r.Reordering, r.Lead())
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
		rates, sum := (&traffic{sums: &sums{}}).ratesOf(line, 0), 0
		for _, row := range rates.Rows {
			sum += row.Frames
		}
		if sum != frames || rates.Interval != c.interval || len(rates.Rows) > 2*line.wanted || cap(line.buckets) > 4*line.room {
			t.Errorf("%s: %d frames in %d rows of %d ns, with room for %d", name, sum, len(rates.Rows), rates.Interval, cap(line.buckets))
		}
	}
}

func TestATableListsItsTopRowsHoweverManyThereAre(t *testing.T) {
	const rows = 10_000
	var c counts[int]
	for key := 1; key <= rows; key++ {
		c.add(key, Volume{Frames: key})
	}
	got := c.table(2, strconv.Itoa)
	same(t, "rows", got.frames(), map[string]int{"10000": 10_000, "9999": 9999})
	if got.Omitted.Rows != rows-2 || got.Omitted.Frames != 9998*9999/2 {
		t.Errorf("%+v are left out", got.Omitted)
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

func TestBothEndsOfAConnectionAreWrittenAlike(t *testing.T) {
	gid := func(host uint64) address { return address{Low: 0xffff_0a00_0000 | host, Kind: netaddr.IPv6} }
	ip := func(host uint64) address { return address{Low: 0x0a00_0000 | host, Kind: netaddr.IPv4} }
	requests := &side{from: gid(1), to: endpoint{gid(2), 0x22}, lastFrame: 2, pace: &pace{}}
	responses := &side{from: ip(2), to: endpoint{ip(1), 0x11}, lastFrame: 1, pace: &pace{}}
	responses.Direction = 1
	var cs connections
	cs.begin(handle.Of(must(stdlib.Program(stdlib.Options{}))), false)
	row := cs.describe(connection{requests, responses})
	if row.A != "::ffff:10.0.0.1 QP 0x11" || row.B != "::ffff:10.0.0.2 QP 0x22" {
		t.Errorf("the ends are %s and %s", row.A, row.B)
	}
}

func TestShortCutsAndCoresChangeNothing(t *testing.T) {
	t.Parallel()
	for i, path := range allCaptures(t) {
		if i%8 != 0 {
			continue
		}
		under := func(tuning event.Tuning) *Report {
			source := must(hw.Open(path))
			defer source.Close()
			report, _ := Collect(event.WithTuning(t.Context(), tuning), engine(), source, Options{Plots: true})
			return report
		}
		if !reflect.DeepEqual(under(event.NoShortCuts), under(event.Tuning{FirstSample: 1, SampleSize: 2, Cores: 3, ChunkSize: 4096})) {
			t.Errorf("%s: the reports differ", path)
		}
	}
}
