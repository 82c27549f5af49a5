package host

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// Copying an event for each call of a handler costs more than the call. Whether
// a handler keeps its event cannot be seen as it runs, so its text is read
// instead: the event, or a header of it, may have its fields read, be tested, be
// given a local name, or be passed to a global function that does no more. Any
// other use counts as keeping it. The same reading finds misspelt fields.

// borrowed is the type of an expression that points into the event.
type borrowed struct {
	is     bool
	header *dec.Header // nil for the event itself
}

type tracer struct {
	run     *Run
	module  *module
	globals starlark.StringDict
	locals  map[*resolve.Binding]borrowed
	writes  map[*resolve.Binding]int
	parents map[syntax.Node]syntax.Node
	kept    bool
	fields  []string
}

// follow reports whether a function only borrows one of its parameters.
func (s *Script) follow(r *Run, fn *starlark.Function, param int, holds *dec.Header) bool {
	key := placeOf(fn, param, holds)
	if facts, seen := s.handlers[key]; seen {
		return facts.borrows
	}
	s.handlers[key] = handlerFacts{}
	m := s.modules[key.file]
	if m == nil {
		return false
	}
	def := m.function(fn.Position())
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
		run: r, module: m, globals: fn.Globals(),
		locals: map[*resolve.Binding]borrowed{}, writes: map[*resolve.Binding]int{}, parents: map[syntax.Node]syntax.Node{},
	}
	uses := t.index(def.Body)
	t.name(id, borrowed{true, holds})
	t.writes[binding(id)]++
	for known := 0; known != len(t.locals); {
		known = len(t.locals)
		for _, use := range uses {
			if value := t.locals[binding(use)]; value.is {
				t.use(use, value, t.writes[binding(use)] == 1)
			}
		}
	}
	s.handlers[key] = handlerFacts{borrows: !t.kept, fields: t.fields}
	return !t.kept
}

func binding(id *syntax.Ident) *resolve.Binding {
	b, _ := id.Binding.(*resolve.Binding)
	return b
}

// index notes each node's parent and how often each variable is assigned, and returns the names that are read.
func (t *tracer) index(body []syntax.Stmt) (uses []*syntax.Ident) {
	targets := map[*syntax.Ident]bool{}
	stack := []syntax.Node{nil}
	for _, statement := range body {
		syntax.Walk(statement, func(n syntax.Node) bool {
			if n == nil {
				stack = stack[:len(stack)-1]
				return true
			}
			t.parents[n], stack = stack[len(stack)-1], append(stack, n)
			switch n := n.(type) {
			case *syntax.AssignStmt:
				assigned(n.LHS, targets)
			case *syntax.ForStmt:
				assigned(n.Vars, targets)
			case *syntax.Ident:
				if targets[n] {
					t.writes[binding(n)]++
				} else if binding(n) != nil {
					uses = append(uses, n)
				}
			}
			return true
		})
	}
	return uses
}

func assigned(e syntax.Expr, targets map[*syntax.Ident]bool) {
	switch e := e.(type) {
	case *syntax.Ident:
		targets[e] = true
	case *syntax.ParenExpr:
		assigned(e.X, targets)
	default:
		for _, member := range elements(e) {
			assigned(member, targets)
		}
	}
}

// name records that a variable may hold a borrowed value.
func (t *tracer) name(id *syntax.Ident, value borrowed) {
	b := binding(id)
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
				t.writes[binding(id)]++
			}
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
	fn, ok := t.run.fixedValue(t.module, t.globals, callee).(*starlark.Function)
	for i := range call.Args {
		if ok && call.Args[i] == arg {
			safe := t.run.script.follow(t.run, fn, i, value.header)
			t.note(t.run.script.handlers[placeOf(fn, i, value.header)].fields...)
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
func (r *Run) fixedValue(m *module, globals starlark.StringDict, id *syntax.Ident) starlark.Value {
	if binding(id).Scope == resolve.Global {
		return globals[id.Name]
	}
	for _, statement := range m.tree.Stmts {
		load, ok := statement.(*syntax.LoadStmt)
		for i := 0; ok && i < len(load.To); i++ {
			if load.To[i] == binding(id).First {
				return r.globals[r.script.loads[reference{m.source.Name, load.ModuleName()}]][load.From[i].Name]
			}
		}
	}
	return nil
}

func (t *tracer) attribute(dot *syntax.DotExpr, of borrowed, certain bool) {
	name, program := dot.Name.Name, t.run.script.Program
	if of.header != nil {
		switch f := of.header.ByName[name]; {
		case f == nil:
			t.unknown(dot, certain, fmt.Sprintf("%s has no field %q", of.header.Name, name), dec.Suggest(name, fieldNames(of.header)))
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
	_, isSide := sides[name]
	switch h := program.Header(name); {
	case eventMethods[name] != nil:
		t.method(dot, certain)
	case isSide:
		t.use(dot, of, certain)
	case h == nil:
		var names []string
		for _, h := range program.Headers() {
			names = append(names, h.Name)
		}
		t.unknown(dot, certain, fmt.Sprintf("there is no header %q", name), dec.Suggest(name, names))
	case !standsForBytes(h):
		t.use(dot, borrowed{true, h}, certain)
	default:
		if outer, ok := t.parents[dot].(*syntax.DotExpr); ok && h.ByName[outer.Name.Name] != nil {
			t.unknown(outer, certain, fmt.Sprintf("in a script, %s is its bytes", name), fmt.Sprintf(`use len(…) or .get("%s.%s")`, name, outer.Name.Name))
		}
	}
}

func (t *tracer) unknown(dot *syntax.DotExpr, certain bool, message, hint string) {
	if t.kept = true; certain {
		t.run.problems.at(t.module.span(dot.Name.NamePos, len(dot.Name.Name)), message, hint)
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
	r := t.run
	switch arg, literal := literalText(call.Args[0]); {
	case !literal:
	case dot.Name.Name == "matches":
		r.condition(arg)
	case dot.Name.Name == "get":
		r.expr(arg)
	default:
		r.template(arg)
	}
}
