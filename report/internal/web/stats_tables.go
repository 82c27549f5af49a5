package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// StatsTables returns all the tables of some statistics, those of errors and of the file first. Some may have no rows.
func StatsTables(r *stats.Report) []*Table {
	return slices.Concat([]*Table{errorTable(r), fileTable(r)}, TrafficTables(r), []*Table{timingTable(r), markTable(r)}, volumeTables(r))
}

// TrafficTables returns those that also go with a verdict.
func TrafficTables(r *stats.Report) []*Table {
	tables := []*Table{connectionTable(r), latencyTable(r)}
	tables = append(tables, stragglerTables(r)...)
	tables = append(tables, reorderingTables(r)...)
	tables = append(tables, congestionTables(r)...)
	tables = append(tables, ncclTables(r)...)
	return append(tables, commandTables(r)...)
}

func errorTable(r *stats.Report) *Table {
	t := NewTable("Errors", "Kind", "Count", "First frame")
	t.FrameColumn = "First frame"
	for _, f := range r.Errors {
		if f.Unexplained() > 0 {
			t.Add(f.Label, f.Unexplained(), f.FirstFrame)
		}
	}
	return t
}

func fileTable(r *stats.Report) *Table {
	f, t := r.File, NewTable("File", "", "")
	t.Add("Format", strings.Trim(f.Format+", "+f.Compression, ", "))
	if f.Size > 0 {
		t.Add("Size", term.Count(int(f.Size), "byte"))
	}
	if r.Log == nil && f.Frames > 0 { // a log gives no zone
		if !f.Untimed {
			t.Add("Start", time.Unix(0, f.Origin).Add(time.Duration(f.Start)).UTC().Format("2006-01-02 15:04:05.999999999 UTC"))
		}
		t.Add("Frames", fmt.Sprintf("%d, of %s (%d captured)", f.Frames, term.Count(f.Bytes, "byte"), f.Captured))
	}
	if !f.Untimed {
		t.Add("Duration", Seconds(f.Duration)+" s")
	}
	if f.Sampling > 0 {
		t.Add("Sampling", fmt.Sprint("about one frame in ", f.Sampling))
	}
	if f.StepsBack > 0 {
		t.Add("Clock", "steps back "+term.Count(f.StepsBack, "time"))
	}
	for _, comment := range f.Comments {
		t.Add("Comment", comment)
	}
	for _, port := range f.Interfaces {
		t.Add("Interface", strings.TrimPrefix(port.Name+", "+port.LinkType, ", "))
	}
	return t
}

func connectionTable(r *stats.Report) *Table {
	t := NewTable("Connections", "ID", "Type", "Ends", "Resolved", "Frames", "Bytes", "Resends", "Gaps", "NAKs", "RNR NAKs")
	if r.Connections == nil {
		return t
	}
	rows := r.Connections.Rows
	if r.Plots != nil && r.Plots.Connections != nil {
		rows = r.Plots.Connections
	}
	for _, c := range rows {
		if c.Provisional {
			c.Resolved += " (provisional)"
		}
		t.Add(c.ID, strings.TrimSpace(c.Service+" "+c.Protocol), c.A+" – "+c.B, c.Resolved, c.Frames, c.Bytes, c.Resends, c.Gaps, c.NAKs, c.RNRNAKs)
	}
	t.Omit(r.Connections.Count - len(rows))
	return t
}

func latencyTable(r *stats.Report) *Table {
	t, d := NewTable("Latency", "Of", "Count", "Min", "Mean", "p50", "p90", "p99", "p99.9", "Max", "At frame"), dec.FormatDuration
	t.FrameColumn = "At frame"
	for _, l := range r.Latency {
		t.Add(l.Label, l.Count, d(l.Min), d(l.Mean), d(l.P50), d(l.P90), d(l.P99), d(l.P999), d(l.Max), l.MaxFrame)
	}
	return t
}

func utilisation(s stats.Speed) string {
	if s.Utilisation == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100**s.Utilisation)
}

func timingTable(r *stats.Report) *Table {
	t := NewTable("Timing", "From", "To", "Time (s)", "Frames", "Bytes", "Mbit/s", "Utilisation")
	if r.Rates != nil && r.Rates.Mean.FramesPerSecond > 0 {
		m := r.Rates.Mean
		t.Add("first frame", "last frame", "", m.Frames, m.Bytes, fmt.Sprintf("%.3f", m.BitsPerSecond/1e6), utilisation(m.Speed))
	}
	place := func(m stats.Mark) string { return strings.TrimSpace(fmt.Sprint("frame ", m.Frame, " ", m.Text)) }
	for _, m := range r.Timings {
		if r.File.Untimed {
			t.Add(place(m.From), place(m.To), "", m.Frames, m.Bytes, "", "")
			continue
		}
		t.Add(place(m.From), place(m.To), Seconds(m.Duration), m.Frames, m.Bytes, fmt.Sprintf("%.3f", m.BitsPerSecond/1e6), utilisation(m.Speed))
	}
	return t
}

func markTable(r *stats.Report) *Table {
	t := NewTable("Marks", "Frame", "Time (s)", "Comment")
	t.FrameColumn = "Frame"
	for _, m := range r.Marks.Rows {
		if m.Trigger {
			m.Text = "trigger: " + m.Text
		}
		t.Add(m.Frame, SecondsIf(!r.File.Untimed, m.Time), m.Text)
	}
	t.Omit(r.Marks.Omitted)
	return t
}

func volumeTables(r *stats.Report) (tables []*Table) {
	if log := r.Log; log != nil {
		for i, tallies := range [][]stats.Tally{log.Modules, log.Levels} {
			t := NewTable([]string{"By module", "By level"}[i], "Name", "Entries")
			for _, tally := range tallies {
				t.Add(tally.Name, tally.Count)
			}
			tables = append(tables, t)
		}
	}
	if r.Traffic == nil {
		return tables
	}
	titles := []string{"By opcode", "By MAD type", "By destination QP", "By channel", "By virtual lane"}
	for i, part := range []stats.Table{r.Traffic.Opcodes, r.Traffic.MADs, r.Traffic.QPs, r.Traffic.Channels, r.Traffic.Lanes} {
		t := NewTable(titles[i], "Name", "Frames", "Bytes", "Payload")
		for _, row := range part.Rows {
			t.Add(row.Name, row.Frames, row.Bytes, row.Payload)
		}
		if more := part.Omitted; more.Frames > 0 {
			t.Add("all others", more.Frames, more.Bytes, more.Payload)
		}
		tables = append(tables, t)
	}
	return tables
}
