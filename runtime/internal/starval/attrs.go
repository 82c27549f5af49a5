package starval

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
)

// Attrs is a named set of attributes.
type Attrs struct {
	Object
	Kind   string
	Values starlark.StringDict
}

// Type implements starlark.HasAttrs.
func (o *Attrs) Type() string { return o.Kind }

// AttrNames implements starlark.HasAttrs.
func (o *Attrs) AttrNames() []string { return o.Values.Keys() }

// Attr implements starlark.HasAttrs.
func (o *Attrs) Attr(name string) (starlark.Value, error) { return o.Values[name], nil }

// String implements starlark.HasAttrs.
func (o *Attrs) String() string { return o.Kind + o.Values.String() }

// AttrsOf offers a report's struct under the names of its JSON, so that tests and reports agree.
func AttrsOf[T any](report T) *Attrs { return reflected(reflect.ValueOf(report)).(*Attrs) }

func reflected(v reflect.Value) starlark.Value {
	if named, ok := v.Interface().(fmt.Stringer); ok && v.CanUint() {
		return starlark.String(named.String())
	}
	if values, ok := v.Interface().(map[string]json.RawMessage); ok {
		return DictOf(slices.Sorted(maps.Keys(values)), func(name string) (string, starlark.Value) { return name, decoded(values[name]) })
	}
	switch {
	case v.CanInt():
		return starlark.MakeInt64(v.Int())
	case v.CanUint():
		return starlark.MakeUint64(v.Uint())
	case v.CanFloat():
		return starlark.Float(v.Float())
	case v.Kind() == reflect.Bool:
		return starlark.Bool(v.Bool())
	case v.Kind() == reflect.String:
		return starlark.String(v.String())
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return reflected(v.Elem())
	case v.Kind() == reflect.Slice:
		items := make([]starlark.Value, v.Len())
		for i := range items {
			items[i] = reflected(v.Index(i))
		}
		return starlark.NewList(items)
	case v.Kind() == reflect.Struct:
		o := &Attrs{Kind: kindOf(v.Type()), Values: starlark.StringDict{}}
		for _, field := range reflect.VisibleFields(v.Type()) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				o.Values[name] = reflected(v.FieldByIndex(field.Index))
			}
		}
		return o
	}
	return starlark.None
}

// decoded returns the value that some JSON of a report spells.
func decoded(text json.RawMessage) starlark.Value {
	value, err := starlark.Call(new(starlark.Thread), starlarkjson.Module.Members["decode"], starlark.Tuple{starlark.String(text)}, nil)
	if err != nil {
		return starlark.None
	}
	return value
}

// DictOf indexes a list.
func DictOf[T any](items []T, entry func(T) (string, starlark.Value)) *starlark.Dict {
	dict := starlark.NewDict(len(items))
	for _, item := range items {
		key, value := entry(item)
		_ = dict.SetKey(starlark.String(key), value) // a new dict takes any string
	}
	return dict
}

// ListOf is AttrsOf for a list.
func ListOf[T any](items []T) starlark.Value { return reflected(reflect.ValueOf(items)) }

// kindOf names a struct for scripts, to which the result of record is a "result" as that of verify is.
func kindOf(t reflect.Type) string {
	name := strings.ToLower(t.Name())
	return strings.TrimPrefix(strings.TrimPrefix(name, "recording"), "record")
}
