// Package textlog reads ibdiagnet's debug log. Each entry, and each line that is no entry,
// becomes a frame that stdlib/decoders/log.dec lays out, so a log is stored and replayed like a capture.
package textlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf8"
)

// maxPiece is the most text in one frame, eight times what ibdiagnet writes. The rest of a line follows as other lines.
const maxPiece = 32 << 10

// How frames begin: a magic and a value of the enum log_form.
const (
	entryStart = "ibl\x01"
	lineStart  = "ibl\x02"
)

// ErrCut says that the log ends within the part of an entry that comes before its text.
var ErrCut = errors.New("the log is cut off in its last entry")

// Reader turns a log into the bytes of frames.
type Reader struct {
	pieces   *bufio.Scanner
	open     bool // nothing but the end of the file ended the latest piece
	cut      bool
	calendar calendar
	time     int64 // of the latest entry, or before that of the first
	data     []byte
	cleaned  []byte
}

func newReader(text io.Reader, first stamp) *Reader {
	r := &Reader{pieces: bufio.NewScanner(text), calendar: newCalendar(first)}
	r.time = r.calendar.time(first)
	r.pieces.Buffer(make([]byte, 4*maxPiece), 4*maxPiece)
	r.pieces.Split(r.split)
	return r
}

// split ends a piece with its line, or where the next entry begins.
func (r *Reader) split(data []byte, atEOF bool) (advance int, piece []byte, _ error) {
	const window = maxPiece + maxHead
	line, _, ended := bytes.Cut(data[:min(len(data), window)], []byte("\n"))
	switch next := findHead(line, 1); {
	case next > 0 && next <= maxPiece:
		return next, line[:next], nil
	case ended && len(line) <= maxPiece:
		return len(line) + 1, line, nil
	case len(line) > maxPiece && (ended || atEOF || len(line) == window):
		return maxPiece, line[:maxPiece], nil
	case atEOF && len(line) > 0:
		r.open = true
		// A cut may have left half a character.
		return len(line), bytes.TrimSuffix(line, []byte(string(utf8.RuneError))), nil
	}
	return 0, nil, nil
}

// Next returns the next frame, which is valid until the next call, and its time.
// At its end it returns the stream's error, or [ErrCut].
func (r *Reader) Next() (data []byte, time int64, err error) {
	for r.pieces.Scan() {
		piece := r.clean(r.pieces.Bytes())
		if len(piece) == 0 {
			continue
		}
		if h, size := parseHead(piece); size > 0 {
			r.time = r.calendar.time(h.stamp)
			r.data = r.appendEntry(r.data[:0], &h, bytes.TrimPrefix(piece[size:], []byte(" ")))
		} else {
			r.cut = r.open && beginsLikeHead(piece)
			r.data = append(append(r.data[:0], lineStart...), piece...)
		}
		return r.data, r.time, nil
	}
	if err := r.pieces.Err(); err != nil {
		return nil, 0, err
	}
	if r.cut {
		return nil, 0, ErrCut
	}
	return nil, 0, io.EOF
}

// clean drops trailing space. A text field ends at a NUL, so each run of them becomes a symbol.
func (r *Reader) clean(piece []byte) []byte {
	piece = bytes.TrimRight(piece, " \t\r")
	if bytes.IndexByte(piece, 0) < 0 {
		return piece
	}
	r.cleaned = r.cleaned[:0]
	for len(piece) > 0 {
		before, after, found := bytes.Cut(piece, []byte{0})
		r.cleaned = append(r.cleaned, before...)
		if found {
			r.cleaned = append(r.cleaned, "␀"...)
		}
		piece = bytes.TrimLeft(after, "\x00")
	}
	return r.cleaned
}

func (r *Reader) appendEntry(out []byte, h *head, message []byte) []byte {
	const hasPosition, hasTID = 0x80, 0x40
	be := binary.BigEndian
	at, text, placed := cutPosition(message)
	r.cut = r.open && !placed && (len(message) == 0 || message[0] == '(')
	m := interpret(text, r.open)
	form := m.kind
	if placed {
		form |= hasPosition
	}
	if m.hasTID {
		form |= hasTID
	}
	out = be.AppendUint32(append(append(out, entryStart...), form, h.module, h.level), h.pid)
	if m.hasTID {
		out = be.AppendUint64(out, m.tid)
	}
	if m.kind == kindStatus {
		out = be.AppendUint16(out, m.status)
	}
	out = appendSized(out, h.written)
	if placed {
		out = appendSized(be.AppendUint32(appendSized(out, at.file), at.line), at.function)
	}
	return append(out, text...)
}

// appendSized leaves out what two bytes cannot count, which only a flood of NUL symbols reaches.
func appendSized(out, text []byte) []byte {
	text = text[:min(len(text), 0xffff)]
	return append(binary.BigEndian.AppendUint16(out, uint16(len(text))), text...)
}
