package stats

import (
	"cmp"
	"slices"
	"time"
)

// A pause frame gives its time in quanta, whose length depends on the link's speed. That is known only at the end,
// so the time is added up for every speed.

// linkSpeeds are those of Ethernet, in bits a second.
var linkSpeeds = []float64{10e9, 25e9, 40e9, 50e9, 100e9, 200e9, 400e9, 800e9}

const (
	quantumBits = 512
	// steadyRenewals is how many pause frames in a row must come at one pace to show that they are meant to join up.
	steadyRenewals = 8
)

type pauserKey struct {
	mac      [6]byte
	priority uint8
}

// pauser is one priority of a port that sends pause frames.
type pauser struct {
	pauserKey
	frames, firstFrame int
	since              int64 // the latest frame
	quanta             uint64
	paused             []int64 // before that frame, by speed
	began              []int64 // when the latest unbroken pause did, by speed

	pace    int64   // from the frame before
	steady  int     // frames at that pace
	fastest float64 // the speed at which such frames just join up, or 0
}

func pauseTime(quanta uint64, speed float64) int64 {
	return int64(min(float64(quanta)*quantumBits*float64(time.Second)/speed, farthest))
}

// take counts a frame, which replaces the pause before it.
func (p *pauser) take(now int64, quanta uint64, speeds []float64) {
	gap := max(0, now-p.since)
	for i, speed := range speeds {
		p.paused[i] += min(gap, pauseTime(p.quanta, speed))
	}
	p.steady++
	if quanta == 0 || quanta != p.quanta || max(gap-p.pace, p.pace-gap) >= gap/8 {
		p.steady = 0
	}
	if p.steady >= steadyRenewals {
		p.fastest = max(p.fastest, float64(quanta)*quantumBits*float64(time.Second)/float64(gap))
	}
	p.frames, p.since, p.quanta, p.pace = p.frames+1, now, quanta, gap
}

// noteBreaks takes the time of a frame that is yet to be counted.
func (p *pauser) noteBreaks(now int64, speeds []float64) {
	for i, speed := range speeds {
		if p.quanta == 0 || now-p.since > pauseTime(p.quanta, speed) {
			p.began[i] = now
		}
	}
}

// sightings counts packets, and has the frame of the first.
type sightings struct{ count, first int }

// checkPause counts a packet of data that is sent well into a pause of its priority. Priority 0 may only be a DSCP that is not set.
func (c *congestion) checkPause(r *reading) {
	const grace = int64(100 * time.Microsecond) // for the sender to react, and for a tap's skew
	path := r.side.path
	if path == nil || r.payload == 0 || path.sender.priority == 0 {
		return
	}
	port := c.pausers[pauserKey{path.nextHop, path.sender.priority}]
	if port == nil {
		return
	}
	for i, speed := range c.speeds {
		if r.time-port.began[i] <= grace || r.time-port.since >= pauseTime(port.quanta, speed) {
			continue
		}
		if path.inPause == nil {
			path.inPause = make([]sightings, len(c.speeds))
		}
		seen := &path.inPause[i]
		seen.count, seen.first = seen.count+1, cmp.Or(seen.first, r.frame)
	}
}

// until returns the time paused by the end of the trace.
func (p *pauser) until(end int64, speeds []float64, link LinkSpeed) Paused {
	at := func(speed float64) int64 {
		return p.paused[slices.Index(speeds, speed)] + min(max(0, end-p.since), pauseTime(p.quanta, speed))
	}
	return Paused{at(link.AtMost), at(link.AtLeast)}
}

func (p Paused) longer(other Paused) Paused {
	return Paused{max(p.Least, other.Least), max(p.Most, other.Most)}
}

// boundSpeed chooses among speeds, from a rate that the link has carried and from the pace of its pauses.
func boundSpeed(speeds []float64, carried float64, pausers []*pauser) LinkSpeed {
	const jitter = 1.02 // of timestamps
	slowest, _ := slices.BinarySearch(speeds, carried/jitter)
	slowest = min(slowest, len(speeds)-1)
	paced := 0.0
	for _, p := range pausers {
		paced = max(paced, p.fastest)
	}
	fastest, _ := slices.BinarySearch(speeds, paced*jitter)
	if fastest <= slowest { // the pauses do not join up at any speed that is left
		fastest = len(speeds)
	}
	return LinkSpeed{speeds[slowest], speeds[fastest-1]}
}
