package names

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// callsOf returns the opening bracket of each call of a global function.
func (s *script) callsOf(functions ...string) (opens []int) {
	for i, t := range s.list {
		if slices.Contains(functions, t.text) && s.isCall(i+1) && s.at(i-1).text != "." && s.at(i-1).text != "def" {
			opens = append(opens, i+1)
		}
	}
	return opens
}

// stringArgument returns the token of an argument that is a string and no more, or none.
func (s *script) stringArgument(open, position int, keyword string) int {
	for i, arg := range s.arguments(open) {
		first := arg.first
		if arg.keyword != "" {
			first += 2
		}
		isMeant := arg.keyword == keyword || arg.keyword == "" && i == position
		if isMeant && first == arg.end-1 && s.at(first).kind == stringToken {
			return first
		}
	}
	return none
}

// links returns the strings that name a script to load or a decoder to add.
func (s *script) links() (paths []int) {
	for _, open := range s.callsOf("load", "decoder") {
		if path := s.stringArgument(open, 0, "path"); path != none {
			paths = append(paths, path)
		}
	}
	return paths
}

// file returns what a path in the script means, or nil. A decoder has no tokens.
func (s *script) file(path string) *script {
	source := s.Open(s.Source.Name, path)
	if source == nil {
		return nil
	}
	if s.files[source.Name] == nil {
		s.scan(source)
	}
	return s.files[source.Name]
}

// reach appends the file and all that it names, directly or not, each once.
func (s *script) reach(reached []*script) []*script {
	if s == nil || slices.Contains(reached, s) {
		return reached
	}
	reached = append(reached, s)
	for _, path := range s.links() {
		reached = s.file(s.content(path)).reach(reached)
	}
	return reached
}

// decoders returns those that the script adds, itself or by what it loads.
func (s *script) decoders() (sources []dec.Source) {
	for _, file := range s.reach(nil) {
		if sourcename.IsDecoder(file.Source.Name) {
			sources = append(sources, *file.Source)
		}
	}
	return sources
}

// LinkTo returns the path in a script through which it depends on another file.
func (d Document) LinkTo(name string) (path diag.Span, ok bool) {
	s := newWorkspace(d).scan(d.Source)
	for _, link := range s.links() {
		reached := s.file(s.content(link)).reach([]*script{s})
		if slices.ContainsFunc(reached, func(file *script) bool { return file.Source.Name == name }) {
			return s.at(link).content, true
		}
	}
	return path, false
}

// linked describes the file that a path in the script means.
func (s *script) linked(path string) Symbol {
	file := s.file(path)
	if file == nil {
		return Symbol{}
	}
	return Symbol{Name: path, Kind: File, Signature: file.Source.Name, Pos: diag.Pos{Source: file.Source}}
}

// exports returns the names that another script defines.
func (s *script) exports(path string) (symbols []Symbol) {
	other := s.file(path)
	if other == nil {
		return nil
	}
	if other.exported == nil {
		for _, b := range other.bindings {
			if b.scope.Start == 0 && (b.kind == assigned || b.kind == defined) && !strings.HasPrefix(other.nameOf(b), "_") {
				other.exported = append(other.exported, other.symbolOf(b))
			}
		}
	}
	return other.exported
}

// givenNames returns the lets and the parameters of the script and of what it loads, and the engine's constants.
func (s *script) givenNames() []Symbol {
	var symbols []Symbol
	for _, file := range s.reach(nil) {
		symbols = slices.Concat(symbols, file.lets(), file.params())
	}
	for _, name := range s.Constants {
		symbols = append(symbols, Symbol{Name: name, Kind: Constant, Signature: name, Doc: "What `capture` or a flag declares about the trace."})
	}
	return nested(symbols)
}

func (s *script) lets() (symbols []Symbol) {
	for _, open := range s.callsOf("let") {
		for _, let := range s.keywordsOf(open) {
			let.Kind, let.Doc, let.parts = Variable, s.commentAbove(let.Pos.Start), nil
			let.means = s.content(s.stringArgument(open, none, let.Name))
			symbols = append(symbols, let)
		}
	}
	return symbols
}

func (s *script) params() (symbols []Symbol) {
	for _, open := range s.callsOf("param") {
		name := s.stringArgument(open, 0, "name")
		if name == none {
			continue
		}
		symbols = append(symbols, Symbol{
			Name: "param." + s.content(name), Kind: Variable, Pos: diag.Pos{Source: s.Source, Span: s.at(name).content},
			Signature: lineAt(s.Source.Text, s.at(name).Start), Doc: s.content(s.stringArgument(open, 2, "doc")),
		})
	}
	return symbols
}
