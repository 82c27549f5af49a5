package match

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// maxTrail bounds the frames that are remembered of a match. Beyond it, the first and the latest half stay.
const maxTrail = 64

// node is a pattern at one place in a watcher.
type node struct {
	*Pattern
	parent  *node
	level   *dec.Level  // of a leaf
	keys    []*dec.Expr // that a leaf's events need
	steps   []*step
	restart *step
	guarded bool // it has a restart or an unless
	sampler sampler
	scratch []int

	// The turns in which a leaf below last held, and was last unknown.
	held, unsure               int
	matches, unknowns, reached int
}

type step struct {
	*node
	key    keyReader
	within int64
	unless *step
}

// Watcher is the state of one pattern in one run.
type Watcher struct {
	// Evicted counts the keys that were dropped to stay within the limit.
	Evicted int
	// Eager says that a spare match is cheaper than a missed one, as for a trigger. Attempts
	// under a restart or an unless are then stored, though that may come unseen between two runs.
	Eager bool

	bus    *event.Bus
	root   *node
	state  *state
	leaves []*node
	// expecter, if set, handles the events in place of the root.
	expecter *Expecter

	turn    int
	packet  *dec.Packet
	trail   []int // frames of the matches made in this turn, not yet claimed by a parent
	tainted bool  // such a match rests on a restart or an unless that was unknown
	blind   bool  // something was unknown in this turn
	keys    keyStore
	change  *Change
}

// NewWatcher makes the state for a pattern, with room for maxKeys keys.
func NewWatcher(bus *event.Bus, pattern *Pattern, maxKeys int) *Watcher {
	w := &Watcher{bus: bus, keys: keyStore{limit: maxKeys}}
	w.root = w.instantiate(pattern, nil, nil)
	return w
}

// instantiate makes a node. The keys around it must be readable from its events, which may raise their level.
func (w *Watcher) instantiate(p *Pattern, parent *node, keys []*dec.Expr) *node {
	n := &node{Pattern: p, parent: parent}
	for _, s := range p.Steps {
		n.steps = append(n.steps, w.instantiateStep(&s, n, keys))
	}
	n.restart = w.instantiateStep(p.Restart, n, keys)
	n.guarded = p.Restart != nil || slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Unless != nil })
	for _, e := range p.Values {
		n.sampler.getters = append(n.sampler.getters, e.Getter())
	}
	if p.Kind > Finding {
		return n
	}
	w.leaves, n.keys = append(w.leaves, n), keys
	if p.Kind == Condition {
		n.level = p.Cond.Level
	}
	keys = slices.Concat(keys, n.sampled())
	for _, key := range keys {
		if joined, related := dec.JoinLevels(n.level, key.Level); related && (parent == nil || parent.Restart == nil || parent.Restart.Pattern != p) {
			n.level = joined
		}
	}
	n.level = w.bus.Level(n.level)
	if p.Kind == Condition {
		w.bus.Need(n.level, p.Cond.Headers)
	}
	for _, key := range keys {
		if key.Level == nil || n.level.Encloses(key.Level) {
			w.bus.Need(n.level, key.Headers)
		}
	}
	return n
}

func (w *Watcher) instantiateStep(s *Step, parent *node, keys []*dec.Expr) *step {
	if s == nil {
		return nil
	}
	return &step{
		node: w.instantiate(s.Pattern, parent, slices.Concat(keys, s.Per)), key: newKeyReader(s.Per),
		within: s.Within, unless: w.instantiateStep(s.Unless, parent, keys),
	}
}

// Levels returns those of the events that the watcher looks at.
func (w *Watcher) Levels() (levels []*dec.Level) {
	for _, leaf := range w.leaves {
		if !slices.Contains(levels, leaf.level) {
			levels = append(levels, leaf.level)
		}
	}
	return levels
}

// Reads reports whether events of a level and shape hold a header that one of the conditions is about, and its keys.
func (w *Watcher) Reads(level *dec.Level, s *dec.Shape) bool {
	return slices.ContainsFunc(w.leaves, func(leaf *node) bool {
		return leaf.level == level && (leaf.Kind == Finding || leaf.Cond.BindHeaders(s).Is(dec.True)) &&
			!leaf.lacksSample(s) && !slices.ContainsFunc(leaf.keys, func(key *dec.Expr) bool { return absentIn(key, s) })
	})
}

type boundLeaf struct {
	*node
	test dec.Test
}

// Subscribe starts the watcher. It calls do for each match, and with Unknown for each
// other event of which the capture hides something that the pattern asks.
func (w *Watcher) Subscribe(do func(*dec.Packet, dec.Truth)) {
	for _, level := range w.Levels() {
		w.bus.Judge(level, func(s *dec.Shape) event.Action {
			var open []boundLeaf
			for _, leaf := range w.leaves {
				if leaf.level != level || leaf.Kind != Condition || leaf.lacksSample(s) {
					continue
				}
				if test := leaf.Cond.Bind(s); !test.Is(dec.False) {
					open = append(open, boundLeaf{leaf, test})
				}
			}
			if open == nil {
				return event.Action{}
			}
			return event.Action{Test: dec.Test{Eval: func(p *dec.Packet) dec.Truth { return w.handle(p, open) }}, Do: do}
		})
	}
	bySignal := map[*Signal][]boundLeaf{}
	for _, leaf := range w.leaves {
		signal := leaf.Signal
		if signal == nil {
			continue
		}
		bySignal[signal] = append(bySignal[signal], boundLeaf{leaf, dec.Fixed(dec.True)})
		if len(bySignal[signal]) > 1 {
			continue
		}
		signal.listeners = append(signal.listeners, func(p *dec.Packet) {
			if truth := w.handle(p, bySignal[signal]); truth != dec.False {
				do(p, truth)
			}
		})
	}
}

func (w *Watcher) handle(p *dec.Packet, open []boundLeaf) dec.Truth {
	w.turn++
	marked := false
	w.blind, w.change = false, nil
	for i := range open {
		leaf := &open[i]
		truth := leaf.test.Result
		if !leaf.test.Fixed {
			truth = leaf.test.Eval(p)
		}
		switch truth {
		case dec.True:
			marked = true
			leaf.matches++
			for n := leaf.node; n != nil && n.held != w.turn; n = n.parent {
				n.held = w.turn
			}
		case dec.Unknown:
			w.blind = true
			leaf.unknowns++
			for n := leaf.node; n != nil && n.unsure != w.turn; n = n.parent {
				n.unsure = w.turn
			}
		}
	}
	if !marked && !w.blind {
		return dec.False
	}
	w.packet, w.trail, w.tainted = p, w.trail[:0], false
	if w.expecter != nil {
		w.expecter.judge()
		return dec.False
	}
	switch matched := w.feed(w.root, &w.state); {
	case matched && !w.tainted:
		return dec.True
	case matched, w.blind:
		return dec.Unknown
	}
	return dec.False
}

// concerns reports whether the event at hand matters to a step, which may be nil.
func (w *Watcher) concerns(s *step) bool { return s != nil && (s.held == w.turn || s.unsure == w.turn) }

// feed shows the event to a node, whose state is nil when fresh. On a match its frames join the trail.
func (w *Watcher) feed(n *node, at **state) (matched bool) {
	if n.Kind <= Finding {
		if n.held == w.turn {
			w.trail = append(w.trail, w.packet.Frame.Number)
		}
		return n.held == w.turn
	}
	if n.held != w.turn && (n.unsure != w.turn || *at == nil) {
		return false
	}
	if *at == nil {
		*at = &state{}
	}
	switch n.Kind {
	case Counter:
		matched = w.feedCounter(n, *at)
	case Sequence:
		matched = w.feedSequence(n, *at)
	case Changed:
		matched = w.feedChanged(n, *at)
	case AnyOf:
		matched = w.feedAny(n, *at)
	default:
		matched = w.feedAll(n, *at)
	}
	if matched {
		n.matches++
	}
	return matched
}

// claim feeds a step, and moves what its match leaves in the trail to the evidence of its owner, if that is given.
func (w *Watcher) claim(s *step, at **state, into *evidence) bool {
	if s.Kind <= Finding && into != nil && len(into.frames) < maxTrail {
		if s.held == w.turn {
			into.frames = append(into.frames, w.packet.Frame.Number)
		}
		return s.held == w.turn
	}
	mark, tainted := len(w.trail), w.tainted
	w.tainted = false
	matched := w.feed(s.node, at)
	if matched && into != nil {
		into.add(w.trail[mark:], w.tainted)
	}
	w.trail, w.tainted = w.trail[:mark], tainted
	return matched
}

// evidence is what an attempt has gathered.
type evidence struct {
	frames  []int
	tainted bool
}

func (e *evidence) add(frames []int, tainted bool) {
	e.frames = append(e.frames, frames...)
	if len(e.frames) > maxTrail {
		e.frames = slices.Delete(e.frames, 1, len(e.frames)-maxTrail/2)
	}
	e.tainted = e.tainted || tainted
}

// deliver hands a finished attempt's evidence to the parent.
func (w *Watcher) deliver(e *evidence) {
	w.trail, w.tainted = append(w.trail, e.frames...), w.tainted || e.tainted
}

// Trail returns the frames that led to the latest match. It is valid until the next event.
func (w *Watcher) Trail() []int { return w.trail }

// Cause returns a condition that held on the latest event that the watcher saw.
func (w *Watcher) Cause() string {
	for _, leaf := range slices.Backward(w.leaves) {
		if leaf.held == w.turn {
			return leaf.Text
		}
	}
	return ""
}

// Reset starts the pattern afresh.
func (w *Watcher) Reset() { w.release(&w.state) }
