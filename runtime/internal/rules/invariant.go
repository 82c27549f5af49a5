package rules

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// invariant says that conditions always hold, or that they never do.
type invariant struct {
	*ruleValue
	holds   bool
	clauses []clause
	when    pattern.Arg
	suppression
}

type clause struct {
	cond  pattern.Arg
	words wording
}

func (v *ruleValue) never(c starval.Call) (starlark.Value, error)  { return v.invariant(c, false) }
func (v *ruleValue) always(c starval.Call) (starlark.Value, error) { return v.invariant(c, true) }

func (v *ruleValue) invariant(c starval.Call, holds bool) (starlark.Value, error) {
	r := v.run
	in := &invariant{ruleValue: v, holds: holds, when: r.NewArg()}
	var cond starlark.Value
	var message, doubt string
	var shared wordingArgs
	var oncePer starval.StringList
	err := c.Unpack("cond", &cond, "when??", &in.when, "msg??", &message, "related?", &shared.related, "doubt??", &doubt, "once_per?", &oncePer,
		"at??", &shared.at, "error_if??", &shared.errorIf, "subject??", &shared.subject, "context??", &shared.context)
	if err != nil {
		return nil, err
	}
	in.suppression = r.suppression(doubt, oncePer)
	pairs := []starlark.Tuple{{cond, starlark.String(message)}}
	table, several := cond.(*starlark.Dict)
	if several {
		pairs = table.Items()
	}
	for _, pair := range pairs {
		own, ok := starlark.AsString(pair[1])
		next := clause{r.NewArg(), r.wording(own, shared)}
		next.words.shared = len(pairs) > 1
		if err := next.cond.Unpack(pair[0]); err != nil {
			return nil, err
		}
		if several && (!ok || !next.cond.Plain() || !in.when.Plain()) {
			return nil, errors.New("a dict maps conditions in strings to their messages, and its when is a string too")
		}
		in.clauses = append(in.clauses, next)
	}
	if in.clauses == nil {
		return nil, errors.New("the dict is empty, so the rule could never fail")
	}
	v.clauses += len(in.clauses)
	v.Escalates = v.Escalates || shared.errorIf != "" && v.Severity != judge.Error
	if in.clauses[0].cond.Plain() && in.when.Plain() {
		r.Links = append(r.Links, in.linkPlain)
	} else if doubt != "" || oncePer != nil {
		return nil, errors.New("doubt and once_per go with conditions in strings, not with counters or sequences")
	} else {
		r.Links = append(r.Links, in.linkPatterns)
	}
	return v, nil
}

// conditions compiles the clauses and then any "when", and finds the level that offers all they read.
func (in *invariant) conditions() (conds []*dec.Condition, level *dec.Level, ok bool) {
	r := in.run
	var texts []module.Text
	for _, c := range in.clauses {
		texts = append(texts, c.cond.Text)
	}
	if in.when.Set {
		texts = append(texts, in.when.Text)
	}
	ok = true
	for _, t := range texts {
		cond := r.Condition(t)
		conds, ok = append(conds, cond), ok && cond != nil
		if !ok {
			continue
		}
		earlier := level
		level, ok = dec.JoinLevels(level, cond.Level)
		if !ok {
			r.Complain(t, fmt.Sprintf("this is about %s events, but the condition before it is about %s events", cond.Level.Name, earlier.Name), "")
		}
	}
	return conds, r.Bus.Level(level), ok
}

func (in *invariant) linkPlain() {
	r := in.run
	conds, level, ok := in.conditions()
	if !ok {
		return
	}
	for _, cond := range conds {
		r.Bus.Need(level, cond.Headers)
	}
	var gates, violations []judge.Binder
	var reporters []*reporter
	for i, c := range in.clauses {
		cond := conds[i]
		gate, violation := neverGate(cond), judge.Binder(cond.Bind)
		if in.holds {
			gate, violation = cond.BindFields, func(s *dec.Shape) dec.Test { return dec.Not(cond.Bind(s)) }
		}
		if len(in.clauses) > 1 && !in.when.Set {
			alone := violation
			violation = func(s *dec.Shape) dec.Test { return dec.And(gate(s), alone(s)) }
		}
		gates, violations = append(gates, gate), append(violations, violation)
		rep := in.reporter(c, []*dec.Level{level}, cond)
		tracked := func(h *dec.Header) bool { return h.Extern && cond.Headers.Has(h) }
		rep.evident = level == r.Bus.Packets && !slices.ContainsFunc(r.Bus.Program.Headers(), tracked)
		reporters = append(reporters, rep)
	}
	if in.when.Set {
		gates = []judge.Binder{conds[len(conds)-1].Bind}
	}
	reporterOf := func(p *dec.Packet) *reporter {
		first := 0
		for first < len(reporters)-1 && violations[first](p.Shape).Eval(p) != dec.True {
			first++
		}
		return reporters[first]
	}
	bySubject := in.WaivedBySubject()
	admit := r.suppressor(in.suppression, level, func(p *dec.Packet) (severity judge.Severity, waived bool) {
		// The clauses share their error_if.
		return reporters[0].severity(p), bySubject && in.Waives(reporterOf(p).subjectOf(p))
	})
	r.Bus.Judge(level, in.Forbid(anyOf(gates), anyOf(violations), admit, func(p *dec.Packet) { reporterOf(p).report(p, nil) }))
}

// reporter compiles the wording of a clause. Its condition is nil if it has a memory.
func (in *invariant) reporter(c clause, levels []*dec.Level, cond *dec.Condition) *reporter {
	rep := in.newReporter(c.words, levels, c.cond.String(), cond)
	rep.fallback = expectation(c.cond, in.holds, cond)
	return rep
}

func anyOf(binders []judge.Binder) judge.Binder {
	return func(s *dec.Shape) dec.Test {
		joined := dec.Fixed(dec.False)
		for _, bind := range binders {
			joined = dec.Or(joined, bind(s))
		}
		return joined
	}
}

// neverGate judges the events that hold a header whose fields the condition reads. One that
// holds only a header whose presence it tests is judged if it matches, lest it slip through.
func neverGate(cond *dec.Condition) judge.Binder {
	return func(s *dec.Shape) dec.Test {
		gate := cond.BindHeaders(s)
		if !gate.Is(dec.True) && cond.Touches(s) {
			return dec.Or(gate, cond.Bind(s))
		}
		return gate
	}
}

// linkPatterns handles a condition, or a "when", that has a memory.
func (in *invariant) linkPatterns() {
	r, arg := in.run, in.clauses[0].cond
	defer r.RecallingOf(arg, in.when)()
	cond := r.Watch(arg)
	var when *pattern.Watch
	if in.when.Set {
		when = r.Watch(in.when)
	}
	if cond == nil || in.when.Set && when == nil {
		return
	}
	r.Closers = append(r.Closers, func(judge.Ending) { in.noteEvictions(cond.Evicted() + when.Evicted()) })
	levels := cond.Levels()
	if when != nil {
		levels = when.Levels()
	}
	if cond.Cond != nil && !r.readAt(levels, arg.Text, cond.Cond.Usage) {
		return
	}
	rep := in.reporter(in.clauses[0], levels, cond.Cond)
	outcome := func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.Unknown {
			in.Unknown++
		} else if (truth == dec.True) != in.holds {
			if truth == dec.True && when != nil {
				defer cond.Recall(p)()
			}
			rep.report(p, func() (related []int) {
				if when != nil {
					related = append(related, when.Trail()...)
				}
				if truth == dec.True {
					related = append(related, cond.Trail()...)
				}
				return related
			})
		}
	}
	if when == nil {
		in.judgeAll(cond, outcome)
		return
	}
	test := cond.Test(levels)
	when.Subscribe(func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			truth = test(p)
			if truth != dec.Unknown {
				in.Exercised++
			}
		}
		outcome(p, truth)
	})
}

// judgeAll judges every event that one of a pattern's conditions is about.
func (in *invariant) judgeAll(cond *pattern.Watch, outcome func(*dec.Packet, dec.Truth)) {
	judged := event.Action{Tally: &in.Exercised}
	if in.holds {
		test := cond.Test(nil)
		judged.Test, judged.Do = dec.Fixed(dec.True), func(p *dec.Packet, _ dec.Truth) { outcome(p, test(p)) }
	} else {
		cond.Subscribe(outcome)
	}
	for _, level := range cond.Levels() {
		in.run.Bus.Judge(level, func(s *dec.Shape) event.Action {
			if !cond.Watcher.Reads(level, s) {
				return event.Action{}
			}
			return judged
		})
	}
}

func (v *ruleValue) noteEvictions(count int) {
	v.CannotTell("keys were evicted at the limit of --max-keys", count)
}
