package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

// LineKind says what a [Line] is about.
type LineKind uint8

// The kinds of line.
const (
	// HeaderLine is a header. In a tree its members follow, one level deeper.
	HeaderLine LineKind = iota
	// FieldLine is a field.
	FieldLine
	// ReservedLine is bits that have no name.
	ReservedLine
	// NoticeLine says that the frame is truncated, malformed, faulty or of an unknown link type.
	NoticeLine
)

// Line is one item of a summary or of a tree of fields. Label and Text are safe to print on a terminal.
type Line struct {
	Kind LineKind
	// Depth counts the headers that the line lies within.
	Depth int
	Label string
	// Text is the value as a person reads it, or a header's summary where one is shown.
	Text string
	// Color is one of the colours of display rules, or empty.
	Color string
	Doc   string
	// Header and Field name what the line shows, where it has a name.
	Header, Field string
	// Value is that of a field, or of an array's first element.
	Value Value
	// The line covers Bits bits of the packet's data, from Bit on. They may end past
	// what was captured. Bits is 0 for what is computed.
	Bit, Bits int
}

type viewHandle = handle.To[dec.View]

// View presents packets as their display rules say.
type View struct{ viewHandle }

// SummaryView gives a line for each header that has a summary, outermost first,
// and then a notice if the packet is truncated or malformed.
func (p *Program) SummaryView() *View { return handle.Wrap[View](handle.Of(p).SummaryView()) }

// TreeView gives every header with its fields, and then the notices. Reserved bits appear when they are not zero.
// With everything, so does what is hidden, collapsed or without meaning in the packet.
func (p *Program) TreeView(everything bool) *View {
	return handle.Wrap[View](handle.Of(p).TreeView(everything))
}

// Lines returns the lines of a packet.
func (v *View) Lines(p *Packet) []Line {
	found := handle.Of(v).Lines(handle.Of(p))
	lines := make([]Line, len(found))
	for i, l := range found {
		lines[i] = Line{
			Kind: LineKind(l.Kind), Depth: l.Depth, Label: l.Label, Text: string(l.Text), Color: l.Color, Doc: l.Doc,
			Value: valueOf(l.Value), Bit: l.Bit, Bits: l.Bits,
		}
		if l.Header != nil {
			lines[i].Header = l.Header.Name
		}
		if l.Field != nil {
			lines[i].Field = l.Field.Name
		}
	}
	return lines
}
