package text

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// shownMarks is how many marks a text report lists without being verbose.
const shownMarks = 20

// marks writes the markers that a script put on frames.
func (r resultWriter) marks(marks []runtime.Mark) {
	for i, mark := range marks {
		if i == shownMarks && !r.Verbose {
			r.Line("and %s; -v lists them", term.Count(len(marks)-i, "more mark"))
			break
		}
		r.Line("%s %s%s", r.Paint("cyan", "mark:"), r.place(runtime.Finding{Frame: mark.Frame, Time: mark.Time, Clock: mark.Clock}), dec.Printable(mark.Text))
	}
	if len(marks) > 0 {
		r.Line("")
	}
}
