package text

import "github.com/ibscript/ibscript/report/internal/congestiontable"

func (w statsWriter) congestion() {
	summary := congestiontable.Summary(w.Congestion)
	if summary == "" {
		return
	}
	w.heading("Congestion", ": "+summary)
	for i, t := range congestiontable.Tables(w.Congestion) {
		if i > 0 {
			w.Line("")
		}
		(&grid{t.Titles, t.Rows}).write(w.Output)
	}
	if w.Congestion.Omitted > 0 {
		w.Line("  and %d more; --all lists them", w.Congestion.Omitted)
	}
}
