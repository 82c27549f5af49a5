package names

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec/diag"
)

type bindingKind int

const (
	assigned bindingKind = iota
	defined
	parameter
	looped
	loaded
)

// binding is a name that a script gives.
type binding struct {
	kind  bindingKind
	token int // the name
	// value is the last token of what is assigned or looped over, the "def" or "lambda" of a parameter, or the string that load takes.
	value int
	scope diag.Span
}

// findBindings lists the names of the whole file, those of the narrowest scopes first.
func (s *script) findBindings() {
	type body struct {
		indent int
		scope  *diag.Span
	}
	whole := &diag.Span{End: len(s.Source.Text)}
	bodies := []body{{-1, whole}}
	var scopes []*diag.Span // of each binding; a body's end is known only later
	bind := func(kind bindingKind, token, value int, scope *diag.Span) {
		s.bindings, scopes = append(s.bindings, binding{kind: kind, token: token, value: value}), append(scopes, scope)
	}
	for i, t := range s.list {
		if t.statement == i {
			for s.indent(i) <= bodies[len(bodies)-1].indent {
				bodies[len(bodies)-1].scope.End, bodies = t.Start-1, bodies[:len(bodies)-1]
			}
		}
		scope := bodies[len(bodies)-1].scope
		switch {
		case t.text == "def" && s.at(i+2).text == "(":
			bind(defined, i+1, none, scope)
			inner := &diag.Span{Start: s.at(i + 2).Start, End: whole.End}
			bodies = append(bodies, body{s.indent(t.statement), inner})
			for _, arg := range s.arguments(i + 2) {
				bind(parameter, s.skipStars(arg.first), i, inner)
			}
		case t.text == "lambda":
			names, colon := s.namesUpTo(i+1, ":")
			inner := &diag.Span{Start: t.Start, End: s.endOfExpression(colon)}
			for _, name := range names {
				bind(parameter, name, i, inner)
			}
		case t.text == "for":
			names, in := s.namesUpTo(i+1, "in")
			if t.parent != none {
				scope = &diag.Span{Start: s.at(t.parent).Start, End: cmp.Or(s.at(s.at(t.parent).partner).End, whole.End)}
			}
			for _, name := range names {
				bind(looped, name, s.endOfOperand(in+1), scope)
			}
		case t.text == "load" && t.statement == i && s.isCall(i+1):
			for _, arg := range s.arguments(i + 1)[1:] {
				bind(loaded, arg.first, arg.end-1, scope)
			}
		case t.statement == i:
			names, equals := s.namesUpTo(i, "=")
			value := s.endOfOperand(equals + 1)
			if len(names) > 1 || s.at(value+1).statement == i {
				value = none
			}
			for _, name := range names {
				bind(assigned, name, value, scope)
			}
		}
	}
	for i, scope := range scopes {
		s.bindings[i].scope = *scope
	}
	s.bindings = slices.DeleteFunc(s.bindings, func(b binding) bool {
		kind := s.at(b.token).kind
		return kind != nameToken && kind != stringToken
	})
	slices.SortStableFunc(s.bindings, func(a, b binding) int { return b.scope.Start - a.scope.Start })
}

func (s *script) indent(i int) int {
	start := s.at(i).Start
	return start - 1 - strings.LastIndexByte(s.Source.Text[:start], '\n')
}

func (s *script) skipStars(i int) int {
	if strings.HasPrefix(s.at(i).text, "*") {
		return i + 1
	}
	return i
}

// namesUpTo returns a list of names and the token that ends it, or nothing if something else comes first.
func (s *script) namesUpTo(i int, end string) (names []int, last int) {
	for statement := s.at(i).statement; s.at(i).statement == statement && i < len(s.list); i++ {
		switch t := s.at(i); {
		case t.text == end:
			return names, i
		case t.kind == nameToken && s.at(i+1).text != "(" && (len(names) == 0 || names[len(names)-1] != i-1):
			names = append(names, i)
		case !slices.Contains([]string{",", "(", ")", "*", "**"}, t.text):
			return nil, none
		}
	}
	return nil, none
}

// endOfOperand returns the last token of a name or a literal with its attributes, calls and indexes.
func (s *script) endOfOperand(i int) int {
	for statement := s.at(i).statement; ; {
		i = s.after(i)
		switch next := s.at(i); {
		case next.statement == statement && next.text == ".":
			i++
		case next.statement != statement || next.text != "(" && next.text != "[":
			return i - 1
		}
	}
}

// endOfExpression returns the offset of the comma, the bracket or the statement that ends the expression around a token.
func (s *script) endOfExpression(i int) int {
	for first := s.at(i); i != none && i < len(s.list); i = s.after(i) {
		if t := s.at(i); t.statement != first.statement || t.text == "," || t.partner != none && t.partner < i {
			return t.Start
		}
	}
	return len(s.Source.Text)
}

// symbolOf describes a binding.
func (s *script) symbolOf(b binding) Symbol {
	name := s.at(b.token)
	if name.kind == stringToken {
		name.Span, name.text = name.content, s.content(b.token)
	}
	symbol := Symbol{Name: name.text, Pos: diag.Pos{Source: s.Source, Span: name.Span}, Signature: lineAt(s.Source.Text, name.Start)}
	switch b.kind {
	case defined:
		symbol.Kind, symbol.function = Function, s.function(b.token)
		symbol.Signature, symbol.Doc = "def "+signature(symbol.function), symbol.function.Doc
	case loaded:
		if found := named(s.exports(s.content(name.parent+1)), s.content(b.value)); found != nil {
			symbol = found[0]
			symbol.Name = name.text
		}
	case assigned:
		symbol.Doc = s.commentAbove(name.Start)
		symbol.parts = func() []Symbol { return s.attributesOf(b, s.valueOf(b.value)) }
		symbol.elements = func() []Symbol { return s.valueOf(b.value).elementParts() }
	case looped:
		symbol.parts = func() []Symbol { return s.attributesOf(b, Symbol{parts: s.valueOf(b.value).elements}) }
	case parameter:
		symbol.Kind = Parameter
		symbol.parts = func() []Symbol { return s.attributesOf(b, Symbol{}) }
	}
	return symbol
}

// function describes the def that has this name.
func (s *script) function(name int) *builtins.Entry {
	f := &builtins.Entry{Name: s.at(name).text, Callable: true, Doc: s.commentAbove(s.at(name).Start)}
	for _, arg := range s.arguments(name + 1) {
		if arg.first < arg.end {
			param, value, _ := strings.Cut(s.Source.Text[s.at(arg.first).Start:max(s.at(arg.first).End, s.at(arg.end-1).End)], "=")
			f.Params = append(f.Params, builtins.Param{Name: strings.TrimSpace(param), Default: strings.TrimSpace(value)})
		}
	}
	if colon := s.after(name + 1); s.at(colon+1).kind == stringToken {
		f.Doc = strings.Join(strings.Fields(s.content(colon+1)), " ")
	}
	return f
}

// commentAbove returns the words of the comment lines directly above an offset's line.
func (s *script) commentAbove(offset int) string {
	text, doc := s.Source.Text, ""
	for end := strings.LastIndexByte(text[:offset], '\n'); end > 0; {
		start := strings.LastIndexByte(text[:end], '\n') + 1
		words, isComment := strings.CutPrefix(strings.TrimSpace(text[start:end]), "#")
		if !isComment {
			break
		}
		doc, end = strings.TrimSpace(words)+" "+doc, start-1
	}
	return strings.TrimSpace(doc)
}
