package core

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

const traceback = "Traceback (most recent call last):\n"

// ScriptError is a failure of running Starlark code.
type ScriptError struct {
	// Message says what went wrong, and Backtrace where, the innermost call last.
	Message, Backtrace string
	// Frame is the number of the frame being handled, or 0.
	Frame int
	// During names what ran, if not the handler of a frame: "a timer", "on_finish".
	During string
	// Calls are the places of the Backtrace.
	Calls []syntax.Position

	onlyInScripts bool
}

// Is matches [ErrOnlyInScripts]. Other causes stay hidden, since the script's failure is what counts.
func (e *ScriptError) Is(target error) bool {
	return e.onlyInScripts && errors.Is(target, ErrOnlyInScripts)
}

// Error gives the backtrace, the message and the frame.
func (e *ScriptError) Error() string {
	text := e.Backtrace + "error: " + strings.ReplaceAll(e.Message, "\n", "\n  ") // it may hold text from the wire
	switch {
	case e.During != "" && e.Frame > 0:
		text += fmt.Sprintf("\n  in %s, at frame %d", e.During, e.Frame)
	case e.During != "":
		text += "\n  in " + e.During
	case e.Frame > 0:
		text += fmt.Sprintf("\n  while handling frame %d", e.Frame)
	}
	return dec.PrintableLines(text)
}

// ErrOnlyInScripts is the cause of a test file's call of a built-in that only a script may call.
var ErrOnlyInScripts = errors.New(`this belongs in a script; give verify or record its path, or its text as script("…")`)

// ParamError is a bad value for a parameter. The script is not at fault, so it comes with no backtrace.
type ParamError struct {
	Name, Value string
	Cause       error
}

func (e *ParamError) Error() string {
	return dec.Printable(fmt.Sprintf("parameter %s=%s: %v", e.Name, e.Value, e.Cause))
}

// Explain turns the error of a Starlark call into the one that the user sees.
func (r *Run) Explain(err error, frame int, during string) error {
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok && frame == 0 {
		return problems
	}
	if bad, ok := errors.AsType[*ParamError](err); ok {
		return bad
	}
	if bad, ok := errors.AsType[*module.Error](err); ok && !errors.As(err, new(*starlark.EvalError)) {
		return bad
	}
	e := &ScriptError{Message: err.Error(), Frame: frame, During: during, onlyInScripts: errors.Is(err, ErrOnlyInScripts)}
	var stack starlark.CallStack
	// A failed load wraps the error of the module that it ran.
	for eval, ok := errors.AsType[*starlark.EvalError](err); ok; eval, ok = errors.AsType[*starlark.EvalError](eval.Unwrap()) {
		e.Message, stack = eval.Msg, eval.CallStack
	}
	if strings.HasPrefix(e.Message, "NoneType has no .") {
		e.Message += " (a header that the event lacks is None: test it first, or name it in the condition)"
	}
	e.Message = strings.TrimPrefix(e.Message, "Starlark computation cancelled: ")
	var trace strings.Builder
	for _, call := range innermost(stack) {
		if m := r.Files.ByName[call.Pos.Filename()]; m != nil {
			e.Calls = append(e.Calls, call.Pos)
			line := dec.Problem(m.Span(call.Pos, 0), "", "").SourceLine
			fmt.Fprintf(&trace, "  %s: in %s\n    %.160s\n", dec.Printable(call.Pos.String()), call.Name, strings.TrimSpace(line))
		}
	}
	if trace.Len() > 0 {
		e.Backtrace = traceback + trace.String()
	}
	return e
}

// innermost cuts a stack to what a reader can use.
func innermost(stack starlark.CallStack) starlark.CallStack {
	const most = 100
	return stack[max(0, len(stack)-most):]
}
