package text

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/taptable"
	"github.com/ibscript/ibscript/report/taps"
)

// Taps writes a comparison of taps, with at most so many routes, and packets of each kind.
func (w *Writer) Taps(report *taps.Report, rows int) {
	o := w.out.Output
	for _, table := range taptable.All(report, rows) {
		if len(table.Rows) == 0 {
			continue
		}
		o.Line("%s", o.Paint("bold", table.Title))
		g := grid{titles: table.Columns, rows: table.Rows}
		for _, row := range g.rows {
			for i := range row {
				row[i] = dec.Printable(row[i])
			}
		}
		g.write(o)
		if table.Omitted > 0 {
			o.Line("  and %d more; --top lists more", table.Omitted)
		}
		o.Line("")
	}
	for _, note := range report.Notes {
		o.Line("%s %s", o.Paint("bold", "note:"), dec.Printable(note))
	}
	o.Line("%s", o.Paint("bold", report.Summary()))
	w.flush()
}
