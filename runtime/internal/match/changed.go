package match

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// A sample is the values of one event, spelt so that equal values give equal bytes:
//
//	sample = {count {number | length bytes}}    for each expression, and each instance of it

// Change is a match of a Changed pattern. Of a repeated field it holds the first instance.
type Change struct {
	// Previous are absent at a key's first sample.
	Previous, Current []dec.Recalled
	// Frame is that of the previous sample, or 0 if this run saw none.
	Frame int
}

// sampler reads the values of a Changed node.
type sampler struct {
	getters []*dec.Getter
	buffer  []byte
	absent  []dec.Recalled // the values of an empty sample; made at the first match
}

// read returns a sample, which the next call overwrites. It is absent only if every value is.
func (r *sampler) read(p *dec.Packet) ([]byte, dec.State) {
	state := dec.Absent
	r.buffer = r.buffer[:0]
	for _, getter := range r.getters {
		reader := getter.For(p.Shape)
		if !reader.Repeated && reader.Type().Numeric() {
			if number, found := reader.Num(p); found == dec.Known {
				state, r.buffer = max(state, found), binary.AppendUvarint(append(r.buffer, 1), number)
				continue
			}
		}
		values := reader.All(p)
		r.buffer = binary.AppendUvarint(r.buffer, uint64(len(values)))
		for _, value := range values {
			state = max(state, value.State)
			if value.Type.Numeric() {
				r.buffer = binary.AppendUvarint(r.buffer, value.Num)
			} else {
				r.buffer = append(binary.AppendUvarint(r.buffer, uint64(len(value.Bytes))), value.Bytes...)
			}
		}
	}
	return r.buffer, state
}

// unpack reads a sample back, and reports whether it is one. What it lacks is absent.
func (n *node) unpack(sample []byte) (values []dec.Recalled, whole bool) {
	if n.sampler.absent == nil {
		for _, e := range n.Values {
			n.sampler.absent = append(n.sampler.absent, dec.Recalled{Name: dec.RecalledName(e.String())})
		}
	}
	r := &restorer{in: sample}
	values = slices.Clone(n.sampler.absent)
	for at, e := range n.Values {
		for i := range r.upTo(len(sample)) {
			value := dec.Recalled{Name: values[at].Name, State: dec.Known}
			if e.Type().Numeric() {
				value.Num = r.word()
			} else {
				value.Bytes = r.bytes()
			}
			if i == 0 {
				values[at] = value
			}
		}
	}
	return values, !r.broken && len(r.in) == 0
}

func (w *Watcher) feedChanged(n *node, s *state) bool {
	when := n.steps[0]
	a := w.attemptFor(s, when)
	if a == nil {
		return false
	}
	a.touched = w.turn
	found := evidence{frames: n.scratch[:0]}
	held := w.claim(when, &a.first, &found)
	n.scratch = found.frames
	if !held {
		return false
	}
	sample, state := n.sampler.read(w.packet)
	if state != dec.Known {
		w.blind = w.blind || state == dec.UnknownValue
		return false
	}
	matched := n.First
	if a.position > 0 {
		matched = !bytes.Equal(sample, a.sample)
	}
	if matched {
		w.deliver(&a.evidence)
		w.deliver(&found)
	}
	if matched && n == w.root {
		w.change = newChange(n, a, sample)
	}
	w.begin(a)
	a.position, a.deadline, a.tainted = 1, math.MaxInt64, found.tainted
	a.sample = append(a.sample[:0], sample...)
	a.frames = append(a.frames[:0], w.packet.Frame.Number)
	return matched
}

// newChange copies the samples, since a handler may keep them.
func newChange(n *node, a *attempt, sample []byte) *Change {
	c := &Change{}
	c.Previous, _ = n.unpack(slices.Clone(a.sample))
	c.Current, _ = n.unpack(slices.Clone(sample))
	if len(a.frames) > 0 {
		c.Frame = max(a.frames[0], 0)
	}
	return c
}

// Change returns the latest match if the whole pattern is a Changed, and otherwise nil.
func (w *Watcher) Change() *Change { return w.change }

// sampled returns the values that the Changed patterns around a leaf read from its events.
func (n *node) sampled() (values []*dec.Expr) {
	for at := n.parent; at != nil; at = at.parent {
		if at.Kind == Changed {
			values = append(values, at.Values...)
		}
	}
	return values
}

// lacksSample reports whether a leaf is the condition of a Changed, none of whose values a shape has.
func (n *node) lacksSample(s *dec.Shape) bool {
	if n.parent == nil || n.parent.Kind != Changed {
		return false
	}
	return !slices.ContainsFunc(n.parent.Values, func(e *dec.Expr) bool { return !absentIn(e, s) })
}

func absentIn(e *dec.Expr, s *dec.Shape) bool {
	reader := e.Bind(s.General())
	return reader.Fixed && reader.State == dec.Absent
}
