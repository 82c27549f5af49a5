// Package units tells times and sizes from plain numbers in a script, and reads the values that users give to parameters.
package units

import (
	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Unit is what a number measures. In Starlark, 2 * ms is a plain integer, so the unit is read off the expression.
type Unit uint8

// The units.
const (
	Unknown Unit = iota
	Count
	Time
	Size
)

var unitNames = map[string]Unit{
	"ns": Time, "us": Time, "ms": Time, "s": Time, "KB": Size, "MB": Size, "GB": Size,
}

// OfArgument returns the unit of an argument, by name or position, of the call whose bracket opens at pos.
func OfArgument(files *module.Set, pos syntax.Position, name string, index int) Unit {
	m := files.ByName[pos.Filename()]
	_, value := module.ArgumentAt(m, pos, name, index)
	return unitReader{files, map[global]Unit{}}.of(m, value)
}

type global struct{ file, name string }

type unitReader struct {
	files   *module.Set
	globals map[global]Unit // those seen, so that each is read once
}

func (u unitReader) of(m *module.Module, e syntax.Expr) Unit {
	switch e := e.(type) {
	case *syntax.Literal:
		return Count
	case *syntax.Ident:
		return u.ofName(m, e)
	case *syntax.ParenExpr:
		return u.of(m, e.X)
	case *syntax.UnaryExpr:
		return u.of(m, e.X)
	case *syntax.CondExpr:
		return u.shared(m, e.True, e.False)
	case *syntax.ListExpr, *syntax.TupleExpr:
		return u.shared(m, module.Elements(e)...)
	case *syntax.BinaryExpr:
		return u.ofOperation(m, e)
	case *syntax.CallExpr:
		return u.ofCall(m, e)
	}
	return Unknown
}

// shared returns the unit of values that are added or chosen among, where a plain number takes that of the others.
func (u unitReader) shared(m *module.Module, values ...syntax.Expr) Unit {
	found, certain := Count, len(values) > 0
	for _, e := range values {
		switch next := u.of(m, e); {
		case next == Unknown:
			certain = false
		case found == Count:
			found = next
		case next != Count && next != found:
			return Unknown
		}
	}
	if found == Count && !certain {
		return Unknown
	}
	return found
}

func (u unitReader) ofOperation(m *module.Module, e *syntax.BinaryExpr) Unit {
	if e.Op != syntax.SLASH && e.Op != syntax.SLASHSLASH {
		return u.shared(m, e.X, e.Y)
	}
	switch dividend, divisor := u.of(m, e.X), u.of(m, e.Y); {
	case divisor == Count:
		return dividend
	case divisor == dividend && divisor != Unknown:
		return Count
	}
	return Unknown
}

func (u unitReader) ofCall(m *module.Module, e *syntax.CallExpr) Unit {
	callee, ok := e.Fn.(*syntax.Ident)
	if !ok {
		return Unknown
	}
	switch callee.Name {
	case "int", "float", "abs", "min", "max":
		return u.shared(m, e.Args...)
	case "param":
		_, stated := module.ArgumentAt(m, e.Lparen, "unit", 3)
		if name, literal := module.LiteralText(stated); literal {
			return Stated[name.Value]
		}
		_, fallback := module.ArgumentAt(m, e.Lparen, "default", 1)
		return u.of(m, fallback)
	}
	return Unknown
}

// Stated holds the values of a parameter's "unit".
var Stated = map[string]Unit{"ns": Time, "B": Size}

func (u unitReader) ofName(m *module.Module, id *syntax.Ident) Unit {
	if b := module.Binding(id); b != nil && b.Scope == resolve.Predeclared {
		return unitNames[id.Name]
	}
	return u.ofGlobal(u.files.Origin(m, id))
}

func (u unitReader) ofGlobal(m *module.Module, name string) Unit {
	if m == nil {
		return Unknown
	}
	key := global{m.Source.Name, name}
	if known, seen := u.globals[key]; seen {
		return known
	}
	u.globals[key] = Unknown
	var values []syntax.Expr
	for _, statement := range m.Tree.Stmts {
		if assignment, ok := statement.(*syntax.AssignStmt); ok {
			if id, ok := assignment.LHS.(*syntax.Ident); ok && id.Name == name {
				values = append(values, assignment.RHS)
			}
		}
	}
	u.globals[key] = u.shared(m, values...)
	return u.globals[key]
}
