package runtime_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// This is docs/sequences.md written as plainly as can be: every node sees every event, and nothing is lazy.

type modelEvent struct {
	kind, qp, psn int
	now           int64
}

// key returns "" for no key, and false if the event lacks it.
func (e modelEvent) key(per []string) (key string, ok bool) {
	for _, field := range per {
		key += fmt.Sprint(map[string]int{"toy.qp": e.qp, "toy.psn": e.psn}[field], ",")
	}
	return key, per == nil || e.kind != kindOther
}

type spec struct {
	form    string // cond, counter, sequence, any_of or all_of
	kinds   [2]int // a cond holds for either
	steps   []stepSpec
	per     []string
	n       int
	within  int64 // -1 for none
	restart *spec
}

type stepSpec struct {
	*spec
	ownPer    []string
	ownWithin int64
	unless    *spec
}

type machine interface{ feed(modelEvent) bool }

func (s *spec) start() machine {
	switch {
	case s == nil:
		return condModel{}
	case s.form == "cond":
		return condModel(s.kinds)
	case s.form == "counter":
		return &counterModel{s, s.restart.start(), map[string]*countState{}}
	case s.form == "sequence":
		return &sequenceModel{s, s.restart.start(), map[string]*attemptState{}}
	}
	set := &setModel{spec: s}
	set.reset()
	return set
}

type condModel [2]int

func (c condModel) feed(e modelEvent) bool { return e.kind == c[0] || e.kind == c[1] }

type setModel struct {
	*spec
	members []machine
	done    map[int]bool
}

func (m *setModel) reset() {
	m.members, m.done = nil, map[int]bool{}
	for _, s := range m.steps {
		m.members = append(m.members, s.start())
	}
}

func (m *setModel) feed(e modelEvent) (matched bool) {
	for i, member := range m.members {
		if member.feed(e) {
			m.done[i], matched = true, true
		}
	}
	if m.form == "all_of" {
		matched = len(m.done) == len(m.members)
		if matched {
			m.reset()
		}
	}
	return matched
}

func applyRestart[T any](restart machine, per []string, keys map[string]T, e modelEvent) {
	if !restart.feed(e) {
		return
	}
	if key, ok := e.key(per); ok && per != nil {
		delete(keys, key)
	} else {
		clear(keys)
	}
}

type counterModel struct {
	*spec
	restarter machine
	keys      map[string]*countState
}

type countState struct {
	counted machine
	times   []int64
}

func (m *counterModel) feed(e modelEvent) bool {
	applyRestart(m.restarter, m.per, m.keys, e)
	key, ok := e.key(m.per)
	if !ok {
		return false
	}
	if m.keys[key] == nil {
		m.keys[key] = &countState{counted: m.steps[0].start()}
	}
	s := m.keys[key]
	for m.within >= 0 && len(s.times) > 0 && e.now-s.times[0] > m.within {
		s.times = s.times[1:]
	}
	if s.counted.feed(e) {
		s.times = append(s.times, e.now)
	}
	if len(s.times) < m.n {
		return false
	}
	s.times = nil
	return true
}

type sequenceModel struct {
	*spec
	restarter machine
	keys      map[string]*attemptState
}

type attemptState struct {
	matched                int
	since                  int64
	first, current, unless machine
}

func (s *spec) keyAt(step int, e modelEvent) (string, bool) {
	if per := s.steps[step].ownPer; per != nil {
		return e.key(per)
	}
	return e.key(s.per)
}

func (m *sequenceModel) feed(e modelEvent) (completed bool) {
	for key, a := range m.keys {
		if within := m.steps[a.matched].ownWithin; within >= 0 && e.now-a.since > within {
			delete(m.keys, key)
		}
	}
	applyRestart(m.restarter, m.per, m.keys, e)
	concerns := func(key string, step int) bool {
		own, ok := m.keyAt(step, e)
		return ok && own == key
	}
	for key, a := range m.keys {
		if a.matched > 0 && concerns(key, a.matched) && a.unless.feed(e) {
			delete(m.keys, key)
		}
	}
	if key, ok := m.keyAt(0, e); ok && m.keys[key] == nil {
		m.keys[key] = &attemptState{first: m.steps[0].start()}
	}
	for key, a := range m.keys {
		switch {
		case a.matched > 0 && concerns(key, a.matched) && a.current.feed(e), a.matched == 0 && concerns(key, 0) && a.first.feed(e):
			a.matched++
			if a.matched == len(m.steps) {
				delete(m.keys, key)
				completed = true
			} else {
				a.since, a.current, a.unless = e.now, m.steps[a.matched].start(), m.steps[a.matched].unless.start()
			}
		case a.matched == 1 && concerns(key, 0) && a.first.feed(e):
			a.since = e.now
		}
	}
	return completed
}

// expectModel runs a two-step spec as an expect, and returns the frames of the missed obligations and the number still open.
func expectModel(s *spec, events []modelEvent) (missed map[int]bool, pending int) {
	type obligation struct {
		frame        int
		since        int64
		then, unless machine
	}
	after, open, then := map[string]machine{}, map[string]*obligation{}, s.steps[1]
	missed = map[int]bool{}
	for i, e := range events {
		for key, o := range open {
			own, ok := s.keyAt(1, e)
			if late := then.ownWithin >= 0 && e.now-o.since > then.ownWithin; late {
				missed[o.frame] = true
			} else if !ok || own != key || !o.unless.feed(e) && !o.then.feed(e) {
				continue
			}
			delete(open, key)
			delete(after, key)
		}
		key, ok := s.keyAt(0, e)
		if ok && after[key] == nil {
			after[key] = s.steps[0].start()
		}
		if ok && after[key].feed(e) && open[key] == nil {
			open[key] = &obligation{i + 1, e.now, then.start(), then.unless.start()}
		}
	}
	return missed, len(open)
}

var modelKinds = []int{kindData, kindAck, kindNak, kindOther}

type generator struct{ *rand.Rand }

func (g generator) kind() int { return modelKinds[g.IntN(len(modelKinds))] }

func (g generator) time() int64 { return max(-1, g.Int64N(16)-6) }

func (g generator) key(length int) (per []string) {
	for range length {
		per = append(per, []string{"toy.qp", "toy.psn"}[g.IntN(2)])
	}
	return per
}

func (g generator) sometimes(depth int) *spec {
	if g.IntN(3) > 0 {
		return nil
	}
	return g.spec(depth)
}

func (g generator) spec(depth int) *spec {
	if depth <= 0 || g.IntN(5) == 0 {
		return &spec{form: "cond", kinds: [2]int{g.kind(), g.kind()}}
	}
	form := []string{"counter", "counter", "sequence", "sequence", "sequence", "any_of", "all_of"}[g.IntN(7)]
	if form == "counter" {
		return g.compound(form, 1, depth)
	}
	return g.compound(form, 1+g.IntN(3), depth)
}

func (g generator) compound(form string, steps, depth int) *spec {
	s := &spec{form: form, n: 1 + g.IntN(3), within: -1}
	if !strings.HasSuffix(form, "_of") {
		s.per, s.restart = g.key(g.IntN(5)/2), g.sometimes(depth-2)
	}
	if form == "counter" {
		s.within = g.time()
	}
	for i := range steps {
		step := stepSpec{spec: g.spec(depth - 1), ownWithin: -1}
		if form == "sequence" && g.IntN(3) == 0 {
			step.ownPer = g.key(len(s.per))
		}
		if form == "sequence" && i > 0 {
			step.ownWithin, step.unless = g.time(), g.sometimes(depth-2)
		}
		s.steps = append(s.steps, step)
	}
	return s
}

// trace returns frames whose clock sometimes stands still or steps back, and the same as the model sees them.
func (g generator) trace() (list frames, events []modelEvent) {
	var time, now int64
	for i := range 80 {
		if i > 0 {
			time += g.Int64N(5) - 1
		}
		now = max(now, time)
		e := modelEvent{g.kind(), g.IntN(2), g.IntN(2), now}
		list, events = append(list, at(time, toyFrame(e.kind, e.qp, e.psn, 0, 0, 0, 0, 0))), append(events, e)
	}
	return list, events
}

func options(per []string, within int64, name string, other *spec) (text string) {
	if per != nil {
		text += fmt.Sprintf(", per = ['%s']", strings.Join(per, "', '"))
	}
	if within >= 0 {
		text += fmt.Sprintf(", within = %d", within)
	}
	if other != nil {
		text += fmt.Sprintf(", %s = %s", name, other)
	}
	return text
}

func (s stepSpec) String() string {
	if own := options(s.ownPer, s.ownWithin, "unless", s.unless); own != "" {
		return "step(" + s.spec.String() + own + ")"
	}
	return s.spec.String()
}

func (s *spec) String() string {
	if s.form == "cond" {
		return fmt.Sprintf("'wire.kind in {%d, %d}'", s.kinds[0], s.kinds[1])
	}
	var args []string
	for _, step := range s.steps {
		args = append(args, step.String())
	}
	if s.form == "counter" {
		args = append(args, fmt.Sprint(s.n))
	}
	return s.form + "(" + strings.Join(args, ", ") + options(s.per, s.within, "restart", s.restart) + ")"
}
