package runtime

import (
	"context"
	"errors"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// Query chooses events. What it holds must be compiled against the run's program.
type Query struct {
	// Level is the kind of event. Nil means the lowest that offers all that is read.
	Level *lang.Level
	// Filter is the condition to meet. Nil means every event.
	Filter *lang.Condition
	// Uses is what the caller will read from the events.
	Uses []lang.Usage
	// Everything has all headers decoded, and not only those that are named.
	Everything bool
	// NeedsTimes refuses a dump that has none.
	NeedsTimes bool
	// Within, if set, chooses events by their frame, besides the filter.
	Within func(*lang.Frame) bool
	// AfterFrame, if set, is called with each frame as the source gave it, once the events that
	// it completes have been visited. Both arguments are borrowed. Its error counts as visit's does.
	AfterFrame func(*hw.Frame, *lang.Frame) error
}

// ErrStop ends a query whose function returns it. Events that are still open then are left out.
var ErrStop = errors.New("the query was stopped")

// Visitor is the [Consumer] that answers a query. It serves one run.
type Visitor struct {
	query   Query
	visit   func(*lang.Packet) error
	run     *Run
	matched int
	event   lang.Packet // lent to visit
}

// Visitor returns a consumer that calls visit, unless it is nil, with each event that the query chooses.
// The event is borrowed until visit returns. An error from visit fails the run, unless it is [ErrStop].
func (q Query) Visitor(visit func(*lang.Packet) error) *Visitor {
	return &Visitor{query: q, visit: visit}
}

// Start implements [Consumer].
func (v *Visitor) Start(run *Run) error {
	v.run = run
	q, pump := v.query, handle.Of(run)
	if q.NeedsTimes {
		pump.AfterFrame(func() {
			if pump.Provenance.Untimed() {
				v.heed(errors.New("the dump has no times, so a part of it cannot be chosen by time; choose frames by their numbers"))
			}
		})
	}
	if q.AfterFrame != nil {
		pump.AfterFrame(func() {
			if !run.left {
				v.heed(q.AfterFrame(pump.Frame(), (*lang.Frame)(&pump.Packet.Frame)))
			}
		})
	}
	tap := event.Tap{Level: handle.OrNil(q.Level), Filter: handle.OrNil(q.Filter), Everything: q.Everything}
	for _, use := range q.Uses {
		tap.Uses = append(tap.Uses, *handle.Of(use))
	}
	if v.visit == nil && q.Within == nil && q.AfterFrame == nil {
		tap.Count = &v.matched
	} else {
		tap.Bind = func(*dec.Shape) func(*dec.Packet) { return v.found }
	}
	pump.WantFinal(tap.Headers(pump.Bus.Program))
	return pump.Bus.Tap(tap)
}

func (v *Visitor) found(p *dec.Packet) {
	if v.run.left || v.query.Within != nil && !v.query.Within((*lang.Frame)(&p.Frame)) {
		return
	}
	v.matched++
	if v.visit != nil {
		v.heed(v.visit(bridge.Lend(&v.event, p)))
	}
}

func (v *Visitor) heed(err error) {
	switch {
	case errors.Is(err, ErrStop):
		v.run.Leave()
	case err != nil:
		v.run.Fail(err)
	}
}

// Finish implements [Consumer].
func (v *Visitor) Finish(Summary) error { return nil }

// Matched counts the events that the query chose, once the run has ended.
func (v *Visitor) Matched() int { return v.matched }

// Scan is a [Engine.Run] whose one consumer is the query's [Query.Visitor].
func (e *Engine) Scan(ctx context.Context, source hw.Source, q Query, visit func(*lang.Packet) error) (Summary, error) {
	visitor := q.Visitor(visit)
	summary, err := e.Run(ctx, source, visitor)
	summary.Matched = visitor.Matched()
	return summary, err
}
