package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// paramError is a bad value for a parameter. The script is not at fault, so it comes with no backtrace.
type paramError struct {
	name, value string
	cause       error
}

func (e *paramError) Error() string {
	return dec.Printable(fmt.Sprintf("parameter %s=%s: %v", e.name, e.value, e.cause))
}

func (r *Run) param(c call) (starlark.Value, error) {
	var info ParamInfo
	var fallback starlark.Value = starlark.None
	var stated string
	err := c.unpack("name", &info.Name, "default?", &fallback, "doc?", &info.Doc, "unit?", &stated)
	if err != nil {
		return nil, err
	}
	measures, err := r.unitOfParam(stated, fallback)
	if err != nil {
		return nil, err
	}
	info.Default = spellDefault(fallback, measures)
	if !slices.Contains(r.params, info) {
		r.params = append(r.params, info)
	}
	value := fallback
	if given, ok := r.script.options.Params[info.Name]; ok {
		typed := measures
		if slices.Contains(r.script.options.Computed, info.Name) {
			typed = unknownUnit
		}
		value, err = parseParam(given, fallback, typed)
		if err != nil {
			return nil, &paramError{info.Name, given, err}
		}
	}
	file := r.thread.CallFrame(1).Pos.Filename()
	r.lets = append(r.lets, letDecl{name: "param." + info.Name, file: file, value: value, isParam: true, isTime: measures == timeUnit})
	return value, nil
}

// unitOfParam returns the stated unit, or else the one in which the default is written.
func (r *Run) unitOfParam(stated string, fallback starlark.Value) (unit, error) {
	numeric := !slices.ContainsFunc(items(fallback), func(v starlark.Value) bool {
		_, isNumber := starlark.AsFloat(v)
		return !isNumber
	})
	measures, known := statedUnits[stated]
	switch {
	case stated == "" && numeric:
		return r.unitOfArgument("default", 1), nil
	case stated == "":
		return unknownUnit, nil
	case !known:
		return unknownUnit, fmt.Errorf(`the unit is "ns" for a time or "B" for a size, not %q`, stated)
	case !numeric:
		return unknownUnit, fmt.Errorf("with a unit, the default is a number, a list of numbers or None, not %s", fallback)
	}
	return measures, nil
}

// spellDefault writes a time with its unit, so that it can be typed back.
func spellDefault(fallback starlark.Value, measures unit) string {
	if measures != timeUnit || len(items(fallback)) == 0 {
		return fallback.String()
	}
	var times []string
	for _, item := range items(fallback) {
		t, err := wholeNumber(item)
		if err != nil {
			return fallback.String()
		}
		times = append(times, strings.ReplaceAll(time.Duration(t).String(), "µ", "u"))
	}
	return strings.Join(times, ",")
}

// parseQuantity reads a time or a size.
func parseQuantity(text string, measures unit) (starlark.Int, error) {
	if measures == timeUnit {
		t, err := dec.ParseTime(text)
		return starlark.MakeInt64(int64(t)), err
	}
	digits, negative := strings.CutPrefix(text, "-")
	size, err := dec.ParseSize(digits)
	return signed(size, negative), err
}

// parseParam reads text as a value of the default's type. With a default of None, what reads as a number is one.
func parseParam(text string, like starlark.Value, measures unit) (starlark.Value, error) {
	switch like.(type) {
	case starlark.String:
		return starlark.String(text), nil
	case *starlark.List, starlark.Tuple:
		return parseList(text, append(items(like), starlark.None)[0], measures)
	}
	text = strings.TrimSpace(text)
	if measures == timeUnit || measures == sizeUnit {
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

func parseList(text string, like starlark.Value, measures unit) (starlark.Value, error) {
	var values []starlark.Value
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := parseParam(part, like, measures)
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
