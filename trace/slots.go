package trace

import "github.com/ibscript/ibscript/internal/dec"

// What trackers say of an event lies in numbered slots, each with a state and a value. From one event of
// a conversation to its next few of them change, and mostly by a little. So writer and reader both keep
// a table with a row of slots for each of several contexts. A record names its row and the headers
// that were supplied, and lists the changes to that row. Each chunk begins with an empty table.

// contexts is a prime, so that keys which come in steps spread over all rows.
const contexts = 251

// supplied is the slots of some extern headers.
type supplied struct {
	headers []*dec.Header
	strings []*dec.Field // the slots that hold bytes
}

func suppliedBy(program *dec.Program, mask uint64) *supplied {
	s := &supplied{}
	for _, h := range program.Headers() {
		if h.ExternBit&mask == 0 {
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

type slotTable struct {
	nums   [contexts][]uint64
	states [contexts][]dec.State
}

func (t *slotTable) reset() {
	for i := range contexts {
		clear(t.nums[i])
		clear(t.states[i])
	}
}

func (t *slotTable) row(context, slots int) ([]uint64, []dec.State) {
	if t.nums[context] == nil {
		t.nums[context], t.states[context] = make([]uint64, slots), make([]dec.State, slots)
	}
	return t.nums[context], t.states[context]
}

// appendChanges writes how an event differs from a row, and brings the row up to date.
func (t *slotTable) appendChanges(to []byte, context int, p *dec.Packet, s *supplied) []byte {
	to = appendUint(append(to, byte(context)), p.Shape.Supplied)
	rowNums, rowStates := t.row(context, len(p.Nums))
	last := -1
	for _, h := range s.headers {
		from, end := h.FirstSlot, h.FirstSlot+h.SlotCount
		states, nums, oldStates, oldNums := p.States[from:end], p.Nums[from:end], rowStates[from:end], rowNums[from:end]
		for i, state := range states {
			if state == oldStates[i] && (state != dec.Known || nums[i] == oldNums[i]) {
				continue
			}
			to = appendUint(to, uint64(from+i-last)<<2|uint64(state))
			last, oldStates[i] = from+i, state
			if state == dec.Known {
				to = appendInt(to, int64(nums[i]-oldNums[i]))
				oldNums[i] = nums[i]
			}
		}
	}
	return append(to, 0)
}

// applyChanges reads what appendChanges wrote.
func (t *slotTable) applyChanges(from *parser, slots int) (context int, mask uint64) {
	context, mask = int(from.take(1)[0]), from.uint()
	nums, states := t.row(context, slots)
	slot := -1
	for change := from.uint(); change != 0; change = from.uint() {
		slot += int(change >> 2)
		states[slot] = dec.State(change & 3)
		if states[slot] == dec.Known {
			nums[slot] += uint64(from.int64())
		}
	}
	return context, mask
}

// supply gives an event the headers of a row.
func (t *slotTable) supply(p *dec.Packet, context int, s *supplied) {
	for _, h := range s.headers {
		p.Supply(h)
		from, end := h.FirstSlot, h.FirstSlot+h.SlotCount
		copy(p.Nums[from:end], t.nums[context][from:end])
		copy(p.States[from:end], t.states[context][from:end])
	}
}
