package show

import (
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// secondsWidth is the room for whole seconds in a summary.
const secondsWidth = 3

// painter lays out the lines of views.
type painter struct{ term.Palette }

// appendPhase begins the line of a frame in a recording: "-" before the trigger frame, "T" at it, "+" after it.
func (p painter) appendPhase(out []byte, frame *dec.Frame, trigger int) []byte {
	switch number := int(frame.Original); {
	case number < trigger:
		return append(out, p.Paint("blue", "-")...)
	case number > trigger:
		return append(out, p.Paint("green", "+")...)
	}
	return append(out, p.Paint("bold", "T")...)
}

// appendSummary appends a packet's line: its number, its time, the lines of a summary view, and its marks.
func (p painter) appendSummary(out []byte, packet *dec.Packet, stamp stamper, lines []*dec.Line) []byte {
	frame := &packet.Frame
	out = appendAligned(out, "", uint64(frame.Number), 6, ' ')
	if !packet.Shape.Untimed {
		out = p.End(stamp(append(p.Begin(out, "gray"), ' '), frame), "gray")
	}
	for _, line := range lines {
		out = append(out, "  "...)
		if line.Kind == dec.NoticeLine {
			out = p.appendNotice(out, line)
		} else {
			out = p.End(append(p.Begin(out, line.Color), line.Text...), line.Color)
		}
	}
	for comment := range strings.Lines(frame.Comment) {
		if !strings.HasPrefix(comment, event.TriggerPrefix) && !strings.HasPrefix(comment, event.MarkPrefix) {
			comment = "comment: " + comment
		}
		out = append(append(out, "  "...), p.Paint("cyan", "["+dec.Printable(strings.TrimSuffix(comment, "\n"))+"]")...)
	}
	return append(out, '\n')
}

func appendAligned(out []byte, sign string, n uint64, width int, pad byte) []byte {
	var buffer [24]byte
	digits := strconv.AppendUint(append(buffer[:0], sign...), n, 10)
	for range width - len(digits) {
		out = append(out, pad)
	}
	return append(out, digits...)
}

func (p painter) appendNotice(out []byte, line *dec.Line) []byte {
	out = append(append(append(p.Begin(out, line.Color), '['), line.Label...), ": "...)
	return p.End(append(append(out, line.Text...), ']'), line.Color)
}

// appendTree appends the lines of a tree view, indented, and with their bit ranges if offsets is set.
func (p painter) appendTree(out []byte, lines []*dec.Line, offsets bool) []byte {
	for _, line := range lines {
		for range line.Depth {
			out = append(out, "    "...)
		}
		if line.Kind == dec.NoticeLine {
			out = append(p.appendNotice(out, line), '\n')
			continue
		}
		color := line.Color
		if color == "" && line.Kind == dec.HeaderLine {
			color = "bold"
		}
		out = append(p.Begin(out, color), line.Label...)
		if len(line.Text) > 0 {
			out = append(append(out, ": "...), line.Text...)
		}
		out = p.End(out, color)
		if offsets && line.Bits > 0 {
			out = p.End(appendRange(p.Begin(out, "gray"), line), "gray")
		}
		out = append(out, '\n')
	}
	return out
}

func appendRange(out []byte, line *dec.Line) []byte {
	if line.Bits == 1 {
		return append(strconv.AppendInt(append(out, "  [bit "...), int64(line.Bit), 10), ']')
	}
	out = strconv.AppendInt(append(out, "  [bits "...), int64(line.Bit), 10)
	return append(strconv.AppendInt(append(out, ".."...), int64(line.Bit+line.Bits-1), 10), ']')
}
