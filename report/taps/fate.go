package taps

import "slices"

// A packet that a tap lacks is a suspect until later traffic shows its fate. It arrived if the far end acknowledges
// or answers it before it is sent again. It was lost if it is sent again first. If neither happens, as with an ACK
// that a later one covers, it counts as lost, unless that tap is known to miss about as many.

type fate uint8

const (
	open fate = iota
	arrived
	resent
	unknown
)

const (
	// maxSuspects wait for their fate at once.
	maxSuspects = 1 << 16
	// maxEdge is how many packets before or after a capture are examined, in case they never got there.
	maxEdge = 4096
)

type suspect struct {
	sighting
	frames       [MaxTaps]uint32
	seen, absent tapSet
	// early and late are the absent taps whose captures had not begun, or had ended.
	early, late tapSet
	fate        fate
	// covered says that a response covers it, which may belong to another connection.
	covered bool
	// settled says that an earlier copy was acknowledged, so that ACKs prove nothing.
	settled bool
	// swept says that it was resent behind an earlier packet, as it would have been had it arrived.
	swept bool
}

// A question is what a suspect waits for: a PSN of a flow's requests or responses, or a MAD's exchange on a route.
type question struct {
	owner, number uint32
	role          role
}

type fates struct {
	*judge
	connections
	suspects []*suspect // the oldest first
	spare    []*suspect
	waiting  map[question]*suspect

	provenMisses []int
	unproven     []int // of the losses before each tap, those that left no sign
	edges        [][2]edge
}

// An edge is the packets that passed other taps before a capture began, or after it ended.
type edge struct {
	suspects []suspect
	closed   bool // the capture was not running
}

const (
	leading = iota
	trailing
	inside
)

func (f *fates) init(j *judge) {
	n := len(j.taps)
	*f = fates{judge: j, waiting: map[question]*suspect{}, provenMisses: make([]int, n), unproven: make([]int, n), edges: make([][2]edge, n)}
	f.connections = connections{state: make([]flowState, len(j.flows)), unpaired: map[neighbourhood][]uint32{}}
	for i, t := range j.taps {
		f.provenMisses[i] = t.dropped
	}
}

// edgeOf says whether a packet should have passed a tap before its capture, after it, or inside it.
func (j *judge) edgeOf(s *sighting, r *route, tap int) int {
	switch due := r.expect(s, tap); {
	case due < j.taps[tap].began()+j.tolerance:
		return leading
	case due > j.taps[tap].ended()-j.tolerance:
		return trailing
	}
	return inside
}

func questionOf(s *sighting, r *route) question {
	switch s.role {
	case management:
		return question{uint32(r.number), s.exchange, management}
	case request:
		return question{s.flow, s.psn, request}
	}
	return question{s.flow, s.psn, ack}
}

// suspect opens the case of a packet that some taps lack. repeat says that its PSN was sent before.
func (f *fates) suspect(trip *journey, s *sighting, r *route, absent tapSet, repeat bool) {
	var edges [2]tapSet
	for tap := range absent.all() {
		side := f.edgeOf(s, r, tap)
		if side == inside {
			continue
		}
		f.tallies[tap].Outside++
		absent &^= 1 << tap
		if !f.edges[tap][side].closed {
			edges[side] |= 1 << tap
		}
	}
	if absent|edges[leading]|edges[trailing] == 0 {
		return
	}
	if len(f.suspects) == maxSuspects {
		f.closeOldest()
	}
	var one *suspect
	if n := len(f.spare); n > 0 {
		one, f.spare = f.spare[n-1], f.spare[:n-1]
	} else {
		one = new(suspect)
	}
	*one = suspect{sighting: *s, frames: framesOf(trip), seen: trip.seen, absent: absent, early: edges[leading], late: edges[trailing]}
	f.suspects = append(f.suspects, one)
	state := &f.state[s.flow]
	switch {
	case s.role < management:
		return
	case s.role == request:
		one.settled = repeat && state.acked.reaches(s.psn)
		if !one.settled {
			state.unacked = append(state.unacked, one)
		}
	case s.role > request && repeat && state.lostResponses:
		one.fate = resent
		return
	}
	f.waiting[questionOf(s, r)] = one
}

// decide settles the suspect that waits for a question, if there is one.
func (f *fates) decide(q question, verdict fate) {
	if one := f.waiting[q]; one != nil {
		one.fate = verdict
		delete(f.waiting, q)
		if q.role == ack {
			f.state[q.owner].lostResponses = true
		}
	}
}

// observe takes the evidence of a packet, and reports whether its PSN was sent before.
func (f *fates) observe(s *sighting, r *route) (repeat bool) {
	switch s.role {
	case unanswered, notice:
	case management:
		repeat = f.observeMAD(s, r)
	case request:
		repeat = f.observeRequest(s, r)
	default:
		repeat = f.observeResponse(s, r)
	}
	f.traffic[r.number].packets++
	f.traffic[r.number].last = s.time
	if repeat {
		f.traffic[r.number].repeats++
	}
	return repeat
}

func (f *fates) observeMAD(s *sighting, r *route) (repeat bool) {
	state, q := &f.state[s.flow], questionOf(s, r)
	repeat = state.lastMAD == [2]uint32{s.exchange, s.step}
	state.lastMAD = [2]uint32{s.exchange, s.step}
	if one := f.waiting[q]; one != nil && one.step == s.step {
		f.decide(q, resent)
	}
	if r.reverse != nil {
		q.owner = uint32(r.reverse.number)
		if one := f.waiting[q]; one != nil && one.step < s.step {
			f.decide(q, arrived)
		} else if one != nil {
			f.decide(q, resent) // what it answers is asked again
		}
	}
	return repeat
}

func (f *fates) observeRequest(s *sighting, r *route) (repeat bool) {
	state := &f.state[s.flow]
	follows := psnDiff(s.psn, state.lastPSN) > 0
	state.lastPSN = s.psn
	if !state.sent.reaches(s.psn) {
		f.send(s, r)
		return false
	}
	if one := f.waiting[questionOf(s, r)]; one != nil {
		one.swept = follows
		f.decide(questionOf(s, r), resent)
	}
	if state.responder != 0 {
		f.decide(question{state.responder - 1, s.psn, ack}, resent)
	}
	return true
}

func (f *fates) observeResponse(s *sighting, r *route) (repeat bool) {
	state := &f.state[s.flow]
	repeat = state.answered.reaches(s.psn)
	if repeat && s.role == result {
		f.decide(question{s.flow, s.psn, ack}, resent)
	}
	state.answered.raise(s.psn)
	if state.requester == 0 && !f.pair(s, r) {
		return repeat
	}
	requests, last := &f.state[state.requester-1], s.psn
	if s.role == sequenceNAK {
		last--
	}
	requests.acked.raise(last)
	for len(requests.unacked) > 0 && psnDiff(last, requests.unacked[0].psn) >= 0 {
		one := requests.unacked[0]
		requests.unacked = requests.unacked[1:]
		if one.fate == open && state.guessed {
			one.covered = true
		} else if one.fate == open {
			f.decide(question{one.flow, one.psn, request}, arrived)
		}
	}
	return repeat
}

func (f *fates) closeOldest() {
	one := f.suspects[0]
	f.suspects = f.suspects[1:]
	r, state := f.routeOf[one.flow], &f.state[one.flow]
	if len(state.unacked) > 0 && state.unacked[0] == one {
		state.unacked = state.unacked[1:]
	}
	if one.fate == open {
		if q := questionOf(&one.sighting, r); f.waiting[q] == one {
			delete(f.waiting, q)
		}
		one.fate = unknown
		if one.covered || one.role == result && f.wentOn(one) {
			one.fate = arrived
		}
	}
	for side, taps := range [2]tapSet{one.early, one.late} {
		for tap := range taps.all() {
			f.edges[tap][side].add(one)
		}
	}
	if one.absent != 0 {
		f.conclude(one, one.absent)
	}
	f.spare = append(f.spare, one)
}

// wentOn reports whether a requester carried on without asking for a result again: it had new work answered,
// or was still sending when a common timeout would have passed.
func (f *fates) wentOn(one *suspect) bool {
	const timeout = 100e6
	state := &f.state[one.flow]
	if state.requester == 0 {
		return false
	}
	requester := state.requester - 1
	return f.state[requester].lastNew > one.time && state.answered.reaches(one.psn+1) || f.traffic[f.routeOf[requester].number].last > one.time+timeout
}

// conclude counts a suspect as missed by the taps that it passed, and as lost before the first that it did not.
func (f *fates) conclude(one *suspect, absent tapSet) {
	r := f.routeOf[one.flow]
	f.weigh(one, r, absent)
	last := lastBefore(r, one.seen, -1)
	for _, tap := range r.order {
		if !absent.has(tap) {
			continue
		}
		if one.fate == arrived || r.before(tap, last) {
			f.tallies[tap].Missed++
			if one.fate == arrived {
				f.provenMisses[tap]++
			}
			continue
		}
		p := f.describe(Lost, one.frames, &one.sighting, last, tap)
		p.Resent, p.unproven = one.fate == resent, one.fate != resent || one.swept
		f.list(p)
		if p.unproven {
			f.stretch(last, tap).unproven++
			f.unproven[tap]++
		}
		return
	}
}

// weigh takes the taps that saw a lost packet to be upstream of the others.
func (f *fates) weigh(one *suspect, r *route, absent tapSet) {
	// A tap that was given between two that saw the packet has more likely missed it.
	between := absent.lowest() > one.seen.lowest() && one.seen>>absent.lowest() != 0
	if one.fate == arrived || one.fate == unknown && between {
		return
	}
	for first := range one.seen.all() {
		for second := range absent.all() {
			if one.fate == resent && !one.swept {
				f.proofs[claim{r.number, first, second}] += faultWeight
			} else {
				f.hints[claim{r.number, first, second}] += hintWeight
			}
		}
	}
}

func (e *edge) add(one *suspect) {
	if e.closed || one.fate == arrived || len(e.suspects) == maxEdge {
		e.closed, e.suspects = true, nil
		return
	}
	e.suspects = append(e.suspects, *one)
}

// neverArrived reports whether the silence at an edge of a capture was that of a dead path: nothing came back, and the senders tried again.
func (f *fates) neverArrived(e *edge, side int) bool {
	routes, tries := map[*route]bool{}, 0
	for i := range e.suspects {
		r := f.routeOf[e.suspects[i].flow]
		if routes[r.reverse] && r.reverse != r {
			return false
		}
		routes[r] = true
		if e.suspects[i].fate == resent {
			tries++
		}
	}
	return tries == len(e.suspects) || side == trailing && 2*tries >= len(e.suspects)
}

func (f *fates) finish() {
	for len(f.suspects) > 0 {
		f.closeOldest()
	}
	concluded := map[[MaxTaps]uint32]bool{} // a packet that several taps lack was lost once
	var dead [MaxTaps][2]bool
	for tap := range f.taps {
		for side := range f.edges[tap] {
			dead[tap][side] = f.neverArrived(&f.edges[tap][side], side)
		}
	}
	for tap := range f.taps {
		for side, e := range f.edges[tap] {
			for i := 0; dead[tap][side] && i < len(e.suspects); i++ {
				one, absent := &e.suspects[i], tapSet(0)
				f.tallies[tap].Outside--
				for other := range (one.early | one.late).all() {
					if dead[other][side] {
						absent |= 1 << other
					}
				}
				if !concluded[one.frames] && one.absent == 0 {
					concluded[one.frames] = true
					f.conclude(one, absent)
				}
			}
		}
	}
	f.excuse()
}

// excuse takes back the losses that left no sign, where the tap after them misses about as many packets.
func (f *fates) excuse() {
	for tap, unproven := range f.unproven {
		if proven := f.provenMisses[tap]; unproven == 0 || proven < 3 || unproven > 3*proven {
			continue
		}
		f.tallies[tap].Doubtful = unproven
		f.packets = slices.DeleteFunc(f.packets, func(p Packet) bool { return p.unproven && p.To == tap })
		for _, s := range f.stretches {
			if s != nil && s.To == tap {
				f.count(Lost, s.From, tap, -s.unproven)
			}
		}
	}
}
