package pythonic

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/pyformat"
)

// interpolation is one use of text % operand.
type interpolation struct {
	rest    string // of the text
	operand starlark.Value
	values  starlark.Tuple
	used    int
}

func percent(text string, operand starlark.Value) (starlark.Value, error) {
	in := interpolation{rest: text, operand: operand}
	var isTuple bool
	in.values, isTuple = operand.(starlark.Tuple)
	if !isTuple {
		in.values = starlark.Tuple{operand}
	}
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(in.rest, "%")
		out.WriteString(literal)
		if !found {
			break
		}
		in.rest = rest
		converted, err := in.conversion()
		if err != nil {
			return nil, err
		}
		out.WriteString(converted)
	}
	_, isMapping := operand.(starlark.Mapping)
	if in.used < len(in.values) && !isMapping {
		return nil, fmt.Errorf("the format takes %s, but is given %d", event.Plural(in.used, "argument"), len(in.values))
	}
	return starlark.String(out.String()), nil
}

// take consumes the next character if it is one of these, and otherwise returns 0.
func (in *interpolation) take(signs string) byte {
	if in.rest == "" || strings.IndexByte(signs, in.rest[0]) < 0 {
		return 0
	}
	sign := in.rest[0]
	in.rest = in.rest[1:]
	return sign
}

func (in *interpolation) next() (starlark.Value, error) {
	if _, ok := in.operand.(unknownOperand); ok {
		return unknown{}, nil
	}
	if in.used == len(in.values) {
		return nil, fmt.Errorf("the format needs more than the %s given", event.Plural(in.used, "argument"))
	}
	in.used++
	return in.values[in.used-1], nil
}

// conversion reads and fills in what follows a %: [(KEY)][FLAGS][WIDTH][.PRECISION]TYPE.
func (in *interpolation) conversion() (string, error) {
	if in.take("%") != 0 {
		return "%", nil
	}
	value, err := in.keyed()
	if err != nil {
		return "", err
	}
	spec, err := in.spec()
	if err != nil {
		return "", err
	}
	if value == nil {
		value, err = in.next()
	}
	if err != nil {
		return "", err
	}
	return convert(value, spec)
}

// keyed returns the value that (KEY) names, or nil if there is no key.
func (in *interpolation) keyed() (starlark.Value, error) {
	if in.take("(") == 0 {
		return nil, nil
	}
	key, rest, closed := strings.Cut(in.rest, ")")
	if !closed {
		return nil, errors.New(`the format's "%(" is not closed`)
	}
	in.rest = rest
	dict, ok := in.operand.(starlark.Mapping)
	if !ok {
		return nil, fmt.Errorf("%%(%s) needs a dict, not %s", key, in.operand.Type())
	}
	value, found, err := dict.Get(starlark.String(key))
	if err == nil && !found {
		err = fmt.Errorf("the format names %q, which the dict lacks", key)
	}
	return value, err
}

func (in *interpolation) spec() (s pyformat.Spec, err error) {
	rest := strings.TrimLeft(in.rest, "-+ #0")
	flags := in.rest[:len(in.rest)-len(rest)]
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	in.rest = rest
	s.Width, err = in.width()
	if err != nil {
		return s, err
	}
	s.Precise = in.take(".") != 0
	if s.Precise {
		s.Precision, err = in.width()
		s.Precision = max(0, s.Precision)
	}
	if err != nil {
		return s, err
	}
	in.take("hlL") // C's sizes, which Python ignores
	s.Type = in.take("diuoxXeEfFgGcsr")
	if s.Type == 0 && in.rest == "" {
		return s, errors.New(`the format ends within a conversion; write %% for a plain %`)
	}
	if s.Type == 0 {
		return s, fmt.Errorf("there is no conversion %%%.1s; write one of d, x, X, o, f, e, g, c, s and r, or %%%% for a plain %%", in.rest)
	}
	s.Alternate = has("#")
	if has("-") || s.Width < 0 {
		s.Align, s.Width = '<', max(s.Width, -s.Width)
	} else {
		s.Zero = has("0")
	}
	if has("+") {
		s.Sign = '+'
	} else if has(" ") {
		s.Sign = ' '
	}
	return s, nil
}

// width reads digits, or a * that stands for the next argument.
func (in *interpolation) width() (n int, err error) {
	if in.take("*") == 0 {
		n, in.rest, err = pyformat.CutWidth(in.rest)
		return n, err
	}
	value, err := in.next()
	if _, isUnknown := value.(unknown); err != nil || isUnknown {
		return 0, err
	}
	given := integer(value)
	if given == nil {
		return 0, fmt.Errorf("the format's * needs an int, not %s", value.Type())
	}
	if given.CmpAbs(big.NewInt(pyformat.MaxWidth)) > 0 {
		return 0, pyformat.ErrTooWide
	}
	return int(given.Int64()), nil
}

func convert(value starlark.Value, s pyformat.Spec) (string, error) {
	if _, ok := value.(unknown); ok {
		return "", nil
	}
	if s == (pyformat.Spec{Type: 'g'}) || s == (pyformat.Spec{Type: 'G'}) {
		// Starlark's own keeps every digit, where Python's keeps six.
		text, err := starlark.Binary(syntax.PERCENT, starlark.String([]byte{'%', s.Type}), starlark.Tuple{value})
		plain, _ := starlark.AsString(text)
		return plain, err
	}
	n := integer(value)
	f, isFloat := value.(starlark.Float)
	switch {
	case s.Type == 's' || s.Type == 'r' || s.Type == 'c':
		return convertToText(value, s)
	case isFloat && s.WantsFloat():
		return s.Float(float64(f)), nil
	case isFloat && (math.IsNaN(float64(f)) || math.IsInf(float64(f), 0)):
		return "", fmt.Errorf("%%%c cannot print %s", s.Type, f)
	case isFloat:
		n, _ = big.NewFloat(float64(f)).Int(nil)
	case n == nil:
		return "", fmt.Errorf("%%%c needs a number, not %s", s.Type, value.Type())
	}
	s.Digits = s.Precision
	return s.Integer(n), nil
}

func convertToText(value starlark.Value, s pyformat.Spec) (string, error) {
	s.Zero = false
	if s.Align == 0 {
		s.Align = '>'
	}
	switch s.Type {
	case 's':
		return s.Text(str(value)), nil
	case 'r':
		return s.Text(value.String()), nil
	}
	s.Precise = false
	if n := integer(value); n != nil && n.IsUint64() && n.Uint64() <= utf8.MaxRune {
		return s.Text(string(rune(n.Uint64()))), nil
	}
	if text, ok := value.(starlark.String); ok && utf8.RuneCountInString(string(text)) == 1 {
		return s.Text(string(text)), nil
	}
	return "", fmt.Errorf("%%c needs one character or its number, not %.40s", value.String())
}
