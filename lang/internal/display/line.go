package display

import (
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/lang/internal/expr"
	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

// LineKind says what a line is about.
type LineKind uint8

// The kinds of line.
const (
	HeaderLine LineKind = iota // its members follow, one level deeper
	FieldLine
	ReservedLine
	NoticeLine // the frame is truncated, malformed or of an unknown link type
)

// Line is one item of a summary or a field tree. Label and Text are safe to print on a terminal.
type Line struct {
	Kind   LineKind
	Depth  int
	Label  string
	Text   []byte // the value as a person reads it, or a header's summary
	Color  string // one of the colours of display rules, or ""
	Doc    string
	Header *schema.Header
	Field  *schema.Field // nil for reserved bits, notices and headers that are not embedded
	Value  expr.Value    // of a field; of an array, its first element
	// Bit and Bits are the declared range within the packet's data, which may
	// end past the capture. Bits is 0 for what is computed.
	Bit, Bits int
}

// Page collects the lines of one packet, and is reused for the next.
type Page struct {
	Lines []Line
	text  []byte
}

// Reset empties the page.
func (g *Page) Reset() { g.Lines, g.text = g.Lines[:0], g.text[:0] }

// add appends a line whose text is what text holds beyond the page's own.
func (g *Page) add(line *Line, text []byte) {
	line.Text, g.text = text[len(g.text):len(text):len(text)], text
	g.Lines = append(g.Lines, *line)
}

// Lister adds the lines of a packet of the shape that it was bound to.
type Lister func(*Page, *layout.Packet)

// notices says what kept a packet from being decoded whole.
func notices(shape *layout.Shape) Lister {
	fault := shape.Problem.String()
	return func(g *Page, p *layout.Packet) {
		if p.Frame.Damage != "" {
			g.notice("malformed", "red", AppendText(g.text, []byte(p.Frame.Damage)))
		} else if shape.Unclaimed {
			g.notice("not decoded", "yellow", strconv.AppendUint(append(g.text, "link type "...), uint64(p.Frame.LinkType), 10))
		}
		if fault != "" {
			g.notice("malformed", "red", AppendText(g.text, []byte(fault)))
		}
		switch {
		case !shape.Truncated:
		case p.Frame.Captured < p.Frame.Length:
			g.notice("truncated", "yellow", appendCaptured(g.text, p.Frame.Captured, p.Frame.Length))
		default:
			g.notice("truncated", "yellow", append(g.text, "the capture ends before the packet does"...))
		}
	}
}

func (g *Page) notice(label, color string, text []byte) {
	g.add(&Line{Kind: NoticeLine, Label: label, Color: color}, text)
}

func appendCaptured(out []byte, have, declared int) []byte {
	out = append(strconv.AppendInt(out, int64(have), 10), " of "...)
	return append(strconv.AppendInt(out, int64(declared), 10), " bytes captured"...)
}

// style is the display rules of one header or field, bound to a shape.
type style struct {
	label, format, unit, color, visibility, folding Choice
}

// add binds more rules, which win over those already there.
func (s *style) add(rules []*schema.Rule, b expr.ShapeBinder) {
	if len(rules) == 0 {
		return
	}
	s.label = append(s.label, printable(Choose(rules, b, schema.SetLabel))...)
	s.unit = append(s.unit, printable(Choose(rules, b, schema.SetUnit))...)
	s.format = append(s.format, Choose(rules, b, schema.SetFormat)...)
	s.color = append(s.color, Choose(rules, b, schema.SetColor)...)
	s.visibility = append(s.visibility, Choose(rules, b, schema.Hide, schema.Show)...)
	s.folding = append(s.folding, Choose(rules, b, schema.Collapse, schema.Expand, schema.Inline)...)
}

// decorate gives a line its label and colour.
func (s *style) decorate(line *Line, p *layout.Packet) {
	if rule := s.label.For(p); rule != nil {
		line.Label = rule.Text
	}
	if rule := s.color.For(p); rule != nil && rule.Text != "none" {
		line.Color = rule.Text
	}
}

func (c Choice) gives(effect schema.Effect, p *layout.Packet) bool {
	rule := c.For(p)
	return rule != nil && rule.Effect == effect
}

// printable escapes the rules' own text, since a decoder file may come from anyone.
func printable(choice Choice) Choice {
	escape := func(text string) string { return string(AppendText(nil, []byte(text))) }
	for i := range choice {
		rule := *choice[i].rule
		if rule.Text = escape(rule.Text); rule.Template != nil {
			rule.Template = &schema.Template{Parts: slices.Clone(rule.Template.Parts)}
			for j, part := range rule.Template.Parts {
				rule.Template.Parts[j].Text = escape(part.Text)
			}
		}
		choice[i].rule = &rule
	}
	return choice
}
