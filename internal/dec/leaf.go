package dec

import (
	"encoding/binary"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Leaf is a field on the wire that is not itself a header, as it lies in the packets of one shape.
type Leaf struct {
	Header *Header
	Field  *Field // nil for reserved bits
	Type   *Type
	// Instance numbers the occurrence of the header within the shape.
	Instance int
	// Covered says that a header is laid over the field.
	Covered bool
	// Fixed says that the field has one width.
	Fixed bool
	// InFrame says that it lies in a frame, and not in data that a tracker has put together.
	InFrame bool

	slot, inner int32
	offset      int
}

// Leaves lists those of a shape that the capture holds, in the order of decoding.
func Leaves(s *Shape) (leaves []Leaf) {
	first := map[int32]int32{} // by node, the slot of the first header over it
	for _, inst := range slices.Backward(s.Instances) {
		if !inst.IsRoot() {
			first[inst.Via] = inst.Slot
		}
	}
	for i, node := range s.Nodes {
		defs, fixed := node.Step.Defs, node.Step.Kind == schema.Run
		if fixed {
			defs = defs[:node.Have]
		} else if node.Step.Kind != schema.Stretch {
			continue
		}
		root := node.Owner
		for !s.Instances[root].IsRoot() {
			root = s.Instances[root].Parent
		}
		inner, covered := first[int32(i)]
		for _, def := range defs {
			if !def.Computed && (!fixed || !node.Lacks(def)) {
				leaves = append(leaves, Leaf{
					Header: s.Instances[node.Owner].Header, Field: def.Field, Type: &def.Type, Instance: int(node.Owner),
					Covered: covered && def.Field != nil && def.Field.Site != nil, Fixed: fixed, InFrame: s.Instances[root].Header.Name == "frame",
					slot: node.Slot, inner: inner, offset: s.Offset(node.Owner, def),
				})
			}
		}
	}
	return leaves
}

// Name returns header.field, with an underscore for reserved bits.
func (l *Leaf) Name() string {
	if l.Field == nil {
		return l.Header.Name + "._"
	}
	return l.Field.FullName()
}

// Bits returns where the captured part of the field begins in a packet's data, and how long it is.
func (l *Leaf) Bits(p *Packet) (first, count int) {
	if l.Fixed {
		return 8*int(p.Pos[l.slot]) + l.offset, l.Type.Bits
	}
	return 8 * min(int(p.Pos[l.slot]), len(p.Data)), 8 * int(p.Pos[l.slot+1])
}

// InnerEnd returns the offset at which the header over a covered field ends.
func (l *Leaf) InnerEnd(p *Packet) int { return int(p.Pos[l.inner+1]) }

// IsNumber reports whether the field is one number.
func (l *Leaf) IsNumber() bool { return l.Fixed && l.Type.Numeric() && !l.Type.Array }

// Number reads a field that is one, from a packet's data or a copy of it.
func (l *Leaf) Number(p *Packet, data []byte) uint64 {
	return layout.ReadNumber(data, 8*int(p.Pos[l.slot])+l.offset, l.Type)
}

// MaskSize is how many bytes one of [Masks] covers.
const MaskSize = 8

// Masks clear some fields of one shape, a word at a time.
type Masks []mask

type mask struct {
	slot, offset int32
	bits         uint64 // of a little-endian word
}

// MasksOf covers those of the leaves that are Fixed.
func MasksOf(leaves []Leaf) (masks Masks) {
	for _, l := range leaves {
		for bit := l.offset; l.Fixed && bit < l.offset+l.Type.Bits; bit++ {
			at := int32(bit / 8)
			if n := len(masks) - 1; n < 0 || masks[n].slot != l.slot || uint32(at-masks[n].offset) >= MaskSize {
				masks = append(masks, mask{slot: l.slot, offset: at})
			}
			last := &masks[len(masks)-1]
			last.bits |= uint64(0x80>>(bit%8)) << (8 * (at - last.offset))
		}
	}
	return masks
}

// Clear zeroes the fields in a copy of a packet's data, which must have room for MaskSize bytes more.
func (masks Masks) Clear(p *Packet, data []byte) {
	for _, m := range masks {
		if at := int(p.Pos[m.slot]) + int(m.offset); at < len(data) {
			word := data[at : at+MaskSize]
			binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^m.bits)
		}
	}
}

// Buffer is data that a tracker has put together, as it lies in the events of one shape.
type Buffer struct {
	// Fields are those of the tracker that the headers over it attach to. There are none if it is not decoded.
	Fields []*Field
	slot   int32
}

// BuffersOf lists those of a shape.
func BuffersOf(s *Shape) (buffers []Buffer) {
	for i, root := range s.Instances {
		if !root.IsRoot() || root.Header.Name == "frame" {
			continue
		}
		b := Buffer{slot: root.Slot}
		if int(root.End) > i+1 {
			for _, a := range s.Instances[i+1].Header.Attachments {
				if a.Target.Header == root.Header {
					b.Fields = append(b.Fields, a.Target)
				}
			}
		}
		buffers = append(buffers, b)
	}
	return buffers
}

// In returns the buffer's part of an event's data, or of a copy of that.
func (b *Buffer) In(p *Packet, data []byte) []byte {
	end := min(int(p.Pos[b.slot+1]), len(data))
	for i := range p.Shape.Instances { // one that the capture cut ends where the next begins
		if next := &p.Shape.Instances[i]; next.IsRoot() && next.Slot > b.slot {
			end = min(end, int(p.Pos[next.Slot]))
		}
	}
	return data[min(int(p.Pos[b.slot]), end):end]
}

// Varies reports whether a display rule says that a field differs between runs by chance.
func Varies(f *Field) bool {
	return slices.ContainsFunc(f.Rules, func(r *schema.Rule) bool { return r.Effect == schema.Varies })
}

// IsTime reports whether a field is a time or a duration.
func IsTime(f *Field) bool { return f.Type.Kind == schema.Duration }
