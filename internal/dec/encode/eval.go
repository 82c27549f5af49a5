package encode

import (
	"bytes"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// value is a number, or bytes with their count in num. A truth is 0 or 1.
type value struct {
	state layout.State
	num   uint64
	data  []byte // may be shorter than num says while the frame is not laid out
}

var unknown = value{state: layout.Unknown}

func number(n uint64) value { return value{state: layout.Known, num: n} }

func truth(b bool) value { return number(layout.Bit(b)) }

func bytesValue(data []byte, count int) value { return value{layout.Known, uint64(count), data} }

func (v value) known() bool { return v.state == layout.Known }

func (v value) isFalse() bool { return v.state != layout.Unknown && v.num == 0 }

func (v value) isTrue() bool { return v.known() && v.num != 0 }

// eval computes an expression within a header. What only a decoder can tell, such as `remaining`, is unknown.
func (d *draft) eval(e *schema.Expr, scope *node) value {
	switch e.Op {
	case schema.Const:
		if e.Type.Numeric() {
			return number(e.Num)
		}
		return bytesValue(e.Bytes, len(e.Bytes))
	case schema.Load, schema.Present, schema.Start:
		return d.reference(e, scope)
	case schema.Remaining, schema.Sum, schema.Layers, schema.Some:
		return unknown
	case schema.And, schema.Or:
		return d.connective(e, scope)
	case schema.Count:
		return d.count(e.Args[0], scope)
	}
	a := d.eval(e.Args[0], scope)
	switch {
	case e.Op == schema.Choose && !a.isFalse() && (a.known() || !d.editing):
		// As in a branch, what is not laid out yet gets the fuller answer.
		return d.eval(e.Args[1], scope)
	case a.state == layout.Unknown:
		return unknown
	case e.Op == schema.Has || e.Op == schema.Known:
		return truth(a.known() && (e.Args[0].Op != schema.Present || a.isTrue()))
	case e.Op == schema.Not:
		return truth(a.isFalse())
	case e.Op == schema.Choose && len(e.Args) == 3:
		return d.eval(e.Args[2], scope)
	case e.Op == schema.Choose:
		return value{}
	}
	args := [3]value{a}
	for i := range e.Args {
		if i > 0 {
			args[i] = d.eval(e.Args[i], scope)
		}
		if args[i].state == layout.Absent && e.Op >= schema.Equal {
			return truth(false)
		}
		if !args[i].known() {
			return value{state: args[i].state}
		}
	}
	return d.apply(e, args[0], args[1], args[2])
}

func (d *draft) connective(e *schema.Expr, scope *node) value {
	decisive, result := e.Op == schema.Or, truth(e.Op == schema.And)
	for _, arg := range e.Args {
		if v := d.eval(arg, scope); v.state == layout.Unknown {
			result = unknown
		} else if v.isTrue() == decisive {
			return truth(decisive)
		}
	}
	return result
}

func (d *draft) count(e *schema.Expr, scope *node) value {
	v := d.eval(e, scope)
	switch {
	case v.state == layout.Unknown || e.Type.Array:
		return value{state: max(v.state, layout.Known), num: v.num}
	case e.Op != schema.Present || v.isFalse():
		return truth(v.known() && e.Op != schema.Present)
	case len(e.Ref.Path) > 0:
		return number(uint64(len(d.locate(e.Ref, scope).via.children)))
	}
	return number(uint64(len(d.instances[e.Ref.Header])))
}

// apply computes an operation whose arguments are all known.
func (d *draft) apply(e *schema.Expr, a, b, c value) value {
	t := &e.Args[0].Type
	switch {
	case e.Op == schema.Len:
		return number(a.num)
	case !t.Numeric() || t.Array:
		return d.applyToBytes(e, a, b, c)
	}
	switch e.Op {
	case schema.Between:
		if a.num > b.num || b.num > uint64(len(d.data)) {
			return unknown
		}
		return bytesValue(d.data[a.num:b.num], int(b.num-a.num))
	case schema.Call:
		return number(e.Func.Pair(a.num, b.num))
	case schema.In:
		return truth(slices.ContainsFunc(e.Ranges, func(r schema.Range) bool { return a.num-r.Low <= r.Width() }) != e.Negate)
	case schema.Equal:
		return truth((a.num == b.num) != e.Negate)
	case schema.Less:
		return truth(schema.Below(a.num, t.Signed, b.num, e.Args[1].Type.Signed))
	case schema.AtMost:
		return truth(!schema.Below(b.num, e.Args[1].Type.Signed, a.num, t.Signed))
	}
	if result, ok := schema.Apply(e.Op, a.num, b.num, e.Type.Signed); ok {
		return number(result)
	}
	return unknown
}

func (d *draft) applyToBytes(e *schema.Expr, a, b, c value) value {
	if 8*len(a.data) < int(a.num)*e.Args[0].Type.Unit() {
		return unknown
	}
	switch e.Op {
	case schema.Call:
		return number(e.Func.Digest(a.data))
	case schema.Number:
		return number(layout.ReadNumber(a.data, 0, &e.Type))
	case schema.Element:
		if b.num >= a.num {
			return value{}
		}
		return get(a.data, int(b.num)*e.Type.Bits, e.Type)
	case schema.Slice:
		start, n := b.num, c.num
		if e.Args[1].Type.Signed && int64(start) < 0 {
			start += a.num
		}
		if len(e.Args) == 2 {
			n = a.num - start
		}
		if start > a.num || n > a.num-start {
			return value{}
		}
		return bytesValue(a.data[start:start+n], int(n))
	case schema.Equal:
		return truth(bytes.Equal(a.data, b.data) != e.Negate)
	case schema.Match:
		return truth(slices.ContainsFunc(e.Patterns, func(p schema.Pattern) bool { return len(a.data) == len(p.Bytes) && p.StartsLike(a.data) }) != e.Negate)
	}
	return unknown
}
