package dump

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// beginning is what the first word of a line is, as far as that line can tell.
type beginning uint8

const (
	withEither beginning = iota
	withTime
	withBytes // or with a direction
)

// columns are the parts of a line.
type columns struct {
	words  [][]byte
	begins beginning
	unit   []byte // of the time, if it is a word of its own
	port   string
	// bytesAt is the first word after what is surely a time or a direction.
	bytesAt int
}

// maxTimeDigits is how many an int64 has.
const maxTimeDigits = 19

// cutComment trims both parts.
func cutComment(text []byte) (before, comment []byte) {
	before, comment, _ = bytes.Cut(text, []byte("#"))
	if at := bytes.Index(before, []byte("//")); at >= 0 {
		before, comment = text[:at], text[at+2:]
	}
	before = bytes.Trim(before, separators)
	// $writememh puts addresses on lines of their own.
	if address, found := bytes.CutPrefix(before, []byte("@")); found && !slices.ContainsFunc(address, isNoDigit) {
		before = nil
	}
	return before, bytes.TrimSpace(comment)
}

const separators = " \t\r\v\f,:"

func isSeparator(c byte) bool {
	return c <= ':' && (c < '0' || c == ':') && strings.IndexByte(separators, c) >= 0
}

// split takes text that cutComment has left, which is not empty, and room for the words.
func split(words [][]byte, text []byte) columns {
	for len(text) > 0 {
		end := slices.IndexFunc(text, isSeparator)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			words = append(words, text[:end])
		}
		text = text[min(end+1, len(text)):]
	}
	c := columns{words: words, begins: withBytes}
	if c.port = portOf(words[0]); c.port != "" {
		c.bytesAt = 1
		return c
	}
	next := 1
	if len(words) > 1 && picosIn(words[1]) > 0 {
		c.unit, next = words[1], 2
	}
	if len(words) > next {
		c.port = portOf(words[next])
	}
	_, _, isTime := parseTime(words[0], c.unit)
	switch {
	case c.port != "":
		c.begins, c.bytesAt = withTime, next+1
	case isTime && (c.unit != nil || !isDecimal(words[0])):
		c.begins, c.bytesAt = withTime, next
	case isTime && len(words) > 1:
		c.begins = numberBefore(words[0], words[1:])
	}
	return c
}

// numberBefore judges a decimal number by how the bytes after it are written.
func numberBefore(number []byte, rest [][]byte) beginning {
	_, prefixed := cutHexPrefix(rest[0])
	otherWidth := func(word []byte) bool { return len(word) != len(rest[0]) }
	even := !slices.ContainsFunc(rest[:len(rest)-1], otherWidth)
	switch {
	case len(number)%2 != 0, prefixed && even:
		return withTime
	case len(number) == 2 && number[0] == '0':
		return withBytes
	case even && len(number) != len(rest[0]):
		return withTime
	}
	return withEither
}

func portOf(word []byte) string {
	for _, port := range [...]string{"tx", "rx"} {
		if len(word) == len(port) && strings.EqualFold(string(word), port) {
			return port
		}
	}
	return ""
}

// picosIn returns 0 for a word that is no unit of time.
func picosIn(unit []byte) int64 {
	if len(unit) != len("ns") {
		return 0
	}
	switch strings.ToLower(string(unit)) {
	case "ps":
		return 1
	case "ns":
		return 1e3
	case "us":
		return 1e6
	case "ms":
		return 1e9
	}
	return 0
}

func isDecimal(word []byte) bool {
	return !slices.ContainsFunc(word, func(c byte) bool { return c < '0' || c > '9' })
}

// parseTime reads a decimal number of nanoseconds, or of a unit that is given or ends the word. It drops what is less than a picosecond.
func parseTime(word, unit []byte) (nanos int64, picos int, ok bool) {
	if end := len(word) - 2; unit == nil && end > 0 && picosIn(word[end:]) > 0 {
		word, unit = word[:end], word[end:]
	}
	scale := int64(1e3)
	if unit != nil {
		scale = picosIn(unit)
	}
	whole, fraction, _ := bytes.Cut(word, []byte("."))
	if len(whole) > maxTimeDigits || !isDecimal(whole) || !isDecimal(fraction) {
		return 0, 0, false
	}
	count, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil || count/1e3 >= math.MaxInt64/scale-1 {
		return 0, 0, false
	}
	rest := count % 1e3 * scale
	for i, place := 0, scale/10; i < len(fraction); i, place = i+1, place/10 {
		rest += int64(fraction[i]-'0') * place
	}
	nanos = count/1e3*scale + rest/1e3
	return nanos, int(rest % 1e3), nanos >= 0
}

// has0x is false for the word 0x, which is a byte with an unknown half.
func has0x(word []byte) bool { return len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' }

// cutHexPrefix takes off 0x, or Verilog's 'h with any width before it.
func cutHexPrefix(word []byte) (digits []byte, found bool) {
	if has0x(word) {
		return word[2:], true
	}
	if width, rest, _ := bytes.Cut(word, []byte("'")); len(rest) > 1 && rest[0]|0x20 == 'h' && isDecimal(width) {
		return rest[1:], true
	}
	return word, false
}

const unknownDigit, noDigit = 0x10, 0xff

// nibble returns the value of a hex digit.
func nibble(c byte) byte {
	switch lower := c | 0x20; {
	case c >= '0' && c <= '9':
		return c - '0'
	case lower >= 'a' && lower <= 'f':
		return lower - 'a' + 10
	case lower == 'x' || lower == 'z':
		return unknownDigit
	}
	return noDigit
}

func isNoDigit(c byte) bool { return nibble(c) == noDigit }

// isHexLike allows a few wrong characters, so that the error can name the first.
func isHexLike(word []byte) bool {
	word, _ = cutHexPrefix(word)
	wrong := 0
	for _, c := range word {
		if isNoDigit(c) && c != '_' {
			wrong++
		}
	}
	return 4*wrong < len(word)
}

// Quote shortens a word for a message.
func Quote(word []byte) string {
	const most = 24
	if len(word) > most {
		return strconv.Quote(string(word[:most]) + "...")
	}
	return strconv.Quote(string(word))
}

// IsFrameLine reports whether a line, or the start of one, looks like a frame of a dump. It is blank if it is empty or a comment.
func IsFrameLine(text []byte) (isFrame, blank bool) {
	text, _ = cutComment(text)
	if len(text) == 0 {
		return false, true
	}
	parts := split(nil, text)
	var digits []byte
	for _, word := range parts.words[parts.bytesAt:] {
		word, _ = cutHexPrefix(word)
		digits = append(digits, bytes.ReplaceAll(word, []byte("_"), nil)...)
	}
	// A BTH has 24 digits.
	const fewest = 24
	return isHexLike(digits) && (parts.port != "" || len(digits) >= fewest && !slices.ContainsFunc(digits[:8], isNoDigit)), false
}

// IsDirective reports whether a line is a comment that says how to read the dump.
func IsDirective(text []byte) bool {
	before, comment := cutComment(text)
	return len(before) == 0 && bytes.HasPrefix(comment, []byte(directive))
}
