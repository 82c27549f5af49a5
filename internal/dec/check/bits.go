package check

import (
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// integerBits returns the width of a field that may start at any bit, or 0.
func integerBits(decl *syntax.Field) int {
	name := decl.Type.Text
	switch {
	case decl.Array || decl.Size != nil:
		return 0
	case name == "guid":
		return 64
	case name[0] != 'u' && name[0] != 'i':
		return 0
	}
	bits, _ := strconv.Atoi(name[1:])
	return min(max(bits, 0), 64)
}

// widthOf returns the least bits of members, up to the first field that must start on a byte, and reports whether there is none.
// It reads their text, because headers are declared in any order.
func widthOf(members []*syntax.Member) (bits int, whole bool) {
	for _, m := range members {
		switch {
		case m.If != nil:
			then, thenWhole := widthOf(m.If.Then)
			otherwise, otherwiseWhole := widthOf(m.If.Else)
			if !thenWhole || !otherwiseWhole {
				return bits, false
			}
			bits += min(then, otherwise)
		case m.Field == nil || m.Field.Let != nil:
		case integerBits(m.Field) == 0:
			return bits, false
		default:
			bits += integerBits(m.Field)
		}
	}
	return bits, true
}

// measure notes the width of a header that is all integers, and ends in the middle of a byte.
func measure(h *schema.Header, decl *syntax.Header) {
	bits, whole := widthOf(decl.Members)
	if whole && bits%8 != 0 && !h.Extern {
		h.PackedBits = bits
	}
}

// shareLastByte lets the members that follow an array or a header start in its last byte, if they then end on one.
func (b *block) shareLastByte(decl *syntax.Field, def *schema.Def, following []*syntax.Member) {
	t, count := def.Type, 1
	if def.Step == nil || def.Step.Kind == schema.Run || def.Computed || decl.Size != nil || decl.Until != nil {
		return
	}
	unit := t.Bits
	if t.Header != nil {
		unit = t.Header.PackedBits
	}
	if unit%8 == 0 {
		return
	}
	if t.Array {
		count = b.constantCount(decl.Count)
	}
	taken := count * unit % 8
	if taken == 0 {
		return
	}
	rest, _ := widthOf(following)
	if (taken+rest)%8 == 0 {
		def.Step.Shared, b.phase = 8-taken, taken
	}
}
