package match

import (
	"encoding/binary"
	"math"
	"slices"
)

// A watcher is stored as unsigned varints, in terms of its pattern and not of its tables.
// Later releases must read this form:
//
//	watcher  = evicted {matches unknowns reached}   for each node, in the order of walk
//	           state
//	state    = 0 | 1 set | 1 attempts
//	set      = tainted {done state}                 for each member
//	attempts = [state of the restart] {1 attempt} 0
//	attempt  = key age position tainted deadline    age counts events since it was last used
//	           {deadline}                           for each occurrence, if a counter has a window
//	           [length sample]                      of a changed, if its position is 1
//	           state of the first step, [state of a sequence's current step, [state of its unless]]
//	key      = {number | length bytes}              for each expression
//	deadline = 0 for none, else 1 + the nanoseconds left
//
// Frame numbers are left out: they mean nothing to another run.

// Omitted counts the attempts that were not stored, by why they could not be trusted after a pause.
type Omitted struct {
	// Guarded attempts wait under a restart or an unless, which may come unseen. An eager watcher omits none.
	Guarded int
	// Obligations may be met unseen.
	Obligations int
	// Renumbered attempts rest on numbers that each run gives out afresh.
	Renumbered int
}

// walk visits a node and all below it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, s := range n.steps {
		s.walk(visit)
		if s.unless != nil {
			s.unless.walk(visit)
		}
	}
	if n.restart != nil {
		n.restart.walk(visit)
	}
}

// Changes grows with each event that may have changed what Store gives.
func (w *Watcher) Changes() (count int) {
	for _, leaf := range w.leaves {
		count += leaf.matches + leaf.unknowns
	}
	return count
}

type storer struct {
	*Watcher
	out        []byte
	omitted    *Omitted
	renumbered map[*node]bool
}

// Store appends what the watcher remembers, with deadlines counted from now, and adds to omitted.
// Of the trackers' fields, only the lasting ones mean the same to the next run.
func (w *Watcher) Store(out []byte, lasting []string, omitted *Omitted) []byte {
	s := &storer{w, out, omitted, map[*node]bool{}}
	s.number(w.Evicted)
	w.root.walk(func(n *node) {
		s.number(n.matches)
		s.number(n.unknowns)
		s.number(n.reached)
		// Values are compared as keys are.
		compared := append([]Step{{Pattern: n.Pattern, Per: n.Values}}, n.Steps...)
		if n.Kind > Finding && slices.ContainsFunc(compared, func(at Step) bool { return at.renumbered(w.bus.Program, lasting) }) {
			s.renumbered[n] = true
		}
	})
	s.putState(w.root, w.state)
	return s.out
}

func (s *storer) number(n int) { s.out = binary.AppendUvarint(s.out, uint64(n)) }

func (s *storer) flag(set bool) {
	s.out = append(s.out, 0)
	if set {
		s.out[len(s.out)-1] = 1
	}
}

func (s *storer) putDeadline(at int64) {
	if at == math.MaxInt64 || at < s.bus.Now() {
		s.flag(false)
	} else {
		s.out = binary.AppendUvarint(s.out, uint64(at-s.bus.Now())+1)
	}
}

func (s *storer) putState(n *node, at *state) {
	s.flag(at != nil)
	if at == nil {
		return
	}
	if n.Kind >= AnyOf {
		s.putSet(n, at)
		return
	}
	if n.restart != nil {
		s.putState(n.restart.node, at.restart)
	}
	renumbered := s.renumbered[n]
	put := func(k key, a *attempt) {
		switch {
		case a == nil || s.idle(a):
		case a.obligation != nil:
			s.omitted.Obligations++
		case renumbered:
			s.omitted.Renumbered++
		case !s.Eager && (n.restart != nil || n.Kind == Sequence && n.steps[a.position].unless != nil):
			s.omitted.Guarded++
		default:
			s.flag(true)
			s.out = k.store(s.out, n.steps[0].key.numeric)
			s.putAttempt(n, at, a)
		}
	}
	put(key{}, at.only)
	for _, slot := range at.byWord.slots {
		put(key{word: slot.key}, slot.attempt)
	}
	var spelling []byte
	for spelt, a := range at.bySpelt {
		spelling = append(spelling[:0], spelt...)
		put(key{spelt: spelling}, a)
	}
	s.flag(false)
}

func (s *storer) putSet(n *node, at *state) {
	s.flag(at.tainted)
	for i, member := range n.steps {
		done := at.done != nil && at.done[i]
		if done && s.renumbered[n] {
			done = false
			s.omitted.Renumbered++
		}
		s.flag(done)
		s.putState(member.node, at.members[i])
	}
}

func (s *storer) putAttempt(n *node, in *state, a *attempt) {
	window := a.window
	for len(window) > 0 && window[0].deadline < s.bus.Now() {
		window = window[1:]
	}
	s.number(s.turn - a.touched)
	s.number(a.position - (len(a.window) - len(window)))
	s.flag(a.tainted || n.guarded && a.position > 0 && s.mayHaveMissed(in, a))
	s.putDeadline(a.deadline)
	for _, o := range window {
		s.putDeadline(o.deadline)
	}
	if n.Kind == Changed && a.position > 0 {
		s.number(len(a.sample))
		s.out = append(s.out, a.sample...)
	}
	s.putState(n.steps[0].node, a.first)
	if n.Kind == Sequence {
		s.putState(n.steps[a.position].node, a.current)
		if unless := n.steps[a.position].unless; unless != nil {
			s.putState(unless.node, a.unless)
		}
	}
}

// store appends the values that [keyReader.read] made a key of.
func (k key) store(out []byte, numeric []bool) []byte {
	rest := k.spelt
	for i, isNumber := range numeric {
		width := 64 / len(numeric)
		part := k.word >> (width * (len(numeric) - 1 - i)) & (1<<width - 1)
		switch {
		case k.spelt == nil && isNumber:
			out = binary.AppendUvarint(out, part)
		case k.spelt == nil:
			out = binary.BigEndian.AppendUint32(append(out, 4), uint32(part))
		case isNumber:
			out, rest = binary.AppendUvarint(out, binary.LittleEndian.Uint64(rest)), rest[8:]
		default:
			length, size := binary.Uvarint(rest)
			end := size + int(length)
			out, rest = append(out, rest[:end]...), rest[end:]
		}
	}
	return out
}
