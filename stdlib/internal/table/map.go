package table

import (
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

// compactMap is a map for large keys that come and go in about the same order. Go's own scatters its entries, so
// that in a large one each step misses the processor's cache. Here they lie in the order of their coming, and only
// a small index is probed, linearly. An entry keeps its number, which is never 0, until it is removed.
type compactMap[K comparable, V any] struct {
	index   []slot // a power of two long, and at most half full
	entries []entry[K, V]
	vacant  []uint32 // entries that were deleted
}

type slot struct {
	hash  uint32
	entry uint32 // its number, or 0 if the slot is empty
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func hashOf[K comparable](key K) uint32 { return uint32(maphash.Comparable(seed, key)) }

func (m *compactMap[K, V]) len() int { return len(m.entries) - len(m.vacant) }

func (m *compactMap[K, V]) at(number uint32) *entry[K, V] { return &m.entries[number-1] }

// numberOf returns 0 for a key that is not there.
func (m *compactMap[K, V]) numberOf(key K) uint32 {
	if m.len() == 0 {
		return 0
	}
	i, _ := m.find(hashOf(key), key)
	return m.index[i].entry
}

func (m *compactMap[K, V]) put(key K, value V) (number uint32, existed bool) {
	if 2*m.len() >= len(m.index) {
		m.reindex(m.len() + 1)
	}
	hash := hashOf(key)
	i, existed := m.find(hash, key)
	if !existed {
		m.index[i] = slot{hash, m.newEntry()}
	}
	number = m.index[i].entry
	*m.at(number) = entry[K, V]{key, value}
	return number, existed
}

// find returns the slot of a key, or else the empty one where it belongs.
func (m *compactMap[K, V]) find(hash uint32, key K) (i uint32, found bool) {
	mask := uint32(len(m.index) - 1)
	for i = hash & mask; m.index[i].entry != 0; i = (i + 1) & mask {
		if s := m.index[i]; s.hash == hash && m.at(s.entry).key == key {
			return i, true
		}
	}
	return i, false
}

func (m *compactMap[K, V]) newEntry() uint32 {
	if last := len(m.vacant) - 1; last >= 0 {
		number := m.vacant[last]
		m.vacant = m.vacant[:last]
		return number
	}
	m.entries = append(m.entries, entry[K, V]{})
	return uint32(len(m.entries))
}

// remove returns the number that the key had, or 0.
func (m *compactMap[K, V]) remove(key K) uint32 {
	if m.len() == 0 {
		return 0
	}
	hole, found := m.find(hashOf(key), key)
	if !found {
		return 0
	}
	number := m.index[hole].entry
	*m.at(number) = entry[K, V]{}
	m.vacant = append(m.vacant, number)

	// A later slot moves into the hole if the search for it passes there.
	mask := uint32(len(m.index) - 1)
	for i := (hole + 1) & mask; m.index[i].entry != 0; i = (i + 1) & mask {
		if (i-m.index[i].hash)&mask >= (i-hole)&mask {
			m.index[hole], hole = m.index[i], i
		}
	}
	m.index[hole] = slot{}
	return number
}

// reindex makes room in the index for so many entries, which must be at least one.
func (m *compactMap[K, V]) reindex(entries int) {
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
