package module

import (
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// A text that is joined, formatted or written with escapes is not in the script as it is. The words that a problem is about
// mostly are, in some string. So each place where a string has them is scored by how much of the text around agrees.

// enoughContext is how many bytes around the words must agree, in a string that is no argument of the call.
const enoughContext = 4

// mostStrings bounds those that are scored, since placing each reads the file up to it.
const mostStrings = 100

// relocate moves a problem of a computed text to the string that it came from, or else to the call.
func (s *Set) relocate(problem dec.Diagnostic, t Text, call dec.Text) dec.Diagnostic {
	origin, found := s.escaped(t, problem.Start, problem.End)
	if !found {
		origin, found = s.origin(t, problem.Start, problem.End)
	}
	if found {
		advice := dec.Advice{Hint: problem.Hint}
		for _, fix := range problem.Fixes {
			advice.Replacements = append(advice.Replacements, fix.Text)
		}
		return dec.Advised(problem.Code, origin, problem.Message, advice)
	}
	// It goes on quoting the text, which the script does not show.
	at := dec.Problem(call, "", "")
	problem.File, problem.Line, problem.Start, problem.End, problem.Fixes = at.File, at.Line, at.Start, at.End, nil
	return problem
}

// escaped finds a range of a text that an argument of a call spells with escapes.
func (s *Set) escaped(t Text, start, end int) (where dec.Text, found bool) {
	for _, frame := range slices.Backward(t.Stack) {
		m := s.ByName[frame.Pos.Filename()]
		if m == nil {
			continue
		}
		call := m.callAt(frame.Pos)
		for _, n := range m.Nodes {
			literal, ok := n.(*syntax.Literal)
			if !ok || call == nil || literal.Value != t.Value || !before(call.Lparen, literal.TokenPos) || !before(literal.TokenPos, call.Rparen) {
				continue
			}
			from := m.offset(literal.TokenPos)
			raw := m.written(from, len(literal.Raw))
			return dec.Within(m.Source, from+spelling(raw, start), from+spelling(raw, end)), true
		}
	}
	return where, false
}

// spelling returns how many bytes of a string literal, with its opening quotes, stand for so many of its value.
func spelling(raw string, length int) int {
	rest := raw[1:]
	if strings.HasPrefix(raw, `"""`) || strings.HasPrefix(raw, "'''") {
		rest = raw[3:]
	}
	for length > 0 && len(rest) > 1 {
		r, _, after, err := strconv.UnquoteChar(rest, 0)
		switch {
		case rest[0] == '\r':
			rest = rest[1:]
		case rest[0] == '\\' && (rest[1] == '\n' || rest[1] == '\r'):
			_, rest, _ = strings.Cut(rest, "\n")
		case err != nil: // an escaped quote, or a short octal number
			rest, length = rest[2:], length-1
		default:
			rest, length = after, length-len(string(r))
		}
	}
	return len(raw) - len(rest)
}

// origin finds where a range of a computed text is written, if one place is likelier than all others.
func (s *Set) origin(t Text, start, end int) (where dec.Text, found bool) {
	if start >= end || end > len(t.Value) {
		return where, false
	}
	left, words, right := t.Value[:start], t.Value[start:end], t.Value[end:]
	best, tried := enoughContext-1, 0
	var searched []*Module
	for _, frame := range slices.Backward(t.Stack) {
		m := s.ByName[frame.Pos.Filename()]
		if m == nil || slices.Contains(searched, m) {
			continue
		}
		searched = append(searched, m)
		calls := m.callsIn(t.Stack)
		for _, n := range m.Nodes {
			literal, ok := n.(*syntax.Literal)
			if !ok || literal.Token != syntax.STRING || !strings.Contains(literal.Raw, words) {
				continue
			}
			tried++
			if tried > mostStrings {
				return where, false
			}
			bonus, from := 0, m.offset(literal.TokenPos)
			if slices.ContainsFunc(calls, func(c *syntax.CallExpr) bool {
				return before(c.Lparen, literal.TokenPos) && before(literal.TokenPos, c.Rparen)
			}) {
				bonus = enoughContext
			}
			raw := m.written(from, len(literal.Raw))
			for _, at := range wholeOccurrences(raw, words) {
				score := bonus + commonSuffix(left, raw[:at]) + commonPrefix(right, raw[at+len(words):])
				if score >= best {
					where, found, best = dec.Within(m.Source, from+at, from+at+len(words)), score > best, score
				}
			}
		}
	}
	return where, found
}

// written returns the source from an offset, as far as makes so many bytes for the parser, which sees no CR.
func (m *Module) written(start, length int) string {
	text, end := m.Source.Text, start
	for ; length > 0 && end < len(text); end++ {
		if text[end] != '\r' {
			length--
		}
	}
	return text[start:end]
}

// callsIn returns those of a stack that are written in the file.
func (m *Module) callsIn(stack starlark.CallStack) (calls []*syntax.CallExpr) {
	for _, frame := range stack {
		if call := m.callAt(frame.Pos); call != nil && frame.Pos.Filename() == m.Source.Name {
			calls = append(calls, call)
		}
	}
	return calls
}

// wholeOccurrences returns the offsets at which text has some words, other than as a part of a longer name.
func wholeOccurrences(text, words string) (offsets []int) {
	for start := 0; ; start++ {
		skipped := strings.Index(text[start:], words)
		if skipped < 0 {
			return offsets
		}
		start += skipped
		end := start + len(words)
		joinsLeft := start > 0 && inName(text[start-1]) && inName(text[start])
		joinsRight := end < len(text) && inName(text[end-1]) && inName(text[end])
		if !joinsLeft && !joinsRight {
			offsets = append(offsets, start)
		}
	}
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
