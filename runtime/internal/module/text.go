package module

import (
	"errors"
	"iter"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// Text is a condition, expression or template that a script declared, with the calls that led there.
type Text struct {
	Value string
	Stack starlark.CallStack
}

// Locate finds the text in the script's source. Where it was computed, it gives the call instead.
func (s *Set) Locate(t Text) (where dec.Text, literal bool) {
	for _, call := range slices.Backward(t.Stack) {
		m := s.ByName[call.Pos.Filename()]
		if m == nil {
			continue
		}
		if found, ok := m.Quoted(t.Value, call.Pos); ok {
			return found, true
		}
		if where.Source == nil {
			where = m.Span(call.Pos, 1)
		}
	}
	return where, false
}

// Check calls check with a declared text, and moves the problems that it finds to their place in the script.
func (s *Set) Check(t Text, check func(dec.Text) error) error {
	err := check(dec.Plain("", t.Value))
	if err == nil {
		return nil
	}
	where, literal := s.Locate(t)
	if literal {
		return check(where)
	}
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
		for i := range problems {
			problems[i] = s.relocate(problems[i], t, where)
		}
	}
	return err
}

// Literals returns the files that hold each string literal.
func (s *Set) Literals() map[string][]string {
	files := map[string][]string{}
	for name, m := range s.ByName {
		for _, n := range m.Nodes {
			if literal, ok := n.(*syntax.Literal); ok && literal.Token == syntax.STRING {
				value := literal.Value.(string)
				if known := files[value]; !slices.Contains(known, name) {
					files[value] = append(known, name)
				}
			}
		}
	}
	return files
}

// WordsOf yields each run of the characters that a name can hold.
func WordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := range len(text) + 1 {
			if i < len(text) && inName(text[i]) {
				continue
			}
			if i > start && !yield(text[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

func inName(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' }
