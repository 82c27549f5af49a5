package merged

// A packet that some tap lacks was lost before that tap, or the tap missed it. The senders know which: they send again
// what was lost. Where nothing would be sent again, the two cannot be told apart.

// loss is the two taps between which a packet went missing.
type loss struct {
	route             *tapRoute
	lastSeen, missing int
	resend            int // the frame that shows the loss, or 0
}

// findLoss notes where a packet went missing that only some taps have seen, unless it shows that it arrived.
func (m *matcher) findLoss(frame int, seen []bool, r *tapRoute) {
	s, taps := m.at(frame), r.taps
	last := len(seen) - 1
	for !seen[last] {
		last--
	}
	missing := last + 1
	if missing == len(seen) {
		// Clocks that disagree may put a later tap first.
		last = int(s.tap)
		missing = last - 1
		lag := taps[last].lag - taps[0].lag
		if missing < 0 || seen[missing] || lag > 0 && lag < nearLag {
			return
		}
	}
	if !m.running(frame, r, missing) {
		return
	}
	resend := m.resendOf(frame)
	// A tap that has shown nothing may not have started yet, unless it has the resend.
	// Unless frames show their tap, one before its first may even be its own, of a packet from before the other began.
	begun := m.started[missing] != 0 && (r.marked || m.started[missing] < frame || m.progressOf(s).shared)
	if missing > 0 && !begun && (resend == 0 || m.at(resend).nextSame == 0) {
		return
	}
	// So may the first tap not have, unless it lacks this packet alone and has the resend.
	early := missing == 0 && (m.firstShared == 0 || s.time-r.lag(last) < m.firstSharedTime)
	if early && (m.straggled > 1 || resend == 0 || !m.at(resend).isRepeated()) {
		return
	}
	if resend != 0 || s.role >= ack && missing > last {
		m.losses[frame] = loss{r, last, missing, resend}
	}
}

// running reports whether a tap goes on after a frame has passed.
func (m *matcher) running(frame int, r *tapRoute, place int) bool {
	const near = 4096
	if place == 0 {
		return true
	}
	m.nextRepeat = max(m.nextRepeat, frame+1)
	for m.nextRepeat < m.last && !m.at(m.nextRepeat).isRepeated() {
		m.nextRepeat++
	}
	for at := m.nextRepeat; at <= min(frame+near, m.last); at++ {
		s := m.at(at)
		if s.role != other && (s.nextSame != 0 || s.original != 0 && int(s.tap) == place && s.time-m.at(frame).time > r.taps[place].lag) {
			return true
		}
	}
	return false
}

// resendOf returns the frame in which a request, or the request that a response answers, is sent again for want of it.
func (m *matcher) resendOf(frame int) int {
	s := m.at(frame)
	if s.role > ack {
		return 0
	}
	for at, t := range m.follow(frame, laterOnTopic) {
		switch {
		case t.original != 0 && t.tap != s.tap:
		case s.role == request && t.role == request && t.flow == s.flow:
			return at
		case s.role == request && t.role != request && !t.nak && t.direction != s.direction:
			return 0 // it has arrived
		case s.role != request && t.role == request && t.direction != s.direction && m.asksAgain(frame, t):
			return at
		}
	}
	return 0
}

// asksAgain reports whether a request is of the connection that a response belongs to, as others may use the same PSNs.
func (m *matcher) asksAgain(response int, again *sighting) bool {
	asked := false
	for _, t := range m.follow(response, earlierOnTopic) {
		if t.role == request && t.flow == again.flow {
			return true
		}
		asked = asked || t.role == request && t.direction == again.direction
	}
	// No request has the PSN of a read's later responses, nor of a NAK for what was lost before the taps.
	return !asked && (m.at(response).role == data || m.at(response).nak)
}
