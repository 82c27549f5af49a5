package host

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/direct"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

func (r *Run) on(c starval.Call) (starlark.Value, error) {
	cond := r.Patterns.NewArg()
	var fn starlark.Callable
	var paused bool
	if err := c.Unpack("cond", &cond, "fn", &fn, "paused?", &paused); err != nil {
		return nil, err
	}
	h := &handlerValue{}
	h.pause.Set(paused)
	if err := starval.CheckArity(fn, 1, "one argument, the event"); err != nil {
		return nil, err
	}
	if f, ok := fn.(*starlark.Function); ok {
		r.handlers = append(r.handlers, f)
	}
	r.Links = append(r.Links, func() {
		w := r.Patterns.Watch(cond)
		if w == nil {
			return
		}
		r.Bus.DecodeAll()
		for _, level := range w.Levels() {
			r.Bus.Need(level, r.Facts.MentionedAt(r.Files.Program, level))
		}
		w.Pause, h.pause.Bus = &h.pause, r.Bus
		w.Subscribe(r.handler(h, fn))
	})
	if r.Profile != nil {
		r.Profile.Charge(r.Profile.Handler(fn), r.Links[len(r.Links)-1:])
	}
	return h, nil
}

// handlerValue lets a script keep Starlark off busy traffic until something rare has happened.
type handlerValue struct {
	starval.Object
	pause event.Pause
}

var handlerMethods = starval.Methods[*handlerValue]{
	"pause": func(h *handlerValue, c starval.Call) (starlark.Value, error) {
		h.pause.Set(true)
		return starlark.None, c.Unpack()
	},
	"resume": func(h *handlerValue, c starval.Call) (starlark.Value, error) {
		h.pause.Set(false)
		return starlark.None, c.Unpack()
	},
}

func (*handlerValue) String() string      { return "<handler>" }
func (*handlerValue) Type() string        { return "handler" }
func (*handlerValue) AttrNames() []string { return handlerMethods.Names() }
func (h *handlerValue) Attr(name string) (starlark.Value, error) {
	return handlerMethods.Bind(h, name), nil
}

// handler returns what calls fn. It lends fn the event if fn cannot keep it, and otherwise gives it a copy.
func (r *Run) handler(h *handlerValue, fn starlark.Callable) func(*dec.Packet, dec.Truth) {
	borrows := r.Facts.Borrows(fn)
	fn = direct.New(fn, r.Files.ByName)
	lent := starlark.Tuple{r.events.Shared()}
	return func(p *dec.Packet, truth dec.Truth) {
		switch {
		case truth != dec.True || h.pause.Paused():
		case borrows && !r.events.Lent():
			r.events.Lend(p)
			r.Call(fn, lent, p, "")
			r.events.Reclaim()
		default:
			r.Call(fn, starlark.Tuple{r.events.Keep(p)}, p, "")
		}
	}
}

func (r *Run) onFinish(c starval.Call) (starlark.Value, error) {
	var fn starlark.Callable
	if err := c.Unpack("fn", &fn); err != nil {
		return nil, err
	}
	r.finishers = append(r.finishers, fn)
	return starlark.None, starval.CheckArity(fn, 0, "no argument")
}

func (r *Run) stop(c starval.Call) (starlark.Value, error) {
	if err := c.Unpack(); err != nil {
		return nil, err
	}
	if !r.Flowing {
		return nil, errors.New("there is no trace to stop yet: call it from a handler")
	}
	if !r.Bus.Stopped() {
		r.Notes = append(r.Notes, fmt.Sprintf("the script stopped the run at frame %d", r.Pump.Packet.Frame.Number))
	}
	r.Partial = true
	r.Bus.Stop()
	return starlark.None, nil
}

func (r *Run) now(c starval.Call) (starlark.Value, error) {
	if r.trace.Untimed() {
		return starlark.None, c.Unpack()
	}
	if !r.Flowing {
		return starlark.MakeInt(0), c.Unpack()
	}
	return starlark.MakeInt64(r.Bus.Now()), c.Unpack()
}

type timerValue struct {
	starval.Object
	run       *Run
	alarm     event.Alarm
	cancelled bool
}

func (r *Run) timer(c starval.Call) (starlark.Value, error) {
	var delay starval.Nanoseconds
	var fn starlark.Callable
	if err := c.Unpack("delay", &delay, "fn", &fn); err != nil {
		return nil, err
	}
	if err := starval.CheckArity(fn, 0, "no argument"); err != nil {
		return nil, err
	}
	if delay < 0 {
		return nil, fmt.Errorf("the delay is negative (%d ns)", delay)
	}
	if r.TimersSpent() {
		return nil, fmt.Errorf("timers have set %d more timers since the last frame; use a longer delay", core.MaxTimersPerFrame)
	}
	r.CountTimer()
	about := r.Current
	if about != nil && !r.Ringing() {
		about = about.Clone()
	}
	t := &timerValue{run: r}
	t.alarm.Ring = func() { r.Ring(fn, nil, about, "a timer") }
	set := func() {
		if !t.cancelled && !r.Bus.Untimed {
			r.Bus.Set(&t.alarm, r.Bus.After(int64(delay)))
		}
	}
	if r.Flowing {
		set()
	} else {
		r.Links = append(r.Links, set)
	}
	return t, nil
}

var timerMethods = starval.Methods[*timerValue]{
	"cancel": func(t *timerValue, c starval.Call) (starlark.Value, error) {
		t.cancelled = true
		if t.run.Flowing {
			t.run.Bus.Cancel(&t.alarm)
		}
		return starlark.None, c.Unpack()
	},
}

func (*timerValue) String() string      { return "<timer>" }
func (*timerValue) Type() string        { return "timer" }
func (*timerValue) AttrNames() []string { return timerMethods.Names() }
func (t *timerValue) Attr(name string) (starlark.Value, error) {
	return timerMethods.Bind(t, name), nil
}
