package trace

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec"
)

// What trackers say of an event lies in numbered slots, each with a state and a value. From one event of
// a conversation to its next few of them change, and mostly by a little. So writer and reader both keep
// a table with a row of slots for each of several contexts. A record names its row and the headers
// that were supplied, and lists the changes to that row. Each chunk begins with an empty table.
//
// A change is to a group of slots, and has a bit for each of them in its masks:
//
//	group    its number, counted from 1 and doubled, plus 1 if its states follow
//	states   the masks of the slots that are known, and of those that are unknown
//	changed  the mask of the slots whose values follow, as differences

// contexts is a prime, so that keys which come in steps spread over all rows.
const contexts = 251

const groupSize = 32

// group is up to groupSize slots of one header. Groups are numbered through all the extern headers of a program.
type group struct{ number, first, count int }

// supplied is the slots of some extern headers.
type supplied struct {
	headers []*dec.Header
	strings []*dec.Field // the slots that hold bytes
	groups  []group
	mask    uint64
	// The groups lie in the slots from first up to end.
	first, end int
}

func suppliedBy(program *dec.Program, mask uint64) *supplied {
	s, number := &supplied{mask: mask}, 0
	for _, h := range program.Headers() {
		if h.ExternBit == 0 {
			continue
		}
		wanted := h.ExternBit&mask != 0
		for at := 0; at < h.SlotCount; at += groupSize {
			if wanted {
				s.groups = append(s.groups, group{number, h.FirstSlot + at, min(groupSize, h.SlotCount-at)})
			}
			number++
		}
		if !wanted {
			continue
		}
		if s.headers == nil {
			s.first = h.FirstSlot
		}
		s.headers, s.first, s.end = append(s.headers, h), min(s.first, h.FirstSlot), max(s.end, h.FirstSlot+h.SlotCount)
		for _, f := range h.Fields {
			if f.Blob != 0 {
				s.strings = append(s.strings, f)
			}
		}
	}
	return s
}

// slots is the values and states of an event, from [supplied.first] on.
type slots struct {
	nums   []uint64
	states []dec.State
}

func (s *supplied) of(p *dec.Packet) slots {
	return slots{p.Nums[s.first:s.end], p.States[s.first:s.end]}
}

// row is what a context holds of one group.
type row struct {
	chunk          int // it is empty in any other
	known, unknown uint32
	states         [groupSize]dec.State
	nums           [groupSize]uint64
}

// slotTable has rows only for the groups that are used.
type slotTable struct {
	groups []*[contexts]row
	chunk  int
	wanted []uint32 // see [wants.slots]
	// edits counts how often a reader has changed a context's wanted slots.
	edits [contexts]int
}

func (t *slotTable) reset() { t.chunk++ }

func (t *slotTable) row(group, context int) *row {
	for len(t.groups) <= group {
		t.groups = append(t.groups, nil)
	}
	if t.groups[group] == nil {
		t.groups[group] = new([contexts]row)
	}
	r := &t.groups[group][context]
	if r.chunk != t.chunk {
		*r = row{chunk: t.chunk}
	}
	return r
}

// appendChanges writes how an event differs from a row, and brings the row up to date.
func (t *slotTable) appendChanges(to []byte, context int, event slots, s *supplied) []byte {
	to = appendUint(append(to, byte(context)), s.mask)
	for _, g := range s.groups {
		first := g.first - s.first
		r, nums := t.row(g.number, context), event.nums[first:first+g.count]
		restated := r.takeStates(event.states[first : first+g.count])
		changed := r.differences(nums)
		switch {
		case restated:
			to = appendUint(appendUint(appendUint(to, uint64(2*g.number+3)), uint64(r.known)), uint64(r.unknown))
		case changed != 0:
			to = appendUint(to, uint64(2*g.number+2))
		default:
			continue
		}
		to = appendUint(to, uint64(changed))
		for ; changed != 0; changed &= changed - 1 {
			at := bits.TrailingZeros32(changed) % groupSize
			to = appendInt(to, int64(nums[at]-r.nums[at]))
			r.nums[at] = nums[at]
		}
	}
	return append(to, 0)
}

// takeStates reports whether they are other than the row's were.
func (r *row) takeStates(states []dec.State) bool {
	if bytes.Equal(bytesOf(states), bytesOf(r.states[:len(states)])) {
		return false
	}
	copy(r.states[:], states)
	r.known, r.unknown = 0, 0
	for at := 0; at < len(states); at += 8 {
		eight := binary.LittleEndian.Uint64(bytesOf(r.states[at:]))
		r.known |= among(eight, dec.Known) << at
		r.unknown |= among(eight, dec.UnknownValue) << at
	}
	return true
}

func bytesOf(states []dec.State) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(states))), len(states))
}

// among returns a bit for each of eight states that is the wanted one, which must be a single bit.
func among(eight uint64, wanted dec.State) uint32 {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	return uint32((eight / uint64(wanted) & lowBits) * gather >> 56)
}

// differences returns the mask of the known values that are not the row's. A branch for each would be hard to predict.
func (r *row) differences(nums []uint64) (changed uint32) {
	for left := r.known; left != 0; left &= left - 1 {
		at, mark := bits.TrailingZeros32(left)%groupSize, left&-left
		if nums[at] == r.nums[at] {
			mark = 0
		}
		changed |= mark
	}
	return changed
}

// wantedOf returns the mask of a group's slots that a reader keeps up with.
func (t *slotTable) wantedOf(group int) uint32 {
	if t.wanted == nil {
		return math.MaxUint32
	}
	return t.wanted[group]
}

// applyChanges reads what appendChanges wrote.
func (t *slotTable) applyChanges(from *parser) (context int, mask uint64) {
	data := *from
	context = int(data[0])
	mask, at := uintAt(data, 1)
	for data[at] != 0 {
		var change, known, unknown, changed, difference uint64
		change, at = uintAt(data, at)
		if change&1 != 0 {
			known, at = uintAt(data, at)
			unknown, at = uintAt(data, at)
		}
		changed, at = uintAt(data, at)
		if wanted := uint64(t.wantedOf(int(change/2 - 1))); wanted != 0 && (change&1 != 0 || changed&wanted != 0) {
			r := t.row(int(change/2-1), context)
			edited := changed
			if change&1 != 0 {
				edited |= (known ^ uint64(r.known)) | (unknown ^ uint64(r.unknown))
				r.known, r.unknown = uint32(known), uint32(unknown)
			}
			if edited&wanted != 0 {
				t.edits[context]++
			}
			for ; changed&wanted != 0; changed &= changed - 1 {
				difference, at = uintAt(data, at)
				r.nums[bits.TrailingZeros64(changed)%groupSize] += uint64(signed(difference))
			}
		}
		if changed != 0 {
			at = skipNumbers(data, at, bits.OnesCount64(changed))
		}
	}
	*from = data[at+1:]
	return context, mask
}

// supply gives an event the headers of a row. Slots that are not wanted are absent.
func (t *slotTable) supply(p *dec.Packet, context int, s *supplied) {
	for _, h := range s.headers {
		p.Supply(h)
	}
	t.fill(p, context, s)
}

// fill gives a row's wanted slots to an event in which they are absent.
func (t *slotTable) fill(p *dec.Packet, context int, s *supplied) {
	for _, g := range s.groups {
		r := t.row(g.number, context)
		for left := (r.known | r.unknown) & t.wantedOf(g.number); left != 0; left &= left - 1 {
			i := bits.TrailingZeros32(left) % groupSize
			p.Nums[g.first+i], p.States[g.first+i] = r.nums[i], dec.UnknownValue
			if r.known>>i&1 != 0 {
				p.States[g.first+i] = dec.Known
			}
		}
	}
}
