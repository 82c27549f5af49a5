// Package eventval shows events and their headers to Starlark.
package eventval

import (
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

// Views remembers, for each shape in one run, where the names that scripts have used lead.
type Views struct {
	// OnUnknown, if set, is called when a script reads a field with an x or a z in it.
	OnUnknown func()

	compiler *vocab.Compiler
	byShape  dec.PerShape[*view]
	shared   Event
}

// NewViews returns the views of a run.
func NewViews(compiler *vocab.Compiler) *Views {
	v := &Views{compiler: compiler}
	v.shared.views = v
	return v
}

// Shared returns the one event that handlers which cannot keep it are given.
func (v *Views) Shared() *Event { return &v.shared }

// Lend makes the shared event stand for a packet, until Reclaim.
func (v *Views) Lend(p *dec.Packet) { v.shared.packet, v.shared.view = p, v.view(p.Shape) }

// Lent reports whether the shared event is in use.
func (v *Views) Lent() bool { return v.shared.packet != nil }

// Reclaim frees the shared event.
func (v *Views) Reclaim() { v.shared.packet = nil }

// view is an event, or one side of it, in the packets of one shape.
type view struct {
	shape   *dec.Shape
	side    dec.Side
	members members
}

// members is a cache of attributes. Scripts use few, and a scan of their names beats a map.
type members struct {
	names []string
	all   []member
}

// member is a field if it has a reader, else a header, else one side of a paired event. With none it is absent.
type member struct {
	reader  *dec.Reader
	count   bool // the reader gives one unsigned int
	plain   bool // and the word stands in for it
	word    dec.Word
	unknown bool // it lies on an x or a z
	header  *headerView
	side    *view
}

func (m *members) find(name string) *member {
	for i, known := range m.names {
		// The first letter spares most names the call that compares them.
		if len(known) == len(name) && known[0] == name[0] && known == name {
			return &m.all[i]
		}
	}
	return nil
}

func (m *members) add(name string, found member) *member {
	m.names, m.all = append(m.names, name), append(m.all, found)
	return &m.all[len(m.all)-1]
}

func (v *Views) view(s *dec.Shape) *view {
	if known := v.byShape.Get(s); known != nil {
		return *known
	}
	made := &view{shape: s}
	v.byShape.Put(s, made)
	return made
}

// Event is an event as a script sees it.
type Event struct {
	starval.Object
	views  *Views
	packet *dec.Packet
	view   *view
	bound  starval.BoundMethods[*Event]
}

// Keep returns an event that owns its bytes.
func (views *Views) Keep(p *dec.Packet) *Event {
	return &Event{views: views, packet: p.Clone(), view: views.view(p.Shape)}
}

// Packet returns what the event holds.
func (e *Event) Packet() *dec.Packet { return e.packet }

// Program returns the decoders that the event was read with.
func (e *Event) Program() *dec.Program { return e.views.compiler.Files.Program }

// IsSide reports whether an attribute of an event is one side of it.
func IsSide(name string) bool { return sides[name] != 0 }

// IsMethod reports whether an attribute of an event is a method.
func IsMethod(name string) bool { return eventMethods[name] != nil }

var sides = map[string]dec.Side{"request": dec.Request, "response": dec.Response}

var eventMethods = starval.Methods[*Event]{
	"matches": (*Event).matches,
	"get":     (*Event).get,
	"format":  (*Event).format,
}

func (e *Event) String() string {
	return fmt.Sprintf("<event at frame %d>", e.packet.Frame.Number)
}

// Type implements starlark.Value.
func (*Event) Type() string { return "event" }

// AttrNames lists the headers that the event holds.
func (e *Event) AttrNames() (names []string) {
	for _, h := range e.Program().Headers() {
		if dec.Find(e.view.shape, h, e.view.side).Present() == dec.True {
			names = append(names, h.Name)
		}
	}
	return eventMethods.Names(names...)
}

// Attr returns a header, a side or a method.
func (e *Event) Attr(name string) (starlark.Value, error) {
	if m := e.view.members.find(name); m != nil {
		return e.value(m), nil
	}
	if eventMethods[name] != nil {
		return e.bound.Get(eventMethods, e, name), nil
	}
	m, err := e.resolve(name)
	if err != nil {
		return nil, err
	}
	return e.value(e.view.members.add(name, m)), nil
}

// resolve finds what the name of a side or a header means in the event's shape.
func (e *Event) resolve(name string) (member, error) {
	var m member
	if side, ok := sides[name]; ok {
		for _, part := range e.view.shape.Parts {
			if part.Side == side {
				m.side = &view{shape: e.view.shape, side: side}
			}
		}
		return m, nil
	}
	h := e.Program().Header(name)
	if h == nil {
		return m, starlark.NoSuchAttrError(fmt.Sprintf("there is no header %q", name))
	}
	place := dec.Find(e.view.shape, h, e.view.side)
	if StandsForBytes(h) {
		m.reader = place.Reader(h.Sole())
	} else if place.Present() == dec.True {
		m.header = e.views.headerView(place)
		m.header.byName = true
	}
	return m, nil
}

// StandsForBytes reports whether scripts see a header, such as the payload, as the bytes of its one field.
func StandsForBytes(h *dec.Header) bool {
	sole := h.Sole()
	return sole != nil && sole.Type.Kind == dec.KindBytes && !h.Extern
}

func (e *Event) value(m *member) starlark.Value {
	switch {
	case m.plain:
		return starlark.MakeUint64(m.word.Load(e.packet))
	case m.unknown:
		e.views.OnUnknown()
	case m.count:
		if n, state := m.reader.Num(e.packet); state == dec.Known {
			return starlark.MakeUint64(n)
		}
	case m.reader != nil:
		return read(m.reader, e.packet)
	case m.header != nil:
		return e.header(m.header)
	case m.side != nil:
		return &Event{views: e.views, packet: e.packet, view: m.side}
	}
	return starlark.None
}

// read returns a field's value, a list if it repeats, or None if it is absent or unknown.
func read(r *dec.Reader, p *dec.Packet) starlark.Value {
	if !r.Repeated {
		return Convert(r.First(p))
	}
	all := r.All(p)
	values := make([]starlark.Value, len(all))
	for i, value := range all {
		values[i] = Convert(value)
	}
	return starlark.NewList(values)
}

// Convert returns one value as a script sees it.
func Convert(v dec.Value) starlark.Value {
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

func (e *Event) matches(c starval.Call) (starlark.Value, error) {
	cond, err := c.OneString("cond")
	if err != nil {
		return nil, err
	}
	matcher, err := e.views.compiler.LateMatcher(cond)
	if err != nil {
		return nil, err
	}
	return [...]starlark.Value{dec.False: starlark.False, dec.True: starlark.True, dec.Unknown: starlark.None}[matcher.Eval(e.packet)], nil
}

func (e *Event) get(c starval.Call) (starlark.Value, error) {
	expr, err := c.OneString("expr")
	if err != nil {
		return nil, err
	}
	getter, err := e.views.compiler.LateGetter(expr)
	if err != nil {
		return nil, err
	}
	return read(getter.For(e.packet.Shape), e.packet), nil
}

func (e *Event) format(c starval.Call) (starlark.Value, error) {
	template, err := c.OneString("template")
	if err != nil {
		return nil, err
	}
	formatter, err := e.views.compiler.LateFormatter(template)
	if err != nil {
		return nil, err
	}
	return starlark.String(formatter.String(e.packet)), nil
}
