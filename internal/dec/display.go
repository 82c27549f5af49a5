package dec

import (
	"strings"

	"github.com/ibscript/ibscript/internal/dec/display"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Line is one item of a summary or of a field tree: its Kind, Depth, Label, Text, Color and Doc,
// its Header, Field and raw Value, and the range of Bits that it takes from Bit of the packet's data.
type Line = display.Line

// Cell is one labelled value of a header's summary. See [display.Line.Cells].
type Cell = display.Cell

// Format is a way to print a value.
type Format = schema.Format

// FormatNamed returns the format that a display rule calls so, such as "hex".
func FormatNamed(name string) (Format, bool) {
	format, ok := schema.Formats[name]
	return format, ok
}

// FormatAs prints one value in a format, without its enum's name.
func FormatAs(v Value, format Format) string { return string(display.AppendValue(nil, v, format)) }

// Literal spells a known value as a condition would. It returns "" for one that is too long to be of use there.
func Literal(v Value) string { return display.Literal(v) }

// The kinds of [Line].
const (
	HeaderLine = display.HeaderLine
	FieldLine  = display.FieldLine
	NoticeLine = display.NoticeLine
)

// View presents packets as their display rules say. It belongs to one goroutine.
type View struct {
	bind    func(*Shape) display.Lister
	listers PerShape[display.Lister]
	page    display.Page
}

// SummaryView gives a line for each header that has a summary, outermost first,
// and then a notice if the packet is truncated or malformed.
func (p *Program) SummaryView() *View {
	return &View{bind: func(s *Shape) display.Lister { return display.Summary(p.schema, s) }}
}

// TreeView gives every header with its fields, and then the notices. Reserved bits appear when they
// are not zero. With everything, so does what is hidden, collapsed, or without meaning in the packet,
// and every header has its summary; otherwise only collapsed ones do.
func (p *Program) TreeView(everything bool) *View {
	return &View{bind: func(s *Shape) display.Lister { return display.Tree(p.schema, s, everything) }}
}

// TreePrinter prints the lines of [Program.TreeView] through render, and is faster than a view, since it
// keeps the text of fields that do not change. So render must treat each line by itself, copy its Text as it is,
// and not look at its Value, nor at its Bit and Bits unless everything is shown.
// Between the records of a long table it calls spill, if there is one, which may write the text out and return it emptied.
func (p *Program) TreePrinter(
	everything bool, render func(out []byte, lines []*Line) []byte, spill func(out []byte) []byte,
) func(out []byte, p *Packet) []byte {
	printer := display.NewTreePrinter(everything, render, spill)
	return (&Formatter{bind: func(s *Shape) display.Printer { return printer.Bind(p.schema, s) }}).Append
}

// Lines returns the lines of p. They must not be changed, and are valid until the next call, or until p is reused.
func (v *View) Lines(p *Packet) []*Line {
	lister := v.listers.Get(p.Shape)
	if lister == nil {
		v.listers.Put(p.Shape, v.bind(p.Shape))
		lister = v.listers.Get(p.Shape)
	}
	v.page.Lines = v.page.Lines[:0]
	(*lister)(&v.page, p)
	return v.page.Lines
}

// JSONFormatter prints whole events as JSON objects: the raw value of every field that has a meaning, by header.
func (p *Program) JSONFormatter() *Formatter {
	return &Formatter{bind: func(s *Shape) display.Printer { return display.JSON(p.schema, s, false) }}
}

// TypedJSONFormatter is [Program.JSONFormatter] with the values of [AppendTypedJSON].
func (p *Program) TypedJSONFormatter() *Formatter {
	return &Formatter{bind: func(s *Shape) display.Printer { return display.JSON(p.schema, s, true) }}
}

// AppendTypedJSON appends a value as JSON, with a truth as such and an enum's value as text.
func AppendTypedJSON(out []byte, v Value) []byte { return display.AppendTypedJSON(out, v) }

// AppendRaw appends one value as a raw formatter does.
func AppendRaw(out []byte, v Value) []byte { return display.AppendValue(out, v, schema.Raw) }

// AppendNatural appends one value as people read it: an enum's by its name, if it has one.
func AppendNatural(out []byte, v Value) []byte { return display.AppendValue(out, v, schema.Natural) }

// JSONFormatter prints the expression's raw value as JSON: null if there is none, and a list if it repeats.
func (e *Expr) JSONFormatter() *Formatter {
	return &Formatter{bind: func(s *Shape) display.Printer { return display.JSONValues(e.Bind(s)) }}
}

// AppendJSONString appends text as a JSON string that cannot steer a terminal.
func AppendJSONString(out []byte, text string) []byte {
	return display.AppendJSONString(out, []byte(text))
}

// Span is the bytes of a packet's data from Start up to End, with a Label if it is a whole buffer.
type Span = display.Span

// Spans appends the captured bytes that the expression reads in p.
func (e *Expr) Spans(out []Span, p *Packet) []Span { return display.Spans(out, e.expr, p) }

// Buffers returns the frames and reassembled data that an event's bytes are made of. A packet is one, with no label.
func (p *Program) Buffers(event *Packet) []Span { return display.Buffers(p.schema, event) }

// PrintableLines is [Printable] for text whose line ends and tabs are its layout.
func PrintableLines(text string) string {
	var safe strings.Builder
	for {
		at := strings.IndexAny(text, "\n\t")
		if at < 0 {
			return safe.String() + Printable(text)
		}
		safe.WriteString(Printable(text[:at]) + text[at:at+1])
		text = text[at+1:]
	}
}
