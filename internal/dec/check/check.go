// Package check resolves names and types in parsed decoder files and conditions.
package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// File is a parsed decoder file with its text.
type File struct {
	Source *diag.Source
	Syntax *syntax.File
}

// checker builds a schema, or checks one expression against a finished schema.
type checker struct {
	*schema.Schema
	problems *diag.List
	names    Names // beside the schema's, if any
	typed    []string
	depth    int // of the expression being checked, counting the names that led to it

	// While building, expressions wait here until every name is declared.
	later    []func()
	lets     map[*schema.Field]*deferred
	bindings map[string]*deferred
	// readsUpTo holds, for a let, the last field of its own header that it needs.
	readsUpTo map[*schema.Field]*schema.Field

	components map[*schema.Header]*schema.Enum // the headers that stand for flags
	laidOut    bool
}

// deferred is work that runs when its result is first needed, so that order of declaration is free.
type deferred struct {
	work    []func()
	running bool
}

// scope is where an expression stands.
type scope struct {
	*checker
	source *diag.Source
	header *schema.Header // whose fields bare names mean, if any
	// elements are the headers of the enclosing any and all, the outermost first. Bare names mean their fields too.
	elements []*schema.Ref
	// inLayout allows `remaining`; readsEarlier demands that local fields precede the expression.
	inLayout, readsEarlier bool
}

func (s scope) pos(span diag.Span) diag.Pos { return diag.Pos{Source: s.source, Span: span} }

func (s scope) fail(span diag.Span, hint, format string, args ...any) *schema.Expr {
	s.problems.Add(diag.Invalid, s.pos(span), fmt.Sprintf(format, args...), hint)
	return &schema.Expr{Pos: s.pos(span)}
}

// undefined reports a name that means nothing.
func (s scope) undefined(span diag.Span, advice diag.Advice, format string, args ...any) *schema.Expr {
	s.problems.Advise(diag.UndefinedName, s.pos(span), fmt.Sprintf(format, args...), advice)
	return &schema.Expr{Pos: s.pos(span)}
}

// force runs pending work, and returns false if that work is what asked for it.
func (d *deferred) force() bool {
	if d == nil {
		return true
	}
	if d.running {
		return false
	}
	d.running = true
	for _, work := range d.work {
		work()
	}
	d.work, d.running = nil, false
	return true
}

// Build checks files in order. The first must declare the frame header. A later
// file replaces headers, aliases and constants of an earlier one, and extends its enums.
// If there are problems, the schema is unfinished and serves only to describe. It may then be nil.
func Build(files []File, funcs []*schema.Func, consts map[string]uint64, problems *diag.List) *schema.Schema {
	c := &checker{
		Schema: &schema.Schema{
			Levels:       []*schema.Level{{Name: "packet"}},
			HeaderByName: map[string]*schema.Header{},
			Enums:        map[string]*schema.Enum{},
			Aliases:      map[string]*schema.Expr{},
			Consts:       map[string]*schema.Expr{},
			Funcs:        map[string]*schema.Func{},
		},
		problems: problems,
		lets:     map[*schema.Field]*deferred{},
		bindings: map[string]*deferred{},

		readsUpTo:  map[*schema.Field]*schema.Field{},
		components: map[*schema.Header]*schema.Enum{},
	}
	for _, f := range funcs {
		c.Funcs[f.Name] = f
	}
	for _, file := range files {
		s := scope{checker: c, source: file.Source}
		s.declareEnums(file.Syntax.Enums)
		s.declareBindings(file.Syntax, consts)
	}
	declared := c.declareHeaders(files)
	if declared == nil || problems.Full() {
		return nil
	}
	for _, d := range declared {
		d.scope.layOut(d.syntax)
	}
	c.laidOut = true
	for h := range c.components {
		c.nameComponents(h)
	}
	c.Frame = c.HeaderByName["frame"]
	c.Root, c.Faults = c.Frame.ByName["data"], c.Frame.ByName["faults"]
	for _, d := range declared {
		d.scope.attach(d.syntax.Members)
	}
	for _, work := range c.later {
		work()
	}
	for i, file := range files {
		s := scope{checker: c, source: file.Source}
		for _, d := range file.Syntax.Displays {
			s.display(d, declared, i)
		}
		for _, b := range file.Syntax.Builds {
			s.build(b, declared, i)
		}
	}
	if len(*problems) > 0 {
		return c.Schema
	}
	c.link(declared)
	c.transactions(files)
	return c.Schema
}

func (s scope) declareBindings(file *syntax.File, overrides map[string]uint64) {
	seen := map[string]bool{}
	declare := func(b *syntax.Binding, table map[string]*schema.Expr, check func() *schema.Expr) {
		name := b.Name.Text
		if seen[name] {
			s.fail(b.Name.Span, "", "%q is declared twice in this file", name)
		}
		seen[name] = true
		delete(s.Aliases, name)
		delete(s.Consts, name)
		table[name] = nil
		pending := &deferred{work: []func(){func() { table[name] = check() }}}
		s.bindings[name] = pending
		s.later = append(s.later, func() { s.bindings[name].force() })
	}
	for _, b := range file.Aliases {
		declare(b, s.Aliases, func() *schema.Expr { return s.expr(b.Value, nil) })
	}
	for _, b := range file.Consts {
		declare(b, s.Consts, func() *schema.Expr {
			if value, ok := overrides[b.Name.Text]; ok {
				return constant(s.pos(b.Value.Span), value, false)
			}
			if !s.isConstant(b.Value) {
				return s.fail(b.Value.Span, `use "alias" to name an expression over fields`, "a const must be a constant")
			}
			return s.expr(b.Value, nil)
		})
	}
}

// isConstant reports whether e names no field, so that it can be checked before fields exist.
func (s scope) isConstant(e *syntax.Expr) bool {
	if e.Kind == syntax.Name {
		_, isConst := s.Consts[e.Text]
		return (isConst || e.Text == "true" || e.Text == "false") && (s.header == nil || s.header.ByName[e.Text] == nil)
	}
	return !slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return !s.isConstant(arg) })
}

func (s scope) declareEnums(enums []*syntax.Enum) {
	for _, decl := range enums {
		e := s.Enums[decl.Name.Text]
		switch {
		case e == nil:
			e = &schema.Enum{
				Name: decl.Name.Text, Doc: decl.Doc, Pos: s.pos(decl.Name.Span), Flags: decl.Flags,
				ByValue: map[uint64]*schema.Member{}, ByName: map[string]*schema.Member{},
			}
			s.checkName(decl.Name, "an enum")
			s.Enums[e.Name] = e
		case e.Pos.Source == s.source:
			s.fail(decl.Name.Span, "first at "+e.Pos.String(), "enum %q is declared twice", e.Name)
		case e.Flags != decl.Flags:
			s.fail(decl.Name.Span, "see "+e.Pos.String(), "%q cannot be both an enum and a set of flags", e.Name)
		}
		seen := map[string]bool{}
		for _, m := range decl.Members {
			name := strings.ToUpper(m.Name.Text)
			value := s.number(m.Value.Text, m.Value.Span).Num
			switch {
			case seen[name]:
				s.fail(m.Name.Span, "", "%s has two members named %s", e.Name, m.Name.Text)
			case strings.Contains(name, "."):
				s.fail(m.Name.Span, "", "a name cannot hold a dot")
			case e.Flags && value > 63:
				s.fail(m.Value.Span, "give the bit's number, not its weight", "there is no bit %d", value)
			}
			seen[name] = true
			member := &schema.Member{Name: m.Name.Text, Doc: m.Doc, Value: value}
			if old := e.ByName[name]; old != nil {
				e.Members = slices.DeleteFunc(e.Members, func(m *schema.Member) bool { return m == old })
				maps.DeleteFunc(e.ByValue, func(_ uint64, m *schema.Member) bool { return m == old })
			}
			e.Members = append(e.Members, member)
			e.ByName[name], e.ByValue[value] = member, member
		}
	}
}

// reservedWords are Starlark's keywords and our own, which could not be read back as attributes.
var reservedWords = strings.Fields(`and as assert async await break class continue def del elif else except finally for
	from global if import in is lambda load nonlocal not or pass raise return try while with yield remaining true false`)

func (s scope) checkName(name syntax.Word, what string) {
	switch {
	case strings.Contains(name.Text, "."):
		s.fail(name.Span, "", "the name of %s cannot hold a dot", what)
	case slices.Contains(reservedWords, name.Text):
		s.fail(name.Span, "choose another name", "%q is a keyword and cannot name %s", name.Text, what)
	}
}

// Condition checks a true-or-false expression against a finished schema.
func Condition(sch *schema.Schema, outside Outside, source *diag.Source, e *syntax.Expr, problems *diag.List) *schema.Expr {
	return finished(sch, outside, source, problems).condition(e)
}

// Value checks an expression of any type against a finished schema.
func Value(sch *schema.Schema, outside Outside, source *diag.Source, e *syntax.Expr, problems *diag.List) *schema.Expr {
	return finished(sch, outside, source, problems).printable(e)
}

// Template checks text with expressions in braces against a finished schema.
func Template(sch *schema.Schema, outside Outside, pos diag.Pos, problems *diag.List) *schema.Template {
	return finished(sch, outside, pos.Source, problems).template(pos.Span)
}

func finished(sch *schema.Schema, outside Outside, source *diag.Source, problems *diag.List) scope {
	return scope{checker: &checker{Schema: sch, names: outside.Names, typed: outside.Typed, problems: problems}, source: source}
}
