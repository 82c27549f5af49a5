package merged

import "cmp"

// After a plain mergecap, a frame that has no copy does not show which tap it is from. The order of its flow mostly does,
// since each tap has the flow in that order. So may its request or its answer.
// Failing those, the frames around it do: each tap has a burst at its own time.

// side is which taps a frame is from.
type side uint8

const (
	eitherSide side = iota
	firstTap
	laterTap
)

// isFromLaterTap judges a frame that does not show its tap, and that some tap lacks.
func (m *matcher) isFromLaterTap(frame int, r *tapRoute) bool {
	s := m.at(frame)
	if m.firstShared == 0 {
		return false
	}
	if known := cmp.Or(m.sideByOrder(s, r), m.sideByTopic(frame)); known != eitherSide {
		return known == laterTap
	}
	silence := m.silenceAround(frame, r)
	amongLater := silence[laterTap] < silence[firstTap]/clearly
	// If it is from the later tap, the first had not begun.
	early := s.time-m.firstSharedTime < r.lag(1)
	switch {
	case early && m.straggled > 0 && (amongLater || !m.firstIsAlone):
		return true
	case m.firstIsAlone || (len(r.taps) == 2 || s.nextSame == 0) && m.resendOf(frame) != 0: // its own copy would pass for a resend
		return false
	case early && m.firstTapGoesOn(frame):
		return true
	}
	return amongLater && (s.role != unreliable || silence[laterTap] < r.lag(1)/clearly)
}

func (m *matcher) sideByOrder(s *sighting, r *tapRoute) side {
	flow := m.flows[s.flow]
	switch {
	case s.unordered || flow == nil || flow.first.role == other:
		return eitherSide
	case s.ahead(&flow.first) < 0 && followsLaterTap(s, flow, r):
		return laterTap
	case s.ahead(&flow.first) < 0, flow.shared && flow.firstAt >= m.firstShared && flow.reached <= flow.firstAt:
		return firstTap // it is a resend, or a later tap has yet to show what went before it
	}
	return eitherSide
}

// sideByTopic asks the nearest frame that goes the other way: a response's request, or a request's answer.
func (m *matcher) sideByTopic(frame int) side {
	s := m.at(frame)
	for _, t := range m.follow(frame, earlierOnTopic) {
		switch {
		case s.role > ack, s.role == request && t.flow == s.flow:
			return eitherSide
		case t.direction == s.direction || (s.role == request) == (t.role == request):
		case s.role == request && !t.nak && t.nextSame != 0 && t.tap == 0:
			return laterTap // the first tap has shown its answer, and the next has yet to
		case s.role != request && t.tap == 0 && t.nextSame != 0:
			return firstTap // the next tap has yet to show its request
		default:
			return eitherSide
		}
	}
	for _, t := range m.follow(frame, laterOnTopic) {
		if s.role != request || s.nextSame != 0 || t.role == request {
			break
		}
		if t.direction != s.direction && t.original == 0 && t.nextSame != 0 {
			return firstTap // no tap has shown its answer before
		}
	}
	return eitherSide
}

// followsLaterTap reports whether a frame that was overtaken goes on from the copies of its flow, and is no resend.
func followsLaterTap(s *sighting, flow *progress, r *tapRoute) bool {
	if flow.later.role == other {
		return r.counted || !s.repeats
	}
	step := s.ahead(&flow.later)
	return step >= 0 && (r.counted || !s.repeats) || abs(step) < -s.ahead(&flow.first)
}

const (
	// neighbours is how many frames to either side are asked.
	neighbours = 64
	// clearly is how many times nearer a frame must be to one side.
	clearly = 4
)

// firstTapGoesOn reports whether a packet that has a copy comes soon after a frame.
func (m *matcher) firstTapGoesOn(frame int) bool {
	for at := frame + 1; at <= min(frame+neighbours, m.last); at++ {
		if t := m.at(at); t.role != other && t.original == 0 && t.nextSame != 0 {
			return true
		}
	}
	return false
}

// silenceAround returns the time from a frame to the nearest of each side, unless that is clearly the further one.
func (m *matcher) silenceAround(frame int, r *tapRoute) [laterTap + 1]int64 {
	const long = 1 << 58
	least := [...]int64{long, long, long}
	for _, step := range [...]int{-1, 1} {
		for at := frame + step; at >= max(frame-neighbours, m.first()) && at <= min(frame+neighbours, m.last); at += step {
			distance := abs(m.at(at).time - m.at(frame).time)
			if distance > min(least[firstTap], clearly*(least[laterTap]+1)) {
				break
			}
			from := m.sideOfNeighbour(at, at < frame, r)
			least[from] = min(least[from], distance)
		}
	}
	return least
}

func (m *matcher) sideOfNeighbour(frame int, decided bool, r *tapRoute) side {
	switch s := m.at(frame); {
	case s.role == other || frame < m.firstShared:
		return eitherSide
	case s.tap > 0:
		return laterTap
	case !decided && s.nextSame == 0:
		return m.sideByOrder(s, r)
	}
	return firstTap
}
