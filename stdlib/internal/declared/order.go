package declared

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// A capture keeps each direction in order, but may merge the two wrongly. So a message that makes no
// sense yet, such as a response to no command, waits for the skew, and its direction waits behind it.

// The two ends of a channel.
const (
	initiatorEnd = iota
	targetEnd
	undecided = -1
)

func (c *channel) arrive(m *transport.Message) {
	switch {
	case m.Op != transport.Send && m.Op != transport.Write && m.Op != transport.Read:
		return
	case !m.HasStart:
		c.unreadable++
		return
	}
	r := c.spareReadings.get()
	r.reset(m)
	if m.Op == transport.Send {
		c.protocol.readMessage(r, m, c.memory)
	}
	end := c.admit(r)
	if end == undecided {
		c.release(r)
		return
	}
	if m.Op == transport.Read {
		if c.reads == nil {
			c.reads = map[*transport.Message]fetch{}
		}
		c.reads[m] = fetch{}
	}
	r.deadline, r.cost = c.feed.After(c.settings.Skew+1), messageCost(m)
	c.waiting[end] = append(c.waiting[end], r)
	c.held += r.cost
	c.drain()
}

// admit returns the end that a message comes from, or undecided if the channel has no use for it.
func (c *channel) admit(r *reading) int {
	if r.illegible() {
		c.unreadable++
		return undecided
	}
	end := c.senderOf(r)
	if c.initiator == undecided {
		if end == undecided {
			return undecided
		}
		c.initiator = r.Direction ^ end
	}
	actual := r.Direction ^ c.initiator
	if end != undecided && end != actual {
		if r.Op != transport.Send {
			return undecided
		}
		if !r.known.has(backchannel) {
			// It goes the wrong way, and there is no telling what its receiver makes of it.
			c.unreadable++
			return undecided
		}
		r.reset(r.Message)
	}
	if !c.heard[actual] && c.connected && !r.Opens() {
		c.unreadable++
	}
	c.heard[actual] = true
	return actual
}

// senderOf returns the end that should send a message, if its contents tell.
func (c *channel) senderOf(r *reading) int {
	switch {
	case r.Op != transport.Send, r.known.has(fromResponder), r.isResponse():
		return targetEnd
	case r.isRequest(), c.protocol.declares.has(fromResponder) && !r.unknown.has(fromResponder):
		return initiatorEnd
	}
	return undecided
}

// drain takes the messages that need wait no longer.
func (c *channel) drain() {
	for end := c.next(); end != undecided; end = c.next() {
		r := c.waiting[end][0]
		c.waiting[end] = slices.Delete(c.waiting[end], 0, 1)
		c.held -= r.cost
		c.take(end, r)
		c.evict()
	}
	c.feed.Cancel(&c.alarm)
	for _, queue := range c.waiting {
		if len(queue) > 0 && queue[0].deadline > c.feed.Now() {
			c.feed.Set(&c.alarm, queue[0].deadline)
		}
	}
}

// next returns the end whose first waiting message is to be taken now, if any.
func (c *channel) next() int {
	requests, answers := c.waiting[initiatorEnd], c.waiting[targetEnd]
	switch {
	case len(requests) > 0 && len(answers) > 0:
		return c.earlier(requests[0], answers[0])
	case len(requests) > 0 && c.ready(initiatorEnd):
		return initiatorEnd
	case len(answers) > 0 && c.ready(targetEnd):
		return targetEnd
	}
	return undecided
}

func (c *channel) ready(end int) bool {
	r := c.waiting[end][0]
	if c.closed || len(c.waiting[end]) > maxOpen || c.held > maxHeld || !c.premature(end, r) && !c.mayPrecedeItsRequest(r) {
		return true
	}
	late := c.settings.Skew == 0 || c.feed.Now() >= r.deadline
	return late && !c.conn.Waiting(r.Direction^1)
}

// mayPrecedeItsRequest reports whether a response fits an old request whose own response the capture may lack.
// It may then answer the next request with that tag, which was recorded late.
func (c *channel) mayPrecedeItsRequest(r *reading) bool {
	if !r.isResponse() {
		return false
	}
	t := c.find(r.values[key])
	return t != nil && r.First.Time-t.first.First.Time > c.settings.Skew && c.mayHaveEnded(t) != noDoubt
}

// earlier chooses between the next messages of the two ends.
func (c *channel) earlier(request, answer *reading) int {
	// The target's acknowledgement travels with its messages, so those behind it were sent after the request came.
	acked := request.AckFrame
	switch {
	case acked != 0 && acked < answer.First.Number, !c.premature(initiatorEnd, request):
		return initiatorEnd
	case !c.premature(targetEnd, answer):
		return targetEnd
	case request.First.Number < answer.First.Number, answer.known.has(key) && answer.values[key] == request.get(key):
		return initiatorEnd
	}
	return targetEnd
}

// premature reports whether a message would be a fault, unless the other end has sent something first.
func (c *channel) premature(end int, r *reading) bool {
	switch {
	case end == initiatorEnd:
		return r.isRequest() && (c.find(r.values[key]) != nil || c.lacksCredit(r))
	case r.Op != transport.Send:
		return r.Length > 0 && c.place(r.Message).task == nil
	case !r.isResponse():
		return false
	}
	t := c.find(r.values[key])
	return t == nil || t.fetching > 0 || t.awaitsParts(c.protocol, r)
}
