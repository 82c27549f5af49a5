package starval

import (
	"fmt"
	"math"

	"go.starlark.net/starlark"
)

// Items returns the members of a list or tuple, nothing for None, and any other value alone.
func Items(v starlark.Value) []starlark.Value {
	switch v := v.(type) {
	case nil, starlark.NoneType:
		return nil
	case starlark.Tuple:
		return v
	case *starlark.List:
		items := make([]starlark.Value, v.Len())
		for i := range items {
			items[i] = v.Index(i)
		}
		return items
	}
	return []starlark.Value{v}
}

// StringList unpacks a string or a list of them.
type StringList []string

// Unpack implements starlark.Unpacker.
func (l *StringList) Unpack(v starlark.Value) error {
	for _, item := range Items(v) {
		text, ok := starlark.AsString(item)
		if !ok {
			return fmt.Errorf("got %s, want a string or a list of strings", item.Type())
		}
		*l = append(*l, text)
	}
	return nil
}

// Nanoseconds unpacks a time. A float is allowed, so that 1.5 * ms works.
type Nanoseconds int64

// Unpack implements starlark.Unpacker.
func (n *Nanoseconds) Unpack(v starlark.Value) error {
	value, err := WholeNumber(v)
	*n = Nanoseconds(value)
	return err
}

// WholeNumber reads an int, or rounds a float.
func WholeNumber(v starlark.Value) (value int64, err error) {
	if f, ok := v.(starlark.Float); ok {
		v, err = starlark.NumberToInt(starlark.Float(math.Round(float64(f))))
		if err != nil {
			return 0, err
		}
	}
	err = starlark.AsInt(v, &value)
	return value, err
}

// Number unpacks a finite int or float. None leaves it as it is.
type Number float64

// Unpack implements starlark.Unpacker.
func (n *Number) Unpack(v starlark.Value) error {
	if v == starlark.None {
		return nil
	}
	f, ok := starlark.AsFloat(v)
	if !ok || math.IsInf(f, 0) || math.IsNaN(f) {
		return fmt.Errorf("got %s %s, want a finite number", v.Type(), v)
	}
	*n = Number(f)
	return nil
}
