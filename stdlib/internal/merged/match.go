package merged

// nearLag is the most by which taps lag whose clocks agree.
const nearLag = 10_000_000

// progress is the latest frames of a flow, at the first tap and at the others.
type progress struct {
	first, later sighting
	firstAt      int  // the number of first
	shared       bool // several taps have seen one of its packets
	// reached is the place in the file of the latest packet that a later tap has shown.
	reached int
	// unsettled are the stragglers since the latest copy.
	unsettled []*straggler
}

// matcher decides on the frames of a window, in their order.
type matcher struct {
	window
	routes
	flows map[uint32]*progress
	// started has, for each place on a route, the first frame that is known to be from there, or 0.
	started [maxTaps]int
	// nextRepeat is the first frame after the one at hand whose packet the window has more than once.
	nextRepeat int
	// firstShared is the first frame that is surely from the first tap and has a copy, or 0.
	firstShared     int
	firstSharedTime int64
	firstIsAlone    bool         // the latest packet of the first tap has no copy, so the others may have stopped
	underway        int          // the frame that the trackers had begun with when the taps were found
	losses          map[int]loss // by frame, until the run comes to it
	stragglers      stragglers
	straggled       int // counts them
	atHand          int // the run's frame
}

// decide finds the copies of a frame, and what it means if there are too few.
func (m *matcher) decide(frame int) {
	s := m.at(frame)
	if s.original != 0 {
		if s.role != other {
			m.passCopy(frame)
		}
		return
	}
	r := m.of(s)
	place := m.placeOf(frame, r)
	var seen [maxTaps]bool
	copies := 0
	for i := range r.taps {
		seen[i] = (i > place || i < place && r.marked) && m.claim(frame, r, place, i)
		if seen[i] {
			copies++
		}
	}
	if s.role == other {
		return
	}
	flow := m.progressOf(s)
	flow.shared = flow.shared || copies > 0
	if m.firstShared == 0 && (copies == len(r.taps)-1 || r.marked && place == 0 && copies > 0) {
		m.firstShared, m.firstSharedTime = frame, s.time
	}
	if copies == 0 && !r.marked && m.isFromLaterTap(frame, r) {
		place = 1
	}
	seen[place], s.tap = true, uint8(place)
	if place > 0 && !seen[0] && !s.damaged {
		m.putInPlace(frame, flow, r)
	} else {
		flow.first, flow.firstAt, m.firstIsAlone = *s, frame, copies == 0
	}
	if copies < len(r.taps)-1 && !s.damaged && frame >= m.atHand {
		m.findLoss(frame, seen[:len(r.taps)], r)
	}
}

// placeOf returns the tap of a frame that is no copy, as far as that matters for finding its copies.
func (m *matcher) placeOf(frame int, r *tapRoute) int {
	s := m.at(frame)
	if r.marked {
		return max(r.placeOf(s.mark), 0)
	}
	if len(r.taps) == 2 || s.nextSame == 0 {
		return 0
	}
	count := 1
	for range m.follow(frame, sameKey) {
		count++
	}
	if count < len(r.taps) && s.role != other && m.isFromLaterTap(frame, r) {
		return 1
	}
	return 0
}

// progressOf forgets all flows when they are more than a window has frames.
func (m *matcher) progressOf(s *sighting) *progress {
	flow := m.flows[s.flow]
	if flow == nil {
		if len(m.flows) == reach {
			clear(m.flows)
		}
		flow = new(progress)
		m.flows[s.flow] = flow
	}
	return flow
}

// claim finds the copy that the tap at one place has made of a frame from another, and reports whether there is one.
func (m *matcher) claim(frame int, r *tapRoute, from, place int) bool {
	s, lag := m.at(frame), r.taps[place].lag-r.taps[from].lag
	best, least := 0, r.tolerance()+1
	for at, c := range m.follow(frame, sameKey) {
		off := c.time - s.time - lag
		if off >= least {
			break
		}
		if c.original == 0 && abs(off) < least && s.alike(c) && r.mayShow(place, c, s) {
			best, least = at, abs(off)
		}
	}
	if best == 0 || m.fitsResendBetter(frame, best, r, lag) {
		return false
	}
	c := m.at(best)
	c.original, c.tap, c.otherChannel = int32(best-frame), uint8(place), c.channel != s.channel
	if m.started[place] == 0 {
		m.started[place] = best
	}
	return true
}

// mayShow reports whether a frame may be from the tap at a place, given another tap's frame of the packet.
func (r *tapRoute) mayShow(place int, c, original *sighting) bool {
	if r.marked && r.placeOf(c.mark) >= 0 && r.placeOf(original.mark) >= 0 {
		return c.mark == r.taps[place].mark
	}
	return !r.marked || c.mark != original.mark
}

// fitsResendBetter reports whether a frame is rather the copy of a later try, which would otherwise have none.
func (m *matcher) fitsResendBetter(frame, candidate int, r *tapRoute, lag int64) bool {
	s, c := m.at(frame), m.at(candidate)
	tries, copies, better := 0, 0, false
	for at, t := range m.follow(frame, sameKey) {
		switch {
		case t.original != 0 || at == candidate:
		case at < candidate && t.mark == s.mark:
			tries++
			better = better || abs(c.time-t.time-lag) < abs(c.time-s.time-lag)
		case at < candidate:
		case !better || t.time-c.time > r.tolerance():
			return better && copies < tries
		case t.mark == c.mark:
			copies++
		}
	}
	return better && copies < tries
}

func abs(n int64) int64 { return max(n, -n) }
