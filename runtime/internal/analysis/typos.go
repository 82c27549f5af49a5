package analysis

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// checkAttribute finds, in a function, an attribute that the global which it is read from does not have.
func (a *analyzer) checkAttribute(m *module.Module, dot *syntax.DotExpr) {
	id, ok := dot.X.(*syntax.Ident)
	if !ok || module.Binding(id) == nil || module.Binding(id).Scope != resolve.Global {
		return
	}
	value, fixed := a.globals[m][id.Name].(starval.HasFixedAttrs)
	if name := dot.Name.Name; fixed && !slices.Contains(value.AttrNames(), name) && m.InFunction(dot.Dot) {
		a.Problems.NoField(m.Span(dot.Name.NamePos, len(name)), fmt.Sprintf("%s has no attribute %q", id.Name, name), dec.Spelling(name, value.AttrNames()))
	}
}

// checkComparison refuses to compare a field with a constant that it can never equal, which Starlark would let pass.
func (t *tracer) checkComparison(field *syntax.DotExpr, f *dec.Field) {
	comparison, ok := t.parents[field].(*syntax.BinaryExpr)
	if !ok || f.Type.Array {
		return
	}
	var others []syntax.Expr
	switch {
	case comparison.Op == syntax.EQL, comparison.Op == syntax.NEQ:
		others = []syntax.Expr{comparison.X, comparison.Y}
	case (comparison.Op == syntax.IN || comparison.Op == syntax.NOT_IN) && comparison.X == field:
		others = module.Elements(comparison.Y)
	}
	for _, other := range others {
		if message, hint := mismatch(f, other); message != "" {
			start, _ := other.Span()
			t.Problems.At(t.module.Span(start, 1), f.FullName()+message, hint)
		}
	}
}

func mismatch(f *dec.Field, constant syntax.Expr) (message, hint string) {
	if id, ok := constant.(*syntax.Ident); ok && (id.Name == "True" || id.Name == "False") {
		return " never equals " + id.Name, "a boolean field is 1 or 0; test it as it is, or compare it with those"
	}
	literal, ok := constant.(*syntax.Literal)
	switch numeric, bytes := f.Type.Numeric(), f.Type.Kind == dec.KindBytes; {
	case !ok:
	case numeric && literal.Token == syntax.STRING && len(f.Type.Enums) > 0:
		return " is a number, and never equals a string", fmt.Sprintf("write enum(%q).%s", f.FullName(), literal.Value)
	case numeric && (literal.Token == syntax.STRING || literal.Token == syntax.BYTES):
		return " is a number, and never equals a string", ""
	case bytes && literal.Token != syntax.BYTES:
		return " is bytes, and equals only bytes", `write b"…", or compare hex(…)`
	case !numeric && !bytes && literal.Token != syntax.STRING:
		return " is a string, and equals only a string", ""
	}
	return "", ""
}
