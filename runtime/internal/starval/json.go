package starval

import (
	"encoding/json"
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// JSONValues spells the values that a handler gave, which may be nil.
func JSONValues(given *starlark.Dict) (map[string]json.RawMessage, error) {
	if given == nil {
		return map[string]json.RawMessage{}, nil
	}
	values := make(map[string]json.RawMessage, given.Len())
	for key, value := range given.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return nil, fmt.Errorf("the key %s is not a string", key)
		}
		text, err := jsonValue(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[string(name)] = text
	}
	return values, nil
}

// jsonValue spells a value as a field's would be: one plain value, or a list of them.
func jsonValue(value starlark.Value) (json.RawMessage, error) {
	switch value.(type) {
	case *starlark.List, starlark.Tuple:
	default:
		return plainJSON(value)
	}
	list := []json.RawMessage{}
	for _, item := range Items(value) {
		text, err := plainJSON(item)
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return json.Marshal(list)
}

func plainJSON(value starlark.Value) (json.RawMessage, error) {
	switch value := value.(type) {
	case starlark.NoneType:
		return json.Marshal(nil)
	case starlark.Bool:
		return json.Marshal(bool(value))
	case starlark.Int:
		return json.RawMessage(value.String()), nil
	case starlark.Float:
		if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			return json.Marshal(nil)
		}
		return json.Marshal(float64(value))
	case starlark.String:
		return dec.AppendJSONString(nil, string(value)), nil
	case starlark.Bytes:
		return fmt.Appendf(nil, `"%x"`, string(value)), nil
	}
	return nil, fmt.Errorf("got %s, want a number, a string, bytes, a bool, None or a list of those", value.Type())
}
