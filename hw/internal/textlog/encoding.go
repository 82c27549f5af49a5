package textlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const utf8Mark = "\xef\xbb\xbf"

// utf16Order returns the byte order that a mark at the start announces, or nil.
func utf16Order(start []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		return binary.BigEndian
	}
	return nil
}

// IsUTF16 reports whether a stream starts with a UTF-16 byte-order mark.
func IsUTF16(start []byte) bool { return utf16Order(start) != nil }

// asUTF8 returns a stream's text, given its start.
func asUTF8(start []byte, from io.Reader) io.Reader {
	if order := utf16Order(start); order != nil {
		return &utf16Reader{from: bufio.NewReader(from), order: order}
	}
	return from
}

// utf16Reader converts UTF-16, and waits only when it has nothing to give.
type utf16Reader struct {
	from  *bufio.Reader
	order binary.ByteOrder
	text  bytes.Buffer
}

func (u *utf16Reader) Read(p []byte) (int, error) {
	for u.text.Len() == 0 || u.from.Buffered() >= 4 {
		unit, err := u.from.Peek(2)
		if err != nil {
			return 0, err
		}
		c, size := rune(u.order.Uint16(unit)), 2
		if utf16.IsSurrogate(c) {
			if pair, err := u.from.Peek(4); err == nil {
				if c = utf16.DecodeRune(c, rune(u.order.Uint16(pair[2:]))); c != utf8.RuneError {
					size = 4
				}
			}
		}
		u.text.WriteRune(c)
		_, _ = u.from.Discard(size) // they are buffered
	}
	return u.text.Read(p)
}
