package show

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// A renderer appends the output for one event.
type renderer func(out []byte, p *dec.Packet) []byte

// jsonEvents puts each event on a line of its own.
func jsonEvents(program *dec.Program, fields []*dec.Expr) renderer {
	event, separator := renderer(program.JSONFormatter().Append), "\n"
	if len(fields) > 0 {
		event = jsonFields(fields)
	}
	return func(out []byte, p *dec.Packet) []byte {
		out, separator = append(out, separator...), ",\n"
		return event(out, p)
	}
}

func appendJSONEnd(out []byte, summary runtime.Summary) []byte {
	out = fmt.Appendf(out, "\n],\"frames\":%d,\"matched\":%d,\"complete\":%t", summary.Frames, summary.Matched, summary.Complete)
	if summary.Problem != "" {
		out = dec.AppendJSONString(append(out, `,"problem":`...), summary.Problem)
	}
	if summary.Offset != nil {
		out = fmt.Appendf(out, `,"offset":%d`, *summary.Offset)
	}
	out = append(out, `,"notes":[`...)
	for _, note := range summary.Notes {
		out = append(dec.AppendJSONString(out, note), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), "]}\n"...)
}

func jsonFields(fields []*dec.Expr) renderer {
	var keys [][]byte
	var values []*dec.Formatter
	seen := map[string]bool{}
	for _, field := range fields {
		if name := field.String(); !seen[name] {
			seen[name] = true
			keys, values = append(keys, append(dec.AppendJSONString(nil, name), ':')), append(values, field.JSONFormatter())
		}
	}
	return func(out []byte, p *dec.Packet) []byte {
		out = append(out, '{')
		for i, value := range values {
			out = append(value.Append(append(out, keys[i]...), p), ',')
		}
		out[len(out)-1] = '}'
		return out
	}
}

func csvHeading(fields []*dec.Expr) (out []byte) {
	for _, field := range fields {
		out = append(appendCSV(out, []byte(dec.Printable(field.String())), true), ',')
	}
	out[len(out)-1] = '\n'
	return out
}

func csvColumns(fields []*dec.Expr, cells []renderer) renderer {
	var cell []byte
	return func(out []byte, p *dec.Packet) []byte {
		for i, render := range cells {
			cell = render(cell[:0], p)
			out = append(appendCSV(out, cell, fields[i].Type().Kind == dec.KindText), ',')
		}
		if len(out) == 1 { // readers skip an empty line
			return append(out[:0], "\"\"\n"...)
		}
		out[len(out)-1] = '\n'
		return out
	}
}

// csvTime prints nanoseconds, unless the style has a format of times.
func (s Style) csvTime() renderer {
	if s.Time == Relative {
		return func(out []byte, p *dec.Packet) []byte { return strconv.AppendInt(out, p.Frame.Time, 10) }
	}
	stamp := s.stamper(0)
	return func(out []byte, p *dec.Packet) []byte { return stamp(out, &p.Frame) }
}

func csvSummaries(when renderer, summary func(*dec.Packet) []*dec.Line) renderer {
	var cell []byte
	return func(out []byte, p *dec.Packet) []byte {
		cell = cell[:0]
		for _, line := range summary(p) {
			if line.Kind == dec.NoticeLine {
				cell = fmt.Appendf(cell, "[%s: %s]  ", line.Label, line.Text)
			} else {
				cell = append(append(cell, line.Text...), "  "...)
			}
		}
		out = append(strconv.AppendInt(out, int64(p.Frame.Number), 10), ',')
		if !p.Shape.Untimed {
			out = when(out, p)
		}
		out = append(out, ',')
		return append(appendCSV(out, bytes.TrimRight(cell, " "), true), '\n')
	}
}

// appendCSV appends a cell that has no control characters. Text that a spreadsheet would run gets an
// apostrophe in front, also after a semicolon, at which some locales split a line whatever its quotes.
func appendCSV(out, cell []byte, isText bool) []byte {
	if !isText && bytes.IndexByte(cell, ',') < 0 {
		return append(out, cell...)
	}
	quoted := bytes.ContainsAny(cell, `,;"`)
	if quoted {
		out = append(out, '"')
	}
	for piece := range bytes.SplitAfterSeq(cell, []byte(";")) {
		if rest := bytes.TrimLeft(bytes.TrimSpace(piece), `" `); isText && len(rest) > 0 && bytes.ContainsAny(rest[:1], "=+-@") {
			out = append(out, '\'')
		}
		out = append(out, bytes.ReplaceAll(piece, []byte(`"`), []byte(`""`))...)
	}
	if quoted {
		out = append(out, '"')
	}
	return out
}
