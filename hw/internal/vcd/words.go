package vcd

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// maxWord is the most characters in a name or a value.
const maxWord = 16 << 20

const eachByte = 0x0101010101010101

// words splits a stream at white space, which is all the layout that VCD has.
type words struct {
	from io.Reader
	buf  []byte // buf[pos:] is read but not consumed
	pos  int
	err  error // why the stream gives no more
	// line is that of the latest word.
	line int
	// atEnd says that the stream ends with the latest word, which may therefore be cut.
	atEnd bool
	// heldAt and heldSize place the word that [words.following] keeps in the buffer. The size is 0 at other times.
	heldAt, heldSize int
}

func newWords(from io.Reader) words { return words{from: from, buf: make([]byte, 0, 64<<10), line: 1} }

// next returns a word that is valid until the next call.
func (w *words) next() ([]byte, error) {
	for size := 0; ; {
		buf, start := w.buf, w.pos
		for ; start < len(buf) && buf[start] <= ' '; start++ {
			if buf[start] == '\n' {
				w.line++
			}
		}
		end := wordEnd(buf, start+size)
		if end < len(buf) {
			w.pos = end
			return buf[start:end], nil
		}
		w.pos, size = start, end-start
		switch {
		case size > maxWord:
			return nil, &dump.Error{Line: w.line, Cause: fmt.Sprintf("a word is longer than the limit of %d bytes", maxWord), Advice: "leave so wide a signal out of the dump"}
		case errors.Is(w.err, io.EOF) && size > 0:
			w.pos, w.atEnd = end, true
			return buf[start:end], nil
		case w.err != nil:
			return nil, w.err
		}
		w.fill()
	}
}

// following returns the latest word anew, with the one after it.
func (w *words) following(latest []byte) (first, second []byte, err error) {
	w.heldAt, w.heldSize = w.pos-len(latest), len(latest)
	second, err = w.next()
	first, w.heldSize = w.buf[w.heldAt:][:w.heldSize], 0
	return first, second, err
}

// wordEnd finds the first white space, eight bytes at a time.
func wordEnd(buf []byte, at int) int {
	for ; at+8 <= len(buf); at += 8 {
		eight := binary.LittleEndian.Uint64(buf[at:])
		if blanks := (eight - eachByte*'!') &^ eight & (eachByte * 0x80); blanks != 0 {
			return at + bits.TrailingZeros64(blanks)/8
		}
	}
	for at < len(buf) && buf[at] > ' ' {
		at++
	}
	return at
}

// fill reads once, since a pipe may have no more for a long time.
func (w *words) fill() {
	if len(w.buf) == cap(w.buf) {
		held, rest := w.buf[w.heldAt:][:w.heldSize], w.buf[w.pos:]
		room := w.buf[:0]
		if 2*(len(held)+len(rest)) > cap(room) {
			room = make([]byte, 0, 2*cap(room))
		}
		w.buf = append(append(room, held...), rest...)
		w.heldAt, w.pos = 0, len(held)
	}
	var n int
	n, w.err = w.from.Read(w.buf[len(w.buf):cap(w.buf)])
	w.buf = w.buf[:len(w.buf)+n]
}

// untilEnd passes over the rest of a command, and returns its first few words.
func (w *words) untilEnd() ([]string, error) {
	const most = 8
	var kept []string
	for {
		word, err := w.next()
		if err != nil || string(word) == "$end" {
			return kept, err
		}
		if len(kept) < most {
			kept = append(kept, string(word))
		}
	}
}
