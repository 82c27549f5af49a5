package host

import (
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// views remembers, for each shape, where the names that scripts have used lead.
type views struct {
	byShape dec.PerShape[*view]
	shared  eventValue // lent to handlers that cannot keep it
}

// view is an event, or one side of it, in the packets of one shape.
type view struct {
	shape   *dec.Shape
	side    dec.Side
	members members
}

// members is a cache of attributes. Scripts use few, and a scan of interned names beats a map.
type members []member

// member is a field if it has a reader, else a header, else one side of a paired event. With none it is absent.
type member struct {
	name   string
	reader *dec.Reader
	word   dec.Word // stands in for the reader, if plain
	plain  bool
	header *headerView
	side   *view
}

func (m members) find(name string) *member {
	for i := range m {
		if m[i].name == name {
			return &m[i]
		}
	}
	return nil
}

func (v *views) view(s *dec.Shape) *view {
	if known := v.byShape.Get(s); known != nil {
		return *known
	}
	made := &view{shape: s}
	v.byShape.Put(s, made)
	return made
}

// eventValue is an event as a script sees it.
type eventValue struct {
	object
	run    *Run
	packet *dec.Packet
	view   *view
	bound  boundMethods[*eventValue]
}

// keep returns an event that owns its bytes.
func (r *Run) keep(p *dec.Packet) *eventValue {
	return &eventValue{run: r, packet: p.Clone(), view: r.view(p.Shape)}
}

var sides = map[string]dec.Side{"request": dec.Request, "response": dec.Response}

var eventMethods = methods[*eventValue]{
	"matches": (*eventValue).matches,
	"get":     (*eventValue).get,
	"format":  (*eventValue).format,
}

func (e *eventValue) String() string {
	return fmt.Sprintf("<event at frame %d>", e.packet.Frame.Number)
}
func (*eventValue) Type() string { return "event" }

// AttrNames lists the headers that the event holds.
func (e *eventValue) AttrNames() (names []string) {
	for _, h := range e.run.script.Program.Headers() {
		if dec.Find(e.view.shape, h, e.view.side).Present() == dec.True {
			names = append(names, h.Name)
		}
	}
	return eventMethods.names(names...)
}

func (e *eventValue) Attr(name string) (starlark.Value, error) {
	if m := e.view.members.find(name); m != nil {
		return e.value(m), nil
	}
	if eventMethods[name] != nil {
		return e.bound.get(eventMethods, e, name), nil
	}
	m := member{name: name}
	if side, ok := sides[name]; ok {
		for _, part := range e.view.shape.Parts {
			if part.Side == side {
				m.side = &view{shape: e.view.shape, side: side}
			}
		}
	} else if h := e.run.script.Program.Header(name); h == nil {
		return nil, starlark.NoSuchAttrError(fmt.Sprintf("there is no header %q", name))
	} else if place := dec.Find(e.view.shape, h, e.view.side); standsForBytes(h) {
		m.reader = place.Reader(h.Sole())
	} else if m.header = e.run.headerView(place); m.header != nil {
		m.header.byName = true
	}
	e.view.members = append(e.view.members, m)
	return e.value(&m), nil
}

// standsForBytes reports whether scripts see a header, such as the payload, as the bytes of its one field.
func standsForBytes(h *dec.Header) bool {
	sole := h.Sole()
	return sole != nil && sole.Type.Kind == dec.KindBytes && !h.Extern
}

func (e *eventValue) value(m *member) starlark.Value {
	switch {
	case m.plain:
		return starlark.MakeUint64(m.word.Load(e.packet))
	case m.reader != nil:
		return read(m.reader, e.packet)
	case m.header != nil:
		return e.header(m.header)
	case m.side != nil:
		return &eventValue{run: e.run, packet: e.packet, view: m.side}
	}
	return starlark.None
}

// read returns a field's value, a list if it repeats, or None if it is absent or unknown.
func read(r *dec.Reader, p *dec.Packet) starlark.Value {
	if !r.Repeated {
		return convert(r.First(p))
	}
	all := r.All(p)
	values := make([]starlark.Value, len(all))
	for i, value := range all {
		values[i] = convert(value)
	}
	return starlark.NewList(values)
}

func convert(v dec.Value) starlark.Value {
	switch {
	case v.State != dec.Known:
		return starlark.None
	case v.Type.Seconds:
		return starlark.Float(time.Duration(v.Num).Seconds())
	case v.Type.Signed:
		return starlark.MakeInt64(int64(v.Num))
	case v.Type.Numeric():
		return starlark.MakeUint64(v.Num)
	case v.Type.Kind == dec.KindBytes:
		return starlark.Bytes(v.Bytes)
	case v.Type.Kind == dec.KindText:
		return starlark.String(v.Bytes)
	}
	return starlark.String(dec.FormatRaw(v))
}

// oneString returns the only argument of a call.
func (c call) oneString(name string) (value string, err error) {
	if len(c.args) == 1 && len(c.kwargs) == 0 {
		if s, ok := c.args[0].(starlark.String); ok {
			return string(s), nil
		}
	}
	var unpacked string
	err = c.unpack(name, &unpacked)
	return unpacked, err
}

func (e *eventValue) matches(c call) (starlark.Value, error) {
	cond, err := c.oneString("cond")
	if err != nil {
		return nil, err
	}
	matcher, err := e.run.lateMatcher(cond)
	if err != nil {
		return nil, err
	}
	return [...]starlark.Value{dec.False: starlark.False, dec.True: starlark.True, dec.Unknown: starlark.None}[matcher.Eval(e.packet)], nil
}

func (e *eventValue) get(c call) (starlark.Value, error) {
	expr, err := c.oneString("expr")
	if err != nil {
		return nil, err
	}
	getter, err := e.run.lateGetter(expr)
	if err != nil {
		return nil, err
	}
	return read(getter.For(e.packet.Shape), e.packet), nil
}

func (e *eventValue) format(c call) (starlark.Value, error) {
	template, err := c.oneString("template")
	if err != nil {
		return nil, err
	}
	formatter, err := e.run.lateFormatter(template)
	if err != nil {
		return nil, err
	}
	return starlark.String(formatter.String(e.packet)), nil
}
