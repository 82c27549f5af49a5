package core

import (
	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// MaxTimersPerFrame bounds the timers that other timers set between two frames.
const MaxTimersPerFrame = 1_000_000

// timerBudget stops timers that set each other without end while no frame arrives.
type timerBudget struct {
	ringing      bool
	frame, spent int
}

// Ring is Call for a function whose time has come.
func (r *Run) Ring(fn starlark.Callable, args starlark.Tuple, about *dec.Packet, during string) {
	if frame := r.Pump.Packet.Frame.Number; frame != r.timers.frame {
		r.timers.frame, r.timers.spent = frame, 0
	}
	r.timers.ringing = true
	r.Call(fn, args, about, during)
	r.timers.ringing = false
}

// Ringing reports whether the running function was called by Ring.
func (r *Run) Ringing() bool { return r.timers.ringing }

// TimersSpent reports whether the running function may set no more timers.
func (r *Run) TimersSpent() bool { return r.timers.ringing && r.timers.spent >= MaxTimersPerFrame }

// CountTimer notes that the running function sets a timer.
func (r *Run) CountTimer() {
	if r.timers.ringing {
		r.timers.spent++
	}
}
