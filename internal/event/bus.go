// Package event turns frames into events, keeps the time, and hands each event to those who listen.
//
// A listener is asked once for each shape of packet what it wants done. Most
// want nothing, or only to count, so an event costs just the tests that its
// shape leaves open. Once a shape has proved common, those who still test are asked
// again, about the events that are as predicted: see [dec.Prediction].
package event

import "github.com/ibscript/ibscript/internal/dec"

// Action is what a listener wants done for each event of one shape. The zero value is nothing.
type Action struct {
	// Tally is raised by one for each event, though not before [Bus.Settle].
	Tally *int
	// Do is called unless Test is false.
	Test dec.Test
	Do   func(*dec.Packet, dec.Truth)
	// Pause, if set, spares the test while it is paused.
	Pause *Pause

	outline   bool // see [Tap.Outline]
	undecided bool // nothing is done, but only because the shape lacks what the test reads
	gauge     *Gauge
	wrap      func(step) step // set by a profiler
}

// Pause is a switch for actions.
type Pause struct {
	// Bus is that of the actions, once there is one.
	Bus    *Bus
	paused bool
}

// Paused reports whether the actions are off.
func (p *Pause) Paused() bool { return p.paused }

// Set turns the actions off, or on again.
func (p *Pause) Set(paused bool) {
	if p.paused != paused && p.Bus != nil {
		p.Bus.pauseChanges++
	}
	p.paused = paused
}

// Listener chooses the action for a shape. If its test is not fixed, it may be asked again with a predicting shape.
type Listener func(*dec.Shape) Action

type level struct {
	listeners []Listener
	detailed  bool // a listener wants more than an outline
	named     dec.HeaderSet
	plans     dec.PerShape[*plans]
}

// plansOf returns the plans for the events of a level that have a shape.
func (b *Bus) plansOf(l *dec.Level, s *dec.Shape) *plans {
	at := &b.levels[l.Index]
	if known := at.plans.Get(s); known != nil {
		return *known
	}
	return b.addPlans(at, s)
}

func (b *Bus) addPlans(l *level, s *dec.Shape) *plans {
	added := newPlans(s, l.listeners, b.tuning)
	added.ofPackets = l == &b.levels[0]
	if b.screensAhead {
		s.SetScreen(added.general.screen())
	}
	if displaced := l.plans.Put(s, added); displaced != nil {
		displaced.settle()
		displaced.shape = nil
	}
	return added
}

// Bus carries the events of one run.
type Bus struct {
	Clock
	// Program decodes the frames.
	Program *dec.Program
	// Packets is the lowest level.
	Packets *dec.Level
	// Event is the latest event, or nil before the first. It is borrowed.
	Event *dec.Packet
	// Serial numbers the events of all levels, from 1.
	Serial int
	// Filtered says that the trace was written without some frames, and Lost counts those it says it has dropped so far.
	Filtered bool
	Lost     int

	levels       []level
	tuning       Tuning
	pauseChanges int
	screensAhead bool // the goroutines that decode also screen
	decodeAll    bool
	judges       bool // see Judge
	halted       bool
	emitting     bool
	err          error

	latestPrediction predictionID
	predictions      dec.SharedPerShape[*prediction] // of packets, for the goroutines that decode
}

// NewBus returns a bus with no listeners.
func NewBus(program *dec.Program) *Bus {
	levels := program.Levels()
	return &Bus{Program: program, Packets: levels[0], levels: make([]level, len(levels)), Clock: Clock{next: never}, tuning: usualTuning()}
}

// Profile has the run timed. Call it before anything listens.
func (b *Bus) Profile(p *Profiler) { b.profile = p }

// Level returns l, or for nil the packet level.
func (b *Bus) Level(l *dec.Level) *dec.Level {
	if l == nil {
		return b.Packets
	}
	return l
}

// Listen adds a listener to the events of a level.
func (b *Bus) Listen(l *dec.Level, listener Listener) { b.listen(l, listener, true) }

func (b *Bus) listen(l *dec.Level, listener Listener, detailed bool) {
	if b.profile != nil {
		listener = b.profile.listener(listener)
	}
	at := &b.levels[b.Level(l).Index]
	at.listeners = append(at.listeners, listener)
	at.detailed = at.detailed || detailed
	if l != nil && l.Header != nil {
		at.named.Add(l.Header)
	}
}

// Need says that headers will be read from the events of a level.
func (b *Bus) Need(l *dec.Level, headers dec.HeaderSet) {
	b.levels[b.Level(l).Index].named.AddAll(headers)
}

// DecodeAll says that any header on the wire may be read.
func (b *Bus) DecodeAll() { b.decodeAll = true }

// needs returns every header that must be decoded or tracked.
func (b *Bus) needs() dec.HeaderSet {
	needs := dec.HeaderSet{}
	for i, l := range b.Program.Levels() {
		needs.AddAll(b.Program.Needs(l, b.levels[i].named))
	}
	return needs
}

// Emit hands an event to the listeners of a level.
func (b *Bus) Emit(l *dec.Level, p *dec.Packet) { b.plansOf(l, p.Shape).run(b, p, 0) }

// Occasion returns the event that something such as a finding belongs to. Between
// events, as in a timer, it is an occasion of its own at the latest frame.
func (b *Bus) Occasion() *dec.Packet {
	if !b.emitting {
		b.Serial++
	}
	return b.Event
}

// Settle brings every tally up to date.
func (b *Bus) Settle() {
	for i := range b.levels {
		for p := range b.levels[i].plans.All {
			p.settle()
		}
	}
}

// Stop ends the run after the current frame.
func (b *Bus) Stop() { b.halted = true }

// Fail ends the run with an error, of which the first is kept.
func (b *Bus) Fail(err error) {
	b.halted = true
	if b.err == nil {
		b.err = err
	}
}

// Err returns the error that ended the run.
func (b *Bus) Err() error { return b.err }

// Stopped reports whether the run was told to end, or has ended.
func (b *Bus) Stopped() bool { return b.halted }
