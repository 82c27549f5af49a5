package encode

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/codec"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Edit returns a copy of a frame with some fields changed. Its headers stay where they are, whatever
// the new values say. With fix, the lengths and checksums that were right are made right again.
func (e *Encoder) Edit(data []byte, linkType uint32, settings []Setting, fix bool) ([]byte, error) {
	targets, err := e.targets(settings)
	if err != nil {
		return nil, err
	}
	d := e.load(data, linkType)
	var derived, counted []*cell
	if fix {
		derived, counted = d.consistent()
	}
	for i := range targets {
		if err := d.bind(&targets[i]); err != nil {
			return nil, err
		}
	}
	if err := d.solve(d.lets); err != nil {
		return nil, err
	}
	for _, c := range d.placed {
		if err := cmp.Or(d.change(c), d.err); err != nil {
			return nil, err
		}
	}
	derived = slices.DeleteFunc(derived, func(c *cell) bool { return c.origin != chosen || c.forced })
	refresh := func() error {
		return d.write(derived, func(c *cell) value {
			v := d.eval(c.def.Default, c.owner)
			if v.known() {
				d.choose(c, chosen, v.num)
			}
			return v
		})
	}
	if err := refresh(); err != nil || !d.unsettled {
		return d.data, err
	}
	for _, c := range counted {
		d.recount(c, derived)
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.data, refresh()
}

// load decodes a frame into a draft.
func (e *Encoder) load(data []byte, linkType uint32) *draft {
	decoder, _ := e.decoders.Get().(*codec.Decoder)
	if decoder == nil {
		decoder = codec.NewDecoder(e.schema, nil, layout.Traits{})
	}
	defer e.decoders.Put(decoder)
	p := decoder.NewPacket()
	p.Frame = layout.Frame{LinkType: linkType, Length: len(data), Captured: len(data)}
	decoder.Decode(p, data)

	d := e.newDraft(e.schema.Frame)
	d.editing, d.data = true, slices.Clone(data)
	d.choose(d.root.cell(e.schema.Frame.ByName["link_type"]), chosen, uint64(linkType))
	for _, inst := range p.Shape.Instances[1:] {
		via := e.schema.Root
		if inst.Via != layout.None {
			via = p.Shape.Nodes[inst.Via].Step.Defs[0].Field
		}
		d.add(inst.Header, d.nodes[inst.Parent].cell(via)).start = int(p.Pos[inst.Slot])
	}
	for _, taken := range p.Shape.Nodes {
		for i, def := range taken.Step.Defs[:taken.Fits] {
			if def.Field != nil && (def.Computed || i < int(taken.Have)) {
				d.loadField(d.nodes[taken.Owner].cell(def.Field), def, p, taken)
			}
		}
	}
	for _, n := range d.nodes[1:] {
		slices.SortFunc(n.cells, func(a, b *cell) int { return a.step() - b.step() })
	}
	return d
}

// step orders the fields of a decoded header.
func (c *cell) step() int {
	if c.def == nil {
		return math.MaxInt32
	}
	return c.def.Step.ID
}

func (d *draft) loadField(c *cell, def *schema.Def, p *layout.Packet, taken layout.Node) {
	pos, slot := p.Pos, taken.Slot
	c.def = def
	if def.Computed || def.Step.Kind == schema.Embed {
		return
	}
	c.bit = 8 * int(pos[slot])
	if def.Step.Kind == schema.Stretch {
		c.used = int(pos[slot+2])
		c.size = (c.used*def.Type.Unit() + 7) / 8
	} else {
		c.bit += p.Shape.Offset(taken.Owner, def)
		c.origin, c.num = chosen, get(d.data, c.bit, def.Type).num
	}
	d.placed = append(d.placed, c)
}

// consistent lists the lengths and checksums that equal their defaults, and the fields whose count is right.
func (d *draft) consistent() (derived, counted []*cell) {
	equals := func(e *schema.Expr, c *cell, n uint64) bool {
		v := d.eval(e, c.owner)
		return v.known() && v.num == n
	}
	for _, c := range d.placed {
		switch def := c.def; {
		case def.Step.Kind == schema.Run && def.Type.Numeric() && isDerived(def.Default) && equals(def.Default, c, c.num):
			derived = append(derived, c)
		case def.Count != nil && def.Step.Kind == schema.Stretch && equals(def.Count, c, uint64(c.used)):
			counted = append(counted, c)
		}
	}
	return derived, counted
}

// change writes a field's new value, if it has one.
func (d *draft) change(c *cell) error {
	if c.origin != given {
		if c.forced {
			put(d.data, c.bit, c.def.Type, number(c.num))
		}
		return nil
	}
	if c.bit/8+c.size > len(d.data) {
		return fmt.Errorf("%s cannot be changed, because the capture cut it off", c.name())
	}
	v, err := c.content(c.def, d.stored(c, c.def))
	if err != nil {
		return err
	}
	if c.def.Step.Kind == schema.Run {
		put(d.data, c.bit, c.def.Type, v)
		return nil
	}
	data := slices.Clone(v.data)
	if room := c.room(); room < 0 {
		d.resize(c, len(data))
	} else if len(data) > room {
		return fmt.Errorf("%s has room for %d bytes, not %d", c.name(), room, len(data))
	} else {
		clear(d.data[c.bit/8:][:c.size])
	}
	copy(d.data[c.bit/8:], data)
	d.forget(c)
	return nil
}

// room returns the bytes that a field keeps whatever it holds, or -1 if it grows and shrinks.
func (c *cell) room() int {
	def := c.def
	if def.Step.Size != nil || def.Count != nil && def.Count.Op == schema.Const || def.Default != nil && def.Default.Type.Numeric() {
		return c.size
	}
	return -1
}

// forget drops the fields of the headers that lay in a field whose bytes were replaced.
func (d *draft) forget(c *cell) {
	for _, n := range c.children {
		for _, inner := range n.cells {
			if inner.origin == given {
				d.fail("%s cannot be set together with %s, which holds it", inner.name(), c.name())
			}
			inner.origin, inner.forced, inner.def = open, false, nil
			d.forget(inner)
		}
	}
}

// resize gives a byte field a new size, and moves what follows it.
func (d *draft) resize(c *cell, size int) {
	start, before, after := c.bit/8, c.def.Padded(c.size), c.def.Padded(size)
	d.data = slices.Replace(d.data, start, min(start+before, len(d.data)), make([]byte, after)...)
	d.epoch++
	if size == c.size {
		return
	}
	d.unsettled = true
	c.size, c.used = size, 8*size/c.def.Type.Unit()
	growth := after - before
	for holder := c.owner.via; holder != nil; holder = holder.owner.via {
		if holder.def != nil && holder.def.Step.Kind == schema.Stretch {
			holder.size += growth
			holder.used = 8 * holder.size / holder.def.Type.Unit()
		}
	}
	d.shift(d.root, c, growth, new(false))
}

// shift moves all that comes after a field in the order of the layout.
func (d *draft) shift(n *node, after *cell, growth int, passed *bool) {
	if *passed {
		n.start += growth
	}
	for _, c := range n.cells {
		if *passed {
			c.bit += 8 * growth
		}
		if c == after {
			*passed = true
			continue
		}
		for _, child := range c.children {
			d.shift(child, after, growth, passed)
		}
	}
}

// recount makes a field and its count agree again. Contents decide the count, but padding follows it.
func (d *draft) recount(c *cell, derived []*cell) {
	if c.def == nil {
		return
	}
	var v value
	inputs := d.reads(func() { v = d.eval(c.def.Count, c.owner) })
	switch {
	case !v.known() || v.num == uint64(c.used) || slices.ContainsFunc(inputs, func(l *cell) bool { return l.origin == given }):
	case !slices.ContainsFunc(inputs, func(l *cell) bool { return slices.Contains(derived, l) }):
		if !d.infer(inputs, c.def.Count, c.owner, uint64(c.used)) || d.eval(c.def.Count, c.owner).num != uint64(c.used) {
			d.fail("%s cannot have a length of %d", c.name(), c.used)
		}
		for _, l := range inputs {
			if l.def.Step != nil && l.def.Step.Kind == schema.Run && l.def.Type.Numeric() {
				put(d.data, l.bit, l.def.Type, number(l.num))
			}
		}
	case c.origin != given && len(c.children) == 0 && v.num <= maxBytes && c.bit/8+c.size <= len(d.data):
		d.resize(c, (int(v.num)*c.def.Type.Unit()+7)/8)
	}
}
