package supervise

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/inspect"
)

// The bounds on the top level, and on each call of a handler. Steps alone would
// not do, since one step may search a long list or sort it.
const (
	MaxSteps    = 100_000_000
	MaxCallTime = 15 * time.Second
)

const (
	stepsPerLook = 1000
	// maxCharge keeps a process that was suspended, or blocked on its output, from seeming endless.
	maxCharge = 2 * time.Second
)

// Watchdog stops a call that does not return. It costs a short call nothing.
// It looks between steps; for steps that are too slow for that, see [Supervisor].
type Watchdog struct {
	// Context interrupts the call when it ends.
	Context context.Context
	// Patience is how long a call may take.
	Patience time.Duration
	looked   time.Time
	spent    time.Duration
}

// Restart begins a call.
func (w *Watchdog) Restart(t *starlark.Thread) {
	t.Steps = 0
	t.SetMaxExecutionSteps(stepsPerLook)
}

// Look is the thread's OnMaxSteps.
func (w *Watchdog) Look(t *starlark.Thread) {
	now := time.Now()
	w.spent += min(now.Sub(w.looked), maxCharge)
	if t.Steps <= stepsPerLook {
		w.spent = 0
	}
	w.looked = now
	t.SetMaxExecutionSteps(t.Steps + stepsPerLook)
	switch limit := w.limit(); {
	case limit != "":
		t.Cancel(limit.Error())
	case t.Steps >= MaxSteps:
		t.Cancel(fmt.Sprintf("stopped after %d steps without returning: is there an endless loop?", MaxSteps))
	case w.spent > w.Patience:
		t.Cancel(w.overdue())
	}
}

// limit returns the one at which the context has ended, or "".
func (w *Watchdog) limit() inspect.LimitError {
	limit, _ := errors.AsType[inspect.LimitError](context.Cause(w.Context))
	return limit
}

func (w *Watchdog) overdue() string {
	return fmt.Sprintf("stopped after %v without returning: is there an endless loop?", w.Patience)
}
