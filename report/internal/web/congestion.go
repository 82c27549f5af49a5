package web

import (
	"math"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/congestiontable"
	"github.com/ibscript/ibscript/report/stats"
)

func congestionTables(r *stats.Report) (tables []*Table) {
	for _, from := range congestiontable.Tables(r.Congestion) {
		t := NewTable(from.Name)
		for _, title := range from.Titles {
			title = strings.TrimPrefix(title, ">")
			t.Columns = append(t.Columns, strings.ToUpper(title[:1])+title[1:])
		}
		if last := t.Columns[len(t.Columns)-1]; last == "First frame" {
			t.FrameColumn = last
		}
		for _, row := range from.Rows {
			t.AddTexts(row)
		}
		tables = append(tables, t)
	}
	if len(tables) > 0 {
		tables[0].Note = Text(congestiontable.Summary(r.Congestion) + ".")
		if r.Congestion.Omitted > 0 {
			tables[0].Note += " stats --all lists more rows."
		}
	}
	return tables
}

// congestionPlots draws the rates of the senders most concerned, and how often the fabric signalled.
func congestionPlots(r *stats.Report) (plots []Plot) {
	if r.Plots == nil || r.Plots.Congestion == nil {
		return nil
	}
	if senders := r.Plots.Congestion.Senders; len(senders) > 0 {
		plots = append(plots, countPlot("Rate of each sender", "bit/s", 8, senders))
	}
	return append(plots, countPlot("Marks, CNPs and pauses", "/s", 1, r.Plots.Congestion.Signals))
}

// countPlot draws each count, times a factor, by the second.
func countPlot(title Text, unit string, factor float64, all []stats.Counts) Plot {
	tones := []string{"red", "blue", "green", "violet", "orange", "teal"}
	plot, widest := Plot{Title: title, Unit: unit}, int64(0)
	for n, counts := range all {
		s := &Series{Name: counts.Name, Tone: tones[n%len(tones)], Shape: "line"}
		for i, start := range counts.Time {
			s.add(start, int64(math.Round(factor*float64(counts.Count[i])*float64(time.Second)/float64(counts.Interval))))
			if end := start + counts.Interval; i+1 == len(counts.Time) || counts.Time[i+1] > end {
				s.add(end, 0)
			}
		}
		plot.Series, widest = append(plot.Series, s), max(widest, counts.Interval)
	}
	plot.Note = Text("in steps of up to " + dec.FormatDuration(widest))
	return plot
}
