package srp

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// channel is one SRP connection.
type channel struct {
	*observer
	conn             *transport.Conn
	initiator        int // its conn.direction
	loggedIn, closed bool
	immediateOffset  int

	heard   [2]bool      // by end
	waiting [2][]arrival // by end
	alarm   event.Alarm

	credit int64
	// recalls are the negative deltas, by tag. Each may cross a request, so it counts once the initiator repeats its tag.
	recalls map[uint64]int64

	open     []*task // oldest first
	suspects []*task // stray events, which wait for the initiator's next message to show any gap before it
	aborted  []uint64
	// reads are those that wait for their responses, with nil if they have no place yet.
	reads map[*transport.Message]*fetch
	spans []span

	targetMessages, strays, unreadable, dropsBefore int
	// gapTime is when the count of gaps was first found to be gapsNoted.
	gapsNoted int
	gapTime   int64
}

// gaps counts the times that the channel may have missed a message.
func (c *channel) gaps() int { return c.conn.Gaps() + c.unreadable + c.feed.Lost() - c.dropsBefore }

func (c *channel) twoWay() bool {
	return c.conn.TwoWay() || c.heard[initiatorEnd] && c.heard[targetEnd]
}

func (c *channel) creditKnown() bool {
	return c.loggedIn && c.gaps() == 0 && !c.feed.Provenance.Filtered
}

func (c *channel) find(tag uint64) *task {
	for _, t := range c.open {
		if t.tag == tag {
			return t
		}
	}
	return nil
}

func (c *channel) take(end int, m *transport.Message) {
	u := unit(m.Data)
	if end == initiatorEnd {
		c.releaseSuspects()
		c.credit += c.recalls[u.tag()]
		delete(c.recalls, u.tag())
		if u.isRequest() {
			c.request(m)
		}
		return
	}
	c.targetMessages++
	switch {
	case m.Op != transport.Send:
		c.transfer(m)
	case u.kind() == typeResponse:
		c.grant(u)
		c.respond(m)
	case u.kind() == typeCreditReq, u.kind() == typeEventReq:
		c.grant(u)
	}
}

func (c *channel) grant(u unit) {
	switch delta := u.limitDelta(); {
	case delta >= 0:
		c.credit += delta
	case c.recalls == nil:
		c.recalls = map[uint64]int64{u.tag(): delta}
	case len(c.recalls) < maxOpen:
		c.recalls[u.tag()] += delta
	}
}

func (c *channel) request(m *transport.Message) {
	u := unit(m.Data)
	t := c.newTask(command, m)
	t.request, t.tag, t.credit = m, u.tag(), c.credit
	c.credit--
	c.aborted = slices.DeleteFunc(c.aborted, func(tag uint64) bool { return tag == t.tag })
	if u.kind() == typeManagement {
		t.kind = management
		c.manage(t)
	} else {
		t.readBuffers(m, c.immediateOffset)
		c.charge(t, (len(t.in.list)+len(t.out.list))*itemCost)
	}
	if older := c.find(t.tag); older != nil {
		// What blurs the older request's end also blurs this reuse.
		t.reusedFrame, t.since = older.request.First.Number, older.since
		t.doubt = c.mayHaveEnded(older)
		if t.doubt != noDoubt {
			c.finish(older)
		} else {
			older.sharesTag, t.sharesTag = true, true
		}
	}
	c.open = append(c.open, t)
}

// evict gives up the oldest requests while the limits are exceeded.
func (c *channel) evict() {
	for len(c.open) > maxOpen || c.held > maxHeld && len(c.open) > 0 {
		c.unreadable++
		c.finish(c.open[0])
	}
}

// covers reports whether a task management request is meant to end a command.
func covers(request, t *task) bool {
	u := unit(request.request.Data)
	if t.kind != command || t.request.First.Number > request.request.First.Number {
		return false
	}
	switch u.function() {
	case abortTask:
		return t.tag == u.taskTag()
	case abortTaskSet, clearTaskSet, resetUnit:
		return unit(t.request.Data).lun() == u.lun()
	}
	return false
}

func (c *channel) manage(request *task) {
	if unit(request.request.Data).function() != abortTask || len(request.request.Data) < commandLength {
		c.resets++
	}
	for _, t := range c.open {
		if t.abort == nil && covers(request, t) {
			t.abort = &request.request.First.Frame
		}
	}
}

func (c *channel) respond(m *transport.Message) {
	u := unit(m.Data)
	t := c.find(u.tag())
	// A gap that has come to light since a tag was reused may hide the older request's response.
	for t != nil && t.sharesTag && c.gaps() != t.since.gaps && c.hasYounger(t) {
		c.finish(t)
		t = c.find(u.tag())
	}
	if t == nil {
		t = c.newTask(strayResponse, m)
		t.response, t.creditAfter = m, c.credit
		if slices.Contains(c.aborted, u.tag()) {
			t.doubt = aborted
		}
		c.suspect(t)
		return
	}
	if t.kind == management && u.done() {
		c.endCovered(t)
	}
	for _, older := range c.open[:slices.Index(c.open, t)] {
		older.overtakenFrame = m.First.Number
	}
	t.response, t.creditAfter = m, c.credit
	t.join(m)
	c.finish(t)
}

func (c *channel) hasYounger(t *task) bool {
	return slices.ContainsFunc(c.open, func(other *task) bool { return other != t && other.tag == t.tag })
}

// endCovered closes the commands that task management has ended. A target may still answer them.
func (c *channel) endCovered(request *task) {
	for _, t := range slices.Clone(c.open) {
		if covers(request, t) {
			t.ended = true
			c.aborted = append(c.aborted[max(0, len(c.aborted)-maxOpen):], t.tag)
			c.finish(t)
		}
	}
}

func (c *channel) suspect(t *task) {
	c.strays++
	t.outstanding = len(c.open)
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
	i := slices.Index(c.open, t)
	c.open = slices.Delete(c.open, i, i+1)
	t.outstanding = len(c.open)
	c.emit(t)
}

func (c *channel) emit(t *task) {
	t.doubt, t.finished = cmp.Or(t.doubt, c.doubt(t)), true
	c.held -= t.cost
	c.emitter.emit(c, t)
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
	for len(c.open) > 0 {
		c.finish(c.open[0])
	}
}
