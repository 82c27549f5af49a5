package display

import (
	"bytes"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// A TreePrinter caches the text of each shape's tree, because most of its lines are the same in every packet.
// That takes about a quarter of the time of listing and rendering each line.
//
// The first packet of a shape is split into fragments, as a rule one for each line. Each is rendered, and a
// guard notes the bits and rules that its text came from. A later packet that passes the guard gets a copy
// of the text. One that fails it demotes the fragments that differ, in at most two steps:
//
//	constant ──▶ inNumber ──▶ inAnything
//	all cached   the text around a number is cached   listed and rendered for each packet
//
// What is not cached is a hole in the text. Nothing is ever promoted, so a shape soon settles.

// numberMark stands for a number while its line is rendered. No label or text holds it.
const numberMark = "\x00"

// TreePrinter prints field trees as text.
type TreePrinter struct {
	everything bool
	render     func(out []byte, lines []*Line) []byte
	page       Page
	out        []byte // the text so far, while the page is being filled
}

// NewTreePrinter returns a printer. See dec.Program.TreePrinter for its arguments.
func NewTreePrinter(everything bool, render func(out []byte, lines []*Line) []byte, spill func(out []byte) []byte) *TreePrinter {
	pr := &TreePrinter{everything: everything, render: render}
	pr.page.flush = func() {
		pr.out, pr.page.Lines = render(pr.out, pr.page.Lines), pr.page.Lines[:0]
		if spill != nil {
			pr.out = spill(pr.out)
		}
	}
	return pr
}

func (pr *TreePrinter) print(out []byte, p *layout.Packet, list Lister, margin int) []byte {
	pr.out, pr.page.Lines, pr.page.margin = out, pr.page.Lines[:0], margin
	list(&pr.page, p)
	out, pr.out = pr.out, nil
	if len(pr.page.Lines) == 0 {
		return out
	}
	return pr.render(out, pr.page.Lines)
}

// cachedTree is the text of a shape's tree, with a hole wherever two of its packets have differed.
type cachedTree struct {
	printer *TreePrinter
	text    []byte
	holes   []hole
	guard   guard

	fragments []*fragment // nil before the first packet
	sections  []section
	notices   Lister
}

// hole is a number, or with list, any lines.
type hole struct {
	at     int32 // in the cached text
	margin uint8
	format schema.Format
	word   expr.Word
	read   expr.NumFunc // nil if word gives the number
	number uint64
	typ    *schema.Type
	list   Lister
}

// Bind returns the printer for a shape.
func (pr *TreePrinter) Bind(sch *schema.Schema, shape *layout.Shape) Printer {
	sections := treeBinder{shape: shape, everything: pr.everything}.sections(sch)
	return (&cachedTree{printer: pr, sections: sections, notices: notices(sch, shape)}).print
}

func (t *cachedTree) print(out []byte, p *layout.Packet) []byte {
	if t.fragments == nil || !t.guard.holds(p) || !t.readNumbers(p) {
		t.revise(p)
		t.join(p)
		t.readNumbers(p)
	}
	var from int32
	for i := range t.holes {
		h := &t.holes[i]
		out, from = append(out, t.text[from:h.at]...), h.at
		if h.list != nil {
			out = t.printer.print(out, p, h.list, int(h.margin))
		} else {
			out = appendNamed(out, h.number, h.typ, h.format)
		}
	}
	return append(out, t.text[from:]...)
}

// readNumbers reports whether every hole for a number has one.
func (t *cachedTree) readNumbers(p *layout.Packet) bool {
	for i := range t.holes {
		state := layout.Known
		if h := &t.holes[i]; h.read != nil {
			h.number, state = h.read(p)
		} else if h.list == nil {
			h.number = h.word.In(expr.WordsOf(p))
		}
		if state != layout.Known {
			return false
		}
	}
	return true
}

// revise makes the fragments fit p as well.
func (t *cachedTree) revise(p *layout.Packet) {
	stale := t.fragments == nil
	for _, frag := range t.fragments {
		varies := frag.variationIn(p)
		if frag.header != nil && varies != constant {
			frag.header.rulesVary, stale = true, true
		}
		if varies == inNumber && frag.varies == constant && !t.splitAtNumber(frag, p) {
			varies = inAnything
		}
		frag.varies = varies
	}
	if stale {
		t.split(p)
	}
}

// split starts afresh from p.
func (t *cachedTree) split(p *layout.Packet) {
	c := splitter{p: p, everything: t.printer.everything}
	for i := range t.sections {
		c.section(&t.sections[i])
	}
	c.add(inAnything, t.notices)
	t.fragments = c.fragments
	for _, frag := range t.fragments {
		if frag.varies == constant && frag.watch(&frag.form, &frag.value, p, c.everything) {
			frag.before = t.printer.print(nil, p, frag.list, frag.margin)
		} else {
			frag.varies = inAnything
		}
	}
}

// splitAtNumber finds the text around a field's number, and reports whether it could.
func (t *cachedTree) splitAtNumber(frag *fragment, p *layout.Packet) (found bool) {
	text := t.printer.print(nil, p, func(g *Page, p *layout.Packet) {
		frag.list(g, p)
		marked := frag.field.line
		marked.Text = frag.field.appendUnit([]byte(numberMark), p)
		g.Lines = append(g.Lines[:0], &marked)
	}, frag.margin)
	frag.before, frag.after, found = bytes.Cut(text, []byte(numberMark))
	return found
}

// join lays the fragments end to end, so that printing follows few pointers.
func (t *cachedTree) join(p *layout.Packet) {
	t.text, t.holes, t.guard = t.text[:0], t.holes[:0], guard{}
	for _, frag := range t.fragments {
		if frag.varies == inAnything {
			t.holes = append(t.holes, hole{at: int32(len(t.text)), margin: uint8(frag.margin), list: frag.list})
			continue
		}
		frag.watch(&t.guard, &t.guard, p, t.printer.everything)
		t.text = append(t.text, frag.before...)
		if frag.varies == inNumber {
			t.holes = append(t.holes, numberHole(frag.field, p, len(t.text)))
			t.text = append(t.text, frag.after...)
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
