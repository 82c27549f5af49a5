// Package recording is the built-ins of a recording setup: its options, filters, triggers, marks and outputs.
// Package record keeps the frames.
package recording

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/record"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Run is a run with what its script says about recording. Under verify that is checked, and has no effect.
type Run struct {
	*pattern.Run
	// Recorder is nil under verify.
	Recorder *record.Recorder
	// Conditions count the matches of the triggers that have no memory.
	Conditions []*match.Progress
	// Undecided counts the events of which a trigger could not tell.
	Undecided int

	setup    *record.Setup // nil until it is declared
	filters  []filterDecl
	triggers []func() []match.Progress
	armed    bool // the script has a trigger
	outputs  outputs
}

// Setup returns the script's options, with the mode that they imply. The error says what makes them useless.
func (r *Run) Setup() (record.Setup, error) {
	s := *cmp.Or(r.setup, &defaultSetup)
	triggers := r.armed || r.Facts.CallsTrigger
	switch {
	case s.Mode == "" && triggers:
		s.Mode = record.Event
	case s.Mode == "":
		s.Mode = record.Snapshot
	case s.Mode == record.Event && !triggers:
		return s, errors.New(`the mode is "event", but the setup has no trigger; add trigger(CONDITION), or use mode "manual"`)
	}
	return s, nil
}

// Progress says how far the parts of each trigger have got.
func (r *Run) Progress() (parts []match.Progress) {
	for _, progress := range r.triggers {
		parts = append(parts, progress()...)
	}
	return parts
}

type filterDecl struct {
	cond pattern.Arg
	in   bool
}

var defaultSetup = record.Setup{
	Buffer: record.DefaultBuffer, Position: record.DefaultPosition, Before: record.Unset, After: record.Unset, Truncate: record.Unset, Repeat: 1,
}

// amount unpacks a count or a size, which is not negative.
type amount int64

// Unpack implements starlark.Unpacker.
func (a *amount) Unpack(v starlark.Value) error {
	value, err := starval.WholeNumber(v)
	*a = amount(value)
	if err == nil && (value < 0 || value > 1<<50) {
		return fmt.Errorf("%d is out of range", value)
	}
	return err
}

// Recording is the built-in recording.
func (r *Run) Recording(c starval.Call) (starlark.Value, error) {
	if r.setup != nil {
		return nil, errors.New("it may be called only once; was more than one setup given?")
	}
	var mode string
	var repeat starlark.Value
	position := starval.Number(record.DefaultPosition)
	var buffer, before, after, truncate amount = record.Unset, record.Unset, record.Unset, record.Unset
	err := c.Unpack("mode??", &mode, "buffer??", &buffer, "trigger_position??", &position,
		"before??", &before, "after??", &after, "truncate??", &truncate, "repeat??", &repeat)
	s := record.Setup{
		Mode: record.Mode(mode), Buffer: int64(buffer), Position: float64(position),
		Before: int(before), After: int(after), Truncate: int(truncate), Repeat: 1,
	}
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]record.Mode{"", record.Snapshot, record.Manual, record.Event}, s.Mode):
		return nil, fmt.Errorf("there is no mode %q; use snapshot, manual or event", mode)
	case position < 0 || position > 100:
		return nil, fmt.Errorf("trigger_position is %v, but must be a percentage from 0 to 100", position)
	case buffer == 0:
		return nil, errors.New("the buffer is empty; give a size such as 16 * MB")
	case buffer == record.Unset && before == record.Unset && after == record.Unset:
		s.Buffer = record.DefaultBuffer
	case buffer == record.Unset:
		s.Buffer = 0
	}
	if repeat == starlark.True {
		s.Repeat = 0
	} else if repeat != nil && repeat != starlark.False && (starlark.AsInt(repeat, &s.Repeat) != nil || s.Repeat < 1) {
		return nil, fmt.Errorf("repeat is %s, but must be a number of recordings, or True for no end", repeat)
	}
	r.setup = &s
	return starlark.None, nil
}

// FilterIn is the built-in filter_in.
func (r *Run) FilterIn(c starval.Call) (starlark.Value, error) { return r.filter(c, true) }

// FilterOut is the built-in filter_out.
func (r *Run) FilterOut(c starval.Call) (starlark.Value, error) { return r.filter(c, false) }

func (r *Run) filter(c starval.Call, in bool) (starlark.Value, error) {
	cond := r.NewArg()
	err := c.Unpack("cond", &cond)
	r.filters = append(r.filters, filterDecl{cond, in})
	return starlark.None, err
}

// Trigger is the built-in trigger.
func (r *Run) Trigger(c starval.Call) (starlark.Value, error) {
	cond := r.NewArg()
	switch err := c.Unpack("cond?", &cond); {
	case err != nil:
		return nil, err
	case r.Flowing && cond.Set:
		return nil, errors.New("in a handler it takes no condition, and fires at once")
	case !r.Flowing && !cond.Set:
		return nil, errors.New("give the condition to wait for")
	case r.Flowing:
		pos := r.Thread.CallFrame(1).Pos
		r.fire(fmt.Sprintf("the call at %s:%d", pos.Filename(), pos.Line))
		return starlark.None, nil
	}
	r.armed = true
	r.Links = append(r.Links, func() {
		w := r.Watch(cond)
		if w == nil || r.Recorder == nil {
			return
		}
		plain := match.Progress{Kind: match.Condition.String(), Text: cond.String()}
		if w.Watcher == nil {
			r.Conditions = append(r.Conditions, &plain)
		} else {
			w.Watcher.Eager = true
		}
		w.Subscribe(func(_ *dec.Packet, truth dec.Truth) {
			switch {
			case truth == dec.Unknown:
				plain.Unknown++
				r.Undecided++
			case w.Watcher != nil && !cond.IsRule() && !r.Recorder.Triggered():
				r.fire(plain.Text + describeMatch(w.Watcher))
			default:
				plain.Matches++
				r.fire(plain.Text)
			}
		})
		r.triggers = append(r.triggers, func() []match.Progress {
			if w.Watcher != nil {
				return w.Watcher.Progress()
			}
			return []match.Progress{plain}
		})
	})
	return starlark.None, nil
}

func describeMatch(w *match.Watcher) string {
	if w.SpansRuns() {
		return ", on " + w.Cause() + ", begun before the recorder was restarted"
	}
	return ", on " + w.Cause()
}

func (r *Run) fire(what string) {
	if recorder := r.Recorder; recorder != nil && recorder.Mode == record.Event {
		recorder.Trigger(what)
	}
}

// Mark is the built-in mark.
func (r *Run) Mark(c starval.Call) (starlark.Value, error) {
	text, err := c.OneString("text")
	if err != nil {
		return nil, err
	}
	if !r.Flowing {
		return nil, errors.New("there is no frame to mark yet: call it from a handler")
	}
	r.addMark(judge.PlaceOf(r.Pump.Packet), r.Interpolate(text, r.Current))
	return starlark.None, nil
}

func (r *Run) addMark(at judge.Place, text string) {
	r.Scoreboard.Mark(at, text)
	if r.Recorder != nil {
		r.Recorder.Mark(text)
	}
}

// Link puts the filters and the recorder on the bus, ahead of all else.
// Payload names the bytes that truncate cuts.
func (r *Run) Link(payload string) {
	recorder := r.Recorder
	for _, f := range r.filters {
		w := r.Watch(f.cond)
		if w != nil && slices.ContainsFunc(w.Levels(), func(l *dec.Level) bool { return l != r.Bus.Packets }) {
			r.Complain(f.cond.Text, "a filter decides about packets as they come, so it cannot be about events above them", "")
		} else if w != nil && recorder != nil {
			w.Subscribe(recorder.Filter(f.in))
		}
	}
	if recorder == nil {
		return
	}
	// Filters go on from one recording to the next.
	filters := len(r.Watchers)
	recorder.Rearm = func() {
		for _, w := range r.Watchers[filters:] {
			w.Reset()
		}
	}
	if payload != "" && recorder.Truncate != record.Unset {
		if e := r.Expr(module.Text{Value: payload}); e != nil {
			r.Bus.Need(nil, e.Headers)
			recorder.Payload = e.Getter()
		}
	}
	recorder.Start(r.Bus, r.Pump)
}
