package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

const (
	maxWeight     = 2000 // a larger condition is not analysed
	enumeratedMax = 8    // arithmetic on a field of this many bits is tried for each value
)

// logic finds the packets for which a condition holds.
type logic struct {
	*layouts
	scope *schema.Header // the header in which the condition stands, if any
}

// CanHold reports false only for a condition that is proved never to hold.
func CanHold(sch *schema.Schema, cond *schema.Expr) bool {
	return len(logic{layouts: newLayouts(sch)}.assume(anything, cond, true)) > 0
}

// assume keeps the packets for which e has the given truth. A nil e is true.
func (l logic) assume(c cases, e *schema.Expr, truth bool) cases {
	switch {
	case len(c) == 0, e == nil && !truth:
		return nil
	case e == nil:
		return c
	case e.Weight > maxWeight:
		return c.blurred()
	}
	switch e.Op {
	case schema.Not:
		return l.assume(c, e.Args[0], !truth)
	case schema.And, schema.Or:
		if (e.Op == schema.And) == truth {
			return l.assume(l.assume(c, e.Args[0], truth), e.Args[1], truth)
		}
		return l.assume(c, e.Args[0], truth).or(l.assume(c, e.Args[1], truth))
	case schema.Present:
		if l.single(e.Ref) {
			// Which headers can occur together is not worked out.
			return c.narrow(refKey(e.Ref), truthValue(truth)).blurred()
		}
	case schema.In:
		allowed := numbers(e.Ranges...)
		if e.Negate {
			allowed = allowed.not()
			allowed.absent = false
		}
		if !truth {
			allowed = allowed.not()
		}
		return l.restrict(c, e.Args[0], allowed)
	}
	if value, ok := l.compute(e, nil, 0); ok {
		if (value != 0) != truth {
			return nil
		}
		return c
	}
	if !l.stable(e) {
		return c.blurred()
	}
	if input := l.soleInput(e); input != nil {
		if inputs, ok := l.solve(e, input, values{truthValue(truth).ranges, !truth}); ok {
			return l.restrict(c, input, inputs)
		}
	}
	return c.narrow(exprKey(e), truthValue(truth)).blurred()
}

// restrict keeps the packets in which a number has one of the allowed values.
func (l logic) restrict(c cases, e *schema.Expr, allowed values) cases {
	if e.Op == schema.Const {
		if !allowed.has(e.Num) {
			return nil
		}
		return c
	}
	allowed = allowed.and(values{numbers(e.Type.Limits()).ranges, !l.alwaysThere(e)})
	switch {
	case allowed.empty():
		return nil
	case !l.stable(e):
		return c.blurred()
	case e.Op == schema.Load:
		return l.restrictField(c, e, allowed)
	}
	if input := l.soleInput(e); input != nil {
		if inputs, ok := l.solve(e, input, allowed); ok {
			return l.restrict(c, input, inputs)
		}
	}
	if slices.Contains(tests, e.Op) && !allowed.absent {
		var out cases
		for n := range uint64(2) {
			if allowed.has(n) {
				out = out.or(l.assume(c, e, n == 1))
			}
		}
		return out
	}
	return c.narrow(exprKey(e), allowed).blurred()
}

var tests = []schema.Op{schema.In, schema.Not, schema.And, schema.Or}

func (l logic) restrictField(c cases, e *schema.Expr, allowed values) cases {
	if !allowed.absent {
		c = c.narrow(refKey(e.Ref.Owner()), yes)
	}
	c = c.narrow(exprKey(e), allowed)
	let, f := l.definition(e), e.Ref.Leaf()
	switch {
	case let == nil && f.Computed():
		return c.blurred()
	case let == nil:
		return c
	}
	computed := logic{l.layouts, f.Header}.restrict(c, let, allowed)
	if !allowed.absent || e.Ref.Local && defines(f.Header.Body, f) {
		return computed
	}
	return computed.or(c.narrow(exprKey(e), values{absent: true}).blurred())
}

// alwaysThere reports whether e cannot be absent.
func (l logic) alwaysThere(e *schema.Expr) bool {
	if e.Op != schema.Load {
		return slices.Contains(tests, e.Op)
	}
	f := e.Ref.Leaf()
	if !e.Ref.Local || len(e.Ref.Path) > 1 || f.Header.Extern || f.Defs[0].MaskBit >= 0 || f.Type.Array {
		return false
	}
	let := l.definition(e)
	return defines(f.Header.Body, f) && (!f.Computed() || let != nil && l.alwaysThere(let))
}

// definition returns the expression that a read of a let stands for, if there is just one.
func (l logic) definition(e *schema.Expr) *schema.Expr {
	if ref := e.Ref; e.Op == schema.Load && len(ref.Path) == 1 && ref.Side == schema.Either && ref.Index == schema.Every && len(ref.Leaf().Defs) == 1 {
		return ref.Leaf().Defs[0].Let
	}
	return nil
}

// single reports whether a reference has at most one value. Two tests of a repeated one may both hold.
func (l logic) single(ref *schema.Ref) bool {
	if !ref.Local && ref.Header != l.scope && l.repeated.Has(ref.Header) {
		return false
	}
	return !slices.ContainsFunc(ref.Path, func(s schema.PathStep) bool { return s.Field.Type.Array && s.Index == schema.Every })
}

// stable reports whether e has the same one value wherever it is written.
func (l logic) stable(e *schema.Expr) bool {
	stable := true
	e.Visit(func(e *schema.Expr) {
		stable = stable && e.Op != schema.Remaining && e.Op != schema.Layers && e.Op != schema.Some && (e.Ref == nil || l.single(e.Ref))
	})
	return stable
}

// soleInput returns the one small field that e is computed from, or nil.
func (l logic) soleInput(e *schema.Expr) (input *schema.Expr) {
	several := false
	e.Visit(func(e *schema.Expr) {
		if e.Op == schema.Load {
			several = several || input != nil && exprKey(input) != exprKey(e)
			input = e
		}
	})
	if several || input == nil || !input.Type.Numeric() || input.Type.Signed || input.Type.Bits > enumeratedMax {
		return nil
	}
	return input
}

// solve returns the values of input for which e has an allowed value.
func (l logic) solve(e, input *schema.Expr, allowed values) (inputs values, ok bool) {
	// A test of an absent field is false, where arithmetic on it is absent.
	inputs.absent = allowed.absent || slices.ContainsFunc(tests, e.Mentions)
	for n := range uint64(1) << input.Type.Bits {
		value, ok := l.compute(e, input, n)
		if !ok {
			return values{}, false
		}
		if allowed.has(value) {
			inputs.ranges = append(inputs.ranges, schema.Range{Low: n, High: n})
		}
	}
	return inputs, true
}

// compute evaluates e where every field is the input, which has the given value.
func (l logic) compute(e, input *schema.Expr, value uint64) (uint64, bool) {
	return evaluate(e, func(leaf *schema.Expr) (uint64, bool) { return value, input != nil && leaf.Op == schema.Load })
}

// evaluate computes a number, and asks leaf for whatever depends on the packet.
func evaluate(e *schema.Expr, leaf func(*schema.Expr) (uint64, bool)) (uint64, bool) {
	switch {
	case e == nil || !e.Type.Numeric():
		return 0, false
	case e.Op == schema.Const:
		return e.Num, true
	case e.Op == schema.Choose:
		truth, ok := evaluate(e.Args[0], leaf)
		if arm := 2 - int(min(truth, 1)); ok && arm < len(e.Args) {
			return evaluate(e.Args[arm], leaf)
		}
		return 0, false
	case e.Op == schema.In:
		a, ok := evaluate(e.Args[0], leaf)
		return layout.Bit(numbers(e.Ranges...).has(a) != e.Negate), ok
	case e.Op < schema.Add || e.Op > schema.AtMost:
		return leaf(e)
	}
	a, aOK := evaluate(e.Args[0], leaf)
	b, bOK := evaluate(e.Args[1], leaf)
	aSigned, bSigned := e.Args[0].Type.Signed, e.Args[1].Type.Signed
	below, above := schema.Below(a, aSigned, b, bSigned), schema.Below(b, bSigned, a, aSigned)
	switch {
	case !aOK || !bOK:
		return 0, false
	case e.Op == schema.Equal:
		return layout.Bit((below || above) == e.Negate), true
	case e.Op == schema.Less:
		return layout.Bit(below), true
	case e.Op == schema.AtMost:
		return layout.Bit(!above), true
	}
	return schema.Apply(e.Op, a, b, e.Type.Signed)
}

func refKey(ref *schema.Ref) string {
	key := fmt.Sprint(ref.Side, " ", ref.Header.Name, ref.Index)
	for _, step := range ref.Path {
		key += fmt.Sprint(".", step.Field.Name, step.Index)
	}
	return key
}

// exprKey is the same for expressions that are built alike.
func exprKey(e *schema.Expr) string {
	var key strings.Builder
	e.Visit(func(e *schema.Expr) {
		if e.Ref != nil {
			key.WriteString(refKey(e.Ref))
		}
		fmt.Fprintf(&key, "(%d %d %d %x %v %v %v %p %p)", e.Op, len(e.Args), e.Num, e.Bytes, e.Ranges, e.Patterns, e.Negate, e.Func, e.Regexp)
	})
	return key.String()
}
