package units

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// SpellDefault writes a time with its unit, so that it can be typed back.
func SpellDefault(fallback starlark.Value, measures Unit) string {
	if measures != Time || len(starval.Items(fallback)) == 0 {
		return fallback.String()
	}
	var times []string
	for _, item := range starval.Items(fallback) {
		t, err := starval.WholeNumber(item)
		if err != nil {
			return fallback.String()
		}
		times = append(times, strings.ReplaceAll(time.Duration(t).String(), "µ", "u"))
	}
	return strings.Join(times, ",")
}

// parseQuantity reads a time or a size.
func parseQuantity(text string, measures Unit) (starlark.Int, error) {
	if measures == Time {
		t, err := dec.ParseTime(text)
		return starlark.MakeInt64(int64(t)), err
	}
	digits, negative := strings.CutPrefix(text, "-")
	size, err := dec.ParseSize(digits)
	return signed(size, negative), err
}

// Parse reads text as a value of the default's type. With a default of None, what reads as a number is one.
func Parse(text string, like starlark.Value, measures Unit) (starlark.Value, error) {
	switch like.(type) {
	case starlark.String:
		return starlark.String(text), nil
	case *starlark.List, starlark.Tuple:
		return parseList(text, append(starval.Items(like), starlark.None)[0], measures)
	}
	text = strings.TrimSpace(text)
	if measures == Time || measures == Size {
		quantity, err := parseQuantity(text, measures)
		if _, isFloat := like.(starlark.Float); isFloat {
			return quantity.Float(), err
		}
		return quantity, err
	}
	number, isNumber := parseInt(text)
	switch like.(type) {
	case starlark.Bool:
		if i := slices.Index([]string{"false", "true", "no", "yes", "off", "on", "0", "1"}, strings.ToLower(text)); i >= 0 {
			return starlark.Bool(i%2 == 1), nil
		}
		return nil, errors.New("want true or false")
	case starlark.Int:
		if !isNumber {
			return nil, errors.New("want a whole number, such as 42, 0x12, 2ms or 16MB")
		}
	case starlark.Float:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return starlark.Float(f), nil
		}
		if !isNumber {
			return nil, errors.New("want a number")
		}
		return number.Float(), nil
	}
	if isNumber {
		return number, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return starlark.Float(f), nil
	}
	return starlark.String(text), nil
}

func parseList(text string, like starlark.Value, measures Unit) (starlark.Value, error) {
	var values []starlark.Value
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		if part == "" {
			continue
		}
		value, err := Parse(part, like, measures)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return starlark.NewList(values), nil
}

func parseInt(text string) (starlark.Int, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	value, ok := dec.ParseNumber(digits)
	return signed(value, negative), ok
}

func signed(magnitude uint64, negative bool) starlark.Int {
	if negative {
		return starlark.MakeInt(0).Sub(starlark.MakeUint64(magnitude))
	}
	return starlark.MakeUint64(magnitude)
}
