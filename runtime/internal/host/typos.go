package host

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// checkAttributes finds, in a function, attributes that the global which they are read from does not have.
func checkAttributes(r *Run, m *module, function syntax.Node) {
	walk(function, func(n syntax.Node) bool {
		dot, ok := n.(*syntax.DotExpr)
		if !ok {
			return true
		}
		id, ok := dot.X.(*syntax.Ident)
		if !ok || binding(id) == nil || binding(id).Scope != resolve.Global {
			return true
		}
		switch value := r.globals[m][id.Name].(type) {
		case *ruleValue, *histogramValue, *stateValue, *structValue:
			name, names := dot.Name.Name, value.(starlark.HasAttrs).AttrNames()
			if !slices.Contains(names, name) {
				r.problems.at(m.span(dot.Name.NamePos, len(name)), fmt.Sprintf("%s has no attribute %q", id.Name, name), dec.Suggest(name, names))
			}
		}
		return true
	})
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
		others = elements(comparison.Y)
	}
	for _, other := range others {
		if message, hint := mismatch(f, other); message != "" {
			start, _ := other.Span()
			t.run.problems.at(t.module.span(start, 1), f.FullName()+message, hint)
		}
	}
}

func elements(e syntax.Expr) []syntax.Expr {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return elements(e.X)
	case *syntax.TupleExpr:
		return e.List
	case *syntax.ListExpr:
		return e.List
	}
	return nil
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
