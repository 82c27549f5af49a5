// Package core is the state that all built-ins of one run share, and the way to call a script's functions.
package core

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/analysis"
	"github.com/ibscript/ibscript/runtime/internal/direct"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

// ErrNotTopLevel is the error of a declaration that a handler makes.
var ErrNotTopLevel = errors.New("this declares something, so call it at the top level and not from a handler")

// Run is one script applied to one trace.
type Run struct {
	*vocab.Compiler
	Facts      *analysis.Facts
	Scoreboard *judge.Scoreboard
	Supervisor supervise.Supervisor
	// Profile is usually nil.
	Profile *Profile
	// MaxKeys is how many keys a table, or one use of a pattern, may keep.
	MaxKeys int
	// Links are run in order once the top level is over and every decoder is known.
	Links []func()
	// Closers are run when the trace has ended, before the script's own on_finish.
	Closers []func(judge.Ending)
	// Budgets are run after those.
	Budgets []func(judge.Ending)

	// Flowing says that the top level is over, and Bus and Pump are there.
	Flowing bool
	Bus     *event.Bus
	Pump    *event.Pump
	// Current is what messages describe: the handler's event, or that which set the timer.
	Current *dec.Packet
	// Partial says that the trace is not read to its end: the script has stopped the run, or it records.
	Partial bool
	// Evicted counts the keys that tables lost to MaxKeys, unknown to their script.
	Evicted int
	Notes   []string
	// EmptyHistogram names the latest whose figure this call read while it had no values. Doubt is why that keeps the run from passing.
	EmptyHistogram *string
	Doubt          string
	excused        []string // the places in the script that have a note on that
	// ReadUnknown says that this call has read a field with an x or a z in it.
	ReadUnknown bool

	timers timerBudget
	// The outermost call. Another goroutine reads these only once it has abandoned this one.
	callee       starlark.Callable // nil for the top level of file
	file, during string
}

// TopLevel runs the top level of a file within the limits. Call it from [Run.Supervise].
func (r *Run) TopLevel(file string, execute func() error) error {
	r.file = file
	r.Supervisor.Enter()
	err := execute()
	r.Supervisor.Leave()
	if err != nil {
		return r.Explain(err, 0, "")
	}
	return nil
}

// Supervise returns the error of work, or a [*ScriptError] if a call that work made had to be abandoned.
// That error can name only the outermost call, since the thread's stack is still in use.
func (r *Run) Supervise(work func() error) error {
	err := r.Supervisor.Run(r.Thread, work)
	if !errors.As(err, new(*supervise.StuckError)) {
		return err
	}
	e := &ScriptError{Message: err.Error(), During: r.during}
	place := r.file + ": in <toplevel>"
	if fn, ok := r.callee.(*starlark.Function); ok {
		place, e.Calls = fmt.Sprintf("%s: in %s", fn.Position(), fn.Name()), []syntax.Position{fn.Position()}
	} else if r.callee != nil {
		place = "in " + r.callee.Name()
	}
	e.Backtrace = traceback + "  " + dec.Printable(place) + "\n"
	if r.Pump != nil && r.Pump.Packet != nil {
		e.Frame = r.Pump.Packet.Frame.Number
	}
	return e
}

// Call runs a script's function about an event, which may be nil.
func (r *Run) Call(fn starlark.Callable, args starlark.Tuple, about *dec.Packet, during string) {
	if r.Bus.Err() != nil {
		return
	}
	handler, _ := fn.(*direct.Handler)
	if handler != nil {
		fn = handler.Function
	}
	var caller *event.Account
	if r.Profile != nil {
		caller = r.Profile.Call(r.Profile.Handler(fn))
	}
	outer := r.Current
	r.Current = about
	var err error
	if r.Supervisor.Active() {
		err = r.invoke(fn, handler, args, during)
	} else { // the trace has ended
		err = r.Supervise(func() error { return r.invoke(fn, handler, args, during) })
	}
	if err != nil && !r.excuse(err) {
		r.Bus.Fail(err)
	}
	r.Current = outer
	if caller != nil {
		r.Profile.Switch(caller)
	}
}

// invoke calls a function within the limits. One that a handler sets off shares the handler's.
// The direct form of the function, which may be nil, is tried first.
func (r *Run) invoke(fn starlark.Callable, handler *direct.Handler, args starlark.Tuple, during string) error {
	outermost := r.Thread.CallStackDepth() == 0
	if outermost {
		r.Supervisor.Restart(r.Thread)
		r.callee, r.during, r.EmptyHistogram, r.ReadUnknown = fn, during, nil, false
		r.Supervisor.Enter()
	}
	var err error
	done := handler != nil && handler.Try(args[0])
	if !done {
		_, err = starlark.Call(r.Thread, fn, args, nil)
	}
	r.Supervisor.EndIfAbandoned()
	if outermost {
		r.Supervisor.Leave()
	}
	if err != nil {
		return r.Explain(err, r.Pump.Packet.Frame.Number, during)
	}
	return nil
}

// Here returns where a finding goes that names no event: the current one, or else the latest frame.
func (r *Run) Here() judge.Place {
	if r.Current != nil || r.Pump == nil {
		return judge.PlaceOf(r.Current)
	}
	return judge.PlaceOf(r.Pump.Packet)
}

// Interpolate fills in a handler's text about an event, which may be nil.
func (r *Run) Interpolate(message string, about *dec.Packet) string {
	formatter := r.HandlerFormatter(message)
	if formatter == nil {
		return message
	}
	return formatter.String(r.OrBlank(about))
}

// HandlerFormatter returns nil for a text that stands as it is. Literal ones were checked at load;
// a computed one may be no template, perhaps because it quotes text from the wire.
func (r *Run) HandlerFormatter(message string) *dec.Formatter {
	if !strings.ContainsAny(message, "{}") || !r.Flowing || r.Pump.Packet == nil {
		return nil
	}
	formatter, err := r.LateFormatter(message)
	if err != nil {
		return nil
	}
	return formatter
}

// OrBlank returns an event, or for nil one that has no headers.
func (r *Run) OrBlank(event *dec.Packet) *dec.Packet {
	if event == nil {
		return r.Pump.Blank()
	}
	return event
}
