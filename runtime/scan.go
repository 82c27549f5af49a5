package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// Query chooses events. What it holds must be compiled against the engine's program.
type Query struct {
	// Level is the kind of event. Nil means the lowest that offers all that is read.
	Level *dec.Level
	// Filter is the condition to meet. Nil means every event.
	Filter *dec.Condition
	// Uses is what the caller will read from the events.
	Uses []dec.Usage
	// Everything has all headers decoded, and not only those that are named.
	Everything bool
	// Within, if set, chooses events by their frame, besides the filter.
	Within func(*dec.Frame) bool
	// AfterFrame, if set, is called with each frame as the source gave it, once the events that
	// it completes have been visited. Both arguments are borrowed. Its error counts as visit's does.
	AfterFrame func(*hw.Frame, *dec.Frame) error
}

// ErrStop ends a scan early, as a complete one. Events that are still open then are left out.
var ErrStop = errors.New("the scan was stopped")

// Summary says how a scan went.
type Summary struct {
	// Frames counts those that were read, and Matched the events that met the filter.
	Frames, Matched int
	// Dropped counts the frames that the source says it lost.
	Dropped int
	// Origin is the timestamp from which the events count time, in nanoseconds since the Unix epoch.
	Origin int64
	// Complete is false when the trace breaks off at Offset, or the scan was interrupted. Problem says which.
	Complete bool
	Offset   *int64
	Problem  string
	// Notes are what else a reader should know about the trace.
	Notes []string
}

// Scan calls visit, unless it is nil, with each event that a query chooses. The
// event is borrowed until visit returns. An error from visit ends the scan, and is returned unless it is [ErrStop].
func (e *Engine) Scan(ctx context.Context, source hw.Source, q Query, visit func(*dec.Packet) error) (Summary, error) {
	bus, pump, err := e.start(e.env.Trackers)
	if err != nil {
		return Summary{}, err
	}
	level, err := q.prepare(bus)
	if err != nil {
		return Summary{}, err
	}
	matched, stopped := 0, false
	heed := func(err error) {
		switch {
		case err == nil:
		case errors.Is(err, ErrStop):
			stopped = true
			bus.Stop()
		default:
			bus.Fail(err)
		}
	}
	if q.AfterFrame != nil {
		pump.AfterFrame = func() { heed(q.AfterFrame(&pump.Frame, &pump.Packet.Frame)) }
	}
	found := func(p *dec.Packet, truth dec.Truth) {
		if truth != dec.True || stopped || bus.Err() != nil || q.Within != nil && !q.Within(&p.Frame) {
			return
		}
		if matched++; visit != nil {
			heed(visit(p))
		}
	}
	bus.Listen(level, func(s *dec.Shape) event.Action {
		test := dec.Fixed(dec.True)
		if q.Filter != nil {
			test = q.Filter.Bind(s)
		}
		if visit == nil && q.Within == nil && test.Is(dec.True) {
			return event.Action{Tally: &matched}
		}
		return event.Action{Test: test, Do: found}
	})
	read, err := pump.Run(ctx, source)
	summary := summarize(pump, read, !stopped && err == nil)
	summary.Matched = matched
	return summary, err
}

// Tap listens to the events of one level. What it holds must be compiled against the engine's program.
type Tap struct {
	// Level is the kind of event. Nil means packets.
	Level *dec.Level
	// Filter is the condition to meet. Nil means every event.
	Filter *dec.Condition
	// Uses is what it will read from the events.
	Uses []dec.Usage
	// Outline promises that it reads only the numbers that trackers supply, and the first of the event's
	// Frames. If all taps of a level do, its tracker may leave out the rest.
	Outline bool
	// Bind is asked when a shape appears, and returns what to do with each event of that shape, or nil
	// for nothing. It may be asked again. The event is borrowed.
	Bind func(*dec.Shape) func(*dec.Packet)
}

// Outliner is a [Tracking] that can do less for a level whose taps all want only an outline.
type Outliner interface{ Outline(*dec.Level) }

// outlining returns trackers that are told of such levels when they start.
func outlining(trackers []Tracker, taps []Tap) []Tracker {
	trackers = slices.Clone(trackers)
	for i, tracker := range trackers {
		trackers[i].Start = func(feed *Feed) (Tracking, error) {
			tracking, err := tracker.Start(feed)
			if outliner, ok := tracking.(Outliner); ok && err == nil {
				for _, level := range feed.Program.Levels()[1:] {
					if !slices.ContainsFunc(taps, func(t Tap) bool { return t.Level == level && !t.Outline }) {
						outliner.Outline(level)
					}
				}
			}
			return tracking, err
		}
	}
	return trackers
}

// ScanLevels reads a source once, for any number of taps. Its summary has no Matched.
func (e *Engine) ScanLevels(ctx context.Context, source hw.Source, taps ...Tap) (Summary, error) {
	bus, pump, err := e.start(outlining(e.env.Trackers, taps))
	if err != nil {
		return Summary{}, err
	}
	for _, tap := range taps {
		level, err := Query{Level: bus.Level(tap.Level), Filter: tap.Filter, Uses: tap.Uses}.prepare(bus)
		if err != nil {
			return Summary{}, err
		}
		bus.Listen(level, tap.listen)
	}
	read, err := pump.Run(ctx, source)
	return summarize(pump, read, err == nil), err
}

func (t Tap) listen(s *dec.Shape) event.Action {
	test := dec.Fixed(dec.True)
	if t.Filter != nil {
		test = t.Filter.Bind(s)
	}
	if test.Fixed && test.Result != dec.True {
		return event.Action{}
	}
	do := t.Bind(s)
	if do == nil {
		return event.Action{}
	}
	return event.Action{Test: test, Do: func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			do(p)
		}
	}}
}

// start prepares a run that has no script.
func (e *Engine) start(trackers []Tracker) (*event.Bus, *event.Pump, error) {
	bus := event.NewBus(e.env.Program)
	pump := event.NewPump(bus, e.subject, trackers)
	declarations, err := e.env.Declarer.Start(e.told)
	if err == nil {
		err = pump.Link(declarations)
	}
	return bus, pump, err
}

func summarize(pump *event.Pump, read event.Summary, toTheEnd bool) Summary {
	if note := pump.Irrelevance(); note != "" && read.Complete && toTheEnd {
		read.Notes = append(read.Notes, note)
	}
	origin, _ := pump.Origin()
	return Summary{
		Frames: read.Frames, Dropped: read.Dropped, Origin: origin,
		Complete: read.Complete, Offset: read.Offset, Problem: read.Problem, Notes: read.Notes,
	}
}

// prepare tells the bus what the query reads, and returns its level.
func (q Query) prepare(bus *event.Bus) (*dec.Level, error) {
	uses, level := q.Uses, q.Level
	if q.Filter != nil {
		uses = append([]dec.Usage{q.Filter.Usage}, uses...)
	}
	for _, use := range uses {
		joined, related := dec.JoinLevels(level, use.Level)
		if !related || q.Level != nil && joined != q.Level {
			return nil, fmt.Errorf("%s events do not have the fields of %s events; choose one level", level.Name, use.Level.Name)
		}
		level = joined
	}
	for _, use := range uses {
		bus.Need(level, use.Headers)
	}
	if q.Everything {
		bus.DecodeAll()
		bus.Need(level, bus.Program.Offered(bus.Level(level)))
	}
	return level, nil
}
