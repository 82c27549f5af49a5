package show

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
)

const bytesPerRow = 16

// appendHex appends a hex dump of each buffer of an event. The marked bytes are coloured, and have carets beneath them.
func (p painter) appendHex(out []byte, packet *dec.Packet, buffers, marks []dec.Span) []byte {
	data := packet.Data
	marked := make([]bool, len(data))
	for _, mark := range marks {
		for i := mark.Start; i < mark.End; i++ {
			marked[i] = true
		}
	}
	for _, buffer := range buffers {
		if buffer.Label != "" {
			out = append(append(out, p.Paint("bold", buffer.Label)...), '\n')
		}
		for at := buffer.Start; at < buffer.End; at += bytesPerRow {
			end := min(at+bytesPerRow, buffer.End)
			out = p.appendHexRow(out, at-buffer.Start, packet, at, marked[at:end])
		}
	}
	return out
}

func (p painter) appendHexRow(out []byte, offset int, packet *dec.Packet, at int, marked []bool) []byte {
	row, start := packet.Data[at:at+len(marked)], len(out)
	out = fmt.Appendf(out, "%04x ", offset)
	margin := len(out) - start
	var text, carets []byte
	for i, b := range row {
		color, under := "", "   "
		if marked[i] {
			color, under = "magenta", " ^^"
		}
		out = hex.AppendEncode(p.Begin(append(out, ' '), color), row[i:i+1])
		if packet.KnownUpTo(at+i, at+i+1) == at+i {
			copy(out[len(out)-2:], "xx")
		}
		out = p.End(out, color)
		if b < ' ' || b > '~' {
			b = '.'
		}
		text, carets = p.End(append(p.Begin(text, color), b), color), append(carets, under...)
	}
	out = append(append(appendSpaces(out, 3*(bytesPerRow-len(row)+1)), text...), '\n')
	carets = bytes.TrimRight(carets, " ")
	if len(carets) > 0 {
		out = append(append(appendSpaces(out, margin), carets...), '\n')
	}
	return out
}

func appendSpaces(out []byte, n int) []byte {
	for range n {
		out = append(out, ' ')
	}
	return out
}
