package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// sampling is what a pattern made by changed has besides its step and its key.
type sampling struct {
	values keyArg
	single bool // the script gave one string, and no list
	first  bool
	// everyEvent says that the script gave no "when".
	everyEvent bool
	change     *match.Change // the match at hand, while a handler has it
}

// Changed is the built-in changed.
func (r *Run) Changed(c starval.Call) (starlark.Value, error) {
	v, when := r.newPattern(match.Changed), Arg{run: r}
	var values starlark.Value
	if err := c.Unpack("values", &values, "key??", &v.per, "when??", &when, "first?", &v.first); err != nil {
		return nil, err
	}
	v.values.run = r
	if err := v.values.Unpack(values); err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	if v.values.exprs == nil {
		return nil, errors.New(`give at least one value to watch, as in changed("bth.p_key")`)
	}
	_, v.single = values.(starlark.String)
	v.everyEvent = !when.Set
	if v.everyEvent {
		when.Text, when.Set = r.Text("true"), true
	}
	v.steps = []stepArg{{stepValue{cond: when}}}
	return r.declarePattern(v)
}

// linkValues compiles what a changed watches, which one event must offer together with its condition and its key.
func (l *linker) linkValues(v *patternValue, p *match.Pattern) {
	for _, t := range v.values.exprs {
		e := l.run.Expr(t)
		p.Values, l.ok = append(p.Values, e), l.ok && e != nil
	}
	if !l.ok {
		return
	}
	var level *dec.Level
	when := p.Steps[0]
	if when.Cond != nil {
		level = when.Cond.Level
	}
	texts := slices.Concat(v.per.exprs, v.values.exprs)
	for i, e := range slices.Concat(when.Per, p.Values) {
		joined, related := dec.JoinLevels(level, e.Level)
		if !related {
			l.run.Complain(texts[i], fmt.Sprintf("this is read from %s events, but the rest is about %s events", e.Level.Name, level.Name), "")
			l.ok = false
			return
		}
		level = joined
	}
	p.First = v.first
	if v.everyEvent {
		when.Text = "a value of " + strings.Join(spellings(p.Values), ", ")
	}
}

func spellings(exprs []*dec.Expr) (texts []string) {
	for _, e := range exprs {
		texts = append(texts, e.String())
	}
	return texts
}

// watched returns the values that the arguments watch with changed.
func watched(patterns ...*patternValue) (names []string) {
	for _, v := range patterns {
		if v == nil {
			continue
		}
		for _, t := range v.values.exprs {
			names = append(names, dec.RecalledName(t.Value))
		}
	}
	return names
}

// RecallingAll lets the texts compiled until done is called use previous on what any pattern watches.
func (r *Run) RecallingAll() (done func()) {
	return r.Recalling(func() []string { return watched(r.patterns...) })
}

// RecallingOf is RecallingAll for the patterns of a condition and its "when".
func (r *Run) RecallingOf(cond, when Arg) (done func()) {
	return r.Recalling(func() []string { return watched(cond.pattern, when.pattern) })
}

// Recall gives the event of a match its previous values, until done is called. The watch may be nil.
func (w *Watch) Recall(p *dec.Packet) (done func()) {
	if w == nil || w.Watcher == nil || w.Watcher.Change() == nil {
		return func() {}
	}
	v := w.pattern
	outer, outerChange := p.Previous, v.change
	v.change = w.Watcher.Change()
	p.Previous = slices.Concat(v.change.Previous, outer)
	return func() { p.Previous, v.change = outer, outerChange }
}

// recalled returns do with the previous values at hand for each match.
func (w *Watch) recalled(do func(*dec.Packet, dec.Truth)) func(*dec.Packet, dec.Truth) {
	if w.Watcher == nil || w.pattern == nil || w.pattern.kind != match.Changed {
		return do
	}
	return func(p *dec.Packet, truth dec.Truth) {
		if truth == dec.True {
			defer w.Recall(p)()
		}
		do(p, truth)
	}
}

func (v *patternValue) AttrNames() []string {
	if v.kind != match.Changed {
		return nil
	}
	return []string{"current", "previous", "previous_frame"}
}

func (v *patternValue) Attr(name string) (starlark.Value, error) {
	switch {
	case !slices.Contains(v.AttrNames(), name):
		return nil, nil
	case v.change == nil:
		return nil, fmt.Errorf("%s has a value only in a handler of this pattern, as in on(pattern, handler)", name)
	case name == "current":
		return v.listed(v.change.Current), nil
	case name == "previous":
		return v.listed(v.change.Previous), nil
	case v.change.Frame == 0:
		return starlark.None, nil
	}
	return starlark.MakeInt(v.change.Frame), nil
}

// listed gives a sample in the form in which the script named its values, or None if there is none.
func (v *patternValue) listed(sample []dec.Recalled) starlark.Value {
	values, found := make([]starlark.Value, len(sample)), false
	var kind dec.Type
	for i, r := range sample {
		kind = v.compiled.Values[i].Type()
		values[i] = eventval.Convert(dec.Value{State: r.State, Num: r.Num, Bytes: r.Bytes, Type: &kind})
		found = found || r.State == dec.Known
	}
	if v.single || !found {
		return values[0]
	}
	return starlark.NewList(values)
}
