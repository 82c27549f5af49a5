package host

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/units"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

func (r *Run) param(c starval.Call) (starlark.Value, error) {
	var info ParamInfo
	var fallback starlark.Value = starlark.None
	var stated string
	err := c.Unpack("name", &info.Name, "default?", &fallback, "doc?", &info.Doc, "unit?", &stated)
	if err != nil {
		return nil, err
	}
	measures, err := r.unitOfParam(stated, fallback)
	if err != nil {
		return nil, err
	}
	info.Default = units.SpellDefault(fallback, measures)
	if !slices.Contains(r.params, info) {
		r.params = append(r.params, info)
	}
	value := fallback
	if given, ok := r.script.options.Params[info.Name]; ok {
		typed := measures
		if slices.Contains(r.script.options.Computed, info.Name) {
			typed = units.Unknown
		}
		value, err = units.Parse(given, fallback, typed)
		if err != nil {
			return nil, &core.ParamError{Name: info.Name, Value: given, Cause: err}
		}
	}
	file := r.Thread.CallFrame(1).Pos.Filename()
	r.lets = append(r.lets, vocab.Let{Name: "param." + info.Name, File: file, Value: value, IsParam: true, IsTime: measures == units.Time})
	return value, nil
}

// unitOfParam returns the stated unit, or else the one in which the default is written.
func (r *Run) unitOfParam(stated string, fallback starlark.Value) (units.Unit, error) {
	numeric := !slices.ContainsFunc(starval.Items(fallback), func(v starlark.Value) bool {
		_, isNumber := starlark.AsFloat(v)
		return !isNumber
	})
	measures, known := units.Stated[stated]
	switch {
	case stated == "" && numeric:
		return units.OfArgument(r.Files, r.Thread.CallFrame(1).Pos, "default", 1), nil
	case stated == "":
		return units.Unknown, nil
	case !known:
		return units.Unknown, fmt.Errorf(`the unit is "ns" for a time or "B" for a size, not %q`, stated)
	case !numeric:
		return units.Unknown, fmt.Errorf("with a unit, the default is a number, a list of numbers or None, not %s", fallback)
	}
	return measures, nil
}
