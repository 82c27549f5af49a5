package html

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// text is one line from outside, and prose is several. Both are cut to size and made printable as they are written.
type (
	text  string
	prose string
)

const (
	maxText  = 2000
	maxProse = 20_000
)

func (t text) shown() string { return dec.Printable(clip(string(t), maxText)) }

func (t text) MarshalText() ([]byte, error) { return []byte(t.shown()), nil }

func (p prose) MarshalText() ([]byte, error) {
	return []byte(dec.PrintableLines(clip(string(p), maxProse))), nil
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && s[limit]&0xc0 == 0x80 { // inside a character
		limit--
	}
	return fmt.Sprintf("%s… (%d more bytes left out)", s[:limit], len(s)-limit)
}

const maxListed = 50

// texts keeps the first of a list, and says how many more there were.
func texts(all []string) (kept []text) {
	for i, s := range all {
		if i == maxListed {
			return append(kept, text(fmt.Sprintf("(%d more left out)", len(all)-i)))
		}
		kept = append(kept, text(s))
	}
	return kept
}

// seconds spells nanoseconds in full, as `ibscript show` does.
func seconds(ns int64) string {
	sign, size := "", uint64(ns)
	if ns < 0 {
		sign, size = "-", -size
	}
	return fmt.Sprintf("%s%d.%09d", sign, size/1e9, size%1e9)
}

// tally gives "2 passed, 1 failed" for the counts that are not zero.
func tally(counts []int, names ...string) string {
	var parts []string
	for i, n := range counts {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", names[i]))
		}
	}
	return strings.Join(parts, ", ")
}
