package event

import (
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// plan is every action for the events of one shape, in the order of declaration.
type plan struct {
	batches []batch
	first   [1]batch // the room for the first, so that it lies beside the plan
	tallies []*int
}

// batch is steps that share a screen.
type batch struct {
	screen dec.Screen
	// paused has the bits of the steps that were paused when the bus had counted pauseChanges.
	paused       uint64
	pauseChanges int
	steps        []step
}

type step struct {
	test  func(*dec.Packet) dec.Truth
	do    func(*dec.Packet, dec.Truth)
	pause *Pause
}

func (a *Action) acts() bool { return a.Do != nil && !a.Test.Is(dec.False) }

func (p *plan) add(action Action) {
	if action.Tally != nil {
		p.tallies = append(p.tallies, action.Tally)
	}
	if !action.acts() {
		return
	}
	switch n := len(p.batches); {
	case n == 0:
		p.batches = p.first[:]
	case len(p.batches[n-1].steps) == dec.ScreenSize:
		p.batches = append(p.batches, batch{})
	}
	last := &p.batches[len(p.batches)-1]
	last.pauseChanges = -1
	last.screen.Add(action.Test)
	next := step{action.Test.Eval, action.Do, action.Pause}
	if action.wrap != nil {
		next = action.wrap(next)
	}
	last.steps = append(last.steps, next)
}

// run takes the steps whose tests an event meets. If it is screened, it is known to fail the screens' terms about the frame itself.
func (p *plan) run(event *dec.Packet, screened bool, pauseChanges int) {
	for i := range p.batches {
		batch := &p.batches[i]
		if batch.pauseChanges != pauseChanges {
			batch.notePauses(pauseChanges)
		}
		open := batch.screen.OpenByRest(event)
		if !screened {
			open |= batch.screen.OpenByFrame(event)
		}
		if open&^batch.paused != 0 {
			batch.run(event, open)
		}
	}
}

func (p *plan) openByFrame(frame *dec.Packet) bool {
	for i := range p.batches {
		if p.batches[i].screen.OpenByFrame(frame) != 0 {
			return true
		}
	}
	return false
}

func (b *batch) notePauses(changes int) {
	b.paused, b.pauseChanges = 0, changes
	for i := range b.steps {
		if b.steps[i].isPaused() {
			b.paused |= 1 << i
		}
	}
}

// run looks at each pause again, since one step may resume a later one.
func (b *batch) run(event *dec.Packet, open uint64) {
	for ; open != 0; open &= open - 1 {
		s := &b.steps[bits.TrailingZeros64(open)]
		if s.isPaused() {
			continue
		}
		if truth := s.test(event); truth != dec.False {
			s.do(event, truth)
		}
	}
}

func (s *step) isPaused() bool { return s.pause != nil && s.pause.paused }

// screen returns mayAct, or nil if the plan only counts.
func (p *plan) screen() func(*dec.Packet) bool {
	if len(p.batches) == 0 {
		return nil
	}
	return p.mayAct
}

// mayAct reports whether an event passes a screen. Any goroutine may call it.
func (p *plan) mayAct(event *dec.Packet) bool {
	var open uint64
	for i := range p.batches {
		open |= p.batches[i].screen.Open(event)
	}
	return open != 0
}

func (p *plan) tally(events int) {
	for _, tally := range p.tallies {
		*tally += events
	}
}

// plans holds the two plans of a shape: the general one, and a shorter one for the events that are as predicted.
type plans struct {
	untilReview int // events
	// These count since the tallies were last settled. They are kept apart from the plans, which other cores read.
	generalEvents, predictedEvents int
	prediction                     *prediction // or nil
	shape                          *dec.Shape  // nil once another shape has taken their place
	general                        plan

	acting    []boundListener // those that take a step in the general plan
	passive   []*int          // the tallies of the others
	interest  Interest
	ofPackets bool
	learner
}

// prediction is the plan for the events that pass a guard. Of what other cores read in it, nothing changes.
type prediction struct {
	id    predictionID
	guard dec.Guard
	plan
}

// predictionID numbers the predictions of a run, from 1.
type predictionID uint32

// fits reports whether nothing in a frame itself calls for a step.
func (pr *prediction) fits(frame *dec.Packet) bool {
	return pr.guard.FrameHolds(frame) && !pr.openByFrame(frame)
}

type boundListener struct {
	listen Listener
	action Action
}

func newPlans(s *dec.Shape, listeners []Listener, tuning Tuning) *plans {
	ps := &plans{shape: s, untilReview: tuning.FirstSample, learner: learner{Tuning: tuning, window: tuning.FirstSample}}
	for _, listen := range listeners {
		action := listen(s)
		ps.general.add(action)
		switch {
		case action.acts():
			ps.acting = append(ps.acting, boundListener{listen, action})
		case action.Tally != nil:
			ps.passive = append(ps.passive, action.Tally)
		case !action.undecided:
			continue
		}
		if action.outline {
			ps.interest = max(ps.interest, InOutline)
		} else {
			ps.interest = InWhole
		}
	}
	return ps
}

// run takes an event. If it is a frame that was found early to fit a prediction, fitted says which.
func (ps *plans) run(b *Bus, event *dec.Packet, fitted predictionID) {
	b.Event, b.emitting = event, true
	b.Serial++
	ps.untilReview--
	if ps.untilReview < 0 {
		ps.review(b, event)
	}
	if pr := ps.prediction; pr != nil && pr.guard.TrackedHolds(event) && (fitted == pr.id || pr.guard.FrameHolds(event)) {
		ps.predictedEvents++
		pr.run(event, fitted == pr.id, b.pauseChanges)
	} else {
		ps.generalEvents++
		ps.misses++
		ps.general.run(event, false, b.pauseChanges)
	}
	b.emitting = false
}

func (ps *plans) settle() {
	ps.general.tally(ps.generalEvents)
	if ps.prediction != nil {
		ps.prediction.tally(ps.predictedEvents)
	}
	ps.generalEvents, ps.predictedEvents = 0, 0
}

// learner decides when to sample a shape's events. A new prediction costs as much as some thousand
// events, so each must wait longer than the last, and is made only if the old one often fails or has grown old.
type learner struct {
	Tuning
	sample   *dec.Prediction
	sampled  int
	window   int // events between reviews
	misses   int // in this window
	age, due int // in events: the shape's, and that at which it is sampled in any case
}

const (
	maxWindow = 1 << 20
	// toleratedMisses is one in how many events may fail the guard.
	toleratedMisses = 16
	// growth is by what factor the window and the age grow from one prediction to the next.
	growth = 8
)

func (ps *plans) review(b *Bus, event *dec.Packet) {
	if ps.sample == nil {
		ps.age += ps.window
		if ps.age < ps.due && (ps.prediction == nil || ps.misses*toleratedMisses <= ps.window) {
			ps.untilReview, ps.misses = ps.window, 0
			return
		}
		ps.sample, ps.sampled = dec.NewPrediction(event), 0
	}
	ps.sample.Observe(event)
	ps.sampled++
	if ps.sampled < ps.SampleSize {
		return
	}
	ps.predict(b, ps.sample)
	ps.window, ps.due = min(growth*ps.window, maxWindow), growth*growth*ps.age
	ps.sample, ps.untilReview, ps.misses = nil, ps.window, 0
}

// predict asks the listeners again whose tests are open, this time about the events that are like a sample.
func (ps *plans) predict(b *Bus, sample *dec.Prediction) {
	ps.settle()
	b.latestPrediction++
	pr := &prediction{id: b.latestPrediction, plan: plan{tallies: slices.Clone(ps.passive)}}
	shape := ps.shape.Predicting(sample)
	for _, bound := range ps.acting {
		if bound.action.Test.Fixed {
			pr.add(bound.action)
		} else {
			pr.add(bound.listen(shape))
		}
	}
	guard, relies := sample.Guard()
	ps.prediction = nil
	if !relies {
		return
	}
	pr.guard, ps.prediction = guard, pr
	// A provisional frame is decoded again once it has been tracked.
	if ps.ofPackets && !ps.shape.Provisional {
		b.predictions.Put(ps.shape.Bare(), pr)
	}
}
