// Package pyformat prints numbers and text by Python's format specifications, such as 08x or >10.2f.
package pyformat

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxWidth bounds a width and a precision.
const MaxWidth = 4096

// Spec is [[fill]align][sign][#][0][width][grouping][.precision][type]. A part that is left out is zero.
type Spec struct {
	Fill      rune
	Align     byte // < > ^, or = to pad after the sign
	Sign      byte
	Alternate bool
	Zero      bool
	Width     int
	Grouping  byte
	Precise   bool // Precision is given
	Precision int
	Type      byte
	// Digits is the least number of digits of an integer, as in %.4d.
	Digits int
}

const (
	integerTypes = "bcdoxX"
	floatTypes   = "eEfFgG%"
)

// Parse reads a specification, and refuses one that suits no value.
func Parse(text string) (Spec, error) {
	var s Spec
	rest := text
	take := func(signs string) byte {
		if rest == "" || strings.IndexByte(signs, rest[0]) < 0 {
			return 0
		}
		sign := rest[0]
		rest = rest[1:]
		return sign
	}
	fill, size := utf8.DecodeRuneInString(rest)
	if len(rest) > size && strings.IndexByte("<>^=", rest[size]) >= 0 {
		s.Fill, rest = fill, rest[size:]
	}
	s.Align = take("<>^=")
	s.Sign = take("+- ")
	s.Alternate = take("#") != 0
	s.Zero = take("0") != 0
	var err error
	s.Width, rest, err = CutWidth(rest)
	if err != nil {
		return s, err
	}
	s.Grouping = take(",_")
	s.Precise = take(".") != 0
	if s.Precise {
		before := rest
		s.Precision, rest, err = CutWidth(rest)
		if err != nil {
			return s, err
		}
		if rest == before {
			return s, fmt.Errorf("the format %q needs digits after its dot", text)
		}
	}
	s.Type = take(integerTypes + floatTypes + "s")
	if rest != "" {
		return s, fmt.Errorf("there is no format %q", text)
	}
	return s, s.check()
}

func (s Spec) check() error {
	switch {
	case s.Type == 's':
		return s.CheckText()
	case s.Precise && s.WantsInteger():
		return fmt.Errorf("the format %c takes no precision", s.Type)
	case s.Grouping == ',' && s.WantsInteger() && s.Type != 'd':
		return fmt.Errorf("the format %c takes no comma", s.Type)
	case s.Type == 'c' && (s.Sign != 0 || s.Alternate || s.Grouping != 0):
		return fmt.Errorf("the format %c takes only a width", s.Type)
	}
	return nil
}

// CutWidth reads the digits at the start of text. With none, the width is 0.
func CutWidth(text string) (width int, rest string, err error) {
	rest = strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if digits == "" {
		return 0, rest, nil
	}
	width, err = strconv.Atoi(digits)
	if err != nil || width > MaxWidth {
		return 0, rest, ErrTooWide
	}
	return width, rest, nil
}

// ErrTooWide refuses a width or a precision above MaxWidth.
var ErrTooWide = errors.New("a width or a precision may be at most 4096")

// WantsInteger reports whether the type is one that only integers have.
func (s Spec) WantsInteger() bool { return strings.IndexByte(integerTypes, s.Type) >= 0 }

// WantsFloat reports whether the type prints a number as a float.
func (s Spec) WantsFloat() bool { return strings.IndexByte(floatTypes, s.Type) >= 0 }

// CheckText says why text cannot have the format.
func (s Spec) CheckText() error {
	switch {
	case s.Type != 0 && s.Type != 's':
		return fmt.Errorf("the format %c is for numbers, not text", s.Type)
	case s.Sign != 0 || s.Alternate || s.Grouping != 0 || s.Align == '=':
		return errors.New("text takes only a fill, an alignment, a width and a precision")
	}
	return nil
}

// CheckInteger says why an integer cannot have the format.
func (s Spec) CheckInteger() error {
	switch {
	case s.Type == 's':
		return fmt.Errorf("the format %c is for text, not numbers", s.Type)
	case s.Precise && !s.WantsFloat():
		return fmt.Errorf("an integer takes no precision; write .%df", s.Precision)
	}
	return nil
}

// CheckFloat says why a float cannot have the format.
func (s Spec) CheckFloat() error {
	if s.Type != 0 && !s.WantsFloat() {
		return fmt.Errorf("the format %c is not for floats", s.Type)
	}
	return nil
}

// ClosingBrace returns the index of the brace that closes the one at open, or -1.
func ClosingBrace(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
