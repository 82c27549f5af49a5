package stats

import (
	"reflect"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/trace"
)

func collectWithIndex(t *testing.T, source hw.Source, o Options) (*Report, *trace.Trace) {
	o.Plots, o.Top = true, -1
	collector, index := NewCollector(o), trace.NewIndex(source, trace.Options{})
	t.Cleanup(index.Close)
	must(engine().Run(t.Context(), source, collector, index))
	return collector.Report(), must(index.Trace())
}

// The run counts each frame as it passes, and a zoom reads the index. They must agree.
func TestAZoomOfEverythingAgreesWithTheRun(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/roce/loss-[bmn]*.pcap", "lab/roce/re*.pcap", "lab/roce/srp-loss.pcap", "lab/roce/rc-psn-wrap.pcap", "lab/mad/lossy-sweep.pcap") {
		source := must(hw.Open(path))
		defer source.Close()
		r, index := collectWithIndex(t, source, Options{Between: []Stretch{must(ParseStretch("end,3"))}})
		zoom := must(r.Zoom(index, r.File.Start, r.File.Start+r.File.Duration, 100))

		var volume Volume
		for _, row := range must(zoom.Rates(t.Context())).Rows {
			volume.add(row.Volume)
		}
		if volume != r.Traffic.Volume {
			t.Errorf("%s: the rates add up to %+v, want %+v", path, volume, r.Traffic.Volume)
		}
		if got := must(Between(t.Context(), index, index.Len(), 3)); !reflect.DeepEqual(got, r.Timings[0]) {
			t.Errorf("%s: timed %+v, want %+v", path, got, r.Timings[0])
		}
		for _, want := range r.Latency {
			plot, count := must(zoom.Latency(t.Context(), want.Kind)), 0
			for _, n := range plot.Count {
				count += n
			}
			if count != want.Count || plot.MaxFrame[slices.Index(plot.Max, want.Max)] != want.MaxFrame {
				t.Errorf("%s: got %d values in %+v, want %+v", path, count, plot, want)
			}
		}
		for _, want := range r.Plots.PSN {
			comparePSNs(t, path, must(zoom.PSNs(t.Context(), want.Connection)), want)
		}
	}
}

func comparePSNs(t *testing.T, path string, got, want PSNPlot) {
	if len(got.Directions) != len(want.Directions) {
		t.Fatalf("%s: %d directions, want %d", path, len(got.Directions), len(want.Directions))
	}
	for d, sampled := range want.Directions {
		whole := got.Directions[d]
		if whole.Requester != sampled.Requester || whole.Packets != sampled.Packets || len(whole.Frame) != whole.Packets {
			t.Fatalf("%s: %d of %d packets from %s, want all %d from %s", path, len(whole.Frame), whole.Packets, whole.Requester, sampled.Packets, sampled.Requester)
		}
		for i, frame := range sampled.Frame {
			at := slices.Index(whole.Frame, frame)
			if whole.PSN[at] != sampled.PSN[i] || whole.Kind[at] != sampled.Kind[i] {
				t.Errorf("%s: frame %d has PSN %d and kind %d, want %d and %d", path, frame, whole.PSN[at], whole.Kind[at], sampled.PSN[i], sampled.Kind[i])
			}
		}
	}
}

// A packet is sent each microsecond, and the PSNs wrap in the middle.
func TestAZoomGainsDetail(t *testing.T) {
	const frames, firstPSN = quickFrames + 2000, 1<<24 - 50_000
	r, index := collectWithIndex(t, madeCapture(frames, func(i int) hw.Frame {
		f := sendTo(2, (firstPSN+i)%(1<<24))
		f.Time = int64(i) * 1000
		return f
	}), Options{})
	for _, c := range []struct{ from, to, least, most int }{{0, frames, 200, 600}, {20_000, 80_000, 100, 204}, {49_000, 50_999, 2000, 2000}} {
		zoom := must(r.Zoom(index, int64(c.from)*1000, int64(c.to)*1000, 100))
		series := must(zoom.PSNs(t.Context(), r.Connections.Rows[0])).Directions[0]
		if len(series.Frame) < c.least || len(series.Frame) > c.most {
			t.Errorf("%+v has %d points", c, len(series.Frame))
		}
		for i, frame := range series.Frame {
			if series.PSN[i] != int64(firstPSN+frame-1) || series.Time[i] != int64(frame-1)*1000 {
				t.Fatalf("%+v: frame %d has PSN %d at %d", c, frame, series.PSN[i], series.Time[i])
			}
		}
		if rate := must(zoom.Rates(t.Context())).Rows[1]; rate.FramesPerSecond != 1e6 {
			t.Errorf("%+v has the rate %+v", c, rate)
		}
	}
}

func TestAZoomFindsFramesAfterTheClockStepsBack(t *testing.T) {
	r, index := collectWithIndex(t, madeCapture(300, func(i int) hw.Frame {
		f := sendTo(2, i)
		f.Time = int64(i%100) * 1000
		return f
	}), Options{})
	rows := must(must(r.Zoom(index, 10_000, 19_999, 1)).Rates(t.Context())).Rows
	if len(rows) != 1 || rows[0].Frames != 30 {
		t.Errorf("got %+v, want ten frames of each of the three rounds", rows)
	}
}
