package expr

import (
	"bytes"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// First binds a value. Of a repeated field it reads the first instance.
func First(e *schema.Expr, b Binder) Operand { return (&compiler{Binder: b}).value(e) }

func (c *compiler) value(e *schema.Expr) Operand {
	switch e.Op {
	case schema.Const:
		if e.Type.Numeric() {
			return Constant(e.Num)
		}
		return constantBytes(e.Bytes)
	case schema.Load:
		if item := itemFor(e.Ref, c.Binder); item != nil {
			return item.value
		}
		return c.loaded(e, c.field(e.Ref))
	case schema.Remaining:
		return c.Remaining()
	case schema.Start:
		return c.Start(e.Ref)
	case schema.Count:
		return c.count(e.Args[0])
	case schema.Sum:
		return c.sum(e.Args[0])
	case schema.Len:
		return predicted(length(c.whole(e.Args[0])), predictionOf(c.Binder))
	case schema.Element:
		array := c.whole(e.Args[0])
		if array.Fixed {
			return array
		}
		return c.element(array, e.Type, c.value(e.Args[1]))
	case schema.Between:
		return between(c.value(e.Args[0]), c.value(e.Args[1]))
	case schema.Slice:
		return c.slice(e)
	case schema.Number:
		t := &e.Type
		o := c.value(e.Args[0])
		if o.place != nil && !t.Signed && !t.Little && t.Bits == 8*o.size {
			return predicted(word{o.place.slot, o.place.offset, uint(64 - t.Bits), t.Limits().High}.operand(), predictionOf(c.Binder))
		}
		return c.fromBytes(o, func(_ *layout.Packet, data []byte) uint64 { return layout.ReadNumber(data, 0, t) })
	case schema.Choose:
		otherwise := lacking[layout.Absent]
		if len(e.Args) == 3 {
			otherwise = c.value(e.Args[2])
		}
		return choose(Condition(e.Args[0], c.Binder), c.value(e.Args[1]), otherwise)
	case schema.Layers:
		return c.layers(e)
	case schema.Previous:
		return recalled(string(e.Bytes))
	case schema.Call:
		if fn := e.Func; fn.Digest != nil {
			o := c.fromBytes(c.value(e.Args[0]), func(p *layout.Packet, data []byte) uint64 { return p.Digest(fn, data) })
			if b, bound := c.Binder.(ShapeBinder); bound && o.span != nil {
				o.digest, o.span = &digest{fn, *o.span, b.Shape}, nil
			}
			return o
		}
		return c.arithmetic(e)
	}
	if e.Op >= schema.Add && e.Op <= schema.Max {
		return c.arithmetic(e)
	}
	return fromTest(Condition(e, c.Binder))
}

// field binds all the instances of a field as one. Most fields have one at most, which takes no list.
func (c *compiler) field(ref *schema.Ref) Operand {
	b, bound := c.Binder.(ShapeBinder)
	if bound && ref.Header.Extern && b.Present(ref).Is(True) {
		return b.extern(ref.Leaf())
	}
	if bound && !ref.Header.Extern {
		var room [2]layout.Loc
		switch locs := b.resolve(ref, room[:0]); len(locs) {
		case 0:
			return lacking[layout.Absent]
		case 1:
			return b.At(locs[0])
		}
	}
	return c.instances(ref, c.Field(ref))
}

func recalled(name string) Operand {
	return Operand{
		Num: func(p *layout.Packet) (uint64, layout.State) {
			r := p.Recall(name)
			return r.Num, r.State
		},
		Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			r := p.Recall(name)
			return r.Bytes, len(r.Bytes), r.State
		},
	}
}

// loaded gives a field's raw operand the meaning of its type.
func (c *compiler) loaded(e *schema.Expr, o Operand) Operand {
	switch {
	case e.Type.Array:
		return c.elements(e, o)
	case e.Type.Kind == schema.Text && !o.Fixed:
		o.Bytes = upToNUL(c.Watch(o.Bytes))
	}
	return o
}

// whole binds an array as one value, not element by element.
func (c *compiler) whole(e *schema.Expr) Operand {
	if e.Type.Array {
		return c.field(e.Ref)
	}
	return c.value(e)
}

func upToNUL(read BytesFunc) BytesFunc {
	return func(p *layout.Packet) ([]byte, int, layout.State) {
		data, count, state := read(p)
		if state != layout.Known {
			return nil, 0, state
		}
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return data[:end], end, state
		}
		if len(data) < count {
			return nil, 0, layout.Unknown
		}
		return data, count, state
	}
}

func fromTest(t Test) Operand {
	switch {
	case t.Is(Unknown):
		return lacking[layout.Unknown]
	case t.Fixed:
		return Constant(uint64(t.Result))
	}
	eval := t.Eval
	return Operand{test: new(t), Num: func(p *layout.Packet) (uint64, layout.State) {
		truth := eval(p)
		if truth == Unknown {
			return 0, layout.Unknown
		}
		return uint64(truth), layout.Known
	}}
}

// stateOf reads only the state of a value. Bytes that are cut short are unknown.
func stateOf(o Operand, t schema.Type) func(*layout.Packet) layout.State {
	number, read := o.Num, o.Bytes
	if t.Numeric() {
		return func(p *layout.Packet) layout.State {
			_, state := number(p)
			return state
		}
	}
	return func(p *layout.Packet) layout.State {
		data, count, state := read(p)
		if state == layout.Known && len(data) < count {
			return layout.Unknown
		}
		return state
	}
}

func (c *compiler) count(e *schema.Expr) Operand {
	if e.Op == schema.Present {
		return c.Count(e.Ref)
	}
	inner := &compiler{Binder: c.Binder}
	read := stateOf(inner.value(e), e.Type)
	var n uint64
	run := inner.until(func(p *layout.Packet) bool {
		state := read(p)
		n += layout.Bit(state == layout.Known)
		return state == layout.Unknown
	})
	return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		n = 0
		if run(p) {
			return 0, layout.Unknown
		}
		return n, layout.Known
	}}
}

// sum adds up the instances of e that are present.
func (c *compiler) sum(e *schema.Expr) Operand {
	inner := &compiler{Binder: c.Binder}
	read := inner.value(e).Num
	var total uint64
	run := inner.until(func(p *layout.Packet) bool {
		n, state := read(p)
		if state == layout.Known {
			total += n
		}
		return state == layout.Unknown
	})
	return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		total = 0
		if run(p) {
			return 0, layout.Unknown
		}
		return total, layout.Known
	}}
}

// lacks returns the fixed result of an operation whose arguments include one that is never there.
func lacks(args ...Operand) (Operand, bool) {
	allFixed, state := true, layout.Known
	for i := range args {
		if args[i].is(layout.Absent) {
			return lacking[layout.Absent], true
		}
		allFixed, state = allFixed && args[i].Fixed, max(state, args[i].State)
	}
	return lacking[layout.Unknown], allFixed && state == layout.Unknown
}

func length(o Operand) Operand {
	if result, ok := lacks(o); ok {
		return result
	}
	if o.count.kind != noSource {
		return o.count.operand()
	}
	read := o.Bytes
	return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		_, count, state := read(p)
		return uint64(count), state
	}}
}

func between(from, to Operand) Operand {
	if result, ok := lacks(from, to); ok {
		return result
	}
	if from.start != nil && to.start != nil {
		first, last := *from.start, *to.start
		return Operand{span: &[2]word{first, last}, Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			return span(p, uint64(int(p.Pos[first.slot])+first.offset), uint64(int(p.Pos[last.slot])+last.offset))
		}}
	}
	readStart, readEnd := from.Num, to.Num
	return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
		start, startState := readStart(p)
		end, endState := readEnd(p)
		if state := both(startState, endState); state != layout.Known {
			return nil, 0, state
		}
		return span(p, start, end)
	}}
}

func span(p *layout.Packet, start, end uint64) ([]byte, int, layout.State) {
	switch {
	case end < start:
		return nil, 0, layout.Absent
	case end > uint64(len(p.Data)), p.KnownUpTo(int(start), int(end)) < int(end):
		return nil, 0, layout.Unknown
	}
	return p.Data[start:end], int(end - start), layout.Known
}

func (c *compiler) slice(e *schema.Expr) Operand {
	base, offset, size, toEnd := c.value(e.Args[0]), c.value(e.Args[1]), Constant(0), len(e.Args) == 2
	if !toEnd {
		size = c.value(e.Args[2])
	}
	if result, ok := lacks(base, offset, size); ok {
		return result
	}
	fromEnd := e.Args[1].Type.Signed
	var place *word
	if whole := uint64(base.size); base.place != nil && offset.is(layout.Known) && size.is(layout.Known) && !toEnd &&
		offset.Value < whole && size.Value <= whole-offset.Value {
		place = &word{slot: base.place.slot, offset: base.place.offset + int(offset.Value)}
	}
	read, readOffset, readSize := base.Bytes, offset.Num, size.Num
	return Operand{place: place, size: int(size.Value), Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
		data, count, state := read(p)
		start, startState := readOffset(p)
		n, sizeState := readSize(p)
		state = both(state, both(startState, sizeState))
		if state != layout.Known {
			return nil, 0, state
		}
		if fromEnd && int64(start) < 0 {
			start += uint64(count)
		}
		if toEnd {
			n = uint64(count) - start
		}
		if start > uint64(count) || n > uint64(count)-start {
			return nil, 0, layout.Absent
		}
		return data[min(int(start), len(data)):min(int(start+n), len(data))], int(n), state
	}}
}

// fromBytes computes a number from bytes that must all have been captured.
func (c *compiler) fromBytes(o Operand, compute func(*layout.Packet, []byte) uint64) Operand {
	if result, ok := lacks(o); ok {
		return result
	}
	read := c.Watch(o.Bytes)
	return Operand{span: o.span, Num: func(p *layout.Packet) (uint64, layout.State) {
		data, count, state := read(p)
		if state != layout.Known {
			return 0, state
		}
		if len(data) < count {
			return 0, layout.Unknown
		}
		return compute(p, data), state
	}}
}

func choose(cond Test, then, otherwise Operand) Operand {
	unknown := &lacking[layout.Unknown]
	if cond.Fixed {
		return *[...]*Operand{False: &otherwise, True: &then, Unknown: unknown}[cond.Result]
	}
	eval := cond.Eval
	numbers := [...]NumFunc{False: otherwise.Num, True: then.Num, Unknown: unknown.Num}
	reads := [...]BytesFunc{False: otherwise.Bytes, True: then.Bytes, Unknown: unknown.Bytes}
	return Operand{
		Num:   func(p *layout.Packet) (uint64, layout.State) { return numbers[eval(p)](p) },
		Bytes: func(p *layout.Packet) ([]byte, int, layout.State) { return reads[eval(p)](p) },
	}
}
