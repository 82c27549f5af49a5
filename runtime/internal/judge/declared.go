package judge

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// Binder gives a test for the events of one shape.
type Binder func(*dec.Shape) dec.Test

// Forbid returns the listener that judges each event that meets gate, and reports those that meet violation.
// Admit has the last word on a violation: true reports it, false passes over it, and unknown counts it so.
func (r *Rule) Forbid(gate, violation Binder, admit func(*dec.Packet) dec.Truth, report func(*dec.Packet)) event.Listener {
	outcome := func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			truth = admit(p)
		}
		switch truth {
		case dec.Unknown:
			r.Exercised--
			r.Unknown++
		case dec.True:
			report(p)
		case dec.False:
		}
	}
	return func(s *dec.Shape) event.Action {
		judged := gate(s)
		if judged.Is(dec.False) {
			return event.Action{}
		}
		violated := violation(s)
		judge := func(p *dec.Packet, truth dec.Truth) {
			if truth == dec.Unknown {
				r.Unknown++
				return
			}
			r.Exercised++
			truth = violated.Eval(p)
			if truth != dec.False {
				outcome(p, truth)
			}
		}
		switch {
		case judged.Is(dec.True) && violated.Is(dec.Unknown):
			return event.Action{Tally: &r.Unknown}
		case judged.Is(dec.True):
			return event.Action{Tally: &r.Exercised, Test: violated, Do: outcome}
		case judged.Likely():
			// Count every event as judged and sound, and put that right for the few that are not.
			return event.Action{Tally: &r.Exercised, Test: dec.Or(dec.Not(judged), violated), Do: func(p *dec.Packet, _ dec.Truth) {
				r.Exercised--
				if truth := judged.Eval(p); truth != dec.False {
					judge(p, truth)
				}
			}}
		}
		return event.Action{Test: judged, Do: judge}
	}
}

// Coverage counts towards a goal of a rule.
type Coverage struct {
	Rule        *Rule
	Goal        int
	Seen, Maybe int
}

// Count notes one result of the covered condition.
func (c *Coverage) Count(_ *dec.Packet, truth dec.Truth) {
	if truth == dec.True {
		c.Seen++
	} else {
		c.Maybe++
	}
}

// Conclude reports a shortfall at the last frame, unless what the capture hides could make it up.
func (c *Coverage) Conclude(last Place, complete bool, subject string, shortfall Details) {
	c.Rule.Exercised -= c.Maybe
	c.Rule.CannotTell("", c.Maybe)
	switch {
	case c.Seen >= c.Goal:
	case c.Seen+c.Maybe >= c.Goal, !complete:
		// Without this the shortfall would read as a pass.
		c.Rule.Exercised = 0
		c.Rule.CannotTell("the capture does not show whether the goal was met", 1-min(c.Maybe, 1))
	default:
		c.Rule.Report(Incident{Place: last, Severity: c.Rule.Severity, Subject: subject}, func() Details { return shortfall })
	}
}
