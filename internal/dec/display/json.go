package display

import (
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// object is a JSON object bound to a shape.
type object []*member

// member is a key with one value or a list of them. A value that prints nothing is absent.
type member struct {
	key    string
	values []Printer
	list   bool
	table  *table      // prints its own keys
	write  valueWriter // for the table
}

// valueWriter appends one value as JSON.
type valueWriter func(out []byte, v expr.Value) []byte

// add makes a list of a key that is given twice.
func (o *object) add(key string, value Printer, list bool) {
	if at := slices.IndexFunc(*o, func(m *member) bool { return m.key == key }); at >= 0 {
		(*o)[at].values, (*o)[at].list = append((*o)[at].values, value), true
		return
	}
	*o = append(*o, &member{key: key, values: []Printer{value}, list: list})
}

func (o *object) print(out []byte, p *layout.Packet) []byte {
	out = append(out, '{')
	for _, m := range *o {
		if m.table != nil {
			out = m.table.appendJSON(out, p, m.write)
			continue
		}
		start := len(out)
		out = appendKey(out, m.key)
		if keyEnd := len(out); !m.list {
			out = append(m.values[0](out, p), ',')
			if len(out) == keyEnd+1 {
				out = out[:start]
			}
			continue
		}
		out = append(out, '[')
		for _, value := range m.values {
			out = append(value(out, p), ',')
		}
		out = append(closeWith(out, ']'), ',')
	}
	return closeWith(out, '}')
}

func appendKey(out []byte, key string) []byte {
	return append(append(append(out, '"'), key...), `":`...)
}

// closeWith ends a list or an object whose items each end in a comma.
func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// addHeader adds a header under its name, and after it those that it carries.
func (o *object) addHeader(b *branch, write valueWriter) {
	if b.table != nil {
		*o = append(*o, &member{table: b.table, write: write})
		return
	}
	fields := &object{}
	o.add(b.head.line.Header.Name, fields.print, b.repeated)
	fields.addMembers(b, o, write)
	for _, carried := range b.carried {
		o.addHeader(carried, write)
	}
}

// addMembers fills o with a header's fields. One that is a header of the same name goes to top, where conditions find it.
func (o *object) addMembers(b *branch, top *object, write valueWriter) {
	for _, m := range b.members {
		if f := m.field; f != nil {
			if named := f.line.Field; named != nil && !f.meaningless && !f.covered && (named.Site == nil || !named.Header.Extern) {
				o.add(named.Name, jsonValues(f.reader, "", write), false)
			}
			continue
		}
		nested, via, into := &object{}, m.head.line.Field, o
		if via.Name == m.head.line.Header.Name && !m.repeated {
			into = top
		}
		into.add(via.Name, nested.print, via.Type.Array)
		nested.addMembers(m, top, write)
	}
}

// JSON binds a whole event. Display rules play no part in it. If typed, values are those of [AppendTypedJSON].
func JSON(sch *schema.Schema, shape *layout.Shape, typed bool) Printer {
	event, write := &object{}, appendJSONValue
	if typed {
		write = AppendTypedJSON
	}
	for _, s := range (treeBinder{shape: shape, everything: true}).sections(sch) {
		into := event
		if s.title != nil {
			into = &object{}
			event.add(s.title.Label, into.print, false)
		}
		for _, b := range s.branches {
			into.addHeader(b, write)
		}
		if s.frames != nil {
			event.add("frames", func(out []byte, p *layout.Packet) []byte {
				return append(appendNumbers(append(out, '['), p.Frames, ","), ']')
			}, false)
		}
	}
	return event.print
}

// JSONValues prints a reader's raw value, or a list if it repeats.
func JSONValues(r *expr.Reader) Printer { return jsonValues(r, "null", appendJSONValue) }

func jsonValues(r *expr.Reader, absent string, write valueWriter) Printer {
	return func(out []byte, p *layout.Packet) []byte {
		if !r.Repeated {
			if v := r.First(p); v.State != layout.Absent {
				return write(out, v)
			}
			return append(out, absent...)
		}
		out = append(out, '[')
		for _, v := range r.All(p) {
			out = append(write(out, v), ',')
		}
		return closeWith(out, ']')
	}
}

func appendJSONValue(out []byte, v expr.Value) []byte {
	switch {
	case v.State != layout.Known:
		return append(out, "null"...)
	case v.Type.Numeric():
		return AppendValue(out, v, schema.Raw)
	case v.Type.Kind == schema.Text:
		return AppendJSONString(out, v.Bytes)
	}
	return append(AppendValue(append(out, '"'), v, schema.Raw), '"')
}

// AppendTypedJSON appends a value as a database would have it: a truth as such, and an enum's value as text.
func AppendTypedJSON(out []byte, v expr.Value) []byte {
	switch {
	case v.State != layout.Known:
	case len(v.Type.Enums) > 0:
		return append(AppendValue(append(out, '"'), v, schema.Natural), '"')
	case v.Type.Kind == schema.Bool:
		return strconv.AppendBool(out, v.Num != 0)
	}
	return appendJSONValue(out, v)
}

// AppendJSONString quotes text. Unlike encoding/json, it escapes every character that could steer a terminal.
func AppendJSONString(out, text []byte) []byte {
	out = append(out, '"')
	for _, r := range string(text) {
		switch {
		case r == '"', r == '\\':
			out = append(out, '\\', byte(r))
		case unicode.IsGraphic(r):
			out = utf8.AppendRune(out, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
