package names

import (
	"slices"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec/diag"
)

// maxSteps ends the search for what a value is, since names may be defined in terms of each other.
const maxSteps = 500

// valueOf guesses what the expression that ends in a token is. The symbol is empty if nothing is known.
func (s *script) valueOf(i int) Symbol {
	s.steps++
	switch t := s.at(i); {
	case s.steps > maxSteps:
	case t.kind == nameToken:
		if found := s.meanings(i); found != nil {
			return found[0]
		}
	case t.text == "]" && t.partner != none:
		return Symbol{parts: s.valueOf(t.partner - 1).elements}
	case t.text == ")" && s.isCall(t.partner):
		return s.resultOf(t.partner)
	case t.text == ")" && t.partner != none && s.endOfOperand(t.partner+1) == i-1:
		return s.valueOf(i - 1)
	}
	return Symbol{}
}

// meanings returns those of a name's token.
func (s *script) meanings(i int) []Symbol {
	name := s.at(i)
	if s.at(i-1).text == "." {
		return named(s.attributesAfter(i-2), name.text)
	}
	for _, b := range s.bindings {
		if s.nameOf(b) == name.text && b.covers(name.Start) {
			return []Symbol{s.symbolOf(b)}
		}
	}
	return named(builtinSymbols(Constant, builtins.Script, builtins.ScriptAndTest, builtins.Test, builtins.Starlark), name.text)
}

func (s *script) nameOf(b binding) string {
	if s.at(b.token).kind == stringToken {
		return s.content(b.token)
	}
	return s.at(b.token).text
}

func (b binding) covers(offset int) bool { return b.scope.Start <= offset && offset <= b.scope.End }

func (s *script) attributesAfter(i int) []Symbol { return partsOf([]Symbol{s.valueOf(i)}) }

func (v Symbol) elementParts() []Symbol {
	if v.elements == nil {
		return nil
	}
	return v.elements()
}

// callee returns the function that a bracket calls, if that is known.
func (s *script) callee(open int) Symbol {
	callee := s.valueOf(open - 1)
	if callee.function != nil || s.at(open-2).text != "." {
		return callee
	}
	// No list, dict or string has a method of these names.
	methods := slices.Concat(builtinSymbols(Field, builtins.Rule), builtinSymbols(Field, builtins.Covergroup), named(builtinSymbols(Field, builtins.Event), "matches"))
	if found := named(methods, s.at(open-1).text); found != nil {
		return found[0]
	}
	return callee
}

func (s *script) resultOf(open int) Symbol {
	callee := s.callee(open)
	if callee.function == nil || !callee.Pos.Source.Builtin {
		return Symbol{}
	}
	switch name, result := callee.function.Name, callee.function.Result; {
	case name == "enum":
		return Symbol{parts: func() []Symbol { return s.enumValues(s.content(open + 1)) }}
	case name == "struct" || name == "state":
		return Symbol{parts: func() []Symbol { return s.keywordsOf(open) }}
	case name == "select":
		return Symbol{elements: s.eventAttributes}
	case result == builtins.Event:
		return Symbol{parts: s.eventAttributes}
	case result == builtins.Trace:
		return Symbol{parts: func() []Symbol { return builtinSymbols(Field, result) }, elements: s.eventAttributes}
	case result != "":
		return Symbol{parts: func() []Symbol { return builtinSymbols(Field, result) }}
	}
	return Symbol{}
}

func (s *script) enumValues(name string) []Symbol {
	if e := s.program.Enum(name); e != nil {
		return s.members(e)
	}
	c := condition{declared: s.declared}
	return c.valuesOf(c.roots(), name)
}

// keywordsOf returns the named arguments of a call as attributes.
func (s *script) keywordsOf(open int) (symbols []Symbol) {
	for _, arg := range s.arguments(open) {
		if arg.keyword == "" {
			continue
		}
		name := s.at(arg.first)
		written := s.Source.Text[name.Start:s.at(arg.end-1).End]
		symbols = append(symbols, Symbol{
			Name: name.text, Kind: Field, Signature: lineAt(written, 0), Pos: diag.Pos{Source: s.Source, Span: name.Span},
			parts: func() []Symbol { return s.attributesAfter(arg.end - 1) },
		})
	}
	return symbols
}

func (s *script) eventAttributes() []Symbol {
	return append(s.headers(), builtinSymbols(Field, builtins.Event)...)
}

// attributesOf returns those of a variable's value. If that is not known, the variable may still look like an event.
func (s *script) attributesOf(b binding, value Symbol) []Symbol {
	switch {
	case value.parts != nil:
		return value.parts()
	case s.nameOf(b) == "p" || s.isHandlersParameter(b) || s.isReadAsEvent(b):
		return s.eventAttributes()
	}
	return nil
}

func (s *script) isHandlersParameter(b binding) bool {
	if b.kind != parameter {
		return false
	}
	if s.at(b.value).text == "lambda" {
		return b.token == b.value+1 && s.roleOf(b.value).param.Role == builtins.Handler
	}
	function := s.at(b.value + 1).text
	for i, t := range s.list {
		isPassed := t.text == function && t.parent != none && s.at(i+1).text != "("
		if isPassed && b.token == b.value+3 && s.roleOf(i).param.Role == builtins.Handler {
			return true
		}
	}
	return false
}

// isReadAsEvent reports whether the script has NAME.HEADER.something.
func (s *script) isReadAsEvent(b binding) bool {
	name := s.nameOf(b)
	for i, t := range s.list {
		if t.text == name && b.covers(t.Start) && s.at(i+1).text == "." && s.at(i+3).text == "." && s.program.Header(s.at(i+2).text) != nil {
			return true
		}
	}
	return false
}
