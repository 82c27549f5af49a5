package display

import (
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/lang/internal/expr"
	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

const (
	cutOff = "(cut off)"
	// shownElements is how much of a long array a person is shown.
	shownElements = 64
)

// field is one definition of a field, bound to a shape.
type field struct {
	style
	line        Line
	def         *schema.Def
	reader      *expr.Reader
	slot        int32 // of its offsets, or None if it is not on the wire
	meaningless bool  // blank, or masked out
	covered     bool  // a header is laid over it
}

func newField(h *schema.Header, def *schema.Def, reader *expr.Reader, b expr.ShapeBinder) *field {
	f := &field{line: Line{Kind: ReservedLine, Label: "reserved", Color: "yellow", Header: h}, def: def, reader: reader, slot: layout.None}
	if named := def.Field; named != nil {
		f.line = Line{Kind: FieldLine, Label: named.Name, Doc: named.Doc, Header: h, Field: named}
		f.add(named.Rules, b)
	}
	if def.Doc != "" {
		f.line.Doc = def.Doc
	}
	return f
}

func (f *field) hidden(p *layout.Packet) bool {
	if rule := f.visibility.For(p); rule != nil && !f.meaningless {
		return rule.Effect == schema.Hide
	}
	return f.meaningless || f.covered
}

func (f *field) list(g *Page, p *layout.Packet, depth int, everything bool) {
	if !everything && f.hidden(p) {
		return
	}
	line := f.line
	line.Depth, line.Value = depth, f.reader.First(p)
	if line.Value.State == layout.Absent && f.slot == layout.None || line.Kind == ReservedLine && !f.anyBitSet(p, line.Value) {
		return
	}
	f.decorate(&line, p)
	f.locate(&line, p)
	var text []byte
	switch {
	case !f.reader.Repeated:
		text = f.appendValue(g.text, p, &line)
	case f.folding.gives(schema.Expand, p) && line.Value.State != layout.Absent:
		f.listElements(g, p, line)
		return
	default:
		text = f.appendElements(g.text, p, line, everything)
	}
	if f.meaningless {
		line.Color, text = "gray", append(text, " (no meaning here)"...)
	}
	g.add(&line, text)
}

func (f *field) anyBitSet(p *layout.Packet, first expr.Value) bool {
	set := func(v expr.Value) bool {
		return v.State == layout.Known && v.Num != 0 || slices.ContainsFunc(v.Bytes, func(b byte) bool { return b != 0 })
	}
	if f.reader.Repeated {
		return slices.ContainsFunc(f.reader.All(p), set)
	}
	return set(first)
}

func (f *field) locate(line *Line, p *layout.Packet) {
	switch {
	case f.slot == layout.None:
	case f.def.Step.Kind == schema.Run:
		line.Bit, line.Bits = 8*int(p.Pos[f.slot])+f.def.Offset, f.def.Type.Bits
	default:
		line.Bit, line.Bits = 8*int(p.Pos[f.slot]), int(p.Pos[f.slot+2])*f.def.Type.Unit()
	}
}

func (f *field) listElements(g *Page, p *layout.Packet, array Line) {
	for i, value := range f.reader.All(p) {
		line := array
		line.Label, line.Value = array.Label+"["+strconv.Itoa(i)+"]", value
		if f.slot != layout.None {
			line.Bit, line.Bits = array.Bit+i*f.def.Type.Bits, f.def.Type.Bits
		}
		g.add(&line, f.appendValue(g.text, p, &line))
	}
}

func (f *field) appendElements(out []byte, p *layout.Packet, line Line, everything bool) []byte {
	values, limit := f.reader.All(p), shownElements
	count := len(values)
	if f.slot != layout.None {
		count = line.Bits / f.def.Type.Bits
	}
	switch {
	case len(values) == 0:
		return append(out, "(empty)"...)
	case everything:
		limit = len(values)
	case f.folding.gives(schema.Collapse, p):
		return append(strconv.AppendInt(out, int64(count), 10), " elements"...)
	}
	for i, value := range values {
		if i == limit {
			return append(strconv.AppendInt(append(out, "… ("...), int64(count), 10), " elements)"...)
		}
		if i > 0 {
			out = append(out, ", "...)
		}
		line.Value, line.Bits = value, 0
		out = f.appendValue(out, p, &line)
	}
	return out
}

// appendValue appends a line's value with its enum name and its unit.
func (f *field) appendValue(out []byte, p *layout.Packet, line *Line) []byte {
	v, format := line.Value, schema.Natural
	if rule := f.format.For(p); rule != nil {
		format = rule.Format
	} else if line.Kind == ReservedLine && v.Type.Numeric() {
		format = schema.Hex
	}
	switch {
	case v.State != layout.Known:
		return f.appendUnknown(out, line)
	case v.Type.Numeric():
		out = appendNamed(out, v, format)
	case len(v.Bytes) == 0:
		return append(out, "(empty)"...)
	case v.Type.Kind == schema.Bytes && f.folding.gives(schema.Collapse, p):
		return append(strconv.AppendInt(out, int64(len(v.Bytes)), 10), " bytes"...)
	case v.Type.Kind == schema.Bytes && format == schema.Natural && f.folding.gives(schema.Expand, p):
		out = AppendValue(out, v, schema.Hex)
	default:
		out = AppendValue(out, v, format)
	}
	if rule := f.unit.For(p); rule != nil && rule.Text != "" {
		out = append(append(out, ' '), rule.Text...)
	}
	return out
}

// appendNamed appends "NAME (number)", or only the number if it has no name.
func appendNamed(out []byte, v expr.Value, format schema.Format) []byte {
	out, named := AppendName(out, v.Num, v.Type)
	if !named {
		return AppendValue(out, v, format)
	}
	if format == schema.Natural {
		format = schema.Dec
	}
	return append(AppendValue(append(out, " ("...), v, format), ')')
}

func (f *field) appendUnknown(out []byte, line *Line) []byte {
	have := line.Value.Bytes
	switch {
	case f.slot == layout.None:
		return AppendValue(out, line.Value, schema.Natural)
	case len(have) == 0:
		return append(out, cutOff...)
	}
	out = append(hex.AppendEncode(out, have[:min(len(have), shownBytes)]), "… ("...)
	return append(appendCaptured(out, len(have), line.Bits/8), ')')
}
