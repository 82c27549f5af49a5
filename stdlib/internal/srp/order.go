package srp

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

// arrival is a message on its way to the channel.
type arrival struct {
	*transport.Message
	deadline int64
	cost     int
}

func (c *channel) arrive(m *transport.Message) {
	end := targetEnd
	switch {
	case m.Op != transport.Send && m.Op != transport.Write && m.Op != transport.Read:
		return
	case !m.HasStart || m.Op == transport.Send && len(m.Data) < commonLength:
		c.unreadable++
		return
	case m.Op == transport.Send && unit(m.Data).kind() < firstOfTarget:
		end = initiatorEnd
	}
	if c.initiator == undecided {
		c.initiator = m.Direction ^ end
	}
	if m.Direction != c.initiator^end {
		// It goes the wrong way, and there is no telling what its receiver makes of it.
		if m.Op == transport.Send {
			c.unreadable++
		}
		return
	}
	if !c.heard[end] && c.loggedIn && !m.Opens() {
		c.unreadable++
	}
	if m.Op == transport.Read {
		if c.reads == nil {
			c.reads = map[*transport.Message]*fetch{}
		}
		c.reads[m] = nil
	}
	a := arrival{Message: m, deadline: c.feed.After(c.settings.Skew + 1), cost: messageCost(m)}
	c.heard[end], c.waiting[end] = true, append(c.waiting[end], a)
	c.held += a.cost
	c.drain()
}

// drain takes the messages that need wait no longer.
func (c *channel) drain() {
	for end := c.next(); end != undecided; end = c.next() {
		a := c.waiting[end][0]
		c.waiting[end] = slices.Delete(c.waiting[end], 0, 1)
		c.held -= a.cost
		c.take(end, a.Message)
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
		return c.earlier(&requests[0], answers[0].Message)
	case len(requests) > 0 && c.ready(initiatorEnd):
		return initiatorEnd
	case len(answers) > 0 && c.ready(targetEnd):
		return targetEnd
	}
	return undecided
}

func (c *channel) ready(end int) bool {
	a := c.waiting[end][0]
	if c.closed || len(c.waiting[end]) > maxOpen || c.held > maxHeld || !c.premature(end, a.Message) {
		return true
	}
	late := c.settings.Skew == 0 || c.feed.Now() >= a.deadline
	return late && !c.conn.Waiting(a.Direction^1)
}

// earlier chooses between the next messages of the two ends.
func (c *channel) earlier(request *arrival, answer *transport.Message) int {
	// The target's acknowledgement travels with its messages, so those behind it were sent after the request came.
	acked := request.AckFrame
	switch {
	case acked != 0 && acked < answer.First.Number, !c.premature(initiatorEnd, request.Message):
		return initiatorEnd
	case !c.premature(targetEnd, answer):
		return targetEnd
	case request.First.Number < answer.First.Number, answer.Op == transport.Send && unit(answer.Data).tag() == unit(request.Data).tag():
		return initiatorEnd
	}
	return targetEnd
}

// premature reports whether a message would be a fault, unless the other end has sent something first.
func (c *channel) premature(end int, m *transport.Message) bool {
	u := unit(m.Data)
	switch {
	case end == initiatorEnd:
		return u.isRequest() && (c.find(u.tag()) != nil || c.creditKnown() && c.credit <= 0)
	case m.Op != transport.Send:
		return m.Length > 0 && c.place(m).task == nil
	case u.kind() != typeResponse:
		return false
	}
	t := c.find(u.tag())
	return t == nil || t.fetching > 0
}
