// Package starval holds what all Starlark built-ins share, and the values that need no run.
package starval

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
)

// Call is the arguments of one call of a built-in.
type Call struct {
	Name   string
	Args   starlark.Tuple
	Kwargs []starlark.Tuple
}

// Unpack is starlark.UnpackArgs: names, optional ones ending in "?", alternate with pointers.
func (c Call) Unpack(pairs ...any) error {
	if err := starlark.UnpackArgs(c.Name, c.Args, c.Kwargs, pairs...); err != nil {
		return namedError{err}
	}
	return nil
}

type namedError struct{ error }

// Named marks an error that already starts with the name of its built-in.
func Named(err error) error { return namedError{err} }

// Result puts the built-in's name before an error.
func (c Call) Result(value starlark.Value, err error) (starlark.Value, error) {
	if _, named := errors.AsType[namedError](err); err != nil && !named {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return value, err
}

// OneString returns the only argument of a call.
func (c Call) OneString(name string) (value string, err error) {
	if len(c.Args) == 1 && len(c.Kwargs) == 0 {
		if s, ok := c.Args[0].(starlark.String); ok {
			return string(s), nil
		}
	}
	var unpacked string
	err = c.Unpack(name, &unpacked)
	return unpacked, err
}

// CheckArity refuses a function that could not be called with the given number of arguments.
func CheckArity(fn starlark.Callable, count int, want string) error {
	f, ok := fn.(*starlark.Function)
	if !ok {
		return nil
	}
	named := f.NumParams()
	if f.HasVarargs() {
		named--
	}
	if f.HasKwargs() {
		named--
	}
	fits := count <= named-f.NumKwonlyParams() || f.HasVarargs()
	for i := count; i < named; i++ {
		fits = fits && f.ParamDefault(i) != nil
	}
	if !fits {
		return fmt.Errorf("%s must take %s", f.Name(), want)
	}
	return nil
}
