package host

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

// DefaultMaxKeys is how many keys each use of a pattern may keep unless the options say otherwise.
const DefaultMaxKeys = 250_000

var errStepOutOfPlace = errors.New("a step belongs in a sequence or an expect; to key a condition, write sequence(cond, per = …)")

// watchArg unpacks an argument that stands where a condition goes: a string, a pattern or a rule.
type watchArg struct {
	run     *Run
	set     bool
	text    text
	pattern *patternValue
	rule    *ruleValue
}

// Unpack implements starlark.Unpacker.
func (a *watchArg) Unpack(v starlark.Value) error {
	a.text, a.set = a.run.text(""), true
	switch v := v.(type) {
	case starlark.String:
		a.text.value = string(v)
	case *patternValue:
		a.pattern = v
	case *ruleValue:
		a.rule = v
	case *stepValue:
		return errStepOutOfPlace
	default:
		return fmt.Errorf("got %s, want a condition in a string, a counter, a sequence or a rule", v.Type())
	}
	return nil
}

// plain reports whether the argument is a condition with no memory.
func (a watchArg) plain() bool { return a.pattern == nil && a.rule == nil }

func (a watchArg) String() string {
	switch {
	case a.pattern != nil:
		return a.pattern.String()
	case a.rule != nil:
		return "a finding of " + a.rule.ID
	}
	return strings.Join(strings.Fields(a.text.value), " ")
}

// watch is one use of a condition in a run. It has a watcher unless the condition is plain.
type watch struct {
	paused  *bool // of the handler that it serves, if any
	bus     *event.Bus
	cond    *dec.Condition
	watcher *match.Watcher
	pattern *patternValue // nil for a rule
}

func (r *Run) maxKeys() int { return cmp.Or(r.script.options.MaxKeys, DefaultMaxKeys) }

// watch compiles a condition, or notes its problems and returns nil.
func (r *Run) watch(a watchArg) *watch {
	switch p := r.pattern(a); {
	case p == nil:
		return nil
	case a.plain():
		return &watch{bus: r.bus, cond: p.Cond}
	default:
		w := match.NewWatcher(r.bus, p, r.maxKeys())
		r.watchers = append(r.watchers, w)
		return &watch{bus: r.bus, watcher: w, pattern: a.pattern}
	}
}

func (w *watch) levels() []*dec.Level {
	if w.watcher != nil {
		return w.watcher.Levels()
	}
	return []*dec.Level{w.bus.Level(w.cond.Level)}
}

// subscribe calls do for each event that matches, or of which the capture cannot tell.
func (w *watch) subscribe(do func(*dec.Packet, dec.Truth)) {
	if w.watcher != nil {
		w.watcher.Subscribe(w.recalled(do))
		return
	}
	w.bus.Need(w.cond.Level, w.cond.Headers)
	w.bus.Listen(w.cond.Level, func(s *dec.Shape) event.Action { return event.Action{Test: w.cond.Bind(s), Do: do, Paused: w.paused} })
}

// test returns the condition's result for the event at hand, to those who listen after this call.
func (w *watch) test(levels []*dec.Level) func(*dec.Packet) dec.Truth {
	if w.watcher == nil {
		for _, level := range levels {
			w.bus.Need(level, w.cond.Headers)
		}
		return w.cond.Matcher().Eval
	}
	var serial int
	var latest dec.Truth
	w.subscribe(func(_ *dec.Packet, truth dec.Truth) { serial, latest = w.bus.Serial, truth })
	return func(*dec.Packet) dec.Truth {
		if serial != w.bus.Serial {
			return dec.False
		}
		return latest
	}
}

// trail returns the frames that led to the match at hand.
func (w *watch) trail() []int {
	if w.watcher == nil {
		return nil
	}
	return w.watcher.Trail()
}

// evicted counts the keys that the watch had no room for.
func (w *watch) evicted() int {
	if w == nil || w.watcher == nil {
		return 0
	}
	return w.watcher.Evicted
}
