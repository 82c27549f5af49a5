package display

import (
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// LineKind says what a line is about.
type LineKind uint8

// The kinds of line.
const (
	HeaderLine LineKind = iota // its members follow, one level deeper
	FieldLine
	ReservedLine
	NoticeLine // the frame is truncated, malformed, faulty or of an unknown link type
)

// Line is one item of a summary or a field tree. Label and Text are safe to print on a terminal.
type Line struct {
	Kind   LineKind
	Depth  int
	Label  string
	Text   []byte // the value as a person reads it, or a header's summary where one is shown
	Color  string // one of the colours of display rules, or ""
	Doc    string
	Header *schema.Header
	Field  *schema.Field // nil for reserved bits, notices and headers that are not embedded
	Value  expr.Value    // of a field; of an array, its first element
	// Bit and Bits are the declared range within the packet's data, which may
	// end past the capture. Bits is 0 for what is computed.
	Bit, Bits int

	head *heading // of a header's own line
}

// IsTitle reports whether the line says that a request or a response follows, and is no header's own.
func (l *Line) IsTitle() bool { return l.Kind == HeaderLine && l.head == nil && l.Header.Level == nil }

// Page collects the lines of one packet. What is bound to a shape owns its
// lines and rewrites them in place, so that an unchanged value is not formatted again.
type Page struct {
	Lines []*Line

	margin int    // added to every depth
	flush  func() // if set, takes the lines so far after each record of a long table
}

func (g *Page) add(line *Line) { g.Lines = append(g.Lines, line) }

// Lister adds the lines of a packet of the shape that it was bound to.
type Lister func(*Page, *layout.Packet)

// notices says what kept a packet from being decoded whole.
func notices(sch *schema.Schema, shape *layout.Shape) Lister {
	notice := func(label, color string) *Line { return &Line{Kind: NoticeLine, Label: label, Color: color} }
	damaged, malformed := notice("malformed", "red"), notice("malformed", "red")
	unclaimed, truncated := notice("not decoded", "yellow"), notice("truncated", "yellow")
	faulty, faults := notice("errors", "red"), &sch.Frame.ByName["errors"].Type
	malformed.Text = AppendText(nil, []byte(shape.Problem.String()))
	return func(g *Page, p *layout.Packet) {
		if p.Frame.Damage != "" {
			damaged.Text = AppendText(damaged.Text[:0], []byte(p.Frame.Damage))
			g.add(damaged)
		} else if shape.Unclaimed {
			unclaimed.Text = strconv.AppendUint(append(unclaimed.Text[:0], "link type "...), uint64(p.Frame.LinkType), 10)
			g.add(unclaimed)
		}
		if p.Frame.Errors != 0 {
			faulty.Text, _ = AppendName(faulty.Text[:0], uint64(p.Frame.Errors), faults)
			g.add(faulty)
		}
		if len(malformed.Text) > 0 {
			g.add(malformed)
		}
		if !shape.Truncated {
			return
		}
		if p.Frame.Captured < p.Frame.Length {
			truncated.Text = appendCaptured(truncated.Text[:0], p.Frame.Captured, p.Frame.Length)
		} else {
			truncated.Text = append(truncated.Text[:0], "the capture ends before the packet does"...)
		}
		g.add(truncated)
	}
}

func appendCaptured(out []byte, have, declared int) []byte {
	out = append(strconv.AppendInt(out, int64(have), 10), " of "...)
	return append(strconv.AppendInt(out, int64(declared), 10), " bytes captured"...)
}

// style is the display rules of one header or field, bound to a shape.
type style struct {
	label, format, unit, color, visibility, folding Choice

	plainLabel, plainColor string // where no rule applies
	conditional            bool   // some rule's "when" depends on the packet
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
	all := slices.Concat(s.label, s.unit, s.format, s.color, s.visibility, s.folding)
	s.conditional = slices.ContainsFunc(all, func(r boundRule) bool { return !r.when.Fixed })
}

// decorate gives a line its label and colour.
func (s *style) decorate(line *Line, p *layout.Packet) {
	line.Label, line.Color = s.plainLabel, s.plainColor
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
		rule.Text = escape(rule.Text)
		if rule.Template != nil {
			rule.Template = &schema.Template{Parts: slices.Clone(rule.Template.Parts)}
			for j, part := range rule.Template.Parts {
				rule.Template.Parts[j].Text = escape(part.Text)
			}
		}
		choice[i].rule = &rule
	}
	return choice
}
