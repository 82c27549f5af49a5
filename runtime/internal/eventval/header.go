package eventval

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// headerView is a header in the packets of one shape.
type headerView struct {
	place     dec.Place
	members   members
	instances []*headerView // made on first use
	byName    bool          // it was reached from the event, and not from another header
	list      bool          // it is an array field, which scripts see as a list
	shared    headerValue   // its value in the shared event
}

// headerView returns the view of a place, or nil if no header is known to be there.
func (views *Views) headerView(place dec.Place) *headerView {
	if place.Present() != dec.True {
		return nil
	}
	v := &headerView{place: place}
	v.shared = headerValue{event: &views.shared, view: v}
	return v
}

func (views *Views) instances(v *headerView) []*headerView {
	if v.instances == nil {
		for _, place := range v.place.Instances() {
			v.instances = append(v.instances, views.headerView(place))
		}
	}
	return v.instances
}

// headerValue is a header as a script sees it. Where the header repeats, its
// fields are lists, and indexing it or looping over it gives each instance.
type headerValue struct {
	starval.Object
	event *Event
	view  *headerView
}

func (e *Event) header(v *headerView) starlark.Value {
	switch {
	case v == nil:
		return starlark.None
	case v.list:
		return e.headerList(v)
	case e == v.shared.event:
		return &v.shared
	}
	return &headerValue{event: e, view: v}
}

func (e *Event) headerList(v *headerView) *starlark.List {
	var values []starlark.Value
	for _, instance := range e.views.instances(v) {
		values = append(values, e.header(instance))
	}
	return starlark.NewList(values)
}

func (h *headerValue) Type() string { return h.view.place.Header().Name }

func (h *headerValue) String() string {
	var fields []string
	for _, name := range h.AttrNames() {
		if value, _ := h.Attr(name); value != starlark.None {
			fields = append(fields, fmt.Sprintf("%s = %.200s", name, value.String()))
		}
	}
	return h.Type() + "(" + strings.Join(fields, ", ") + ")"
}

func (h *headerValue) AttrNames() []string { return FieldNames(h.view.place.Header()) }

// FieldNames lists the fields of a header.
func FieldNames(h *dec.Header) []string {
	names := make([]string, len(h.Fields))
	for i, f := range h.Fields {
		names[i] = f.Name
	}
	return names
}

func (h *headerValue) Attr(name string) (starlark.Value, error) {
	v := h.view
	if m := v.members.find(name); m != nil {
		return h.event.value(m), nil
	}
	m, f := member{}, v.place.Header().ByName[name]
	switch {
	case f == nil:
		return nil, nil
	case f.Type.Kind != dec.KindHeader:
		m.reader = v.place.Reader(f)
		t := m.reader.Type()
		m.count = t.Numeric() && !t.Signed && !t.Seconds && !m.reader.Repeated
		if m.count {
			m.word, m.plain = dec.WordOf(m.reader)
		}
		m.unknown = h.event.liesOnUnknown(f, m.reader)
	case f.Type.Array:
		m.header = &headerView{place: v.place.Nested(f), list: true}
	default:
		m.header = h.event.views.headerView(v.place.Nested(f))
	}
	return h.event.value(v.members.add(name, m)), nil
}

// layers lists the instances of a repeated header, or of a tunnelled one from the outermost in.
func (h *headerValue) layers() []*headerView {
	views, v := h.event.views, h.view
	if v.instances == nil && v.byName && !v.place.Header().Extern && !v.place.Repeated() {
		for {
			layer := views.headerView(v.place.Layer(len(v.instances)))
			if layer == nil {
				break
			}
			v.instances = append(v.instances, layer)
		}
	}
	return views.instances(v)
}

func (h *headerValue) Len() int                   { return len(h.layers()) }
func (h *headerValue) Index(i int) starlark.Value { return h.event.header(h.layers()[i]) }

func (h *headerValue) Iterate() starlark.Iterator {
	h.layers()
	return h.event.headerList(h.view).Iterate()
}

// liesOnUnknown reports whether a field has an x or a z in the packets of the event's shape, and someone wants to know.
func (e *Event) liesOnUnknown(f *dec.Field, r *dec.Reader) bool {
	shape := e.view.shape
	return shape.HasUnknown && e.views.OnUnknown != nil && !r.Repeated && r.First(e.packet).State != dec.Known &&
		slices.Contains(shape.UnknownFields(), f.FullName())
}
