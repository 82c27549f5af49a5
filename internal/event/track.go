package event

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Tracker describes Go code that remembers earlier packets. It supplies extern
// headers: on packets, or on events of a higher level that it emits.
type Tracker struct {
	// Supplies names its extern headers. It runs only if one of them is needed.
	Supplies []string
	// Reads names the headers that it reads from packets, which earlier trackers may supply.
	Reads []string
	// AlsoReads, if set, returns further headers that it reads. A script's decoders make the run's program another than the engine's.
	AlsoReads func(*dec.Program) dec.HeaderSet
	// AlsoSupplies, if set, returns the headers that it supplies because the decoders declare so.
	AlsoSupplies func(*dec.Program) []Supply
	// Lasting names the fields, such as "conn.id", that mean the same after a recorder's restart, if
	// need be by way of a [Keeper]. Counts that are keyed by its other fields are not kept.
	Lasting []string
	// Illegible, if set, reports whether unknown bytes hide what the packets of a shape are, or where they go.
	// No tracker then sees them, and they count as frames that the source lost.
	Illegible func(*dec.Program, *dec.Shape) bool
	// Start makes its state for one run.
	Start func(*Feed) (Tracking, error)
	// Sieve, in place of Start, makes the run's sieve. It returns nil if the source needs none.
	Sieve func(*Feed) (Sieve, error)
}

// Supply is some extern headers, and what must be decoded in the events of a level if any of them is needed.
type Supply struct {
	Headers []*dec.Header
	Level   *dec.Level
	Reads   dec.HeaderSet
}

func (t Tracker) alsoSupplied(program *dec.Program) []Supply {
	if t.AlsoSupplies == nil {
		return nil
	}
	return t.AlsoSupplies(program)
}

// Tracking is a tracker at work on one trace.
type Tracking interface {
	// Bind returns what to do with each packet of a shape before any listener sees it, or nil for nothing.
	Bind(*dec.Shape) func(*dec.Packet)
	// Finish emits what is still open when the trace ends.
	Finish()
}

// Feed is what a tracker may use of its run.
type Feed struct {
	*Clock
	// Program declares the tracker's headers.
	Program *dec.Program
	// Decoder makes and composes the tracker's events.
	Decoder *dec.Decoder
	// Provenance is what the source says about itself, if it is a recording.
	Provenance Provenance

	pump  *Pump
	stage int // of its tracker
	needs dec.HeaderSet
	quiet bool // its caveats are dropped; see [Pump.LimitCaveats]
}

// Wants reports whether anything reads a header.
func (f *Feed) Wants(h *dec.Header) bool { return f.needs.Has(h) }

// Predicts reports whether trackers may take short cuts for ordinary packets. Tests compare a run without them.
func (f *Feed) Predicts() bool { return f.pump.Bus.tuning.FirstSample < NoShortCuts.FirstSample }

// Interest is how much the listeners want of an event.
type Interest uint8

// The degrees of interest, in their order.
const (
	Unheard   Interest = iota
	InOutline          // see [Tap.Outline]
	InWhole
)

// Interest returns the most that any listener wants of a level's events that have a shape.
func (f *Feed) Interest(level *dec.Level, s *dec.Shape) Interest {
	return f.pump.Bus.plansOf(level, s).interest
}

// Outlined reports whether the listeners of a level all make do with an outline. See [Tap.Outline].
func (f *Feed) Outlined(level *dec.Level) bool { return !f.pump.Bus.levels[level.Index].detailed }

// Listen calls do with each packet that meets a condition, after the listeners. For a tracker that is
// seldom interested, that costs less than a turn at every packet. Call it from a tracker's Start.
func (f *Feed) Listen(cond *dec.Condition, do func(*dec.Packet)) {
	tap := Tap{Filter: cond, Bind: func(*dec.Shape) func(*dec.Packet) { return do }}
	f.pump.Bus.listen(nil, tap.action, false)
}

// Later calls a function once the listeners have seen the packet at hand, to emit what that completes.
func (f *Feed) Later(emit func()) {
	if f.profile != nil {
		emit = f.profile.charged(f.profile.open, emit)
	}
	f.pump.later = append(f.pump.later, emit)
}

// Emit hands an event to the listeners of a level. Call it from [Feed.Later], an alarm or Finish.
func (f *Feed) Emit(level *dec.Level, p *dec.Packet) {
	bus := f.pump.Bus
	p.Frame.Origin, p.Frame.PlainPcap, p.Frame.Files = f.pump.origin, f.pump.Packet.Frame.PlainPcap, f.pump.Packet.Frame.Files
	bus.Emit(level, p)
	bus.Event = f.pump.Packet
}

// Note tells the reader of the report something about the run, once.
func (f *Feed) Note(text string) {
	if !slices.Contains(f.pump.notes, text) {
		f.pump.notes = append(f.pump.notes, text)
	}
}

// Caveat names, in a few words for the verdict's line, something about the trace that limits a pass.
func (f *Feed) Caveat(text string) {
	if !f.quiet && !slices.Contains(f.pump.Caveats, text) {
		f.pump.Caveats = append(f.pump.Caveats, text)
	}
}

// Lost counts the frames that the source has said it dropped so far, and those that were illegible.
func (f *Feed) Lost() int { return f.pump.Bus.Lost + f.pump.illegible }

func (t Tracker) headers(program *dec.Program, names []string) (set dec.HeaderSet, err error) {
	for _, name := range names {
		h := program.Header(name)
		if h == nil {
			return nil, fmt.Errorf("the tracker of %v needs the header %s, which no decoder declares", t.Supplies, name)
		}
		set.Add(h)
	}
	return set, nil
}

// chooseTrackers returns those that are needed, in order, having asked the bus for what they read.
func (p *Pump) chooseTrackers() (chosen []Tracker, err error) {
	needs := p.Bus.needs()
	for _, t := range slices.Backward(p.trackers) {
		supplies, err := t.headers(p.Bus.Program, t.Supplies)
		if err != nil {
			return nil, err
		}
		needed := needs.Meets(supplies)
		for _, s := range t.alsoSupplied(p.Bus.Program) {
			if slices.ContainsFunc(s.Headers, needs.Has) {
				p.Bus.Need(s.Level, s.Reads)
				needed = true
			}
		}
		if !needed || t.Sieve != nil {
			continue
		}
		reads, err := t.headers(p.Bus.Program, t.Reads)
		if err != nil {
			return nil, err
		}
		if t.AlsoReads != nil {
			reads.AddAll(t.AlsoReads(p.Bus.Program))
		}
		p.Bus.Need(nil, reads)
		needs, chosen = p.Bus.needs(), append(chosen, t)
	}
	slices.Reverse(chosen)
	return chosen, nil
}

// LimitCaveats takes caveats only from the trackers that the listeners so far need,
// so that a verdict reads the same whichever consumers join its run.
func (p *Pump) LimitCaveats() {
	needed, _ := p.chooseTrackers() // Run gives the error
	for _, t := range p.trackers {
		same := func(other Tracker) bool { return slices.Equal(other.Supplies, t.Supplies) }
		if len(t.Supplies) > 0 && !slices.ContainsFunc(needed, same) {
			p.quiet = append(p.quiet, t.Supplies[0])
		}
	}
}

// prepare makes the decoder and starts the trackers.
func (p *Pump) prepare() error {
	chosen, err := p.chooseTrackers()
	needs := p.Bus.needs()
	wanted := needs
	if p.Bus.decodeAll {
		wanted = nil
	}
	p.decoder = p.Bus.Program.NewDecoderFor(p.Provenance.Traits(), wanted)
	p.Packet = p.decoder.NewPacket()
	p.Bus.Event = p.Packet
	for _, t := range chosen {
		feed := p.newFeed(needs)
		feed.stage, feed.quiet = len(p.stages), slices.Contains(p.quiet, t.Supplies[0])
		tracking, err := t.Start(feed)
		if err != nil {
			return err
		}
		if p.Bus.profile != nil {
			tracking = p.Bus.profile.tracking(t, tracking)
		}
		p.stages, p.turns = append(p.stages, tracking), append(p.turns, dec.PerShape[turn]{})
	}
	if err != nil {
		return err
	}
	return p.startSieve(needs)
}

func (p *Pump) newFeed(needs dec.HeaderSet) *Feed {
	return &Feed{Clock: &p.Bus.Clock, Program: p.Bus.Program, Decoder: p.decoder, Provenance: p.Provenance, pump: p, needs: needs}
}

// track shows the packet to each tracker, then to the listeners, and then has the trackers emit.
func (p *Pump) track(fitted predictionID) {
	packet := p.Packet
	first := p.turnOf(packet.Shape, 0)
	if first.do != nil {
		first.do(packet)
	}
	plans := first.plans
	if plans == nil || plans.shape != packet.Shape {
		plans = p.trackFurther(first)
	}
	plans.run(p.Bus, packet, fitted)
	if len(p.later) > 0 {
		p.emitLater()
	}
}

// trackFurther gives the other trackers their turns, and returns the plans for the packet that they leave.
func (p *Pump) trackFurther(first *turn) *plans {
	packet := p.Packet
	further := p.giveTurns(first.stage + 1)
	last := !further && !packet.Shape.Provisional
	p.decoder.Refine(packet)
	plans := p.Bus.plansOf(p.Bus.Packets, packet.Shape)
	if last {
		first.plans = plans
	}
	return plans
}

// giveTurns shows the packet to the trackers from a stage on, and reports whether any had work on it.
func (p *Pump) giveTurns(stage int) (worked bool) {
	for stage < len(p.turns) {
		next := p.turnOf(p.Packet.Shape, stage)
		if next.do == nil {
			break
		}
		stage, worked = next.stage+1, true
		next.do(p.Packet)
	}
	return worked
}

// turn is a tracker's work on the packets of a shape.
type turn struct {
	stage int
	do    func(*dec.Packet)
	// plans, if set, are for a shape that this turn has left, and that needs no further one.
	plans *plans
}

func (p *Pump) turnOf(shape *dec.Shape, stage int) *turn {
	if t := p.turns[stage].Get(shape); t != nil {
		return t
	}
	return p.following(shape, stage)
}

// following returns the first tracker from a stage on that has work on a shape, which the trackers before may have widened.
func (p *Pump) following(shape *dec.Shape, stage int) *turn {
	t := turn{stage: stage}
	p.TrackedUnknown = p.TrackedUnknown || shape.HasUnknown
	if stage == 0 && p.isIllegible(shape) {
		t = turn{stage: len(p.stages), do: func(*dec.Packet) { p.illegible++ }}
	}
	for ; t.stage < len(p.stages); t.stage++ {
		t.do = p.stages[t.stage].Bind(shape)
		if t.do != nil {
			break
		}
	}
	p.turns[stage].Put(shape, t)
	return p.turns[stage].Get(shape)
}

func (p *Pump) emitLater() {
	for i := 0; i < len(p.later); i++ {
		p.later[i]()
	}
	p.later = p.later[:0]
}

func (p *Pump) finishTrackers() {
	for i := 0; i < len(p.stages) && p.Bus.err == nil; i++ {
		p.stages[i].Finish()
		p.emitLater()
	}
}
