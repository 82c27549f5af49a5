package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Hex text has a frame to a line: [TIME] [tx|rx] BYTES.
//
// With no direction between them, a time such as 10 looks like a first byte. That is decided once for the file: by the first
// line that can be read in only one way, or else by which reading gives frames that start with the right header.

const (
	// maxLine has room for the largest frame, with 0x, a comma and a space to each byte.
	maxLine = 8 * MaxFrame
	// lookAhead is how many lines may be read to tell a time from a first byte.
	lookAhead = 32
	// directive begins a comment that says how to read the file.
	directive  = "ibscript:"
	formAdvice = "write one frame to a line, as [TIME] [tx|rx] BYTES, and begin any other line with #"
)

// Hex is the [Parser] of hex text.
type Hex struct {
	// Timed says that each line begins with a time.
	Timed bool
	// Directed says that each line has tx or rx.
	Directed bool
	// Stated are the words of the comments "# ibscript: ..." before the first frame.
	Stated []string

	scanner *bufio.Scanner
	number  int
	ahead   []line
	ended   error // what follows the lines ahead
	first   int   // the line of the first frame
	fits    func([]byte) bool
	latest  int64
	words   [][]byte
	data    []byte
	unknown []bool
}

// line is one that is neither blank nor a comment.
type line struct {
	number int
	text   []byte
}

// NewHex reads up to the first frame. Call [Hex.Decide] next.
func NewHex(from io.Reader) *Hex {
	h := &Hex{scanner: bufio.NewScanner(from), Timed: true}
	h.scanner.Buffer(nil, maxLine)
	h.readAhead()
	return h
}

// Decide works out whether the lines begin with a time. Fits says whether bytes start with the expected header.
func (h *Hex) Decide(fits func([]byte) bool) error {
	if len(h.ahead) == 0 {
		return nil
	}
	h.first, h.fits = h.ahead[0].number, fits
	h.Directed = split(nil, h.ahead[0].text).port != ""
	for i := 0; i < len(h.ahead) || i < lookAhead && h.readAhead(); i++ {
		if begins := split(nil, h.ahead[i].text).begins; begins != withEither {
			h.Timed = begins == withTime
			return nil
		}
		// A live feeder must not wait for more lines than it takes.
		if timed, untimed := h.countFitting(true, fits), h.countFitting(false, fits); min(timed, untimed) == 0 && max(timed, untimed) == len(h.ahead) {
			h.Timed = timed > 0
			return nil
		}
	}
	timed, untimed := h.countFitting(true, fits), h.countFitting(false, fits)
	half := len(h.ahead) / 2
	if timed > half == (untimed > half) {
		return &Error{
			Line: h.first, Cause: fmt.Sprintf("%s may be a time or the frame's first bytes, and no line settles which", Quote(split(nil, h.ahead[0].text).words[0])),
			Advice: "put tx or rx before the bytes, or write them without spaces",
		}
	}
	h.Timed = timed > half
	return nil
}

// countFitting counts the lines ahead that are proper frames if read with a time, or without.
func (h *Hex) countFitting(timed bool, fits func([]byte) bool) (count int) {
	trial := Hex{Timed: timed}
	var f Frame
	for _, l := range h.ahead {
		if trial.parse(l, &f) != nil {
			return 0
		}
		if fits(f.Data) {
			count++
		}
	}
	return count
}

func (h *Hex) readAhead() bool {
	if h.ended != nil {
		return false
	}
	l, err := h.readLine()
	h.ended = err
	if err == nil {
		h.ahead = append(h.ahead, line{l.number, slices.Clone(l.text)})
	}
	return err == nil
}

func (h *Hex) readLine() (line, error) {
	for h.scanner.Scan() {
		h.number++
		if h.scanner.Err() != nil {
			break // what a failed read leaves is no whole line
		}
		text, comment := cutComment(h.scanner.Bytes())
		if len(text) > 0 {
			return line{h.number, text}, nil
		}
		if words, isDirective := bytes.CutPrefix(comment, []byte(directive)); isDirective && len(h.ahead)+h.first == 0 {
			h.Stated = append(h.Stated, strings.Fields(string(words))...)
		}
	}
	switch err := h.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, &Error{Line: h.number + 1, Cause: fmt.Sprintf("the line is longer than the limit of %d bytes", maxLine), Advice: formAdvice}
	case err != nil:
		return line{}, err
	}
	return line{}, io.EOF
}

// Next implements [Parser].
func (h *Hex) Next(f *Frame) error {
	if len(h.ahead) > 0 {
		l := h.ahead[0]
		h.ahead = h.ahead[1:]
		return h.parse(l, f)
	}
	if h.ended != nil {
		return h.ended
	}
	l, err := h.readLine()
	if err != nil {
		return err
	}
	return h.parse(l, f)
}

func (h *Hex) parse(l line, f *Frame) error {
	parts := split(h.words[:0], l.text)
	h.words = parts.words
	*f = Frame{Untimed: !h.Timed, Port: parts.port, Line: l.number}
	problem := h.checkForm(parts)
	digits := parts.words[parts.bytesAt:]
	if problem == nil && h.Timed {
		digits = parts.words[max(parts.bytesAt, 1):]
		problem = h.readTime(parts, f)
	}
	if problem == nil {
		problem = h.readBytes(h.settlePrefix(digits), f)
	}
	if problem != nil {
		problem.Line = l.number
		return problem
	}
	return nil
}

// checkForm refuses a line that has other columns than the first.
func (h *Hex) checkForm(parts columns) *Error {
	var cause string
	switch {
	case parts.port == "" && parts.begins != withTime && !isHexLike(parts.words[0]):
		return &Error{Cause: Quote(parts.words[0]) + " is no time, direction or hex bytes", Advice: formAdvice}
	case h.Directed && parts.port == "":
		cause = "the line has no tx or rx, unlike line %d"
	case !h.Directed && parts.port != "":
		cause = "the line has a direction, unlike line %d"
	case h.Timed && parts.begins == withBytes:
		cause = "the line has no time, unlike line %d"
	case !h.Timed && parts.bytesAt > 0 && parts.begins == withTime:
		cause = "the line has a time, unlike line %d"
	default:
		return nil
	}
	return &Error{Cause: fmt.Sprintf(cause, h.first), Advice: "give all lines the same columns, of [TIME] [tx|rx] BYTES"}
}

func (h *Hex) readTime(parts columns, f *Frame) *Error {
	var ok bool
	f.Time, f.Picos, ok = parseTime(parts.words[0], parts.unit)
	if !ok {
		return &Error{Cause: Quote(parts.words[0]) + " is no time", Advice: "write nanoseconds, as in 1200 or 1200.5, and begin a line that is no frame with #"}
	}
	if parts.begins == withEither && f.Time < h.latest {
		return &Error{
			Cause:  Quote(parts.words[0]) + " is before the time of the frame above, so it may be a first byte",
			Advice: "put tx or rx between the time and the bytes",
		}
	}
	h.latest = f.Time
	return nil
}

// settlePrefix tells a frame that is written with 0x from one whose first byte has an unknown half, by which of them fits.
func (h *Hex) settlePrefix(words [][]byte) [][]byte {
	if len(words) != 1 || h.fits == nil || !has0x(words[0]) {
		return words
	}
	fits := func(words [][]byte) bool {
		var f Frame
		return h.readBytes(words, &f) == nil && h.fits(f.Data)
	}
	unprefixed := [][]byte{words[0][:2], words[0][2:]}
	if !fits(words) && fits(unprefixed) {
		return unprefixed
	}
	return words
}

func (h *Hex) readBytes(words [][]byte, f *Frame) *Error {
	data, unknown := h.data[:0], h.unknown[:0]
	for _, word := range words {
		digits, prefixed := cutHexPrefix(word)
		if bytes.IndexByte(digits, '_') >= 0 {
			digits = bytes.ReplaceAll(digits, []byte("_"), nil)
		}
		// %0h writes a small byte with one digit.
		if len(digits) == 1 && len(words) > 1 && (prefixed || nibble(digits[0]) == unknownDigit) {
			digits = []byte{'0', digits[0]}
		}
		if at := slices.IndexFunc(digits, isNoDigit); at >= 0 {
			wrong := bytes.Runes(digits[at:min(len(digits), at+4)])[0]
			return &Error{Cause: fmt.Sprintf("%q, at byte %d of the frame, is no hex digit", wrong, len(data)+at/2), Advice: formAdvice}
		}
		if len(digits)%2 != 0 {
			return &Error{
				Cause:  fmt.Sprintf("%s has an odd number of hex digits, %d", Quote(word), len(digits)),
				Advice: "write each byte with two digits, as %02x does, and check that the line is whole",
			}
		}
		for i := 0; i < len(digits); i += 2 {
			high, low := nibble(digits[i]), nibble(digits[i+1])
			value := high<<4 | low&0xf
			if high == unknownDigit || low == unknownDigit {
				unknown = append(append(unknown, make([]bool, len(data)-len(unknown))...), true)
				value = 0
			}
			data = append(data, value)
		}
	}
	if len(unknown) > 0 {
		unknown = append(unknown, make([]bool, len(data)-len(unknown))...)
	}
	h.data, h.unknown = data, unknown
	f.Data, f.Unknown = data, unknown
	switch {
	case len(data) == 0:
		return &Error{Cause: "the line has no bytes", Advice: formAdvice}
	case len(data) > MaxFrame:
		return &Error{Cause: fmt.Sprintf("the frame has more than the limit of %d bytes", MaxFrame), Advice: formAdvice}
	}
	return nil
}
