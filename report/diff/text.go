package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/trace"
)

// How many fields of the first difference, and how many kinds of later ones, the text lists.
const shownFields, shownLater = 6, 10

// WriteText writes the first difference with its frames, the rest in brief, the figures that moved, and the verdict.
func (r *Report) WriteText(w io.Writer, color bool) error {
	out := term.NewOutput(w)
	out.Enabled = color
	if r.First != nil {
		r.writeFirst(out)
		r.writeLater(out)
	}
	r.writeFigures(out)
	for _, note := range r.Notes {
		out.Line("note: %s", dec.Printable(note))
	}
	if r.Alike {
		out.Line("%s: %s in each", out.Paint("green", "ALIKE"), term.Count(r.Events[0], r.Level))
	} else {
		out.Line("%s: %d changed, %d missing and %d extra, of %d and %s", out.Paint("red", "DIFFERENT"), r.Changed, r.Missing, r.Extra, r.Events[0], term.Count(r.Events[1], r.Level))
	}
	return out.Flush()
}

func (r *Report) writeFirst(out *term.Output) {
	first := r.First
	out.Line("First difference, at old frame %s and new frame %s:", r.place(first, 0), r.place(first, 1))
	if len(first.Fields) == 0 {
		out.Line("  %s", describe(first))
	}
	for _, change := range first.Fields[:min(len(first.Fields), shownFields)] {
		out.Line("  %s", describeChange(change))
	}
	if more := len(first.Fields) - shownFields; more > 0 {
		out.Line("  and %s", term.Count(more, "more field"))
	}
	for side, lines := range r.Around {
		out.Line("\n%s: %s", [2]string{"old", "new"}[side], dec.Printable(r.Paths[side]))
		for _, line := range lines {
			if line.Frame == first.Frames[side] && first.Ordinals[side] >= 0 {
				out.Line("%s", out.Paint([2]string{"red", "green"}[side], "-+"[side:side+1]+line.Text))
			} else {
				out.Line(" %s", line.Text)
			}
		}
	}
	out.Line("")
}

// place gives a difference's frame on one side, and among rotated files its number in its own.
func (r *Report) place(d *trace.Difference, side int) string {
	return dec.Printable(r.Files[side].Describe(d.Frames[side]))
}

// writeLater gives a row to the first of each kind and field.
func (r *Report) writeLater(out *term.Output) {
	rows, rowOf := [][]string{{"old", "new", "difference"}}, map[string]int{}
	repeats := map[int]int{}
	for i := range r.Differences[1:] {
		d := &r.Differences[i+1]
		key := string(d.Kind) + d.Field + d.Conversation
		if row := rowOf[key]; row > 0 {
			repeats[row]++
		} else if len(rows) <= shownLater {
			rowOf[key], rows = len(rows), append(rows, []string{r.place(d, 0), r.place(d, 1), describe(d)})
		}
	}
	if len(rows) == 1 {
		return
	}
	for row, n := range repeats {
		rows[row][2] += fmt.Sprintf("; %d more like it", n)
	}
	listed := 0
	for _, d := range r.Differences {
		listed += d.Count
	}
	if listed < r.Changed+r.Missing+r.Extra {
		out.Line("Then, among the first %d differences:", len(r.Differences))
	} else {
		out.Line("Then:")
	}
	out.Table("  ", rows)
	out.Line("")
}

func (r *Report) writeFigures(out *term.Output) {
	rows := [][]string{{"", "old", "new", "change"}}
	for _, f := range r.Figures {
		if f.Moved() {
			rows = append(rows, []string{dec.Printable(f.Label), f.Text(0), f.Text(1), fmt.Sprintf("%+.0f%%", 100*f.Change)})
		}
	}
	if len(rows) > 1 {
		out.Line("Latency and rate:")
		out.Table("  ", rows)
		out.Line("")
	} else if len(r.Figures) > 0 {
		out.Line("No latency or rate moved by 5%% or more.")
	}
}

func describe(d *trace.Difference) string {
	events := term.Count(d.Count, d.Level)
	if d.Conversation != "" && d.Count > 1 {
		events = fmt.Sprintf("a %s of %s", d.Conversation, events)
	}
	switch {
	case d.Kind == trace.Cut:
		return "a file breaks off here"
	case d.Kind == trace.Missing:
		return "only the old trace has " + events
	case d.Kind == trace.Extra:
		return "only the new trace has " + events
	case len(d.Fields) == 0:
		return "the " + d.Level + " belongs to another conversation"
	case d.Count > 1:
		return describeChange(d.Fields[0]) + " in " + events
	}
	return describeChange(d.Fields[0])
}

func describeChange(c trace.FieldChange) string {
	text := fmt.Sprintf("%s was %s, is %s (%s)", c.Field, c.Values[0], c.Values[1], c.Note)
	return dec.Printable(strings.TrimSuffix(text, " ()"))
}
