package event

import (
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// plan is every action for the events of one shape, in the order of declaration.
type plan struct {
	events  int // since the tallies were last settled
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

func (p *plan) run(event *dec.Packet, pauseChanges int) {
	for i := range p.batches {
		batch := &p.batches[i]
		if batch.pauseChanges != pauseChanges {
			batch.notePauses(pauseChanges)
		}
		if open := batch.screen.Open(event); open&^batch.paused != 0 {
			batch.run(event, open)
		}
	}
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

// mayAct reports whether an event passes a screen. Any goroutine may call it.
func (p *plan) mayAct(event *dec.Packet) bool {
	var open uint64
	for i := range p.batches {
		open |= p.batches[i].screen.Open(event)
	}
	return open != 0
}

func (p *plan) settle() {
	for _, tally := range p.tallies {
		*tally += p.events
	}
	p.events = 0
}

// plans holds the two plans of a shape: the general one, and a shorter one for the events that are as predicted.
type plans struct {
	untilReview int // events
	guard       dec.Guard
	predicts    bool
	predicted   plan
	general     plan

	shape    *dec.Shape
	acting   []boundListener // those that take a step in the general plan
	passive  []*int          // the tallies of the others
	interest Interest
	learner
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
		default:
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

// choose returns the plan for an event, and counts the event.
func (ps *plans) choose(event *dec.Packet) *plan {
	ps.untilReview--
	if ps.untilReview < 0 {
		ps.review(event)
	}
	if ps.predicts && ps.guard.Holds(event) {
		ps.predicted.events++
		return &ps.predicted
	}
	ps.general.events++
	ps.misses++
	return &ps.general
}

func (ps *plans) settle() {
	ps.general.settle()
	ps.predicted.settle()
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

func (ps *plans) review(event *dec.Packet) {
	if ps.sample == nil {
		ps.age += ps.window
		if ps.age < ps.due && (!ps.predicts || ps.misses*toleratedMisses <= ps.window) {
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
	ps.predict(ps.sample)
	ps.window, ps.due = min(growth*ps.window, maxWindow), growth*growth*ps.age
	ps.sample, ps.untilReview, ps.misses = nil, ps.window, 0
}

// predict asks the listeners again whose tests are open, this time about the events that are like a sample.
func (ps *plans) predict(sample *dec.Prediction) {
	ps.predicted.settle()
	ps.predicted = plan{tallies: slices.Clone(ps.passive)}
	shape := ps.shape.Predicting(sample)
	for _, bound := range ps.acting {
		if bound.action.Test.Fixed {
			ps.predicted.add(bound.action)
		} else {
			ps.predicted.add(bound.listen(shape))
		}
	}
	ps.guard, ps.predicts = sample.Guard()
}
