package fields

import "github.com/ibscript/ibscript/internal/dec"

// Binding makes readers for one shape. With no shape, it only checks that the fields exist.
type Binding struct {
	*Finder
	Shape *dec.Shape
}

// Present reports whether the shape has a header.
func (b Binding) Present(header string) dec.Truth {
	if b.Shape == nil {
		return dec.True
	}
	return dec.Find(b.Shape, b.Program.Header(header), 0).Present()
}

// Reader returns nil for a header that the shape lacks.
func (b Binding) Reader(header, name string) *dec.Reader {
	field := b.Field(header, name)
	if b.Shape == nil || b.Present(header) == dec.False {
		return nil
	}
	return dec.Find(b.Shape, b.Program.Header(header), 0).Reader(field)
}

// Word binds a field that has one place in the shape. One that it lacks reads 0, and one that was cut off sets cut.
func (b Binding) Word(header, name string, cut *bool) (w dec.Word) {
	r := b.Reader(header, name)
	if r == nil {
		return w
	}
	w, ok := dec.WordOf(r)
	if !ok && cut != nil && (!r.Fixed || r.State != dec.Absent) {
		*cut = true
	}
	return w
}

// Number reads a field, of which an absent or unknown one is 0.
func Number(r *dec.Reader, p *dec.Packet) uint64 {
	if r == nil {
		return 0
	}
	value, state := r.Num(p)
	if state != dec.Known {
		return 0
	}
	return value
}

// Known reports whether the capture holds a field.
func Known(r *dec.Reader, p *dec.Packet) bool {
	if r == nil {
		return false
	}
	_, state := r.Num(p)
	return state == dec.Known
}
