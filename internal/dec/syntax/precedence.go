package syntax

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

const (
	notPrecedence   = 3
	unaryPrecedence = 12
)

var precedence = map[string]int{
	"||": 1, "&&": 2,
	"==": 4, "!=": 4, "<": 4, "<=": 4, ">": 4, ">=": 4, "in": 4, "not in": 4, "contains": 4, "matches": 4,
	"..": 5, "|": 6, "^": 7, "&": 8, "<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

var spelledOut = map[string]string{
	"and": "&&", "or": "||", "not": "!", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}

func canonical(op string) string {
	if symbol, ok := spelledOut[op]; ok {
		return symbol
	}
	return op
}

func spanOf(tokens ...lexer.Token) diag.Span {
	last := tokens[len(tokens)-1]
	return diag.Span{Start: tokens[0].Pos.Offset, End: last.Pos.Offset + len(last.Value)}
}

// tree turns a flat list of terms and operators into an expression. A nil rule gives nil.
func (ph phrase) tree(r *exprRule) *Expr {
	if r == nil {
		return nil
	}
	c := climber{phrase: ph, term: &r.First, rest: r.Rest}
	return c.climb(0)
}

type climber struct {
	phrase
	term     *termRule
	prefixes int // how many of the term's prefixes are consumed
	rest     []tailRule
}

// climb reads an operand and every operator that binds tighter than floor.
func (c *climber) climb(floor int) *Expr {
	left := c.operand(floor)
	for len(c.rest) > 0 {
		next := &c.rest[0]
		op := next.Op
		if precedence[op] <= floor {
			break
		}
		c.term, c.prefixes, c.rest = &next.Term, 0, c.rest[1:]
		right := c.climb(precedence[op])
		left = &Expr{Kind: Infix, Text: op, Args: []*Expr{left, right}, Span: left.To(right.Span)}
	}
	return left
}

func (c *climber) operand(floor int) *Expr {
	if c.prefixes == len(c.term.Prefixes) {
		return c.primary(c.term)
	}
	prefix := c.word(c.term.Prefixes[c.prefixes])
	c.prefixes++
	op, binds := canonical(prefix.Text), unaryPrecedence
	if op == "!" {
		binds = max(notPrecedence, floor)
	}
	arg := c.climb(binds)
	return &Expr{Kind: Prefix, Text: op, Args: []*Expr{arg}, Span: prefix.To(arg.Span)}
}

func (ph phrase) primary(t *termRule) *Expr {
	e := &Expr{Span: ph.span(t.Tokens)}
	switch {
	case t.Group != nil:
		e.Kind, e.Args = Grouping, []*Expr{ph.tree(t.Group)}
	case t.Set != nil:
		e.Kind, e.Args = Set, ph.trees(t.Set)
	default:
		e.Kind, e.Text = atom(ph[t.Tokens[0].Pos.Offset])
	}
	for i := range t.Suffixes {
		e = ph.suffixed(e, &t.Suffixes[i])
	}
	return e
}

func atom(token lexer.Token) (Kind, string) {
	switch token.Type {
	case NumberToken:
		return Number, token.Value
	case StringToken:
		return String, unquoted(token.Value)
	case HexToken:
		return Hex, unquoted(token.Value[1:])
	case AddressToken:
		return Address, token.Value
	}
	return Name, token.Value
}

// unquoted is Unquote for a token that the scanner accepted, or that was omitted.
func unquoted(token string) string {
	if token == "" {
		return ""
	}
	text, _ := Unquote(token)
	return text
}

func (ph phrase) trees(rules []*exprRule) []*Expr {
	list := make([]*Expr, len(rules))
	for i, r := range rules {
		list[i] = ph.tree(r)
	}
	return list
}

func (ph phrase) suffixed(base *Expr, s *suffixRule) *Expr {
	e := &Expr{Kind: s.Kind, Args: ph.trees(s.Args), Span: base.To(ph.span(s.Tokens))}
	if s.Kind != Call {
		e.Args = slices.Insert(e.Args, 0, base)
	}
	switch {
	case s.Kind == Select:
		e.Text = ph.word(s.Tokens[1]).Text
	case s.Kind == Call && base.Kind == Name:
		e.Text = base.Text
	}
	return e
}
