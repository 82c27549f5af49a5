package congestion

import (
	"time"

	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

const (
	// memory is about how much of a flow's time at work its recent rate covers.
	memory = int64(time.Millisecond)
	// A flow was idle if a step took this long, and idleFactor times longer for each PSN than the step before.
	// Under CNPs it takes more, since a sender that holds back must not pass for one that has nothing to send.
	idleTime, idleTimeNotified = int64(100 * time.Microsecond), int64(time.Millisecond)
	idleFactor                 = 16
	// farPSNs is more than a flow moves between two looks, unless it has begun afresh.
	farPSNs = 1 << 16
	// leastPSNs is how many it takes to tell a rate.
	leastPSNs = 8
)

// stretch is some PSNs, and the time that it took to send them.
type stretch struct{ psns, time int64 }

func (s *stretch) add(other stretch) { s.psns, s.time = s.psns+other.psns, s.time+other.time }

// rate is in PSNs a second, and 0 if it is not known.
func (s stretch) rate() float64 {
	if s.psns < leastPSNs || s.time <= 0 {
		return 0
	}
	return float64(s.psns) * float64(time.Second) / float64(s.time)
}

// progress follows the highest PSN of a flow, so that packets which are late or sent again do not count.
type progress struct {
	highest        uint32
	reached        int64   // when
	latest, recent stretch // the last step, and the last few
	looks, bytes   int64   // give the mean payload
}

// advance takes a packet, and returns the step that it ends. That is empty if the flow has not moved on, or was idle.
func (p *progress) advance(psn uint32, now int64, payload int, notified bool) stretch {
	step := stretch{wire.PSNDiff(uint64(psn), uint64(p.highest)), now - p.reached}
	p.looks, p.bytes = p.looks+1, p.bytes+int64(payload)
	switch {
	case p.looks == 1 || max(step.psns, -step.psns) >= farPSNs:
		p.highest, p.reached = psn, now
		return stretch{}
	case step.psns <= 0:
		return stretch{}
	}
	idle := p.wasIdle(step, notified)
	p.highest, p.reached, p.latest = psn, now, step
	if idle {
		return stretch{}
	}
	if p.recent.time > memory && p.recent.psns >= 4*leastPSNs {
		p.recent = stretch{p.recent.psns / 2, p.recent.time / 2}
	}
	p.recent.add(step)
	return step
}

func (p *progress) wasIdle(step stretch, notified bool) bool {
	if step.time < idleTime || notified && step.time < idleTimeNotified {
		return false
	}
	return float64(step.time)*float64(p.latest.psns) > idleFactor*float64(p.latest.time)*float64(step.psns)
}

// bits turns PSNs a second into bits of payload.
func (p *progress) bits(rate float64) float64 { return rate * 8 * float64(p.bytes) / float64(p.looks) }
