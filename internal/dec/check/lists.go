package check

import (
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// until checks the condition that ends an array, in which a bare name is a field of the element.
func (b *block) until(decl *syntax.Field, def *schema.Def) {
	switch {
	case decl.Until == nil || def.Type.Kind == schema.Invalid:
	case def.Type.Header == nil || !def.Type.Array:
		b.fail(decl.Until.Span, "write NAME HEADER[] until COND", `only an array of headers can have "until"`)
	default:
		b.whenDeclared(func(s scope) {
			element := scope{checker: s.checker, source: s.source, header: def.Type.Header}
			def.Until = s.noted(element.condition(decl.Until))
		})
	}
}

// pad follows a byte string with the reserved bytes that make its length a multiple of a constant.
func (b *block) pad(decl *syntax.Field, def *schema.Def) {
	if decl.Pad == nil || def.Type.Kind == schema.Invalid {
		return
	}
	if def.Type.Kind != schema.Bytes && def.Type.Kind != schema.Text || decl.Count == nil || decl.Size != nil {
		b.fail(decl.Pad.Span, "", `only bytes[LENGTH] or text[LENGTH], with no "size", can have "pad"`)
		return
	}
	if mentionsRemaining(decl.Count) {
		b.fail(decl.Pad.Span, `put the length in a "let" first`, `a padded field's length cannot name "remaining"`)
		return
	}
	unit := uint64(b.constantCount(decl.Pad))
	if unit < 2 || unit&(unit-1) != 0 {
		b.fail(decl.Pad.Span, "write pad 4", `"pad" needs a constant power of two, from 2 up`)
		return
	}
	def.Pad = int(unit)
	padding := &schema.Def{Pos: b.pos(decl.Pad.Span), MaskBit: -1, Type: schema.Type{Kind: schema.Bytes}}
	b.place(&syntax.Field{Name: decl.Name}, padding)
	b.whenDeclared(func(s scope) {
		if def.Count.Type.Kind == schema.Invalid {
			return
		}
		at := decl.Pad.Span
		negated := s.arithmetic(schema.Sub, at, constant(s.pos(at), 0, false), def.Count)
		padding.Count = s.arithmetic(schema.BitAnd, at, negated, constant(s.pos(at), unit-1, false))
	})
}
