package analysis

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Copying an event for each call of a handler costs more than the call. Whether
// a handler keeps its event cannot be seen as it runs, so its text is read
// instead: the event, or a header of it, may have its fields read, be tested, be
// looped over, be given a local name, or be passed to a global function that does
// no more. Any other use counts as keeping it. The same reading finds misspelt fields.

// borrowed is the type of an expression that points into the event.
type borrowed struct {
	is     bool
	header *dec.Header // nil for the event itself
}

type tracer struct {
	*analyzer
	module  *module.Module
	locals  map[*resolve.Binding]borrowed
	writes  map[*resolve.Binding]int
	parents map[syntax.Node]syntax.Node
	kept    bool
	fields  []string
}

// follow reports whether a function only borrows one of its parameters.
func (a *analyzer) follow(fn *starlark.Function, param int, holds *dec.Header) bool {
	key := placeOf(fn, param, holds)
	if facts, seen := a.handlers[key]; seen {
		return facts.borrows
	}
	a.handlers[key] = handlerFacts{}
	m := a.Files.ByName[key.file]
	if m == nil {
		return false
	}
	def := m.Function(fn.Position())
	if def == nil || param >= len(def.Params) {
		return false
	}
	name := def.Params[param]
	if withDefault, ok := name.(*syntax.BinaryExpr); ok {
		name = withDefault.X
	}
	id, ok := name.(*syntax.Ident)
	if !ok {
		return false
	}
	t := &tracer{
		analyzer: a, module: m,
		locals: map[*resolve.Binding]borrowed{}, writes: map[*resolve.Binding]int{}, parents: map[syntax.Node]syntax.Node{},
	}
	uses := t.index(def.Body)
	t.name(id, borrowed{true, holds})
	t.writes[module.Binding(id)]++
	for known := 0; known != len(t.locals); {
		known = len(t.locals)
		for _, use := range uses {
			if value := t.locals[module.Binding(use)]; value.is {
				t.use(use, value, t.writes[module.Binding(use)] == 1)
			}
		}
	}
	a.handlers[key] = handlerFacts{borrows: !t.kept, fields: t.fields}
	return !t.kept
}

var localScopes = []resolve.Scope{resolve.Local, resolve.Cell, resolve.Free}

// index notes how often each variable is assigned, and returns the local names that are read.
func (t *tracer) index(body []syntax.Stmt) (uses []*syntax.Ident) {
	targets := map[*syntax.Ident]bool{}
	stack := []syntax.Node{nil}
	for _, statement := range body {
		syntax.Walk(statement, func(n syntax.Node) bool {
			if n == nil {
				stack = stack[:len(stack)-1]
				return true
			}
			stack = append(stack, n)
			switch n := n.(type) {
			case *syntax.AssignStmt:
				assigned(n.LHS, targets)
			case *syntax.ForStmt:
				assigned(n.Vars, targets)
			case *syntax.Ident:
				if targets[n] {
					t.writes[module.Binding(n)]++
				} else if b := module.Binding(n); b != nil && slices.Contains(localScopes, b.Scope) {
					uses = append(uses, n)
					t.noteParents(stack)
				}
			}
			return true
		})
	}
	return uses
}

// noteParents notes the way from the last node of a path up to its statement.
func (t *tracer) noteParents(path []syntax.Node) {
	for i := len(path) - 1; i > 0 && t.parents[path[i]] == nil; i-- {
		if _, isStatement := path[i].(syntax.Stmt); isStatement {
			return
		}
		t.parents[path[i]] = path[i-1]
	}
}

func assigned(e syntax.Expr, targets map[*syntax.Ident]bool) {
	switch e := e.(type) {
	case *syntax.Ident:
		targets[e] = true
	case *syntax.ParenExpr:
		assigned(e.X, targets)
	default:
		for _, member := range module.Elements(e) {
			assigned(member, targets)
		}
	}
}

// name records that a variable may hold a borrowed value.
func (t *tracer) name(id *syntax.Ident, value borrowed) {
	b := module.Binding(id)
	if old := t.locals[b]; b.Scope != resolve.Local || old.is && old != value {
		t.kept = true
	}
	if !t.locals[b].is {
		t.locals[b] = value
	}
}

// use follows a borrowed value outwards from an expression. If certain, the expression can be nothing else.
func (t *tracer) use(e syntax.Expr, value borrowed, certain bool) {
	switch parent := t.parents[e].(type) {
	case *syntax.DotExpr:
		t.attribute(parent, value, certain)
	case *syntax.ParenExpr:
		t.use(parent, value, certain)
	case *syntax.IfStmt, *syntax.WhileStmt, *syntax.IfClause:
	case *syntax.UnaryExpr:
		t.kept = t.kept || parent.Op != syntax.NOT
	case *syntax.CondExpr:
		if parent.Cond != e {
			t.use(parent, value, false)
		}
	case *syntax.BinaryExpr:
		if parent.Op == syntax.AND || parent.Op == syntax.OR {
			t.use(parent, value, false)
		} else if parent.Op != syntax.EQL && parent.Op != syntax.NEQ {
			t.kept = true
		}
	case *syntax.AssignStmt:
		if id, ok := parent.LHS.(*syntax.Ident); ok && parent.Op == syntax.EQ {
			t.name(id, value)
			if !certain {
				t.writes[module.Binding(id)]++
			}
		} else {
			t.kept = true
		}
	case *syntax.ForStmt:
		if id, ok := parent.Vars.(*syntax.Ident); ok && value.header != nil {
			t.name(id, value) // each instance of the header
			t.writes[module.Binding(id)]++
		} else {
			t.kept = true
		}
	case *syntax.CallExpr:
		t.kept = !t.passedSafely(parent, e, value) || t.kept
	default:
		t.kept = true
	}
}

func (t *tracer) passedSafely(call *syntax.CallExpr, arg syntax.Expr, value borrowed) bool {
	callee, ok := call.Fn.(*syntax.Ident)
	if !ok {
		return false
	}
	fn, ok := t.fixedValue(t.module, callee).(*starlark.Function)
	for i := range call.Args {
		if ok && call.Args[i] == arg {
			safe := t.follow(fn, i, value.header)
			t.note(t.handlers[placeOf(fn, i, value.header)].fields...)
			return safe
		}
	}
	return false
}

// note adds fields to those that the function reads.
func (t *tracer) note(fields ...string) {
	for _, field := range fields {
		if !slices.Contains(t.fields, field) {
			t.fields = append(t.fields, field)
		}
	}
}

// fixedValue returns what a global or a loaded name stands for, and nil for any other.
func (a *analyzer) fixedValue(m *module.Module, id *syntax.Ident) starlark.Value {
	origin, name := a.Files.Origin(m, id)
	return a.globals[origin][name]
}

func (t *tracer) attribute(dot *syntax.DotExpr, of borrowed, certain bool) {
	name, program := dot.Name.Name, t.Files.Program
	if of.header != nil {
		switch f := of.header.ByName[name]; {
		case f == nil:
			t.unknown(dot, certain, fmt.Sprintf("%s has no field %q", of.header.Name, name), dec.Spelling(name, eventval.FieldNames(of.header)))
		case f.Type.Kind == dec.KindHeader && f.Type.Array:
			t.kept = true
		case f.Type.Kind == dec.KindHeader:
			t.use(dot, borrowed{true, f.Type.Header}, certain)
		case certain:
			t.checkComparison(dot, f)
			if f.Type.Kind != dec.KindBytes {
				t.note(f.FullName())
			}
		}
		return
	}
	switch h := program.Header(name); {
	case eventval.IsMethod(name):
		t.method(dot, certain)
	case eventval.IsSide(name):
		t.use(dot, of, certain)
	case h == nil:
		var names []string
		for _, h := range program.Headers() {
			names = append(names, h.Name)
		}
		t.unknown(dot, certain, fmt.Sprintf("there is no header %q", name), dec.Spelling(name, names))
	case !eventval.StandsForBytes(h):
		t.use(dot, borrowed{true, h}, certain)
	default:
		if outer, ok := t.parents[dot].(*syntax.DotExpr); ok && h.ByName[outer.Name.Name] != nil {
			hint := fmt.Sprintf(`use len(…) or .get("%s.%s")`, name, outer.Name.Name)
			t.unknown(outer, certain, fmt.Sprintf("in a script, %s is its bytes", name), dec.Advice{Hint: hint})
		}
	}
}

func (t *tracer) unknown(dot *syntax.DotExpr, certain bool, message string, advice dec.Advice) {
	t.kept = true
	if certain {
		t.Problems.NoField(t.module.Span(dot.Name.NamePos, len(dot.Name.Name)), message, advice)
	}
}

// method checks the literal argument of a method of the event.
func (t *tracer) method(dot *syntax.DotExpr, certain bool) {
	call, ok := t.parents[dot].(*syntax.CallExpr)
	if !ok || call.Fn != dot {
		t.kept = true
		return
	}
	if len(call.Args) != 1 || !certain {
		return
	}
	switch arg, literal := module.LiteralText(call.Args[0]); {
	case !literal:
	case dot.Name.Name == "matches":
		t.Condition(arg)
	case dot.Name.Name == "get":
		t.Expr(arg)
	default:
		t.Template(arg)
	}
}
