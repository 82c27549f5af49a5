package host

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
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
func (r *Run) headerView(place dec.Place) *headerView {
	if place.Present() != dec.True {
		return nil
	}
	v := &headerView{place: place}
	v.shared = headerValue{event: &r.shared, view: v}
	return v
}

func (r *Run) instances(v *headerView) []*headerView {
	if v.instances == nil {
		for _, place := range v.place.Instances() {
			v.instances = append(v.instances, r.headerView(place))
		}
	}
	return v.instances
}

// headerValue is a header as a script sees it. Where the header repeats, its
// fields are lists, and indexing it or looping over it gives each instance.
type headerValue struct {
	object
	event *eventValue
	view  *headerView
}

func (e *eventValue) header(v *headerView) starlark.Value {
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

func (e *eventValue) headerList(v *headerView) *starlark.List {
	var values []starlark.Value
	for _, instance := range e.run.instances(v) {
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

func (h *headerValue) AttrNames() []string { return fieldNames(h.view.place.Header()) }

func fieldNames(h *dec.Header) []string {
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
	m, f := member{name: name}, v.place.Header().ByName[name]
	switch {
	case f == nil:
		return nil, nil
	case f.Type.Kind != dec.KindHeader:
		if m.reader = v.place.Reader(f); f.Type.Numeric() && !f.Type.Signed && !m.reader.Repeated {
			m.word, m.plain = dec.WordOf(m.reader)
		}
	case f.Type.Array:
		m.header = &headerView{place: v.place.Nested(f), list: true}
	default:
		m.header = h.event.run.headerView(v.place.Nested(f))
	}
	v.members = append(v.members, m)
	return h.event.value(&m), nil
}

// layers lists the instances of a repeated header, or of a tunnelled one from the outermost in.
func (h *headerValue) layers() []*headerView {
	r, v := h.event.run, h.view
	if v.instances == nil && v.byName && !v.place.Header().Extern && !v.place.Repeated() {
		for {
			layer := r.headerView(v.place.Layer(len(v.instances)))
			if layer == nil {
				break
			}
			v.instances = append(v.instances, layer)
		}
	}
	return r.instances(v)
}

func (h *headerValue) Len() int                   { return len(h.layers()) }
func (h *headerValue) Index(i int) starlark.Value { return h.event.header(h.layers()[i]) }

func (h *headerValue) Iterate() starlark.Iterator {
	h.layers()
	return h.event.headerList(h.view).Iterate()
}
