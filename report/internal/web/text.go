package web

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
)

// Text is one line from outside. It is cut to size and made printable as it is written.
type Text string

// Prose is several lines of [Text].
type Prose string

const (
	maxText  = 2000
	maxProse = 20_000
)

// Shown is the text as a page has it.
func (t Text) Shown() string { return dec.Printable(Clip(string(t), maxText)) }

// MarshalText gives what is shown.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.Shown()), nil }

// MarshalText gives what is shown.
func (p Prose) MarshalText() ([]byte, error) {
	return []byte(dec.PrintableLines(Clip(string(p), maxProse))), nil
}

// Clip cuts a string to a number of bytes, and says how many more there were.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && s[limit]&0xc0 == 0x80 { // inside a character
		limit--
	}
	return fmt.Sprintf("%s… (%d more bytes left out)", s[:limit], len(s)-limit)
}

// MaxListed is how many items a list of texts keeps.
const MaxListed = 50

// Texts keeps the first of a list, and says how many more there were.
func Texts(all []string) (kept []Text) {
	for i, s := range all {
		if i == MaxListed {
			return append(kept, Text(fmt.Sprintf("(%d more left out)", len(all)-i)))
		}
		kept = append(kept, Text(s))
	}
	return kept
}

// Seconds spells nanoseconds in full, as `ibscript show` does.
func Seconds(ns int64) string {
	sign, size := "", uint64(ns)
	if ns < 0 {
		sign, size = "-", -size
	}
	return fmt.Sprintf("%s%d.%09d", sign, size/1e9, size%1e9)
}

// SecondsIf is [Seconds], or empty for a trace that has no times.
func SecondsIf(timed bool, ns int64) string {
	if !timed {
		return ""
	}
	return Seconds(ns)
}
