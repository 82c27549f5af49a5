package pythonic

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/pyformat"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Format is the built-in format.
func Format(c starval.Call) (starlark.Value, error) {
	var value starlark.Value
	var spec string
	err := c.Unpack("value", &value, "spec?", &spec)
	if err != nil {
		return nil, err
	}
	text, err := format(value, spec)
	return starlark.String(text), err
}

func str(v starlark.Value) string {
	if text, ok := v.(starlark.String); ok {
		return string(text)
	}
	return v.String()
}

// integer returns the number that an int or a bool stands for, or nil.
func integer(v starlark.Value) *big.Int {
	switch v {
	case starlark.True:
		return big.NewInt(1)
	case starlark.False:
		return big.NewInt(0)
	}
	if n, ok := v.(starlark.Int); ok {
		return n.BigInt()
	}
	return nil
}

func format(value starlark.Value, written string) (string, error) {
	if written == "" {
		return str(value), nil
	}
	spec, err := pyformat.Parse(written)
	if err != nil {
		return "", err
	}
	switch v := value.(type) {
	case unknown:
		return "", nil
	case starlark.String:
		return spec.Text(string(v)), spec.CheckText()
	case starlark.Float:
		return spec.Float(float64(v)), spec.CheckFloat()
	case starlark.Int, starlark.Bool:
		return spec.Integer(integer(v)), spec.CheckInteger()
	}
	return "", fmt.Errorf("the format %q takes a number or a string, not %s", written, value.Type())
}

// filling is one call of a string's format.
type filling struct {
	starval.Call
	next     int // the argument that {} stands for
	numbered bool
	used     int // one more than the highest index so far
}

func braces(text string, c starval.Call) (starlark.Value, error) {
	filled, err := (&filling{Call: c}).fill(text, false)
	return starlark.String(filled), err
}

// fill replaces the fields in text, which is nested if it is the format of another field.
func (f *filling) fill(text string, nested bool) (string, error) {
	var out strings.Builder
	for {
		at := strings.IndexAny(text, "{}")
		if at < 0 {
			return out.String() + text, nil
		}
		out.WriteString(text[:at])
		text = text[at:]
		if len(text) > 1 && text[1] == text[0] {
			out.WriteByte(text[0])
			text = text[2:]
			continue
		}
		end := pyformat.ClosingBrace(text, 0)
		if end < 0 || text[0] == '}' {
			return "", fmt.Errorf("a %q has no partner; write it twice for a plain brace", text[:1])
		}
		if nested && strings.Contains(text[1:end], "{") {
			return "", errors.New("the braces nest too deeply")
		}
		filled, err := f.field(text[1:end])
		if err != nil {
			return "", err
		}
		out.WriteString(filled)
		text = text[end+1:]
	}
}

// field fills in NAME!CONVERSION:SPEC.
func (f *filling) field(text string) (string, error) {
	name, spec, _ := strings.Cut(text, ":")
	name, conversion, converted := strings.Cut(name, "!")
	value, err := f.argument(name)
	if err != nil {
		return "", err
	}
	switch {
	case !converted:
	case conversion == "s":
		value = starlark.String(str(value))
	case conversion == "r":
		value = starlark.String(value.String())
	default:
		return "", fmt.Errorf("there is no conversion !%s; write !s or !r", conversion)
	}
	spec, err = f.fill(spec, true)
	if err != nil || strings.Contains(spec, unknownText) {
		return "", err
	}
	return format(value, spec)
}

func (f *filling) argument(name string) (starlark.Value, error) {
	for _, pair := range f.Kwargs {
		if pair[0] == starlark.String(name) {
			return pair[1], nil
		}
	}
	index, err := strconv.Atoi(name)
	switch {
	case name == "":
		index = f.next
		f.next++
	case strings.ContainsAny(name, ".["):
		return nil, fmt.Errorf("{%s} is not a name or a number; pass the value as an argument", name)
	case err != nil || index < 0:
		return nil, fmt.Errorf("no argument is named %s", name)
	default:
		f.numbered = true
	}
	if f.numbered && f.next > 0 {
		return nil, errors.New("write either {} or {0} throughout, not both")
	}
	if index >= len(f.Args) {
		return nil, fmt.Errorf("the format needs more than the %s given", event.Plural(len(f.Args), "argument"))
	}
	f.used = max(f.used, index+1)
	return f.Args[index], nil
}
