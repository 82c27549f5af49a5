package event

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
)

// Tap listens to the events of one level. What it holds must be compiled against the run's program.
type Tap struct {
	// Level is the kind of event. Nil means the lowest that offers all that is read.
	Level *dec.Level
	// Filter is the condition to meet. Nil means every event.
	Filter *dec.Condition
	// Uses is what it will read from the events.
	Uses []dec.Usage
	// Everything has all headers decoded, and not only those that are named.
	Everything bool
	// Outline promises that it reads only the numbers that trackers supply, and the first of the event's
	// Frames. If all who listen to an event do, its tracker may leave out the rest.
	Outline bool
	// Bind is asked when a shape appears, and returns what to do with each event of that shape, or nil
	// for nothing. It may be asked again. The event is borrowed.
	Bind func(*dec.Shape) func(*dec.Packet)
	// Count, in place of Bind, is raised for each event. It is right once the run has ended.
	Count *int
	// Gauge, in place of Bind, takes one number. A tracker can give it that without making an event.
	Gauge *Gauge
}

// Tap adds a tap, before the first frame.
func (b *Bus) Tap(t Tap) error {
	uses, level := t.Uses, t.Level
	if t.Filter != nil {
		uses = append([]dec.Usage{t.Filter.Usage}, uses...)
	}
	for _, use := range uses {
		joined, related := dec.JoinLevels(level, use.Level)
		if !related || t.Level != nil && joined != t.Level {
			return fmt.Errorf("%s events do not have the fields of %s events; choose one level", level.Name, use.Level.Name)
		}
		level = joined
	}
	for _, use := range uses {
		b.Need(level, use.Headers)
	}
	if t.Everything {
		b.DecodeAll()
		b.Need(level, b.Program.Offered(b.Level(level)))
	}
	b.listen(level, t.action, !t.Outline)
	return nil
}

// Headers returns those that the tap may read.
func (t Tap) Headers(program *dec.Program) (headers dec.HeaderSet) {
	if t.Filter != nil {
		headers.AddAll(t.Filter.Headers)
	}
	for _, use := range t.Uses {
		headers.AddAll(use.Headers)
	}
	if t.Everything {
		for _, h := range program.Headers() {
			headers.Add(h)
		}
	}
	return headers
}

func (t Tap) action(s *dec.Shape) Action {
	test := dec.Fixed(dec.True)
	if t.Filter != nil {
		test = t.Filter.Bind(s)
	}
	if test.Fixed && test.Result != dec.True {
		return Action{undecided: test.Result == dec.Unknown, outline: t.Outline}
	}
	do := func(*dec.Packet) { *t.Count++ }
	switch {
	case t.Bind != nil:
		do = t.Bind(s.General())
	case t.Gauge != nil:
		do = t.Gauge.Read
	case test.Fixed:
		return Action{Tally: t.Count, outline: t.Outline}
	}
	if do == nil {
		return Action{}
	}
	return Action{Test: test, outline: t.Outline, gauge: t.Gauge, Do: func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			do(p)
		}
	}}
}
