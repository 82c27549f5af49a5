package trace

import (
	"container/list"
	"sync"
)

// cacheBytes bounds the decoded chunks of all open traces together.
const cacheBytes = 48 << 20

// cache holds the chunks that were used last.
var cache = struct {
	sync.Mutex
	byKey map[any]*list.Element
	order list.List // of cacheEntry, the latest first
	size  int
}{byKey: map[any]*list.Element{}}

type cacheEntry struct {
	key, value any
	size       int
}

// cached returns what load makes of a chunk, with its size in bytes. Nobody may change the value.
func cached[K comparable, V any](key K, load func() (V, int, error)) (V, error) {
	cache.Lock()
	known := cache.byKey[key]
	if known != nil {
		cache.order.MoveToFront(known)
		defer cache.Unlock()
		return known.Value.(cacheEntry).value.(V), nil
	}
	cache.Unlock()

	value, size, err := load()
	if err != nil {
		return value, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.byKey[key] == nil {
		cache.byKey[key] = cache.order.PushFront(cacheEntry{key, value, size})
		cache.size += size
	}
	for cache.size > cacheBytes {
		oldest := cache.order.Remove(cache.order.Back()).(cacheEntry)
		delete(cache.byKey, oldest.key)
		cache.size -= oldest.size
	}
	return value, nil
}
