package event

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// The kinds of [Cost].
const (
	CostOfRule    = "rule"
	CostOfHandler = "handler"
	CostOfTracker = "tracker"
	CostOfEngine  = "engine"
)

// Cost is what one part of a run took.
type Cost struct {
	// Kind is "rule", "handler", "tracker" or "engine".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file and line that declare a rule or a handler.
	Source string `json:"source,omitempty"`
	Calls  int    `json:"calls"`
	// Time is in nanoseconds on the clock, without that of the parts it called.
	Time int64 `json:"time_ns"`
}

// Account gathers one Cost.
type Account struct {
	Cost
	spells int // how often it was left, each time with a reading of the clock
}

// Profiler charges each moment of a run to exactly one account. A run without one is not wrapped, and pays nothing.
type Profiler struct {
	// Owner, if set, is charged for the listeners that are added.
	Owner *Account

	accounts                    map[Cost]*Account
	open                        *Account
	reading, decoding, dispatch *Account
	alarms                      map[*Alarm]*Account // who set each
	began                       time.Time
	last                        time.Duration
}

// NewProfiler starts the clock, on the account of starting up.
func NewProfiler() *Profiler {
	p := &Profiler{accounts: map[Cost]*Account{}, alarms: map[*Alarm]*Account{}, began: time.Now()}
	p.open, p.reading, p.decoding, p.dispatch = p.stage("start-up"), p.stage("reading"), p.stage("decoding"), p.stage("dispatch")
	p.open.Calls++
	return p
}

func (p *Profiler) stage(name string) *Account { return p.Account(CostOfEngine, name, "") }

// Account returns the same account whenever it is given the same words.
func (p *Profiler) Account(kind, name, source string) *Account {
	key := Cost{Kind: kind, Name: name, Source: source}
	if p.accounts[key] == nil {
		p.accounts[key] = &Account{Cost: key}
	}
	return p.accounts[key]
}

// Switch charges the time from now on to an account, and returns the one that it replaces.
func (p *Profiler) Switch(to *Account) (from *Account) {
	now, from := time.Since(p.began), p.open
	from.Time += int64(now - p.last)
	from.spells++
	p.open, p.last = to, now
	return from
}

// Call is Switch, and counts a call.
func (p *Profiler) Call(to *Account) (from *Account) {
	to.Calls++
	return p.Switch(to)
}

// Costs ends the profile, and lists the dearest first. What reading the clock took is a line of its own.
func (p *Profiler) Costs() (costs []Cost) {
	p.Switch(p.open)
	own, each := Cost{Kind: CostOfEngine, Name: "profiling"}, switchTime()
	for _, a := range p.accounts {
		cost, overhead := a.Cost, min(a.Time, int64(a.spells)*each)
		cost.Time -= overhead
		own.Time, own.Calls = own.Time+overhead, own.Calls+a.spells
		costs = append(costs, cost)
	}
	return SumCosts(append(costs, own))
}

// SumCosts adds up the costs of like parts, and lists the dearest first.
func SumCosts(costs []Cost) (sums []Cost) {
	places := map[Cost]int{}
	for _, c := range costs {
		key := Cost{Kind: c.Kind, Name: c.Name, Source: c.Source}
		at, known := places[key]
		if !known {
			at, places[key], sums = len(sums), len(sums), append(sums, key)
		}
		sums[at].Calls += c.Calls
		sums[at].Time += c.Time
	}
	slices.SortFunc(sums, func(a, b Cost) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source))
	})
	return sums
}

// switchTime measures a Switch in nanoseconds. The median of some rounds leaves out those that were interrupted.
func switchTime() int64 {
	const switches = 200
	var rounds [15]int64
	for i := range rounds {
		p := &Profiler{open: &Account{}, began: time.Now()}
		for range switches {
			p.Switch(p.open)
		}
		rounds[i] = p.open.Time / switches
	}
	slices.Sort(rounds[:])
	return rounds[len(rounds)/2]
}

// listener charges the owner. A handler's calls are those of its function, so its tests are not counted.
func (p *Profiler) listener(listen Listener) Listener {
	owner, enter := p.Owner, p.Call
	if owner == nil {
		owner, enter = p.dispatch, p.Switch
	} else if owner.Kind == CostOfHandler {
		enter = p.Switch
	}
	binding := p.stage("specialising")
	return func(s *dec.Shape) Action {
		defer p.Switch(p.Call(binding))
		action := listen(s)
		action.wrap = func(inner step) step {
			return step{pause: inner.pause, test: func(packet *dec.Packet) dec.Truth {
				from := enter(owner)
				if truth := inner.test(packet); truth != dec.False {
					inner.do(packet, truth)
				}
				p.Switch(from)
				return dec.False // what was to be done has been
			}}
		}
		return action
	}
}

// charged returns a function that does the same at an owner's cost.
func (p *Profiler) charged(owner *Account, do func()) func() {
	return func() {
		defer p.Switch(p.Switch(owner))
		do()
	}
}

func (p *Profiler) decode(decoder *dec.Decoder, packet *dec.Packet, data []byte) {
	p.Call(p.decoding)
	decoder.Decode(packet, data)
	p.Call(p.dispatch)
}

// profiledSource charges for reading, and leaves the account of dispatch open.
type profiledSource struct {
	hw.Source
	profile *Profiler
}

func (s profiledSource) Next(f *hw.Frame) error {
	p := s.profile
	p.Switch(p.reading)
	err := s.Source.Next(f)
	if err == nil {
		p.reading.Calls++
	}
	p.Switch(p.dispatch)
	return err
}

type profiledTracking struct {
	inner   Tracking
	profile *Profiler
	account *Account
}

func (p *Profiler) tracking(t Tracker, inner Tracking) Tracking {
	return profiledTracking{inner, p, p.Account(CostOfTracker, strings.Join(t.Supplies, ", "), "")}
}

func (t profiledTracking) Bind(s *dec.Shape) func(*dec.Packet) {
	defer t.profile.Switch(t.profile.Switch(t.account))
	do := t.inner.Bind(s)
	if do == nil {
		return nil
	}
	return func(packet *dec.Packet) {
		from := t.profile.Call(t.account)
		do(packet)
		t.profile.Switch(from)
	}
}

func (t profiledTracking) Finish() {
	defer t.profile.Switch(t.profile.Switch(t.account))
	t.inner.Finish()
}
