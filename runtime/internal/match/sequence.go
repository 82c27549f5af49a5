package match

import (
	"math"

	"github.com/ibscript/ibscript/internal/dec"
)

func (w *Watcher) feedSequence(n *node, s *state) bool {
	if n.guarded {
		w.applyRestart(n, s)
		for position, at := range n.steps {
			if w.concerns(at.unless) {
				w.applyUnless(s, at.unless, position)
			}
		}
	}
	completed := false
	for position := len(n.steps) - 1; position > 0; position-- {
		at := n.steps[position]
		if !w.concerns(at) {
			continue
		}
		a := w.waiting(s, at, position)
		if a != nil && a.moved != w.bus.Serial && w.claim(at, &a.current, &a.evidence) {
			completed = w.step(n, s, a) || completed
		}
	}
	if !w.concerns(n.steps[0]) {
		return completed
	}
	switch a := w.attemptFor(s, n.steps[0]); {
	case a == nil, a.moved == w.bus.Serial, a.position > 1:
	case a.position == 1:
		w.refresh(n, a)
	default:
		a.touched = w.turn
		if w.claim(n.steps[0], &a.first, &a.evidence) {
			w.begin(a)
			return w.step(n, s, a) || completed
		}
	}
	return completed
}

// waiting returns the attempt of the event's key, if it is at a position.
func (w *Watcher) waiting(s *state, at *step, position int) *attempt {
	k, known := w.keyOf(at)
	if known != dec.Known {
		return nil
	}
	a := w.find(s, at, k)
	if a == nil || a.position != position {
		return nil
	}
	a.touched = w.turn
	return a
}

func (w *Watcher) applyUnless(s *state, unless *step, position int) {
	if _, known := w.keyOf(unless); known == dec.UnknownValue {
		s.doubted = w.turn
	}
	switch a := w.waiting(s, unless, position); {
	case a == nil:
	case w.claim(unless, &a.unless, nil):
		w.reset(a)
	case unless.unsure == w.turn:
		a.tainted = true
	}
}

// step moves an attempt on, and reports whether that completes it.
func (w *Watcher) step(n *node, s *state, a *attempt) bool {
	a.position, a.moved = a.position+1, w.bus.Serial
	n.reached = max(n.reached, a.position)
	if a.position == len(n.steps) {
		w.complete(n, s, a)
		return true
	}
	if a.current != nil || a.unless != nil || a.first != nil {
		w.release(&a.current)
		w.release(&a.unless)
		if a.position > 1 {
			w.release(&a.first)
		}
	}
	w.limit(a, n.steps[a.position].within)
	return false
}

// refresh lets a repeat of the first step stand in for the earlier one.
func (w *Watcher) refresh(n *node, a *attempt) {
	earlier := len(a.frames)
	a.touched = w.turn
	if w.claim(n.steps[0], &a.first, &a.evidence) {
		w.limit(a, n.steps[1].within)
		a.moved = w.bus.Serial
		a.frames = append(a.frames[:0], a.frames[min(earlier, len(a.frames)-1):]...)
	}
}

// limit gives an attempt some time for its next step. In a trace with no times, nothing shows whether that is kept.
func (w *Watcher) limit(a *attempt, within int64) {
	a.deadline = math.MaxInt64
	switch {
	case within == Forever:
	case w.bus.Untimed:
		a.tainted = true
	default:
		a.deadline = w.bus.After(within)
	}
}
