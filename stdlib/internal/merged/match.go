package merged

// nearLag is the most by which taps lag whose clocks agree.
const nearLag = 10_000_000

// verdict is what becomes of a frame.
type verdict struct {
	// original is the frame that this one copies, or 0.
	original int
	// outOfTurn marks a packet that the first tap lacks, and that comes after later packets of its flow.
	outOfTurn bool
	// lastSeen and missing are the two taps around a packet's loss. They are equal if it has none.
	lastSeen, missing int
	resend            int // the frame that shows the loss, or 0
	route             *tapRoute
}

// progress is the latest frames of a flow, at the first tap and at the others.
type progress struct {
	first, later sighting
	shared       bool // several taps have seen one of its packets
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
}

func (m *matcher) decide(frame int) verdict {
	s := m.at(frame)
	if s.original != 0 {
		if s.role != other {
			m.progressOf(s).later = *s
		}
		return verdict{original: frame - int(s.original)}
	}
	r := m.of(s)
	v := verdict{route: r}
	place := 0
	if r.marked {
		place = max(r.placeOf(s.mark), 0)
	}
	var seen [maxTaps]bool
	copies := 0
	for i := range r.taps {
		seen[i] = i != place && m.claim(frame, r, place, i)
		if seen[i] {
			copies++
		}
	}
	if s.role == other {
		return v
	}
	flow := m.progressOf(s)
	flow.shared = flow.shared || copies > 0
	overtaken := flow.first.role != other && s.ahead(&flow.first) < 0
	if !r.marked && copies == 0 && overtaken && followsLaterTap(s, flow, r) {
		place = 1
	}
	seen[place], s.tap = true, uint8(place)
	v.outOfTurn = place > 0 && overtaken && !s.damaged
	if !v.outOfTurn {
		flow.first = *s
	}
	if copies < len(r.taps)-1 && !s.damaged {
		m.findLoss(frame, seen[:len(r.taps)], &v)
	}
	return v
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

// followsLaterTap reports whether a frame that shows no tap goes on from the copies of its flow, and not from the originals.
func followsLaterTap(s *sighting, flow *progress, r *tapRoute) bool {
	if flow.later.role == other {
		return r.counted
	}
	step := s.ahead(&flow.later)
	return step >= 0 && (r.counted || step < -s.ahead(&flow.first))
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
	c.original, c.tap = int32(best-frame), uint8(place)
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
