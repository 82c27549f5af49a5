package starval

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"
)

// Object is the part of starlark.Value that this module's own values share. They belong to one run, so never freeze.
type Object struct{}

// Freeze implements starlark.Value.
func (Object) Freeze() {}

// Truth implements starlark.Value.
func (Object) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (Object) Hash() (uint32, error) {
	return 0, errors.New("this value cannot be a key of a dict or a member of a set")
}

// Methods are those of one type, by name.
type Methods[T starlark.Value] map[string]func(T, Call) (starlark.Value, error)

// Bind returns a method of a value, or nil.
func (m Methods[T]) Bind(receiver T, name string) starlark.Value {
	method := m[name]
	if method == nil {
		return nil
	}
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		c := Call{Name: name, Args: args, Kwargs: kwargs}
		return c.Result(method(receiver, c))
	})
}

// Names lists the methods and the given attributes.
func (m Methods[T]) Names(attributes ...string) []string {
	for name := range m {
		attributes = append(attributes, name)
	}
	slices.Sort(attributes)
	return attributes
}

// BoundMethods remembers a value's methods, so that calling one in a handler allocates nothing.
type BoundMethods[T starlark.Value] map[string]starlark.Value

// Get returns a method of a value, or nil.
func (b *BoundMethods[T]) Get(m Methods[T], receiver T, name string) starlark.Value {
	if method := (*b)[name]; method != nil {
		return method
	}
	if *b == nil {
		*b = BoundMethods[T]{}
	}
	(*b)[name] = m.Bind(receiver, name)
	return (*b)[name]
}

// HasFixedAttrs is a value whose attributes never change, so that a misspelt one can be found before the script runs.
type HasFixedAttrs interface {
	starlark.HasAttrs
	fixedAttrs()
}

// FixedAttrs makes the value that embeds it a [HasFixedAttrs].
type FixedAttrs struct{}

func (FixedAttrs) fixedAttrs() {}
