package names

import (
	"strings"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec"
)

// builtinSymbols returns the entries of some sections. Those that cannot be called are of the given kind.
func builtinSymbols(kind Kind, sections ...string) (symbols []Symbol) {
	source := &dec.Source{Name: BuiltinsFile, Text: builtins.Text, Builtin: true}
	for _, section := range sections {
		for _, e := range builtins.Sections()[section] {
			s := Symbol{Name: e.Name, Kind: kind, Signature: e.Name, Doc: e.Doc, Pos: dec.Within(source, e.Offset, e.Offset+len(e.Name))}
			if e.Callable {
				s.Kind, s.Signature, s.function = Function, signature(e), e
			} else if e.Result != "" {
				s.parts = func() []Symbol { return builtinSymbols(Field, e.Result) }
			}
			if section == builtins.Starlark { // as in int.from_bytes
				s.parts = func() []Symbol { return builtinSymbols(Field, e.Name) }
			}
			symbols = append(symbols, s)
		}
	}
	return symbols
}

func signature(function *builtins.Entry) string {
	params := make([]string, len(function.Params))
	for i, p := range function.Params {
		params[i] = p.String()
	}
	return function.Name + "(" + strings.Join(params, ", ") + ")"
}

// keywords returns words that need no description.
func keywords(words ...string) []Symbol {
	symbols := make([]Symbol, len(words))
	for i, word := range words {
		symbols[i] = Symbol{Name: word, Kind: Keyword}
	}
	return symbols
}
