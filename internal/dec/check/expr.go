package check

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

const (
	maxWeight = 100_000 // stops lets and aliases that double in size at each step
	maxDepth  = 50_000  // stops chains of them before the stack overflows
)

// node builds an operation. It is invalid if an argument is, so that one mistake gives one error.
func (s scope) node(op schema.Op, t schema.Type, span diag.Span, args ...*schema.Expr) *schema.Expr {
	e := &schema.Expr{Op: op, Type: t, Pos: s.pos(span), Args: args, Weight: 1}
	for _, arg := range args {
		if arg.Type.Kind == schema.Invalid {
			return &schema.Expr{Pos: e.Pos}
		}
		e.Weight += arg.Weight
	}
	if e.Weight > maxWeight {
		return s.fail(span, "", "the expression has more than %d parts once its names are expanded", maxWeight)
	}
	return e
}

// expr checks any expression. A header comes back as a test of its presence.
func (s scope) expr(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	switch {
	case s.problems.Full():
		return &schema.Expr{Pos: s.pos(e.Span)}
	case s.depth == maxDepth:
		return s.fail(e.Span, "", "the expression is more than %d levels deep once its names are expanded", maxDepth)
	}
	s.depth++
	x := s.byKind(e, hint)
	s.depth--
	return x
}

func (s scope) byKind(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	switch e.Kind {
	case syntax.Name:
		return s.name(e, hint)
	case syntax.Number:
		return s.literal(e, hint)
	case syntax.String:
		return s.bytesLiteral(e.Span, schema.Text, schema.Pattern{Bytes: []byte(e.Text)})
	case syntax.Hex:
		return s.hex(e)
	case syntax.Address:
		return s.address(e)
	case syntax.Grouping:
		return s.expr(e.Args[0], hint)
	case syntax.Select:
		return s.selectPath(s.expr(e.Args[0], nil), e.Text, e.Span)
	case syntax.Index:
		return s.index(e)
	case syntax.Slice:
		return s.slice(e)
	case syntax.Call:
		return s.call(e, hint)
	case syntax.Prefix:
		return s.prefix(e, hint)
	case syntax.Infix:
		return s.infix(e, hint)
	}
	return s.fail(e.Span, "", `a set must follow "in"`)
}

// condition checks an expression that must be true or false. A nil e gives nil.
func (s scope) condition(e *syntax.Expr) *schema.Expr {
	if e == nil {
		return nil
	}
	for e.Kind == syntax.Grouping {
		e = e.Args[0]
	}
	x := s.expr(e, nil)
	_, isAlias := s.Aliases[e.Text]
	switch {
	case x.Type.Kind == schema.Invalid, x.Op == schema.Present:
		return x
	case isAlias && e.Kind == syntax.Name && strings.Contains(e.Text, "."):
		return s.node(schema.Has, boolType, e.Span, x)
	case x.Type.Kind == schema.Bool && x.Op != schema.Load && x.Op != schema.Element && x.Op != schema.Choose && x.Op != schema.Previous:
		return x
	case x.Type.Numeric() && (x.Type.Bits == 1 || x.Op == schema.BitAnd):
		return s.inRanges(e.Span, x, false, schema.Range{Low: 1, High: ^uint64(0)})
	}
	text := x.Pos.Text()
	return s.fail(e.Span, fmt.Sprintf("compare it with something, or write has(%s)", text), "%s is %s, not true or false", text, x.Type)
}

// valueOrTruth checks a value. A header of one field stands for it, and any other for its presence.
func (s scope) valueOrTruth(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	x := s.standIn(s.expr(e, hint))
	if x.Op == schema.Const && x.Patterns != nil && x.Patterns[0].Care != nil {
		return s.fail(e.Span, "", `a pattern can only follow ==, !=, "in" or "contains"`)
	}
	return x
}

func (s scope) printable(e *syntax.Expr) *schema.Expr { return s.valueOrTruth(e, nil) }

func (s scope) standIn(x *schema.Expr) *schema.Expr {
	if x.Op != schema.Present {
		return x
	}
	if sole := headerOf(x.Ref).Sole(); sole != nil {
		return s.selectField(*x.Ref, sole.Name, x.Pos.Span, x.Pos.Span)
	}
	return x
}

// operand checks a value that an operator works on, which may be a pattern but not a header.
func (s scope) operand(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	return s.notHeader(s.standIn(s.expr(e, hint)))
}

func (s scope) notHeader(x *schema.Expr) *schema.Expr {
	if x.Op != schema.Present {
		return x
	}
	h, hint := headerOf(x.Ref), ""
	if len(h.Fields) > 0 {
		hint = "name a field, such as " + h.Fields[0].FullName()
	}
	return s.fail(x.Pos.Span, hint, "%s is a header, not a value", x.Pos.Text())
}

// integer checks an expression that must be a number. A nil e gives nil.
func (s scope) integer(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	if e == nil {
		return nil
	}
	return s.asNumber(s.notHeader(s.valueOrTruth(e, hint)))
}

// asNumber reads a few bytes as a big-endian number, and refuses other non-numbers.
func (s scope) asNumber(x *schema.Expr) *schema.Expr {
	switch t := x.Type; {
	case t.Numeric(), t.Kind == schema.Invalid:
		return x
	case t.Kind == schema.Bytes && t.Bits > 0 && t.Bits <= 64:
		return s.node(schema.Number, intType(t.Bits), x.Pos.Span, x)
	case t.Kind == schema.Bytes:
		return s.fail(x.Pos.Span, "only a slice of 1 to 8 bytes counts as one", "%s is %s, not a number", x.Pos.Text(), t)
	}
	return s.fail(x.Pos.Span, "", "%s is %s, not a number", x.Pos.Text(), x.Type)
}

func (s scope) bytesValue(e *syntax.Expr) *schema.Expr {
	x := s.valueOrTruth(e, nil)
	if x.Op == schema.Present && x.Ref.Header == s.Frame {
		// As in Wireshark, the frame stands for its captured bytes.
		return s.cut(e.Span, s.frameField("data", e.Span), constant(x.Pos, 0, false), s.frameField("captured", e.Span))
	}
	return s.asBytes(s.notHeader(x))
}

func (s scope) frameField(name string, span diag.Span) *schema.Expr {
	return s.selectField(schema.Ref{Header: s.Frame, Index: schema.Every}, name, span, span)
}

func (s scope) asBytes(x *schema.Expr) *schema.Expr {
	if x.Type.Stringlike() || x.Type.Kind == schema.Invalid {
		return x
	}
	return s.fail(x.Pos.Span, "", "%s is %s, not bytes or text", x.Pos.Text(), x.Type)
}

func (s scope) index(e *syntax.Expr) *schema.Expr {
	base := s.expr(e.Args[0], nil)
	if base.Op == schema.Present && base.Ref.Header == s.Frame {
		base = s.bytesValue(e.Args[0])
	}
	if base.Op == schema.Present {
		leaf, sole := base.Ref.Leaf(), headerOf(base.Ref).Sole()
		unpicked := leaf != nil && leaf.Type.Array && base.Ref.Path[len(base.Ref.Path)-1].Index == schema.Every
		if unpicked || sole == nil || !sole.Type.Array && sole.Type.Kind != schema.Bytes {
			return s.instance(base, e)
		}
		base = s.standIn(base)
	}
	at := s.integer(e.Args[1], nil)
	if base.Type.Array {
		return s.node(schema.Element, base.Type.Elem(), e.Span, base, at)
	}
	return s.cut(e.Span, s.asBytes(base), at, constant(at.Pos, 1, false))
}

func (s scope) slice(e *syntax.Expr) *schema.Expr {
	args := []*schema.Expr{s.bytesValue(e.Args[0])}
	for _, bound := range e.Args[1:] {
		args = append(args, s.integer(bound, nil))
	}
	return s.cut(e.Span, args...)
}

// cut builds a slice from its base, offset and optional length.
func (s scope) cut(span diag.Span, args ...*schema.Expr) *schema.Expr {
	base, offset, t := args[0], args[1], schema.Type{Kind: schema.Bytes}
	if base.Type.Kind == schema.Text {
		t.Kind = schema.Text
	}
	if len(args) == 3 && args[2].Op == schema.Const && args[2].Type.Kind != schema.Invalid {
		if length := args[2].Num; length == 0 || length > maxFixedBytes {
			return s.fail(args[2].Pos.Span, "a slice is [offset:length]", "a slice's length must lie between 1 and %d", maxFixedBytes)
		}
		t.Bits = 8 * int(args[2].Num)
	}
	if size := int64(base.Type.Bits / 8); size > 0 && offset.Op == schema.Const {
		start := int64(offset.Num)
		if start < 0 {
			start += size
		}
		if start < 0 || start > size-int64(t.Bits/8) {
			return s.fail(span, "a slice is [offset:length]", "the slice lies outside the %d bytes of %s", size, base.Pos.Text())
		}
	}
	return s.node(schema.Slice, t, span, args...)
}

func (s scope) prefix(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	switch e.Text {
	case "!":
		return s.node(schema.Not, boolType, e.Span, s.condition(e.Args[0]))
	case "~":
		return s.arithmetic(schema.BitXor, e.Span, s.integer(e.Args[0], hint), constant(s.pos(e.Span), ^uint64(0), false))
	}
	return s.arithmetic(schema.Sub, e.Span, constant(s.pos(e.Span), 0, false), s.integer(e.Args[0], secondsHint(hint)))
}

var arithmeticOps = map[string]schema.Op{
	"+": schema.Add, "-": schema.Sub, "*": schema.Mul, "/": schema.Div, "%": schema.Mod,
	"<<": schema.Shl, ">>": schema.Shr, "&": schema.BitAnd, "|": schema.BitOr, "^": schema.BitXor,
}

func (s scope) infix(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	if op, ok := arithmeticOps[e.Text]; ok {
		if hint != nil && hint.Kind == schema.Duration && !sameUnit(op) {
			hint = nil
		}
		left := s.integer(e.Args[0], hint)
		if len(left.Type.Enums) > 0 || left.Type.Seconds && sameUnit(op) {
			hint = &left.Type
		}
		return s.arithmetic(op, e.Span, left, s.integer(e.Args[1], hint))
	}
	switch e.Text {
	case "&&":
		return s.node(schema.And, boolType, e.Span, s.condition(e.Args[0]), s.condition(e.Args[1]))
	case "||":
		return s.node(schema.Or, boolType, e.Span, s.condition(e.Args[0]), s.condition(e.Args[1]))
	case "..":
		return s.fail(e.Span, "write x in {LOW..HIGH}", "a range must stand in a set")
	case "in", "not in":
		return s.membership(e)
	case "contains", "matches":
		return s.search(e)
	}
	return s.comparison(e)
}
