package syntax

import (
	"slices"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of expressions, which is coded because reflection over each term would dominate start-up.
// An expression is a flat list here; precedence.go gives it its shape.
//
//	expr   = term {infix term}
//	term   = {prefix} (atom | "(" expr ")" | "{" expr {"," [expr]} "}") {suffix}
//	suffix = "." name | "[" expr [":" [expr]] "]" | "(" [expr {"," expr}] ")"

type exprRule struct {
	First termRule
	Rest  []tailRule
}

type tailRule struct {
	Op   string
	Term termRule
}

type termRule struct {
	Prefixes []lexer.Token
	Tokens   []lexer.Token // between the prefixes and the suffixes
	Group    *exprRule
	Set      []*exprRule
	Suffixes []suffixRule
}

type suffixRule struct {
	Kind   Kind // Select, Index, Slice or Call
	Tokens []lexer.Token
	Args   []*exprRule
}

// Parse implements participle.Parseable.
func (r *exprRule) Parse(tokens *lexer.PeekingLexer) error {
	in := exprReader{PeekingLexer: tokens}
	if !in.startsTerm() {
		return participle.NextMatch
	}
	*r = *in.expr()
	return in.err
}

// exprReader keeps the first error, and takes no token after it.
type exprReader struct {
	*lexer.PeekingLexer
	err error
}

func (in *exprReader) take(wanted bool) bool {
	if !wanted || in.err != nil {
		return false
	}
	in.Next()
	return true
}

func (in *exprReader) accept(spelling string) bool { return in.take(in.Peek().Value == spelling) }

func (in *exprReader) require(taken bool) {
	if !taken && in.err == nil {
		in.err = &participle.UnexpectedTokenError{Unexpected: *in.Peek()}
	}
}

func (in *exprReader) since(start lexer.RawCursor) []lexer.Token {
	return in.Range(start, in.RawCursor())
}

func isAtom(t *lexer.Token) bool { return t.Type <= NameToken && t.Type >= AddressToken }

func isPrefix(t *lexer.Token) bool { return slices.Contains([]string{"!", "-", "~", "not"}, t.Value) }

func (in *exprReader) startsTerm() bool {
	next := in.Peek()
	return isAtom(next) || isPrefix(next) || next.Value == "(" || next.Value == "{"
}

func (in *exprReader) expr() *exprRule {
	r := &exprRule{First: in.term()}
	for op := in.infix(); op != ""; op = in.infix() {
		r.Rest = append(r.Rest, tailRule{op, in.term()})
	}
	return r
}

// infix takes an operator, or returns "".
func (in *exprReader) infix() string {
	before := in.MakeCheckpoint()
	op := canonical(in.Peek().Value)
	if in.accept("not") && in.accept("in") {
		return "not in"
	}
	in.LoadCheckpoint(before)
	if in.take(precedence[op] != 0) {
		return op
	}
	return ""
}

func (in *exprReader) term() (t termRule) {
	start := in.RawCursor()
	for in.err == nil && isPrefix(in.Peek()) {
		in.Next()
	}
	t.Prefixes = in.since(start)
	start = in.RawCursor()
	switch {
	case in.accept("("):
		t.Group = in.expr()
		in.require(in.accept(")"))
	case in.accept("{"):
		t.Set = []*exprRule{in.expr()}
		for in.accept(",") {
			t.Set = in.optional(t.Set)
		}
		in.require(in.accept("}"))
	default:
		in.require(in.take(isAtom(in.Peek())))
	}
	t.Tokens = in.since(start)
	for suffix, ok := in.suffix(); ok; suffix, ok = in.suffix() {
		t.Suffixes = append(t.Suffixes, suffix)
	}
	return t
}

// optional adds an expression to a list, if one comes next.
func (in *exprReader) optional(list []*exprRule) []*exprRule {
	if !in.startsTerm() {
		return list
	}
	return append(list, in.expr())
}

func (in *exprReader) suffix() (s suffixRule, ok bool) {
	start := in.RawCursor()
	switch {
	case in.accept("."):
		s.Kind = Select
		in.require(in.take(in.Peek().Type == NameToken))
	case in.accept("["):
		s.Kind, s.Args = Index, []*exprRule{in.expr()}
		if in.accept(":") {
			s.Kind, s.Args = Slice, in.optional(s.Args)
		}
		in.require(in.accept("]"))
	case in.accept("("):
		s.Kind, s.Args = Call, in.optional(nil)
		for s.Args != nil && in.accept(",") {
			s.Args = append(s.Args, in.expr())
		}
		in.require(in.accept(")"))
	default:
		return s, false
	}
	s.Tokens = in.since(start)
	return s, true
}
