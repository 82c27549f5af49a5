package encode

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// extent returns the bytes or elements that a field takes when it holds used and its layout says declared.
// A length that was set, or that has a default of its own, may be wrong: it stretches the field only if fill is true,
// or if it was set and the field's contents were not.
func (p *layoutPass) extent(c *cell, declared *schema.Expr, used uint64, fill bool) uint64 {
	var v value
	inputs := p.reads(func() { v = p.eval(declared, c.owner) })
	if !v.known() {
		return used
	}
	isGiven := slices.ContainsFunc(inputs, func(l *cell) bool { return l.origin == given })
	measured := slices.ContainsFunc(inputs, func(l *cell) bool { return l.origin != given && l.def != nil && isDerived(l.def.Default) })
	stated := isGiven || measured
	if int64(v.num) < int64(used) && !stated {
		if !p.infer(inputs, declared, c.owner, used) {
			p.fail("%s has room for %d, but needs %d", c.name(), max(0, int64(v.num)), used)
		}
		v, p.unsettled = p.eval(declared, c.owner), true
	}
	if int64(v.num) > int64(used) && (fill || !stated || !measured && !c.isSet()) {
		return v.num
	}
	return used
}

// infer finds the least value of one of the inputs that makes a length reach want.
func (d *draft) infer(inputs []*cell, length *schema.Expr, scope *node, want uint64) bool {
	for _, c := range inputs {
		def := d.definition(c)
		if c.origin == given || c.forced || def == nil || !def.Type.Numeric() || def.Type.Array {
			continue
		}
		origin, num := c.origin, c.num
		reaches := func(n uint64) bool {
			d.choose(c, chosen, n)
			v := d.eval(length, scope)
			return v.known() && int64(v.num) >= int64(want)
		}
		low, high := uint64(0), min(def.Type.Limits().High, 16*maxBytes)
		for low < high {
			if middle := (low + high) / 2; reaches(middle) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		if reaches(low) {
			return true
		}
		d.choose(c, origin, num)
	}
	return false
}

// inferMask turns on the component bits of the fields that were set.
func (d *draft) inferMask(c *cell, mask *schema.Expr) {
	var want uint64
	for _, record := range c.children {
		want |= d.components(record)
	}
	lacks := func() bool {
		v := d.eval(mask, c.owner)
		return v.known() && want&^v.num != 0
	}
	for _, input := range d.reads(func() { lacks() }) {
		origin, num := input.origin, input.num
		if origin == given || !input.field.Type.Numeric() || !fits(want, input.field.Type) || !lacks() {
			continue
		}
		d.choose(input, chosen, d.read(input.owner, input.field).num|want)
		if v := d.eval(mask, c.owner); v.known() && want&^v.num == 0 {
			d.unsettled = true
			return
		}
		d.choose(input, origin, num)
	}
}

func (d *draft) components(n *node) (mask uint64) {
	for _, c := range n.cells {
		def := d.definition(c)
		if def == nil || !c.isSet() {
			continue
		}
		var inner uint64
		if h := def.Type.Header; h != nil && h.Masked {
			for _, child := range c.children {
				inner |= d.components(child)
			}
		} else if def.MaskBit >= 0 {
			inner = 1
		}
		mask |= inner << max(0, def.MaskBit)
	}
	return mask
}

// isDerived reports whether a default measures or sums the frame, as lengths and checksums do.
func isDerived(e *schema.Expr) bool {
	if e == nil {
		return false
	}
	switch e.Op {
	case schema.Len, schema.Count, schema.Between:
		return true
	case schema.Choose:
		return slices.ContainsFunc(e.Args[1:], isDerived)
	case schema.Load:
		return slices.ContainsFunc(e.Ref.Leaf().Defs, func(def *schema.Def) bool { return isDerived(def.Let) })
	}
	return slices.ContainsFunc(e.Args, isDerived)
}
