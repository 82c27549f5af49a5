// Package table holds the tables in which trackers remember what may be referred to later.
package table

import "cmp"

// DefaultSize is the Size of a table that states none.
const DefaultSize = 1 << 15

// Recent is a map that keeps the latest Size entries that were put. The zero value is ready for use.
type Recent[K comparable, V any] struct {
	Size    int
	entries compactMap[K, V]
	// ages is a ring through the entries, by their numbers. Number 0 stands between the newest and the oldest.
	ages []age
}

type age struct{ older, newer uint32 }

// Len counts the entries.
func (r *Recent[K, V]) Len() int { return r.entries.len() }

// Get returns the zero value for a key that is not there.
func (r *Recent[K, V]) Get(key K) (value V) {
	if number := r.entries.numberOf(key); number != 0 {
		value = r.entries.at(number).value
	}
	return value
}

// Put returns the value that it forgot to make room, or the zero value.
func (r *Recent[K, V]) Put(key K, value V) (forgotten V) {
	if r.Len() >= cmp.Or(r.Size, DefaultSize) && r.entries.numberOf(key) == 0 {
		oldest := r.entries.at(r.ages[0].newer)
		forgotten = oldest.value
		r.Delete(oldest.key)
	}
	number, existed := r.entries.put(key, value)
	if existed {
		r.unlink(number)
	}
	for len(r.ages) <= int(number) {
		r.ages = append(r.ages, age{})
	}
	newest := r.ages[0].older
	r.ages[number] = age{older: newest}
	r.ages[newest].newer, r.ages[0].older = number, number
	return forgotten
}

// Delete removes a key.
func (r *Recent[K, V]) Delete(key K) {
	if number := r.entries.remove(key); number != 0 {
		r.unlink(number)
	}
}

// All yields the entries, oldest first.
func (r *Recent[K, V]) All(yield func(K, V) bool) {
	if r.Len() == 0 {
		return
	}
	for number := r.ages[0].newer; number != 0; number = r.ages[number].newer {
		if e := r.entries.at(number); !yield(e.key, e.value) {
			return
		}
	}
}

func (r *Recent[K, V]) unlink(number uint32) {
	a := r.ages[number]
	r.ages[a.older].newer, r.ages[a.newer].older = a.newer, a.older
}
