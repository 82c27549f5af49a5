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
	"github.com/ibscript/ibscript/runtime/internal/host"
)

const (
	defaultGap = 1000
	// maxTime, about 30 years, bounds the times that tests give, so that sums of a few do not overflow.
	maxTime = 1e18
)

// traceValue is a trace in memory. It never changes, so traces share their frames' bytes.
type traceValue struct {
	immutable
	session *session
	frames  []hw.Frame
	origin  int64   // the time of the first frame of the file that it came from
	info    hw.Info // of that file
	damage  error   // why that file breaks off
	events  []starlark.HasAttrs
	edition int // of the declarations that the events were read under
}

// with returns a trace of other frames from the same capture.
func (t *traceValue) with(frames []hw.Frame) *traceValue {
	return &traceValue{session: t.session, frames: frames, origin: t.origin, info: t.info, damage: t.damage}
}

func (*traceValue) Type() string                 { return "trace" }
func (t *traceValue) String() string             { return "<trace of " + event.Plural(t.Len(), "frame") + ">" }
func (t *traceValue) Truth() starlark.Bool       { return t.Len() > 0 }
func (t *traceValue) Len() int                   { return len(t.frames) }
func (t *traceValue) Index(i int) starlark.Value { return t.at(i) }

func (t *traceValue) at(i int) *packetValue {
	return &packetValue{frame: t.frames[i], origin: t.origin, timed: true, decode: func() (starlark.HasAttrs, error) {
		if edition := t.session.driver.Edition(); t.events == nil || t.edition != edition {
			var events []starlark.HasAttrs
			keep := func(_ int, e starlark.HasAttrs) { events = append(events, e) }
			if err := t.session.driver.Events(t.session.ctx, t.source(), "true", keep); err != nil {
				return nil, err
			}
			t.events, t.edition = events, edition
		}
		return t.events[i], nil
	}}
}

func (t *traceValue) Iterate() starlark.Iterator {
	packets := make(starlark.Tuple, t.Len())
	for i := range packets {
		packets[i] = t.at(i)
	}
	return packets.Iterate()
}

func (t *traceValue) Slice(start, end, step int) starlark.Value {
	var frames []hw.Frame
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		frames = append(frames, t.frames[i])
	}
	part := t.with(frames)
	if end < t.Len() {
		part.damage = nil
	}
	return part
}

func (t *traceValue) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	u := other.(*traceValue)
	return equality(op, slices.EqualFunc(t.frames, u.frames, func(a, b hw.Frame) bool {
		return sameBytes(a, b) && a.Time-t.frames[0].Time == b.Time-u.frames[0].Time
	}))
}

// Binary joins a trace with a trace, a packet or a list of them.
func (t *traceValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if op != syntax.PLUS {
		return nil, nil
	}
	if side == starlark.Right {
		return t.session.join(starlark.Tuple{other, t}, defaultGap)
	}
	return t.session.join(starlark.Tuple{t, other}, defaultGap)
}

var traceMethods = map[string]func(*traceValue, call) (starlark.Value, error){
	"drop": (*traceValue).drop, "duplicate": (*traceValue).duplicate, "swap": (*traceValue).swap,
	"delay": (*traceValue).delay, "edit": (*traceValue).edit, "corrupt": (*traceValue).corrupt,
	"snap": (*traceValue).snap, "save": (*traceValue).save, "select": (*traceValue).selectEvents,
	"frame": (*traceValue).frame,
}

func (*traceValue) AttrNames() []string { return slices.Sorted(maps.Keys(traceMethods)) }

func (t *traceValue) Attr(name string) (starlark.Value, error) {
	method := traceMethods[name]
	if method == nil {
		return nil, nil
	}
	return function(func(c call) (starlark.Value, error) { return method(t, c) }).builtin(name), nil
}

func (t *traceValue) frame(c call) (starlark.Value, error) {
	n := frameNumber{of: t}
	if err := c.unpack("number", &n); err != nil {
		return nil, err
	}
	return t.at(n.index), nil
}

func (t *traceValue) selectEvents(c call) (starlark.Value, error) {
	cond := "true"
	var told []event.Declaration
	told, c.kwargs = t.session.driver.TakeKeywords(c.kwargs)
	if err := c.unpack("cond?", &cond); err != nil {
		return nil, err
	}
	var found []starlark.Value
	err := t.session.driver.Events(t.session.ctx, t.source(), cond, func(frame int, e starlark.HasAttrs) {
		p := t.at(frame - 1)
		p.decode = func() (starlark.HasAttrs, error) { return e, nil }
		found = append(found, p)
	}, told...)
	return starlark.NewList(found), err
}

func (s *session) trace(c call) (starlark.Value, error) {
	var packets starlark.Value
	gap := host.Nanoseconds(defaultGap)
	if err := c.unpack("packets", &packets, "gap?", &gap); err != nil {
		return nil, err
	}
	if gap < 0 || gap > maxTime {
		return nil, fmt.Errorf("gap: want a time from 0 to %d", int64(maxTime))
	}
	return s.join(packets, int64(gap))
}

// join makes one trace of packets, traces and lists of them.
func (s *session) join(parts starlark.Value, gap int64) (*traceValue, error) {
	t := &traceValue{session: s}
	if err := t.extend(parts, gap, 0); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.frames, func(f hw.Frame) bool { return f.Time < 0 }) {
		return nil, errors.New("a frame's time would be before 1970 or after 2262")
	}
	return t, nil
}

func (t *traceValue) extend(part starlark.Value, gap int64, depth int) error {
	var last, next int64
	if t.Len() > 0 {
		last = t.frames[t.Len()-1].Time
		next = last + gap
	}
	switch v := part.(type) {
	case *packetValue:
		if t.Len() == 0 {
			t.origin = v.origin
		}
		f := v.frame
		if f.Time += t.origin - v.origin; !v.timed {
			f.Time = next
		}
		t.frames = append(t.frames, f)
	case *traceValue:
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
		for _, item := range host.Items(v) {
			if err := t.extend(item, gap, depth+1); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("got %s, want a packet, a trace or a list of them", part.Type())
	}
	return nil
}
