package display

import (
	"bytes"
	"slices"
	"strconv"
	"sync"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// heading is a header's own line, bound to a shape.
type heading struct {
	style
	line          Line
	suffix        string // an array element's index
	slot          int32  // of its offsets, or None for a tracker's header
	before, after int    // bits of its first and last byte that are not its own
	summaries     Choice
	printers      []Printer         // one for each summary
	phrases       []func() []phrase // and its cells, which are bound when first drawn
	alarms        []Choice          // the colour rules of the fields that may turn red
}

func newHeading(h *schema.Header, b expr.ShapeBinder) *heading {
	head := &heading{line: Line{Kind: HeaderLine, Doc: h.Doc, Header: h}, slot: layout.None}
	head.plainLabel, head.line.head = h.Name, head
	head.addRules(h.Display.Rules, b)
	for _, f := range h.Fields {
		colors := Choose(f.Rules, b, schema.SetColor)
		if slices.ContainsFunc(colors, func(r boundRule) bool { return r.rule.Text == "red" }) && !lacks(b, f) {
			head.alarms = append(head.alarms, colors)
		}
	}
	return head
}

// lacks reports whether a field lies in a branch of its header that the shape did not take, as a checksum does for IPv6.
func lacks(b expr.ShapeBinder, f *schema.Field) bool {
	ref := &schema.Ref{Local: !f.Header.Extern, Header: f.Header, Index: schema.Every, Path: []schema.PathStep{{Field: f, Index: schema.Every}}}
	return expr.Has(&schema.Expr{Op: schema.Load, Type: f.Type, Ref: ref}, b).Is(expr.False)
}

// instanceHeading binds an instance's rules, and after them those of the field that embeds it.
func instanceHeading(shape *layout.Shape, index int32) *heading {
	inst := &shape.Instances[index]
	head := newHeading(inst.Header, expr.ShapeBinder{Shape: shape, Scope: index})
	head.slot, head.before = inst.Slot, int(inst.Shift)
	head.after = -(head.before + inst.Header.PackedBits) & 7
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
		head.summaries, head.alarms = nil, nil
	}
	return head
}

func (h *heading) addRules(rules []*schema.Rule, b expr.ShapeBinder) {
	h.add(rules, b)
	for _, summary := range printable(Choose(rules, b, schema.SetSummary)) {
		h.summaries, h.printers = append(h.summaries, summary), append(h.printers, Template(summary.rule.Template, b))
		h.phrases = append(h.phrases, sync.OnceValue(func() []phrase { return bindPhrases(summary.rule.Template, b) }))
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
	line.Depth = g.margin + depth
	if h.conditional || len(h.alarms) > 0 || line.Label == "" {
		h.decorate(line, p)
		line.Label += h.suffix
	}
	if h.slot != layout.None {
		line.Bit, line.Bits = 8*int(p.Pos[h.slot])+h.before, max(0, 8*int(p.Pos[h.slot+1]-p.Pos[h.slot])-h.before-h.after)
	}
	g.add(line)
}

// open adds the line as a tree shows it.
func (h *heading) open(g *Page, p *layout.Packet, depth int, summarized bool) {
	h.line.Text = h.line.Text[:0]
	if summarized {
		h.summarize(p)
	}
	h.put(g, p, depth)
}

// redden colours a line that stands for its fields, if one of them is red and the header has no colour of its own.
func (h *heading) redden(p *layout.Packet) {
	for _, colors := range h.alarms {
		if rule := colors.For(p); rule != nil && rule.Text == "red" && h.color.For(p) == nil {
			h.line.Color = "red"
		}
	}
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

// digest is the headers of one side of an event that have something to say in its line.
type digest struct {
	heads     []*heading
	innermost *heading // named if no header says anything
}

func (d *digest) visit(shape *layout.Shape, index int32) {
	inst := &shape.Instances[index]
	if !inst.Shadowed {
		head := instanceHeading(shape, index)
		d.add(head)
		if inst.Group == index {
			d.innermost = head
		}
	}
	for _, node := range nodesOf(shape, index) {
		children := shape.Children(node, nil)
		for _, child := range children {
			record := &shape.Instances[child]
			if outranked(shape, child) || record.Repeated && record.Group != child && shape.Nodes[node].Step.Defs[0].Type.Array {
				break
			}
			if record.Repeated && len(children) > 1 {
				d.add(tableHeading(shape, child, len(children)))
				break
			}
			d.visit(shape, child)
		}
	}
}

func (d *digest) add(head *heading) {
	if len(head.summaries) > 0 {
		d.heads = append(d.heads, head)
	}
}

// tableHeading counts the records of a table, in place of their summaries.
func tableHeading(shape *layout.Shape, first int32, count int) *heading {
	h := shape.Instances[first].Header
	head, text := &heading{line: Line{Kind: HeaderLine, Doc: h.Doc, Header: h}, slot: layout.None}, strconv.Itoa(count)+" x "+h.Name
	head.plainLabel, head.summaries = h.Name, Choice{{when: expr.FixedTest(expr.True)}}
	head.printers = []Printer{func(out []byte, _ *layout.Packet) []byte { return append(out, text...) }}
	return head
}

func (d *digest) list(g *Page, p *layout.Packet) {
	for _, h := range d.heads {
		if h.visibility.gives(schema.Hide, p) {
			continue
		}
		h.summarize(p)
		if len(h.line.Text) > 0 {
			h.put(g, p, 0)
			h.redden(p)
		}
	}
}

// news keeps those of a response's lines that are red, and the last that does not repeat one of the request's.
func news(request, response []*Line) []*Line {
	var final *Line
	for _, line := range response {
		if !slices.ContainsFunc(request, func(asked *Line) bool { return bytes.Equal(asked.Text, line.Text) }) {
			final = line
		}
	}
	return slices.DeleteFunc(response, func(line *Line) bool { return line != final && line.Color != "red" })
}

// Summary binds the summary of each header, in the order of the bytes, and then the notices. It leaves
// out hidden headers, the carriers of a tunnel and the elements of arrays, and counts a table's records.
// Of a response it gives only the news, since the rest mirrors the request.
func Summary(sch *schema.Schema, shape *layout.Shape) Lister {
	var main, response, tracked digest
	leading, trailing := supplied(sch, shape)
	for _, h := range slices.Concat(leading, trailing) {
		if h == sch.Frame {
			main.add(newHeading(h, expr.On(shape)))
		} else {
			tracked.add(newHeading(h, expr.On(shape)))
		}
	}
	for _, index := range outermost(sch, shape) {
		if partOf(shape, index).Side == schema.Response && main.innermost != nil {
			response.visit(shape, index)
		} else {
			main.visit(shape, index)
		}
	}
	arrow, last := &Line{Kind: HeaderLine, Label: "response", Text: []byte("->"), Header: sch.Frame}, notices(sch, shape)
	return func(g *Page, p *layout.Packet) {
		main.list(g, p)
		if response.innermost != nil {
			g.add(arrow)
			start := len(g.Lines)
			response.list(g, p)
			g.Lines = g.Lines[:start+len(news(g.Lines[:start], g.Lines[start:]))]
		}
		tracked.list(g, p)
		if h := main.innermost; len(g.Lines) == 0 && h != nil {
			h.line.Text = append(h.line.Text[:0], h.plainLabel...)
			h.put(g, p, 0)
		}
		last(g, p)
	}
}
