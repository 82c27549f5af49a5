package host

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/textfile"
)

var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}

// maxProblems is how many mistakes in the names of a file are reported at once.
const maxProblems = 100

// module is one compiled script file.
type module struct {
	source  *dec.Source
	tree    *syntax.File
	program *starlark.Program
}

// parseSyntax reads a file without resolving its names.
func parseSyntax(source dec.Source) (*module, error) {
	if len(source.Text) > dec.MaxSourceBytes {
		return nil, fmt.Errorf("%s: the script is larger than the limit of %d bytes; split it and use load", source.Name, dec.MaxSourceBytes)
	}
	source.Text = textfile.Decode(source.Text)
	if strings.Contains(source.Text, "\x00") {
		return nil, fmt.Errorf("%s: this is a binary file, not a script; was a capture given in its place?", source.Name)
	}
	source.Text = strings.ReplaceAll(strings.ReplaceAll(source.Text, "\r\n", "\n"), "\r", "\n")
	m := &module{source: &source}
	var err error
	m.tree, err = parse(dialect, source.Name, source.Text, 1)
	if bad, ok := errors.AsType[syntax.Error](err); ok {
		return nil, dec.Diagnostics{dec.Problem(m.span(bad.Pos, 1), bad.Msg, "")}
	}
	return m, err
}

func parseModule(source dec.Source, predeclared starlark.StringDict) (*module, error) {
	m, err := parseSyntax(source)
	if err != nil {
		return nil, err
	}
	// The resolver seeks a near spelling for each unknown name, so past some number of them it is told of no more.
	unknown := 0
	m.program, err = starlark.FileProgram(m.tree, func(name string) bool {
		if !predeclared.Has(name) && !starlark.Universe.Has(name) {
			unknown++
		}
		return predeclared.Has(name) || unknown > maxProblems
	})
	if err == nil {
		return m, nil
	}
	var problems dec.Diagnostics
	list, _ := errors.AsType[resolve.ErrorList](err)
	for _, bad := range list[:min(len(list), maxProblems)] {
		problems = append(problems, m.unresolved(bad, predeclared))
	}
	if problems == nil {
		return nil, err
	}
	return nil, problems.Err()
}

func (m *module) unresolved(bad resolve.Error, predeclared starlark.StringDict) dec.Diagnostic {
	rest, ok := strings.CutPrefix(bad.Msg, "undefined: ")
	if !ok {
		return dec.Problem(m.span(bad.Pos, 1), bad.Msg, "")
	}
	name, near, _ := strings.Cut(rest, " (did you mean ")
	candidates := append(predeclared.Keys(), starlark.Universe.Keys()...)
	if near != "" {
		candidates = append(candidates, strings.TrimSuffix(near, "?)"))
	}
	hint := dec.Suggest(name, candidates)
	if name == strings.ToUpper(name) && !strings.Contains(hint, `"`+name[:1]) {
		hint = fmt.Sprintf(`for a named value of a field, write enum("HEADER.FIELD").%s`, name)
	}
	problem := dec.Problem(m.span(bad.Pos, len(name)), fmt.Sprintf("%q is not defined", name), hint)
	problem.Code = dec.UndefinedName
	return problem
}

// offset returns the byte at which a position lies.
func (m *module) offset(pos syntax.Position) int {
	text, at := m.source.Text, 0
	for range pos.Line - 1 {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	for range pos.Col - 1 {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

func (m *module) span(pos syntax.Position, length int) dec.Text {
	start := m.offset(pos)
	return dec.Within(m.source, start, min(start+length, len(m.source.Text)))
}

// quoted finds text as a string literal, at or after a position if it can.
func (m *module) quoted(text string, near syntax.Position) (dec.Text, bool) {
	for _, from := range []int{m.offset(near), 0} {
		for _, quote := range []string{`"`, `'`} {
			if i := strings.Index(m.source.Text[from:], quote+text+quote); i >= 0 {
				return dec.Within(m.source, from+i+1, from+i+1+len(text)), true
			}
		}
	}
	return dec.Text{}, false
}

// function returns the syntax of the def or lambda that starts at a position.
func (m *module) function(pos syntax.Position) (found *resolve.Function) {
	walk(m.tree, func(n syntax.Node) bool {
		var f *resolve.Function
		switch n := n.(type) {
		case *syntax.DefStmt:
			f, _ = n.Function.(*resolve.Function)
		case *syntax.LambdaExpr:
			f, _ = n.Function.(*resolve.Function)
		}
		if f != nil && f.Pos.Line == pos.Line && f.Pos.Col == pos.Col {
			found = f
		}
		return found == nil
	})
	return found
}

// walk is syntax.Walk without its calls with nil.
func walk(root syntax.Node, visit func(syntax.Node) bool) {
	syntax.Walk(root, func(n syntax.Node) bool { return n != nil && visit(n) })
}
