package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// compiler compiles one comparison or value. Each repeated field in it adds a loop, whose
// position the field's closure reads; whoever made the compiler then runs the loops.
type compiler struct {
	Binder
	loops []*loop
}

type loop struct {
	key   loopKey
	at    int
	count func(*layout.Packet) int
}

// loopKey makes fields of one header step together, so that a table is compared record by record.
type loopKey struct {
	header    *schema.Header
	side      schema.Side
	instances int
	array     *schema.Field
	layers    *schema.Expr
}

func (c *compiler) loop(key loopKey, count func(*layout.Packet) int) *loop {
	for _, l := range c.loops {
		if l.key == key {
			return l
		}
	}
	c.loops = append(c.loops, &loop{key: key, count: count})
	return c.loops[len(c.loops)-1]
}

// until returns a function that calls body at every position of the loops, until it returns true.
func (c *compiler) until(body func(*layout.Packet) bool) func(*layout.Packet) bool {
	for i := len(c.loops) - 1; i >= 0; i-- {
		l, inner := c.loops[i], body
		body = func(p *layout.Packet) (done bool) {
			for n := l.count(p); l.at < n && !done; l.at++ {
				done = inner(p)
			}
			l.at = 0
			return done
		}
	}
	return body
}

// any returns a test that holds if t holds at any position.
func (c *compiler) any(t Test) Test {
	if len(c.loops) == 0 || t.Is(False) {
		return t
	}
	var result Truth
	run := c.until(func(p *layout.Packet) bool {
		if truth := t.Eval(p); truth != False {
			result = truth
		}
		return result == True
	})
	return Test{Eval: func(p *layout.Packet) Truth {
		result = False
		run(p)
		return result
	}}
}

// instances joins the operands of a field's instances into one.
func (c *compiler) instances(ref *schema.Ref, operands []Operand) Operand {
	switch len(operands) {
	case 0:
		return lacking[layout.Absent]
	case 1:
		if o := operands[0]; o.Nth != nil {
			return o.Nth(&c.loop(loopKey{header: ref.Leaf().Header, side: ref.Side}, o.Instances).at)
		}
		return operands[0]
	}
	return c.inTurn(loopKey{header: ref.Leaf().Header, side: ref.Side, instances: len(operands)}, operands)
}

// inTurn returns an operand that stands for each of several.
func (c *compiler) inTurn(key loopKey, operands []Operand) Operand {
	l := c.loop(key, func(*layout.Packet) int { return len(operands) })
	return Operand{
		Num:   func(p *layout.Packet) (uint64, layout.State) { return operands[l.at].Num(p) },
		Bytes: func(p *layout.Packet) ([]byte, int, layout.State) { return operands[l.at].Bytes(p) },
		Loc:   operands[0].Loc,
	}
}

// layers binds each value within each instance of a header, and leaves out those that are never there.
func (c *compiler) layers(e *schema.Expr) Operand {
	var operands []Operand
	for _, layer := range layersOf(e.Args[0].Ref, c.Binder) {
		for _, arg := range e.Args[1:] {
			if o := First(arg, layer); !o.is(layout.Absent) {
				operands = append(operands, o)
			}
		}
	}
	switch len(operands) {
	case 0:
		return lacking[layout.Absent]
	case 1:
		return operands[0]
	}
	return c.inTurn(loopKey{layers: e}, operands)
}

// layersOf returns a binder for each instance of a header. While a packet is being decoded, there is only the nearest.
func layersOf(header *schema.Ref, b Binder) (layers []Binder) {
	whole, decoded := withoutItems(b).(ShapeBinder)
	if !decoded {
		return []Binder{b}
	}
	all := *header
	all.Index = schema.EveryLayer
	for _, loc := range whole.Shape.Resolve(&all, layout.None, nil) {
		whole.Scope = loc.Instance
		layers = append(layers, whole)
	}
	return layers
}

// elements makes an array stand for each of its elements in turn.
func (c *compiler) elements(e *schema.Expr, array Operand) Operand {
	if array.Fixed {
		return array
	}
	read := array.Bytes
	l := c.loop(loopKey{array: e.Ref.Leaf(), side: e.Ref.Side}, func(p *layout.Packet) int {
		data, count, state := read(p)
		if state != layout.Known {
			return 1
		}
		// One element past the capture is enough to make the result unknown.
		return min(count, len(data)*8/e.Type.Bits+1)
	})
	o := c.element(array, e.Type, Operand{Num: func(*layout.Packet) (uint64, layout.State) { return uint64(l.at), layout.Known }})
	o.Loc = array.Loc
	return o
}

func (c *compiler) element(array Operand, t schema.Type, index Operand) Operand {
	read, readIndex := c.Watch(array.Bytes), index.Num
	find := func(p *layout.Packet) (data []byte, bit int, state layout.State) {
		data, count, state := read(p)
		i, indexState := readIndex(p)
		state = both(state, indexState)
		switch {
		case state != layout.Known:
			return nil, 0, state
		case i >= uint64(count):
			return nil, 0, layout.Absent
		case (int(i)+1)*t.Bits > 8*len(data):
			return nil, 0, layout.Unknown
		}
		return data, int(i) * t.Bits, layout.Known
	}
	if t.Numeric() {
		return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
			data, bit, state := find(p)
			if state != layout.Known {
				return 0, state
			}
			return layout.ReadNumber(data, bit, &t), state
		}}
	}
	return Operand{Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
		data, bit, state := find(p)
		if state != layout.Known {
			return nil, 0, state
		}
		return data[bit/8 : (bit+t.Bits)/8], t.Bits / 8, state
	}}
}
