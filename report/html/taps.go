package html

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/report/internal/taptable"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/taps"
)

// Taps makes the page for a comparison of taps.
func Taps(r *taps.Report) *Page {
	t := &traceEntry{Number: 1, Notes: web.Texts(r.Notes)}
	var paths []string
	for _, tap := range r.Taps {
		paths, t.Frames = append(paths, tap.Path), t.Frames+tap.Frames
		if tap.Problem != "" {
			t.Warnings = append(t.Warnings, text(tap.Path+" is incomplete: "+tap.Problem+"."))
		}
	}
	t.Path = text(strings.Join(paths, ", "))
	c := content{Command: "taps", Title: t.Path, Summary: text(r.Summary()), Traces: []*traceEntry{t}}
	c.count(r.Counts.Lost, "lost", "lost", "error", "traffic")
	for _, kind := range taps.Kinds()[1:] {
		c.count(r.Counts.Of(kind), string(kind), string(kind), "warning", "traffic")
	}
	c.count(r.Shared, "packet shared", "packets shared", "", "traffic")
	t.plots = &plotSet{}
	for _, s := range r.Stretches {
		t.plots.plots = append(t.plots.plots, delayPlot(s, r.Packets))
	}
	t.plots.fit(plotBytes)
	t.showPlots()
	const rowsOfAKind = 250
	room := budget(tableBytes)
	for _, from := range taptable.All(r, rowsOfAKind) {
		table := web.NewTable(from.Title)
		for _, column := range from.Columns {
			column = strings.TrimPrefix(column, ">")
			table.Columns = append(table.Columns, strings.ToUpper(column[:1])+column[1:])
		}
		for _, row := range from.Rows {
			table.AddTexts(row)
		}
		table.Omit(from.Omitted)
		c.leaveOut(t.addTables(&room, table), "Tables that only --json lists")
	}
	return &Page{c}
}

// delayPlot draws a stretch's delays, with its faults along the bottom.
func delayPlot(s taps.Stretch, packets []taps.Packet) web.Plot {
	most := &web.Series{Name: "slowest", Tone: "orange", Shape: "dot"}
	mean := &web.Series{Name: "mean", Tone: "blue", Shape: "line"}
	least := &web.Series{Name: "fastest", Tone: "teal", Shape: "line"}
	add := func(to *web.Series, x, y int64) { to.X, to.Y = append(to.X, x), append(to.Y, y) }
	for _, i := range s.Timeline {
		add(most, i.Time, i.Max)
		add(mean, i.Time, i.Mean)
		add(least, i.Time, i.Min)
	}
	plot := web.Plot{Title: text("Delay " + taptable.Way(s.From, s.To)), Unit: "ns"}
	if len(s.Timeline) > 0 {
		plot.Series = []*web.Series{most, mean, least}
	}
	const mostMarks = 2000
	for i, kind := range slices.Backward(taps.Kinds()) { // losses are drawn on top
		faults := &web.Series{Name: string(kind), Tone: []string{"red", "violet", "grey", "orange"}[i], Shape: []string{"mark", "ring", "ring", "ring"}[i]}
		seen, every := 0, 1+min(s.Of(kind), len(packets))/mostMarks
		for _, p := range packets {
			if p.Kind != kind || p.From != s.From || p.To != s.To {
				continue
			}
			if seen%every == 0 {
				add(faults, p.Time, 0)
				faults.Frames = append(faults.Frames, *p.Frames[p.From])
			}
			seen++
		}
		if seen > 0 {
			plot.Series = append(plot.Series, faults)
		}
		if len(faults.X) < s.Of(kind) {
			plot.Note = "only some of the faults are marked"
		}
	}
	return plot
}
