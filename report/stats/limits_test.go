package stats

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// sendTo is an RC Send from LID 1 to LID 2, cut before its CRCs.
func sendTo(qp, psn int) hw.Frame {
	data := binary.BigEndian.AppendUint32([]byte{0, 2, 0, 2, 0, 6, 0, 1, 4, 0, 0xff, 0xff}, uint32(qp))
	return hw.Frame{LinkType: hw.LinkInfiniBand, Data: binary.BigEndian.AppendUint32(data, uint32(psn)), Length: 26}
}

func collectMade(t *testing.T, o Options, count int, frame func(i int) hw.Frame) *Report {
	return must(Collect(t.Context(), engine(), madeCapture(count, frame), o))
}

func madeCapture(count int, frame func(i int) hw.Frame) hw.Source {
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	for i := range count {
		must(0, w.Write(new(frame(i))))
	}
	must(0, w.Flush())
	return must(hw.NewReader(&file))
}

func TestRowsAreKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 262_144
	for extra := range 2 {
		var c counts[int]
		for key := range most + extra {
			c.add(key, Volume{Frames: 1})
		}
		if len(c.rows) != most || c.overflow.Frames != extra {
			t.Errorf("%d keys gave %d rows, and %d frames beside them", most+extra, len(c.rows), c.overflow.Frames)
		}
	}
}

func TestConnectionsAreKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	if os.Getenv("DEAR_LIMITS") == "" {
		t.Skip("it takes a gigabyte; make limits runs it")
	}
	const most = 262_144
	for extra := range 2 {
		got := collectMade(t, Options{}, most+extra, func(i int) hw.Frame { return sendTo(i+2, 0) }).Connections
		if got.Count != most || got.Omitted.Overflow != (extra > 0) || len(got.Rows)+got.Omitted.Frames != most+extra {
			t.Errorf("%d connections gave %d, with %d rows and %+v", most+extra, got.Count, len(got.Rows), got.Omitted)
		}
	}
}

func TestIntervalsAreKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 100_000
	for n, want := range map[int]int64{most: 1000, most + 1: 10_000} {
		r := collectMade(t, Options{Interval: time.Microsecond}, n, func(i int) hw.Frame {
			f := sendTo(2, i)
			f.Time = int64(i) * 1000
			return f
		})
		if noted := strings.Contains(strings.Join(r.Notes, "\n"), "widened"); r.Rates.Interval != want || noted != (n > most) {
			t.Errorf("%d intervals became %d ns wide, with the notes %q", n, r.Rates.Interval, r.Notes)
		}
	}
}

func TestChannelsAreKeptApartUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	for channels, busiest := range map[int]int{16: 1, 17: 2} {
		d, total := newDirections(), linkBytes{}
		for channel := range channels {
			total.add(d.charge(channel, address{Low: 1}, address{Low: 2}, 1), 1)
		}
		if total.busiest() != busiest {
			t.Errorf("a byte on each of %d channels gave %v", channels, total)
		}
	}
}

func TestCommentsAreKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const size, most = 4096, 4 << 20 / 4096
	for extra := range 2 {
		marks := collectMade(t, Options{Top: -1}, most+extra, func(i int) hw.Frame {
			f := sendTo(2, i)
			f.Comments = []string{strings.Repeat("c", size-markOverhead)}
			return f
		}).Marks
		if len(marks.Rows) != most || marks.Omitted != extra {
			t.Errorf("of %d comments, %d are kept and %d counted", most+extra, len(marks.Rows), marks.Omitted)
		}
	}
}

func TestConnectionsArePlottedUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct{ troubled, healthy, plotted int }{{0, 8, 8}, {0, 9, 8}, {20, 0, 20}, {21, 0, 20}, {20, 4, 24}, {20, 5, 24}} {
		var frames []hw.Frame
		for i := range c.troubled + c.healthy {
			psns := []int{0, 1, 2}
			if i < c.troubled {
				psns = []int{0, 2}
			}
			for _, psn := range psns {
				frames = append(frames, sendTo(i+2, psn))
			}
		}
		plots := collectMade(t, Options{Plots: true}, len(frames), func(i int) hw.Frame { return frames[i] }).Plots
		if len(plots.PSN) != c.plotted || plots.OmittedConnections != c.troubled+c.healthy-c.plotted {
			t.Errorf("%+v: %d are plotted and %d are not", c, len(plots.PSN), plots.OmittedConnections)
		}
	}
}

func TestAPlotHasPointsUpToAboutTheLimit(t *testing.T) {
	testenv.Long(t)
	for packets, thinned := range map[int]bool{500: false, 50_000: true} {
		// Every twentieth PSN is skipped.
		r := collectMade(t, Options{Plots: true}, packets, func(i int) hw.Frame { return sendTo(2, i+i/19) })
		series := r.Plots.PSN[0].Directions[0]
		if points := len(slices.Compact(series.Frame)); points > 1550 || (points < packets) != thinned || (series.OmittedMarks > 0) != thinned {
			t.Errorf("%d packets gave %d points, without %d marks", packets, points, series.OmittedMarks)
		}
	}
}
