package match

import (
	"encoding/binary"
	"math"
	"slices"
)

// earlierRun stands in an eager watcher's evidence for the frames of earlier runs.
const earlierRun = -1

// SpansRuns reports whether an eager watcher's latest match rests on what an earlier run saw.
func (w *Watcher) SpansRuns() bool { return slices.Contains(w.trail, earlierRun) }

type restorer struct {
	*Watcher
	in     []byte
	broken bool
}

// Restore gives a fresh watcher what Store gave, and reports whether that fits its pattern.
// Time stands where it stood then, until Pause.
func (w *Watcher) Restore(stored []byte) bool {
	r := &restorer{Watcher: w, in: stored}
	w.Evicted = r.upTo(math.MaxInt)
	w.root.walk(func(n *node) {
		n.matches, n.unknowns, n.reached = r.upTo(math.MaxInt), r.upTo(math.MaxInt), r.upTo(math.MaxInt)
	})
	r.getState(w.root, &w.state)
	return !r.broken && len(r.in) == 0
}

// word returns 0 once the input is broken, which ends every list.
func (r *restorer) word() uint64 {
	value, size := binary.Uvarint(r.in)
	r.broken = r.broken || size <= 0
	if r.broken {
		return 0
	}
	r.in = r.in[size:]
	return value
}

func (r *restorer) upTo(limit int) int {
	value := r.word()
	r.broken = r.broken || value > uint64(limit)
	if r.broken {
		return 0
	}
	return int(value)
}

// bytes reads a length, and that many bytes.
func (r *restorer) bytes() []byte {
	length := r.word()
	r.broken = r.broken || length > uint64(len(r.in))
	if r.broken {
		return nil
	}
	data := r.in[:length]
	r.in = r.in[length:]
	return data
}

func (r *restorer) flag() bool { return r.upTo(1) == 1 }

func (r *restorer) getDeadline() int64 { return int64(min(r.word()-1, math.MaxInt64)) }

func (r *restorer) getState(n *node, at **state) {
	if !r.flag() {
		return
	}
	if n.Kind <= Finding {
		r.broken = true
		return
	}
	s := &state{}
	*at = s
	if n.Kind >= AnyOf {
		r.getSet(n, s)
		return
	}
	if n.restart != nil {
		r.getState(n.restart.node, &s.restart)
	}
	var words []wordSlot
	for reader := n.steps[0].key; r.flag(); {
		k, a := r.getKey(reader.numeric), &attempt{}
		r.getAttempt(n, a)
		switch {
		case !reader.keyed():
			s.only = a
		case r.keys.live >= r.keys.limit:
			r.Evicted++
			r.reset(a)
		case k.spelt == nil:
			r.keys.live++
			words = append(words, wordSlot{k.word, a})
		default:
			r.keys.live++
			if s.bySpelt == nil {
				s.bySpelt = map[string]*attempt{}
			}
			s.bySpelt[string(k.spelt)] = a
		}
	}
	r.broken = !s.byWord.fill(words) || r.broken
}

func (r *restorer) getSet(n *node, s *state) {
	s.tainted, s.members = r.flag(), make([]*state, len(n.steps))
	if n.Kind == AllOf {
		s.done = make([]bool, len(n.steps))
	}
	for i, member := range n.steps {
		if r.flag() && n.Kind == AllOf {
			s.done[i] = true
			r.markEarlier(&s.evidence)
		}
		r.getState(member.node, &s.members[i])
	}
}

func (r *restorer) getAttempt(n *node, a *attempt) {
	last := len(n.steps) - 1
	if n.Kind == Counter {
		last = n.Count - 1
	} else if n.Kind == Changed {
		last = 1
	} else if n == r.root && r.expecter != nil {
		last = 0
	}
	a.touched, a.position, a.tainted, a.deadline = -r.upTo(math.MaxInt), r.upTo(last), r.flag(), r.getDeadline()
	for n.Kind == Counter && n.Window != Forever && len(a.window) < a.position && !r.broken {
		// The last is numbered earlierRun, so that the mark leaves the evidence with it.
		a.window = append(a.window, occurrence{r.getDeadline(), len(a.window) - a.position})
	}
	if n.Kind == Changed && a.position > 0 {
		a.sample = slices.Clone(r.bytes())
		_, whole := n.unpack(a.sample)
		r.broken = r.broken || !whole
	}
	if a.position > 0 {
		r.markEarlier(&a.evidence)
	}
	r.getState(n.steps[0].node, &a.first)
	if n.Kind == Sequence {
		r.getState(n.steps[a.position].node, &a.current)
		if unless := n.steps[a.position].unless; unless != nil {
			r.getState(unless.node, &a.unless)
		}
	}
}

func (r *restorer) markEarlier(e *evidence) {
	if r.Eager {
		e.frames = []int{earlierRun}
	}
}

// getKey makes the key that [keyReader.read] makes of the same values.
func (r *restorer) getKey(numeric []bool) key {
	var k key
	fits, width := true, 64/max(len(numeric), 1)
	for _, isNumber := range numeric {
		value := r.word()
		r.broken = r.broken || !isNumber && value > uint64(len(r.in))
		if isNumber {
			k.spelt = binary.LittleEndian.AppendUint64(k.spelt, value)
		} else if !r.broken {
			data := r.in[:value]
			k.spelt, r.in = append(binary.AppendUvarint(k.spelt, value), data...), r.in[value:]
			fits = fits && len(data) == 4
			if fits {
				value = uint64(binary.BigEndian.Uint32(data))
			}
		}
		fits, k.word = fits && value>>width == 0, k.word<<width|value
	}
	if fits {
		k.spelt = nil
	}
	return k
}

// Pause brings every deadline nearer by a time that passed unseen, and reports whether there was one.
func (w *Watcher) Pause(length int64) (timed bool) {
	shift := func(deadline *int64) {
		if *deadline != math.MaxInt64 {
			*deadline, timed = *deadline-length, true
		}
	}
	var visit func(*state)
	visit = func(s *state) {
		if s == nil {
			return
		}
		visit(s.restart)
		for _, member := range s.members {
			visit(member)
		}
		s.each(func(a *attempt) {
			if a.position > 0 {
				shift(&a.deadline)
			}
			for i := range a.window {
				shift(&a.window[i].deadline)
			}
			visit(a.first)
			visit(a.current)
			visit(a.unless)
		})
	}
	visit(w.state)
	return timed
}
