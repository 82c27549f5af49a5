package display

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// variation is how much of a fragment has differed between the packets of a shape. It only grows.
type variation uint8

const (
	constant variation = iota
	inNumber
	inAnything
)

// fragment is a stretch of a tree's text: as a rule, one line.
type fragment struct {
	list          Lister
	margin        int
	varies        variation
	field         *field  // set if the fragment is one
	header        *branch // set if the fragments that follow rest on this header's rules
	form, value   guard
	before, after []byte // the text around a number that varies; otherwise all of it is before
}

// splitter divides a tree into fragments, by the rules that apply to one packet. It mirrors branch.list.
type splitter struct {
	p          *layout.Packet
	everything bool
	margin     int
	fragments  []*fragment
}

func (c *splitter) add(varies variation, list Lister) *fragment {
	added := &fragment{list: list, margin: c.margin, varies: varies}
	c.fragments = append(c.fragments, added)
	return added
}

func (c *splitter) section(s *section) {
	c.margin = 0
	if s.title != nil {
		c.add(constant, func(g *Page, _ *layout.Packet) { g.add(s.title) })
		c.margin = 1
	}
	for _, b := range s.branches {
		c.branch(b, 0)
	}
	if s.frames != nil {
		c.add(inAnything, s.listFrames)
	}
}

func (c *splitter) branch(b *branch, depth int) {
	everything := c.everything
	alone := func(g *Page, p *layout.Packet) { b.listAlone(g, p, depth, everything) }
	if b.head != nil && b.head.conditional && !b.rulesVary {
		c.add(constant, func(*Page, *layout.Packet) {}).header = b
	}
	switch {
	case b.field != nil:
		c.add(constant, func(g *Page, p *layout.Packet) { b.field.list(g, p, depth, everything) }).field = b.field
	case b.rulesVary && slices.ContainsFunc(b.head.folding, func(r boundRule) bool { return r.rule.Effect == schema.Inline }):
		c.add(inAnything, func(g *Page, p *layout.Packet) { b.list(g, p, depth, everything) })
		return
	case b.table != nil, b.rulesVary:
		c.add(inAnything, alone)
	case b.isInline(c.p, everything):
		for _, member := range b.members {
			c.branch(member, depth)
		}
		return
	case !everything && b.head.visibility.gives(schema.Hide, c.p):
	case b.beyond, !everything && b.head.folding.gives(schema.Collapse, c.p):
		c.add(inAnything, alone)
	case !b.wrapping:
		c.header(b, depth)
	case everything || b.members[0].field == nil || !b.members[0].field.alwaysHidden():
		c.add(inAnything, alone)
	}
	if depth == 0 {
		for _, carried := range b.carried {
			c.branch(carried, 0)
		}
	}
}

func (c *splitter) header(b *branch, depth int) {
	summarized, varies := c.everything, constant
	if summarized {
		varies = inAnything
	}
	c.add(varies, func(g *Page, p *layout.Packet) { b.head.open(g, p, depth, summarized) })
	for _, member := range b.members {
		c.branch(member, depth+1)
	}
}

// watch adds to form what decides how the fragment looks, and to value what it shows. It reports whether it can.
func (frag *fragment) watch(form, value *guard, p *layout.Packet, everything bool) bool {
	f := frag.field
	if frag.header != nil {
		form.watchRules(&frag.header.head.style, p)
	}
	if f == nil {
		return true
	}
	form.watchRules(&f.style, p)
	if everything {
		form.watchRange(f, p)
	}
	return frag.varies == inNumber || !everything && f.hidden(p) || value.watchValue(f, p)
}

// variationIn returns how much the fragment varies once p is counted in.
func (frag *fragment) variationIn(p *layout.Packet) variation {
	switch f := frag.field; {
	case frag.varies == inAnything || !frag.form.holds(p):
	case frag.varies == constant && frag.value.holds(p):
		return constant
	case f.number != nil && f.line.Kind == FieldLine && !f.meaningless:
		if _, state := f.number(p); state == layout.Known {
			return inNumber
		}
	}
	return inAnything
}
