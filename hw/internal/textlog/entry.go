package textlog

import (
	"bytes"
	"slices"
	"strconv"
)

// maxHead bounds an entry's head: "[Mar 04 08:15:02 000310][4821][0x01 0x10] ->".
const maxHead = 64

var months = []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

// head is what stands before an entry's arrow.
type head struct {
	stamp         stamp
	written       []byte // the stamp as the log spells it
	pid           uint32
	module, level uint8
}

// cursor reads a pattern piece by piece. After a mismatch it reads nothing more.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) skip(text string) bool {
	if c.failed || len(c.rest) < len(text) || string(c.rest[:len(text)]) != text {
		return false
	}
	c.rest = c.rest[len(text):]
	return true
}

func (c *cursor) expect(text string) { c.failed = !c.skip(text) }

func (c *cursor) spaces() {
	for c.skip(" ") {
	}
}

func (c *cursor) digits(base int) []byte {
	c.spaces()
	n := 0
	for ; n < len(c.rest); n++ {
		if b := c.rest[n]; (b < '0' || b > '9') && (base != 16 || b|0x20 < 'a' || b|0x20 > 'f') {
			break
		}
	}
	digits := c.rest[:n]
	c.rest = c.rest[n:]
	return digits
}

func (c *cursor) value(digits []byte, base int, limit uint64) uint64 {
	if c.failed {
		return 0
	}
	n, err := strconv.ParseUint(string(digits), base, 64)
	c.failed = err != nil || n > limit
	return n
}

func (c *cursor) number(base int, limit uint64) uint64 { return c.value(c.digits(base), base, limit) }

// literal reads a decimal number, or a hexadecimal one after 0x.
func (c *cursor) literal(limit uint64) uint64 {
	c.spaces()
	if c.skip("0x") {
		return c.number(16, limit)
	}
	return c.number(10, limit)
}

// parseHead returns the head with which text begins, and its size, which is 0 if there is none.
func parseHead(text []byte) (h head, size int) {
	text = text[:min(len(text), maxHead)]
	if len(text) < 5 || text[0] != '[' || text[4] != ' ' {
		return h, 0
	}
	s := &h.stamp
	s.month = slices.Index(months, string(text[1:4]))
	if s.month < 0 {
		return h, 0
	}
	c := cursor{rest: text[5:]}
	s.day = int64(c.number(10, uint64(monthDays[s.month])))
	c.expect(" ")
	seconds := c.number(10, 23)
	c.expect(":")
	seconds = 60*seconds + c.number(10, 59)
	c.expect(":")
	seconds = 60*seconds + c.number(10, 60)
	c.expect(" ")
	s.micros = int64(seconds*1e6 + c.number(10, 999_999))
	h.written = text[1 : len(text)-len(c.rest)]
	c.expect("][")
	pid, base := c.digits(16), 10
	if bytes.ContainsAny(pid, "abcdefABCDEF") {
		base = 16
	}
	h.pid = uint32(c.value(pid, base, 1<<32-1))
	c.expect("][0x")
	h.module = uint8(c.number(16, 0xff))
	c.expect(" 0x")
	h.level = uint8(c.number(16, 0xff))
	c.expect("] ->")
	if c.failed || s.day == 0 {
		return head{}, 0
	}
	return h, len(text) - len(c.rest)
}

// findHead returns where the first head in text begins, not before from, or -1.
func findHead(text []byte, from int) int {
	for at := from; at < len(text); at++ {
		next := bytes.IndexByte(text[at:], '[')
		if next < 0 {
			break
		}
		at += next
		if _, size := parseHead(text[at:]); size > 0 {
			return at
		}
	}
	return -1
}

// beginsLikeHead reports whether text opens with a bracket and a month, or as much of one as it has.
func beginsLikeHead(text []byte) bool {
	return len(text) > 0 && slices.ContainsFunc(months, func(month string) bool {
		return bytes.HasPrefix([]byte("["+month+" "), text[:min(len(text), 5)])
	})
}

// position is the place in the source that wrote an entry.
type position struct {
	file, function []byte
	line           uint32
}

// cutPosition takes "(file,line,func): " off a message, with or without spaces after the commas.
func cutPosition(message []byte) (p position, text []byte, found bool) {
	inner, text, closed := bytes.Cut(message, []byte("):"))
	inner, opened := bytes.CutPrefix(inner, []byte("("))
	file, inner, _ := bytes.Cut(inner, []byte(","))
	c := cursor{rest: inner, failed: !opened || !closed}
	line := c.number(10, 1<<32-1)
	c.spaces()
	c.expect(",")
	if c.failed {
		return p, message, false
	}
	return position{bytes.TrimSpace(file), bytes.TrimSpace(c.rest), uint32(line)}, bytes.TrimPrefix(text, []byte(" ")), true
}

// The values of the enum log_kind.
const (
	kindOther = iota
	kindSend
	kindReceive
	kindStatus
)

// meaning is what a message says about a MAD.
type meaning struct {
	kind   byte
	hasTID bool
	tid    uint64
	status uint16
}

// interpret reads a message. If it is open, the end of the file may have cut it.
func interpret(text []byte, open bool) (m meaning) {
	text = bytes.TrimLeft(text, " \t")
	if c := (cursor{rest: text}); c.skip("UMAD Status=") {
		const whole = len("UMAD Status=0x0000")
		m.status = uint16(c.literal(0xffff))
		if !c.failed && (!open || len(text) >= whole) {
			m.kind = kindStatus
		}
		return m
	}
	before, after, named := bytes.Cut(text, []byte("TID="))
	c := cursor{rest: after, failed: !named}
	m.tid = c.literal(1<<64 - 1)
	if c.failed {
		return m
	}
	m.hasTID = true
	switch {
	case bytes.HasPrefix(before, []byte("Send MAD ")):
		m.kind = kindSend
	case bytes.HasPrefix(before, []byte("Receive MAD ")):
		m.kind = kindReceive
	}
	return m
}
