package display

import (
	"bytes"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// numberMark stands for a number while its line is rendered. No label or text holds it.
const numberMark = "\x00"

// Press prints field trees as text.
type Press struct {
	everything bool
	render     func(out []byte, lines []*Line) []byte
	page       Page
	out        []byte // the text so far, while the page is being filled
}

// NewPress returns a press. See dec.Program.TreePrinter for its arguments.
func NewPress(everything bool, render func(out []byte, lines []*Line) []byte, spill func(out []byte) []byte) *Press {
	pr := &Press{everything: everything, render: render}
	pr.page.flush = func() {
		pr.out, pr.page.Lines = render(pr.out, pr.page.Lines), pr.page.Lines[:0]
		if spill != nil {
			pr.out = spill(pr.out)
		}
	}
	return pr
}

func (pr *Press) print(out []byte, p *layout.Packet, list Lister, margin int) []byte {
	pr.out, pr.page.Lines, pr.page.margin = out, pr.page.Lines[:0], margin
	list(&pr.page, p)
	out, pr.out = pr.out, nil
	if len(pr.page.Lines) == 0 {
		return out
	}
	return pr.render(out, pr.page.Lines)
}

// stencil is the text of a shape's tree, with a hole wherever two of its packets have differed.
// A packet that fails the guard cuts more holes, so that happens at most twice for each piece.
type stencil struct {
	press *Press
	text  []byte
	holes []hole
	guard guard

	pieces   []*piece // nil before the first packet
	sections []section
	notices  Lister
}

// hole is a number, or with list, any lines.
type hole struct {
	at     int32 // in the stencil's text
	margin uint8
	format schema.Format
	word   expr.Word
	read   expr.NumFunc // nil if word gives the number
	number uint64
	typ    *schema.Type
	list   Lister
}

// Bind returns the printer for a shape.
func (pr *Press) Bind(sch *schema.Schema, shape *layout.Shape) Printer {
	sections := treeBinder{shape: shape, everything: pr.everything}.sections(sch)
	return (&stencil{press: pr, sections: sections, notices: notices(sch, shape)}).print
}

func (s *stencil) print(out []byte, p *layout.Packet) []byte {
	if s.pieces == nil || !s.guard.holds(p) || !s.readNumbers(p) {
		s.revise(p)
		s.join(p)
		s.readNumbers(p)
	}
	var from int32
	for i := range s.holes {
		h := &s.holes[i]
		out, from = append(out, s.text[from:h.at]...), h.at
		if h.list != nil {
			out = s.press.print(out, p, h.list, int(h.margin))
		} else {
			out = appendNamed(out, h.number, h.typ, h.format)
		}
	}
	return append(out, s.text[from:]...)
}

// readNumbers reports whether every hole for a number has one.
func (s *stencil) readNumbers(p *layout.Packet) bool {
	for i := range s.holes {
		state := layout.Known
		if h := &s.holes[i]; h.read != nil {
			h.number, state = h.read(p)
		} else if h.list == nil {
			h.number = h.word.Load(p)
		}
		if state != layout.Known {
			return false
		}
	}
	return true
}

// revise makes the pieces fit p as well.
func (s *stencil) revise(p *layout.Packet) {
	stale := s.pieces == nil
	for _, pc := range s.pieces {
		varies := pc.variationIn(p)
		if pc.header != nil && varies != steady {
			pc.header.wavering, stale = true, true
		}
		if varies == inNumber && pc.varies == steady && !s.cutNumber(pc, p) {
			varies = inAnything
		}
		pc.varies = varies
	}
	if stale {
		s.cut(p)
	}
}

// cut starts afresh from p.
func (s *stencil) cut(p *layout.Packet) {
	c := cutter{p: p, everything: s.press.everything}
	for i := range s.sections {
		c.section(&s.sections[i])
	}
	c.add(inAnything, s.notices)
	s.pieces = c.pieces
	for _, pc := range s.pieces {
		if pc.varies == steady && pc.watch(&pc.form, &pc.value, p, c.everything) {
			pc.before = s.press.print(nil, p, pc.list, pc.margin)
		} else {
			pc.varies = inAnything
		}
	}
}

// cutNumber finds the text around a field's number, and reports whether it could.
func (s *stencil) cutNumber(pc *piece, p *layout.Packet) (found bool) {
	text := s.press.print(nil, p, func(g *Page, p *layout.Packet) {
		pc.list(g, p)
		marked := pc.field.line
		marked.Text = pc.field.appendUnit([]byte(numberMark), p)
		g.Lines = append(g.Lines[:0], &marked)
	}, pc.margin)
	pc.before, pc.after, found = bytes.Cut(text, []byte(numberMark))
	return found
}

// join lays the pieces end to end, so that printing follows few pointers.
func (s *stencil) join(p *layout.Packet) {
	s.text, s.holes, s.guard = s.text[:0], s.holes[:0], guard{}
	for _, pc := range s.pieces {
		if pc.varies == inAnything {
			s.holes = append(s.holes, hole{at: int32(len(s.text)), margin: uint8(pc.margin), list: pc.list})
			continue
		}
		pc.watch(&s.guard, &s.guard, p, s.press.everything)
		s.text = append(s.text, pc.before...)
		if pc.varies == inNumber {
			s.holes = append(s.holes, numberHole(pc.field, p, len(s.text)))
			s.text = append(s.text, pc.after...)
		}
	}
}

func numberHole(f *field, p *layout.Packet, at int) hole {
	h := hole{at: int32(at), format: f.formatFor(p), typ: f.line.Value.Type, read: f.number}
	if word, ok := f.reader.Word(); ok {
		h.word, h.read = word, nil
	}
	return h
}
