package dec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec/check"
)

// ParseNumber reads a number as conditions spell it: 42, 0x2a, 2ms (in nanoseconds) or 16MB.
func ParseNumber(text string) (uint64, bool) {
	value, _, ok := check.ParseNumber(text)
	return value, ok
}

// ParseTime reads a time that a user typed, such as 250us, 1.5S or 1h30m. Only 0 may lack a unit.
func ParseTime(text string) (time.Duration, error) {
	text = strings.NewReplacer("_", "", " ", "").Replace(text)
	t, err := time.ParseDuration(strings.ToLower(text))
	if err == nil {
		return t, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	_, measure, _ := check.ParseNumber(text)
	switch {
	case err == nil && number == 0:
		return 0, nil
	case err == nil && strings.Trim(text, "+-.0123456789") == "":
		return 0, fmt.Errorf("a time needs its unit, as in %[1]sus, %[1]sms or %[1]ss", text)
	case measure == check.Size:
		return 0, errors.New("that is a size; give a time with its unit, such as 200us, 2ms or 1.5s")
	}
	return 0, errors.New("give a time with its unit, such as 200us, 2ms or 1.5s")
}

// ParseSize reads a count of bytes that a user typed, such as 4096, 512B, 64KiB or 16mb.
func ParseSize(text string) (uint64, error) {
	text = strings.ReplaceAll(text, " ", "")
	size, measure, ok := check.ParseNumber(text)
	if !ok {
		size, measure, ok = check.ParseNumber(strings.TrimSuffix(strings.ToUpper(text), "B"))
		ok = ok && measure == check.Count
	}
	switch {
	case !ok:
		return 0, errors.New("give a whole number of bytes, such as 4096, 64KB or 1.5MB")
	case measure == check.Duration:
		return 0, errors.New("that is a time; give a size, such as 4096, 64KB or 1.5MB")
	}
	return size, nil
}
