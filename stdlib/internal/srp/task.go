package srp

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// kind is a value of the enum io_kind.
type kind uint8

const (
	command kind = iota
	management
	strayResponse
	strayWrite
	strayRead
)

// doubt is a value of the enum io_doubt.
type doubt uint8

const (
	noDoubt doubt = iota
	oneWay
	filtered
	dropped
	lateStart
	unknownBuffer
	aborted
	unconfirmed
	mixedUp
)

// Estimates of memory, in bytes.
const (
	itemCost = 32
	taskCost = 1024
)

func messageCost(m *transport.Message) int { return taskCost + cap(m.First.Data) + cap(m.Data) }

// counts is how often the things that blur a task had happened.
type counts struct{ gaps, resets, strays int }

// task becomes one io event: a request with what follows from it, or a stray message.
type task struct {
	kind                     kind
	first, request, response *transport.Message
	tag                      uint64
	last                     dec.Frame
	frames                   []int

	in, out             buffer
	transfers, fetching int

	credit, creditAfter       int64
	outstanding               int
	reusedFrame, overrunFrame int
	overtakenFrame            int
	abort                     *dec.Frame
	sharesTag                 bool
	ended, finished           bool // by task management; by being emitted

	doubt          doubt
	since          counts
	targetMessages int // before it
	cost           int
}

func (c *channel) newTask(k kind, m *transport.Message) *task {
	t := &task{kind: k, first: m, since: counts{c.gaps(), c.resets, c.strays}, targetMessages: c.targetMessages}
	if t.since.gaps != c.gapsNoted {
		c.gapsNoted, c.gapTime = t.since.gaps, c.feed.Now()
	}
	// The message may have been held back, so that a gap which is known already lies after it.
	if c.gapsNoted > 0 && m.First.Time-c.settings.Skew <= c.gapTime {
		t.since.gaps--
	}
	t.join(m)
	c.charge(t, messageCost(m))
	return t
}

func (c *channel) charge(t *task, bytes int) {
	t.cost += bytes
	c.held += bytes
}

func (t *task) join(m *transport.Message) {
	if m.Last.Number > t.last.Number {
		t.last = m.Last
	}
	t.frames = append(t.frames, m.Frames[:min(len(m.Frames), maxFrames-len(t.frames))]...)
}

func (t *task) bufferFor(op transport.Op) *buffer {
	if op == transport.Write {
		return &t.in
	}
	return &t.out
}

// captureDoubt says why the capture may lack a message, given the gaps that are known not to matter.
func (c *channel) captureDoubt(gaps int) doubt {
	switch {
	case !c.twoWay():
		return oneWay
	case c.feed.Provenance.Filtered:
		return filtered
	case c.gaps() != gaps, c.mayHaveRestarted():
		return dropped
	}
	return noDoubt
}

// mayHaveRestarted reports whether the source has dropped frames, and the target was seen ahead of the
// initiator. The drop may hide a reconnection, after which the target's new messages look like resends.
func (c *channel) mayHaveRestarted() bool { return c.strays > 0 && c.feed.Lost() != c.dropsBefore }

// mayHaveEnded says why the initiator may rightly take an open request for finished.
func (c *channel) mayHaveEnded(t *task) doubt {
	switch d := c.captureDoubt(t.since.gaps); {
	case d != noDoubt:
		return d
	case c.beforeTarget(t):
		return lateStart
	case t.abort != nil || t.kind == command && c.resets != t.since.resets:
		return aborted
	case c.strays != t.since.strays:
		return mixedUp
	}
	return noDoubt
}

// beforeTarget reports whether a request came before anything had shown where the target's PSNs
// stand, so that a loss of the target's next messages leaves no gap.
func (c *channel) beforeTarget(t *task) bool {
	return t.targetMessages == 0 && !c.loggedIn && !c.settings.Lossless
}

// confirmed reports whether a gap in the target's messages before a request would have shown by now.
func (c *channel) confirmed(t *task) bool {
	return c.settings.Lossless || c.targetMessages != t.targetMessages
}

func (c *channel) doubt(t *task) doubt {
	if t.request == nil {
		// Its command may lie in any gap, however old.
		d := c.captureDoubt(0)
		if d == noDoubt && !c.loggedIn && t.overrunFrame == 0 {
			return lateStart
		}
		return d
	}
	switch d := c.captureDoubt(t.since.gaps); {
	case d != noDoubt:
		return d
	case c.beforeTarget(t):
		return lateStart
	case t.response == nil && t.abort == nil && t.kind == command && c.resets != t.since.resets:
		return aborted
	// In a capture that has had gaps, one more may hide the response.
	case (t.reusedFrame != 0 || t.response == nil && c.gaps() > 0) && !c.confirmed(t):
		return unconfirmed
	case c.strays != t.since.strays, c.sharesMemory(t):
		return mixedUp
	case t.in.cut, t.out.cut:
		return unknownBuffer
	}
	return noDoubt
}

// sharesMemory reports whether data that an answered command lacks may have been put down to another.
func (c *channel) sharesMemory(t *task) bool {
	if t.response == nil || t.in.bytesMoved() >= t.in.length && t.out.bytesMoved() >= t.out.length {
		return false
	}
	return slices.ContainsFunc(c.open, func(other *task) bool {
		return slices.ContainsFunc(t.in.list, other.in.overlaps) || slices.ContainsFunc(t.out.list, other.out.overlaps)
	})
}
