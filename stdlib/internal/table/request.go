package table

import "github.com/ibscript/ibscript/internal/event"

// Request is an entry of an [Open] table. Its owner keeps its own state in Value.
type Request[K comparable, V any] struct {
	Value V
	Key   K
	// Opened and Tried are the trace's clock at the first try and at the latest.
	Opened, Tried int64
	Retries       int
	// Cause is 0 while the request is open.
	Cause Cause

	isNewest bool // of its key
	hash     uint32
	chained  *Request[K, V] // the next in its bucket of the index
	cost     int
	group    *Group[K, V]
	links    [orders]link[K, V]
	alarm    event.Alarm
}

// order is one of the chains that a request is in. That of a key is a ring.
type order int

const (
	byAge order = iota
	inGroup
	byKey
	orders
)

type link[K comparable, V any] struct{ previous, next *Request[K, V] }

// Cost adds up what the request was charged.
func (r *Request[K, V]) Cost() int { return r.cost }

// Older returns the open request that was begun just before, or nil.
func (r *Request[K, V]) Older() *Request[K, V] { return r.links[byAge].previous }

// NextInGroup returns the one after it in its group, or nil. Take it before ending the request.
func (r *Request[K, V]) NextInGroup() *Request[K, V] { return r.links[inGroup].next }

// PreviousInGroup returns the one before it in its group, or nil.
func (r *Request[K, V]) PreviousInGroup() *Request[K, V] { return r.links[inGroup].previous }

// OlderSibling returns the next older request with its key, or nil.
func (r *Request[K, V]) OlderSibling() *Request[K, V] {
	older := r.links[byKey].previous
	if older == nil || older.isNewest {
		return nil
	}
	return older
}

// NewerSibling returns the next newer request with its key, or nil.
func (r *Request[K, V]) NewerSibling() *Request[K, V] {
	if r.isNewest {
		return nil
	}
	return r.links[byKey].next
}

// joinSiblings makes a request the newest of its key. The one before it may be nil.
func (r *Request[K, V]) joinSiblings(before *Request[K, V]) {
	r.isNewest = true
	if before == nil {
		r.links[byKey] = link[K, V]{r, r}
		return
	}
	oldest := before.links[byKey].next
	r.links[byKey] = link[K, V]{before, oldest}
	before.links[byKey].next, oldest.links[byKey].previous = r, r
	before.isNewest = false
}

func (r *Request[K, V]) leaveSiblings() {
	at := r.links[byKey]
	at.previous.links[byKey].next, at.next.links[byKey].previous = at.next, at.previous
	if r.isNewest {
		at.previous.isNewest = true
	}
	r.links[byKey], r.isNewest = link[K, V]{}, false
}

// Group is the open requests of one connection or process, in the order of their latest tries.
// The zero value is ready for use.
type Group[K comparable, V any] struct{ list[K, V] }

// Len counts the requests.
func (g *Group[K, V]) Len() int { return g.len }

// First returns the request that has waited longest, or nil.
func (g *Group[K, V]) First() *Request[K, V] { return g.first }

// Last returns the request that was tried last, or nil.
func (g *Group[K, V]) Last() *Request[K, V] { return g.last }

type list[K comparable, V any] struct {
	first, last *Request[K, V]
	len         int
}

func (l *list[K, V]) push(r *Request[K, V], in order) {
	r.links[in] = link[K, V]{previous: l.last}
	if l.last != nil {
		l.last.links[in].next = r
	} else {
		l.first = r
	}
	l.last = r
	l.len++
}

func (l *list[K, V]) remove(r *Request[K, V], in order) {
	at := r.links[in]
	if at.previous != nil {
		at.previous.links[in].next = at.next
	} else {
		l.first = at.next
	}
	if at.next != nil {
		at.next.links[in].previous = at.previous
	} else {
		l.last = at.previous
	}
	r.links[in] = link[K, V]{}
	l.len--
}
