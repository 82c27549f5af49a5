package display

import (
	"strconv"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Printer appends something about a packet of the shape that it was bound to.
type Printer func(out []byte, p *layout.Packet) []byte

// Choice is a header's or a field's rules of one effect, bound to a shape.
type Choice []boundRule

type boundRule struct {
	rule *schema.Rule
	when expr.Test
}

// Choose binds the rules that have one of the given effects, leaving out those that can never win.
func Choose(rules []*schema.Rule, b expr.ShapeBinder, effects ...schema.Effect) (choice Choice) {
	for _, rule := range rules {
		for _, effect := range effects {
			if rule.Effect != effect {
				continue
			}
			when := expr.FixedTest(expr.True)
			if rule.When != nil {
				when = expr.Condition(rule.When, b)
			}
			if when.Is(expr.True) {
				choice = choice[:0]
			}
			if when.Is(expr.True) || !when.Fixed {
				choice = append(choice, boundRule{rule, when})
			}
		}
	}
	return choice
}

// For returns the last rule that applies to p, or nil.
func (c Choice) For(p *layout.Packet) *schema.Rule {
	for i := len(c) - 1; i >= 0; i-- {
		if c[i].when.Eval(p) == expr.True {
			return c[i].rule
		}
	}
	return nil
}

// Values prints all values of a reader, joined by commas. Unless a format is given, a
// field prints as its enum name if it has one, and otherwise as its display rules say.
func Values(r *expr.Reader, shape *layout.Shape, format schema.Format) Printer {
	if def := r.Loc.Def; format == schema.Raw && !r.Repeated && r.Num != nil && def != nil && def.Type.Numeric() && !def.Type.Signed {
		return func(out []byte, p *layout.Packet) []byte {
			if n, state := r.Num(p); state == layout.Known {
				return strconv.AppendUint(out, n, 10)
			}
			return out
		}
	}
	return eachValue(r, format, oneValue(r, shape, format))
}

// valuePrinter appends one of a reader's values.
type valuePrinter func(out []byte, p *layout.Packet, v expr.Value) []byte

func oneValue(r *expr.Reader, shape *layout.Shape, format schema.Format) valuePrinter {
	var rules Choice
	if def := r.Loc.Def; def != nil && def.Field != nil && format == schema.Natural {
		rules = Choose(def.Field.Rules, expr.ShapeBinder{Shape: shape, Scope: r.Loc.Instance}, schema.SetFormat)
	}
	return func(out []byte, p *layout.Packet, v expr.Value) []byte {
		rule := rules.For(p)
		if rule == nil {
			return AppendValue(out, v, format)
		}
		if v.State == layout.Known {
			if named, ok := AppendName(out, v.Num, v.Type); ok {
				return named
			}
		}
		return AppendValue(out, v, rule.Format)
	}
}

func eachValue(r *expr.Reader, format schema.Format, one valuePrinter) Printer {
	return func(out []byte, p *layout.Packet) []byte {
		if !r.Repeated {
			return one(out, p, r.First(p))
		}
		for i, v := range r.All(p) {
			if i > 0 && (v.State == layout.Known || format != schema.Raw) {
				out = append(out, ',')
			}
			out = one(out, p, v)
		}
		return out
	}
}

// Template binds text with values in it.
func Template(t *schema.Template, b expr.ShapeBinder) Printer {
	values := make([]Printer, len(t.Parts))
	for i, part := range t.Parts {
		if part.Value != nil {
			values[i] = partValues(expr.NewReader(part.Value, b), b.Shape, part)
		}
	}
	return func(out []byte, p *layout.Packet) []byte {
		for i, part := range t.Parts {
			out = append(out, part.Text...)
			if values[i] != nil {
				out = values[i](out, p)
			}
		}
		return out
	}
}
