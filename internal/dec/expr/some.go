package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// some tests whether a condition holds for one instance of a header, or one element of an array of values.
func some(elements, cond *schema.Expr, b Binder) Test {
	if elements.Op == schema.Present {
		return b.Some(elements.Ref, func(element Binder) Test { return Condition(cond, element) })
	}
	c := &compiler{Binder: b}
	value := c.value(elements)
	if value.Fixed {
		return FixedTest(missing(value.State))
	}
	state, holds := stateOf(value, elements.Type.Elem()), Condition(cond, &itemBinder{b, elements.Ref, value}).Eval
	return c.any(Test{Eval: func(p *layout.Packet) Truth {
		if state := state(p); state != layout.Known {
			return missing(state)
		}
		return holds(p)
	}})
}

// AnyOf joins n results as || does, and asks for none after the first that is true.
func AnyOf(n int, truthAt func(int) Truth) (result Truth) {
	for i := 0; i < n && result != True; i++ {
		if truth := truthAt(i); truth != False {
			result = truth
		}
	}
	return result
}

// Some implements Binder.
func (b ShapeBinder) Some(ref *schema.Ref, bind func(Binder) Test) Test {
	var tests []Test
	for _, loc := range b.resolve(ref, nil) {
		test := FixedTest(Unknown)
		if loc.State == layout.Known {
			inner := b
			inner.element = &layout.Element{Of: ref, Instance: loc.Instance, Outer: b.element}
			test = bind(inner)
		}
		if !test.Is(False) {
			tests = append(tests, test)
		}
	}
	switch len(tests) {
	case 0:
		return FixedTest(False)
	case 1:
		return tests[0]
	}
	return Test{Eval: func(p *layout.Packet) Truth {
		return AnyOf(len(tests), func(i int) Truth { return tests[i].Eval(p) })
	}}
}

// itemBinder makes an array of values stand for the element that a loop has reached.
type itemBinder struct {
	Binder
	array *schema.Ref
	value Operand
}

// Some implements Binder.
func (b *itemBinder) Some(ref *schema.Ref, bind func(Binder) Test) Test {
	return b.Binder.Some(ref, func(element Binder) Test { return bind(&itemBinder{element, b.array, b.value}) })
}

// itemFor returns the binder that has an element for a reference, or nil.
func itemFor(ref *schema.Ref, b Binder) *itemBinder {
	item, _ := b.(*itemBinder)
	if item == nil || ref.Leaf() == item.array.Leaf() && leadsTo(ref, item.array) {
		return item
	}
	return itemFor(ref, item.Binder)
}

// leadsTo reports whether a reference to an array's field is the array's own, or names its header alone.
func leadsTo(ref, array *schema.Ref) bool {
	_, same := ref.Within(array)
	return same || len(ref.Path) == 1 && ref.Index == schema.Every && ref.Side == array.Side
}

func withoutItems(b Binder) Binder {
	if item, ok := b.(*itemBinder); ok {
		return withoutItems(item.Binder)
	}
	return b
}
