// Package starlint finds the names that a script declares in vain, or hides by mistake.
package starlint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// maxWarnings bounds those of one file, since placing each reads the file up to it.
const maxWarnings = 1000

// variable is what a file does with one name in one scope.
type variable struct {
	first     *syntax.Ident
	value     syntax.Expr     // of the first plain assignment
	def       *syntax.DefStmt // that defines it
	owner     *syntax.DefStmt // whose parameter it is
	loaded    bool
	reads     int
	calls     int
	readFirst bool // it is read before anything is assigned to it
	assigned  bool
}

type linter struct {
	variables map[*syntax.Ident]*variable // by the first binding, which closures share
	ordered   []*variable
	globals   map[string]*variable
	lets      []*syntax.Ident
	words     map[string]bool // of the file's strings
	library   bool
	loaders   []string
	span      func(syntax.Position, int) dec.Text
	warnings  dec.Diagnostics
}

// File returns the warnings about a resolved file. Loaders are the texts of the files that may load it.
func File(file *syntax.File, loaders []string, span func(syntax.Position, int) dec.Text) dec.Diagnostics {
	l := &linter{variables: map[*syntax.Ident]*variable{}, globals: map[string]*variable{}, loaders: loaders, span: span}
	l.words = map[string]bool{}
	l.library = strings.HasPrefix(filepath.Base(file.Path), "_") || !slices.ContainsFunc(file.Stmts, acts)
	syntax.Walk(file, l.visit)
	for _, v := range slices.DeleteFunc(l.ordered, l.hidesGlobal) {
		if v.reads == 0 && !l.exported(v) {
			l.unused(v)
		}
	}
	l.unusedLets()
	return l.warnings
}

// acts reports whether a top-level statement is more than a definition for other files to load.
func acts(statement syntax.Stmt) bool {
	switch s := statement.(type) {
	case *syntax.ExprStmt:
		_, docstring := s.X.(*syntax.Literal)
		return !docstring && callee(s.X) != "let"
	case *syntax.DefStmt:
		return isTest(s)
	case *syntax.AssignStmt:
		return callee(s.RHS) == "rule"
	}
	return false
}

func isTest(def *syntax.DefStmt) bool { return def != nil && strings.HasPrefix(def.Name.Name, "test_") }

// warn reports what is declared in vain.
func (l *linter) warn(at *syntax.Ident, hint, format string, args ...any) {
	l.warnOf(dec.Unused, at, hint, format, args...)
}

func (l *linter) warnOf(code dec.Code, at *syntax.Ident, hint, format string, args ...any) {
	switch {
	case len(l.warnings) > maxWarnings:
		return
	case len(l.warnings) == maxWarnings:
		format, args, hint = "there are more than %d warnings, and the rest are left out", []any{maxWarnings}, "mend these, and run lint again"
	}
	l.warnings = append(l.warnings, dec.Warning(code, l.span(at.NamePos, len(at.Name)), fmt.Sprintf(format, args...), hint))
}

func scope(id *syntax.Ident) resolve.Scope {
	if b, ok := id.Binding.(*resolve.Binding); ok {
		return b.Scope
	}
	return resolve.Undefined
}

// variable returns what an expression names. For anything but the file's own names, the result is thrown away.
func (l *linter) variable(e syntax.Expr) *variable {
	id, ok := e.(*syntax.Ident)
	if !ok {
		return &variable{}
	}
	b, ok := id.Binding.(*resolve.Binding)
	if !ok || b.First == nil {
		return &variable{}
	}
	if l.variables[b.First] == nil {
		v := &variable{first: b.First}
		l.variables[b.First], l.ordered = v, append(l.ordered, v)
		if b.Scope == resolve.Global {
			l.globals[id.Name] = v
		}
	}
	return l.variables[b.First]
}

// callee returns the name of the built-in that an expression calls, or "".
func callee(e syntax.Expr) string {
	if call, ok := e.(*syntax.CallExpr); ok {
		if id, ok := call.Fn.(*syntax.Ident); ok && scope(id) == resolve.Predeclared {
			return id.Name
		}
	}
	return ""
}

var patterns = []string{"counter", "sequence", "changed", "any_of", "all_of", "step"}

const (
	ruleHint    = "add .never(…), .always(…), .cover(…) or .expect(…), or call .check(…) in a handler"
	patternHint = "give it to trigger, on or a rule, or remove it"
)

func (l *linter) visit(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Ident:
		v := l.variable(n)
		v.reads++
		v.readFirst = v.readFirst || !v.assigned && n != v.first
	case *syntax.CallExpr:
		l.variable(n.Fn).calls++
		if callee(n) == "let" {
			l.noteLets(n)
		}
	case *syntax.Literal:
		l.noteWords(n)
	case *syntax.ExprStmt:
		l.discarded(n.X)
	case *syntax.LoadStmt:
		for _, name := range n.To {
			l.variable(name).loaded = true
		}
		return false
	case *syntax.AssignStmt:
		l.assignment(n)
		return false
	case *syntax.DefStmt:
		l.function(n)
		return false
	}
	return true
}

func (l *linter) discarded(e syntax.Expr) {
	if name := callee(e); name == "rule" {
		l.warn(e.(*syntax.CallExpr).Fn.(*syntax.Ident), ruleHint, "this rule is never given a way to judge")
	} else if slices.Contains(patterns, name) {
		l.warn(e.(*syntax.CallExpr).Fn.(*syntax.Ident), patternHint, "this %s is never used", name)
	}
}

func (l *linter) assignment(n *syntax.AssignStmt) {
	syntax.Walk(n.RHS, l.visit)
	v := l.variable(n.LHS)
	if _, plain := n.LHS.(*syntax.Ident); !plain || n.Op != syntax.EQ {
		// Unpacking must name every part, so each counts as used.
		syntax.Walk(n.LHS, l.visit)
		v.readFirst = v.readFirst || !v.assigned && n.LHS == v.first
	}
	v.assigned = true
	if n.LHS == v.first {
		v.value = n.RHS
	}
}

func (l *linter) function(def *syntax.DefStmt) {
	l.variable(def.Name).def = def
	for _, param := range def.Params {
		if pair, ok := param.(*syntax.BinaryExpr); ok {
			syntax.Walk(pair.Y, l.visit)
			param = pair.X
		}
		l.variable(param).owner = def
	}
	for _, statement := range def.Body {
		syntax.Walk(statement, l.visit)
	}
}

// exported reports whether another file may use a global.
func (l *linter) exported(v *variable) bool {
	name := v.first.Name
	if l.globals[name] != v || name[0] == '_' {
		return false
	}
	return l.library || isTest(v.def) || slices.ContainsFunc(l.loaders, func(text string) bool {
		return strings.Contains(text, `"`+name+`"`) || strings.Contains(text, `'`+name+`'`)
	})
}

// hidesGlobal reports a local that is assigned as if it were the global of its name.
func (l *linter) hidesGlobal(v *variable) bool {
	global := l.globals[v.first.Name]
	if global == nil || global == v || global.value == nil || v.value == nil {
		return false
	}
	// A local that is set and then read may be meant, unless the global looks like a count or a flag.
	if v.reads > 0 && !v.readFirst && !isConstant(global.value) {
		return false
	}
	global.reads++ // the one mistake gives one warning
	l.warnOf(dec.HidesGlobal, v.first, fmt.Sprintf("keep the value in state(%s = …) and assign that attribute, or rename the local", v.first.Name),
		"this makes a local %s, and leaves the global of line %d unchanged", v.first.Name, global.first.NamePos.Line)
	return true
}

func isConstant(e syntax.Expr) bool {
	id, named := e.(*syntax.Ident)
	_, literal := e.(*syntax.Literal)
	return literal || named && scope(id) == resolve.Universal
}

func (l *linter) unused(v *variable) {
	id, made := v.first, callee(v.value)
	switch {
	case made == "rule":
		l.warn(id, ruleHint, "the rule %s is never given a way to judge", id.Name)
	case id.Name[0] == '_' && (id.Name == "_" || scope(id) != resolve.Global):
	case v.loaded:
		l.warn(id, "remove it from the load", "%s is loaded but never used", id.Name)
	case v.owner != nil:
		// A function that is passed on, as a handler is, must take what its caller gives.
		if f := l.variable(v.owner.Name); f.reads > 0 && f.reads == f.calls && !l.exported(f) {
			l.warn(id, "remove it, or start its name with _", "%s never uses its parameter %s", v.owner.Name.Name, id.Name)
		}
	case v.def != nil:
		l.warn(id, "call it, give it to on(…), or remove it", "the function %s is never used", id.Name)
	case made == "param" && l.quotedParam(v.value.(*syntax.CallExpr)):
	case made == "param":
		l.warn(id, "use it, or remove it", "the parameter %s is never used, so setting it does nothing", id.Name)
	case slices.Contains(patterns, made):
		l.warn(id, patternHint, "the %s %s is never used", made, id.Name)
	case v.value != nil:
		l.warn(id, "use it, or remove it", "%s is assigned but never used", id.Name)
	}
}
