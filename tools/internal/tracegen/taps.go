package tracegen

import "time"

// A Tap is a place on the path between the requesters and the responders.
type Tap int

// The places of [Tapped].
const (
	NearTap Tap = iota + 1 // beside the requesters
	FarTap                 // beside the responders
)

// The far tap's clock is FarOffset ahead at the start, and gains one part in farDriftEvery.
const (
	FarOffset     = 3500 * time.Millisecond
	farDriftEvery = 50_000
)

const (
	tapDelay  = 5000 // ns from one tap to the other
	markEvery = 997  // writes
)

// Tapped returns what one tap sees of a run like that of [Lossy]. Between the taps one write in a thousand is lost, and
// about as many get an ECN mark. The run ends with a whole burst, so it may have a few frames less than asked for.
func Tapped(frames int, tap Tap) Spec {
	return Spec{Frames: frames, Connections: 64, MTU: 256, LoseEvery: 1000, Tap: tap}
}

// A sighting is a packet at a time.
type sighting struct {
	packet
	ns int64
}

// writeTapped follows the run as the responders see it. The near tap sees a request earlier than that, and a response later.
func (w *writer) writeTapped(t *traffic) error {
	var returning []sighting
	arriveUntil := func(ns int64) error {
		for ; len(returning) > 0 && returning[0].ns <= ns; returning = returning[1:] {
			if _, err := w.write(&returning[0].packet, returning[0].ns); err != nil {
				return err
			}
		}
		return nil
	}
	const burstFrames, frameTime = burstWrites + 1, 120 // ns
	for i := range t.spec.Frames / burstFrames * burstFrames {
		p := t.nextInBurst()
		p.ipID = uint16(1 + i%0xffff)
		now := startTime + int64(i)*frameTime
		marked := !isResponse(p.opcode) && !p.lost && i%markEvery == markEvery-1
		if marked {
			w.facts.Marked++
		}
		if p.lost {
			w.facts.Lost++
		}
		var err error
		switch {
		case t.spec.Tap == NearTap && isResponse(p.opcode):
			returning = append(returning, sighting{p, now + tapDelay})
		case t.spec.Tap == NearTap:
			p.afterSkip = false
			if err := arriveUntil(now - tapDelay); err != nil {
				return err
			}
			_, err = w.write(&p, now-tapDelay)
		case !p.lost:
			p.congested = marked
			_, err = w.write(&p, now+int64(FarOffset)+(now-startTime)/farDriftEvery)
		}
		if err != nil {
			return err
		}
	}
	return arriveUntil(1<<63 - 1)
}
