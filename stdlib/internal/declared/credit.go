package declared

// credit is how many more requests the initiator may send. A protocol grants it in one of three forms: a
// count that deltas change, a window of open requests, or a number that each request's own fields give.
type credit struct {
	started bool
	// obscured says that a grant could not be read.
	obscured bool
	count    int64
	// recalls are the negative deltas, by key. Each may cross a request, so it counts once the initiator repeats its key.
	recalls map[uint64]int64

	hasWindow       bool
	window, granted int64
	charged         int64 // open requests that took credit
}

// learn takes the first count, or a window. One that shrinks may cross requests, so it counts once none is open.
func (c *credit) learn(r *reading) {
	c.obscured = c.obscured || r.unknown&(runningCredit|1<<creditAdd) != 0
	if r.known.has(creditStart) && !c.started {
		c.started, c.count = true, int64(r.values[creditStart])
	}
	if r.known.has(creditWindow) {
		c.hasWindow, c.granted = true, int64(r.values[creditWindow])
	}
	if c.granted > c.window || c.charged == 0 {
		c.window = c.granted
	}
}

// grant takes a message of the responder.
func (c *credit) grant(r *reading) {
	switch delta := int64(r.get(creditAdd)); {
	case delta >= 0:
		c.count += delta
	case c.recalls == nil:
		c.recalls = map[uint64]int64{r.get(key): delta}
	case len(c.recalls) < maxOpen:
		c.recalls[r.get(key)] += delta
	}
}

// confirm takes a message of the initiator.
func (c *credit) confirm(r *reading) {
	if len(c.recalls) > 0 {
		c.count += c.recalls[r.get(key)]
		delete(c.recalls, r.get(key))
	}
}

// left returns the credit by the count or the window.
func (c *credit) left() (requests int64, known bool) {
	if c.hasWindow {
		return c.window - c.charged, true
	}
	return c.count, c.started
}

const (
	runningCredit slotSet = 1<<creditStart | 1<<creditWindow
	anyCredit             = runningCredit | 1<<creditLeft
)

// creditFor returns the credit for a request that is sent now.
func (c *channel) creditFor(r *reading) (requests int64, known bool) {
	if !c.protocol.declares.has(creditLeft) {
		return c.credit.left()
	}
	if r.known.has(creditLeft) && int64(r.values[creditLeft]) <= 0 {
		// A grant may have been recorded since it was read.
		c.protocol.readMessage(r, r.Message, nil)
	}
	return int64(r.get(creditLeft)), r.known.has(creditLeft)
}

// creditSound reports whether the capture has shown all that bears on the credit.
func (c *channel) creditSound() bool {
	return c.connected && c.gaps() == 0 && !c.credit.obscured && !c.feed.Provenance.Filtered && !c.feed.SkippedIllegible()
}

func (c *channel) lacksCredit(r *reading) bool {
	if r.known.has(creditFree) || !c.creditSound() {
		return false
	}
	requests, known := c.creditFor(r)
	return known && requests <= 0
}
