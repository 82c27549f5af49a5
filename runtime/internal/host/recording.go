package host

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// recordingDecl is what a script says about recording. Under verify it is checked, and has no effect.
type recordingDecl struct {
	setup      record.Setup
	declared   bool
	filters    []filterDecl
	triggers   []func() []match.Progress
	conditions []*match.Progress // of the triggers that have no memory
	undecided  int               // events of which a trigger could not tell
	armed      bool              // the script has a trigger
	recorder   *record.Recorder
	chores     []func() // done between frames, a few times a second
}

type filterDecl struct {
	cond watchArg
	in   bool
}

var defaultSetup = record.Setup{
	Buffer: record.DefaultBuffer, Position: record.DefaultPosition, Before: record.Unset, After: record.Unset, Truncate: record.Unset, Repeat: 1,
}

// amount unpacks a count or a size, which is not negative.
type amount int64

// Unpack implements starlark.Unpacker.
func (a *amount) Unpack(v starlark.Value) error {
	value, err := wholeNumber(v)
	if *a = amount(value); err == nil && (value < 0 || value > 1<<50) {
		return fmt.Errorf("%d is out of range", value)
	}
	return err
}

func (r *Run) recording(c call) (starlark.Value, error) {
	if r.record.declared {
		return nil, errors.New("it may be called only once; was more than one setup given?")
	}
	var mode string
	var repeat starlark.Value
	position := number(record.DefaultPosition)
	var buffer, before, after, truncate amount = record.Unset, record.Unset, record.Unset, record.Unset
	err := c.unpack("mode??", &mode, "buffer??", &buffer, "trigger_position??", &position,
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
	r.record.setup, r.record.declared = s, true
	return starlark.None, nil
}

func filter(in bool) function {
	return func(r *Run, c call) (starlark.Value, error) {
		cond := watchArg{run: r}
		err := c.unpack("cond", &cond)
		r.record.filters = append(r.record.filters, filterDecl{cond, in})
		return starlark.None, err
	}
}

func (r *Run) trigger(c call) (starlark.Value, error) {
	cond := watchArg{run: r}
	switch err := c.unpack("cond?", &cond); {
	case err != nil:
		return nil, err
	case r.flowing && cond.set:
		return nil, errors.New("in a handler it takes no condition, and fires at once")
	case !r.flowing && !cond.set:
		return nil, errors.New("give the condition to wait for")
	case r.flowing:
		pos := r.thread.CallFrame(1).Pos
		r.fire(fmt.Sprintf("the call at %s:%d", pos.Filename(), pos.Line))
		return starlark.None, nil
	}
	r.record.armed = true
	r.links = append(r.links, func() {
		w := r.watch(cond)
		if w == nil || r.record.recorder == nil {
			return
		}
		plain := match.Progress{Kind: match.Condition.String(), Text: cond.String()}
		if w.watcher == nil {
			r.record.conditions = append(r.record.conditions, &plain)
		} else {
			w.watcher.Eager = true
		}
		w.subscribe(func(_ *dec.Packet, truth dec.Truth) {
			switch {
			case truth == dec.Unknown:
				plain.Unknown++
				r.record.undecided++
			case w.watcher != nil && cond.rule == nil && !r.record.recorder.Triggered():
				r.fire(plain.Text + describeMatch(w.watcher))
			default:
				plain.Matches++
				r.fire(plain.Text)
			}
		})
		r.record.triggers = append(r.record.triggers, func() []match.Progress {
			if w.watcher != nil {
				return w.watcher.Progress()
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
	if recorder := r.record.recorder; recorder != nil && recorder.Mode == record.Event {
		recorder.Trigger(what)
	}
}

func (r *Run) mark(c call) (starlark.Value, error) {
	text, err := c.oneString("text")
	if err != nil {
		return nil, err
	}
	if !r.flowing {
		return nil, errors.New("there is no frame to mark yet: call it from a handler")
	}
	r.addMark(judge.PlaceOf(r.pump.Packet), r.interpolate(text, r.current))
	return starlark.None, nil
}

func (r *Run) addMark(at judge.Place, text string) {
	if r.board.Mark(at, text); r.record.recorder != nil {
		r.record.recorder.Mark(text)
	}
}

// linkRecorder puts the filters and the recorder on the bus, ahead of all else.
func (r *Run) linkRecorder() {
	recorder := r.record.recorder
	for _, f := range r.record.filters {
		w := r.watch(f.cond)
		if w != nil && slices.ContainsFunc(w.levels(), func(l *dec.Level) bool { return l != r.bus.Packets }) {
			r.complain(f.cond.text, "a filter decides about packets as they come, so it cannot be about events above them", "")
		} else if w != nil && recorder != nil {
			w.subscribe(recorder.Filter(f.in))
		}
	}
	if recorder == nil {
		return
	}
	// Filters go on from one recording to the next.
	filters := len(r.watchers)
	recorder.Rearm = func() {
		for _, w := range r.watchers[filters:] {
			w.Reset()
		}
	}
	if payload := r.script.env.Payload; payload != "" && recorder.Truncate != record.Unset {
		if e := r.expr(text{value: payload}); e != nil {
			r.bus.Need(nil, e.Headers)
			recorder.Payload = e.Getter()
		}
	}
	recorder.Start(r.bus, r.pump)
}
