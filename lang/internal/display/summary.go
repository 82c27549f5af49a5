package display

import (
	"slices"

	"github.com/ibscript/ibscript/lang/internal/expr"
	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

// heading is a header's own line, bound to a shape.
type heading struct {
	style
	line      Line
	suffix    string // an array element's index
	slot      int32  // of its offsets, or None for a tracker's header
	summaries Choice
	printers  []Printer // one for each summary
}

func newHeading(h *schema.Header, b expr.ShapeBinder) *heading {
	head := &heading{line: Line{Kind: HeaderLine, Doc: h.Doc, Header: h}, slot: layout.None}
	head.plainLabel = h.Name
	head.addRules(h.Display.Rules, b)
	return head
}

// instanceHeading binds an instance's rules, and after them those of the field that embeds it.
func instanceHeading(shape *layout.Shape, index int32) *heading {
	inst := &shape.Instances[index]
	head := newHeading(inst.Header, expr.ShapeBinder{Shape: shape, Scope: index})
	head.slot = inst.Slot
	if inst.Group != index {
		f := shape.Nodes[inst.Via].Step.Defs[0].Field
		head.plainLabel, head.line.Field = f.Name, f
		if f.Doc != "" {
			head.line.Doc = f.Doc
		}
		head.addRules(f.Rules, expr.ShapeBinder{Shape: shape, Scope: inst.Parent})
	}
	if inst.Blank || inst.Beyond {
		// There are no values to sum up.
		head.summaries = nil
	}
	return head
}

func (h *heading) addRules(rules []*schema.Rule, b expr.ShapeBinder) {
	h.add(rules, b)
	for _, summary := range printable(Choose(rules, b, schema.SetSummary)) {
		h.summaries, h.printers = append(h.summaries, summary), append(h.printers, Template(summary.rule.Template, b))
	}
}

// summarize rewrites the line's text.
func (h *heading) summarize(p *layout.Packet) {
	h.line.Text = h.line.Text[:0]
	for i := len(h.summaries) - 1; i >= 0; i-- {
		if h.summaries[i].when.Eval(p) == expr.True {
			h.line.Text = h.printers[i](h.line.Text, p)
			return
		}
	}
}

func (h *heading) put(g *Page, p *layout.Packet, depth int) {
	line := &h.line
	if line.Depth = depth; h.conditional || line.Label == "" {
		h.decorate(line, p)
		line.Label += h.suffix
	}
	if h.slot != layout.None {
		line.Bit, line.Bits = 8*int(p.Pos[h.slot]), 8*int(p.Pos[h.slot+1]-p.Pos[h.slot])
	}
	g.add(line)
}

// supplied returns the extern headers of a shape: those that name the event, and those that add to it.
func supplied(sch *schema.Schema, shape *layout.Shape) (leading, trailing []*schema.Header) {
	for _, h := range sch.Headers {
		switch {
		case !h.Extern || h != sch.Frame && shape.Supplied&h.ExternBit == 0:
		case h == sch.Frame || h.Level.Header == h:
			leading = append(leading, h)
		default:
			trailing = append(trailing, h)
		}
	}
	return leading, trailing
}

// Summary binds the summary of each header, in the order of the bytes, and then the notices.
// It leaves out hidden headers, the carriers of a tunnel, and the elements of arrays and tables.
func Summary(sch *schema.Schema, shape *layout.Shape) Lister {
	var heads []*heading
	leading, trailing := supplied(sch, shape)
	for _, h := range leading {
		heads = append(heads, newHeading(h, expr.On(shape)))
	}
	var innermost *heading
	var visit func(index int32)
	visit = func(index int32) {
		inst := &shape.Instances[index]
		if inst.Repeated {
			return
		}
		if !inst.Shadowed {
			heads = append(heads, instanceHeading(shape, index))
			if inst.Group == index {
				innermost = heads[len(heads)-1]
			}
		}
		for _, node := range nodesOf(shape, index) {
			for _, child := range shape.Children(node, nil) {
				visit(child)
			}
		}
	}
	for _, index := range outermost(shape) {
		visit(index)
	}
	for _, h := range trailing {
		heads = append(heads, newHeading(h, expr.On(shape)))
	}
	heads = slices.DeleteFunc(heads, func(h *heading) bool { return len(h.summaries) == 0 })
	last := notices(shape)
	return func(g *Page, p *layout.Packet) {
		for _, h := range heads {
			if h.visibility.gives(schema.Hide, p) {
				continue
			}
			if h.summarize(p); len(h.line.Text) > 0 {
				h.put(g, p, 0)
			}
		}
		if len(g.Lines) == 0 && innermost != nil {
			innermost.line.Text = append(innermost.line.Text[:0], innermost.plainLabel...)
			innermost.put(g, p, 0)
		}
		last(g, p)
	}
}
