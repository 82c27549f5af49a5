package host

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

const maxHexWidth = 1024

func hexText(_ *Run, c call) (starlark.Value, error) {
	var value starlark.Value
	var width int
	if err := c.unpack("n", &value, "width?", &width); err != nil {
		return nil, err
	}
	switch v := value.(type) {
	case starlark.Bytes:
		return starlark.String(hex.EncodeToString([]byte(v))), nil
	case starlark.Int:
		digits, negative := strings.CutPrefix(v.BigInt().Text(16), "-")
		text := "0x" + strings.Repeat("0", max(0, min(width, maxHexWidth)-len(digits))) + digits
		if negative {
			text = "-" + text
		}
		return starlark.String(text), nil
	}
	return nil, fmt.Errorf("got %s, want int or bytes", value.Type())
}

func durationText(_ *Run, c call) (starlark.Value, error) {
	var t nanoseconds
	if err := c.unpack("t", &t); err != nil {
		return nil, err
	}
	return starlark.String(dec.FormatDuration(int64(t))), nil
}

func sum(_ *Run, c call) (total starlark.Value, err error) {
	var values starlark.Iterable
	total = starlark.MakeInt(0)
	if err := c.unpack("values", &values, "start?", &total); err != nil {
		return nil, err
	}
	for value := range starlark.Elements(values) {
		if total, err = starlark.Binary(syntax.PLUS, total, value); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// boundedRange is range with a limit, because steps are not counted while a built-in consumes one.
func boundedRange(r *Run, c call) (starlark.Value, error) {
	value, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(r.thread, c.args, c.kwargs)
	if err != nil {
		return nil, namedError{err}
	}
	if n := starlark.Len(value); n < 0 || n > MaxSteps {
		return nil, fmt.Errorf("a range may have at most %d elements", MaxSteps)
	}
	return value, nil
}

// enum returns the named values of an enum, or of the enums of a field, as attributes.
func (r *Run) enum(c call) (starlark.Value, error) {
	var name string
	if err := c.unpack("name", &name); err != nil {
		return nil, err
	}
	enums := []*dec.Enum{r.script.Program.Enum(name)}
	if enums[0] == nil {
		field, err := r.script.Program.Expr(dec.Plain("<string>", name))
		if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
			return nil, errors.New(strings.TrimSuffix(problems[0].Message+"; "+problems[0].Hint, "; "))
		}
		if enums = field.Type().Enums; len(enums) == 0 {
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
	return &structValue{Struct: starlarkstruct.FromStringDict(starlark.String(name), values)}, nil
}
