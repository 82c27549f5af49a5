package term

import (
	"fmt"
	"strconv"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
)

// Scaled gives a value to three digits, with a gap before its prefix: "1.5k", or "1.5 k" for a unit to follow.
func Scaled(value float64, gap string) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for len(prefixes) > 1 && value >= 999.5 {
		value, prefixes = value/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.3g%s%s", value, gap, prefixes[0])
}

// BitRate spells bits a second.
func BitRate(bits float64) string { return Scaled(bits, " ") + "b/s" }

// Roughly gives a time to three digits.
func Roughly(ns int64) string {
	step := int64(1)
	for ns/step >= 1000 {
		step *= 10
	}
	return dec.FormatDuration(int64(time.Duration(ns).Round(time.Duration(step))))
}

// UnlessZero gives a count for a table, in which 0 is an empty cell.
func UnlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
