package layout

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// Header prediction. Most events of a shape are alike in nearly all that rules ask about: the same versions
// and flags, addresses with the same prefix, no gap, no resend, a right CRC. A [Prediction] learns from a sample which
// bits those are. Conditions that are then bound to [Shape.Predicting] take them as constants, so most
// fold away, and the prediction notes each bit that was relied on. Its [Guard] compares just those bits.
// An event that passes the guard gets the same results from the folded conditions as from the general ones.

// region is a part of a packet that can be predicted.
type region uint8

const (
	wireRegion region = iota
	positionRegion
	numberRegion
	stateRegion
	regions
)

// maxPredicted is how many of an event's first bytes are compared.
const maxPredicted = 512

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func (p *Packet) regions() [regions][]byte {
	return [regions][]byte{p.Data[:min(len(p.Data), maxPredicted)], bytesOf(p.Pos), bytesOf(p.Nums), bytesOf(p.States)}
}

// Prediction is what some events of one shape have in common.
type Prediction struct {
	first                *Packet
	values               [regions][]byte // of the first, as far as all the events go
	varies, relied       [regions][]byte // bit masks
	from                 [regions]int    // what lies before belongs to headers that the shape lacks
	passed, reliedChecks uint64          // the checks that all have passed, and those of them that were relied on
}

// NewPrediction starts a sample.
func NewPrediction(p *Packet) *Prediction {
	from, end := p.Shape.suppliedSlots()
	pr := &Prediction{passed: p.Passed, from: [regions]int{numberRegion: 8 * from, stateRegion: from}, first: &Packet{
		Data: slices.Clone(p.Data[:min(len(p.Data), maxPredicted)]), Pos: slices.Clone(p.Pos), Nums: slices.Clone(p.Nums[:end]), States: slices.Clone(p.States[:end]),
	}}
	pr.values = pr.first.regions()
	for r, values := range pr.values {
		pr.varies[r], pr.relied[r] = make([]byte, len(values)), make([]byte, len(values))
	}
	return pr
}

// suppliedSlots returns a range that has the slots of all the supplied headers.
func (s *Shape) suppliedSlots() (from, end int) {
	from = math.MaxInt
	for _, h := range s.family.externs {
		if s.Supplied&h.ExternBit != 0 {
			from, end = min(from, h.FirstSlot), max(end, h.FirstSlot+h.SlotCount)
		}
	}
	return min(from, end), end
}

// Observe adds an event to the sample.
func (pr *Prediction) Observe(p *Packet) {
	pr.passed &= p.Passed
	for r, values := range p.regions() {
		n := min(len(values), len(pr.values[r]))
		pr.values[r] = pr.values[r][:n]
		first, varies, order := pr.values[r], pr.varies[r], binary.NativeEndian
		i := pr.from[r]
		for ; i+8 <= n; i += 8 {
			order.PutUint64(varies[i:], order.Uint64(varies[i:])|(order.Uint64(values[i:])^order.Uint64(first[i:])))
		}
		for ; i < n; i++ {
			varies[i] |= values[i] ^ first[i]
		}
	}
}

// Predicting returns a shape to bind conditions to, which then hold only for events that pass the prediction's guard.
func (s *Shape) Predicting(pr *Prediction) *Shape {
	return &Shape{Tree: s.Tree, Supplied: s.Supplied, Prediction: pr, general: s, checks: s.checks, family: s.family}
}

// General returns the shape without its prediction.
func (s *Shape) General() *Shape {
	if s.general != nil {
		return s.general
	}
	return s
}

// steady reports whether some bytes were the same throughout the sample.
func (pr *Prediction) steady(r region, at, size int) bool {
	return at >= pr.from[r] && at+size <= len(pr.values[r]) && !slices.ContainsFunc(pr.varies[r][at:at+size], func(b byte) bool { return b != 0 })
}

// rely is steady, and has the guard compare those bytes.
func (pr *Prediction) rely(r region, at, size int) bool {
	if !pr.steady(r, at, size) {
		return false
	}
	for i := range size {
		pr.relied[r][at+i] = 0xff
	}
	return true
}

// Position relies on an offset or a length, if it was steady.
func (pr *Prediction) Position(slot int) (int32, bool) {
	if !pr.rely(positionRegion, 4*slot, 4) {
		return 0, false
	}
	return pr.first.Pos[slot], true
}

// State relies on the state of a tracker's field, if it was steady.
func (pr *Prediction) State(slot int) (State, bool) {
	if !pr.rely(stateRegion, slot, 1) {
		return Absent, false
	}
	return pr.first.States[slot], true
}

// Number relies on the value of a tracker's field, if it was steady.
func (pr *Prediction) Number(slot int) (uint64, bool) {
	if !pr.rely(numberRegion, 8*slot, 8) {
		return 0, false
	}
	return pr.first.Nums[slot], true
}

// Passed relies on the checks in a mask, if every event had passed them.
func (pr *Prediction) Passed(mask uint64) bool {
	if pr.passed&mask != mask {
		return false
	}
	pr.reliedChecks |= mask
	return true
}

// Wire returns the eight bytes at an offset from a slot, as a big-endian number, and which of their bits were steady.
func (pr *Prediction) Wire(slot, offset int) (value, steady uint64) {
	if !pr.steady(positionRegion, 4*slot, 4) {
		return 0, 0
	}
	at, values := int(pr.first.Pos[slot])+offset, pr.values[wireRegion]
	for i := 0; i < 8 && at+i < len(values); i++ {
		value |= uint64(values[at+i]) << (56 - 8*i)
		steady |= uint64(^pr.varies[wireRegion][at+i]) << (56 - 8*i)
	}
	return value, steady
}

// RelyOnWire has the guard compare some of the bits that [Prediction.Wire] calls steady.
func (pr *Prediction) RelyOnWire(slot, offset int, mask uint64) {
	start, _ := pr.Position(slot)
	for at := int(start) + offset; mask != 0; at, mask = at+1, mask<<8 {
		pr.relied[wireRegion][at] |= byte(mask >> 56)
	}
}
