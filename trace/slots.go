package trace

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec"
)

// What trackers say of an event lies in numbered slots, each with a state and a value. From one event of
// a conversation to its next few of them change, and mostly by a little. So writer and reader both keep
// a table with a row of slots for each of several contexts. A record names its row and the headers
// that were supplied, and lists the changes to that row. Each chunk begins with an empty table.
//
// Slots are compared eight at a time, since a branch for each would be hard to predict. A change is:
//
//	group    its number, counted from 1 and doubled, plus 1 if its states follow
//	states   a byte with a bit for each slot that is known, and one for each that is unknown
//	changed  a bit for each slot whose value follows, as a difference

// contexts is a prime, so that keys which come in steps spread over all rows.
const contexts = 251

const groupSize = 8

// group is up to groupSize slots of one header. Groups are numbered through all the extern headers of a program.
type group struct{ number, first, count int }

// supplied is the slots of some extern headers.
type supplied struct {
	headers []*dec.Header
	strings []*dec.Field // the slots that hold bytes
	groups  []group
}

func suppliedBy(program *dec.Program, mask uint64) *supplied {
	s, number := &supplied{}, 0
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
		s.headers = append(s.headers, h)
		for _, f := range h.Fields {
			if f.Blob != 0 {
				s.strings = append(s.strings, f)
			}
		}
	}
	return s
}

// statesIn returns the states of a group's slots, a byte each, from the lowest.
func (g *group) statesIn(p *dec.Packet) uint64 {
	states := p.States[g.first:]
	if len(states) < groupSize {
		var last [groupSize]dec.State
		copy(last[:], states)
		states = last[:]
	}
	word := binary.LittleEndian.Uint64((*[groupSize]byte)(unsafe.Pointer(&states[0]))[:])
	return word & (^uint64(0) >> (8 * (groupSize - g.count) & 63))
}

// among returns a bit for each state of a word that is [dec.Known] or, in its place, [dec.UnknownValue]. Each of the two is a single bit.
func among(states uint64, wanted dec.State) uint8 {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	return uint8(states / uint64(wanted) & lowBits * gather >> 56)
}

// column is what the rows hold of one group. Only those that are used take room, in memory and in the processor's cache.
type column struct {
	states [contexts]uint64 // the writer has a byte for each, and the reader the two bytes of the record
	nums   [contexts][groupSize]uint64
}

type slotTable struct{ columns []*column }

func (t *slotTable) reset() {
	for _, c := range t.columns {
		if c != nil {
			*c = column{}
		}
	}
}

func (t *slotTable) column(number int) *column {
	if number >= len(t.columns) || t.columns[number] == nil {
		t.addColumn(number)
	}
	return t.columns[number]
}

func (t *slotTable) addColumn(number int) {
	for len(t.columns) <= number {
		t.columns = append(t.columns, nil)
	}
	t.columns[number] = new(column)
}

// appendChanges writes how an event differs from a row, and brings the row up to date.
func (t *slotTable) appendChanges(to []byte, context int, p *dec.Packet, s *supplied) []byte {
	to = appendUint(append(to, byte(context)), p.Shape.Supplied)
	for i := range s.groups {
		g := &s.groups[i]
		c := t.column(g.number)
		states, nums, old := g.statesIn(p), p.Nums[g.first:], &c.nums[context]
		changed := among(states, dec.Known)
		if changed != 0 {
			changed &= differences(nums, old)
		}
		switch {
		case states != c.states[context]:
			c.states[context] = states
			to = append(appendUint(to, uint64(2*g.number+3)), among(states, dec.Known), among(states, dec.UnknownValue))
		case changed != 0:
			to = appendUint(to, uint64(2*g.number+2))
		default:
			continue
		}
		to = append(to, changed)
		for ; changed != 0; changed &= changed - 1 {
			at := bits.TrailingZeros8(changed)
			to = appendInt(to, int64(nums[at]-old[at]))
			old[at] = nums[at]
		}
	}
	return append(to, 0)
}

// differences has a bit for each of the first numbers that is not the old one.
func differences(nums []uint64, old *[groupSize]uint64) uint8 {
	if len(nums) < groupSize {
		return 0xff
	}
	return bit(nums[0] != old[0]) | bit(nums[1] != old[1])<<1 | bit(nums[2] != old[2])<<2 | bit(nums[3] != old[3])<<3 |
		bit(nums[4] != old[4])<<4 | bit(nums[5] != old[5])<<5 | bit(nums[6] != old[6])<<6 | bit(nums[7] != old[7])<<7
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// applyChanges reads what appendChanges wrote.
func (t *slotTable) applyChanges(from *parser) (context int, mask uint64) {
	context, mask = int(from.take(1)[0]), from.uint()
	for change := from.uint(); change != 0; change = from.uint() {
		c := t.column(int(change/2 - 1))
		if change&1 != 0 {
			c.states[context] = uint64(binary.LittleEndian.Uint16(from.take(2)))
		}
		for changed := from.take(1)[0]; changed != 0; changed &= changed - 1 {
			c.nums[context][bits.TrailingZeros8(changed)] += uint64(from.int64())
		}
	}
	return context, mask
}

// supply gives an event the headers of a row.
func (t *slotTable) supply(p *dec.Packet, context int, s *supplied) {
	for _, h := range s.headers {
		p.Supply(h)
	}
	for _, g := range s.groups {
		c := t.column(g.number)
		for i := range g.count {
			known, unknown := dec.State(c.states[context]>>i&1), dec.State(c.states[context]>>(groupSize+i)&1)
			p.Nums[g.first+i], p.States[g.first+i] = c.nums[context][i], known*dec.Known+unknown*dec.UnknownValue
		}
	}
}
