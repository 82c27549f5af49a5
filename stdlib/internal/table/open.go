package table

import "github.com/ibscript/ibscript/internal/event"

// Host is what a table needs of its run. A [event.Feed] is one.
type Host interface {
	Now() int64
	After(delay int64) int64
	Set(*event.Alarm, int64)
	Cancel(*event.Alarm) bool
	Later(func())
	Note(string)
}

// Cause says why a request left its table.
type Cause uint8

// The causes.
const (
	Closed     Cause = iota + 1 // by End
	Expired                     // its wait ran out
	Evicted                     // to keep within a limit
	Unfinished                  // by Finish
)

// Limits bounds a table. A limit of 0 is none. The oldest request within its reach makes room for a new one.
type Limits struct {
	Total, PerKey, PerGroup int
	// Note tells the user of an eviction.
	Note string
}

// Open holds the requests that wait for something, in bounded memory. Several may have one key.
// A response that finds no request is entered like one, and waits for it as long as the skew allows.
//
// A request leaves in two steps, since a tracker may not emit while it looks at a packet. Ended is called at once,
// to note how things stand. Emit is called after the packet, or straight away in an alarm, Flush or Finish.
type Open[K comparable, V any] struct {
	Host   Host
	Limits Limits
	// Skew is how long before its cause a message may be recorded.
	Skew int64
	// Either may be nil.
	Ended, Emit func(*Request[K, V])

	newest      index[K, V]
	all         list[K, V]
	held        int
	ended, free []*Request[K, V]
	flush       func()
	flushing    bool
}

// Len counts the open requests.
func (o *Open[K, V]) Len() int { return o.all.len }

// Held adds up what the open requests were charged.
func (o *Open[K, V]) Held() int { return o.held }

// Oldest returns the request that was begun first, or nil.
func (o *Open[K, V]) Oldest() *Request[K, V] { return o.all.first }

// Last returns the newest request with a key, or nil.
func (o *Open[K, V]) Last(key K) *Request[K, V] { return o.newest.get(key) }

// First returns the oldest request with a key, or nil.
func (o *Open[K, V]) First(key K) *Request[K, V] {
	last := o.Last(key)
	if last == nil {
		return nil
	}
	return last.links[byKey].next
}

// Begin enters a request, after evicting one if a limit is reached. The group may be nil.
// Its Value is zero, or as it was given to Recycle.
func (o *Open[K, V]) Begin(key K, group *Group[K, V]) *Request[K, V] {
	if victim := o.victim(key, group); victim != nil {
		o.Evict(victim)
	}
	r := o.newRequest()
	now := o.Host.Now()
	r.Key, r.Opened, r.Tried, r.group = key, now, now, group
	r.joinSiblings(o.newest.put(r))
	o.all.push(r, byAge)
	if group != nil {
		group.push(r, inGroup)
	}
	return r
}

func (o *Open[K, V]) victim(key K, group *Group[K, V]) *Request[K, V] {
	reaches := func(count, limit int) bool { return limit > 0 && count >= limit }
	switch {
	case reaches(o.Len(), o.Limits.PerKey) && reaches(o.countOf(key), o.Limits.PerKey):
		return o.First(key)
	case group != nil && reaches(group.len, o.Limits.PerGroup):
		return group.first
	case reaches(o.Len(), o.Limits.Total):
		return o.all.first
	}
	return nil
}

func (o *Open[K, V]) countOf(key K) (count int) {
	for r := o.Last(key); r != nil; r = r.OlderSibling() {
		count++
	}
	return count
}

func (o *Open[K, V]) newRequest() *Request[K, V] {
	if last := len(o.free) - 1; last >= 0 {
		r := o.free[last]
		o.free = o.free[:last]
		r.Retries, r.Cause, r.cost = 0, 0, 0
		return r
	}
	return new(Request[K, V])
}

// Retry counts another try, and moves the request to the end of its group.
func (o *Open[K, V]) Retry(r *Request[K, V]) {
	r.Retries++
	r.Tried = o.Host.Now()
	if r.group != nil {
		r.group.remove(r, inGroup)
		r.group.push(r, inGroup)
	}
}

// Charge adds to the bytes that an open request is taken to hold.
func (o *Open[K, V]) Charge(r *Request[K, V], bytes int) {
	r.cost += bytes
	o.held += bytes
}

// Wait makes a request expire after a delay from now, in place of any earlier wait. Without one it never does.
func (o *Open[K, V]) Wait(r *Request[K, V], delay int64) {
	if r.alarm.Ring == nil {
		r.alarm.Ring = func() {
			o.leave(r, Expired)
			o.Flush()
		}
	}
	o.Host.Set(&r.alarm, o.Host.After(delay))
}

// StopWait lets a request stay open for ever.
func (o *Open[K, V]) StopWait(r *Request[K, V]) { o.Host.Cancel(&r.alarm) }

// WithinSkew reports whether what comes now may have been sent before the message that opened an entry.
func (o *Open[K, V]) WithinSkew(r *Request[K, V]) bool { return o.Host.Now()-r.Opened <= o.Skew }

// WaitOutSkew makes an early response expire once its request can no longer come.
func (o *Open[K, V]) WaitOutSkew(r *Request[K, V]) { o.Wait(r, r.Opened-o.Host.Now()+o.Skew+1) }

// End closes an open request.
func (o *Open[K, V]) End(r *Request[K, V]) { o.leaveAndEmitLater(r, Closed) }

// Evict gives up an open request for lack of room, and says so.
func (o *Open[K, V]) Evict(r *Request[K, V]) {
	if o.Limits.Note != "" {
		o.Host.Note(o.Limits.Note)
	}
	o.leaveAndEmitLater(r, Evicted)
}

// Finish ends and emits what is still open, oldest first.
func (o *Open[K, V]) Finish() {
	o.Flush()
	for o.all.first != nil {
		o.leave(o.all.first, Unfinished)
		o.Flush()
	}
}

// Drop takes an open request out, and calls neither Ended nor Emit.
func (o *Open[K, V]) Drop(r *Request[K, V]) {
	o.Host.Cancel(&r.alarm)
	o.held -= r.cost
	r.Cause = Closed
	o.all.remove(r, byAge)
	if r.group != nil {
		r.group.remove(r, inGroup)
	}
	if r.isNewest {
		o.newest.remove(r, r.OlderSibling())
	}
	r.leaveSiblings()
}

func (o *Open[K, V]) leave(r *Request[K, V], cause Cause) {
	o.Drop(r)
	r.Cause = cause
	if o.Emit != nil {
		o.ended = append(o.ended, r)
	}
	if o.Ended != nil {
		o.Ended(r)
	}
}

func (o *Open[K, V]) leaveAndEmitLater(r *Request[K, V], cause Cause) {
	if len(o.ended) == 0 && o.Emit != nil {
		if o.flush == nil {
			o.flush = o.Flush
		}
		o.Host.Later(o.flush)
	}
	o.leave(r, cause)
}

// Flush emits the requests that have ended, in that order.
func (o *Open[K, V]) Flush() {
	if o.flushing {
		return
	}
	o.flushing = true
	for i := 0; i < len(o.ended); i++ { // Emit may end more
		o.Emit(o.ended[i])
	}
	clear(o.ended)
	o.ended, o.flushing = o.ended[:0], false
}

// Recycle offers the memory of a request that has left, and that nothing refers to, for a later one.
// Its Value stays as it is, so that buffers in it can serve again.
func (o *Open[K, V]) Recycle(r *Request[K, V]) { o.free = append(o.free, r) }
