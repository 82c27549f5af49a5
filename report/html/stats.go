package html

import (
	"fmt"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// Stats makes the page for a trace's statistics.
func Stats(r *stats.Report) *Page {
	t := &traceEntry{Number: 1, Path: traceName(r.Path), Frames: r.File.Frames, Notes: texts(r.Notes)}
	c := content{Command: "stats", Title: t.Path, Traces: []*traceEntry{t}}
	c.Summary = text(term.Count(r.File.Frames, "frame") + " in " + dec.FormatDuration(r.File.Duration))
	if r.Filter != "" {
		c.Summary += text(" · narrowed to " + r.Filter)
	}
	if r.Problem != "" {
		t.Warnings = []text{text("Incomplete: " + r.Problem + ".")}
	}
	faults, total := newTable("Errors", "Kind", "Count", "First frame"), 0
	for _, f := range r.Errors {
		total += f.Count
		if f.Count > 0 {
			faults.add(f.Label, f.Count, f.FirstFrame)
		}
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
		t.plots = newPlotSet(r.Plots, plotBytes)
		t.showPlots()
	}
	tableRoom := budget(tableBytes)
	tables := []*table{faults, fileTable(r), connectionTable(r), latencyTable(r), timingTable(r), markTable(r)}
	c.leaveOut(t.addTables(&tableRoom, append(tables, trafficTables(r)...)...), "Tables that only --json lists")
	return &Page{c}
}

func fileTable(r *stats.Report) *table {
	f, t := r.File, newTable("File", "", "")
	t.add("Format", strings.Trim(f.Format+", "+f.Compression, ", "))
	if f.Size > 0 {
		t.add("Size", term.Count(int(f.Size), "byte"))
	}
	if r.Log == nil && f.Frames > 0 { // a log gives no zone
		t.add("Start", time.Unix(0, f.Origin).Add(time.Duration(f.Start)).UTC().Format("2006-01-02 15:04:05.999999999 UTC"))
		t.add("Frames", fmt.Sprintf("%d, of %s (%d captured)", f.Frames, term.Count(f.Bytes, "byte"), f.Captured))
	}
	t.add("Duration", seconds(f.Duration)+" s")
	if f.StepsBack > 0 {
		t.add("Clock", "steps back "+term.Count(f.StepsBack, "time"))
	}
	for _, comment := range f.Comments {
		t.add("Comment", comment)
	}
	for _, port := range f.Interfaces {
		t.add("Interface", strings.TrimPrefix(port.Name+", "+port.LinkType, ", "))
	}
	return t
}

func connectionTable(r *stats.Report) *table {
	t := newTable("Connections", "ID", "Type", "Ends", "Resolved", "Frames", "Bytes", "Resends", "Gaps", "NAKs", "RNR NAKs")
	if r.Connections == nil {
		return t
	}
	for _, c := range r.Connections.Rows {
		if c.Provisional {
			c.Resolved += " (provisional)"
		}
		t.add(c.ID, strings.TrimSpace(c.Service+" "+c.Protocol), c.A+" – "+c.B, c.Resolved, c.Frames, c.Bytes, c.Resends, c.Gaps, c.NAKs, c.RNRNAKs)
	}
	t.omit(r.Connections.Omitted.Rows)
	return t
}

func latencyTable(r *stats.Report) *table {
	t, d := newTable("Latency", "Of", "Count", "Min", "Mean", "p50", "p90", "p99", "p99.9", "Max", "At frame"), dec.FormatDuration
	for _, l := range r.Latency {
		t.add(l.Label, l.Count, d(l.Min), d(l.Mean), d(l.P50), d(l.P90), d(l.P99), d(l.P999), d(l.Max), l.MaxFrame)
	}
	return t
}

func utilisation(s stats.Speed) string {
	if s.Utilisation == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100**s.Utilisation)
}

func timingTable(r *stats.Report) *table {
	t := newTable("Timing", "From", "To", "Time (s)", "Frames", "Bytes", "Mbit/s", "Utilisation")
	if r.Rates != nil && r.Rates.Mean.FramesPerSecond > 0 {
		m := r.Rates.Mean
		t.add("first frame", "last frame", "", m.Frames, m.Bytes, fmt.Sprintf("%.3f", m.BitsPerSecond/1e6), utilisation(m.Speed))
	}
	place := func(m stats.Mark) string { return strings.TrimSpace(fmt.Sprint("frame ", m.Frame, " ", m.Text)) }
	for _, m := range r.Timings {
		t.add(place(m.From), place(m.To), seconds(m.Duration), m.Frames, m.Bytes, fmt.Sprintf("%.3f", m.BitsPerSecond/1e6), utilisation(m.Speed))
	}
	return t
}

func markTable(r *stats.Report) *table {
	t := newTable("Marks", "Frame", "Time (s)", "Comment")
	for _, m := range r.Marks.Rows {
		if m.Trigger {
			m.Text = "trigger: " + m.Text
		}
		t.add(m.Frame, seconds(m.Time), m.Text)
	}
	t.omit(r.Marks.Omitted)
	return t
}

func trafficTables(r *stats.Report) (tables []*table) {
	if log := r.Log; log != nil {
		for i, tallies := range [][]stats.Tally{log.Modules, log.Levels} {
			t := newTable([]string{"By module", "By level"}[i], "Name", "Entries")
			for _, tally := range tallies {
				t.add(tally.Name, tally.Count)
			}
			tables = append(tables, t)
		}
	}
	if r.Traffic == nil {
		return tables
	}
	titles := []string{"By opcode", "By MAD type", "By destination QP", "By channel", "By virtual lane"}
	for i, part := range []stats.Table{r.Traffic.Opcodes, r.Traffic.MADs, r.Traffic.QPs, r.Traffic.Channels, r.Traffic.Lanes} {
		t := newTable(titles[i], "Name", "Frames", "Bytes", "Payload")
		for _, row := range part.Rows {
			t.add(row.Name, row.Frames, row.Bytes, row.Payload)
		}
		if more := part.Omitted; more.Frames > 0 {
			t.add("all others", more.Frames, more.Bytes, more.Payload)
		}
		tables = append(tables, t)
	}
	return tables
}
