package testrun

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

const (
	defaultGap = 1000
	// maxTime, about 30 years, bounds the times that tests give, so that sums of a few do not overflow.
	maxTime = 1e18
)

// Trace is a trace in memory. It never changes, so traces share their frames' bytes.
type Trace struct {
	starval.Object
	session *Session
	frames  []hw.Frame
	origin  int64   // the time of the first frame of the file that it came from
	info    hw.Info // of that file
	damage  error   // why that file breaks off
	events  []*eventval.Event
	edition int // of the declarations that the events were read under
	slice   *slice
}

// slice says where the frames of t[i:j] lie in the trace that it was cut from, which is no slice itself.
type slice struct {
	whole   *Trace
	indexes []int
}

// with returns a trace of other frames from the same capture.
func (t *Trace) with(frames []hw.Frame) *Trace {
	info := t.info
	info.Files = nil // an edit changes the numbers
	return &Trace{session: t.session, frames: frames, origin: t.origin, info: info, damage: t.damage}
}

// Type implements starlark.Value.
func (*Trace) Type() string     { return "trace" }
func (t *Trace) String() string { return "<trace of " + event.Plural(t.Len(), "frame") + ">" }

// Truth implements starlark.Value.
func (t *Trace) Truth() starlark.Bool { return t.Len() > 0 }

// Len implements starlark.Indexable.
func (t *Trace) Len() int { return len(t.frames) }

// Index implements starlark.Indexable.
func (t *Trace) Index(i int) starlark.Value { return t.at(i) }

func (t *Trace) at(i int) *Packet {
	return &Packet{frame: t.frames[i], origin: t.origin, timed: true, slice: t.slice, decode: func() (*eventval.Event, error) {
		if edition := t.session.Driver.Edition(); t.events == nil || t.edition != edition {
			var events []*eventval.Event
			keep := func(_ int, e *eventval.Event) { events = append(events, e) }
			if err := t.session.Driver.Events(t.session.Context, t.source(), "true", keep); err != nil {
				return nil, err
			}
			t.events, t.edition = events, edition
		}
		return t.events[i], nil
	}}
}

// Iterate implements starlark.Iterable.
func (t *Trace) Iterate() starlark.Iterator {
	packets := make(starlark.Tuple, t.Len())
	for i := range packets {
		packets[i] = t.at(i)
	}
	return packets.Iterate()
}

// Slice implements starlark.Sliceable.
func (t *Trace) Slice(start, end, step int) starlark.Value {
	var frames []hw.Frame
	cut := &slice{whole: t}
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		frames = append(frames, t.frames[i])
		cut.indexes = append(cut.indexes, i)
	}
	if outer := t.slice; outer != nil {
		cut.whole = outer.whole
		for i, index := range cut.indexes {
			cut.indexes[i] = outer.indexes[index]
		}
	}
	part := t.with(frames)
	part.slice = cut
	if end < t.Len() {
		part.damage = nil
	}
	return part
}

// CompareSameType implements starlark.Comparable.
func (t *Trace) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	u := other.(*Trace)
	return equality(op, slices.EqualFunc(t.frames, u.frames, func(a, b hw.Frame) bool {
		return sameBytes(a, b) && a.Time-t.frames[0].Time == b.Time-u.frames[0].Time
	}))
}

// Binary joins a trace with a trace, a packet or a list of them.
func (t *Trace) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if op != syntax.PLUS {
		return nil, nil
	}
	if side == starlark.Right {
		return t.session.join(starlark.Tuple{other, t}, defaultGap)
	}
	return t.session.join(starlark.Tuple{t, other}, defaultGap)
}

var traceMethods = map[string]func(*Trace, starval.Call) (starlark.Value, error){
	"drop": (*Trace).drop, "duplicate": (*Trace).duplicate, "swap": (*Trace).swap,
	"delay": (*Trace).delay, "edit": (*Trace).edit, "corrupt": (*Trace).corrupt,
	"snap": (*Trace).snap, "save": (*Trace).save, "select": (*Trace).Select,
	"frame": (*Trace).Frame,
}

// AttrNames implements starlark.HasAttrs.
func (*Trace) AttrNames() []string { return slices.Sorted(maps.Keys(traceMethods)) }

// Attr implements starlark.HasAttrs.
func (t *Trace) Attr(name string) (starlark.Value, error) {
	method := traceMethods[name]
	if method == nil {
		return nil, nil
	}
	return Function(func(c starval.Call) (starlark.Value, error) { return method(t, c) }).Builtin(name), nil
}

// Frame returns the packet of a number.
func (t *Trace) Frame(c starval.Call) (starlark.Value, error) {
	n := frameNumber{of: t}
	if err := c.Unpack("number", &n); err != nil {
		return nil, err
	}
	return t.at(n.index), nil
}

// Select returns the events that meet a condition.
func (t *Trace) Select(c starval.Call) (starlark.Value, error) {
	cond := "true"
	var declared []event.Declaration
	declared, c.Kwargs = t.session.Driver.TakeKeywords(c.Kwargs)
	if err := c.Unpack("cond?", &cond); err != nil {
		return nil, err
	}
	var found []starlark.Value
	err := t.session.Driver.Events(t.session.Context, t.source(), cond, func(frame int, e *eventval.Event) {
		p := t.at(frame - 1)
		p.decode = func() (*eventval.Event, error) { return e, nil }
		found = append(found, p)
	}, declared...)
	return starlark.NewList(found), err
}

func (s *Session) trace(c starval.Call) (starlark.Value, error) {
	var packets starlark.Value
	gap := starval.Nanoseconds(defaultGap)
	if err := c.Unpack("packets", &packets, "gap?", &gap); err != nil {
		return nil, err
	}
	if gap < 0 || gap > maxTime {
		return nil, fmt.Errorf("gap: want a time from 0 to %d", int64(maxTime))
	}
	return s.join(packets, int64(gap))
}

// join makes one trace of packets, traces and lists of them.
func (s *Session) join(parts starlark.Value, gap int64) (*Trace, error) {
	t := &Trace{session: s}
	if err := t.extend(parts, gap, 0); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.frames, func(f hw.Frame) bool { return f.Time < 0 }) {
		return nil, errors.New("a frame's time would be before 1970 or after 2262")
	}
	return t, nil
}

func (t *Trace) extend(part starlark.Value, gap int64, depth int) error {
	var last, next int64
	if t.Len() > 0 {
		last = t.frames[t.Len()-1].Time
		next = last + gap
	}
	switch v := part.(type) {
	case *Packet:
		if t.Len() == 0 {
			t.origin = v.origin
		}
		f := v.frame
		f.Time += t.origin - v.origin
		if !v.timed {
			f.Time = next
		}
		t.frames = append(t.frames, f)
	case *Trace:
		var shift int64
		if t.Len() == 0 {
			t.origin, t.info = v.origin, v.info
		} else if v.Len() > 0 && (v.origin != t.origin || v.frames[0].Time < max(last, 1)) {
			shift = next - v.frames[0].Time
		}
		for _, f := range v.frames {
			f.Time += shift
			t.frames = append(t.frames, f)
		}
		t.damage = v.damage
	case *starlark.List, starlark.Tuple:
		if depth > maxNesting {
			return fmt.Errorf("the lists nest more than %d deep", maxNesting)
		}
		for _, item := range starval.Items(v) {
			if err := t.extend(item, gap, depth+1); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("got %s, want a packet, a trace or a list of them", part.Type())
	}
	return nil
}

// Damage says why the trace's file breaks off, if it does.
func (t *Trace) Damage() error { return t.damage }

// Redecode has the frames decoded afresh when they are next read.
func (t *Trace) Redecode() {
	t.events = nil
	if t.slice != nil {
		t.slice.whole.Redecode()
	}
}

// Count counts the events that meet a condition.
func (t *Trace) Count(args starval.Call) (starlark.Value, error) {
	cond, count := "true", 0
	if err := args.Unpack("cond?", &cond); err != nil {
		return nil, err
	}
	err := t.session.Driver.Events(t.session.Context, t.source(), cond, func(int, *eventval.Event) { count++ })
	return starlark.MakeInt(count), err
}
