package match

import "math/bits"

// wordTable finds attempts by a key of one word, in a third of the time of a map.
// It is open-addressed and at most half full. Entries leave only in bulk, so it needs no tombstones.
type wordTable struct {
	slots []wordSlot
	shift uint
	count int
}

type wordSlot struct {
	key     uint64
	attempt *attempt
}

// slot returns where a key is, or would go. The table must have slots.
func (t *wordTable) slot(key uint64) *wordSlot {
	for i := key * 0x9e3779b97f4a7c15 >> (t.shift & 63); ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.key == key || s.attempt == nil {
			return s
		}
	}
}

func (t *wordTable) get(key uint64) *attempt {
	if t.count == 0 {
		return nil
	}
	return t.slot(key).attempt
}

// add stores a key that is not there.
func (t *wordTable) add(key uint64, a *attempt) {
	if 2*(t.count+1) > len(t.slots) {
		t.rebuild(max(4, 2*len(t.slots)), func(*attempt) bool { return false })
	}
	*t.slot(key) = wordSlot{key, a}
	t.count++
}

// fill gives an empty table its entries, and reports whether their keys are distinct. It is
// sized first: in the order of another table's slots, keys would pile up in one that grows.
func (t *wordTable) fill(entries []wordSlot) bool {
	if len(entries) > 0 {
		t.rebuild(2<<bits.Len(uint(len(entries))), nil)
	}
	for _, e := range entries {
		if t.get(e.key) != nil {
			return false
		}
		t.add(e.key, e.attempt)
	}
	return true
}

// rebuild moves the entries that are not to be dropped to a table of a size that is a power of two.
func (t *wordTable) rebuild(size int, dropped func(*attempt) bool) {
	old := t.slots
	*t = wordTable{slots: make([]wordSlot, size), shift: uint(65 - bits.Len(uint(size)))}
	for _, s := range old {
		if s.attempt != nil && !dropped(s.attempt) {
			*t.slot(s.key) = s
			t.count++
		}
	}
}
