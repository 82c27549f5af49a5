package testrun

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// defaultDamage is the byte that corrupt changes, counted from the end: the last before a 32-bit checksum.
const defaultDamage = -5

// frameNumber unpacks the number of a frame of a trace.
type frameNumber struct {
	of    *Trace
	index int
	set   bool
}

// Unpack implements starlark.Unpacker.
func (n *frameNumber) Unpack(v starlark.Value) error {
	var number int
	if err := starlark.AsInt(v, &number); err != nil {
		return fmt.Errorf("got %s, want a frame number", v.Type())
	}
	if number < 1 || number > n.of.Len() {
		return fmt.Errorf("there is no frame %d: the trace has %s, numbered from 1", number, event.Plural(n.of.Len(), "frame"))
	}
	n.index, n.set = number-1, true
	return nil
}

func (t *Trace) drop(c starval.Call) (starlark.Value, error) {
	if len(c.Args) == 0 || len(c.Kwargs) > 0 {
		return nil, errors.New("give frame numbers, as in drop(3) or drop(3, 4)")
	}
	dropped := map[int]bool{}
	for _, arg := range c.Args {
		numbers := []starlark.Value{arg}
		if list, ok := arg.(starlark.Iterable); ok {
			numbers = slices.Collect(starlark.Elements(list))
		}
		for _, number := range numbers {
			n := frameNumber{of: t}
			if err := n.Unpack(number); err != nil {
				return nil, err
			}
			dropped[n.index] = true
		}
	}
	var kept []hw.Frame
	for i, f := range t.frames {
		if !dropped[i] {
			kept = append(kept, f)
		}
	}
	return t.with(kept), nil
}

func (t *Trace) duplicate(c starval.Call) (starlark.Value, error) {
	n, after := frameNumber{of: t}, frameNumber{of: t}
	if err := c.Unpack("frame", &n, "after?", &after); err != nil {
		return nil, err
	}
	if !after.set {
		after = n
	}
	twin := t.frames[n.index]
	twin.Time, twin.Lost = t.frames[after.index].Time, 0
	return t.with(slices.Insert(slices.Clone(t.frames), after.index+1, twin)), nil
}

func (t *Trace) swap(c starval.Call) (starlark.Value, error) {
	m, n := frameNumber{of: t}, frameNumber{of: t}
	if err := c.Unpack("a", &m, "b?", &n); err != nil {
		return nil, err
	}
	if !n.set {
		if err := n.Unpack(starlark.MakeInt(m.index + 2)); err != nil {
			return nil, err
		}
	}
	frames := slices.Clone(t.frames)
	a, b := &frames[m.index], &frames[n.index]
	*a, *b = *b, *a
	a.Time, b.Time = b.Time, a.Time
	return t.with(frames), nil
}

func (t *Trace) delay(c starval.Call) (starlark.Value, error) {
	n := frameNumber{of: t}
	var by starval.Nanoseconds
	var rest bool
	if err := c.Unpack("frame", &n, "by", &by, "rest?", &rest); err != nil {
		return nil, err
	}
	if by < 0 || by > maxTime || t.frames[n.index].Time+int64(by) < 0 {
		return nil, fmt.Errorf("by: want a time from 0 to %d; edit(frame, time = …) sets any time", int64(maxTime))
	}
	frames := slices.Clone(t.frames)
	frames[n.index].Time += int64(by)
	for i := n.index + 1; i < len(frames); i++ {
		if rest {
			frames[i].Time += int64(by)
		} else if frames[i].Time < frames[i-1].Time {
			frames[i-1], frames[i] = frames[i], frames[i-1]
		} else {
			break
		}
	}
	return t.with(frames), nil
}

func (t *Trace) snap(c starval.Call) (starlark.Value, error) {
	var length int
	only := frameNumber{of: t}
	if err := c.Unpack("length", &length, "frame?", &only); err != nil {
		return nil, err
	}
	if length < 0 {
		return nil, errors.New("length: want the number of bytes to keep")
	}
	frames := slices.Clone(t.frames)
	for i := range frames {
		f := &frames[i]
		if !only.set || i == only.index {
			f.Data = f.Data[:min(length, len(f.Data))]
		}
	}
	return t.with(frames), nil
}

func (t *Trace) edit(c starval.Call) (starlark.Value, error) {
	if len(c.Args) == 0 {
		return nil, errors.New(`give a frame number first, as in edit(3, bth = {"psn": 7})`)
	}
	n, fix := frameNumber{of: t}, true
	if err := n.Unpack(c.Args[0]); err != nil {
		return nil, err
	}
	var kwargs []starlark.Tuple
	for _, pair := range c.Kwargs {
		if pair[0] == starlark.String("fix") {
			fix = bool(pair[1].Truth())
		} else {
			kwargs = append(kwargs, pair)
		}
	}
	given, err := parseChanges(c.Args[1:], kwargs)
	if err != nil {
		return nil, err
	}
	return t.change(n.index, given, fix)
}

func (t *Trace) change(index int, given *changes, fix bool) (*Trace, error) {
	if len(given.settings)+len(given.record) == 0 {
		return nil, errors.New(`name a field to change, as in bth = {"psn": 7}`)
	}
	frames := slices.Clone(t.frames)
	f := &frames[index]
	if len(given.settings) > 0 {
		before := dec.Built{Data: f.Clone().Data, LinkType: uint32(f.LinkType)}
		after, err := t.session.Driver.Env().Program.Edit(before, given.settings, fix)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", index+1, err)
		}
		f.Data, f.Length = after.Data, f.Length+len(after.Data)-len(f.Data)
	}
	if err := given.setRecord(f); err != nil {
		return nil, err
	}
	if given.sets("frame.time") {
		f.Time += t.frames[0].Time
	}
	return t.with(frames), nil
}

// corrupt flips bits of a byte or of a field, and puts nothing right.
func (t *Trace) corrupt(c starval.Call) (starlark.Value, error) {
	n := frameNumber{of: t}
	var at starlark.Value = starlark.MakeInt(defaultDamage)
	mask := uint64(1)
	if err := c.Unpack("frame", &n, "at?", &at, "mask?", &mask); err != nil {
		return nil, err
	}
	if mask == 0 {
		return nil, errors.New("a mask of 0 changes nothing")
	}
	path, value, offset := "frame.data", starlark.Value(starlark.Bytes(t.frames[n.index].Data)), 0
	var err error
	if field, ok := at.(starlark.String); ok {
		path = string(field)
		value, err = t.field(n.index, field)
	} else if starlark.AsInt(at, &offset) != nil {
		err = fmt.Errorf("at: got %s, want an offset or the name of a field", at.Type())
	}
	if err != nil {
		return nil, err
	}
	value, err = flip(value, offset, mask)
	if err != nil {
		return nil, fmt.Errorf("frame %d: %s: %w", n.index+1, path, err)
	}
	given := &changes{}
	err = errors.Join(given.add(path, value, 0), given.add("frame.length", starlark.MakeInt(t.frames[n.index].Length), 0))
	if err != nil {
		return nil, err
	}
	return t.change(n.index, given, false)
}

func (t *Trace) field(index int, name starlark.String) (starlark.Value, error) {
	get, err := t.at(index).Attr("get")
	if err != nil {
		return nil, err
	}
	return starlark.Call(t.session.Driver.Thread(), get, starlark.Tuple{name}, nil)
}

func flip(value starlark.Value, offset int, mask uint64) (starlark.Value, error) {
	switch v := value.(type) {
	case starlark.NoneType:
		return nil, errors.New("the frame lacks this field")
	case starlark.Int:
		return v.Xor(starlark.MakeUint64(mask)), nil
	case starlark.Bytes:
		if offset < -len(v) || offset >= len(v) {
			return nil, fmt.Errorf("there is no offset %d in %s", offset, event.Plural(len(v), "byte"))
		}
		if mask > 0xff {
			return nil, fmt.Errorf("the mask %#x does not fit a byte", mask)
		}
		data := []byte(v)
		data[(offset+len(v))%len(v)] ^= byte(mask)
		return starlark.Bytes(data), nil
	}
	return nil, errors.New("only a number or bytes can be flipped; use edit with fix = False")
}
