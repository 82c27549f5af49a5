package show

import (
	"io"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// Format is a form of output.
type Format int

// The formats. With [Options.Fields], each gives those fields, and Text puts tabs between them.
const (
	// Text is a summary or a tree of each event.
	Text Format = iota
	// JSON is one document, with each event on a line of its own.
	JSON
	// CSV is a heading, and the summary of each event.
	CSV
	// JSONLines is an object to a line, in which truths are such and enums have their names.
	JSONLines
)

// Style says how events are printed.
type Style struct {
	Format Format
	// Omit lists, by the name of a level, the headers that the summaries of its events leave out.
	Omit map[string][]string

	// Time is the format of times in Text and CSV. Zone is that of the clock, by default the local one.
	Time TimeFormat
	Zone *time.Location

	// The rest applies to Text.

	// Columns lays out [Options.Fields].
	Columns Columns
	// Detail is 0 for summaries, 1 for trees, and 2 for trees with hidden fields and bit offsets.
	Detail int
	// Hex adds a hex dump.
	Hex bool
	// Color adds the escape sequences of a terminal.
	Color bool
	// TriggerFrame, a number in a recording's source, has each summary say on which side of it the frame lies.
	TriggerFrame *int
}

// Printer is the [runtime.Consumer] that prints the events of a selection. It serves one run.
type Printer struct {
	selection *Selection
	style     Style
	out       io.Writer
	visitor   *visitor
	table     table  // of JSONLines
	head      []byte // until it is written
	ended     bool
	err       error // of the first write that failed
}

// Printer returns a consumer that writes each event to w as it comes.
func (s *Selection) Printer(w io.Writer, style Style) *Printer {
	pr := &Printer{selection: s, style: style, out: w}
	render := pr.chooseRenderer()
	if style.Hex && style.Format == Text {
		render = pr.withHex(render)
	}
	var buffer []byte
	pr.visitor = s.visitor(len(s.fields) == 0 || style.Hex, func(p *dec.Packet) error {
		buffer = render(buffer[:0], p)
		return pr.write(buffer)
	})
	return pr
}

func (pr *Printer) painter() painter { return painter{term.Palette{Enabled: pr.style.Color}} }

func (pr *Printer) chooseRenderer() renderer {
	program, fields, paint := pr.selection.program, pr.selection.fields, pr.painter()
	switch {
	case pr.style.Format == JSON:
		pr.head = []byte(`{"format":1,"events":[`)
		return jsonEvents(program, fields)
	case pr.style.Format == JSONLines && len(fields) == 0:
		event := program.TypedJSONFormatter()
		return func(out []byte, p *dec.Packet) []byte { return append(event.Append(out, p), '\n') }
	case pr.style.Format == JSONLines:
		pr.table = pr.selection.table()
		return pr.table.jsonLine()
	case pr.style.Format == CSV && len(fields) == 0:
		pr.head = []byte("frame.number,frame.time,summary\n")
		return csvSummaries(pr.style.csvTime(), pr.summarizer())
	case pr.style.Format == CSV:
		pr.head = csvHeading(fields)
		return csvColumns(fields, pr.style.cells(fields))
	case len(fields) > 0:
		pr.head = pr.style.Columns.head(fields)
		return pr.style.Columns.rows(pr.style.cells(fields))
	case pr.style.Detail > 0:
		everything := pr.style.Detail > 1
		render := func(out []byte, lines []*dec.Line) []byte { return paint.appendTree(out, lines, everything) }
		tree := program.TreePrinter(everything, render, pr.spill)
		if pr.style.Time == Relative {
			return func(out []byte, p *dec.Packet) []byte { return append(tree(out, p), '\n') }
		}
		stamp := pr.style.stamper(0)
		return func(out []byte, p *dec.Packet) []byte {
			out = append(stamp(out, &p.Frame), '\n')
			return append(tree(out, p), '\n')
		}
	}
	summary, stamp, trigger := pr.summarizer(), pr.style.stamper(secondsWidth), pr.style.TriggerFrame
	return func(out []byte, p *dec.Packet) []byte {
		if trigger != nil {
			out = paint.appendPhase(out, &p.Frame, *trigger)
		}
		return paint.appendSummary(out, p, stamp, summary(p))
	}
}

// summarizer returns what makes the parts of an event's line.
func (pr *Printer) summarizer() func(*dec.Packet) []*dec.Line {
	view, omitted := pr.selection.program.SummaryView(), pr.style.Omit[pr.selection.Level()]
	if omitted == nil {
		return view.Lines
	}
	return func(p *dec.Packet) []*dec.Line {
		return slices.DeleteFunc(view.Lines(p), func(line *dec.Line) bool {
			return line.Kind != dec.NoticeLine && line.Header != nil && slices.Contains(omitted, line.Header.Name)
		})
	}
}

func (pr *Printer) withHex(above renderer) renderer {
	s, paint := pr.selection, pr.painter()
	highlights := s.highlights
	if len(highlights) == 0 {
		highlights = s.fields
	}
	return func(out []byte, p *dec.Packet) []byte {
		var marks []dec.Span
		for _, e := range highlights {
			marks = e.Spans(marks, p)
		}
		return append(paint.appendHex(above(out, p), p, s.program.Buffers(p), marks), '\n')
	}
}

func (pr *Printer) write(data []byte) error {
	if pr.err == nil {
		_, pr.err = pr.out.Write(data)
	}
	return pr.err
}

// spill writes the start of an event that is too long to hold.
func (pr *Printer) spill(data []byte) []byte {
	_ = pr.write(data) // the rest of the event gets the error
	return data[:0]
}

// Start implements [runtime.Consumer].
func (pr *Printer) Start(run *runtime.Run) error {
	_ = pr.write(pr.head) // the first event gets the error
	pr.head = nil
	return pr.visitor.Start(run)
}

// Matched counts the events, once the run has ended.
func (pr *Printer) Matched() int { return pr.visitor.Matched() }

// Notes tells of values that the columns of [JSONLines] had no room for.
func (pr *Printer) Notes() []string { return pr.table.notes() }

// Finish implements [runtime.Consumer].
func (pr *Printer) Finish(summary runtime.Summary) error {
	if pr.style.Format != JSON || pr.ended {
		return pr.err
	}
	pr.ended = true
	summary.Matched = pr.Matched()
	return pr.write(appendJSONEnd(pr.head, summary))
}

// Abort stands for Finish after a run has failed, so that JSON is still a whole document, which says why.
func (pr *Printer) Abort(summary runtime.Summary, failure error) {
	summary.Complete, summary.Problem = false, failure.Error()
	_ = pr.Finish(summary) // the run has an error already
}

// Renderer returns a function that appends a packet's summary or its tree. Detail is that of a [Style].
func Renderer(program *lang.Program, detail int, color bool) func([]byte, *lang.Packet) []byte {
	paint := painter{term.Palette{Enabled: color}}
	if detail == 0 {
		summary, stamp := handle.Of(program).SummaryView(), Style{}.stamper(secondsWidth)
		return func(out []byte, public *lang.Packet) []byte {
			p := handle.Of(public)
			return paint.appendSummary(out, p, stamp, summary.Lines(p))
		}
	}
	tree := handle.Of(program).TreeView(detail > 1)
	return func(out []byte, p *lang.Packet) []byte {
		return paint.appendTree(out, tree.Lines(handle.Of(p)), detail > 1)
	}
}
