package display

import (
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/lang/internal/expr"
	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

// branch is a header or a field of the tree. Exactly one of head, field, block and table is set.
type branch struct {
	head    *heading
	field   *field
	block   *block
	table   *table
	members []*branch
	// carried are the headers attached anywhere within. They follow at the left
	// margin, so that a deep stack of protocols does not drift off the screen.
	carried  []*branch
	beyond   bool // the header starts past the capture
	wrapping bool // the header is only what it carries
	repeated bool // the header is, or lies in, an element of an array or table
}

type treeBinder struct {
	shape      *layout.Shape
	everything bool
	blocks     bool
	inTable    bool
}

// Tree binds the field tree of a shape. With everything, nothing is hidden, collapsed or inlined.
// With blocks, fields may come already rendered.
func Tree(sch *schema.Schema, shape *layout.Shape, everything, blocks bool) Lister {
	t := treeBinder{shape: shape, everything: everything, blocks: blocks}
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
var noticed = []string{"truncated", "malformed", "problem"}

func (t treeBinder) extern(h *schema.Header) *branch {
	binder := expr.On(t.shape)
	b := &branch{head: newHeading(h, binder)}
	for _, f := range h.Fields {
		if !t.everything && h.Level == nil && (f.Site != nil || slices.Contains(noticed, f.Name)) {
			continue
		}
		ref := &schema.Ref{Header: h, Index: schema.Every, Path: []schema.PathStep{{Field: f, Index: schema.Every}}}
		reader := expr.NewReader(&schema.Expr{Op: schema.Load, Type: f.Type, Ref: ref}, binder)
		b.members = append(b.members, &branch{field: newField(h, f.Defs[0], reader, binder)})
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
		// Rules without a condition do not look at the packet.
		return !t.everything && m.field != nil && len(m.carried) == 0 && (m.field.meaningless || !m.field.conditional && m.field.hidden(nil))
	})
	if t.blocks {
		b.members = gather(b.members)
	}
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
		if def.Index >= int(node.Have) && !def.Computed {
			loc.State = layout.Unknown
		}
		b := &branch{field: newField(inst.Header, def, expr.ReaderAt(loc, binder), binder)}
		if node.Step.Kind == schema.Stretch {
			b.carried = t.children(at)
		}
		if !def.Computed {
			b.field.slot = node.Slot
		}
		b.field.captured = loc.State == layout.Known
		b.field.meaningless, b.field.covered = inst.Hides(def), node.Step.Kind == schema.Stretch && len(t.shape.Children(at, nil)) > 0
		branches = append(branches, b)
	}
	return branches
}

func (b *branch) list(g *Page, p *layout.Packet, depth int, everything bool) {
	switch {
	case b.table != nil:
		b.table.list(g, p, everything)
	case b.block != nil:
		b.block.list(g, p, depth, everything)
	case b.field != nil:
		b.field.list(g, p, depth, everything)
	case !everything && b.head.visibility.gives(schema.Hide, p):
	case !everything && b.head.folding.gives(schema.Inline, p):
		for _, member := range b.members {
			member.list(g, p, depth, everything)
		}
		return
	case b.beyond:
		b.head.line.Text = append(b.head.line.Text[:0], cutOff...)
		b.head.put(g, p, depth)
	default:
		b.listHeader(g, p, depth, everything)
	}
	if depth == 0 {
		for _, carried := range b.carried {
			carried.list(g, p, 0, everything)
		}
	}
}

func (b *branch) listHeader(g *Page, p *layout.Packet, depth int, everything bool) {
	collapsed := b.head.folding.gives(schema.Collapse, p)
	if b.head.line.Text = b.head.line.Text[:0]; collapsed || everything {
		b.head.summarize(p)
	}
	if b.head.put(g, p, depth); collapsed && !everything {
		b.head.redden(p)
		return
	}
	before := len(g.Lines)
	for _, member := range b.members {
		if member.block != nil {
			member.block.list(g, p, depth+1, everything)
		} else if member.field != nil {
			member.field.list(g, p, depth+1, everything)
		} else {
			member.list(g, p, depth+1, everything)
		}
	}
	if len(g.Lines) == before && b.wrapping {
		g.Lines = g.Lines[:before-1]
	}
}
