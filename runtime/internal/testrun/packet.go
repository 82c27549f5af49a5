package testrun

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// maxNesting stops a dict that holds itself.
const maxNesting = 32

// Packet is one frame. Its attributes are those of the event that it gives.
type Packet struct {
	starval.Object
	frame  hw.Frame
	origin int64 // what its time counts from
	timed  bool
	slice  *slice // that it was taken from, if any
	decode func() (*eventval.Event, error)
}

// Type implements starlark.Value.
func (*Packet) Type() string { return "packet" }

func (p *Packet) String() string { return fmt.Sprintf("<packet %x>", p.frame.Data) }

// Attr implements starlark.HasAttrs.
func (p *Packet) Attr(name string) (starlark.Value, error) {
	event, err := p.decode()
	if err != nil {
		return nil, err
	}
	return event.Attr(name)
}

// AttrNames implements starlark.HasAttrs.
func (p *Packet) AttrNames() []string {
	event, err := p.decode()
	if err != nil {
		return nil
	}
	return event.AttrNames()
}

// CompareSameType implements starlark.Comparable.
func (p *Packet) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	return equality(op, sameBytes(p.frame, other.(*Packet).frame))
}

func sameBytes(a, b hw.Frame) bool {
	return bytes.Equal(a.Data, b.Data) && a.Length == b.Length && a.LinkType == b.LinkType
}

func equality(op syntax.Token, equal bool) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("packets and traces have no order")
	}
	return equal == (op == syntax.EQL), nil
}

// changes are the arguments of packet and edit.
type changes struct {
	settings []dec.Setting
	record   []dec.Setting // of the frame's record, and not of its bytes
}

// parseChanges reads keywords, and dicts in their place, into settings.
func parseChanges(args starlark.Tuple, kwargs []starlark.Tuple) (*changes, error) {
	c := &changes{}
	for _, arg := range args {
		dict, ok := arg.(*starlark.Dict)
		if !ok {
			return nil, fmt.Errorf(`got %s; name the headers, as in bth = {"psn": 7}`, arg.Type())
		}
		if err := eachEntry(dict, func(key string, value starlark.Value) error { return c.add(key, value, 0) }); err != nil {
			return nil, err
		}
	}
	for _, pair := range kwargs {
		if err := c.add(string(pair[0].(starlark.String)), pair[1], 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *changes) add(path string, value starlark.Value, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("%.40s…: the values nest more than %d deep", path, maxNesting)
	}
	if path == "time" || path == "channel" {
		path = "frame." + path
	}
	setting := dec.Setting{Path: path, Kind: dec.SetNumber}
	switch v := value.(type) {
	case starlark.NoneType:
		return nil
	case *starlark.Dict:
		if v.Len() > 0 || path == "frame" {
			return eachEntry(v, func(key string, value starlark.Value) error { return c.add(path+"."+key, value, depth+1) })
		}
		setting.Kind = dec.SetHeader
	case *starlark.List, starlark.Tuple:
		for i, item := range starval.Items(v) {
			if err := c.add(fmt.Sprintf("%s[%d]", path, i), item, depth+1); err != nil {
				return err
			}
		}
		return nil
	case starlark.Bool:
		if v {
			setting.Number = 1
		}
	case starlark.Int:
		size := v.BigInt()
		setting.Negative = size.Sign() < 0
		if !size.Abs(size).IsUint64() {
			return fmt.Errorf("%s: %s does not fit 64 bits; give bytes", path, v)
		}
		setting.Number = size.Uint64()
	case starlark.String:
		setting.Kind, setting.Text = dec.SetText, string(v)
	case starlark.Bytes:
		setting.Kind, setting.Bytes = dec.SetBytes, []byte(v)
	default:
		var time starval.Nanoseconds
		if path != "frame.time" || time.Unpack(v) != nil {
			return fmt.Errorf("%s: got %s, want an int, a string, bytes, a dict or a list", path, v.Type())
		}
		return c.add(path, starlark.MakeInt64(int64(time)), depth)
	}
	if strings.HasPrefix(path, "frame.") {
		c.record = append(c.record, setting)
	} else {
		c.settings = append(c.settings, setting)
	}
	return nil
}

// sets reports whether a field of the record is given.
func (c *changes) sets(path string) bool {
	for _, setting := range c.record {
		if setting.Path == path {
			return true
		}
	}
	return false
}

// recordFields are the fields of the frame header that a test may set.
var recordFields = map[string]struct {
	kind  dec.SettingKind
	limit uint64
	set   func(*hw.Frame, dec.Setting)
}{
	"frame.time":      {dec.SetNumber, maxTime, func(f *hw.Frame, s dec.Setting) { f.Time = int64(s.Number) }},
	"frame.channel":   {dec.SetNumber, 1<<16 - 1, func(f *hw.Frame, s dec.Setting) { f.Channel = int(s.Number) }},
	"frame.length":    {dec.SetNumber, 1<<31 - 1, func(f *hw.Frame, s dec.Setting) { f.Length = int(s.Number) }},
	"frame.lost":      {dec.SetNumber, 1<<31 - 1, func(f *hw.Frame, s dec.Setting) { f.Lost = int(s.Number) }},
	"frame.link_type": {dec.SetNumber, 1<<31 - 1, func(f *hw.Frame, s dec.Setting) { f.LinkType = hw.LinkType(s.Number) }},
	"frame.errors":    {dec.SetNumber, 1<<16 - 1, func(f *hw.Frame, s dec.Setting) { f.Errors = hw.LinkErrors(s.Number) }},
	"frame.comment":   {dec.SetText, 0, func(f *hw.Frame, s dec.Setting) { f.Comments = []string{s.Text} }},
	"frame.problem":   {dec.SetText, 0, func(f *hw.Frame, s dec.Setting) { f.Malformed = s.Text }},
	"frame.data":      {dec.SetBytes, 0, func(f *hw.Frame, s dec.Setting) { f.Data = s.Bytes }},
}

// setRecord changes what the capture says about a frame.
func (c *changes) setRecord(f *hw.Frame) error {
	if c.sets("frame.data") {
		f.Length = 0
	}
	for _, setting := range c.record {
		field, ok := recordFields[setting.Path]
		switch {
		case !ok:
			return fmt.Errorf("%s cannot be set; frame takes time, channel, data, link_type, length, errors, lost, comment and problem", setting.Path)
		case field.kind == dec.SetNumber && (setting.Kind != field.kind || setting.Negative || setting.Number > field.limit):
			return fmt.Errorf("%s: want an int from 0 to %d", setting.Path, field.limit)
		case setting.Kind != field.kind:
			return fmt.Errorf("%s: want %s", setting.Path, map[dec.SettingKind]string{dec.SetText: "a string", dec.SetBytes: "bytes"}[field.kind])
		}
		field.set(f, setting)
	}
	if c.sets("frame.length") && f.Length < len(f.Data) {
		return fmt.Errorf("frame.length: %d is less than the %d bytes captured; cut the frame with snap", f.Length, len(f.Data))
	}
	*f = f.Clone()
	return nil
}

func (s *Session) packet(c starval.Call) (starlark.Value, error) {
	given, err := parseChanges(c.Args, c.Kwargs)
	if err != nil {
		return nil, err
	}
	p := &Packet{timed: given.sets("frame.time")}
	switch raw := given.sets("frame.data"); {
	case raw && (len(given.settings) > 0 || !given.sets("frame.link_type")):
		return nil, errors.New("frame.data is the whole frame: give it frame.link_type, and no header")
	case !raw:
		env := s.Driver.Env()
		built, err := env.Program.Build(given.settings, env.Prefer...)
		if err != nil {
			return nil, err
		}
		p.frame.Data, p.frame.LinkType = built.Data, hw.LinkType(built.LinkType)
	}
	if err := given.setRecord(&p.frame); err != nil {
		return nil, err
	}
	p.decode = (&Trace{session: s, frames: []hw.Frame{p.frame}}).at(0).decode
	return p, nil
}

// encode is packet without the frame: it gives the bytes of the named headers.
func (s *Session) encode(c starval.Call) (starlark.Value, error) {
	given, err := parseChanges(c.Args, c.Kwargs)
	if err != nil {
		return nil, err
	}
	if len(given.record) > 0 {
		return nil, fmt.Errorf("%s belongs to a frame; give it to packet", given.record[0].Path)
	}
	data, err := s.Driver.Env().Program.Encode(given.settings)
	return starlark.Bytes(data), err
}

// Shown returns the event by which the packet is displayed. One from a slice has its place in the whole trace.
func (p *Packet) Shown() (*dec.Packet, *dec.Program, error) {
	event, err := p.decode()
	if err != nil {
		return nil, nil, err
	}
	if p.slice == nil {
		return event.Packet(), event.Program(), nil
	}
	own := event.Packet()
	inWhole := func(number int) int { return p.slice.indexes[number-1] + 1 }
	whole, program, err := p.slice.whole.at(inWhole(own.Frame.Number) - 1).Shown()
	if err != nil || len(own.Frames) == 0 {
		return whole, program, err
	}
	// An event above the packet is the slice's own, so only its numbers and its time change.
	own = own.Clone()
	own.Frame.Number, own.Frame.Time = whole.Frame.Number, whole.Frame.Time
	for i, number := range own.Frames {
		own.Frames[i] = inWhole(number)
	}
	return own, event.Program(), nil
}
