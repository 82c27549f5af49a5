package match

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// Expectation says that After must be followed by Then.
type Expectation struct {
	// Then's Within and Unless are those of the obligation.
	After, Then Step
	// Within, if set, is read at After and replaces Then's.
	Within *dec.Expr
	// Describe appends the Text of a miss, given the event that opens the obligation.
	Describe func(out []byte, p *dec.Packet) []byte
	// Asked is called for each match of After, and Unknown for each obligation that the capture does not settle.
	Asked, Unknown func()
	// Missed is called when a deadline passes.
	Missed func(Miss)
}

// Miss is an obligation that was not met. Its slices are borrowed.
type Miss struct {
	Frame        int
	Time, Within int64
	Text         []byte
	// Frames are those that led to the obligation, and its retries.
	Frames []int
}

type obligation struct {
	Miss
	alarm   event.Alarm
	attempt *attempt
	owner   *Expecter
}

// Expecter keeps the obligations of an expectation in one run.
type Expecter struct {
	*Watcher
	// Pending counts the obligations that are open.
	Pending int

	spec   Expectation
	within *dec.Getter
	spare  []*obligation
}

// NewExpecter prepares an expectation, with room for maxKeys keys. Start starts it.
func NewExpecter(bus *event.Bus, after, then Step, maxKeys int) *Expecter {
	x := &Expecter{Watcher: NewWatcher(bus, &Pattern{Kind: Sequence, Steps: []Step{after, then}}, maxKeys)}
	x.state, x.expecter = &state{}, x
	return x
}

// AfterLevels returns the levels of the events that open obligations.
func (x *Expecter) AfterLevels() (levels []*dec.Level) {
	for _, leaf := range x.leaves {
		for n := leaf; n != nil; n = n.parent {
			if n == x.root.steps[0].node {
				levels = append(levels, leaf.level)
			}
		}
	}
	return levels
}

// Start puts the expectation on the bus.
func (x *Expecter) Start(spec Expectation) {
	x.spec = spec
	if spec.Within != nil {
		x.within = spec.Within.Getter()
	}
	x.Subscribe(func(*dec.Packet, dec.Truth) {})
}

func (x *Expecter) judge() {
	after, then := x.root.steps[0], x.root.steps[1]
	if x.concerns(then.unless) {
		x.applyUnless(x.state, then.unless, 1)
	}
	if x.concerns(then) {
		x.answer(then)
	}
	if !x.concerns(after) {
		return
	}
	x.blind = after.unsure == x.turn
	a := x.attemptFor(x.state, after)
	if a != nil {
		a.touched = x.turn
	}
	if a != nil && x.claim(after, &a.first, &a.evidence) {
		x.oblige(a, then.within)
	} else if x.blind {
		x.spec.Unknown()
	}
}

func (x *Expecter) answer(then *step) {
	if _, known := x.keyOf(then); known == dec.UnknownValue {
		x.state.doubted = x.turn
	}
	switch a := x.waiting(x.state, then, 1); {
	case a == nil, a.moved == x.bus.Serial:
	case x.claim(then, &a.current, nil):
		x.reset(a)
	case then.unsure == x.turn:
		a.tainted = true
	}
}

// oblige opens an obligation. If one is open, this is a retry, and the first deadline stands.
func (x *Expecter) oblige(a *attempt, within int64) {
	if a.obligation != nil {
		x.spec.Asked()
		return
	}
	if x.within != nil {
		value := x.within.First(x.packet)
		within = int64(value.Num)
		if value.State != dec.Known || within < 0 {
			x.reset(a)
			x.spec.Unknown()
			return
		}
	}
	if x.bus.Untimed && within != Forever {
		x.reset(a)
		x.spec.Unknown()
		return
	}
	x.spec.Asked()
	x.begin(a)
	o := x.newObligation()
	o.Frame, o.Time, o.Within = x.packet.Frame.Number, x.packet.Frame.Time, within
	a.position, a.obligation, o.attempt = 1, o, a
	x.Pending++
	if within != Forever {
		o.Text = x.spec.Describe(o.Text[:0], x.packet)
		x.bus.Set(&o.alarm, x.bus.After(within)+1) // the deadline itself is in time
	}
}

func (x *Expecter) newObligation() *obligation {
	if last := len(x.spare) - 1; last >= 0 {
		o := x.spare[last]
		x.spare = x.spare[:last]
		return o
	}
	o := &obligation{owner: x}
	o.alarm.Ring = o.expire
	return o
}

func (o *obligation) expire() {
	x, a, miss := o.owner, o.attempt, o.Miss
	doubtful := a.tainted || x.mayHaveMissed(x.state, a)
	miss.Frames = a.frames
	// Closed first, because the finding may feed this very expectation.
	x.reset(a)
	if doubtful {
		x.spec.Unknown()
	} else {
		x.spec.Missed(miss)
	}
}

func (o *obligation) close() {
	x := o.owner
	x.bus.Cancel(&o.alarm)
	x.Pending--
	o.attempt.obligation = nil
	x.spare = append(x.spare, o)
}
