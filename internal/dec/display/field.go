package display

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

const (
	cutOff = "(cut off)"
	// shownElements is how much of a long array a person is shown.
	shownElements = 64
)

// field is one definition of a field, bound to a shape.
type field struct {
	// What most packets touch comes first, to share cache lines.
	reusable bool         // only the value can differ from the packet before
	slot     int32        // of its offsets, or None if it is not on the wire
	offset   int          // in bits, from its slot
	number   expr.NumFunc // nil unless it is one number
	line     Line

	style
	def         *schema.Def
	reader      *expr.Reader
	meaningless bool // blank, or masked out
	captured    bool
	covered     bool   // a header is laid over it
	shown       []byte // the bytes that the line's text stands for
	elements    []Line
}

func newField(h *schema.Header, def *schema.Def, b expr.ShapeBinder) *field {
	f := &field{line: Line{Kind: ReservedLine, Header: h}, def: def, slot: layout.None}
	f.plainLabel, f.plainColor = "reserved", "yellow"
	if named := def.Field; named != nil {
		f.line = Line{Kind: FieldLine, Doc: named.Doc, Header: h, Field: named}
		f.plainLabel, f.plainColor = named.Name, ""
		f.add(named.Rules, b)
	}
	if def.Doc != "" {
		f.line.Doc = def.Doc
	}
	return f
}

func (f *field) setReader(reader *expr.Reader) {
	f.reader = reader
	if f.def.Type.Numeric() && !reader.Repeated {
		f.number = reader.Num
	}
}

func (f *field) hidden(p *layout.Packet) bool {
	if rule := f.visibility.For(p); rule != nil && !f.meaningless {
		return rule.Effect == schema.Hide
	}
	return f.meaningless || f.covered
}

// alwaysHidden needs no packet, since rules without a condition do not look at one.
func (f *field) alwaysHidden() bool { return f.meaningless || !f.conditional && f.hidden(nil) }

func (f *field) list(g *Page, p *layout.Packet, depth int, everything bool) {
	line := &f.line
	line.Depth = g.margin + depth
	same := false
	if f.reusable && f.number != nil {
		n, state := f.number(p)
		same = state == layout.Known
		if same && n != line.Value.Num {
			line.Value.Num = n
			line.Text = f.appendValue(line.Text[:0], p, line)
		}
	} else if f.reusable {
		data, count, state := f.reader.Bytes(p)
		line.Value.Bytes, same = data, state == layout.Known && count == len(data) && bytes.Equal(data, f.shown)
	}
	if !same {
		f.listAfresh(g, p, everything)
		return
	}
	if f.slot != layout.None {
		line.Bit = 8*int(p.Pos[f.slot]) + f.offset
	}
	g.add(line)
}

func (f *field) listAfresh(g *Page, p *layout.Packet, everything bool) {
	line := &f.line
	f.reusable = false
	if !everything && f.hidden(p) || line.Kind == ReservedLine && !f.anyBitSet(p) {
		return
	}
	line.Value = f.reader.First(p)
	if line.Value.State == layout.Absent && f.slot == layout.None {
		return
	}
	f.decorate(line, p)
	f.locate(line, p)
	switch {
	case !f.reader.Repeated:
		line.Text = f.appendValue(line.Text[:0], p, line)
		f.reusable = line.Kind == FieldLine && !f.conditional && !f.meaningless && line.Value.State == layout.Known && len(line.Value.Bytes) <= shownBytes
		if f.reusable {
			f.shown = append(f.shown[:0], line.Value.Bytes...)
		}
	case f.folding.gives(schema.Expand, p) && line.Value.State != layout.Absent:
		f.listElements(g, p)
		return
	default:
		line.Text = f.appendElements(line.Text[:0], p, *line, everything)
	}
	if f.meaningless {
		line.Color, line.Text = "gray", append(line.Text, " (no meaning here)"...)
	}
	g.add(line)
}

func (f *field) anyBitSet(p *layout.Packet) bool {
	if f.number != nil {
		n, state := f.number(p)
		return state == layout.Known && n != 0
	}
	return slices.ContainsFunc(f.reader.All(p), func(v expr.Value) bool {
		return v.State == layout.Known && v.Num != 0 || slices.ContainsFunc(v.Bytes, func(b byte) bool { return b != 0 })
	})
}

func (f *field) locate(line *Line, p *layout.Packet) {
	switch {
	case f.slot == layout.None:
	case f.def.Step.Kind == schema.Run:
		line.Bit, line.Bits = 8*int(p.Pos[f.slot])+f.offset, f.def.Type.Bits
	default:
		line.Bit, line.Bits = 8*int(p.Pos[f.slot]), int(p.Pos[f.slot+2])*f.def.Type.Unit()
	}
}

func (f *field) listElements(g *Page, p *layout.Packet) {
	values := f.reader.All(p)
	f.elements = slices.Grow(f.elements[:0], len(values))[:len(values)]
	for i, value := range values {
		line := &f.elements[i]
		text := line.Text[:0]
		*line = f.line
		line.Label, line.Value = line.Label+"["+strconv.Itoa(i)+"]", value
		if f.slot != layout.None {
			line.Bit, line.Bits = line.Bit+i*f.def.Type.Bits, f.def.Type.Bits
		}
		line.Text = f.appendValue(text, p, line)
		g.add(line)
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
	v, format := &line.Value, f.formatFor(p)
	switch {
	case v.State != layout.Known:
		return f.appendUnknown(out, line)
	case v.Type.Numeric():
		out = appendNamed(out, v.Num, v.Type, format)
	case len(v.Bytes) == 0:
		return append(out, "(empty)"...)
	case v.Type.Kind == schema.Bytes && f.folding.gives(schema.Collapse, p):
		return append(strconv.AppendInt(out, int64(len(v.Bytes)), 10), " bytes"...)
	case v.Type.Kind == schema.Bytes && format == schema.Natural && f.folding.gives(schema.Expand, p):
		out = AppendValue(out, *v, schema.Hex)
	default:
		out = AppendValue(out, *v, format)
	}
	return f.appendUnit(out, p)
}

func (f *field) formatFor(p *layout.Packet) schema.Format {
	if rule := f.format.For(p); rule != nil {
		return rule.Format
	}
	if f.line.Kind == ReservedLine && f.def.Type.Numeric() {
		return schema.Hex
	}
	return schema.Natural
}

func (f *field) appendUnit(out []byte, p *layout.Packet) []byte {
	if rule := f.unit.For(p); rule != nil && rule.Text != "" {
		out = append(append(out, ' '), rule.Text...)
	}
	return out
}

// appendNamed appends "NAME (number)", or only the number if it has no name.
func appendNamed(out []byte, n uint64, t *schema.Type, format schema.Format) []byte {
	out, named := AppendName(out, n, t)
	if !named {
		return appendNumber(out, n, t, format)
	}
	if format == schema.Natural {
		format = schema.Dec
	}
	return append(appendNumber(append(out, " ("...), n, t, format), ')')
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
