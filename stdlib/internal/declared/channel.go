package declared

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/table"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// channel is one connection of a declared protocol.
type channel struct {
	*tracker
	protocol  *protocol
	number    uint64
	conn      *transport.Conn
	memory    *transport.Memory
	initiator int  // its conn.direction
	connected bool // it has been followed from its handshake
	closed    bool

	heard   [2]bool       // by end
	waiting [2][]*reading // by end
	alarm   event.Alarm

	credit   credit
	open     table.Group[taskKey, task]
	byKey    map[uint32]*holders
	suspects []*task  // stray events, which wait for the initiator's next message to show any gap before it
	aborted  []uint64 // tags that were given up, and may yet be answered
	recent   recentBuffers
	// reads are those that wait for their responses. The zero fetch is one that has no place yet.
	reads map[*transport.Message]fetch

	requests, targetMessages, strays, expiries, unreadable, dropsBefore int
	// gapTime is when the count of gaps was first found to be gapsNoted.
	gapsNoted int
	gapTime   int64
}

func taskOf(e *entry) *task {
	if e == nil {
		return nil
	}
	return &e.Value
}

// find returns the oldest open request with a tag, or nil.
func (c *channel) find(tag uint64) *task { return taskOf(c.tasks.First(taskKey{c.number, tag})) }

// eachOpen yields the open requests, oldest first. The one at hand may be finished.
func (c *channel) eachOpen(yield func(*task) bool) {
	for e := c.open.First(); e != nil; {
		next := e.NextInGroup()
		if !yield(&e.Value) {
			return
		}
		e = next
	}
}

func (c *channel) take(end int, r *reading) {
	if end == initiatorEnd {
		c.releaseSuspects()
		c.credit.confirm(r)
	} else {
		c.targetMessages++
		c.credit.grant(r)
	}
	c.credit.learn(r)
	switch {
	case r.isRequest():
		c.request(r)
		return // its task keeps it
	case r.isResponse():
		c.respond(r)
	case r.known.has(isPart):
		c.addPart(r)
	case r.Op != transport.Send:
		c.transfer(r.Message)
	}
	c.release(r)
}

func (c *channel) request(r *reading) {
	tag := r.values[key]
	reused, doubt := c.reuse(tag)
	e := c.tasks.Begin(taskKey{c.number, tag}, &c.open)
	t := &e.Value
	c.begin(t, r.kind(), r.Message)
	c.requests++
	t.entry, t.request, t.tag, t.serial, t.depth = e, r, tag, c.requests, c.open.Len()-1
	if reused.frame != 0 {
		// What blurs the older request's end also blurs this reuse.
		t.reusedFrame, t.since, t.doubt, t.sharesTag = reused.frame, reused.since, doubt, doubt == noDoubt
	}
	if !r.known.has(creditFree) {
		t.credit, t.creditKnown = c.creditFor(r)
		c.credit.count--
		c.credit.charged++
	}
	if len(c.aborted) > 0 {
		c.aborted = slices.DeleteFunc(c.aborted, func(other uint64) bool { return other == tag })
	}
	if t.kind == management {
		c.manage(t)
	}
	c.offer(t)
	if r.known.has(expiry) && !r.known.has(endless) {
		c.tasks.Wait(e, max(0, int64(r.values[expiry])))
	}
}

// earlierUse is a request whose tag is used again.
type earlierUse struct {
	frame int
	since counts
}

// reuse looks for an open request with a new one's tag. It ends that one, if there is a reason why it may be over.
func (c *channel) reuse(tag uint64) (earlierUse, doubt) {
	older := c.find(tag)
	if older == nil {
		return earlierUse{}, noDoubt
	}
	use, doubt := earlierUse{older.first.First.Number, older.since}, c.mayHaveEnded(older)
	if doubt != noDoubt {
		c.finish(older)
	} else {
		older.sharesTag = true
	}
	return use, doubt
}

// evict gives up the oldest requests while the limits are exceeded.
func (c *channel) evict() {
	for c.open.Len() > maxOpen || c.held > maxHeld && c.open.Len() > 0 {
		c.unreadable++
		c.finish(taskOf(c.open.First()))
	}
}

// covers reports whether a management request is meant to end a command.
func covers(request, t *task) bool {
	r := request.request
	switch {
	case t.kind != command || t.first.First.Number > r.First.Number:
		return false
	case r.known.has(aborts):
		return t.tag == r.values[aborts]
	case r.known.has(resets):
		return t.request.get(unit) == r.values[resets]
	}
	return r.known.has(resetsAll)
}

func (c *channel) manage(request *task) {
	if !request.request.known.has(aborts) {
		c.protocol.resets++
	}
	for t := range c.eachOpen {
		if t.abort == nil && covers(request, t) {
			t.abort = new(request.first.First.Frame)
		}
	}
}

func (c *channel) addPart(r *reading) {
	t := c.find(r.values[key])
	if t == nil {
		return
	}
	t.timing.send(t.first, r.Message, r.Direction != c.initiator)
	c.join(t, r.Message)
	c.include(t, r)
}

func (c *channel) respond(r *reading) {
	tag := r.values[key]
	t := c.find(tag)
	// A gap that has come to light since a tag was reused may hide the older request's response.
	for t != nil && t.sharesTag && c.gaps() != t.since.gaps && t.entry.NewerSibling() != nil {
		c.finish(t)
		t = c.find(tag)
	}
	if t == nil {
		t = c.begin(&task{}, strayResponse, r.Message)
		t.tag, t.response = tag, &reading{Message: r.Message}
		t.creditAfter, t.creditAfterKnown = c.credit.left()
		if slices.Contains(c.aborted, tag) {
			t.doubt = aborted
		}
		c.suspect(t)
		return
	}
	if t.kind == management && (r.known.has(done) || !c.protocol.declares.has(done)) {
		c.endCovered(t)
	}
	for older := t.entry.PreviousInGroup(); older != nil; older = older.PreviousInGroup() {
		older.Value.overtakenFrame = r.First.Number
	}
	t.response = r
	t.timing.acknowledge(t.first, r.Message)
	c.join(t, r.Message)
	c.recent.add(t)
	c.finish(t)
}

// endCovered closes the commands that a management request has ended. A target may still answer them.
func (c *channel) endCovered(request *task) {
	for t := range c.eachOpen {
		if covers(request, t) {
			t.ended = true
			c.mayBeAnswered(t)
			c.finish(t)
		}
	}
}

func (c *channel) mayBeAnswered(t *task) {
	c.aborted = append(c.aborted[max(0, len(c.aborted)-maxOpen):], t.tag)
}

// expire takes a request whose time has run out, and that has left the table.
func (c *channel) expire(t *task) {
	c.mayBeAnswered(t)
	c.expiries++
	c.retire(t)
}

func (c *channel) suspect(t *task) {
	c.strays++
	t.outstanding = c.open.Len()
	c.suspects = append(c.suspects, t)
	if len(c.suspects) > maxOpen || c.held > maxHeld {
		t.doubt = cmp.Or(t.doubt, dropped)
		c.unreadable++
		c.releaseSuspects()
	}
}

func (c *channel) releaseSuspects() {
	for _, t := range c.suspects {
		c.emit(t)
	}
	c.suspects = nil
}

func (c *channel) finish(t *task) {
	c.tasks.Drop(t.entry)
	c.retire(t)
}

// retire emits a request that is no longer open, and frees it.
func (c *channel) retire(t *task) {
	c.withdraw(t)
	if !t.request.known.has(creditFree) {
		c.credit.charged--
	}
	t.creditAfter, t.creditAfterKnown = c.credit.left()
	t.outstanding = c.open.Len()
	c.emit(t)
	if e := t.entry; t.fetching == 0 && t.cost < maxRecycledCost {
		c.release(t.request)
		t.clear()
		c.tasks.Recycle(e)
	}
}

func (c *channel) emit(t *task) {
	t.doubt, t.finished = cmp.Or(t.doubt, c.doubt(t)), true
	c.held -= t.cost
	c.protocol.emitter.emit(c, t)
}

func (c *channel) close() {
	c.closed = true
	c.drain()
	for _, t := range c.suspects {
		// With nothing open, a request that the capture lacks at its very end explains it all.
		if t.outstanding == 0 && !c.settings.Lossless {
			t.doubt = cmp.Or(t.doubt, c.doubt(t), unconfirmed)
		}
	}
	c.releaseSuspects()
	for t := range c.eachOpen {
		c.finish(t)
	}
}
