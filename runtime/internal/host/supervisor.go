package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// Nothing can stop one Starlark operation, such as the product of two huge numbers. So scripts run on a
// goroutine of their own, while the caller keeps the time. It first cancels a call that takes too long,
// and if that has no effect it abandons the goroutine, which ends when its operation does.
const (
	// grace is how long a call may go on after the run was interrupted, and again after it was cancelled.
	grace = time.Second
	// tick is the unit in which time is counted. A suspended process gets no ticks, so is charged nothing.
	tick = grace / 4
)

// The state of a supervisor is twice the number of the latest call, plus busy while its own code runs.
const (
	busy      = 1
	abandoned = math.MaxUint64
)

// supervisor is what the goroutine of a run shares with the one that waits for it.
type supervisor struct {
	state  atomic.Uint64
	active bool // a goroutine is waiting

	// The latest call. The waiting goroutine reads these only once it has abandoned the other.
	calls  uint64
	callee starlark.Callable // nil for the top level of file
	file   string
	during string
}

func (s *supervisor) enter() {
	s.calls++
	s.state.Store(s.calls<<1 | busy)
}

// leave stops the clock. It does not return to an abandoned goroutine.
func (s *supervisor) leave() {
	state := s.state.Load()
	left := state != abandoned && s.state.CompareAndSwap(state, state&^busy)
	if !left {
		runtime.Goexit()
	}
}

// aside runs a write that may block, and for which the script is not to blame.
func (s *supervisor) aside(write func()) {
	state := s.state.Load()
	s.leave()
	write()
	s.state.Store(state)
}

// endIfAbandoned keeps a goroutine whose operation has ended at last away from the run.
func (s *supervisor) endIfAbandoned() {
	if s.state.Load() == abandoned {
		runtime.Goexit()
	}
}

// supervise returns the error of work, or a [*ScriptError] if it had to abandon a call that work made.
func (r *Run) supervise(work func() error) error {
	s := &r.supervisor
	s.active = true
	defer func() { s.active = false }()
	done := make(chan error, 1)
	go func() { done <- work() }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	var watched uint64
	var spent, deadline time.Duration
	var reason string
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		state := s.state.Load()
		if state&busy == 0 {
			continue
		}
		if state != watched {
			watched, spent, deadline, reason = state, 0, r.watchdog.patience, r.watchdog.overdue()
			continue
		}
		spent += tick
		if r.watchdog.ctx.Err() != nil && deadline > max(spent, grace) {
			deadline, reason = max(spent, grace), "interrupted here"
		}
		if spent >= deadline {
			r.thread.Cancel(reason)
		}
		if spent < deadline+grace {
			continue
		}
		stillStuck := s.state.CompareAndSwap(state, abandoned)
		if stillStuck {
			return r.abandonment(reason)
		}
	}
}

// abandonment can name only the outermost call, since the thread's stack is still in use.
func (r *Run) abandonment(reason string) *ScriptError {
	s := &r.supervisor
	place := s.file + ": in <toplevel>"
	if fn, ok := s.callee.(*starlark.Function); ok {
		place = fmt.Sprintf("%s: in %s", fn.Position(), fn.Name())
	} else if s.callee != nil {
		place = "in " + s.callee.Name()
	}
	e := &ScriptError{Message: reason + " (" + longOperation + ")", Backtrace: traceback + "  " + dec.Printable(place) + "\n", During: s.during}
	if r.pump != nil && r.pump.Packet != nil {
		e.Frame = r.pump.Packet.Frame.Number
	}
	return e
}

const longOperation = "a single operation did not end, as on a huge number or list"

// ErrAbandoned says that work went on after its context had ended.
var ErrAbandoned = errors.New("interrupted; " + longOperation)

// Await returns the result of work, or ErrAbandoned if it does not come soon after ctx ends.
// The caller must then leave alone all that work uses.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case got := <-done:
		return got.value, got.err
	case <-ctx.Done():
	}
	select {
	case got := <-done:
		return got.value, got.err
	case <-time.After(3 * grace): // a supervisor within work is quicker, and knows the place
		var none T
		return none, ErrAbandoned
	}
}
