package starlint

import (
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// A let or a parameter is used by name inside strings, where the resolver does not look.

var dottedWord = regexp.MustCompile(`\w+(\.\w+)?`)

// noteWords remembers the names that a string may use: "a" and "a.b" for a.b.c.
func (l *linter) noteWords(literal *syntax.Literal) {
	text, _ := literal.Value.(string)
	for _, word := range dottedWord.FindAllString(text, -1) {
		first, _, _ := strings.Cut(word, ".")
		l.words[word], l.words[first] = true, true
	}
}

func (l *linter) quoted(name string) bool {
	return l.words[name] || slices.ContainsFunc(l.loaders, func(text string) bool { return strings.Contains(text, name) })
}

func (l *linter) noteLets(call *syntax.CallExpr) {
	for _, arg := range call.Args {
		if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			l.lets = append(l.lets, pair.X.(*syntax.Ident))
		}
	}
}

func (l *linter) unusedLets() {
	for _, id := range l.lets {
		if !l.library && !l.quoted(id.Name) {
			l.warn(id, "use it in a condition or a message, or remove it", "the name %s is never used", id.Name)
		}
	}
}

// quotedParam reports whether a call of param declares one that a string uses as param.NAME.
func (l *linter) quotedParam(call *syntax.CallExpr) bool {
	if len(call.Args) == 0 {
		return false
	}
	literal, ok := call.Args[0].(*syntax.Literal)
	if !ok {
		return false
	}
	name, _ := literal.Value.(string)
	return l.quoted("param." + name)
}
