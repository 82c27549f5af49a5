package host

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
)

// boundedRange is range with a limit, because steps are not counted while a built-in consumes one.
func boundedRange(r *Run, c starval.Call) (starlark.Value, error) {
	value, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(r.Thread, c.Args, c.Kwargs)
	if err != nil {
		return nil, starval.Named(err)
	}
	if n := starlark.Len(value); n < 0 || n > supervise.MaxSteps {
		return nil, fmt.Errorf("a range may have at most %d elements", supervise.MaxSteps)
	}
	return value, nil
}

// enum returns the named values of an enum, or of the enums of a field, as attributes.
func (r *Run) enum(c starval.Call) (starlark.Value, error) {
	var name string
	if err := c.Unpack("name", &name); err != nil {
		return nil, err
	}
	enums := []*dec.Enum{r.Files.Program.Enum(name)}
	if enums[0] == nil {
		field, err := r.Files.Program.Expr(dec.Plain("<string>", name))
		if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
			return nil, errors.New(strings.TrimSuffix(problems[0].Message+"; "+problems[0].Hint, "; "))
		}
		enums = field.Type().Enums
		if len(enums) == 0 {
			return nil, fmt.Errorf("%s has no named values", name)
		}
	}
	values := starlark.StringDict{}
	for _, enum := range enums {
		for _, member := range enum.Members {
			value, _ := enum.Lookup(member.Name)
			values[member.Name] = starlark.MakeUint64(value)
		}
	}
	return starval.StructOf(name, values), nil
}
