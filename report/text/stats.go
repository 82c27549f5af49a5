package text

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// statsWriter writes the sections of a report, and leaves out those that are empty.
type statsWriter struct {
	*term.Output
	*stats.Report
}

// writeStats writes a report as aligned tables.
func writeStats(o *term.Output, report *stats.Report) {
	w := statsWriter{o, report}
	w.lead()
	w.file()
	w.marks()
	w.faults()
	w.log()
	w.traffic()
	w.connections()
	w.latency()
	w.stragglers()
	w.stalls()
	w.reordering()
	w.congestion()
	w.nccl()
	w.commands()
	w.rates()
	w.timings()
	if len(report.Notes) > 0 {
		o.Line("")
	}
	for _, note := range report.Notes {
		o.Line("%s %s", o.Paint("bold", "note:"), dec.Printable(note))
	}
}

func (w statsWriter) heading(title, detail string) { w.Line("\n%s%s", w.Paint("bold", title), detail) }

// timed returns a text about time, or nothing if the trace has no times.
func (w statsWriter) timed(text string) string {
	if w.File.Untimed {
		return ""
	}
	return text
}

func (w statsWriter) lead() {
	sentences := w.Lead()
	if sentences == nil {
		return
	}
	w.Line("%s", w.Paint("bold", "What held the traffic back"))
	for _, sentence := range sentences {
		w.Line("  %s", dec.Printable(sentence))
	}
	w.Line("")
}

func (w statsWriter) file() {
	f := w.File
	w.Line("%s", w.Paint("bold", dec.Printable(w.Path)))
	format := strings.Trim(f.Format+", "+f.Compression, ", ")
	if f.Size > 0 {
		format += ", " + term.Count(int(f.Size), "byte")
	}
	rows := [][]string{{"format", format}}
	// A log gives no zone, and may give no year.
	clock := "Jan 2 15:04:05.999999"
	if !f.Log {
		clock = "2006-01-02 15:04:05.999999999 UTC"
		for _, port := range f.Interfaces[:min(len(f.Interfaces), stats.DefaultTop)] {
			text := strings.TrimPrefix(dec.Printable(port.Name)+", "+port.LinkType, ", ")
			if port.SnapLength > 0 {
				text += fmt.Sprint(", snap length ", port.SnapLength)
			}
			rows = append(rows, []string{"interface", text})
		}
		if more := len(f.Interfaces) - stats.DefaultTop; more > 0 {
			rows = append(rows, []string{"", fmt.Sprintf("and %d more; --json lists them", more)})
		}
		frames := fmt.Sprintf("%d, of %s", f.Frames, term.Count(f.Bytes, "byte"))
		if f.Captured != f.Bytes {
			frames += fmt.Sprintf(" (%d captured)", f.Captured)
		}
		rows = append(rows, []string{"frames", frames})
	}
	if f.Frames > 0 && !f.Untimed {
		rows = append(rows, []string{"start", time.Unix(0, f.Origin).Add(time.Duration(f.Start)).UTC().Format(clock)},
			[]string{"duration", dec.FormatDuration(f.Duration)})
	}
	if f.Sampling > 0 {
		rows = append(rows, []string{"sampling", fmt.Sprint("about one frame in ", f.Sampling)})
	}
	if f.StepsBack > 0 {
		rows = append(rows, []string{"clock", "steps back " + term.Count(f.StepsBack, "time")})
	}
	for _, comment := range f.Comments {
		rows = append(rows, []string{"comment", dec.Printable(comment)})
	}
	if w.Filter != "" {
		filter := dec.Printable(w.Filter)
		if w.Traffic != nil {
			filter += " (" + term.Count(w.Traffic.Frames, "frame") + ")"
		}
		rows = append(rows, []string{"filter", filter})
	}
	w.Table("  ", rows)
}

func markText(m stats.Mark) string {
	if m.Trigger {
		return "trigger: " + dec.Printable(m.Text)
	}
	return dec.Printable(m.Text)
}

func (w statsWriter) marks() {
	if len(w.Marks.Rows) == 0 {
		return
	}
	w.heading("Marks", "")
	table := newGrid(">frame", ">time", "comment")
	for _, m := range w.Marks.Rows {
		table.add(strconv.Itoa(m.Frame), w.timed(dec.FormatDuration(m.Time)), markText(m))
	}
	table.write(w.Output)
	if w.Marks.Omitted > 0 {
		w.Line("  and %d more; --all lists them", w.Marks.Omitted)
	}
}

func (w statsWriter) faults() {
	table := newGrid("kind", ">count", ">first frame")
	for _, fault := range w.Errors {
		if fault.Unexplained() > 0 {
			table.add(fault.Label, w.Paint("red", strconv.Itoa(fault.Unexplained())), term.UnlessZero(fault.FirstFrame))
		}
	}
	if len(table.rows) == 0 {
		w.heading("Errors", ": none")
		return
	}
	w.heading("Errors", "")
	table.write(w.Output)
}

func (w statsWriter) log() {
	if w.Log == nil {
		return
	}
	w.heading("Entries", fmt.Sprintf(": %d, and %s", w.Log.Entries, term.Count(w.Log.Others, "other line")))
	for i, tallies := range [][]stats.Tally{w.Log.Modules, w.Log.Levels} {
		table := newGrid([]string{"module", "level"}[i], ">entries")
		for _, tally := range tallies {
			table.add(dec.Printable(tally.Name), strconv.Itoa(tally.Count))
		}
		if i > 0 && len(tallies) > 0 {
			w.Line("")
		}
		table.write(w.Output)
	}
}

func (w statsWriter) traffic() {
	t := w.Traffic
	if t == nil || t.Frames == 0 {
		return
	}
	w.heading("Traffic", "")
	table := newGrid("", ">frames", ">share", ">bytes", ">payload")
	row := func(name string, v stats.Volume) {
		table.add(name, strconv.Itoa(v.Frames), percent(float64(v.Frames)/float64(t.Frames)), strconv.Itoa(v.Bytes), strconv.Itoa(v.Payload))
	}
	row("all", t.Volume)
	titles := []string{"by channel", "by virtual lane", "by opcode", "by destination QP", "by MAD type"}
	for i, part := range []stats.Table{t.Channels, t.Lanes, t.Opcodes, t.QPs, t.MADs} {
		if len(part.Rows) > 0 {
			table.add(w.Paint("cyan", titles[i]))
		}
		for _, r := range part.Rows {
			row("  "+dec.Printable(r.Name), r.Volume)
		}
		if part.Omitted.Frames > 0 {
			row("  "+moreRows(part.Omitted), part.Omitted.Volume)
		}
	}
	table.write(w.Output)
}

func moreRows(o stats.Omitted) string {
	switch {
	case o.Overflow && o.Rows == 0:
		return "others, too many to keep"
	case o.Overflow:
		return fmt.Sprintf("over %d more (see --all)", o.Rows)
	}
	return fmt.Sprintf("%d more (see --all)", o.Rows)
}

func (w statsWriter) connections() {
	list := w.Connections
	if list == nil || list.Count == 0 {
		return
	}
	var ways []string
	for _, way := range slices.Sorted(maps.Keys(list.Resolved)) {
		ways = append(ways, fmt.Sprint(list.Resolved[way], " ", way))
	}
	w.heading("Connections", ": "+strings.Join(ways, ", "))
	table := newGrid(">id", "type", "ends", "resolved", ">MTU", ">frames", ">bytes", ">resends", ">gaps", ">NAKs", ">RNR")
	for _, c := range list.Rows {
		if c.Provisional {
			c.Resolved += "?"
		}
		table.add(strconv.Itoa(c.ID), strings.TrimSpace(c.Service+" "+c.Protocol), c.A+" - "+c.B, c.Resolved, term.UnlessZero(c.MTU),
			strconv.Itoa(c.Frames), strconv.Itoa(c.Bytes), term.UnlessZero(c.Resends), term.UnlessZero(c.Gaps), term.UnlessZero(c.NAKs), term.UnlessZero(c.RNRNAKs))
	}
	if more := list.Omitted; more.Frames > 0 {
		table.add("", "", moreRows(more), "", "", strconv.Itoa(more.Frames), strconv.Itoa(more.Bytes))
	}
	table.write(w.Output)
}
