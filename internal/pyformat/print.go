package pyformat

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Text cuts text to the precision and pads it to the width.
func (s Spec) Text(text string) string {
	if s.Precise && utf8.RuneCountInString(text) > s.Precision {
		text = string([]rune(text)[:s.Precision])
	}
	return s.pad("", text, cmp.Or(s.Align, '<'))
}

func (s Spec) fill() rune {
	switch {
	case s.Fill != 0:
		return s.Fill
	case s.Zero:
		return '0'
	}
	return ' '
}

func (s Spec) pad(prefix, text string, align byte) string {
	missing := s.Width - len(prefix) - utf8.RuneCountInString(text)
	fill := func(n int) string { return strings.Repeat(string(s.fill()), n) }
	switch {
	case missing <= 0:
		return prefix + text
	case align == '<':
		return prefix + text + fill(missing)
	case align == '^':
		return fill(missing/2) + prefix + text + fill(missing-missing/2)
	case align == '=':
		return prefix + fill(missing) + text
	}
	return fill(missing) + prefix + text
}

// Integer prints n, which is rounded to a float if the type asks for one.
func (s Spec) Integer(n *big.Int) string {
	if s.WantsFloat() {
		f, _ := n.Float64()
		return s.Float(f)
	}
	base, prefix, group := 10, "", 4
	switch s.Type {
	case 'c':
		if !n.IsUint64() || n.Uint64() > utf8.MaxRune {
			return s.number(false, "", "", 0, string(utf8.RuneError))
		}
		return s.number(false, "", "", 0, string(rune(n.Uint64())))
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	default:
		group = 3
	}
	if s.Alternate && base != 10 {
		prefix = "0" + string(s.Type)
	}
	digits, negative := strings.CutPrefix(n.Text(base), "-")
	if s.Type == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(0, s.Digits-len(digits))) + digits
	return s.number(negative, prefix, digits, group, "")
}

// Float prints f.
func (s Spec) Float(f float64) string {
	text := s.magnitude(math.Abs(f))
	if s.Type == '%' {
		text += "%"
	}
	if s.Type == 'E' || s.Type == 'F' || s.Type == 'G' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", text[:len(text)-len(rest)], 3, rest)
}

func (s Spec) magnitude(f float64) string {
	precision := 6
	if s.Precise {
		precision = s.Precision
	}
	if s.Type == '%' {
		f *= 100
	}
	var text string
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 0):
		return "inf"
	case s.Type == 'e' || s.Type == 'E':
		text = strconv.FormatFloat(f, 'e', precision, 64)
	case s.Type == 'f' || s.Type == 'F' || s.Type == '%':
		text = strconv.FormatFloat(f, 'f', precision, 64)
	default:
		text = s.general(f, max(1, precision))
	}
	if s.Alternate && !strings.Contains(text, ".") {
		mantissa, exponent := cutExponent(text)
		return mantissa + "." + exponent
	}
	return text
}

// general prints so many significant digits, with an exponent only if f is very large or small.
// With no type, the result always looks like a float, and with no precision it has all the digits that matter.
func (s Spec) general(f float64, digits int) string {
	decimals, limit := digits-1, digits
	shortest := s.Type == 0 && !s.Precise
	if shortest {
		decimals, limit = -1, 16
	} else if s.Type == 0 {
		limit--
	}
	mantissa, exponent := cutExponent(strconv.FormatFloat(f, 'e', decimals, 64))
	power, _ := strconv.Atoi(exponent[1:])
	if power >= -4 && power < limit {
		if !shortest {
			decimals -= power
		}
		mantissa, exponent = strconv.FormatFloat(f, 'f', decimals, 64), ""
	}
	if !s.Alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.Type == 0 && exponent == "" && !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + exponent
}

func cutExponent(text string) (mantissa, exponent string) {
	mantissa, _, _ = strings.Cut(text, "e")
	return mantissa, text[len(mantissa):]
}

// number joins the parts of a number. Only its leading digits are grouped, and rest follows them.
func (s Spec) number(negative bool, prefix, digits string, group int, rest string) string {
	switch {
	case negative:
		prefix = "-" + prefix
	case s.Sign == '+' || s.Sign == ' ':
		prefix = string(s.Sign) + prefix
	}
	align := cmp.Or(s.Align, '>')
	if s.Zero && s.Align == 0 {
		align = '='
	}
	if s.Grouping == 0 || digits == "" {
		return s.pad(prefix, digits+rest, align)
	}
	count := len(digits)
	// Zeros that pad a number are grouped with it.
	for align == '=' && s.fill() == '0' && len(prefix)+count+(count-1)/group+len(rest) < s.Width {
		count++
	}
	var grouped []byte
	for i, digit := range []byte(strings.Repeat("0", count-len(digits)) + digits) {
		if i > 0 && (count-i)%group == 0 {
			grouped = append(grouped, s.Grouping)
		}
		grouped = append(grouped, digit)
	}
	return s.pad(prefix, string(grouped)+rest, align)
}
