// Package pattern is the built-ins that declare counters, sequences and changes, and all else that
// may stand where a condition goes. Package match runs them.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Run is a run with the patterns that its script has declared.
type Run struct {
	*core.Run
	// Watchers has one for each use of a pattern or a rule as a condition, in the order of linking.
	Watchers  []*match.Watcher
	expecters []*match.Expecter
	patterns  []*patternValue
}

// Link compiles the patterns, whether or not they are used, so that their typos are found.
func (r *Run) Link() {
	for _, v := range r.patterns {
		r.linkPattern(v)
	}
}

// AllWatchers returns all that has a state to keep: the Watchers, and then those of expectations.
func (r *Run) AllWatchers() []*match.Watcher {
	all := slices.Clone(r.Watchers)
	for _, x := range r.expecters {
		all = append(all, x.Watcher)
	}
	return all
}

// Rule is a rule, whose findings a pattern may wait for.
type Rule interface {
	Counts() *judge.Rule
	// Signal fires at each finding.
	Signal() *match.Signal
}

var errStepOutOfPlace = errors.New("a step belongs in a sequence or an expect; to key a condition, write sequence(cond, per = …)")

// Arg unpacks an argument that stands where a condition goes: a string, a pattern or a rule.
type Arg struct {
	run *Run
	// Set says that the argument was given.
	Set     bool
	Text    module.Text
	pattern *patternValue
	rule    Rule
}

// NewArg returns an argument that is not set.
func (r *Run) NewArg() Arg { return Arg{run: r} }

// IsRule reports whether the argument is a rule.
func (a Arg) IsRule() bool { return a.rule != nil }

// Unpack implements starlark.Unpacker.
func (a *Arg) Unpack(v starlark.Value) error {
	a.Text, a.Set = a.run.Text(""), true
	switch v := v.(type) {
	case starlark.String:
		a.Text.Value = string(v)
		a.run.ExpectCondition(a.Text)
	case *patternValue:
		a.pattern = v
	case Rule:
		a.rule = v
	case *stepValue:
		return errStepOutOfPlace
	default:
		return fmt.Errorf("got %s, want a condition in a string, a counter, a sequence or a rule", v.Type())
	}
	return nil
}

// Plain reports whether the argument is a condition with no memory.
func (a Arg) Plain() bool { return a.pattern == nil && a.rule == nil }

func (a Arg) String() string {
	switch {
	case a.pattern != nil:
		return a.pattern.String()
	case a.rule != nil:
		return "a finding of " + a.rule.Counts().ID
	}
	return strings.Join(strings.Fields(a.Text.Value), " ")
}

// Watch is one use of a condition in a run. It has a watcher unless the condition is plain.
type Watch struct {
	// Pause is that of the handler that it serves, if any.
	Pause   *event.Pause
	Bus     *event.Bus
	Cond    *dec.Condition
	Watcher *match.Watcher
	pattern *patternValue // nil for a rule
}

// Watch compiles a condition, or notes its problems and returns nil.
func (r *Run) Watch(a Arg) *Watch {
	switch p := r.pattern(a); {
	case p == nil:
		return nil
	case a.Plain():
		return &Watch{Bus: r.Bus, Cond: p.Cond}
	default:
		w := match.NewWatcher(r.Bus, p, r.MaxKeys)
		r.Watchers = append(r.Watchers, w)
		return &Watch{Bus: r.Bus, Watcher: w, pattern: a.pattern}
	}
}

// Levels returns those of the events that can match.
func (w *Watch) Levels() []*dec.Level {
	if w.Watcher != nil {
		return w.Watcher.Levels()
	}
	return []*dec.Level{w.Bus.Level(w.Cond.Level)}
}

// Subscribe calls do for each event that matches, or of which the capture cannot tell.
func (w *Watch) Subscribe(do func(*dec.Packet, dec.Truth)) {
	if w.Watcher != nil {
		w.Watcher.Subscribe(w.recalled(do))
		return
	}
	w.Bus.Need(w.Cond.Level, w.Cond.Headers)
	listen := w.Bus.Judge
	if header := w.Bus.Program.Header(event.CopyHeader); header != nil && w.Cond.Headers.Has(header) {
		listen = w.Bus.Listen
	}
	listen(w.Cond.Level, func(s *dec.Shape) event.Action { return event.Action{Test: w.Cond.Bind(s), Do: do, Pause: w.Pause} })
}

// Test returns the condition's result for the event at hand, to those who listen after this call.
func (w *Watch) Test(levels []*dec.Level) func(*dec.Packet) dec.Truth {
	if w.Watcher == nil {
		for _, level := range levels {
			w.Bus.Need(level, w.Cond.Headers)
		}
		return w.Cond.Matcher().Eval
	}
	var serial int
	var latest dec.Truth
	w.Subscribe(func(_ *dec.Packet, truth dec.Truth) { serial, latest = w.Bus.Serial, truth })
	return func(*dec.Packet) dec.Truth {
		if serial != w.Bus.Serial {
			return dec.False
		}
		return latest
	}
}

// Trail returns the frames that led to the match at hand.
func (w *Watch) Trail() []int {
	if w.Watcher == nil {
		return nil
	}
	return w.Watcher.Trail()
}

// Evicted counts the keys that the watch had no room for.
func (w *Watch) Evicted() int {
	if w == nil || w.Watcher == nil {
		return 0
	}
	return w.Watcher.Evicted
}
