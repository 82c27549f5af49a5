package analysis

import (
	"slices"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// noteSeverity reads a call that gives a severity: of a rule's check or report, or of a function that is handed the rule.
func (a *analyzer) noteSeverity(m *module.Module, call *syntax.CallExpr) {
	at := slices.IndexFunc(call.Args, func(arg syntax.Expr) bool {
		name, _ := module.NamedArgument(arg)
		return name == "severity"
	})
	if at < 0 {
		return
	}
	_, value := module.NamedArgument(call.Args[at])
	given, literal := module.LiteralText(value)
	severity := judge.Error // a computed one may be
	var misspelt error
	if literal {
		misspelt = severity.UnmarshalText([]byte(given.Value))
	}
	operands := call.Args
	if method, ok := call.Fn.(*syntax.DotExpr); ok && a.ruleNamed(m, method.X) != nil {
		operands = []syntax.Expr{method.X}
		if misspelt != nil {
			a.Complain(given, misspelt.Error(), "")
		}
	}
	for _, operand := range operands {
		if rule := a.ruleNamed(m, operand); rule != nil && severity == judge.Error && rule.Severity != judge.Error {
			rule.Escalates = true
		}
	}
}

// ruleNamed returns the rule that an expression is the global or loaded name of, or nil.
func (a *analyzer) ruleNamed(m *module.Module, e syntax.Expr) *judge.Rule {
	id, ok := e.(*syntax.Ident)
	if !ok {
		return nil
	}
	value, ok := a.fixedValue(m, id).(interface{ Counts() *judge.Rule })
	if !ok {
		return nil
	}
	return value.Counts()
}
