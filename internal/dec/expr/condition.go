package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Condition binds a true-or-false expression.
func Condition(e *schema.Expr, b Binder) Test {
	switch e.Op {
	case schema.Const:
		return FixedTest(Truth(e.Num))
	case schema.Present:
		return b.Present(e.Ref)
	case schema.Not:
		return Not(Condition(e.Args[0], b))
	case schema.And, schema.Or:
		decisive := truthOf(e.Op == schema.Or)
		left := Condition(e.Args[0], b)
		if left.Is(decisive) {
			return left
		}
		return junction(decisive, left, Condition(e.Args[1], b))
	case schema.Some:
		return some(e.Args[0], e.Args[1], b)
	case schema.Has:
		return Has(e.Args[0], b)
	case schema.Known:
		if shape, bound := withoutItems(b).(ShapeBinder); bound && shape.Shape.Supposed {
			return And(Has(e.Args[0], b), FixedTest(Unknown))
		}
		if e.Args[0].Op == schema.Present {
			return certain(b.Present(e.Args[0].Ref))
		}
		return stateTest(e.Args[0], b, [...]Truth{layout.Absent: False, layout.Known: True, layout.Unknown: False})
	}
	// Most rules are about headers that a shape does not have.
	if shape, bound := b.(ShapeBinder); bound && e.Args[0].Op == schema.Load && shape.lacksHeader(e.Args[0].Ref) {
		return FixedTest(False)
	}
	c := &compiler{Binder: b}
	test := c.comparison(e, e.Negate)
	if !e.Negate || len(c.loops) == 0 {
		return c.any(test)
	}
	// "All differ" is: one differs, and none is equal.
	equal := c.comparison(e, false)
	return And(Not(c.any(equal)), c.any(test))
}

// certain is false where t is unknown.
func certain(t Test) Test {
	if t.Fixed {
		return FixedTest(truthOf(t.Result == True))
	}
	return Test{Eval: func(p *layout.Packet) Truth { return truthOf(t.Eval(p) == True) }}
}

// Has tests whether a value exists.
func Has(e *schema.Expr, b Binder) Test {
	if e.Op == schema.Present {
		return b.Present(e.Ref)
	}
	return stateTest(e, b, [...]Truth{layout.Absent: False, layout.Known: True, layout.Unknown: Unknown})
}

func stateTest(e *schema.Expr, b Binder, results [3]Truth) Test {
	c := &compiler{Binder: b}
	o := c.value(e)
	switch {
	case o.Fixed:
		return FixedTest(results[o.State])
	case o.source().kind != noSource && o.source().kind != fromTracker, o.place != nil:
		return FixedTest(True)
	}
	if state, ok := predictedState(o, predictionOf(b)); ok && len(c.loops) == 0 {
		return FixedTest(results[state])
	}
	read := stateOf(o, e.Type)
	return c.any(stateCovered(Test{Eval: func(p *layout.Packet) Truth { return results[read(p)] }}, o, results))
}

var negation = [4]Truth{False: True, True: False, Unknown: Unknown}

// Not negates a test. Unknown stays unknown.
func Not(t Test) Test {
	if t.Fixed {
		return FixedTest(negation[t.Result])
	}
	eval := t.Eval
	return Test{Eval: func(p *layout.Packet) Truth { return negation[eval(p)&3] }, notFalse: t.notTrue, notTrue: t.notFalse}
}

// And is false if either test is, and otherwise unknown if either is.
func And(a, b Test) Test { return junction(False, a, b) }

// Or is true if either test is, and otherwise unknown if either is.
func Or(a, b Test) Test { return junction(True, a, b) }

func junction(decisive Truth, a, b Test) Test {
	neutral := negation[decisive]
	switch {
	case a.Is(decisive), b.Is(neutral):
		return a
	case b.Is(decisive), a.Is(neutral), a.Fixed && b.Fixed:
		return b
	}
	first, second := a.Eval, b.Eval
	notFalse, notTrue := narrower(a.notFalse, b.notFalse), union(a.notTrue, b.notTrue)
	if decisive == True {
		notFalse, notTrue = union(a.notFalse, b.notFalse), narrower(a.notTrue, b.notTrue)
	}
	return Test{notFalse: notFalse, notTrue: notTrue, Eval: func(p *layout.Packet) Truth {
		x := first(p)
		if x == decisive {
			return x
		}
		if y := second(p); y != neutral {
			return y
		}
		return x
	}}
}
