// Package module parses and loads the files of a script, and places problems in them.
package module

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/starfmt"
)

// Dialect is the Starlark that scripts are written in.
var Dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}

// maxProblems is how many mistakes in the names of a file are reported at once.
const maxProblems = 100

// Module is one compiled script file.
type Module struct {
	Source  *dec.Source
	Tree    *syntax.File
	Program *starlark.Program
	// Nodes are those of the tree, each before its children. A loop over them is far cheaper than a walk.
	Nodes []syntax.Node

	functions []*resolve.Function
}

// parseSyntax reads a file without resolving its names.
func parseSyntax(source dec.Source) (*Module, error) {
	if len(source.Text) > dec.MaxSourceBytes {
		return nil, fileError(source, fmt.Sprintf("the script is larger than the limit of %d bytes; split it and use load", dec.MaxSourceBytes))
	}
	m := &Module{Source: decoded(source)}
	if strings.Contains(m.Source.Text, "\x00") {
		return nil, fileError(source, "this is a binary file, not a script; was a capture given in its place?")
	}
	var err error
	m.Tree, m.Nodes, err = parse(Dialect, source.Name, m.Text(), 1)
	if problems := m.Diagnose(err, nil); problems != nil {
		return nil, problems
	}
	return m, err
}

// decoded keeps CRLF, so that ranges count the file's own bytes. A CR alone ends a line too.
func decoded(source dec.Source) *dec.Source {
	source.Text = textfile.Decode(source.Text)
	if strings.Contains(source.Text, "\r") {
		source.Text = strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(source.Text)
	}
	return &source
}

// Text returns the source with LF at the end of each line.
func (m *Module) Text() string { return strings.ReplaceAll(m.Source.Text, "\r\n", "\n") }

// Reread returns a file in which places can be found, whether it can be parsed or not.
func Reread(source dec.Source) *Module {
	m, err := parseSyntax(source)
	if err != nil {
		return &Module{Source: decoded(source)}
	}
	return m
}

func parseModule(source dec.Source, predeclared starlark.StringDict) (*Module, error) {
	m, err := parseSyntax(source)
	if err != nil {
		return nil, err
	}
	// The resolver seeks a near spelling for each unknown name, so past some number of them it is told of no more.
	unknown := 0
	undo := pythonic.Rewrite(m.Nodes)
	m.Program, err = starlark.FileProgram(m.Tree, func(name string) bool {
		if !predeclared.Has(name) && !starlark.Universe.Has(name) {
			unknown++
		}
		return predeclared.Has(name) || unknown > maxProblems
	})
	undo()
	if err == nil {
		m.functions = functionsOf(m.Nodes)
		return m, nil
	}
	if problems := m.Diagnose(err, predeclared); problems != nil {
		return nil, problems.Err()
	}
	return nil, err
}

// Diagnose places the errors of parsing a file and of resolving its names. For any other error it returns nil.
func (m *Module) Diagnose(err error, predeclared starlark.StringDict) (problems dec.Diagnostics) {
	if bad, ok := errors.AsType[syntax.Error](err); ok {
		problems = append(problems, dec.Advised(dec.Syntax, m.offending(bad), bad.Msg, dec.Advice{}))
	}
	list, _ := errors.AsType[resolve.ErrorList](err)
	for _, bad := range list[:min(len(list), maxProblems)] {
		problems = append(problems, m.unresolved(bad, predeclared))
	}
	return problems
}

// offending returns the place of a syntax error. The parser mostly gives the end of a token that it did not expect.
func (m *Module) offending(bad syntax.Error) dec.Text {
	text, end := m.Source.Text, m.offset(bad.Pos)
	token, unexpected := strings.CutPrefix(bad.Msg, "got ")
	isBlank := strings.HasPrefix(token, "end of file") || strings.HasPrefix(token, "indent") || strings.HasPrefix(token, "outdent")
	if !unexpected || isBlank || end == 0 || strings.HasSuffix(token, "primary expression") {
		return m.wordAt(end)
	}
	if strings.HasPrefix(token, "newline") {
		end = len(strings.TrimRight(text[:end], "\r\n"))
		return dec.Within(m.Source, end, end)
	}
	_, size := utf8.DecodeLastRuneInString(text[:end])
	start := end - size
	for start > 0 && inName(text[start]) && inName(text[start-1]) {
		start--
	}
	return dec.Within(m.Source, start, end)
}

func (m *Module) unresolved(bad resolve.Error, predeclared starlark.StringDict) dec.Diagnostic {
	rest, ok := strings.CutPrefix(bad.Msg, "undefined: ")
	if !ok {
		return dec.Problem(m.wordAt(m.offset(bad.Pos)), bad.Msg, "")
	}
	name, near, _ := strings.Cut(rest, " (did you mean ")
	candidates := append(predeclared.Keys(), starlark.Universe.Keys()...)
	if near != "" {
		candidates = append(candidates, strings.TrimSuffix(near, "?)"))
	}
	advice := dec.Spelling(name, candidates)
	if name == strings.ToUpper(name) && !strings.Contains(advice.Hint, `"`+name[:1]) {
		advice = dec.Advice{Hint: fmt.Sprintf(`for a named value of a field, write enum("HEADER.FIELD").%s`, name)}
	}
	return dec.Advised(dec.UndefinedName, m.Span(bad.Pos, len(name)), fmt.Sprintf("%q", name)+notDefined, advice)
}

const notDefined = " is not defined"

// IsUnresolved tells an undefined name of Starlark from one within a condition.
func IsUnresolved(d dec.Diagnostic) bool {
	return d.Code == dec.UndefinedName && strings.HasSuffix(d.Message, notDefined)
}

// offset returns the byte at which a position lies.
func (m *Module) offset(pos syntax.Position) int {
	text, at := m.Source.Text, 0
	for range pos.Line - 1 {
		at += strings.IndexByte(text[at:], '\n') + 1
	}
	for range pos.Col - 1 {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

// Span returns so many bytes from a position on.
func (m *Module) Span(pos syntax.Position, length int) dec.Text {
	start := m.offset(pos)
	return dec.Within(m.Source, start, min(start+length, len(m.Source.Text)))
}

// wordAt returns the word that starts at an offset, or else the character there.
func (m *Module) wordAt(start int) dec.Text {
	text, end := m.Source.Text, start
	for end < len(text) && inName(text[end]) {
		end++
	}
	_, size := utf8.DecodeRuneInString(text[start:])
	return dec.Within(m.Source, start, max(end, start+size))
}

// Operation returns what a reader would point to for the operation at a position: the name of what is called or selected, or the operator.
func (m *Module) Operation(pos syntax.Position) dec.Text {
	text, start := m.Source.Text, m.offset(pos)
	if strings.HasPrefix(text[start:], ".") {
		return m.wordAt(start + 1)
	}
	if strings.HasPrefix(text[start:], "(") {
		for start > 0 && inName(text[start-1]) {
			start--
		}
	}
	return m.wordAt(start)
}

// Quoted finds text as a string literal, at or after a position if it can.
func (m *Module) Quoted(text string, near syntax.Position) (dec.Text, bool) {
	if strings.Contains(text, "\n") && strings.Contains(m.Source.Text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	for _, from := range []int{m.offset(near), 0} {
		for _, quote := range []string{`"`, `'`} {
			if i := m.indexInCode(from, quote+text+quote); i >= 0 {
				return dec.Within(m.Source, i+1, i+1+len(text)), true
			}
		}
	}
	return dec.Text{}, false
}

// indexInCode returns the first offset from another at which some text stands outside a comment, or -1.
func (m *Module) indexInCode(from int, wanted string) int {
	for text := m.Source.Text; ; from++ {
		skipped := strings.Index(text[from:], wanted)
		if skipped < 0 {
			return -1
		}
		from += skipped
		line := text[strings.LastIndexByte(text[:from], '\n')+1 : from]
		if !strings.Contains(line, "#") || !slices.ContainsFunc(starfmt.Tokens(line), func(at []int) bool { return line[at[0]] == '#' }) {
			return from
		}
	}
}

func functionsOf(nodes []syntax.Node) (functions []*resolve.Function) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *syntax.DefStmt:
			functions = append(functions, n.Function.(*resolve.Function))
		case *syntax.LambdaExpr:
			functions = append(functions, n.Function.(*resolve.Function))
		}
	}
	return functions
}

// Function returns the syntax of the def or lambda that starts at a position.
func (m *Module) Function(pos syntax.Position) *resolve.Function {
	for _, f := range m.functions {
		if f.Pos.Line == pos.Line && f.Pos.Col == pos.Col {
			return f
		}
	}
	return nil
}

// InFunction reports whether a position lies within a def or a lambda.
func (m *Module) InFunction(pos syntax.Position) bool {
	return slices.ContainsFunc(m.functions, func(f *resolve.Function) bool {
		_, end := f.Body[len(f.Body)-1].Span()
		return before(f.Pos, pos) && before(pos, end)
	})
}

func before(a, b syntax.Position) bool { return a.Line < b.Line || a.Line == b.Line && a.Col < b.Col }
