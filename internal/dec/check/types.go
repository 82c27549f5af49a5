package check

import (
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// maxFixedBytes bounds a length written as a constant.
const maxFixedBytes = 1 << 24

var namedTypes = map[string]schema.Type{
	"bytes": {Kind: schema.Bytes},
	"rest":  {Kind: schema.Bytes},
	"text":  {Kind: schema.Text},
	"guid":  {Kind: schema.GUID, Bits: 64},
	"gid":   {Kind: schema.GID, Bits: 128},
	"mac":   {Kind: schema.MAC, Bits: 48},
	"ipv4":  {Kind: schema.IPv4, Bits: 32},
	"ipv6":  {Kind: schema.IPv6, Bits: 128},
}

// externTypes have no form on the wire.
var externTypes = map[string]schema.Type{
	"bool":     {Kind: schema.Bool, Bits: 1},
	"duration": {Kind: schema.Duration, Bits: 64, Signed: true},
	"address":  {Kind: schema.Address},
}

// fieldType resolves a field's type, and returns the expression that counts its bytes or elements.
func (s scope) fieldType(decl *syntax.Field) (schema.Type, *syntax.Expr) {
	t := s.baseType(decl.Type)
	if enums := s.enumOf(decl.Enum); t.Kind == schema.Int {
		t.Enums = enums
	} else if enums != nil && t.Kind != schema.Invalid {
		s.fail(decl.Enum.Span, "", "only an integer can have an enum")
	}
	if t.Kind != schema.Bytes && t.Kind != schema.Text {
		t.Array = decl.Array
		if t.Array && t.Kind == schema.Address {
			s.fail(decl.Type.Span, "use ipv4, ipv6 or gid", "the elements of an array must have one size")
		}
		s.constantCount(decl.Count)
		return t, decl.Count
	}
	switch isRest := decl.Type.Text == "rest"; {
	case isRest && decl.Array:
		s.fail(decl.Type.Span, "write bytes[…]", `"rest" takes no length`)
	case !isRest && !decl.Array && !s.header.Extern:
		s.fail(decl.Type.Span, "write "+decl.Type.Text+"[LENGTH], or "+decl.Type.Text+"[] for all that is left", "the length is missing")
	}
	t.Bits = 8 * s.constantCount(decl.Count)
	return t, decl.Count
}

// constantCount returns a count that is a valid constant, and otherwise 0.
func (s scope) constantCount(count *syntax.Expr) int {
	if count == nil || !s.isConstant(count) {
		return 0
	}
	n := s.integer(count, nil).Num
	if n > maxFixedBytes {
		s.fail(count.Span, "", "a constant length must lie between 0 and %d", maxFixedBytes)
		return 0
	}
	return int(n)
}

func (s scope) baseType(word syntax.Word) schema.Type {
	name := word.Text
	if t, ok := namedTypes[name]; ok {
		return t
	}
	if t, ok := externTypes[name]; ok && s.header.Extern {
		return t
	}
	digits, little := strings.CutSuffix(name[1:], "le")
	if width, err := strconv.Atoi(digits); err == nil && (name[0] == 'u' || name[0] == 'i') {
		switch {
		case width < 1 || width > 64:
			s.fail(word.Span, "use bytes[…] for more", "an integer has 1 to 64 bits")
		case little && width%8 != 0:
			s.fail(word.Span, "", "a little-endian integer must be whole bytes")
		default:
			return schema.Type{Kind: schema.Int, Bits: width, Signed: name[0] == 'i', Little: little}
		}
		return schema.Type{}
	}
	switch h := s.HeaderByName[name]; {
	case h == nil:
		candidates := slices.AppendSeq(slices.Collect(maps.Keys(namedTypes)), maps.Keys(s.HeaderByName))
		advice := diag.Spelling(name, append(candidates, "u8", "u16", "u32", "u64", "u16le", "u32le"))
		if s.Enums[name] != nil {
			advice = diag.Advice{Hint: "write u8 as " + name}
		}
		s.undefined(word.Span, advice, "there is no type %q", name)
	case h.Extern || s.header.Extern:
		s.fail(word.Span, "", "an extern header neither holds headers nor lies inside one")
	default:
		return schema.Type{Kind: schema.Nested, Header: h}
	}
	return schema.Type{}
}

func (s scope) enumOf(name syntax.Word) []*schema.Enum {
	if name.Text == "" {
		return nil
	}
	e := s.Enums[name.Text]
	if h := s.HeaderByName[name.Text]; e == nil && h != nil {
		e = s.componentsOf(h)
	}
	if e == nil {
		s.undefined(name.Span, diag.Spelling(name.Text, slices.Collect(maps.Keys(s.Enums))), "there is no enum %q", name.Text)
		return nil
	}
	return []*schema.Enum{e}
}

func enumBits(e *schema.Enum) (width int) {
	for _, m := range e.Members {
		value, _ := e.Lookup(m.Name)
		width = max(width, bits.Len64(value))
	}
	return width
}

// widen makes a field's type cover one more definition.
func (s scope) widen(f *schema.Field, def *schema.Def) {
	if f.Type.Kind == schema.Invalid {
		f.Type = def.Type
		return
	}
	wide, ok := widest(f.Type, def.Type)
	if !ok && def.Type.Kind != schema.Invalid {
		s.fail(def.Pos.Span, "give it another name", "%s is %s here, but %s in another branch", f.Name, def.Type, f.Type)
		return
	}
	f.Type = wide
}

// widest returns a type that holds the values of both.
func widest(a, b schema.Type) (schema.Type, bool) {
	wide := a
	switch {
	case a.Array != b.Array, a.Header != b.Header:
		return a, false
	case a.Array && (a.Bits != b.Bits || a.Kind != b.Kind || a.Little != b.Little || a.Signed != b.Signed):
		return a, false
	case a.Numeric() && b.Numeric():
		wide.Bits, wide.Signed, wide.Little = max(a.Bits, b.Bits), a.Signed || b.Signed, a.Little && b.Little
		if a.Signed != b.Signed {
			wide.Bits = 64
		}
		if a.Kind != b.Kind && b.Kind == schema.Duration {
			wide.Kind = schema.Duration
		} else if a.Kind != b.Kind && a.Kind != schema.Duration {
			wide.Kind = schema.Int
		}
		for _, e := range b.Enums {
			if !slices.Contains(wide.Enums, e) {
				wide.Enums = append(slices.Clip(wide.Enums), e)
			}
		}
		return wide, true
	case a.IsAddress() && b.IsAddress() && a.Kind != b.Kind:
		wide.Kind = schema.Address
	case a.Kind != b.Kind:
		return a, false
	}
	if a.Bits != b.Bits {
		wide.Bits = 0
	}
	return wide, true
}
