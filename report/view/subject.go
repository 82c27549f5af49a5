package view

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// A subject is what a menu needs to know of a field or a header.
type subject struct {
	// Name and Value are spelt as in a condition. Value is empty for a header, and for what a condition cannot spell.
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
	// Outer stands for Name in a condition if the header comes again further in, as under a tunnel: ip[0].src.
	Outer string `json:"outer,omitempty"`
	// Side is "response." if a condition needs that before the name.
	Side string `json:"side,omitempty"`
	// Form is "kind" for a value that has a name, "number" for another number, "bytes" or "header". It may be empty.
	Form string `json:"form,omitempty"`
}

const responseSide = "response."

func subjectOf(name string, v dec.Value) subject {
	s := subject{Name: name, Value: dec.Literal(v)}
	switch {
	case s.Value == "":
	case !v.Type.Numeric():
		s.Form = "bytes"
	case len(v.Type.Enums) > 0 && !v.Type.Enums[0].Flags:
		s.Form = "kind"
	default:
		s.Form = "number"
	}
	return s
}

func subjectOfLine(line *dec.Line) subject {
	switch {
	case line.Kind == dec.HeaderLine && !line.IsTitle():
		return subject{Name: line.Header.Name, Form: "header"}
	case line.Kind != dec.FieldLine || line.Field == nil:
		return subject{}
	case line.Field.Type.Array && !strings.HasSuffix(line.Label, "]"): // the line has all its elements
		return subject{Name: line.Field.FullName()}
	}
	return subjectOf(line.Field.FullName(), line.Value)
}

// A layer is one of an event's headers, at its first bit.
type layer struct {
	header *dec.Header
	bit    int
}

// outerLayers numbers, from the outside, the headers that come again further in.
type outerLayers map[layer]int

func beginsLayer(line *dec.Line) bool {
	return line.Kind == dec.HeaderLine && line.Field == nil && !line.IsTitle()
}

func outerLayersOf(tree []*dec.Line) outerLayers {
	outer, bits := outerLayers{}, map[*dec.Header][]int{}
	for _, line := range tree {
		if line.IsTitle() { // a request and its response are counted apart
			clear(bits)
		}
		if !beginsLayer(line) {
			continue
		}
		before := bits[line.Header]
		if last := len(before) - 1; last >= 0 {
			outer[layer{line.Header, before[last]}] = last
		}
		bits[line.Header] = append(before, line.Bit)
	}
	return outer
}

// place tells the subject of a field which layer it is in.
func (outer outerLayers) place(s subject, in layer) subject {
	index, isOuter := outer[in]
	if header, field, isField := strings.Cut(s.Name, "."); isOuter && isField && header == in.header.Name {
		s.Outer = fmt.Sprintf("%s[%d].%s", header, index, field)
	}
	return s
}

// formats are those that the user has chosen, by field.
type formats map[string]dec.Format

// formats reads words such as "bth.psn:hex".
func (c *call) formats() formats {
	chosen := formats{}
	for word := range strings.FieldsSeq(c.text("formats")) {
		field, name, _ := strings.Cut(word, ":")
		if format, ok := dec.FormatNamed(name); ok {
			chosen[field] = format
		}
	}
	return chosen
}

// apply returns a value in the field's chosen format, or else its usual text.
func (chosen formats) apply(field string, v dec.Value, usual string) string {
	format, ok := chosen[field]
	if !ok || v.State != dec.Known {
		return usual
	}
	return dec.FormatAs(v, format)
}

func (chosen formats) applyToLine(line *dec.Line) string {
	if len(chosen) == 0 || line.Kind != dec.FieldLine || subjectOfLine(line).Value == "" && line.Value.Bytes == nil {
		return string(line.Text)
	}
	return chosen.apply(subjectOfLine(line).Name, line.Value, string(line.Text))
}
