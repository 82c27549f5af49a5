package show

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Columns says how [Text] lays out [Options.Fields], as tshark's -E does. The zero value gives tabs and no heading.
type Columns struct {
	// Heading adds a row of names, and BOM a byte-order mark before all else.
	Heading, BOM bool
	// Separator stands between fields, and Aggregator between the values of one. They default to a tab and a comma.
	Separator, Aggregator string
	// Quote stands around each field that has a value. Within one it is doubled.
	Quote string
	// Occurrence chooses among the values of a repeated field.
	Occurrence Occurrence
}

// Occurrence is a choice among the values of a repeated field.
type Occurrence int

// The choices.
const (
	All Occurrence = iota
	First
	Last
)

func (c Columns) head(fields []*dec.Expr) (out []byte) {
	if c.BOM {
		out = append(out, "\ufeff"...)
	}
	if !c.Heading {
		return out
	}
	for i, field := range fields {
		if i > 0 {
			out = append(out, cmp.Or(c.Separator, "\t")...)
		}
		out = append(out, dec.Printable(field.String())...)
	}
	return append(out, '\n')
}

// cells returns what prints each field. A format of times applies to the frame's own.
func (s Style) cells(fields []*dec.Expr) (cells []renderer) {
	for _, field := range fields {
		switch name := field.String(); {
		case s.Time != Relative && (name == "frame.time" || name == "frame.epoch"):
			stamp := s.stamper(0)
			cells = append(cells, func(out []byte, p *dec.Packet) []byte { return stamp(out, &p.Frame) })
		case s.Columns.Aggregator != "" || s.Columns.Occurrence != All:
			cells = append(cells, s.Columns.chosenValues(field))
		default:
			cells = append(cells, field.RawFormatter().Append)
		}
	}
	return cells
}

func isUnknown(v dec.Value) bool { return v.State != dec.Known }

func (c Columns) chosenValues(field *dec.Expr) renderer {
	getter, aggregator := field.Getter(), cmp.Or(c.Aggregator, ",")
	return func(out []byte, p *dec.Packet) []byte {
		values := slices.DeleteFunc(getter.All(p), isUnknown)
		switch {
		case len(values) == 0:
		case c.Occurrence == First:
			values = values[:1]
		case c.Occurrence == Last:
			values = values[len(values)-1:]
		}
		for i, value := range values {
			if i > 0 {
				out = append(out, aggregator...)
			}
			out = dec.AppendRaw(out, value)
		}
		return out
	}
}

func (c Columns) quoted(cell renderer) renderer {
	var text []byte
	quote, doubled := []byte(c.Quote), []byte(c.Quote+c.Quote)
	return func(out []byte, p *dec.Packet) []byte {
		text = cell(text[:0], p)
		if len(text) == 0 {
			return out
		}
		out = append(append(out, quote...), bytes.ReplaceAll(text, quote, doubled)...)
		return append(out, quote...)
	}
}

func (c Columns) rows(cells []renderer) renderer {
	if c.Quote != "" {
		for i, cell := range cells {
			cells[i] = c.quoted(cell)
		}
	}
	separator := []byte(cmp.Or(c.Separator, "\t"))
	return func(out []byte, p *dec.Packet) []byte {
		for _, cell := range cells {
			out = append(cell(out, p), separator[0])
			if len(separator) > 1 {
				out = append(out, separator[1:]...)
			}
		}
		return append(out[:len(out)-len(separator)], '\n')
	}
}
