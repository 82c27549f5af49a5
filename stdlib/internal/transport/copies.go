package transport

import "github.com/ibscript/ibscript/internal/dec"

// A mirror may record a frame as it enters a switch and again as it leaves, and a fabric may deliver one twice.
// Such a copy is the same in every bit, but so is the resend of a sender that keeps its IP ID. They are told
// apart by time and number: a copy comes sooner than an answer could, and a mirror copies all frames alike.
const (
	// copyWindow is how soon, in nanoseconds, a copy follows its original.
	copyWindow = 1_000_000
	// mirrorWindow is the same for a flow whose earlier frames were copied too, since a paused queue may hold one.
	mirrorWindow = 10 * copyWindow
	// cookedWindow is the same for a Linux host that shows a frame on a bond and on its member.
	cookedWindow = 2000
	// firstCopies is how often a flow's first frame may be copied, when nothing shows what is usual.
	firstCopies = 3
	// sightings is how many packets of no connection are remembered.
	sightings = 251
)

// fingerprint is enough of a packet to know a copy of it.
type fingerprint struct {
	moment
	psn, icrc        uint32
	channel          int32
	ipID             uint16
	opcode, syndrome uint8
}

// copying is what a flow has shown of how its frames are copied.
type copying struct {
	copies, usualCopies uint8 // of the latest frame, and the most of an earlier one
	idVaries            bool  // its sender changes the IP ID
	lastCopied          bool  // the frame before the latest had a copy
	settled             bool  // it has had two different frames
}

// copied reports whether a packet is one that was seen already, copied by the fabric or recorded on a second channel.
func (t *tracking) copied(f *flow, p *packet) bool {
	last := &f.latest
	same := last.psn == p.psn && last.icrc == p.icrc && last.ipID == p.ipID && last.opcode == p.opcode &&
		last.syndrome == p.syndrome && last.frame != 0
	if same && (!t.Exact && f.likelyCopy(p) || last.channel != p.channel() && p.frame.Time-last.time < copyWindow) {
		f.copies++
		t.facts.copyOf(last.frame, f.lastCopied || last.channel != p.channel() || p.reader.anyInterface)
		return true
	}
	if f.onOtherChannel(p) || !t.Exact && f.queuedCopy(p) {
		t.facts.copyOf(0, true)
		return true
	}
	f.lastCopied = f.copies > 0
	if f.copies > 0 && (!same || f.usualCopies > 0) {
		f.usualCopies, f.copies = max(f.usualCopies, f.copies), 0
	}
	if !same && last.frame != 0 {
		f.settled, f.idVaries = true, f.idVaries || last.ipID != p.ipID
	}
	f.remember(p)
	return false
}

// repeatsUnasked reports whether a packet may be an earlier one again, though nothing has asked for a resend.
func (f *flow) repeatsUnasked(p *packet) bool {
	if f.idVaries && int16(p.ipID-f.latest.ipID) > 0 || p.frame.Sampling > 0 {
		return false
	}
	if p.role.response {
		r := f.peer
		return r != nil && r.sawResponse && r.round == nil && !p.refuses() && r.extend(p.psn) < r.acked
	}
	if !f.started || f.round != nil || f.extend(p.psn) >= f.next || f.awaitingResend() != nil {
		return false
	}
	earlier := f.find(f.extend(p.psn))
	return earlier == nil || !earlier.missing()
}

// skips reports whether a packet lies beyond the requests so far, as the first from a tap whose clock is behind does.
func (f *flow) skips(p *packet) bool {
	if p.frame.Sampling > 0 || f.sprayed {
		return false
	}
	if p.role.response {
		r := f.peer
		return r != nil && r.started && r.extend(p.psn) >= r.reach()
	}
	return f.started && !f.seeded && f.extend(p.psn) > f.reach()
}

// remember takes a packet that is no copy as the flow's latest.
func (f *flow) remember(p *packet) {
	last := &f.latest
	last.frame, last.time, last.psn, last.icrc = p.frame.Number, p.frame.Time, p.psn, p.icrc
	last.ipID, last.opcode, last.syndrome, f.pKey = p.ipID, p.opcode, p.syndrome, p.pKey
	last.channel = p.channel()
	f.learnMTU(p)
}

// likelyCopy judges a packet that is the same as the flow's latest.
func (f *flow) likelyCopy(p *packet) bool {
	after := p.frame.Time - f.latest.time
	allowed := max(f.usualCopies, 1)
	if !f.settled {
		allowed = firstCopies
	}
	switch {
	case f.copies >= allowed && (f.copies >= firstCopies || f.usualCopies == 0):
		return false
	case f.idVaries && f.usualCopies > 0:
		return after < mirrorWindow
	case after >= copyWindow:
		return false
	case f.lastCopied && f.usualCopies > 0 && after < cookedWindow:
		return true
	case p.role.response:
		// A request that is sent again draws the same answer.
		return f.idVaries || f.peer != nil && !p.refuses() && f.peer.repeated == 0
	}
	overdue := f.usualCopies == 0 && f.slowest > 0 && after > 2*f.slowest && f.acked < f.next
	return !overdue && f.awaitingResend() == nil
}

// onOtherChannel reports whether a second tap has recorded what the first has shown.
func (f *flow) onOtherChannel(p *packet) bool {
	if p.frame.Sampling > 0 { // two ports sample different packets, and report them in no order
		return false
	}
	channel := p.channel()
	if p.role.response {
		requester := f.peer
		return requester != nil && requester.sawResponse && requester.ackChannel != channel && requester.extend(p.psn) < requester.acked
	}
	if f.channel == channel || !f.started || f.seeded || f.extend(p.psn) >= f.next {
		return false
	}
	r := f.find(f.extend(p.psn))
	if r == nil {
		return f.extend(p.psn) >= f.first
	}
	// A sprayed flow may leave by several ports, and a resend by another than the first try.
	return !r.missing() && (!f.sprayed || f.awaitingResend() == nil && !f.disorder.overdue(p.frame.Time-r.time))
}

// queuedCopy reports whether a capture of all a host's interfaces, which does not say which, shows a request again
// as it leaves the queue of a bond's member.
func (f *flow) queuedCopy(p *packet) bool {
	if !p.reader.anyInterface || p.role.response || !f.started || f.round != nil || f.awaitingResend() != nil {
		return false
	}
	r := f.find(f.extend(p.psn))
	digest, intact := p.digest()
	return r != nil && intact && r.flags&digested != 0 && r.digest == digest && f.idVaries && p.frame.Time-r.time < copyWindow
}

// sighting is a packet of no connection, and where it was first recorded.
type sighting struct {
	key flowKey
	fingerprint
}

// seenElsewhere gives the header copy to a CNP or a datagram that another interface has just shown, and reports whether it did.
func (t *tracking) seenElsewhere(r *packetReader, from *dec.Packet) bool {
	read := &t.late
	r.read(from, read)
	now := sighting{read.key, fingerprint{
		moment: moment{from.Frame.Number, from.Frame.Time}, psn: read.psn, icrc: read.icrc, ipID: read.ipID, opcode: read.opcode,
		channel: int32(from.Frame.Channel) + r.interfaceOf(from),
	}}
	now.key.Network = 0 // a VLAN's own interface shows it untagged
	if t.sightings == nil {
		t.sightings = new([sightings]sighting)
	}
	first := &t.sightings[(uint64(now.key.qp^now.psn^now.icrc)+uint64(now.ipID))%sightings]
	same := first.key == now.key && first.psn == now.psn && first.icrc == now.icrc && first.ipID == now.ipID && first.opcode == now.opcode
	after := now.time - first.time
	if !same || (first.channel == now.channel || after >= copyWindow) && (!r.anyInterface || after >= cookedWindow) {
		*first = now
		return false
	}
	from.Supply(t.facts.copyFrame.Header)
	from.Set(t.facts.copyFrame, uint64(first.frame))
	return true
}
