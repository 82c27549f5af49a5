package host

import (
	"cmp"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// shownFields is how many fields a default message gives the values of.
const shownFields = 6

// wording is how a declared rule describes its findings.
type wording struct {
	message text
	related []text
}

func (r *Run) wording(message string, related []string) wording {
	w := wording{message: r.text(message)}
	for _, value := range related {
		w.related = append(w.related, text{value, w.message.stack})
	}
	return w
}

// message compiles a wording for the events of a level. Fallback words the finding if the script does not.
func (r *Run) message(w wording, level *lang.Level, fallback func(*lang.Packet) string) judge.Message {
	describe := fallback
	if w.message.value != "" {
		if template := r.template(w.message, level); template != nil {
			describe = template.Formatter().String
		}
	}
	var related []*lang.Getter
	for _, t := range w.related {
		if e := r.expr(t, level); e != nil && !e.Type().Numeric() {
			r.complain(t, "a related frame is a number, but this is "+e.Type().String(), "")
		} else if e != nil {
			related = append(related, e.Getter())
		}
	}
	return func(p *lang.Packet) (_ string, frames []int) {
		for _, getter := range related {
			for _, value := range getter.All(p) {
				if value.State == lang.Known {
					frames = append(frames, int(value.Num))
				}
			}
		}
		return describe(p), frames
	}
}

// expectation words a finding as what was expected, beside the values of the fields that it reads.
func expectation(expected string, cond *lang.Condition) func(*lang.Packet) string {
	return func(p *lang.Packet) string {
		var actual []string
		fields := cond.Fields()
		for _, field := range fields[:min(len(fields), shownFields)] {
			actual = append(actual, field.String()+" = "+cmp.Or(field.Formatter().String(p), "(absent)"))
		}
		if actual == nil {
			return expected
		}
		return expected + "; got " + strings.Join(actual, ", ")
	}
}

func oneLine(condition string) string { return strings.Join(strings.Fields(condition), " ") }

func (v *ruleValue) never(c call) (starlark.Value, error)  { return v.invariant(c, false) }
func (v *ruleValue) always(c call) (starlark.Value, error) { return v.invariant(c, true) }

// invariant declares that a condition always holds, or that it never does.
func (v *ruleValue) invariant(c call, holds bool) (starlark.Value, error) {
	r := v.run
	if r.flowing {
		return nil, errNotTopLevel
	}
	cond, when := watchArg{run: r}, watchArg{run: r}
	var message string
	var related stringList
	if err := c.unpack("cond", &cond, "when??", &when, "msg??", &message, "related?", &related); err != nil {
		return nil, err
	}
	words := r.wording(message, related)
	r.links = append(r.links, func() { v.linkInvariant(cond, when, words, holds) })
	return v, nil
}

func (v *ruleValue) linkInvariant(condArg, whenArg watchArg, words wording, holds bool) {
	r := v.run
	cond := r.condition(condArg.text)
	var when *lang.Condition
	if whenArg.set {
		when = r.condition(whenArg.text)
	}
	if cond == nil || whenArg.set && when == nil {
		return
	}
	level, gate, violation := cond.Level, judge.Binder(cond.BindFields), judge.Binder(cond.Bind)
	expected := "expected " + oneLine(cond.String())
	if holds {
		violation = func(s *lang.Shape) lang.Test { return lang.Not(cond.Bind(s)) }
	} else {
		expected, gate = "expected no event with "+oneLine(cond.String()), neverGate(cond)
	}
	if when != nil {
		var related bool
		if level, related = lang.JoinLevels(level, when.Level); !related {
			r.complain(whenArg.text, fmt.Sprintf("this is about %s events, but the condition is about %s events", when.Level.Name, cond.Level.Name), "")
			return
		}
		gate = when.Bind
		r.bus.Need(level, when.Headers)
	}
	r.bus.Need(level, cond.Headers)
	r.bus.Listen(level, v.Forbid(gate, violation, r.message(words, level, expectation(expected, cond))))
}

// neverGate judges the events that hold a header whose fields the condition reads. One that
// holds only a header whose presence it tests is judged if it matches, lest it slip through.
func neverGate(cond *lang.Condition) judge.Binder {
	return func(s *lang.Shape) lang.Test {
		gate := cond.BindHeaders(s)
		if !gate.Is(lang.True) && cond.Touches(s) {
			return lang.Or(gate, cond.Bind(s))
		}
		return gate
	}
}

func (v *ruleValue) cover(c call) (starlark.Value, error) {
	r := v.run
	if r.flowing {
		return nil, errNotTopLevel
	}
	cond, message := watchArg{run: r}, ""
	coverage := &judge.Coverage{Rule: v.Rule, Goal: 1}
	if err := c.unpack("cond", &cond, "at_least?", &coverage.Goal, "msg??", &message); err != nil {
		return nil, err
	}
	if coverage.Goal < 1 {
		return nil, fmt.Errorf("at_least is %d, so the rule could never fail", coverage.Goal)
	}
	r.links = append(r.links, func() {
		w := r.watch(cond)
		if w == nil {
			return
		}
		for _, level := range w.levels() {
			r.bus.Listen(level, func(*lang.Shape) event.Action { return event.Action{Tally: &v.Exercised} })
		}
		w.subscribe(coverage.Count)
		r.closers = append(r.closers, func(end judge.Ending) {
			shortfall := fmt.Sprintf("expected at least %s with %s; got %d", event.Plural(coverage.Goal, "event"), oneLine(cond.text.value), coverage.Seen)
			coverage.Conclude(end.Last, end.Complete, cmp.Or(message, shortfall))
		})
	})
	return v, nil
}
