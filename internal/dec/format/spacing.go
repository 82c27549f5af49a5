package format

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// spacer knows the tokens whose role only the parse shows, by their offsets.
type spacer struct{ prefixes, groups map[int]bool }

func newSpacer(file *syntax.File) spacer {
	s := spacer{map[int]bool{}, map[int]bool{}}
	for _, h := range file.Headers {
		s.noteMembers(h.Members)
	}
	for _, d := range file.Displays {
		for _, rule := range d.Rules {
			s.note(rule.When)
		}
	}
	for _, t := range file.Transactions {
		for _, clause := range t.Clauses {
			s.note(clause.Values...)
			s.note(clause.When)
		}
	}
	bindings := slices.Concat(file.Aliases, file.Consts)
	for _, b := range file.Builds {
		bindings = append(bindings, b.Defaults...)
	}
	for _, b := range bindings {
		s.note(b.Value)
	}
	return s
}

func (s spacer) noteMembers(members []*syntax.Member) {
	for _, m := range members {
		switch {
		case m.Field != nil:
			s.note(m.Field.Count, m.Field.Size, m.Field.Until, m.Field.Pad, m.Field.Blank, m.Field.Default, m.Field.Let)
		case m.At != nil:
			s.note(m.At.When, m.At.Each, m.At.Mask)
		case m.Require != nil:
			s.note(m.Require.Cond)
		default:
			s.note(m.If.Cond)
			s.noteMembers(m.If.Then)
			s.noteMembers(m.If.Else)
		}
	}
}

func (s spacer) note(exprs ...*syntax.Expr) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		switch e.Kind {
		case syntax.Prefix:
			s.prefixes[e.Start] = true
		case syntax.Grouping:
			s.groups[e.Start] = true
		}
		s.note(e.Args...)
	}
}

func (s spacer) join(tokens []lexer.Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && !s.tight(tokens[i-1], t) {
			text.WriteByte(' ')
		}
		text.WriteString(t.Value)
	}
	return text.String()
}

func (s spacer) tight(left, right lexer.Token) bool {
	if left.Type == syntax.OpToken && right.Type != syntax.OpenToken {
		if syntax.BracketStep(left) > 0 || s.prefixes[left.Pos.Offset] || left.Value == "." || left.Value == ".." || left.Value == ":" {
			return true
		}
	}
	if right.Type != syntax.OpToken {
		return false
	}
	switch right.Value {
	case "(":
		return !s.groups[right.Pos.Offset]
	case ".":
		return left.Type == syntax.OpToken // after a word, it would become part of the word
	case ",", "[", "..", ":":
		return true
	}
	return syntax.BracketStep(right) < 0
}
