package names

import (
	"slices"
	"sort"
	"strings"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// workspace is the files that are read for one question.
type workspace struct {
	Document
	declared
	files map[string]*script
	steps int
}

// script is a Starlark file.
type script struct {
	*workspace
	Source *dec.Source
	tokens
	bindings []binding
	exported []Symbol
}

func newWorkspace(d Document) *workspace { return &workspace{Document: d, files: map[string]*script{}} }

func (w *workspace) scan(source *dec.Source) *script {
	s := &script{workspace: w, Source: source}
	w.files[source.Name] = s
	if !sourcename.IsDecoder(source.Name) {
		s.tokens = scanScript(source.Text)
		s.findBindings()
	}
	return s
}

// newScript reads a document, with the decoders that it adds.
func newScript(d Document) *script {
	s := newWorkspace(d).scan(d.Source)
	s.program = d.Program(s.decoders()...)
	return s
}

// content returns what lies between the quotes of a token.
func (s *script) content(i int) string {
	span := s.at(i).content
	return s.Source.Text[span.Start:span.End]
}

// before returns the last token that starts before an offset.
func (s *script) before(offset int) int {
	return sort.Search(len(s.list), func(i int) bool { return s.list[i].Start >= offset }) - 1
}

func (s *script) placeAt(offset int) place {
	word := wordAt(s.Source.Text, offset)
	if slices.ContainsFunc(s.comments, func(c diag.Span) bool { return c.Start < offset && offset <= c.End }) {
		return place{word: word}
	}
	if i := s.before(offset); s.at(i).kind == stringToken && s.at(i).content.Start <= offset && offset <= s.at(i).content.End {
		return s.stringPlace(i, offset)
	}
	previous := s.before(word.Start)
	if s.at(previous).text == "." {
		return place{word: word, offered: s.attributesAfter(previous - 1), others: func() []Symbol { return []Symbol{s.callee(previous + 2)} }}
	}
	p := place{word: word, offered: s.visibleAt(offset)}
	open := s.bracketAfter(previous)
	if text := s.at(previous).text; !s.isCall(open) || s.at(open-2).text == "def" || text != "(" && text != "," {
		return p
	}
	switch {
	case s.at(previous+2).text == "=":
		p.offered = s.parameters(open)
	case s.at(previous).text == "," && word.Start == word.End:
		p.offered = append(s.parameters(open), p.offered...)
	default:
		p.offered = append(p.offered, s.parameters(open)...)
	}
	return p
}

// bracketAfter returns the innermost bracket that is open after a token.
func (s *script) bracketAfter(i int) int {
	if text := s.at(i).text; text == "(" || text == "[" || text == "{" {
		return i
	}
	return s.at(i).parent
}

func (s *script) visibleAt(offset int) (symbols []Symbol) {
	for _, b := range s.bindings {
		if b.covers(offset) {
			symbols = append(symbols, s.symbolOf(b))
		}
	}
	sections := []string{builtins.Script, builtins.ScriptAndTest, builtins.Starlark}
	// A library for tests is told by what it uses.
	if sourcename.IsTest(s.Source.Name) || s.calls("packet", "trace", "open_trace", "verify") {
		sections[0] = builtins.Test
	}
	return slices.Concat(symbols, builtinSymbols(Constant, sections...), keywords(strings.Fields(starlarkKeywords)...))
}

// calls reports whether the script calls a function of one of these names that it does not define.
func (s *script) calls(functions ...string) bool {
	return slices.ContainsFunc(s.callsOf(functions...), func(open int) bool {
		return !slices.ContainsFunc(s.bindings, func(b binding) bool { return s.nameOf(b) == s.at(open-1).text })
	})
}

// parameters returns the names that the arguments of a call may have.
func (s *script) parameters(open int) (symbols []Symbol) {
	callee := s.callee(open)
	if callee.function == nil {
		return nil
	}
	for _, p := range callee.function.Params {
		if p.Role == builtins.Fields {
			symbols = append(symbols, s.headers()...)
		} else if !strings.HasPrefix(p.Name, "*") {
			symbols = append(symbols, Symbol{Name: p.Name, Kind: Parameter, Signature: callee.Signature, Doc: callee.Doc, Pos: callee.Pos})
		}
	}
	return symbols
}

// role is what an expression is for in the innermost call around it.
type role struct {
	open    int // of the call
	callee  Symbol
	keyword string
	index   int // of the parameter, or none
	param   builtins.Param
}

func (s *script) roleOf(i int) role { return s.roleIn(s.at(i).parent, i) }

func (s *script) roleIn(open, i int) role {
	for open != none && !s.isCall(open) {
		open = s.at(open).parent
	}
	r := role{open: open, index: none}
	if open == none {
		return r
	}
	arg, position := s.argumentAt(open, i)
	r.callee, r.keyword = s.callee(open), arg.keyword
	if r.callee.function == nil {
		return r
	}
	for index, p := range r.callee.function.Params {
		takesKeywords, takesRest := strings.HasPrefix(p.Name, "**"), strings.HasPrefix(p.Name, "*")
		byName := arg.keyword != "" && (p.Name == arg.keyword || takesKeywords)
		byPosition := arg.keyword == "" && !takesKeywords && (index == position || takesRest)
		if byName || byPosition {
			r.index, r.param = index, p
			break
		}
	}
	return r
}

// Call returns the function that is being called at an offset, its parameters, and the index of the one there, or -1.
func (d Document) Call(offset int) (function Symbol, params []builtins.Param, active int) {
	if sourcename.IsDecoder(d.Source.Name) {
		return Symbol{}, nil, none
	}
	s := newScript(d)
	previous := s.before(offset)
	r := s.roleIn(s.bracketAfter(previous), previous+1)
	if r.callee.function == nil {
		return Symbol{}, nil, none
	}
	return r.callee, r.callee.function.Params, r.index
}
