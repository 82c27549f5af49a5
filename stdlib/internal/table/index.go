package table

// index finds the newest request of each key. It chains the requests themselves, so that a key
// is stored only once, and is hashed only when its request comes.
type index[K comparable, V any] struct {
	buckets []*Request[K, V] // a power of two of them, and no fewer than the keys
	keys    int
}

func (x *index[K, V]) get(key K) *Request[K, V] {
	if x.keys == 0 {
		return nil
	}
	return *x.find(hashOf(key), &key)
}

func (x *index[K, V]) bucket(hash uint32) **Request[K, V] {
	return &x.buckets[hash&uint32(len(x.buckets)-1)]
}

// find returns the pointer to a key's request, or else the nil that ends its chain.
func (x *index[K, V]) find(hash uint32, key *K) **Request[K, V] {
	at := x.bucket(hash)
	for *at != nil && ((*at).hash != hash || (*at).Key != *key) {
		at = &(*at).chained
	}
	return at
}

// put returns the request that had the key so far, or nil.
func (x *index[K, V]) put(r *Request[K, V]) (replaced *Request[K, V]) {
	if x.keys == len(x.buckets) {
		x.grow()
	}
	r.hash = hashOf(r.Key)
	at := x.find(r.hash, &r.Key)
	replaced, *at = *at, r
	if replaced == nil {
		x.keys++
	} else {
		r.chained, replaced.chained = replaced.chained, nil
	}
	return replaced
}

// remove gives a request's place to its heir, which has the same key or is nil.
func (x *index[K, V]) remove(r, heir *Request[K, V]) {
	at := x.bucket(r.hash)
	for *at != r {
		at = &(*at).chained
	}
	if heir == nil {
		*at = r.chained
		x.keys--
	} else {
		*at, heir.chained = heir, r.chained
	}
	r.chained = nil
}

func (x *index[K, V]) grow() {
	const leastBuckets = 16
	old := x.buckets
	x.buckets = make([]*Request[K, V], max(leastBuckets, 2*len(old)))
	for _, r := range old {
		for r != nil {
			next, at := r.chained, x.bucket(r.hash)
			r.chained, *at = *at, r
			r = next
		}
	}
}
