package display

import (
	"encoding/hex"
	"math/big"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/pyformat"
)

// partValues prints the values of a template's part.
func partValues(r *expr.Reader, shape *layout.Shape, part schema.TemplatePart) Printer {
	if part.Spec == nil {
		return Values(r, shape, part.Format)
	}
	natural := oneValue(r, shape, schema.Natural)
	return eachValue(r, schema.Natural, func(out []byte, p *layout.Packet, v expr.Value) []byte {
		return append(out, bySpec(*part.Spec, v, string(natural(nil, p, v)))...)
	})
}

// bySpec formats a value as Python would. A format that asks for no more than a width pads the natural text.
func bySpec(spec pyformat.Spec, v expr.Value, natural string) string {
	isNumber := v.Type.Numeric() && spec.Type != 's'
	switch {
	case v.State != layout.Known:
		spec = pyformat.Spec{Align: spec.Align, Width: spec.Width}
	case isNumber && (spec.Zero || spec.CheckText() != nil):
		return numberBySpec(spec, v)
	case spec.Type == 'x':
		natural = hex.EncodeToString(v.Bytes)
	case spec.Type == 'X':
		natural = strings.ToUpper(hex.EncodeToString(v.Bytes))
	}
	if spec.Align == 0 && isNumber && len(v.Type.Enums) == 0 {
		spec.Align = '>'
	}
	return spec.Text(natural)
}

func numberBySpec(spec pyformat.Spec, v expr.Value) string {
	n := new(big.Int).SetUint64(v.Num)
	if v.Type.Signed {
		n.SetInt64(int64(v.Num))
	}
	switch {
	case v.Type.Seconds && spec.WantsFloat():
		return spec.Float(float64(int64(v.Num)) / 1e9)
	case spec.Type == 'c': // the wire may hold a control character
		return string(AppendText(nil, []byte(spec.Integer(n))))
	}
	return spec.Integer(n)
}
