package transport

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// A NAK may fit several requesters, or none that has been seen. The one that then goes back to its
// PSN adopts it, so that the incident is reported once. That is no ground for pairing the two.

// strayKey is a PSN that NAKs along a path have named.
type strayKey struct {
	route.Path
	psn uint32
}

// stray takes a response that no requester can be given, and makes an episode of its NAKs.
func (t *tracking) stray(f *flow, p *packet) {
	if !f.strayed {
		f.strayed = true
		if d := t.directions.along(f.key.Path); d != nil {
			d.strayed = true
		}
	}
	if p.cut || t.followAdopted(f, p) {
		return
	}
	e := f.strayEpisode
	if !p.refuses() {
		if e != nil && distance(p.psn, e.nakPSN) >= 0 {
			e.recovered, e.answered = p.moment(), p.moment()
			t.addFrame(e, p)
			t.close(e)
		}
		return
	}
	if e != nil && (e.nakPSN != p.psn || p.fatal() != (e.kind == fatalNAK)) {
		if distance(p.psn, e.nakPSN) > 0 {
			e.answered = p.moment()
		}
		t.close(e)
		e = nil
	}
	if e == nil {
		e = t.openStray(f, p)
	}
	e.countNAK(p)
	t.addFrame(e, p)
}

func (t *tracking) openStray(f *flow, p *packet) *episode {
	e := t.newEpisode(f, strayNAK, int64(p.psn), p)
	e.stray, f.strayEpisode = true, e
	t.placeStray(e, p)
	if p.fatal() {
		e.kind = fatalNAK
		return e
	}
	if p.kind() == kindRNR {
		e.kind = notReady
	}
	if key := (strayKey{f.key.Path, p.psn}); len(t.strays[key]) < maxBucket {
		t.strays[key] = append(t.strays[key], e)
	}
	return e
}

// placeStray sets a stray NAK beside the requests that it may be about.
func (t *tracking) placeStray(e *episode, p *packet) {
	f := e.flow
	if requester := f.peer; requester != nil {
		at := requester.extend(p.psn)
		e.unsent, e.nextPSN = requester.started && (at >= requester.next || requester.far(at)), requester.next
		return
	}
	var suspect *flow
	switch found, sure := t.search(f, p); {
	case len(found) == 1:
		suspect = found[0].flow
	case len(found) == 0 && sure && p.kind() == kindNAK && !p.fatal():
		suspect = t.soleUnpaired(f)
	}
	if suspect == nil || suspect.peer != nil || len(suspect.records) == 0 {
		return
	}
	first, at := suspect.records[0], suspect.extend(p.psn)
	if first.psn == suspect.first && (at < first.psn || at-suspect.reach() >= nearPSNs) {
		e.request, e.suspect = first, suspect.describe(false)
	}
}

// withdraw makes a stray episode one that nobody can adopt.
func (t *tracking) withdraw(e *episode) {
	key := strayKey{e.flow.key.Path, e.nakPSN}
	t.strays[key] = slices.DeleteFunc(t.strays[key], func(other *episode) bool { return other == e })
	if len(t.strays[key]) == 0 {
		delete(t.strays, key)
	}
	e.flow.strayEpisode = nil
}

// unclaimed returns the oldest stray NAK that may have sent a requester back to a packet's PSN, or nil.
func (t *tracking) unclaimed(f *flow, p *packet) *episode {
	back := f.key.Reversed()
	mayAnswer := func(other *flow) bool {
		return other == f.peer || other != f && f.peer == nil && other.peer == nil && other.key.Path == back && !t.apart(f, other)
	}
	for _, h := range t.holding[max(0, len(t.holding)-maxRetried):] {
		i := slices.IndexFunc(h.flow.held, func(held *packet) bool { return held.refuses() && held.psn == p.psn })
		if i >= 0 && mayAnswer(h.flow) {
			t.release(h.flow, h.flow.held[i].frame.Time+t.Skew+1)
		}
	}
	for _, e := range t.strays[strayKey{back, p.psn}] {
		if mayAnswer(e.flow) {
			return e
		}
	}
	return nil
}

// adopt gives a requester that goes back with no NAK of its own the stray one that names the PSN.
func (t *tracking) adopt(f *flow, at int64, p *packet) {
	if f.awaitingResend() != nil {
		return
	}
	stray := t.unclaimed(f, p)
	if stray == nil {
		return
	}
	if f.defers {
		t.claimAt(f, at)
	}
	var e *episode
	if i := slices.IndexFunc(f.episodes, func(e *episode) bool { return e.isGap() && e.holds(at) }); i >= 0 {
		e = f.episodes[i]
	} else {
		e = t.open(f, stray.kind, at, p)
		e.first = stray.first
		if e.kind == strayNAK {
			e.kind = f.lossAt(at)
		}
	}
	t.absorb(e, stray)
	e.awaiting, stray.flow.adopted = true, e
}

// absorb moves the NAKs of a stray episode to another.
func (t *tracking) absorb(e, stray *episode) {
	t.cancel(stray)
	if e.nak.frame == 0 {
		e.nak, e.nakPSN, e.syndrome = stray.nak, stray.nakPSN, stray.syndrome
	}
	e.naks, e.rnrNAKs, e.frames = e.naks+stray.naks, e.rnrNAKs+stray.rnrNAKs, append(e.frames, stray.frames...)
}

// followAdopted adds a response to the episode that adopted its flow's NAK, and reports whether it is that NAK again.
func (t *tracking) followAdopted(f *flow, p *packet) bool {
	e := f.adopted
	switch {
	case e == nil:
	case e.recovered.frame != 0 || !slices.Contains(e.flow.episodes, e):
		f.adopted = nil
	case p.refuses() && !p.fatal() && p.psn == e.nakPSN:
		e.countNAK(p)
		e.awaiting, e.lastRNR = true, moment{} // too unsure to time the resend by
		t.addFrame(e, p)
		return true
	case !p.refuses():
		end := e.flow.extend(p.psn) + 1
		e.flow.progress(end, p)
		if end >= e.upto {
			e.recovered, e.awaiting = p.moment(), false
			t.addFrame(e, p)
		}
	}
	return false
}
