package encode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

func (d *draft) reference(e *schema.Expr, scope *node) value {
	leaf := e.Ref.Leaf()
	if leaf != nil && leaf == d.root.header.ByName["lacks_icrc"] {
		return number(0)
	}
	if h := e.Ref.Header; h.Extern && (h != d.root.header || leaf == nil || leaf.Name != "link_type") {
		return unknown
	}
	if d.root.header != d.schema.Frame && !d.root.header.Reach.Has(e.Ref.Header) {
		return unknown // it lies around what is being built
	}
	n := d.locate(e.Ref, scope)
	switch {
	case e.Op == schema.Present:
		return truth(n != nil)
	case n == nil:
		return value{}
	case e.Op == schema.Load:
		return d.read(n, leaf)
	case leaf == nil || leaf.Type.Kind == schema.Nested:
		return number(uint64(n.start))
	}
	if c := n.find(leaf); c != nil && c.def != nil {
		return number(uint64(c.bit / 8))
	}
	return unknown
}

// isLive reports whether an instance is still part of the layout.
func (d *draft) isLive(n *node) bool { return n.named || n.pass >= d.pass-1 }

// locate returns the last header on a reference's path, or nil.
func (d *draft) locate(ref *schema.Ref, scope *node) *node {
	n := scope
	if !ref.Local {
		n = d.nearest(ref, scope)
	}
	for _, step := range ref.Path {
		if n == nil || step.Field.Type.Kind != schema.Nested {
			break
		}
		c, index := n.find(step.Field), max(0, step.Index)
		if c == nil || index >= len(c.children) || !d.isLive(c.children[index]) {
			return nil
		}
		n = c.children[index]
	}
	return n
}

// nearest prefers an instance that holds scope or is embedded beside it, and then the latest, as decoding does.
func (d *draft) nearest(ref *schema.Ref, scope *node) *node {
	all := d.instances[ref.Header]
	if ref.Index != schema.Every {
		all = all[min(ref.Index, len(all)):min(ref.Index+1, len(all))]
	}
	for ; scope != nil && len(all) > 1; scope = scope.parent() {
		for _, n := range slices.Backward(all) {
			outer := n
			for outer != scope && outer.isEmbedded() {
				outer = outer.parent()
			}
			if outer == scope && d.isLive(n) {
				return n
			}
		}
	}
	for _, n := range slices.Backward(all) {
		if d.isLive(n) {
			return n
		}
	}
	return nil
}

// read returns a field's value. One that depends on itself is unknown.
func (d *draft) read(n *node, f *schema.Field) value {
	c := n.cell(f)
	if c.busy {
		return unknown
	}
	if c.epoch == d.epoch && d.trace == nil {
		return c.memo
	}
	c.busy = true
	var v value
	switch def := d.definition(c); {
	case def == nil:
	case def.Computed:
		v = d.eval(def.Let, n)
	default:
		trace := d.trace
		if trace != nil && !slices.Contains(*trace, c) {
			*trace = append(*trace, c)
		}
		d.trace = nil
		v = d.stored(c, def)
		d.trace = trace
		if def.Type.Kind == schema.Text {
			if end := bytes.IndexByte(v.data, 0); end >= 0 {
				v = bytesValue(v.data[:end], end)
			}
		}
	}
	c.busy, c.epoch, c.memo = false, d.epoch, v
	return v
}

// definition returns the one of a field's definitions whose branches are taken, or nil.
func (d *draft) definition(c *cell) *schema.Def {
	if d.editing {
		return c.def
	}
	for _, def := range c.field.Defs {
		if !slices.ContainsFunc(d.guardsOf(def), func(g guard) bool { return d.takes(g.cond, c.owner) != g.then }) {
			return def
		}
	}
	return nil
}

// takes decides a branch. One that asks how much of the frame is left gets the fuller answer.
func (d *draft) takes(cond *schema.Expr, scope *node) bool { return !d.eval(cond, scope).isFalse() }

// stored returns the value of a field that has bytes of its own.
func (d *draft) stored(c *cell, def *schema.Def) value {
	stretch := def.Step != nil && def.Step.Kind == schema.Stretch
	switch {
	case stretch && c.def == def && (d.editing || c.pass > 0):
		start := min(c.bit/8, len(d.data))
		return bytesValue(d.data[start:min(start+c.size, len(d.data))], c.used)
	case stretch && c.carries():
		return unknown
	case d.editing && c.origin != given && !def.Type.Numeric():
		return get(d.data, c.bit, def.Type)
	}
	return d.initial(c, def)
}

// initial returns what a field holds before any header is laid over it or padding added.
func (d *draft) initial(c *cell, def *schema.Def) value {
	switch {
	case c.origin == given:
		if v, err := c.content(def, number(0)); err == nil {
			return v
		}
	case c.origin == chosen:
		return number(c.num)
	case def.Default != nil && def.Default.Type.Numeric() == def.Type.Numeric():
		if v := d.eval(def.Default, c.owner); v.known() {
			return v
		}
	}
	if def.Step != nil && def.Step.Kind == schema.Run && def.Type.Stringlike() {
		return bytesValue(make([]byte, def.Type.Bits/8), def.Type.Bits/8)
	}
	return number(0)
}

// reads returns the fields with bytes of their own that compute consults, without looking into their defaults.
func (d *draft) reads(compute func()) (cells []*cell) {
	d.trace = &cells
	compute()
	d.trace = nil
	return cells
}

// get reads a value of fixed width.
func get(data []byte, bit int, t schema.Type) value {
	if t.Numeric() {
		return number(layout.ReadNumber(data, bit, &t))
	}
	return bytesValue(data[bit/8:][:t.Bits/8], t.Bits/8)
}

// put writes a value of fixed width.
func put(data []byte, bit int, t schema.Type, v value) {
	if !t.Numeric() {
		copy(data[bit/8:][:t.Bits/8], v.data)
		return
	}
	n := v.num
	if t.Little {
		n = bits.ReverseBytes64(n) >> (64 - t.Bits)
	}
	if bit%8 == 0 && t.Bits%8 == 0 {
		var word [8]byte
		binary.BigEndian.PutUint64(word[:], n)
		copy(data[bit/8:], word[8-t.Bits/8:])
		return
	}
	for at := bit + t.Bits - 1; at >= bit; at, n = at-1, n>>1 {
		shift := 7 - at%8
		data[at/8] = data[at/8]&^(1<<shift) | byte(n&1)<<shift
	}
}
