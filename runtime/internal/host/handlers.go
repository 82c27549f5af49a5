package host

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// MaxTimersPerFrame bounds the timers that other timers set between two frames.
const MaxTimersPerFrame = 1_000_000

// checkArity refuses a function that could not be called with the given number of arguments.
func checkArity(fn starlark.Callable, count int, want string) error {
	f, ok := fn.(*starlark.Function)
	if !ok {
		return nil
	}
	named := f.NumParams()
	if f.HasVarargs() {
		named--
	}
	if f.HasKwargs() {
		named--
	}
	fits := count <= named-f.NumKwonlyParams() || f.HasVarargs()
	for i := count; i < named; i++ {
		fits = fits && f.ParamDefault(i) != nil
	}
	if !fits {
		return fmt.Errorf("%s must take %s", f.Name(), want)
	}
	return nil
}

func (r *Run) on(c call) (starlark.Value, error) {
	cond := watchArg{run: r}
	var fn starlark.Callable
	h := &handlerValue{}
	if err := c.unpack("cond", &cond, "fn", &fn, "paused?", &h.paused); err != nil {
		return nil, err
	}
	if err := checkArity(fn, 1, "one argument, the event"); err != nil {
		return nil, err
	}
	if f, ok := fn.(*starlark.Function); ok {
		r.handlers = append(r.handlers, f)
	}
	r.links = append(r.links, func() {
		w := r.watch(cond)
		if w == nil {
			return
		}
		r.bus.DecodeAll()
		for _, level := range w.levels() {
			r.bus.Need(level, r.script.mentionedAt(level))
		}
		w.paused = &h.paused
		w.subscribe(r.handler(h, fn))
	})
	if r.profile != nil {
		r.profile.charge(r.profile.handler(fn), r.links[len(r.links)-1:])
	}
	return h, nil
}

// handlerValue lets a script keep Starlark off busy traffic until something rare has happened.
type handlerValue struct {
	object
	paused bool
}

var handlerMethods = methods[*handlerValue]{
	"pause": func(h *handlerValue, c call) (starlark.Value, error) {
		h.paused = true
		return starlark.None, c.unpack()
	},
	"resume": func(h *handlerValue, c call) (starlark.Value, error) {
		h.paused = false
		return starlark.None, c.unpack()
	},
}

func (*handlerValue) String() string      { return "<handler>" }
func (*handlerValue) Type() string        { return "handler" }
func (*handlerValue) AttrNames() []string { return handlerMethods.names() }
func (h *handlerValue) Attr(name string) (starlark.Value, error) {
	return handlerMethods.bind(h, name), nil
}

// handler returns what calls fn. It lends fn the event if fn cannot keep it, and otherwise gives it a copy.
func (r *Run) handler(h *handlerValue, fn starlark.Callable) func(*dec.Packet, dec.Truth) {
	borrows := r.script.borrows(fn)
	lent := starlark.Tuple{&r.shared}
	return func(p *dec.Packet, truth dec.Truth) {
		switch {
		case truth != dec.True || h.paused:
		case borrows && r.shared.packet == nil:
			r.shared.packet, r.shared.view = p, r.view(p.Shape)
			r.call(fn, lent, p, "")
			r.shared.packet = nil
		default:
			r.call(fn, starlark.Tuple{r.keep(p)}, p, "")
		}
	}
}

func (r *Run) onFinish(c call) (starlark.Value, error) {
	var fn starlark.Callable
	if err := c.unpack("fn", &fn); err != nil {
		return nil, err
	}
	r.finishers = append(r.finishers, fn)
	return starlark.None, checkArity(fn, 0, "no argument")
}

func (r *Run) stop(c call) (starlark.Value, error) {
	if err := c.unpack(); err != nil {
		return nil, err
	}
	if !r.flowing {
		return nil, errors.New("there is no trace to stop yet: call it from a handler")
	}
	if !r.bus.Stopped() {
		r.notes = append(r.notes, fmt.Sprintf("the script stopped the run at frame %d", r.pump.Packet.Frame.Number))
	}
	r.stopped = true
	r.bus.Stop()
	return starlark.None, nil
}

func (r *Run) now(c call) (starlark.Value, error) {
	if !r.flowing {
		return starlark.MakeInt(0), c.unpack()
	}
	return starlark.MakeInt64(r.bus.Now()), c.unpack()
}

// timerBudget stops timers that set each other without end while no frame arrives.
type timerBudget struct {
	ringing      bool
	frame, spent int
}

func (b *timerBudget) spend(frame int) bool {
	if frame != b.frame {
		b.frame, b.spent = frame, 0
	}
	b.spent++
	return b.spent <= MaxTimersPerFrame
}

type timerValue struct {
	object
	run       *Run
	alarm     event.Alarm
	cancelled bool
}

func (r *Run) timer(c call) (starlark.Value, error) {
	var delay nanoseconds
	var fn starlark.Callable
	if err := c.unpack("delay", &delay, "fn", &fn); err != nil {
		return nil, err
	}
	if err := checkArity(fn, 0, "no argument"); err != nil {
		return nil, err
	}
	if delay < 0 {
		return nil, fmt.Errorf("the delay is negative (%d ns)", delay)
	}
	if r.timers.ringing && !r.timers.spend(r.pump.Packet.Frame.Number) {
		return nil, fmt.Errorf("timers have set %d more timers since the last frame; use a longer delay", MaxTimersPerFrame)
	}
	about := r.current
	if about != nil && !r.timers.ringing {
		about = about.Clone()
	}
	t := &timerValue{run: r}
	t.alarm.Ring = func() {
		r.timers.ringing = true
		r.call(fn, nil, about, "a timer")
		r.timers.ringing = false
	}
	set := func() {
		if !t.cancelled {
			r.bus.Set(&t.alarm, r.bus.After(int64(delay)))
		}
	}
	if r.flowing {
		set()
	} else {
		r.links = append(r.links, set)
	}
	return t, nil
}

var timerMethods = methods[*timerValue]{
	"cancel": func(t *timerValue, c call) (starlark.Value, error) {
		if t.cancelled = true; t.run.flowing {
			t.run.bus.Cancel(&t.alarm)
		}
		return starlark.None, c.unpack()
	},
}

func (*timerValue) String() string      { return "<timer>" }
func (*timerValue) Type() string        { return "timer" }
func (*timerValue) AttrNames() []string { return timerMethods.names() }
func (t *timerValue) Attr(name string) (starlark.Value, error) {
	return timerMethods.bind(t, name), nil
}
