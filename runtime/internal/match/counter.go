package match

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

type occurrence struct {
	deadline int64
	frame    int
}

func (w *Watcher) feedCounter(n *node, s *state) bool {
	w.applyRestart(n, s)
	counted := n.steps[0]
	if !w.concerns(counted) {
		return false
	}
	a := w.attemptFor(s, counted)
	if a == nil || a.moved == w.bus.Serial {
		return false
	}
	a.touched = w.turn
	// A trail keeps only its first and its last frames, so those in the middle of a long count need no memory.
	if counted.Kind <= Finding && n.Window == Forever && a.position > 0 && n.Count-a.position >= maxTrail {
		if counted.held != w.turn {
			return false
		}
	} else if !w.claim(counted, &a.first, &a.evidence) {
		return false
	}
	timed := n.Window != Forever && !w.bus.Untimed
	if timed {
		w.slide(n, a)
	}
	a.tainted = a.tainted || n.Window != Forever && !timed && n.Count > 1
	w.begin(a)
	a.position++
	a.deadline = math.MaxInt64
	n.reached = max(n.reached, a.position)
	if a.position < n.Count {
		if timed && counted.Kind <= Finding {
			a.deadline = w.bus.After(n.Window) // lets a sweep drop the key
		}
		return false
	}
	// What is counted carries on: only the count starts again.
	inner := a.first
	a.first = nil
	w.complete(n, s, a)
	a.first = inner
	return true
}

// slide forgets the occurrences that have left the window, and adds the one at hand.
func (w *Watcher) slide(n *node, a *attempt) {
	old := 0
	for old < len(a.window) && a.window[old].deadline < w.bus.Now() {
		old++
	}
	if old > 0 {
		last := a.window[old-1].frame
		a.frames = slices.DeleteFunc(a.frames, func(frame int) bool { return frame <= last })
		a.position -= old
		if len(a.window) <= maxTrail {
			a.window = slices.Delete(a.window, 0, old)
		} else {
			a.window = a.window[old:]
		}
	}
	a.window = append(a.window, occurrence{w.bus.After(n.Window), w.packet.Frame.Number})
}

// attemptFor returns the attempt that the event may begin or add to. An event that is only unknown begins none.
func (w *Watcher) attemptFor(s *state, first *step) *attempt {
	k, known := w.keyOf(first)
	switch {
	case known != dec.Known:
		return nil
	case first.held != w.turn:
		return w.find(s, first, k)
	}
	return w.open(s, first, k)
}
