package pattern

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// linker compiles the steps of one pattern, and remembers whether all went well.
type linker struct {
	run   *Run
	where module.Text
	ok    bool
}

// pattern returns what a condition argument matches, or nil after noting its problems.
func (r *Run) pattern(a Arg) *match.Pattern {
	switch {
	case a.pattern != nil:
		return a.pattern.compiled
	case a.rule != nil:
		return &match.Pattern{Kind: match.Finding, Text: a.rule.Counts().ID, Signal: a.rule.Signal()}
	}
	if cond := r.Condition(a.Text); cond != nil {
		return &match.Pattern{Kind: match.Condition, Text: a.String(), Cond: cond}
	}
	return nil
}

// linkPattern compiles a pattern. Its parts were declared, and so are compiled, before it.
func (r *Run) linkPattern(v *patternValue) {
	l := &linker{r, v.where, true}
	p := &match.Pattern{Kind: v.kind, Text: v.String()[len(v.kind.String()+" at "):], Count: v.count, Window: v.window.nanoseconds()}
	for i := range v.steps {
		p.Steps = append(p.Steps, *l.step(&v.steps[i], v.per))
	}
	if v.restart.cond.Set {
		if per := v.per; v.kind == match.Counter && per.exprs == nil {
			p.Restart = l.step(&v.restart, v.steps[0].per)
		} else {
			p.Restart = l.step(&v.restart, per)
		}
	}
	if v.kind == match.Changed {
		l.linkValues(v, p)
	}
	l.checkKeys(p.Steps, p.Restart)
	if l.ok {
		v.compiled = p
	}
}

func (l *linker) step(a *stepArg, per keyArg) *match.Step {
	if a.per.exprs != nil {
		per = a.per
	}
	s := &match.Step{Pattern: l.run.pattern(a.cond), Within: a.within.nanoseconds()}
	l.ok = l.ok && s.Pattern != nil
	for _, t := range per.exprs {
		e := l.run.Expr(t)
		s.Per, l.ok = append(s.Per, e), l.ok && e != nil
		if !l.ok || s.Cond == nil {
			continue
		}
		if _, related := dec.JoinLevels(s.Cond.Level, e.Level); !related {
			l.run.Complain(t, fmt.Sprintf("this key is read from %s events, but %q is about %s events", e.Level.Name, s.Text, s.Cond.Level.Name), "")
			l.ok = false
		}
	}
	if a.unless != nil {
		s.Unless = l.step(a.unless, per)
	}
	return s
}

// checkKeys refuses keys that could never be equal.
func (l *linker) checkKeys(steps []match.Step, restart *match.Step) {
	all := slices.Clone(steps)
	for _, s := range steps {
		if s.Unless != nil {
			all = append(all, *s.Unless)
		}
	}
	if restart != nil && restart.Per != nil {
		all = append(all, *restart)
	}
	for _, s := range all {
		if !l.ok {
			return
		}
		first := all[0].Per
		l.ok = slices.EqualFunc(s.Per, first, func(a, b *dec.Expr) bool { return a.Type().Numeric() == b.Type().Numeric() })
		if !l.ok {
			l.run.Complain(l.where, fmt.Sprintf("the key %v can never equal the key %v", s.Per, first),
				"keys compare by position: give each step as many, with numbers in the same places")
		}
	}
}
