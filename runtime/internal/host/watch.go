package host

import (
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/event"
)

// watchArg unpacks an argument that stands where a condition goes.
type watchArg struct {
	run  *Run
	text text
	set  bool
}

// Unpack implements starlark.Unpacker.
func (a *watchArg) Unpack(v starlark.Value) error {
	value, ok := v.(starlark.String)
	if !ok {
		return fmt.Errorf("got %s, want a condition in a string", v.Type())
	}
	a.text, a.set = a.run.text(string(value)), true
	return nil
}

// watch is a compiled condition on a run's bus.
type watch struct {
	bus  *event.Bus
	cond *lang.Condition
}

// watch compiles a condition, or notes its problems and returns nil.
func (r *Run) watch(a watchArg) *watch {
	cond := r.condition(a.text)
	if cond == nil {
		return nil
	}
	return &watch{r.bus, cond}
}

func (w *watch) levels() []*lang.Level { return []*lang.Level{w.bus.Level(w.cond.Level)} }

// subscribe calls do for each event that matches, or of which the capture cannot tell.
func (w *watch) subscribe(do func(*lang.Packet, lang.Truth)) {
	w.bus.Need(w.cond.Level, w.cond.Headers)
	w.bus.Listen(w.cond.Level, func(s *lang.Shape) event.Action { return event.Action{Test: w.cond.Bind(s), Do: do} })
}
