package trace

import (
	"fmt"
	"math"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// Query chooses events. What it holds must be compiled against [Trace.Program].
type Query struct {
	// Level names the kind of event. Empty means the packet.
	Level string
	// Filter is the condition to meet. Nil means every event.
	Filter *lang.Condition
	// Conversation, if set, chooses the events whose first frame is in it.
	Conversation *Conversation
	// First and Last choose the events that reach into those frames. A Last of 0 means the end.
	First, Last int
	// Uses is what the caller of [Scan] will read from the events, beside their Frame and Frames.
	Uses []lang.Usage
	// Everything has [Scan] restore all headers, and not only those that are named.
	Everything bool
}

// plan is a query that is ready for any snapshot of a run.
type plan struct {
	Query
	filter  *dec.Condition // may be nil
	wants   wants
	visits  bool // the events that match are wanted, and not only their ordinals
	revised bool // revisions may change which events match
}

func (t *Trace) newPlan(q Query, visits bool) (*plan, error) {
	if q.Level == "" {
		q.Level = t.levels[0].Name
	}
	if q.Last == 0 {
		q.Last = math.MaxInt
	}
	events, err := t.eventsOf(q.Level)
	if err != nil {
		return nil, err
	}
	p := &plan{Query: q, filter: handle.OrNil(q.Filter), visits: visits}
	var uses []dec.Usage
	if p.filter != nil {
		uses = append(uses, p.filter.Usage)
	}
	for _, use := range q.Uses {
		uses = append(uses, *handle.Of(use))
	}
	for _, use := range uses {
		joined, related := dec.JoinLevels(events.level, use.Level)
		if !related || joined != events.level {
			return nil, fmt.Errorf("%s events do not have the fields of %s events; choose one level", q.Level, use.Level.Name)
		}
	}
	p.wants = t.wantsOf(events, uses)
	if visits { // a display rule may read any field of its header
		p.wants.frame, p.wants.slots = true, nil
	}
	if q.Everything {
		p.wants = everything
	}
	p.revised = q.Conversation != nil || p.wants.tracked&t.sides.Bit() != 0
	return p, nil
}
