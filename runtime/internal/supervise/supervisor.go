// Package supervise stops Starlark code that does not return.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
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

// Supervisor is what the goroutine of a run shares with the one that waits for it.
type Supervisor struct {
	Watchdog
	state  atomic.Uint64
	calls  uint64
	active bool
}

// Active reports whether a goroutine is waiting in [Supervisor.Run].
func (s *Supervisor) Active() bool { return s.active }

// Abandoned reports whether the goroutine of the run was given up.
func (s *Supervisor) Abandoned() bool { return s.state.Load() == abandoned }

// Enter starts the clock for a call.
func (s *Supervisor) Enter() {
	s.calls++
	s.state.Store(s.calls<<1 | busy)
}

// Leave stops the clock. It does not return to an abandoned goroutine.
func (s *Supervisor) Leave() {
	state := s.state.Load()
	left := state != abandoned && s.state.CompareAndSwap(state, state&^busy)
	if !left {
		runtime.Goexit()
	}
}

// Aside runs a write that may block, and for which the script is not to blame.
func (s *Supervisor) Aside(write func()) {
	state := s.state.Load()
	s.Leave()
	write()
	s.state.Store(state)
}

// EndIfAbandoned keeps a goroutine whose operation has ended at last away from the run.
func (s *Supervisor) EndIfAbandoned() {
	if s.Abandoned() {
		runtime.Goexit()
	}
}

// StuckError says why a call was abandoned.
type StuckError struct{ reason string }

func (e *StuckError) Error() string { return e.reason + " (" + longOperation + ")" }

// Run returns the error of work, or a [*StuckError] if it had to abandon a call that work made on the thread.
func (s *Supervisor) Run(thread *starlark.Thread, work func() error) error {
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
			watched, spent, deadline, reason = state, 0, s.Patience, s.overdue()
			continue
		}
		spent += tick
		if s.Context.Err() != nil && deadline > max(spent, grace) {
			deadline, reason = max(spent, grace), cmp.Or(string(s.limit()), "interrupted here")
		}
		if spent >= deadline {
			thread.Cancel(reason)
		}
		if spent < deadline+grace {
			continue
		}
		stillStuck := s.state.CompareAndSwap(state, abandoned)
		if stillStuck {
			return &StuckError{reason}
		}
	}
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
