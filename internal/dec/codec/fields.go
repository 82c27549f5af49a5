package codec

import (
	"math"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// field takes a step that consumes bytes, within its size if it has one.
func (w *walker) field(self int32, step *schema.Step, c *cursor) outcome {
	if step.Size == nil {
		result := w.contents(self, step, c)
		if step.Shared > 0 && result == proceed {
			c.at, c.midByte = c.at-1, true
		}
		return result
	}
	code := w.code(step)
	size, result := w.length(self, step, code.size, c, code.sizeIsRest)
	if result == proceed {
		result = w.claim(self, step, size, c)
	}
	if result != proceed {
		return result
	}
	inner := cursor{at: c.at, end: c.at + size, soft: c.soft && code.sizeIsRest}
	w.remaining = size
	if last := w.tree.Instances[self].LastNode; w.contents(self, step, &inner) == cut {
		if w.tree.Instances[self].LastNode == last {
			w.uncounted(self, step, c.at)
		}
		w.undecide([]*schema.Step{step}, step.ID)
	}
	// Whatever happened inside, the size says where the next field starts.
	c.at = inner.end
	return proceed
}

// uncounted records a field whose count the capture lacks, so that it is unknown and not absent.
func (w *walker) uncounted(self int32, step *schema.Step, at int) {
	slot := int32(len(w.tree.Instances))
	if step.Kind == schema.Stretch {
		slot = w.slots(at, 0, 0)
	}
	w.node(self, step, slot, 1, 0)
}

func (w *walker) contents(self int32, step *schema.Step, c *cursor) outcome {
	switch step.Kind {
	case schema.Run:
		return w.run(self, step, c)
	case schema.Stretch:
		return w.stretch(self, step, c)
	}
	return w.embed(self, step, c)
}

// length evaluates a size or a count.
func (w *walker) length(self int32, step *schema.Step, read expr.NumFunc, c *cursor, fromRemaining bool) (int, outcome) {
	w.measuring = true
	n, state := read(w.packet)
	w.measuring = false
	switch {
	case state == layout.Known && n <= MaxLength:
		return int(n), proceed
	case state == layout.Unknown && w.tree.HasUnknown:
		return 0, cut
	case state == layout.Unknown && w.tree.Truncated, state == layout.Known && c.soft && fromRemaining:
		w.tree.Truncated = true
		return 0, cut
	case state == layout.Known && fromRemaining && int64(n) < 0:
		return 0, w.fault(layout.Overrun, w.tree.Instances[self].Header, step, step.Defs[0])
	}
	return 0, w.fault(layout.BadLength, w.tree.Instances[self].Header, step, step.Defs[0])
}

// claim checks that size more bytes lie within the declared length.
func (w *walker) claim(self int32, step *schema.Step, size int, c *cursor) outcome {
	if end := c.at + size; end > c.end && (!c.soft || end > 2*MaxLength) {
		return w.fault(layout.Overrun, w.tree.Instances[self].Header, step, step.Defs[0])
	}
	w.tree.Truncated = w.tree.Truncated || size > 0 && size > w.available(c)
	return proceed
}

// available returns how many bytes can be read at c, which is negative past the end.
// What follows a soft end is a trailer, and not to be taken for the fields that are missing.
func (w *walker) available(c *cursor) int { return min(w.captured, c.end) - c.at }

// defsWithin counts a run's leading fields that end within the given number of bits.
func defsWithin(step *schema.Step, bits int) int {
	if bits >= step.Phase+step.Bits {
		return len(step.Defs)
	}
	for i, def := range step.Defs {
		if !def.Computed && def.Offset+def.Type.Bits > bits {
			return i
		}
	}
	return len(step.Defs)
}

func (w *walker) run(self int32, step *schema.Step, c *cursor) outcome {
	fits, shift := len(step.Defs), int(w.tree.Instances[self].Shift)
	if !c.soft {
		fits = defsWithin(step, 8*(c.end-c.at)-shift)
	}
	have := min(fits, defsWithin(step, 8*w.available(c)-shift))
	w.tree.Truncated = w.tree.Truncated || have < fits
	node := w.node(self, step, w.slots(c.at), fits, have)
	if w.tree.HasUnknown {
		w.tree.Nodes[node].Unknown = w.unknownDefs(self, step.Defs[:have], c.at)
	}
	if fits < len(step.Defs) {
		c.at, c.midByte = c.end, false
		return w.fault(layout.Overrun, w.tree.Instances[self].Header, step, step.Defs[fits])
	}
	bits := step.Phase + step.Bits
	c.at, c.midByte = c.at+bits/8, bits%8 != 0
	return proceed
}

// unknownDefs returns the bits of a run's fields that lie on an unknown byte.
func (w *walker) unknownDefs(self int32, defs []*schema.Def, at int) (bits uint64) {
	for _, def := range defs {
		offset := w.tree.Offset(self, def)
		start, end := at+offset/8, at+(offset+def.Type.Bits+7)/8
		if !def.Computed && w.packet.KnownUpTo(start, end) < end {
			bits |= layout.UnknownBit(def)
		}
	}
	return bits
}

func (w *walker) stretch(self int32, step *schema.Step, c *cursor) outcome {
	def, code := step.Defs[0], w.code(step)
	unit := def.Type.Unit()
	count, result := w.remaining*8/unit, proceed
	if def.Count != nil {
		count, result = w.length(self, step, code.count, c, code.countIsRest)
	}
	size := (count*unit + 7) / 8
	if result == proceed {
		result = w.claim(self, step, size, c)
	}
	if result != proceed {
		return result
	}
	have := w.packet.KnownUpTo(c.at, c.at+max(0, min(size, w.available(c)))) - c.at
	node := w.node(self, step, w.slots(c.at, have, count), 1, 1)
	if f := def.Field; f != nil && f.Site != nil && w.wants(f.Site.Reach) {
		w.carriers = append(w.carriers, carrier{def, node, cursor{at: c.at, end: c.at + size, soft: c.soft && (def.Count == nil || code.countIsRest)}})
	}
	c.at += size
	return proceed
}

func (w *walker) embed(self int32, step *schema.Step, c *cursor) outcome {
	def, owner := step.Defs[0], w.tree.Instances[self]
	count, toEnd := 1, def.Type.Array && def.Count == nil && def.Until == nil
	if def.Until != nil {
		count = math.MaxInt
	}
	if def.Count != nil {
		var result outcome
		count, result = w.length(self, step, w.code(step).count, c, false)
		if result != proceed {
			return result
		}
	}
	child := layout.Instance{
		Header: def.Type.Header, Mask: owner.Mask, Parent: self, Group: owner.Group, Blank: owner.Blank,
		Repeated: owner.Repeated || def.Type.Array, Via: w.node(self, step, int32(len(w.tree.Instances)), 1, 1),
	}
	if def.MaskBit >= 0 {
		// The child's own bits count from this one. The shift keeps a full mask full.
		child.Mask = uint64(int64(owner.Mask) >> def.MaskBit)
		child.Blank = child.Blank || !child.Header.Masked && child.Mask&1 == 0
	}
	packed := child.Header.PackedBits
	for i := 0; toEnd || i < count; i++ {
		child.Shift = uint8(i * packed % 8)
		if toEnd && c.at >= c.end && (child.Shift == 0 || int(child.Shift)+packed > 8) {
			break
		}
		if child.Shift > 0 {
			c.at--
		}
		start, element := c.at, int32(len(w.tree.Instances))
		if def.Type.Array && start >= w.captured && (c.soft || start < c.end) {
			w.tree.Truncated = true
			return cut
		}
		if result := w.header(child, c); result != proceed {
			return result
		}
		if def.Until != nil {
			w.scope = element
			switch w.test(def.Until)(w.packet) {
			case expr.True:
				return proceed
			case expr.Unknown:
				return cut
			}
		}
		if def.Type.Array && c.at == start && (toEnd || count > 1) {
			return w.fault(layout.BadLength, owner.Header, step, def)
		}
	}
	return proceed
}
