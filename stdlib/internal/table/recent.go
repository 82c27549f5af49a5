// Package table holds the bounded map in which trackers remember what may be referred to later.
package table

import "cmp"

// DefaultSize is the Size of a table that states none.
const DefaultSize = 1 << 15

// Recent is a map that keeps at least the latest Size entries that were put, and at most twice as many.
// It forgets its older half when the newer is full. The zero value is ready for use.
type Recent[K comparable, V any] struct {
	Size         int
	newer, older map[K]V
}

// Get returns the zero value for a key that is not there.
func (r *Recent[K, V]) Get(key K) V {
	if value, ok := r.newer[key]; ok {
		return value
	}
	return r.older[key]
}

// Put returns the entries that it forgot to make room, if any. They may include a key's earlier value.
func (r *Recent[K, V]) Put(key K, value V) (forgotten map[K]V) {
	if r.newer == nil || len(r.newer) >= cmp.Or(r.Size, DefaultSize) {
		forgotten, r.older, r.newer = r.older, r.newer, make(map[K]V, len(r.newer))
	}
	r.newer[key] = value
	return forgotten
}

// Delete removes a key.
func (r *Recent[K, V]) Delete(key K) {
	delete(r.newer, key)
	delete(r.older, key)
}

// Len counts the entries that All yields.
func (r *Recent[K, V]) Len() int { return len(r.newer) + len(r.older) }

// All yields the entries in no fixed order. A key that was put again may come with its earlier value too.
func (r *Recent[K, V]) All(yield func(K, V) bool) {
	for _, half := range [...]map[K]V{r.older, r.newer} {
		for key, value := range half {
			if !yield(key, value) {
				return
			}
		}
	}
}
