package encode

import (
	"bytes"
	"errors"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/codec"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// finish lays the frame out until its lengths settle, and then writes it.
func (d *draft) finish() error {
	for d.unsettled = true; d.unsettled && d.err == nil; {
		d.pass++
		if d.pass > maxPasses {
			return errors.New("the packet's lengths depend on each other and do not settle; set one of them")
		}
		d.unsettled, d.placed = false, d.placed[:0]
		d.epoch++
		p := layoutPass{draft: d}
		p.header(d.root)
		if size := p.bit / 8; size != len(d.data) && d.err == nil {
			d.data, d.unsettled = make([]byte, size), true
		}
	}
	for _, n := range d.nodes {
		for _, c := range n.cells {
			if c.isSet() && c.pass != d.pass && !n.header.Extern {
				d.fail("%s has no place in this packet", c.name())
			}
		}
	}
	if d.err != nil {
		return d.err
	}
	return d.write(d.placed, func(c *cell) value { return d.initial(c, c.def) })
}

// write stores values until none changes, since a checksum may cover a field that comes after it.
func (d *draft) write(cells []*cell, valueOf func(*cell) value) error {
	var before []byte
	for range maxPasses {
		before = append(before[:0], d.data...)
		d.epoch++
		for _, c := range cells {
			switch v, t := valueOf(c), c.def.Type; {
			case !v.known():
			case c.def.Step.Kind == schema.Stretch:
				copy(d.data[c.bit/8:][:c.size], v.data)
			case t.Numeric() && !fits(v.num, t):
				return hinted("shorten the packet, or set the field", "%s would be %d, which does not fit its %d bits", c.name(), int64(v.num), t.Bits)
			default:
				put(d.data, c.bit, t, v)
			}
		}
		if bytes.Equal(before, d.data) {
			return nil
		}
	}
	return errors.New("the packet's defaults depend on each other and do not settle; set one of them")
}

// layoutPass is one pass over the layout. Expressions see the lengths that the pass before found.
type layoutPass struct {
	*draft
	bit, depth int
}

func (p *layoutPass) skip(c *cell, size uint64) {
	if size > uint64(maxBytes-p.bit/8) {
		p.fail("%s makes the packet longer than %d bytes", c.name(), maxBytes)
		return
	}
	p.bit += 8 * int(size)
}

func (p *layoutPass) endByte() { p.bit = (p.bit + 7) &^ 7 }

func (p *layoutPass) header(n *node) {
	p.depth++
	if p.depth > codec.MaxDepth {
		p.fail("%s is nested too deeply", n.header.Name)
	}
	n.pass, n.start = p.pass, p.bit/8
	if n.header.Extern {
		p.header(n.cells[slices.IndexFunc(n.cells, (*cell).carries)].children[0])
	}
	p.steps(n, n.header.Body)
	if n.header.PackedBits == 0 || !n.isEmbedded() {
		p.endByte()
	}
	p.depth--
}

func (p *layoutPass) steps(n *node, steps []*schema.Step) {
	for _, step := range steps {
		switch {
		case p.err != nil:
			return
		case step.Kind == schema.Branch && p.takes(step.Cond, n):
			p.steps(n, step.Then)
		case step.Kind == schema.Branch:
			p.steps(n, step.Else)
		case step.Kind == schema.Run || step.Kind == schema.Stretch || step.Kind == schema.Embed:
			p.field(n, step)
		}
	}
}

// place notes where a field starts.
func (p *layoutPass) place(n *node, def *schema.Def) *cell {
	if def.Field == nil {
		return &cell{owner: n, def: def}
	}
	c := n.cell(def.Field)
	p.unsettled = p.unsettled || c.def != def
	c.def, c.bit = def, p.bit
	return c
}

func (p *layoutPass) field(n *node, step *schema.Step) {
	start := p.bit / 8
	var c *cell
	for _, def := range step.Defs {
		if def.Computed {
			continue
		}
		c = p.place(n, def)
		switch step.Kind {
		case schema.Run:
			p.bit += def.Type.Bits
		case schema.Stretch:
			p.stretch(c, def)
		default:
			p.embed(c, def)
		}
		c.pass = p.pass
		if step.Kind != schema.Embed && (c.origin != open || def.Default != nil) && !c.carries() {
			p.placed = append(p.placed, c)
		}
	}
	p.bit -= step.Shared
	if step.Size != nil {
		p.endByte()
		used := uint64(p.bit/8 - start)
		p.skip(c, p.extent(c, step.Size, used, true)-used)
	}
}

func (p *layoutPass) stretch(c *cell, def *schema.Def) {
	start, unit := p.bit, uint64(def.Type.Unit())
	used := p.initial(c, def).num
	if c.origin != given && c.field != nil && c.field.Site != nil && p.attach(c) {
		used, p.bit = uint64(p.bit-start)/8, start
	}
	if least := def.Default; least != nil && least.Type.Numeric() {
		if v := p.eval(least, c.owner); v.known() && int64(v.num) > 0 {
			used = max(used, v.num)
		}
	}
	if def.Count != nil {
		used = p.extent(c, def.Count, used, def.Type.Array || used == 0 && !c.isSet())
	}
	size := (min(used, 8*maxBytes+1)*unit + 7) / 8
	p.skip(c, size)
	if c.field != nil && int(used) != c.used {
		p.unsettled = true
		p.epoch++
	}
	c.size, c.used = int(size), int(used)
}

func (p *layoutPass) embed(c *cell, def *schema.Def) {
	count := uint64(1)
	if def.Type.Array {
		count = 0
		for int(count) < len(c.children) && c.children[count].named {
			count++
		}
		if def.Count != nil {
			count = p.extent(c, def.Count, count, true)
		} else if def.Until != nil && count == 0 {
			// Such an array is never empty: it needs an element to end it.
			count = 1
			if err := p.solve([]goal{p.seek(def.Until, p.child(c, def.Type.Header, 0, false))}); err != nil {
				p.fail("%v", err)
			}
		}
	}
	for i := 0; uint64(i) < count && p.err == nil; i++ {
		p.header(p.child(c, def.Type.Header, i, false))
	}
	p.endByte()
}

// attach lays out the headers over a byte field, and reports whether there are any.
func (p *layoutPass) attach(c *cell) bool {
	if !c.carries() && !p.imply(c) {
		return false
	}
	a, _ := p.attachmentOf(c)
	if a.Mask != nil {
		p.inferMask(c, a.Mask)
	}
	for _, record := range c.children {
		start := p.bit
		p.header(record)
		if used := uint64(p.bit-start) / 8; a.Each != nil {
			p.skip(c, p.stride(c, a.Each, used)-used)
		}
	}
	return true
}

// stride is the room that a record takes. A stride of zero means that the header does not repeat.
func (p *layoutPass) stride(c *cell, each *schema.Expr, used uint64) uint64 {
	if !c.carries() {
		return used
	}
	return p.extent(c, each, used, true)
}

// imply puts in an empty field the header that the values call for, as an opcode calls for its extensions.
func (p *layoutPass) imply(c *cell) bool {
	var h *schema.Header
	for _, a := range c.field.Site.All {
		if a.When == nil || p.eval(a.When, c.owner).isTrue() {
			if a.Each == nil {
				h = a.Header
			}
			break
		}
	}
	// Defaults must not make a tunnel without end.
	for outer := c.owner; outer != nil; outer = outer.parent() {
		if outer.header == h && !outer.named {
			h = nil
		}
	}
	if len(c.children) > 0 && c.children[0].header != h {
		c.children, p.unsettled = nil, true
	}
	if h != nil {
		p.child(c, h, 0, false)
	}
	return h != nil
}
