package expr

import (
	"encoding/binary"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// ShapeBinder binds expressions to the packets of one shape.
type ShapeBinder struct {
	Shape   *layout.Shape
	Scope   int32 // the instance whose fields bare names mean, or layout.None
	node    int32 // of the let being expanded
	element *layout.Element
}

// On returns the binder for an expression that stands outside any header.
func On(shape *layout.Shape) ShapeBinder { return ShapeBinder{Shape: shape, Scope: layout.None} }

func (b ShapeBinder) resolve(ref *schema.Ref, out []layout.Loc) []layout.Loc {
	return b.Shape.ResolveFor(b.element, ref, b.Scope, out)
}

// Field implements Binder.
func (b ShapeBinder) Field(ref *schema.Ref) []Operand {
	if ref.Header.Extern {
		if test := b.Present(ref); test.Is(False) {
			return nil
		}
		return []Operand{b.extern(ref.Leaf())}
	}
	var room [2]layout.Loc
	locs := b.resolve(ref, room[:0])
	operands := make([]Operand, len(locs))
	for i, loc := range locs {
		operands[i] = b.At(loc)
	}
	return operands
}

// At returns the operand for one place.
func (b ShapeBinder) At(loc layout.Loc) Operand {
	o := predicted(b.read(loc), b.Shape.Prediction)
	o.Loc = loc
	return o
}

func (b ShapeBinder) read(loc layout.Loc) Operand {
	if loc.State != layout.Known {
		return lacking[loc.State]
	}
	def := loc.Def
	if def.Computed {
		return First(def.Let, ShapeBinder{Shape: b.Shape, Scope: loc.Instance, node: loc.Node})
	}
	if value, ok := b.Shape.Pinned(loc); ok {
		return Constant(value)
	}
	slot, t := b.Shape.Nodes[loc.Node].Slot, &def.Type
	if t.Array || t.Stringlike() {
		o := Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			data, count := layout.Bytes(p.Data, p.Pos, slot, def)
			return data, count, layout.Known
		}}
		switch {
		case t.Array || t.Kind == schema.Text:
		case def.Step.Kind == schema.Run:
			o.place, o.size = &word{slot: int(slot), offset: def.Offset / 8}, t.Bits/8
		default:
			o.count = position(slot + 2)
		}
		return o
	}
	offset := b.Shape.Offset(loc.Instance, def)
	if t.Signed || t.Little || offset%8+t.Bits > 64 {
		return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
			return layout.ReadNumber(p.Data[p.Pos[slot]:], offset, t), layout.Known
		}}
	}
	return word{int(slot), offset / 8, uint(64 - offset%8 - t.Bits), t.Limits().High}.operand()
}

func (w word) operand() Operand {
	return Operand{word: w, Num: func(p *layout.Packet) (uint64, layout.State) { return w.load(p), layout.Known }}
}

func (w word) load(p *layout.Packet) uint64 {
	at := int(p.Pos[w.slot]) + w.offset
	return binary.BigEndian.Uint64(p.Data[at:at+8]) >> (w.shift & 63) & w.mask
}

func (b ShapeBinder) extern(f *schema.Field) Operand {
	var o Operand
	switch def := f.Defs[0]; {
	case def.Computed:
		o = First(def.Let, On(b.Shape))
	case f.Header.Level == nil && (f.Name == "custom" || f.Name == "custom_faulty"):
		o = customField(f, b.Shape)
	case f.Header.Level == nil && f.Name == "truncated" && b.Shape.Supposed:
		o = lacking[layout.Unknown]
	case f.Header.Level == nil:
		o = FrameField(f, b.Shape.Tree)
	case b.Shape.Untimed && f.Type.Kind == schema.Duration:
		o = untimed(ExternField(f))
	default:
		o = predicted(ExternField(f), b.Shape.Prediction)
	}
	o.Loc = layout.Loc{State: layout.Known, Instance: layout.None, Node: layout.None, Def: f.Defs[0]}
	return o
}

// ExternField reads a field that a tracker sets. Its header must have been supplied.
func ExternField(f *schema.Field) Operand {
	slot, blob := f.Slot, f.Blob
	if f.Type.Array || f.Type.Stringlike() {
		return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			return p.Blobs[blob], int(p.Nums[slot]), p.States[slot]
		}}
	}
	return Operand{extern: f, Num: func(p *layout.Packet) (uint64, layout.State) { return p.Nums[slot], p.States[slot] }}
}

// Count implements Binder.
func (b ShapeBinder) Count(ref *schema.Ref) Operand {
	if ref.Header.Extern {
		return Constant(uint64(b.Present(ref).Result))
	}
	locs := b.resolve(ref, nil)
	if len(locs) > 0 && locs[len(locs)-1].State == layout.Unknown {
		return lacking[layout.Unknown]
	}
	return Constant(uint64(len(locs)))
}

// Present implements Binder.
func (b ShapeBinder) Present(ref *schema.Ref) Test {
	if h := ref.Header; h.Extern {
		return FixedTest(truthOf(h.Level == nil || b.Shape.Supplied&h.ExternBit != 0))
	}
	var room [2]layout.Loc
	return FixedTest(Presence(b.resolve(ref, room[:0])))
}

// lacksHeader reports whether the shape certainly has no instance of the header that a reference starts at.
func (b ShapeBinder) lacksHeader(ref *schema.Ref) bool {
	h := ref.Header
	if h.Extern {
		return b.Present(ref).Is(False)
	}
	return !ref.Local && b.Shape.Latest[h.ID] == layout.None && !b.Shape.Undecided.Has(h)
}

// Presence says whether resolving a header found it.
func Presence(locs []layout.Loc) Truth {
	if len(locs) == 0 {
		return False
	}
	if locs[0].State == layout.Known {
		return True
	}
	return Unknown
}

// Start implements Binder.
func (b ShapeBinder) Start(ref *schema.Ref) Operand {
	locs := b.resolve(ref, nil)
	if len(locs) == 0 {
		return lacking[layout.Absent]
	}
	// A header that begins past the capture has an offset, but the bytes up to it are not all there.
	if loc := locs[0]; loc.State != layout.Known || loc.Def == nil && b.Shape.Instances[loc.Instance].Beyond {
		return lacking[layout.Unknown]
	}
	slot, offset := b.Shape.StartSlot(locs[0])
	return Operand{start: &word{slot: int(slot), offset: offset}, Num: func(p *layout.Packet) (uint64, layout.State) { return uint64(int(p.Pos[slot]) + offset), layout.Known }}
}

// Remaining implements Binder.
func (b ShapeBinder) Remaining() Operand {
	return predicted(position(b.Shape.Nodes[b.node].Slot).operand(), b.Shape.Prediction)
}

// Watch implements Binder.
func (ShapeBinder) Watch(f BytesFunc) BytesFunc { return f }
