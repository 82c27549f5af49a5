package starval

import (
	"encoding/hex"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

const maxHexWidth = 1024

// Hex is the built-in hex.
func Hex(c Call) (starlark.Value, error) {
	var value starlark.Value
	var width int
	if err := c.Unpack("n", &value, "width?", &width); err != nil {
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

// Duration is the built-in duration.
func Duration(c Call) (starlark.Value, error) {
	var t Nanoseconds
	if err := c.Unpack("t", &t); err != nil {
		return nil, err
	}
	return starlark.String(dec.FormatDuration(int64(t))), nil
}

// Sum is the built-in sum.
func Sum(c Call) (total starlark.Value, err error) {
	var values starlark.Iterable
	total = starlark.MakeInt(0)
	if err := c.Unpack("values", &values, "start?", &total); err != nil {
		return nil, err
	}
	for value := range starlark.Elements(values) {
		total, err = starlark.Binary(syntax.PLUS, total, value)
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}
