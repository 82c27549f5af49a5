package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

var arity = map[string]int{
	"has": 1, "known": 1, "count": 1, "sum": 1, "len": 1, "min": 2, "max": 2, "between": 2, "through": 2, "choose": 3,
	"previous": 1, "seconds": 1, "layers": 2, "any": 2, "all": 2,
}

func (s scope) call(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	f, want := s.Funcs[e.Text], arity[e.Text]
	switch {
	case want > 0:
	case f == nil:
		names := slices.AppendSeq(slices.Collect(maps.Keys(arity)), maps.Keys(s.Funcs))
		return s.undefined(part(e.Span, 0, e.Text), diag.Spelling(e.Text, names), "there is no function %q", e.Text)
	case f.Pair != nil:
		want = 2
	default:
		want = 1
	}
	if e.Text == "layers" && len(e.Args) >= want {
		return s.layers(e)
	}
	if len(e.Args) != want && (e.Text != "choose" || len(e.Args) != 2) {
		return s.fail(e.Span, "", "%s takes %d arguments, not %d", e.Text, want, len(e.Args))
	}
	switch e.Text {
	case "has":
		return s.node(schema.Has, boolType, e.Span, s.expr(e.Args[0], nil))
	case "known":
		return s.node(schema.Known, boolType, e.Span, s.printable(e.Args[0]))
	case "count":
		return s.node(schema.Count, intType(32), e.Span, s.expr(e.Args[0], nil))
	case "sum":
		x := s.integer(e.Args[0], nil)
		t := x.Type.Elem()
		t.Bits, t.Little, t.Enums = 64, false, nil
		return s.node(schema.Sum, t, e.Span, x)
	case "len":
		x := s.operand(e.Args[0], nil)
		if !x.Type.Array {
			x = s.asBytes(x)
		}
		return s.node(schema.Len, intType(32), e.Span, x)
	case "min":
		return s.extreme(schema.Min, e)
	case "max":
		return s.extreme(schema.Max, e)
	case "between":
		return s.node(schema.Between, schema.Type{Kind: schema.Bytes}, e.Span, s.start(e.Args[0]), s.start(e.Args[1]))
	case "through":
		return s.node(schema.Between, schema.Type{Kind: schema.Bytes}, e.Span, s.start(e.Args[0]), s.end(e.Args[1]))
	case "any", "all":
		return s.quantifier(e)
	case "choose":
		return s.choose(e, hint)
	case "seconds":
		return s.seconds(e)
	case "previous":
		return s.previous(e)
	}
	t := schema.Type{Kind: schema.Int, Bits: f.Bits, Signed: f.Signed}
	var x *schema.Expr
	if f.Pair != nil {
		x = s.node(schema.Call, t, e.Span, s.integer(e.Args[0], nil), s.integer(e.Args[1], nil))
	} else {
		x = s.node(schema.Call, t, e.Span, s.bytesValue(e.Args[0]))
	}
	x.Func = f
	return x
}

// RecalledName returns the name by which previous knows an expression: its text, however it is spaced.
func RecalledName(text string) string { return strings.Join(strings.Fields(text), "") }

// previous takes only the type of its argument, which is not read from the event at hand.
func (s scope) previous(e *syntax.Expr) *schema.Expr {
	if s.names == nil {
		return s.fail(e.Span, "", "previous has a meaning only in a script, where changed keeps the value")
	}
	x := s.printable(e.Args[0])
	if x.Type.Kind == schema.Invalid {
		return x
	}
	_, inner, _ := strings.Cut(s.pos(e.Span).Text(), "(")
	name := RecalledName(strings.TrimSuffix(inner, ")"))
	return &schema.Expr{Op: schema.Previous, Type: x.Type.Elem(), Pos: s.pos(e.Span), Bytes: []byte(name), Weight: 1}
}

func (s scope) extreme(op schema.Op, e *syntax.Expr) *schema.Expr {
	first, second := e.Args[0], e.Args[1]
	if isFraction(first) {
		first, second = second, first
	}
	a := s.integer(first, nil)
	return s.arithmetic(op, e.Span, a, s.integer(second, secondsHint(&a.Type)))
}

func (s scope) start(e *syntax.Expr) *schema.Expr { return s.startOf(s.expr(e, nil), e) }

// end is the offset after a field of whole bytes.
func (s scope) end(e *syntax.Expr) *schema.Expr {
	x := s.expr(e, nil)
	start := s.startOf(x, e)
	var size *schema.Expr
	switch t := x.Type; {
	case start.Type.Kind == schema.Invalid:
		return start
	case x.Op == schema.Load && !t.Array && t.Stringlike():
		size = s.node(schema.Len, intType(32), e.Span, s.asBytes(x))
	case x.Op == schema.Load && !t.Array && t.Numeric() && t.Bits%8 == 0:
		size = &schema.Expr{Op: schema.Const, Type: intType(32), Pos: x.Pos, Num: uint64(t.Bits / 8), Weight: 1}
	default:
		return s.fail(e.Span, "", "through must end with one field of whole bytes")
	}
	return s.arithmetic(schema.Add, e.Span, start, size)
}

func (s scope) startOf(x *schema.Expr, e *syntax.Expr) *schema.Expr {
	if x.Type.Kind == schema.Invalid {
		return x
	}
	if x.Ref == nil || x.Ref.Header.Extern || x.Op == schema.Load && x.Ref.Leaf().Computed() {
		return s.fail(e.Span, "", "between needs a header or a field that lies in the packet")
	}
	return &schema.Expr{Op: schema.Start, Type: intType(32), Pos: x.Pos, Ref: x.Ref, Weight: 1}
}

func (s scope) choose(e *syntax.Expr, hint *schema.Type) *schema.Expr {
	cond, a := s.condition(e.Args[0]), s.valueOrTruth(e.Args[1], hint)
	if len(e.Args) == 2 {
		return s.node(schema.Choose, a.Type.Elem(), e.Span, cond, a)
	}
	b := s.valueOrTruth(e.Args[2], hint)
	t, ok := widest(a.Type.Elem(), b.Type.Elem())
	if !ok && a.Type.Kind != schema.Invalid && b.Type.Kind != schema.Invalid {
		return s.fail(e.Span, "", "cannot choose between %s and %s", a.Type, b.Type)
	}
	return s.node(schema.Choose, t, e.Span, cond, a, b)
}

func (s scope) layers(e *syntax.Expr) *schema.Expr {
	h := s.expr(e.Args[0], nil)
	if h.Type.Kind == schema.Invalid {
		return h
	}
	if h.Op != schema.Present || h.Ref.Header.Extern || h.Ref.Index != schema.Every || len(h.Ref.Path) > 0 {
		return s.fail(e.Args[0].Span, "write layers(ip, ip.src)", "layers begins with the name of a header that lies in the packet")
	}
	args := []*schema.Expr{h, s.printable(e.Args[1])}
	t := args[1].Type.Elem()
	for _, arg := range e.Args[2:] {
		x := s.printable(arg)
		wide, ok := widest(t, x.Type.Elem())
		if !ok && t.Kind != schema.Invalid && x.Type.Kind != schema.Invalid {
			return s.fail(e.Span, "", "cannot list %s with %s", t, x.Type)
		}
		args, t = append(args, x), wide
	}
	return s.node(schema.Layers, t, e.Span, args...)
}
