package display

import (
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// branch is a header or a field of the tree. Exactly one of head, field and table is set.
type branch struct {
	head    *heading
	field   *field
	table   *table
	members []*branch
	// carried are the headers attached anywhere within. They follow at the left
	// margin, so that a deep stack of protocols does not drift off the screen.
	carried   []*branch
	beyond    bool // the header starts past the capture
	wrapping  bool // the header is only what it carries
	repeated  bool // the header is, or lies in, an element of an array or table
	rulesVary bool // the header's rules have differed between the packets of its shape
}

type treeBinder struct {
	shape      *layout.Shape
	everything bool
	inTable    bool
}

// Tree binds the field tree of a shape. With everything, nothing is hidden, collapsed or inlined.
func Tree(sch *schema.Schema, shape *layout.Shape, everything bool) Lister {
	t := treeBinder{shape: shape, everything: everything}
	sections, last := t.sections(sch), notices(sch, shape)
	return func(g *Page, p *layout.Packet) {
		for i := range sections {
			sections[i].list(g, p, everything)
		}
		last(g, p)
	}
}

// nodesOf returns an instance's nodes in the order of the bytes.
func nodesOf(shape *layout.Shape, instance int32) (nodes []int32) {
	for at := shape.Instances[instance].LastNode; at != layout.None; at = shape.Nodes[at].Previous {
		nodes = append(nodes, at)
	}
	slices.Reverse(nodes)
	return nodes
}

// noticed are the fields of the frame that notices put into words.
var noticed = []string{"truncated", "malformed", "problem", "custom", "custom_faulty"}

func (t treeBinder) extern(h *schema.Header) *branch {
	binder := expr.On(t.shape)
	b := &branch{head: newHeading(h, binder)}
	for _, f := range h.Fields {
		if !t.everything && h.Level == nil && (f.Site != nil || slices.Contains(noticed, f.Name)) {
			continue
		}
		ref := &schema.Ref{Header: h, Index: schema.Every, Path: []schema.PathStep{{Field: f, Index: schema.Every}}}
		member := newField(h, f.Defs[0], binder)
		member.setReader(expr.NewReader(&schema.Expr{Op: schema.Load, Type: f.Type, Ref: ref}, binder))
		b.members = append(b.members, &branch{field: member})
	}
	return b
}

func (t treeBinder) instance(index int32) *branch {
	inst := &t.shape.Instances[index]
	b := &branch{head: instanceHeading(t.shape, index), beyond: inst.Beyond, repeated: inst.Repeated}
	for _, at := range nodesOf(t.shape, index) {
		if t.shape.Nodes[at].Step.Kind == schema.Embed {
			b.members = append(b.members, t.children(at)...)
		} else {
			b.members = append(b.members, t.fields(at)...)
		}
	}
	for _, member := range b.members {
		b.carried = append(b.carried, member.carried...)
	}
	b.wrapping = len(b.members) == 1 && len(b.carried) > 0
	b.members = slices.DeleteFunc(b.members, func(m *branch) bool {
		return !t.everything && m.field != nil && len(m.carried) == 0 && m.field.alwaysHidden()
	})
	return b
}

// children binds the headers that are embedded in a node, or attached to it.
func (t treeBinder) children(at int32) (branches []*branch) {
	children := t.shape.Children(at, nil)
	step := t.shape.Nodes[at].Step
	if len(children) > boundRecords && step.Kind != schema.Embed && !t.inTable && !outranked(t.shape, children[0]) {
		return []*branch{t.table(children)}
	}
	for i, child := range children {
		if outranked(t.shape, child) {
			continue
		}
		b := t.instance(child)
		if len(children) > 1 || step.Kind == schema.Embed && step.Defs[0].Type.Array {
			b.head.suffix = "[" + strconv.Itoa(i) + "]"
		}
		branches = append(branches, b)
	}
	return branches
}

func (t treeBinder) fields(at int32) (branches []*branch) {
	node := &t.shape.Nodes[at]
	inst, binder := &t.shape.Instances[node.Owner], expr.ShapeBinder{Shape: t.shape, Scope: node.Owner}
	for _, def := range node.Step.Defs[:node.Fits] {
		loc := layout.Loc{State: layout.Known, Instance: node.Owner, Node: at, Def: def}
		if node.Lacks(def) {
			loc.State = layout.Unknown
		}
		b := &branch{field: newField(inst.Header, def, binder)}
		if node.Step.Kind == schema.Stretch {
			b.carried = t.children(at)
		}
		if !def.Computed {
			b.field.slot, b.field.offset = node.Slot, t.shape.Offset(loc.Instance, def)
		}
		b.field.captured = loc.State == layout.Known
		b.field.meaningless, b.field.covered = inst.Hides(def), node.Step.Kind == schema.Stretch && len(t.shape.Children(at, nil)) > 0
		// Lets are slow to bind, and most are hidden.
		if t.everything || !def.Computed || !b.field.alwaysHidden() {
			b.field.setReader(expr.ReaderAt(loc, binder))
		}
		branches = append(branches, b)
	}
	return branches
}

func (b *branch) isInline(p *layout.Packet, everything bool) bool {
	return b.head != nil && !everything && b.head.folding.gives(schema.Inline, p) && !b.head.visibility.gives(schema.Hide, p)
}

func (b *branch) list(g *Page, p *layout.Packet, depth int, everything bool) {
	if b.isInline(p, everything) {
		for _, member := range b.members {
			member.list(g, p, depth, everything)
		}
		return
	}
	b.listAlone(g, p, depth, everything)
	if depth == 0 {
		for _, carried := range b.carried {
			carried.list(g, p, 0, everything)
		}
	}
}

// listAlone lists a branch that is not inline, without what it carries.
func (b *branch) listAlone(g *Page, p *layout.Packet, depth int, everything bool) {
	switch {
	case b.table != nil:
		b.table.list(g, p, everything)
	case b.field != nil:
		b.field.list(g, p, depth, everything)
	case !everything && b.head.visibility.gives(schema.Hide, p):
	case b.beyond:
		b.head.line.Text = append(b.head.line.Text[:0], cutOff...)
		b.head.put(g, p, depth)
	case !everything && b.head.folding.gives(schema.Collapse, p):
		b.head.open(g, p, depth, true)
		b.head.redden(p)
	default:
		b.head.open(g, p, depth, everything)
		before := len(g.Lines)
		for _, member := range b.members {
			member.list(g, p, depth+1, everything)
		}
		if len(g.Lines) == before && b.wrapping {
			g.Lines = g.Lines[:before-1]
		}
	}
}
