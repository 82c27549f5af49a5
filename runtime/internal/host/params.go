package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
)

func (r *Run) param(c call) (starlark.Value, error) {
	var info ParamInfo
	var fallback starlark.Value = starlark.None
	var stated string
	err := c.unpack("name", &info.Name, "default?", &fallback, "doc?", &info.Doc, "unit?", &stated)
	if err != nil {
		return nil, err
	}
	measures, ok := statedUnits[stated]
	if stated == "" {
		measures = r.unitOfArgument("default", 1)
	} else if !ok {
		return nil, fmt.Errorf(`the unit is "ns" for a time or "B" for a size, not %q`, stated)
	}
	info.Default = fallback.String()
	if !slices.Contains(r.params, info) {
		r.params = append(r.params, info)
	}
	value := fallback
	if given, ok := r.script.options.Params[info.Name]; ok {
		value, err = parseParam(given, fallback)
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", info.Name, given, err)
		}
	}
	file := r.thread.CallFrame(1).Pos.Filename()
	r.lets = append(r.lets, letDecl{name: "param." + info.Name, file: file, value: value, isParam: true, isTime: measures == timeUnit})
	return value, nil
}

// parseParam reads text as a value of the default's type. With a default of None, what reads as a number is one.
func parseParam(text string, like starlark.Value) (starlark.Value, error) {
	if _, ok := like.(starlark.String); ok {
		return starlark.String(text), nil
	}
	text = strings.TrimSpace(text)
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
	case *starlark.List, starlark.Tuple:
		return parseList(text, append(items(like), starlark.None)[0])
	}
	if isNumber {
		return number, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return starlark.Float(f), nil
	}
	return starlark.String(text), nil
}

func parseList(text string, like starlark.Value) (starlark.Value, error) {
	var values []starlark.Value
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := parseParam(part, like)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return starlark.NewList(values), nil
}

func parseInt(text string) (starlark.Int, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	value, ok := lang.ParseNumber(digits)
	if negative {
		return starlark.MakeInt(0).Sub(starlark.MakeUint64(value)), ok
	}
	return starlark.MakeUint64(value), ok
}
