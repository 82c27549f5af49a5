package host

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

// call is the arguments of one call of a built-in.
type call struct {
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack is starlark.UnpackArgs: names, optional ones ending in "?", alternate with pointers.
func (c call) unpack(pairs ...any) error {
	if err := starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...); err != nil {
		return namedError{err}
	}
	return nil
}

// namedError already starts with the name of its built-in.
type namedError struct{ error }

// result puts the built-in's name before an error.
func (c call) result(value starlark.Value, err error) (starlark.Value, error) {
	if _, named := errors.AsType[namedError](err); err != nil && !named {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return value, err
}

type function func(*Run, call) (starlark.Value, error)

func (f function) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		r, c := t.Local(runKey).(*Run), call{name, args, kwargs}
		r.supervisor.endIfAbandoned()
		return c.result(f(r, c))
	})
}

var errNotTopLevel = errors.New("this declares something, so call it at the top level and not from a handler")

// declaration restricts a function to the top level.
func declaration(f function) function {
	return func(r *Run, c call) (starlark.Value, error) {
		if r.flowing {
			return nil, errNotTopLevel
		}
		return f(r, c)
	}
}

var builtins = starlark.StringDict{
	"ns": starlark.MakeInt(1), "us": starlark.MakeInt(1e3), "ms": starlark.MakeInt(1e6), "s": starlark.MakeInt(1e9),
	"KB": starlark.MakeInt(1 << 10), "MB": starlark.MakeInt(1 << 20), "GB": starlark.MakeInt(1 << 30),
}

func init() {
	for name, f := range map[string]function{
		"param":      declaration((*Run).param),
		"let":        declaration((*Run).let),
		"decoder":    declaration((*Run).decoder),
		"rule":       declaration((*Run).rule),
		"waive":      declaration((*Run).waive),
		"on":         declaration((*Run).on),
		"on_finish":  declaration((*Run).onFinish),
		"counter":    declaration((*Run).counter),
		"sequence":   declaration((*Run).sequence),
		"changed":    declaration((*Run).changed),
		"step":       declaration((*Run).step),
		"any_of":     declaration(setOf(match.AnyOf)),
		"all_of":     declaration(setOf(match.AllOf)),
		"recording":  declaration((*Run).recording),
		"filter_in":  declaration(filter(true)),
		"filter_out": declaration(filter(false)),
		"output":     declaration((*Run).output),
		"trigger":    (*Run).trigger,
		"mark":       (*Run).mark,
		"timer":      (*Run).timer,
		"stop":       (*Run).stop,
		"now":        (*Run).now,
		"histogram":  (*Run).histogram,
		"table":      (*Run).table,
		"metric":     (*Run).metric,
		"enum":       (*Run).enum,
		"struct":     newStruct,
		"state":      newState,
		"hex":        hexText,
		"duration":   durationText,
		"sum":        sum,
		"range":      boundedRange,
	} {
		builtins[name] = f.builtin(name)
	}
}

func (r *Run) decoder(c call) (starlark.Value, error) {
	var path string
	if err := c.unpack("path", &path); err != nil {
		return nil, err
	}
	return starlark.None, r.script.addDecoder(reference{r.thread.CallFrame(1).Pos.Filename(), path})
}

func (r *Run) waive(c call) (starlark.Value, error) {
	var w judge.Waiver
	if err := c.unpack("pattern", &w.Pattern, "reason", &w.Reason); err != nil {
		return nil, err
	}
	r.board.Waivers = append(r.board.Waivers, w)
	return starlark.None, nil
}

// object is the part of starlark.Value that the host's own values share. They belong to one run, so never freeze.
type object struct{}

func (object) Freeze()              {}
func (object) Truth() starlark.Bool { return true }
func (object) Hash() (uint32, error) {
	return 0, errors.New("this value cannot be a key of a dict or a member of a set")
}

// methods are those of one type, by name.
type methods[T starlark.Value] map[string]func(T, call) (starlark.Value, error)

// bind returns a method of a value, or nil.
func (m methods[T]) bind(receiver T, name string) starlark.Value {
	method := m[name]
	if method == nil {
		return nil
	}
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		c := call{name, args, kwargs}
		return c.result(method(receiver, c))
	})
}

// names lists the methods and the given attributes.
func (m methods[T]) names(attributes ...string) []string {
	for name := range m {
		attributes = append(attributes, name)
	}
	slices.Sort(attributes)
	return attributes
}

// boundMethods remembers a value's methods, so that calling one in a handler allocates nothing.
type boundMethods[T starlark.Value] map[string]starlark.Value

func (b *boundMethods[T]) get(m methods[T], receiver T, name string) starlark.Value {
	if method := (*b)[name]; method != nil {
		return method
	}
	if *b == nil {
		*b = boundMethods[T]{}
	}
	(*b)[name] = m.bind(receiver, name)
	return (*b)[name]
}

// items returns the members of a list or tuple, nothing for None, and any other value alone.
func items(v starlark.Value) []starlark.Value {
	switch v := v.(type) {
	case nil, starlark.NoneType:
		return nil
	case starlark.Tuple:
		return v
	case *starlark.List:
		return slices.Collect(v.Elements())
	}
	return []starlark.Value{v}
}

// stringList unpacks a string or a list of them.
type stringList []string

// Unpack implements starlark.Unpacker.
func (l *stringList) Unpack(v starlark.Value) error {
	for _, item := range items(v) {
		text, ok := starlark.AsString(item)
		if !ok {
			return fmt.Errorf("got %s, want a string or a list of strings", item.Type())
		}
		*l = append(*l, text)
	}
	return nil
}

// nanoseconds unpacks a time. A float is allowed, so that 1.5 * ms works.
type nanoseconds int64

// Unpack implements starlark.Unpacker.
func (n *nanoseconds) Unpack(v starlark.Value) error {
	value, err := wholeNumber(v)
	*n = nanoseconds(value)
	return err
}

func wholeNumber(v starlark.Value) (value int64, err error) {
	if f, ok := v.(starlark.Float); ok {
		if v, err = starlark.NumberToInt(starlark.Float(math.Round(float64(f)))); err != nil {
			return 0, err
		}
	}
	err = starlark.AsInt(v, &value)
	return value, err
}
