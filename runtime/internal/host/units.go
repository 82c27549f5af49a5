package host

import (
	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// unit is what a number measures. In Starlark, 2 * ms is a plain integer, so the unit is read off the expression.
type unit uint8

const (
	unknownUnit unit = iota
	countUnit
	timeUnit
	sizeUnit
)

var unitNames = map[string]unit{
	"ns": timeUnit, "us": timeUnit, "ms": timeUnit, "s": timeUnit, "KB": sizeUnit, "MB": sizeUnit, "GB": sizeUnit,
}

// argumentAt finds an argument, by name or position, of the call whose bracket opens at pos.
func argumentAt(m *module, pos syntax.Position, name string, index int) (keyword *syntax.Ident, value syntax.Expr) {
	if m == nil || m.tree == nil {
		return nil, nil
	}
	for _, statement := range m.tree.Stmts {
		if start, end := statement.Span(); pos.Line < start.Line || pos.Line > end.Line {
			continue
		}
		walk(statement, func(n syntax.Node) bool {
			call, ok := n.(*syntax.CallExpr)
			if !ok || call.Lparen.Line != pos.Line || call.Lparen.Col != pos.Col {
				return true
			}
			for i, arg := range call.Args {
				if given, e := namedArgument(arg); given == name {
					keyword, value = arg.(*syntax.BinaryExpr).X.(*syntax.Ident), e
				} else if given == "" && i == index {
					value = e
				}
			}
			return false
		})
	}
	return keyword, value
}

// unitOfArgument returns the unit of an argument of the call in progress.
func (r *Run) unitOfArgument(name string, index int) unit {
	pos := r.thread.CallFrame(1).Pos
	m := r.script.modules[pos.Filename()]
	_, value := argumentAt(m, pos, name, index)
	return unitReader{r.script, map[fileName]unit{}}.of(m, value)
}

type unitReader struct {
	script  *Script
	globals map[fileName]unit // those seen, so that each is read once
}

func (u unitReader) of(m *module, e syntax.Expr) unit {
	switch e := e.(type) {
	case *syntax.Literal:
		return countUnit
	case *syntax.Ident:
		return u.ofName(m, e)
	case *syntax.ParenExpr:
		return u.of(m, e.X)
	case *syntax.UnaryExpr:
		return u.of(m, e.X)
	case *syntax.CondExpr:
		return u.shared(m, e.True, e.False)
	case *syntax.ListExpr, *syntax.TupleExpr:
		return u.shared(m, elements(e)...)
	case *syntax.BinaryExpr:
		return u.ofOperation(m, e)
	case *syntax.CallExpr:
		return u.ofCall(m, e)
	}
	return unknownUnit
}

// shared returns the unit of values that are added or chosen among, where a plain number takes that of the others.
func (u unitReader) shared(m *module, values ...syntax.Expr) unit {
	found, certain := countUnit, len(values) > 0
	for _, e := range values {
		switch next := u.of(m, e); {
		case next == unknownUnit:
			certain = false
		case found == countUnit:
			found = next
		case next != countUnit && next != found:
			return unknownUnit
		}
	}
	if found == countUnit && !certain {
		return unknownUnit
	}
	return found
}

func (u unitReader) ofOperation(m *module, e *syntax.BinaryExpr) unit {
	if e.Op != syntax.SLASH && e.Op != syntax.SLASHSLASH {
		return u.shared(m, e.X, e.Y)
	}
	switch dividend, divisor := u.of(m, e.X), u.of(m, e.Y); {
	case divisor == countUnit:
		return dividend
	case divisor == dividend && divisor != unknownUnit:
		return countUnit
	}
	return unknownUnit
}

func (u unitReader) ofCall(m *module, e *syntax.CallExpr) unit {
	callee, ok := e.Fn.(*syntax.Ident)
	if !ok {
		return unknownUnit
	}
	switch callee.Name {
	case "int", "float", "abs", "min", "max":
		return u.shared(m, e.Args...)
	case "param":
		_, stated := argumentAt(m, e.Lparen, "unit", 3)
		if name, literal := literalText(stated); literal {
			return statedUnits[name.value]
		}
		_, fallback := argumentAt(m, e.Lparen, "default", 1)
		return u.of(m, fallback)
	}
	return unknownUnit
}

// statedUnits are the values of a parameter's "unit".
var statedUnits = map[string]unit{"ns": timeUnit, "B": sizeUnit}

func (u unitReader) ofName(m *module, id *syntax.Ident) unit {
	b := binding(id)
	switch {
	case b == nil:
		return unknownUnit
	case b.Scope == resolve.Predeclared:
		return unitNames[id.Name]
	case b.Scope == resolve.Global:
		return u.ofGlobal(m, id.Name)
	}
	for _, statement := range m.tree.Stmts {
		load, ok := statement.(*syntax.LoadStmt)
		for i := 0; ok && i < len(load.To); i++ {
			if load.To[i] == b.First {
				return u.ofGlobal(u.script.loads[reference{m.source.Name, load.ModuleName()}], load.From[i].Name)
			}
		}
	}
	return unknownUnit
}

func (u unitReader) ofGlobal(m *module, name string) unit {
	if m == nil {
		return unknownUnit
	}
	key := fileName{m.source.Name, name}
	if known, seen := u.globals[key]; seen {
		return known
	}
	u.globals[key] = unknownUnit
	var values []syntax.Expr
	for _, statement := range m.tree.Stmts {
		if assignment, ok := statement.(*syntax.AssignStmt); ok {
			if id, ok := assignment.LHS.(*syntax.Ident); ok && id.Name == name {
				values = append(values, assignment.RHS)
			}
		}
	}
	u.globals[key] = u.shared(m, values...)
	return u.globals[key]
}
