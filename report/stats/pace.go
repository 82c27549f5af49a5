package stats

import (
	"math"
	"time"
)

// How stalls are found. A direction makes progress with each request that it sends and each read response that it gets.
// A stall is a silence between two such packets. Every packet only notes its time, by its role, and the one that ends
// a silence asks what else was seen meanwhile: see [stalls.explain]. All this happens on the goroutine of the run.

// shortestStall is the least silence that counts. It is above the spacing of full packets at 2.5 Gb/s.
const shortestStall = int64(20 * time.Microsecond)

// never is the time of what has not happened. Any time of a trace may be taken from it.
const never = math.MinInt64 / 2

type role uint8

const (
	request role = iota
	readData
	acknowledgement
	roles
)

// Of an opcode, the low five bits are the operation and the others the service.
const operationMask, serviceUC = 0x1f, 1

var roleOf = [operationMask + 1]role{0x0d: readData, 0x0e: readData, 0x0f: readData, 0x10: readData, 0x11: acknowledgement, 0x12: acknowledgement}

// leavesOpen marks the operations of first and middle packets.
var leavesOpen = [operationMask + 1]bool{0x00: true, 0x01: true, 0x06: true, 0x07: true}

// host is what one address has done, on any of its connections.
type host struct {
	sent      [roles]int64 // when it last did
	throttled int64        // when it last got a CNP
}

// beat is the packets of one role that a side has sent.
type beat struct {
	time             int64 // of the latest, as are frame, opcode and marks
	frame            int
	opcode           uint8
	marks            marks
	payload, packets int
}

// pace is the timing of a side's packets, and the stalls of the direction whose requests it sends.
type pace struct {
	beats [roles]beat
	host  *host
	peer  *pace // nil while the other side has not been seen
	side  *side

	began      int64 // its first request
	hidden     int   // the latest frame of the connection that the filter left out
	firstGap   int   // its frame
	duplicates int
	reorders   bool
	refused    bool // an RNR NAK has had no resend yet
	sender     linkSender
	stalled    *stalled   // nil for none
	latency    [2]*sketch // of the ACKs that it sends, and of its messages; other goroutines fill them
}

func newPace(s *side, h *host, sender linkSender) *pace {
	p := &pace{side: s, host: h, sender: sender}
	for i := range p.beats {
		p.beats[i].time = never
	}
	return p
}

// sketch returns nil for a nil pace.
func (pc *pace) sketch(kind int) *sketch {
	if pc == nil {
		return nil
	}
	if pc.latency[kind] == nil {
		pc.latency[kind] = &sketch{}
	}
	return pc.latency[kind]
}

// step takes each packet of a side.
func (st *stalls) step(pc *pace, r *reading) {
	role := roleOf[r.opcode&operationMask]
	b := &pc.beats[role]
	if r.time-b.time >= shortestStall && role != acknowledgement {
		st.resume(pc, role, r)
	}
	b.time, b.frame, b.opcode, b.marks = r.time, r.frame, uint8(r.opcode), r.marks
	b.payload += int(r.payload)
	b.packets++
	pc.host.sent[role] = r.time
	if r.resends|uint32(r.marks&(isLate|isRNRNAK|afterGap)) != 0 {
		pc.disturb(r)
	}
}

// disturb takes a resend, a late request, a gap or an RNR NAK.
func (pc *pace) disturb(r *reading) {
	if r.marks&afterGap != 0 && pc.firstGap == 0 {
		pc.firstGap = r.frame
	}
	switch {
	case r.resends > 0:
		pc.refused = false
	case r.marks&isLate != 0:
		pc.reorders = true
	case r.marks&isRNRNAK != 0 && pc.peer != nil:
		pc.peer.refused = true
	}
}

// progress returns the latest packet that moved the direction's data.
func (pc *pace) progress() *beat {
	own := &pc.beats[request]
	if pc.peer != nil && pc.peer.beats[readData].frame > own.frame {
		return &pc.peer.beats[readData]
	}
	return own
}

// resume takes a packet that may end a stall.
func (st *stalls) resume(from *pace, role role, r *reading) {
	pc := from
	if role == readData {
		pc = from.peer
	} else if pc.beats[request].packets == 0 {
		pc.began = r.time
		return
	}
	if pc == nil || pc.beats[request].packets == 0 {
		return
	}
	last := pc.progress()
	// Packets that the capture or the filter left out may have filled the silence.
	unseen := r.marks&afterGap != 0 && !pc.reorders || pc.hidden > last.frame
	if r.time-last.time < shortestStall || unseen {
		return
	}
	s := stall{of: pc, from: last.time, to: r.time, firstFrame: last.frame, lastFrame: r.frame}
	switch {
	case role == readData:
		s.reason = slowRead
	case r.resends > 0 && pc.refused:
		s.reason = notReady
	case r.resends > 0:
		s.reason = loss
	case r.marks&isLate != 0:
		s.reason = overtaken
	}
	st.explain(&s)
	if s.duration() >= shortestStall {
		st.add(s)
	}
}

// explain gives a stall its reason, unless the packet that ended it has shown a better one.
func (st *stalls) explain(s *stall) {
	pc := s.of
	if s.reason == notReady || s.reason == loss {
		return
	}
	sender := pc.sender
	if s.reason == slowRead {
		sender = pc.peer.sender
	}
	if st.pauses.held(sender, s.from, s.to) >= s.duration()/2 {
		s.reason = paused
	}
	if s.reason != unexplained {
		return
	}
	answer, asked := beat{time: never}, int64(never)
	if pc.peer != nil {
		answer, asked = pc.peer.beats[acknowledgement], pc.peer.beats[request].time
	}
	latest := &pc.beats[request]
	within := leavesOpen[latest.opcode&operationMask]
	// A sender keeps to a lower rate for about this long after a CNP. That spaces its packets, and does not stop them.
	const recovery = int64(time.Millisecond)
	switch {
	case pc.host.throttled > s.from-recovery && (within || s.duration() < recovery):
		s.reason = throttled
	case answer.marks&isMatched != 0 && answer.time-s.from >= s.duration()-s.duration()/4:
		s.reason = lateACK
	case latest.opcode>>5 != serviceUC && pc.peer == nil:
		// With no answers in view, it may have been waiting for one.
	case within && !pc.reorders:
		s.reason = stopped
	default:
		// While the other end is sending, this one may be waiting for its turn.
		s.reason, s.from = idle, max(s.from, answer.time, asked)
	}
}

// unanswered returns the stall of a direction whose last request waits until the end of the trace, if it has one.
func (pc *pace) unanswered(end int64) (stall, bool) {
	last, peer := &pc.beats[request], pc.peer
	if peer == nil || last.packets == 0 || pc.progress() != last || pc.hidden > last.frame {
		return stall{}, false
	}
	s := stall{of: pc, from: last.time, to: end, firstFrame: last.frame, reason: noAnswer}
	// The end of a capture cuts off answers that were on their way.
	const patience = 4
	if s.duration() < shortestStall || s.duration()/patience <= peer.latency[ackLatency].longest() {
		return s, false
	}
	if pc.refused {
		s.reason = notReady
		return s, true
	}
	answer := &peer.beats[acknowledgement]
	// An answer that matches nothing may have been recorded just before its request.
	answered := answer.frame > last.frame || answer.packets > 0 && answer.marks&isMatched == 0
	everAnswered := answer.packets+peer.beats[readData].packets > 0
	lacksFrames := pc.side.gaps > 0 && pc.side.resends == 0 && !pc.reorders
	return s, last.marks&wantsACK != 0 && !answered && everAnswered && !lacksFrames
}
