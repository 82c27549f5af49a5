// Package table holds the maps in which trackers remember what may be referred to later.
package table

import "cmp"

// DefaultSize is the Size of a table that states none.
const DefaultSize = 1 << 15

// Recent is a map that keeps at least the latest Size entries that were put, and at most twice as many.
// It forgets its older half when the newer is full. The zero value is ready for use.
type Recent[K comparable, V any] struct {
	Size         int
	newer, older Map[K, V]
}

// Get returns the zero value for a key that is not there.
func (r *Recent[K, V]) Get(key K) V {
	hash := hashOf(key)
	value, found := r.newer.get(hash, key)
	if !found {
		value, _ = r.older.get(hash, key)
	}
	return value
}

// Put returns the values that it forgot to make room, if any. They may include a key's earlier one.
func (r *Recent[K, V]) Put(key K, value V) (forgotten []V) {
	if r.newer.Len() >= cmp.Or(r.Size, DefaultSize) {
		forgotten = make([]V, 0, r.older.Len())
		for _, value := range r.older.All {
			forgotten = append(forgotten, value)
		}
		r.older.clear()
		r.older, r.newer = r.newer, r.older
	}
	r.newer.Put(key, value)
	return forgotten
}

// Delete removes a key.
func (r *Recent[K, V]) Delete(key K) {
	hash := hashOf(key)
	r.newer.remove(hash, key)
	r.older.remove(hash, key)
}

// Len counts the entries that All yields.
func (r *Recent[K, V]) Len() int { return r.newer.Len() + r.older.Len() }

// All yields the entries in no fixed order. A key that was put again may come with its earlier value too.
func (r *Recent[K, V]) All(yield func(K, V) bool) {
	for _, half := range [...]*Map[K, V]{&r.older, &r.newer} {
		for key, value := range half.All {
			if !yield(key, value) {
				return
			}
		}
	}
}
