// Package display renders decoded values, summaries and field trees by a schema's display rules.
package display

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// shownBytes is how much of a long byte string a person is shown.
const shownBytes = 32

// AppendValue appends a value as text. Control characters in text from the wire are escaped.
func AppendValue(out []byte, v expr.Value, format schema.Format) []byte {
	switch {
	case v.State == layout.Known:
	case format == schema.Raw:
		return out
	case v.State == layout.Unknown:
		return append(out, "(unknown)"...)
	default:
		return append(out, "(absent)"...)
	}
	if v.Type.Numeric() {
		return appendNumber(out, v.Num, v.Type, format)
	}
	switch kind := v.Type.Kind; {
	case format == schema.Hex:
		return hex.AppendEncode(out, v.Bytes)
	case kind == schema.Text && format == schema.Raw:
		return appendReversible(out, v.Bytes)
	case kind == schema.Text, format == schema.ASCII:
		return AppendText(out, v.Bytes)
	case kind == schema.MAC:
		for i := range v.Bytes {
			if i > 0 {
				out = append(out, ':')
			}
			out = hex.AppendEncode(out, v.Bytes[i:i+1])
		}
		return out
	case v.Type.IsAddress():
		addr, _ := netip.AddrFromSlice(v.Bytes)
		return addr.AppendTo(out)
	case format != schema.Raw && len(v.Bytes) > shownBytes:
		out = append(hex.AppendEncode(out, v.Bytes[:shownBytes]), "… ("...)
		return append(strconv.AppendInt(out, int64(len(v.Bytes)), 10), " bytes)"...)
	}
	return hex.AppendEncode(out, v.Bytes)
}

func appendNumber(out []byte, n uint64, t *schema.Type, format schema.Format) []byte {
	if t.Seconds && (format == schema.Natural || format == schema.Raw) {
		return appendSeconds(out, int64(n))
	}
	if format == schema.Natural {
		switch {
		case t.Kind == schema.Duration:
			return AppendDuration(out, int64(n))
		case t.Kind == schema.GUID:
			format = schema.Hex
		case len(t.Enums) > 0:
			if named, ok := AppendName(out, n, t); ok {
				return named
			}
		}
	}
	switch format {
	case schema.Hex:
		return appendPadded(append(out, "0x"...), n&t.Limits().Width(), 4, t.Bits)
	case schema.Bin:
		return appendPadded(append(out, "0b"...), n&t.Limits().Width(), 1, t.Bits)
	case schema.ASCII:
		var text []byte
		for shift := (t.Bits - 1) &^ 7; shift >= 0; shift -= 8 {
			text = append(text, byte(n>>shift))
		}
		return AppendText(out, text)
	}
	if t.Signed {
		return strconv.AppendInt(out, int64(n), 10)
	}
	return strconv.AppendUint(out, n, 10)
}

func appendPadded(out []byte, n uint64, digitBits, width int) []byte {
	start, digits := len(out), (max(width, bits.Len64(n), 1)-1)>>bits.TrailingZeros(uint(digitBits))+1
	out = slices.Grow(out, digits)[:start+digits]
	text, mask := out[start:], uint64(1)<<digitBits-1
	for i := len(text) - 1; i >= 0; i-- {
		text[i] = "0123456789abcdef"[n&mask&15]
		n >>= digitBits & 63
	}
	return out
}

// AppendName appends an enum member's name, or the names of the flags that are set. It reports whether there is any.
func AppendName(out []byte, n uint64, t *schema.Type) ([]byte, bool) {
	for _, enum := range t.Enums {
		if !enum.Flags {
			if m := enum.ByValue[n]; m != nil {
				return append(out, m.Name...), true
			}
			continue
		}
		for rest := n; rest != 0; rest &= rest - 1 {
			if rest != n {
				out = append(out, '|')
			}
			bit := uint64(bits.TrailingZeros64(rest))
			if m := enum.ByValue[bit]; m != nil {
				out = append(out, m.Name...)
			} else {
				out = strconv.AppendUint(append(out, "bit"...), bit, 10)
			}
		}
		return out, n != 0
	}
	return out, false
}

// AppendDuration appends nanoseconds in the largest unit that keeps them above one, to three decimals.
func AppendDuration(out []byte, ns int64) []byte {
	n := uint64(ns)
	if ns < 0 {
		out, n = append(out, '-'), -n
	}
	var unit string // n becomes thousandths of it
	switch {
	case n < 1e3:
		n, unit = n*1e3, " ns"
	case n < 1e6:
		unit = " us"
	case n < 1e9:
		n, unit = (n+500)/1e3, " ms"
	default:
		n, unit = (n+500e3)/1e6, " s"
	}
	out = strconv.AppendUint(out, n/1000, 10)
	n %= 1000
	if n != 0 {
		out = append(out, '.')
	}
	for ; n != 0; n = n % 100 * 10 {
		out = append(out, '0'+byte(n/100))
	}
	return append(out, unit...)
}

// appendSeconds appends nanoseconds as tshark prints a time: in seconds, with nine decimals.
func appendSeconds(out []byte, ns int64) []byte {
	n := uint64(ns)
	if ns < 0 {
		out, n = append(out, '-'), -n
	}
	return fmt.Appendf(out, "%d.%09d", n/1e9, n%1e9)
}

// appendReversible is AppendText for programs, in which a backslash always begins an escape.
func appendReversible(out, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte(`\`))
		out = AppendText(out, before)
		if !found {
			return out
		}
		out, text = append(out, `\\`...), after
	}
}

// AppendText appends text with every character that could steer a terminal written as an escape.
func AppendText(out, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r >= ' ' && r <= '~':
			out = append(out, text[0])
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1):
			out = append(out, text[:size]...)
		default:
			for i := range size {
				out = hex.AppendEncode(append(out, `\x`...), text[i:i+1])
			}
		}
		text = text[size:]
	}
	return out
}
