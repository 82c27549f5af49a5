package display

import (
	"encoding/hex"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

const longestLiteral = 256 // in bytes

// Literal spells a value as a condition would. It returns "" for one that is not known, and for bytes that are none or very many.
func Literal(v expr.Value) string {
	if v.State != layout.Known || len(v.Bytes) > longestLiteral || v.Type.Kind == schema.Bytes && len(v.Bytes) == 0 {
		return ""
	}
	switch t := v.Type; {
	case t.Kind == schema.Duration:
		return strconv.FormatInt(int64(v.Num), 10) + "ns"
	case t.Kind == schema.Text:
		return strconv.Quote(string(v.Bytes))
	case t.Kind == schema.Bytes:
		return `x"` + hex.EncodeToString(v.Bytes) + `"`
	case len(t.Enums) > 1 || len(t.Enums) == 1 && t.Enums[0].Flags:
		return string(AppendValue(nil, v, schema.Hex)) // a name might mean another number, or not be one name
	}
	return string(AppendValue(nil, v, schema.Natural))
}
