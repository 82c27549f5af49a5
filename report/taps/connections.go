package taps

// psnDiff returns how far a is ahead of b, across the wrap at 2^24.
func psnDiff(a, b uint32) int32 { return int32((a-b)<<8) >> 8 }

// A highMark is the highest PSN so far, if there has been one.
type highMark struct {
	psn uint32
	set bool
}

// reaches is false for a PSN so far behind that it must belong to a new use of the queue pair.
func (m *highMark) reaches(psn uint32) bool {
	behind := psnDiff(m.psn, psn)
	return m.set && behind >= 0 && behind < 1<<18
}

func (m *highMark) raise(psn uint32) {
	if !m.reaches(psn) {
		*m = highMark{psn, true}
	}
}

// flowState is as much of a reliable connection as shows whether packets arrived. A flow carries requests, and the
// responses to those of another flow.
type flowState struct {
	firstPSN, lastPSN     uint32
	sent, acked, answered highMark
	lastNew               int64 // when the last new request was sent
	unacked               []*suspect
	// responder answers its requests, and requester is whose it answers. Each is a flow's number plus 1, or 0.
	responder, requester uint32
	// guessed says that the PSNs fitted several requesters.
	guessed bool
	// contested says that its requests were among several that a response fitted.
	contested     bool
	lostResponses bool
	lastMAD       [2]uint32
}

// A neighbourhood is 256 PSNs on a route.
type neighbourhood struct {
	route int
	psns  uint32
}

type connections struct {
	state []flowState
	// unpaired lists the flows that have sent requests there, and whose responder is not known.
	unpaired map[neighbourhood][]uint32
}

// send notes a new request.
func (c *connections) send(s *sighting, r *route) {
	state := &c.state[s.flow]
	if !state.sent.set {
		state.firstPSN = s.psn
	}
	if state.responder == 0 && r.reverse != nil && (!state.sent.set || state.sent.psn>>8 != s.psn>>8) {
		if len(c.unpaired) > 2*maxFlows {
			clear(c.unpaired) // each flow that is still active comes back
		}
		near := neighbourhood{r.number, s.psn >> 8}
		c.unpaired[near] = append(c.unpaired[near], s.flow)
	}
	state.sent.raise(s.psn)
	state.lastNew = s.time
}

// pair finds the flow that a response answers: one in the other direction that has sent its PSN.
func (c *connections) pair(s *sighting, r *route) bool {
	if r.reverse == nil {
		return false
	}
	const mostTried = 64
	near := neighbourhood{r.reverse.number, s.psn >> 8}
	flows := c.unpaired[near]
	chosen, fitting := -1, 0
	for i, flow := range flows[:min(len(flows), mostTried)] {
		requests := &c.state[flow]
		if requests.responder == 0 && requests.sent.reaches(s.psn) && psnDiff(s.psn, requests.firstPSN) >= 0 {
			fitting++
			if chosen < 0 {
				chosen = i
			}
		}
	}
	if chosen < 0 {
		return false
	}
	state := &c.state[s.flow]
	state.requester, c.state[flows[chosen]].responder = flows[chosen]+1, s.flow+1
	// The last of several to be paired is as much a guess as the first.
	state.guessed = fitting > 1 || c.state[flows[chosen]].contested
	for _, flow := range flows[:min(len(flows), mostTried)] {
		c.state[flow].contested = c.state[flow].contested || fitting > 1
	}
	copy(flows[1:], flows[:chosen])
	c.unpaired[near] = flows[1:]
	return true
}
