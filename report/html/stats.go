package html

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/trace"
)

// IndexedStats is [Stats] with an index of the same run, by which the slowest exchanges are named and have ladders.
// The index needs [IndexOptions]. If it cannot be read, the page comes without those, beside the error.
func IndexedStats(r *stats.Report, index *trace.Trace) (page *Page, err error) {
	page = Stats(r)
	page.content.Traces[0].slowest, err = readSlowest(index, r.Latency)
	page.content.fitLadders()
	return page, err
}

// Stats makes the page for a trace's statistics.
func Stats(r *stats.Report) *Page {
	t := &traceEntry{Number: 1, Path: traceName(r.Path), Frames: r.File.Frames, Notes: web.Texts(r.Notes), Lead: web.Texts(r.Lead())}
	c := content{Command: "stats", Title: t.Path, Traces: []*traceEntry{t}}
	c.Summary = text(term.Count(r.File.Frames, "frame"))
	if !r.File.Untimed {
		c.Summary += text(" in " + dec.FormatDuration(r.File.Duration))
	}
	if r.Filter != "" {
		c.Summary += text(" · narrowed to " + r.Filter)
	}
	if r.Problem != "" {
		t.Warnings = []text{text("Incomplete: " + r.Problem + ".")}
	}
	total := 0
	for _, f := range r.Errors {
		total += f.Unexplained()
	}
	c.count(total, "error event", "error events", "error", "traffic")
	if r.Connections != nil {
		c.count(r.Connections.Count, "connection", "connections", "", "traffic")
	}
	if r.Traffic != nil {
		c.count(r.Traffic.Frames, "frame", "frames", "", "traffic")
		c.count(r.Traffic.Bytes, "byte", "bytes", "", "traffic")
	}
	if r.Plots != nil {
		t.plots = newPlotSet(r, plotBytes)
		t.showPlots()
	}
	tableRoom := budget(tableBytes)
	c.leaveOut(t.addTables(&tableRoom, web.StatsTables(r)...), "Tables that only --json lists")
	return &Page{c}
}
