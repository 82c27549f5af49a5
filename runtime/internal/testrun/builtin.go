package testrun

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Function is a built-in of a test.
type Function func(starval.Call) (starlark.Value, error)

// Builtin names the function in its errors.
func (f Function) Builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		value, err := f(starval.Call{Name: name, Args: args, Kwargs: kwargs})
		if err == nil || errors.As(err, new(SkipError)) || errors.As(err, new(*MismatchError)) {
			return value, err
		}
		// The cause is not wrapped: the place of a script's error would replace that of the call.
		return nil, errors.New(name + ": " + strings.TrimPrefix(err.Error(), name+": "))
	})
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
