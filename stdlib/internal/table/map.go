package table

import (
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

// Map is a map for large keys that come and go in about the same order. Go's own scatters its entries, so that
// in a large one each step misses the processor's cache. Here they lie in the order of their coming, and only
// a small index is probed, linearly. The zero value is ready for use.
type Map[K comparable, V any] struct {
	index   []slot // a power of two long, and at most half full
	entries []entry[K, V]
	vacant  []uint32 // entries that were deleted
}

type slot struct {
	hash  uint32
	entry uint32 // one more than its place, or 0 if the slot is empty
}

type entry[K comparable, V any] struct {
	key   K
	value V
	used  bool
}

func hashOf[K comparable](key K) uint32 { return uint32(maphash.Comparable(seed, key)) }

// Len counts the entries.
func (m *Map[K, V]) Len() int { return len(m.entries) - len(m.vacant) }

// Get returns the zero value for a key that is not there.
func (m *Map[K, V]) Get(key K) V {
	value, _ := m.get(hashOf(key), key)
	return value
}

// Put returns the value that it replaced, or the zero value.
func (m *Map[K, V]) Put(key K, value V) (replaced V) {
	if 2*m.Len() >= len(m.index) {
		m.reindex(m.Len() + 1)
	}
	hash := hashOf(key)
	i, found := m.find(hash, key)
	if !found {
		m.index[i] = slot{hash, m.newEntry()}
	}
	e := &m.entries[m.index[i].entry-1]
	replaced, *e = e.value, entry[K, V]{key, value, true}
	return replaced
}

// Delete removes a key.
func (m *Map[K, V]) Delete(key K) { m.remove(hashOf(key), key) }

// All yields the entries, which may be deleted meanwhile.
func (m *Map[K, V]) All(yield func(K, V) bool) {
	for i := range m.entries {
		if e := &m.entries[i]; e.used && !yield(e.key, e.value) {
			return
		}
	}
}

// find returns the slot of a key, or else the empty one where it belongs.
func (m *Map[K, V]) find(hash uint32, key K) (i uint32, found bool) {
	if len(m.index) == 0 {
		return 0, false
	}
	mask := uint32(len(m.index) - 1)
	for i = hash & mask; m.index[i].entry != 0; i = (i + 1) & mask {
		if s := m.index[i]; s.hash == hash && m.entries[s.entry-1].key == key {
			return i, true
		}
	}
	return i, false
}

func (m *Map[K, V]) get(hash uint32, key K) (value V, found bool) {
	i, found := m.find(hash, key)
	if found {
		value = m.entries[m.index[i].entry-1].value
	}
	return value, found
}

func (m *Map[K, V]) newEntry() uint32 {
	if last := len(m.vacant) - 1; last >= 0 {
		number := m.vacant[last]
		m.vacant = m.vacant[:last]
		return number
	}
	m.entries = append(m.entries, entry[K, V]{})
	return uint32(len(m.entries))
}

func (m *Map[K, V]) remove(hash uint32, key K) {
	hole, found := m.find(hash, key)
	if !found {
		return
	}
	number := m.index[hole].entry
	m.entries[number-1] = entry[K, V]{}
	m.vacant = append(m.vacant, number)

	// A later slot moves into the hole if the search for it passes there.
	mask := uint32(len(m.index) - 1)
	for i := (hole + 1) & mask; m.index[i].entry != 0; i = (i + 1) & mask {
		if (i-m.index[i].hash)&mask >= (i-hole)&mask {
			m.index[hole], hole = m.index[i], i
		}
	}
	m.index[hole] = slot{}
}

// reindex makes room in the index for so many entries, which must be at least one.
func (m *Map[K, V]) reindex(entries int) {
	old := m.index
	m.index = make([]slot, 2<<bits.Len(uint(entries-1)))
	mask := uint32(len(m.index) - 1)
	for _, s := range old {
		if s.entry == 0 {
			continue
		}
		i := s.hash & mask
		for m.index[i].entry != 0 {
			i = (i + 1) & mask
		}
		m.index[i] = s
	}
}

// clear empties the map, and keeps its room.
func (m *Map[K, V]) clear() {
	clear(m.index)
	clear(m.entries)
	m.entries, m.vacant = m.entries[:0], m.vacant[:0]
}
