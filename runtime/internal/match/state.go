package match

import (
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// firstSweep is the size at which a table is first searched for attempts that hold nothing.
const firstSweep = 1024

// state is what one node remembers, within one attempt of the node around it.
type state struct {
	// A counter, a sequence or an expectation has an attempt for each key.
	only    *attempt
	byWord  wordTable
	bySpelt map[string]*attempt
	sweepAt int
	restart *state
	doubted int // the last turn in which an unknown event may have concerned any key

	// A set has members.
	members []*state
	done    []bool
	evidence
}

// attempt is the progress of one key.
type attempt struct {
	position int   // steps matched, or occurrences counted
	deadline int64 // for the next step
	began    int   // the turn of its first progress
	touched  int
	moved    int // the serial of the event that last advanced it
	lost     int // what the source had dropped when it began
	evidence

	first, current, unless *state
	window                 []occurrence // what a counter's sliding window holds
	obligation             *obligation
	sample                 []byte // what a Changed last saw
}

// keyStore accounts for the keys of all tables of a watcher.
type keyStore struct {
	live, limit int
	spare       []*attempt
}

func (s *state) size() int { return s.byWord.count + len(s.bySpelt) }

func (s *state) each(visit func(*attempt)) {
	if s.only != nil {
		visit(s.only)
	}
	for _, slot := range s.byWord.slots {
		if slot.attempt != nil {
			visit(slot.attempt)
		}
	}
	for _, a := range s.bySpelt {
		visit(a)
	}
}

// find returns the attempt of a key, or nil.
func (w *Watcher) find(s *state, at *step, k key) (a *attempt) {
	switch {
	case !at.key.keyed():
		a = s.only
	case k.spelt == nil:
		a = s.byWord.get(k.word)
	default:
		a = s.bySpelt[string(k.spelt)]
	}
	if a != nil && a.deadline < w.bus.Now() && a.position > 0 && a.obligation == nil {
		w.reset(a)
	}
	return a
}

// open returns the attempt of a key, making one if need be. It is nil if there is no room.
func (w *Watcher) open(s *state, at *step, k key) *attempt {
	if a := w.find(s, at, k); a != nil {
		return a
	}
	if !at.key.keyed() {
		s.only = &attempt{}
		return s.only
	}
	if !w.makeRoom(s) {
		w.Evicted++
		return nil
	}
	var a *attempt
	if last := len(w.keys.spare) - 1; last >= 0 {
		a, w.keys.spare = w.keys.spare[last], w.keys.spare[:last]
	} else {
		a = &attempt{}
	}
	w.keys.live++
	switch {
	case k.spelt == nil:
		s.byWord.add(k.word, a)
	case s.bySpelt == nil:
		s.bySpelt = map[string]*attempt{string(k.spelt): a}
	default:
		s.bySpelt[string(k.spelt)] = a
	}
	return a
}

// makeRoom drops the attempts that hold nothing whenever a table has doubled. At the limit it
// also evicts the least recently used, an eighth at a time so that the search is rare.
func (w *Watcher) makeRoom(s *state) bool {
	store := &w.keys
	full := store.live >= store.limit
	if !full && s.size() < max(s.sweepAt, firstSweep) {
		return true
	}
	w.drop(s, w.idle)
	if excess := store.live - (store.limit - max(1, store.limit/8)); full && excess > 0 && s.size() > 0 {
		var turns []int
		s.each(func(a *attempt) { turns = append(turns, a.touched) })
		slices.Sort(turns)
		newest := min(turns[min(excess, len(turns))-1], w.turn-1)
		w.Evicted += w.drop(s, func(a *attempt) bool { return a.touched <= newest })
	}
	s.sweepAt = 2 * s.size()
	return store.live < store.limit
}

func (w *Watcher) drop(s *state, unwanted func(*attempt) bool) int {
	before := s.size()
	dropped := func(a *attempt) bool {
		if !unwanted(a) {
			return false
		}
		w.reset(a)
		a.moved = 0
		w.keys.live--
		w.keys.spare = append(w.keys.spare, a)
		return true
	}
	if s.byWord.count > 0 {
		s.byWord.rebuild(len(s.byWord.slots), dropped)
	}
	maps.DeleteFunc(s.bySpelt, func(_ string, a *attempt) bool { return dropped(a) })
	return before - s.size()
}

// idle reports whether an attempt is as good as fresh.
func (w *Watcher) idle(a *attempt) bool {
	if a.position > 0 {
		return a.deadline < w.bus.Now() && a.obligation == nil
	}
	return w.empty(a.first)
}

func (w *Watcher) empty(s *state) bool {
	if s == nil {
		return true
	}
	empty := w.empty(s.restart) && !slices.Contains(s.done, true)
	for _, member := range s.members {
		empty = empty && w.empty(member)
	}
	s.each(func(a *attempt) { empty = empty && w.idle(a) })
	return empty
}

// reset makes an attempt fresh. It stays in its table, since its key is likely to come again.
func (w *Watcher) reset(a *attempt) {
	a.position, a.frames, a.tainted, a.window = 0, a.frames[:0], false, a.window[:0]
	a.sample = a.sample[:0]
	if a.first != nil || a.current != nil || a.unless != nil {
		w.release(&a.first)
		w.release(&a.current)
		w.release(&a.unless)
	}
	if a.obligation != nil {
		a.obligation.close()
	}
}

// release forgets a state, and gives back its keys.
func (w *Watcher) release(at **state) {
	s := *at
	*at = nil
	if s == nil {
		return
	}
	w.resetAll(s)
	w.release(&s.restart)
	for i := range s.members {
		w.release(&s.members[i])
	}
}

func (w *Watcher) resetAll(s *state) {
	if s.only != nil {
		w.reset(s.only)
	}
	if s.size() > 0 {
		w.drop(s, func(*attempt) bool { return true })
		// Ranging over an emptied table would still cost its old size.
		s.byWord, s.bySpelt = wordTable{}, nil
	}
}

// begin notes an attempt's first progress.
func (w *Watcher) begin(a *attempt) {
	a.touched = w.turn
	if a.position == 0 {
		a.began, a.lost = w.turn, w.bus.Lost
	}
	a.moved = w.bus.Serial
}

// mayHaveMissed reports whether an event that concerned an attempt may be absent or unreadable.
func (w *Watcher) mayHaveMissed(s *state, a *attempt) bool {
	return s.doubted > a.began || w.bus.Filtered || w.bus.Lost != a.lost
}

// complete delivers an attempt's evidence and makes it fresh.
func (w *Watcher) complete(n *node, s *state, a *attempt) {
	a.tainted = a.tainted || n.guarded && a.began != w.turn && w.mayHaveMissed(s, a)
	w.deliver(&a.evidence)
	w.reset(a)
}

// applyRestart resets the key of an event that matches the node's restart, or every key if it has none.
func (w *Watcher) applyRestart(n *node, s *state) {
	if !w.concerns(n.restart) {
		return
	}
	matched := w.claim(n.restart, &s.restart, nil)
	if !matched && n.restart.unsure != w.turn {
		return
	}
	k, known := w.keyOf(n.restart)
	if known == dec.Known && n.restart.key.keyed() {
		if a := w.find(s, n.restart, k); a != nil && matched {
			w.reset(a)
		} else if a != nil {
			a.tainted = a.position > 0
		}
	} else if matched && known != dec.UnknownValue {
		w.resetAll(s)
	} else {
		s.doubted = w.turn
	}
}
