package testrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
)

// call is the arguments of one call of a built-in.
type call struct {
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack is starlark.UnpackArgs.
func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

type function func(call) (starlark.Value, error)

// builtin names the function in its errors.
func (f function) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		value, err := f(call{name, args, kwargs})
		if err == nil || errors.As(err, new(skipError)) || errors.As(err, new(*mismatch)) {
			return value, err
		}
		// The cause is not wrapped: the place of a script's error would replace that of the call.
		return nil, errors.New(name + ": " + strings.TrimPrefix(err.Error(), name+": "))
	})
}

// immutable is the part of starlark.Value that this package's values share.
type immutable struct{}

func (immutable) Freeze()               {}
func (immutable) Truth() starlark.Bool  { return true }
func (immutable) Hash() (uint32, error) { return 0, errors.New("this value cannot be hashed") }

// object is a named set of attributes.
type object struct {
	immutable
	kind       string
	attributes starlark.StringDict
}

func (o *object) Type() string                             { return o.kind }
func (o *object) AttrNames() []string                      { return o.attributes.Keys() }
func (o *object) Attr(name string) (starlark.Value, error) { return o.attributes[name], nil }
func (o *object) String() string                           { return o.kind + o.attributes.String() }

// objectOf offers a report's struct under the names of its JSON, so that tests and reports agree.
func objectOf[T any](report T) *object { return reflected(reflect.ValueOf(report)).(*object) }

func reflected(v reflect.Value) starlark.Value {
	if named, ok := v.Interface().(fmt.Stringer); ok && v.CanUint() {
		return starlark.String(named.String())
	}
	if values, ok := v.Interface().(map[string]json.RawMessage); ok {
		return dictOf(slices.Sorted(maps.Keys(values)), func(name string) (string, starlark.Value) { return name, decoded(values[name]) })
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
		o := &object{kind: strings.ToLower(v.Type().Name()), attributes: starlark.StringDict{}}
		for _, field := range reflect.VisibleFields(v.Type()) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				o.attributes[name] = reflected(v.FieldByIndex(field.Index))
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

// dictOf indexes a list.
func dictOf[T any](items []T, entry func(T) (string, starlark.Value)) *starlark.Dict {
	dict := starlark.NewDict(len(items))
	for _, item := range items {
		key, value := entry(item)
		_ = dict.SetKey(starlark.String(key), value) // a new dict takes any string
	}
	return dict
}

// eachEntry visits the entries of a dict, which may be nil, whose keys are strings.
func eachEntry(entries *starlark.Dict, visit func(key string, value starlark.Value) error) error {
	if entries == nil {
		return nil
	}
	for key, value := range entries.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return fmt.Errorf("the key %s is not a string", key)
		}
		if err := visit(string(name), value); err != nil {
			return err
		}
	}
	return nil
}

func listOf[T any](items []T) starlark.Value { return reflected(reflect.ValueOf(items)) }
