package cli

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// A renderer appends the output for one event.
type renderer func(out []byte, p *dec.Packet) []byte

// printer is the sink for standard output.
type printer struct {
	*viewer
	head   []byte
	render renderer
	text   []byte
}

func (v *viewer) newPrinter(program *dec.Program, fields, highlights []*dec.Expr) *printer {
	pr, palette := &printer{viewer: v}, v.out.Palette
	switch {
	case v.json:
		pr.head, pr.render = []byte(`{"format":1,"events":[`), jsonEvents(program, fields)
	case v.csv && len(fields) == 0:
		pr.head, pr.render = []byte("frame.number,frame.time,summary\n"), csvSummaries(v.summarizer(program))
	case v.csv:
		for _, field := range fields {
			pr.head = append(appendCSV(pr.head, []byte(dec.Printable(field.String())), true), ',')
		}
		pr.head[len(pr.head)-1], pr.render = '\n', csvColumns(fields)
	case len(fields) > 0:
		pr.render = columns(fields)
	case v.detail > 0:
		everything := v.detail > 1
		render := func(out []byte, lines []*dec.Line) []byte { return palette.AppendTree(out, lines, everything) }
		tree := program.TreePrinter(everything, render, pr.spill)
		pr.render = func(out []byte, p *dec.Packet) []byte { return append(tree(out, p), '\n') }
	default:
		summary := v.summarizer(program)
		pr.render = func(out []byte, p *dec.Packet) []byte {
			if trigger := v.provenance.TriggerFrame; trigger != nil {
				out = palette.AppendPhase(out, &p.Frame, *trigger)
			}
			return palette.AppendSummary(out, &p.Frame, summary(p))
		}
	}
	if above := pr.render; v.hex {
		if len(highlights) == 0 {
			highlights = fields
		}
		pr.render = func(out []byte, p *dec.Packet) []byte {
			var marks []dec.Span
			for _, e := range highlights {
				marks = e.Spans(marks, p)
			}
			return append(palette.AppendHex(above(out, p), p.Data, program.Buffers(p), marks), '\n')
		}
	}
	return pr
}

func (pr *printer) write(text []byte) error {
	if _, err := pr.out.Write(text); err != nil {
		return errOutput
	}
	return nil
}

func (pr *printer) begin(hw.Info) { _ = pr.write(pr.head) } // the error sticks to the stream

// spill writes the start of an event that is too long to hold.
func (pr *printer) spill(text []byte) []byte {
	_ = pr.write(text) // the error sticks to the stream
	return text[:0]
}

func (pr *printer) event(p *dec.Packet) error {
	pr.text = pr.render(pr.text[:0], p)
	return pr.write(pr.text)
}

// end closes the JSON document, however the scan ended.
func (pr *printer) end(summary runtime.Summary, failure error) error {
	if !pr.json {
		return nil
	}
	if failure != nil {
		summary.Complete, summary.Problem = false, failure.Error()
	}
	out := fmt.Appendf(nil, "\n],\"frames\":%d,\"matched\":%d,\"complete\":%t", summary.Frames, summary.Matched, summary.Complete)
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
	return pr.write(append(bytes.TrimSuffix(out, []byte(",")), "]}\n"...))
}

func (*printer) close() {}

func columns(fields []*dec.Expr) renderer {
	var formatters []*dec.Formatter
	for _, field := range fields {
		formatters = append(formatters, field.RawFormatter())
	}
	return func(out []byte, p *dec.Packet) []byte {
		for _, formatter := range formatters {
			out = append(formatter.Append(out, p), '\t')
		}
		out[len(out)-1] = '\n'
		return out
	}
}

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

func csvColumns(fields []*dec.Expr) renderer {
	formatters := make([]*dec.Formatter, len(fields))
	for i, field := range fields {
		formatters[i] = field.RawFormatter()
	}
	var cell []byte
	return func(out []byte, p *dec.Packet) []byte {
		for i, formatter := range formatters {
			cell = formatter.Append(cell[:0], p)
			out = append(appendCSV(out, cell, fields[i].Type().Kind == dec.KindText), ',')
		}
		if len(out) == 1 { // readers skip an empty line
			return append(out[:0], "\"\"\n"...)
		}
		out[len(out)-1] = '\n'
		return out
	}
}

func csvSummaries(summary func(*dec.Packet) []*dec.Line) renderer {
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
		out = append(strconv.AppendInt(out, p.Frame.Time, 10), ',')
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
