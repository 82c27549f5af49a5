package direct

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/module"
)

type outcome uint8

const (
	gaveUp outcome = iota
	goesOn
	returned
)

type statement func() outcome

func giveUp() outcome { return gaveUp }

// block compiles statements. Last says that the handler ends with them, so that the final write needs no undoing.
func (h *Handler) block(list []syntax.Stmt, last bool) statement {
	steps := make([]statement, len(list))
	for i, s := range list {
		steps[i] = h.statement(s, last && i == len(list)-1)
	}
	return func() outcome {
		for _, step := range steps {
			if result := step(); result != goesOn {
				return result
			}
		}
		return goesOn
	}
}

func (h *Handler) statement(s syntax.Stmt, last bool) statement {
	switch s := s.(type) {
	case *syntax.ExprStmt:
		return discard(h.expression(s.X), goesOn)
	case *syntax.ReturnStmt:
		if s.Result == nil {
			return func() outcome { return returned }
		}
		return discard(h.expression(s.Result), returned)
	case *syntax.BranchStmt: // pass, since no loop is entered
		return h.block(nil, last)
	case *syntax.IfStmt:
		return choose(h.expression(s.Cond), h.block(s.True, last), h.block(s.False, last), gaveUp)
	case *syntax.AssignStmt:
		return h.assignment(s, last)
	}
	return giveUp
}

func discard(x expression, result outcome) statement {
	return func() outcome {
		if x() == nil {
			return gaveUp
		}
		return result
	}
}

// place is the target of an assignment. Find evaluates its operands, for load and store to use.
type place struct {
	find  func() bool
	load  expression
	store func(starlark.Value) outcome
}

func (h *Handler) assignment(s *syntax.AssignStmt, last bool) statement {
	value := h.expression(s.RHS)
	target, ok := h.place(s.LHS, last)
	if !ok {
		return giveUp
	}
	if s.Op == syntax.EQ {
		return func() outcome {
			v := value()
			if v == nil || !target.find() {
				return gaveUp
			}
			return target.store(v)
		}
	}
	// Only an int is sure not to change in place.
	old := func() starlark.Value {
		if !target.find() {
			return nil
		}
		if n, ok := target.load().(starlark.Int); ok {
			return n
		}
		return nil
	}
	updated := binary(s.Op-syntax.PLUS_EQ+syntax.PLUS, old, value)
	return func() outcome {
		if v := updated(); v != nil {
			return target.store(v)
		}
		return gaveUp
	}
}

func (h *Handler) place(e syntax.Expr, last bool) (target place, ok bool) {
	var owner, key starlark.Value
	switch e := e.(type) {
	case *syntax.Ident:
		b := module.Binding(e)
		target.find = func() bool { return true }
		target.load = h.variable(e)
		target.store = func(v starlark.Value) outcome {
			h.locals[b.Index] = v
			return goesOn
		}
		return target, b.Scope == resolve.Local
	case *syntax.DotExpr:
		x := h.expression(e.X)
		target.find = func() bool {
			owner = x()
			return owner != nil
		}
		target.load = attribute(func() starlark.Value { return owner }, e.Name.Name)
		target.store = func(v starlark.Value) outcome { return h.setField(owner, e.Name.Name, v) }
		return target, true
	case *syntax.IndexExpr:
		x, y := h.expression(e.X), h.expression(e.Y)
		target.find = func() bool {
			owner, key = both(x, y)
			return key != nil
		}
		target.load = func() starlark.Value { return lookUp(owner, key, nil) }
		target.store = func(v starlark.Value) outcome { return h.setKey(owner, key, v, last) }
		return target, true
	}
	return target, false
}

func (h *Handler) setField(x starlark.Value, name string, v starlark.Value) outcome {
	state, ok := x.(starlark.HasSetField)
	if !ok {
		return gaveUp
	}
	held, _ := state.Attr(name)
	if err := state.SetField(name, v); err != nil {
		return gaveUp
	}
	h.written = append(h.written, write{state: state, name: name, held: held})
	return goesOn
}

func (h *Handler) setKey(x, key, v starlark.Value, last bool) outcome {
	switch x := x.(type) {
	case *starlark.Dict:
		if last {
			return outcomeOf(x.SetKey(key, v))
		}
		w := write{dict: x, key: key}
		if held, found, _ := x.Get(key); found {
			w.held = held
		}
		h.written = append(h.written, w)
		return outcomeOf(x.SetKey(key, v))
	case Table:
		if last && !x.CallsBack() {
			return outcomeOf(x.SetKey(key, v))
		}
	}
	return gaveUp
}

func outcomeOf(err error) outcome {
	if err != nil {
		return gaveUp
	}
	return goesOn
}
