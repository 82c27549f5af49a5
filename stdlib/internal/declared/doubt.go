package declared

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

// counts is how often the things that blur a task had happened.
type counts struct{ gaps, resets, strays int }

// gaps counts the times that the channel may have missed a message.
func (c *channel) gaps() int { return c.conn.Gaps() + c.unreadable + c.feed.Lost() - c.dropsBefore }

func (c *channel) twoWay() bool {
	return c.conn.TwoWay() || c.heard[initiatorEnd] && c.heard[targetEnd]
}

// captureDoubt says why the capture may lack a message, given the gaps that are known not to matter.
func (c *channel) captureDoubt(gaps int) doubt {
	switch {
	case !c.twoWay():
		return oneWay
	case c.feed.Provenance.Filtered:
		return filtered
	case c.gaps() != gaps, c.mayHaveRestarted(), c.feed.SkippedIllegible():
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
	case t.abort != nil || t.kind == command && c.protocol.resets != t.since.resets:
		return aborted
	case c.strays != t.since.strays:
		return mixedUp
	}
	return noDoubt
}

// beforeTarget reports whether a request came before anything had shown where the target's PSNs
// stand, so that a loss of the target's next messages leaves no gap.
func (c *channel) beforeTarget(t *task) bool {
	return t.targetMessages == 0 && !c.connected && !c.settings.Lossless
}

// confirmed reports whether a gap in the target's messages before a request would have shown by now.
func (c *channel) confirmed(t *task) bool {
	return c.settings.Lossless || c.targetMessages != t.targetMessages
}

func (c *channel) doubt(t *task) doubt {
	if t.request == nil {
		// Its command may lie in any gap, however old.
		d := c.captureDoubt(0)
		if d == noDoubt && !c.connected && t.overrunFrame == 0 {
			return lateStart
		}
		return d
	}
	switch d := c.captureDoubt(t.since.gaps); {
	case d != noDoubt:
		return d
	case c.beforeTarget(t):
		return lateStart
	case t.response == nil && t.abort == nil && t.kind == command && c.protocol.resets != t.since.resets:
		return aborted
	// In a capture that has had gaps, one more may hide the response.
	case (t.reusedFrame != 0 || t.response == nil && c.gaps() > 0) && !c.confirmed(t):
		return unconfirmed
	case c.strays != t.since.strays, c.sharesMemory(t):
		return mixedUp
	case t.anyCut():
		return unknownBuffer
	}
	return noDoubt
}

// sharesMemory reports whether data that an answered command lacks may have been put down to another.
func (c *channel) sharesMemory(t *task) bool {
	if t.response == nil {
		return false
	}
	for id := range dataBuffers {
		b := &t.buffers[id]
		if b.bytesMoved() >= b.length {
			continue
		}
		for _, d := range b.list {
			for _, other := range c.holding(d.key) {
				if other.buffers[id].overlaps(d) {
					return true
				}
			}
		}
	}
	return false
}
