package check

import (
	"math/big"
	"math/bits"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

var (
	boolType     = externTypes["bool"]
	durationType = externTypes["duration"]
	signedType   = schema.Type{Kind: schema.Int, Bits: 64, Signed: true}
)

func intType(width int) schema.Type {
	return schema.Type{Kind: schema.Int, Bits: max(1, min(width, 64))}
}

func constant(pos diag.Pos, value uint64, signed bool) *schema.Expr {
	t := intType(bits.Len64(value))
	if signed && int64(value) < 0 {
		t = signedType
	}
	return &schema.Expr{Op: schema.Const, Type: t, Pos: pos, Num: value, Weight: 1}
}

// Measure is what the unit of a number says that it is.
type Measure uint8

// The measures.
const (
	Count Measure = iota
	Duration
	Size
)

// units are in lower case. Keyboards give the micro sign or the Greek letter, which look alike.
var units = map[string]int64{
	"ns": 1, "us": 1e3, "\u00b5s": 1e3, "\u03bcs": 1e3, "ms": 1e6, "s": 1e9,
	"kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

// ParseNumber reads an integer in decimal, 0x, 0b or 0o form, a duration or a size.
func ParseNumber(text string) (value uint64, measure Measure, ok bool) {
	const longest = 100
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	if len(text) > 2 && text[0] == '0' && strings.ContainsAny(text[1:2], "xbo") {
		value, err := strconv.ParseUint(text, 0, 64)
		return value, Count, err == nil
	}
	// Base 10, so that a leading zero does not mean octal.
	if value, err := strconv.ParseUint(text, 10, 64); err == nil {
		return value, Count, true
	}
	unit := strings.TrimLeft(text, "0123456789.")
	if units[unit] == 0 || len(text) > longest {
		return 0, Count, false
	}
	amount, ok := new(big.Rat).SetString(strings.TrimSuffix(text, unit))
	if !ok || !amount.Mul(amount, big.NewRat(units[unit], 1)).IsInt() || !amount.Num().IsInt64() {
		return 0, Count, false
	}
	if strings.HasSuffix(unit, "s") {
		return amount.Num().Uint64(), Duration, true
	}
	return amount.Num().Uint64(), Size, true
}

func (s scope) number(text string, span diag.Span) *schema.Expr {
	value, measure, ok := ParseNumber(text)
	if !ok {
		return s.fail(span, "write a whole number of at most 64 bits, as in 42, 0x2a, 1.5ms or 4KB", "%.80q is not a number", text)
	}
	e := constant(s.pos(span), value, false)
	if measure == Duration {
		e.Type = durationType
	}
	return e
}

// bytesLiteral makes a constant. Where only some bits matter, its one pattern says which.
func (s scope) bytesLiteral(span diag.Span, kind schema.Kind, pattern schema.Pattern) *schema.Expr {
	return &schema.Expr{
		Op: schema.Const, Type: schema.Type{Kind: kind, Bits: 8 * len(pattern.Bytes)}, Pos: s.pos(span),
		Bytes: pattern.Bytes, Patterns: []schema.Pattern{pattern}, Weight: 1,
	}
}

func (s scope) hex(e *syntax.Expr) *schema.Expr {
	digits := strings.NewReplacer(" ", "", ":", "", "_", "").Replace(e.Text)
	if len(digits)%2 != 0 {
		return s.fail(e.Span, "", "a byte string needs two digits for each byte")
	}
	pattern := schema.Pattern{Bytes: make([]byte, len(digits)/2), Care: make([]byte, len(digits)/2)}
	for i := range len(digits) {
		if digits[i] == '?' {
			continue
		}
		nibble, err := strconv.ParseUint(digits[i:i+1], 16, 8)
		if err != nil {
			return s.fail(e.Span, `use 0-9, a-f, or ? for "any"`, "%q is not a hex digit", digits[i:i+1])
		}
		shift := 4 * (1 - i%2)
		pattern.Bytes[i/2] |= byte(nibble) << shift
		pattern.Care[i/2] |= 0xf << shift
	}
	if !strings.Contains(digits, "?") {
		pattern.Care = nil
	}
	return s.bytesLiteral(e.Span, schema.Bytes, pattern)
}

func (s scope) address(e *syntax.Expr) *schema.Expr {
	kindOf := func(a netip.Addr) schema.Kind {
		if a.Is4() {
			return schema.IPv4
		}
		return schema.IPv6
	}
	if addr, err := netip.ParseAddr(e.Text); err == nil {
		return s.bytesLiteral(e.Span, kindOf(addr), schema.Pattern{Bytes: addr.AsSlice()})
	}
	if prefix, err := netip.ParsePrefix(e.Text); err == nil {
		addr := prefix.Masked().Addr()
		return s.bytesLiteral(e.Span, kindOf(addr), schema.Pattern{Bytes: addr.AsSlice(), Care: net.CIDRMask(prefix.Bits(), addr.BitLen())})
	}
	groups := strings.Split(e.Text, ":")
	digits := strings.Join(groups, "")
	if value, err := strconv.ParseUint(digits, 16, 64); err == nil && len(groups) == 4 && len(digits) == 16 {
		return constant(s.pos(e.Span), value, false)
	}
	if len(digits) == 2*len(groups) && !strings.ContainsAny(digits, "./") {
		literal := s.hex(e)
		if len(literal.Bytes) == 6 {
			literal.Type.Kind = schema.MAC
		}
		return literal
	}
	return s.fail(e.Span, "", "%q is not an address", e.Text)
}
