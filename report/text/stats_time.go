package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

const rateBarWidth = 20

func (w statsWriter) latency() {
	if len(w.Latency) == 0 {
		return
	}
	w.heading("Latency", "")
	table := newGrid("", ">count", ">min", ">mean", ">p50", ">p90", ">p99", ">p99.9", ">max", ">at frame")
	for _, l := range w.Latency {
		row := []string{l.Label, strconv.Itoa(l.Count)}
		for _, value := range []int64{l.Min, l.Mean, l.P50, l.P90, l.P99, l.P999, l.Max} {
			row = append(row, dec.FormatDuration(value))
		}
		table.add(append(row, strconv.Itoa(l.MaxFrame))...)
	}
	table.write(w.Output)
}

var speedTitles = []string{">frames", ">bytes", ">frames/s", ">throughput", ">payload", ">utilisation"}

func speedCells(v stats.Volume, s stats.Speed) []string {
	cells := []string{strconv.Itoa(v.Frames), strconv.Itoa(v.Bytes), "", "", "", ""}
	if s.FramesPerSecond > 0 {
		cells[2], cells[3], cells[4] = term.Scaled(s.FramesPerSecond, ""), term.BitRate(s.BitsPerSecond), term.BitRate(s.PayloadBitsPerSecond)
	}
	if s.Utilisation != nil {
		cells[5] = percent(*s.Utilisation)
	}
	return cells
}

func (w statsWriter) rates() {
	r := w.Rates
	if r == nil || r.Mean.FramesPerSecond == 0 {
		return
	}
	detail := ": every " + dec.FormatDuration(r.Interval)
	if r.LinkRate > 0 {
		detail += ", on a link of " + term.BitRate(r.LinkRate)
	}
	w.heading("Rates", detail)
	table := newGrid(">from", speedTitles...)
	table.titles = append(table.titles, ">resends", ">NAKs", "")
	row := func(label string, rate stats.Rate, bar string) {
		table.add(append(append([]string{label}, speedCells(rate.Volume, rate.Speed)...), term.UnlessZero(rate.Resends), term.UnlessZero(rate.NAKs), bar)...)
	}
	tallest, folded := 1, foldedRows(r.Rows)
	for _, rate := range r.Rows {
		tallest = max(tallest, rate.Bytes)
	}
	for i, rate := range r.Rows {
		if folded[i] {
			continue
		}
		if i > 0 && (folded[i-1] || rate.Time-r.Rows[i-1].Time > r.Interval) {
			table.add("...")
		}
		bar := ""
		if rate.Bytes > 0 {
			bar = w.Paint("cyan", strings.Repeat("#", (rate.Bytes*rateBarWidth+tallest-1)/tallest))
		}
		row(intervalStart(rate.Time, r.Interval), rate, bar)
	}
	row("overall", r.Mean, "")
	table.write(w.Output)
}

// foldedRows marks all but the first and the last of each long run of empty intervals.
func foldedRows(rows []stats.Rate) []bool {
	const longRun = 4
	folded, empty := make([]bool, len(rows)), 0
	for i, rate := range rows {
		empty++
		if rate.Frames > 0 {
			empty = 0
		}
		if empty >= longRun {
			folded[i-2], folded[i-1] = true, true
		}
	}
	return folded
}

// intervalStart gives a time exactly, in the greatest unit that divides the interval.
func intervalStart(time, interval int64) string {
	units := []string{"ns", "us", "ms", "s"}
	for len(units) > 1 && interval%1000 == 0 {
		time, interval, units = time/1000, interval/1000, units[1:]
	}
	return fmt.Sprint(time, " ", units[0])
}

func (w statsWriter) timings() {
	if len(w.Timings) == 0 {
		return
	}
	w.heading("Timing", "")
	place := func(m stats.Mark) string {
		if text := markText(m); text != "" {
			return fmt.Sprintf("frame %d (%s)", m.Frame, text)
		}
		return fmt.Sprint("frame ", m.Frame)
	}
	table := newGrid("from", append([]string{"to", ">time"}, speedTitles...)...)
	for _, t := range w.Timings {
		row := []string{place(t.From), place(t.To), w.timed(dec.FormatDuration(t.Duration))}
		if w.Traffic != nil {
			row = append(row, speedCells(t.Volume, t.Speed)...)
		}
		table.add(row...)
	}
	table.write(w.Output)
}
