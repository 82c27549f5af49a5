// Package direct runs the plain paths of a handler without the interpreter.
//
// A handler that sees every packet mostly reads fields, compares numbers and updates a dict. Its syntax tree
// is turned into closures that do just that, with no allocation. At anything else, be it a loop, a call, a
// finding or an error, they give up: what they wrote is undone, and the interpreter runs the handler from
// its start. So only the interpreter ever reports, and a backtrace is always its own.
package direct

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/module"
)

// maxRest is how many calls at most go straight to the interpreter after the closures have given up.
const maxRest = 256

// Handler is a function of one event.
type Handler struct {
	*starlark.Function
	files map[string]*module.Module

	globals starlark.StringDict
	body    statement // made at the first call, when the globals are final
	locals  []starlark.Value
	written []write
	counted []*int

	resting, nextRest int
}

// write is what a key of a dict, or else an attribute of a state, held before. Nil means nothing.
type write struct {
	dict      *starlark.Dict
	state     starlark.HasSetField
	key, held starlark.Value
	name      string
}

// Table is a bounded dict, whose writes cannot be undone.
type Table interface {
	starlark.HasSetKey
	// CallsBack reports whether a write may call the script.
	CallsBack() bool
}

// New returns a [*Handler] if fn is Starlark and has one plain parameter, and otherwise fn.
func New(fn starlark.Callable, files map[string]*module.Module) starlark.Callable {
	f, ok := fn.(*starlark.Function)
	if !ok || f.NumParams() != 1 || f.HasVarargs() {
		return fn
	}
	return &Handler{Function: f, files: files}
}

// Try runs the handler and reports true, or else has no effect.
func (h *Handler) Try(event starlark.Value) bool {
	if h.resting > 0 {
		h.resting--
		return false
	}
	if h.body == nil {
		h.compile()
	}
	clear(h.locals)
	h.locals[0], h.written, h.counted = event, h.written[:0], h.counted[:0]
	if h.body() == gaveUp {
		h.undo()
		h.resting, h.nextRest = h.nextRest, min(2*h.nextRest+1, maxRest)
		return false
	}
	h.nextRest = 0
	return true
}

func (h *Handler) compile() {
	var f *resolve.Function
	if m := h.files[h.Position().Filename()]; m != nil {
		f = m.Function(h.Position())
	}
	if f == nil {
		h.body, h.locals = giveUp, make([]starlark.Value, 1)
		return
	}
	h.globals, h.locals = h.Globals(), make([]starlark.Value, len(f.Locals))
	h.body = h.block(f.Body, true)
}

// undo fails only where the write did.
func (h *Handler) undo() {
	for _, count := range h.counted {
		*count--
	}
	for _, w := range slices.Backward(h.written) {
		switch {
		case w.state != nil:
			_ = w.state.SetField(w.name, w.held)
		case w.held != nil:
			_ = w.dict.SetKey(w.key, w.held)
		default:
			_, _, _ = w.dict.Delete(w.key)
		}
	}
}
