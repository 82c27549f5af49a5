package show

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
)

// column is a field for a database, which needs one type for all rows.
type column struct {
	name   string
	kind   dec.Type
	list   bool
	getter *dec.Getter
	// crowded counts the events that had several values for a column of one.
	crowded int
}

type table []*column

func (s *Selection) table() (t table) {
	for _, field := range s.fields {
		name := field.String()
		if !slices.ContainsFunc(t, func(c *column) bool { return c.name == name }) {
			t = append(t, &column{name: name, kind: field.Type(), list: s.program.Repeats(field), getter: field.Getter()})
		}
	}
	return t
}

// one returns the value of a column that is no list. Of several it is the last, which under a tunnel is the innermost.
func (c *column) one(p *dec.Packet) dec.Value {
	reader := c.getter.For(p.Shape)
	if !reader.Repeated {
		return reader.First(p)
	}
	values := reader.All(p)
	if len(values) == 0 {
		return dec.Value{}
	}
	if len(values) > 1 {
		c.crowded++
	}
	return values[len(values)-1]
}

func (t table) notes() (notes []string) {
	for _, c := range t {
		if c.crowded > 0 {
			notes = append(notes, fmt.Sprintf("%s has several values in %s, and its column holds the last", c.name, term.Count(c.crowded, "event")))
		}
	}
	return notes
}

// jsonLine appends a row as an object on a line.
func (t table) jsonLine() renderer {
	var keys [][]byte
	for _, c := range t {
		keys = append(keys, append(dec.AppendJSONString(nil, c.name), ':'))
	}
	return func(out []byte, p *dec.Packet) []byte {
		out = append(out, '{')
		for i, c := range t {
			out = append(c.appendJSON(append(out, keys[i]...), p), ',')
		}
		return append(out[:len(out)-1], "}\n"...)
	}
}

func (c *column) appendJSON(out []byte, p *dec.Packet) []byte {
	if !c.list {
		return dec.AppendTypedJSON(out, c.typed(c.one(p)))
	}
	out = append(out, '[')
	for i, value := range c.getter.All(p) {
		if i > 0 {
			out = append(out, ',')
		}
		out = dec.AppendTypedJSON(out, c.typed(value))
	}
	return append(out, ']')
}

// typed gives a number the column's type, unless its own layout has names for it.
func (c *column) typed(v dec.Value) dec.Value {
	if v.State == dec.Known && c.kind.Numeric() && (len(c.kind.Enums) == 0 || len(v.Type.Enums) == 0) {
		v.Type = &c.kind
	}
	return v
}

// UsualFields returns columns for a user who names none: the frame's number and times, those that
// byLevel lists under the level's name if its events have them, and the plain fields of the level's header.
func (s *Selection) UsualFields(byLevel map[string][]string) []string {
	names := []string{"frame.number", "frame.time", "frame.epoch"}
	header := s.program.Header(logHeader)
	if s.options.Level != logHeader {
		names = append(names, slices.DeleteFunc(slices.Clone(byLevel[s.Level()]), s.lacks)...)
		header = s.eventLevel().Header
	}
	if header == nil {
		return names
	}
	for _, f := range header.Fields {
		if f.Type.Kind != dec.KindBytes && f.Type.Kind != dec.KindHeader {
			names = append(names, f.FullName())
		}
	}
	return names
}

func (s *Selection) lacks(field string) bool {
	e, err := s.program.Expr(dec.Plain("", field))
	if err != nil {
		return true
	}
	level, related := dec.JoinLevels(s.eventLevel(), e.Level)
	return !related || level != s.eventLevel()
}
