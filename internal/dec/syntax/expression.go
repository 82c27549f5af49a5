package syntax

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of expressions, which is coded because reflection over each term would dominate start-up.
// Operators are grouped by precedence climbing.
//
//	expr   = term {infix term}
//	term   = {prefix} (atom | "(" expr ")" | "{" expr {"," [expr]} "}") {suffix}
//	suffix = "." name | "[" expr [":" [expr]] "]" | "(" [expr {"," expr}] ")"

// exprRule is where an expression lies among the tokens of a statement.
type exprRule struct{ start, end int }

// Parse implements participle.Parseable.
func (r *exprRule) Parse(form *lexer.PeekingLexer) error {
	start := form.MakeCheckpoint()
	for !form.Peek().EOF() {
		form.Next()
	}
	in := exprReader{tokens: form.Range(start.RawCursor(), form.RawCursor())}
	form.LoadCheckpoint(start)
	if !in.startsTerm() {
		return participle.NextMatch
	}
	in.expr()
	for range in.at {
		form.Next()
	}
	if in.failed {
		return &participle.UnexpectedTokenError{Unexpected: *form.Peek()}
	}
	r.start, r.end = int(start.RawCursor()), int(form.RawCursor())
	return nil
}

// tree reads an expression that the statement's form has. A nil rule gives nil.
func (ph phrase) tree(r *exprRule) *Expr {
	if r == nil {
		return nil
	}
	in := exprReader{tokens: ph[r.start:r.end]}
	return in.expr()
}

// exprReader stays at the first token that is wrong. What it returns is then of no use.
type exprReader struct {
	tokens phrase
	at     int
	failed bool
}

// noToken is what a reader sees at its end.
var noToken lexer.Token

func (in *exprReader) peek(ahead int) *lexer.Token {
	if in.failed || in.at+ahead >= len(in.tokens) {
		return &noToken
	}
	return &in.tokens[in.at+ahead]
}

func (in *exprReader) take(wanted bool) bool {
	if wanted {
		in.at++
	}
	return wanted
}

// sees reports whether an operator or a bracket comes next. The brace of a block is neither.
func (in *exprReader) sees(op string) bool {
	return in.peek(0).Type == OpToken && in.peek(0).Value == op
}

func (in *exprReader) accept(op string) bool { return in.take(in.sees(op)) }

func (in *exprReader) require(taken bool) { in.failed = in.failed || !taken }

// end returns the offset after the last token that was taken.
func (in *exprReader) end() int {
	if in.failed {
		return 0
	}
	return spanOf(in.tokens[in.at-1]).End
}

func isAtom(t *lexer.Token) bool { return t.Type <= NameToken && t.Type >= AddressToken }

func isPrefix(t *lexer.Token) bool {
	return t.Value == "!" || t.Value == "-" || t.Value == "~" || t.Value == "not"
}

func (in *exprReader) startsTerm() bool {
	next := in.peek(0)
	return isAtom(next) || isPrefix(next) || in.sees("(") || in.sees("{")
}

func (in *exprReader) expr() *Expr { return in.climb(0) }

// climb reads an operand and every operator that binds tighter than floor.
func (in *exprReader) climb(floor int) *Expr {
	left := in.operand(floor)
	for {
		op, length := in.infix()
		binds := precedence[op]
		if binds <= floor {
			return left
		}
		in.at += length
		right := in.climb(binds)
		left = &Expr{Kind: Infix, Text: op, Args: []*Expr{left, right}, Span: left.To(right.Span)}
	}
}

// infix returns what comes next as an operator, and how many tokens that has.
func (in *exprReader) infix() (op string, length int) {
	if in.peek(0).Value == "not" && in.peek(1).Value == "in" {
		return "not in", 2
	}
	return canonical(in.peek(0).Value), 1
}

func (in *exprReader) operand(floor int) *Expr {
	first := in.peek(0)
	if !in.take(isPrefix(first)) {
		return in.suffixed(in.primary())
	}
	op, binds := canonical(first.Value), unaryPrecedence
	if op == "!" {
		binds = max(notPrecedence, floor)
	}
	arg := in.climb(binds)
	return &Expr{Kind: Prefix, Text: op, Args: []*Expr{arg}, Span: spanOf(*first).To(arg.Span)}
}

func (in *exprReader) primary() *Expr {
	first := in.peek(0)
	e := &Expr{Span: spanOf(*first)}
	switch {
	case in.accept("("):
		e.Kind, e.Args = Grouping, []*Expr{in.expr()}
		in.require(in.accept(")"))
	case in.accept("{"):
		e.Kind, e.Args = Set, []*Expr{in.expr()}
		for in.accept(",") {
			e.Args = in.optional(e.Args)
		}
		in.require(in.accept("}"))
	default:
		e.Kind, e.Text = atom(first)
		in.require(in.take(isAtom(first)))
	}
	e.End = in.end()
	return e
}

func atom(token *lexer.Token) (Kind, string) {
	switch token.Type {
	case NumberToken:
		return Number, token.Value
	case StringToken:
		return String, unquoted(token.Value)
	case HexToken:
		return Hex, unquoted(strings.TrimPrefix(token.Value, "x"))
	case AddressToken:
		return Address, token.Value
	}
	return Name, token.Value
}

// optional adds an expression to a list, if one comes next.
func (in *exprReader) optional(list []*Expr) []*Expr {
	if !in.startsTerm() {
		return list
	}
	return append(list, in.expr())
}

// suffixed applies all the suffixes that come next.
func (in *exprReader) suffixed(base *Expr) *Expr {
	for e := in.suffix(base); e != nil; e = in.suffix(base) {
		e.Start, e.End = base.Start, in.end()
		base = e
	}
	return base
}

// suffix applies one suffix, or returns nil.
func (in *exprReader) suffix(base *Expr) (e *Expr) {
	switch {
	case in.accept("."):
		e = &Expr{Kind: Select, Text: in.peek(0).Value, Args: []*Expr{base}}
		in.require(in.take(in.peek(0).Type == NameToken))
	case in.accept("["):
		e = &Expr{Kind: Index, Args: []*Expr{base, in.expr()}}
		if in.accept(":") {
			e.Kind, e.Args = Slice, in.optional(e.Args)
		}
		in.require(in.accept("]"))
	case in.accept("("):
		e = &Expr{Kind: Call, Args: in.optional(nil)}
		for e.Args != nil && in.accept(",") {
			e.Args = append(e.Args, in.expr())
		}
		in.require(in.accept(")"))
		if base.Kind == Name {
			e.Text = base.Text
		}
	}
	return e
}
