package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Value is one result of an expression.
type Value struct {
	State layout.State
	Num   uint64
	// Bytes is borrowed from the packet. When the capture cut it short, State is Unknown.
	Bytes []byte
	Type  *schema.Type
}

// Reader is an expression bound to one shape.
type Reader struct {
	Operand
	// Repeated is set when the expression may have several values.
	Repeated bool

	typ    *schema.Type
	run    func(*layout.Packet) bool
	values []Value
}

// NewReader binds a value of any type.
func NewReader(e *schema.Expr, b Binder) *Reader {
	c := &compiler{Binder: b}
	return c.reader(c.value(e), &e.Type)
}

// ReaderAt binds the field at one place, even where it has no meaning.
func ReaderAt(loc layout.Loc, b ShapeBinder) *Reader {
	c := &compiler{Binder: b}
	e := &schema.Expr{Type: loc.Def.Type, Ref: &schema.Ref{Path: []schema.PathStep{{Field: loc.Def.Field}}}}
	return c.reader(c.loaded(e, b.At(loc)), &e.Type)
}

func (c *compiler) reader(o Operand, t *schema.Type) *Reader {
	r := &Reader{Operand: o, Repeated: len(c.loops) > 0, typ: t}
	// Branches may give one field different widths and enums.
	if def := o.Loc.Def; def != nil && def.Type.Numeric() == t.Numeric() {
		r.typ = &def.Type
	}
	r.run = c.until(func(p *layout.Packet) bool {
		if value := r.First(p); value.State != layout.Absent {
			r.values = append(r.values, value)
		}
		return false
	})
	return r
}

// Type returns the type of the values.
func (r *Reader) Type() *schema.Type { return r.typ }

// First returns the value, or the first of several.
func (r *Reader) First(p *layout.Packet) Value {
	value := Value{Type: r.typ}
	if r.typ.Numeric() {
		value.Num, value.State = r.Num(p)
		return value
	}
	var count int
	value.Bytes, count, value.State = r.Bytes(p)
	if value.State != layout.Known {
		value.Bytes = nil
	} else if len(value.Bytes) < count {
		value.State = layout.Unknown
	}
	return value
}

// All returns every value that is not absent. The slice is reused by the next call.
func (r *Reader) All(p *layout.Packet) []Value {
	r.values = r.values[:0]
	r.run(p)
	return r.values
}
