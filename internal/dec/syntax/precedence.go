package syntax

import (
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

func wordOf(token lexer.Token) Word { return Word{token.Value, spanOf(token)} }

// tree turns a flat list of terms and operators into an expression. A nil rule gives nil.
func (r *exprRule) tree() *Expr {
	if r == nil {
		return nil
	}
	c := climber{term: &r.First, rest: r.Rest}
	return c.climb(0)
}

type climber struct {
	term     *termRule
	prefixes int // how many of the term's prefixes are consumed
	rest     []tailRule
}

// climb reads an operand and every operator that binds tighter than floor.
func (c *climber) climb(floor int) *Expr {
	left := c.operand(floor)
	for len(c.rest) > 0 {
		next := &c.rest[0]
		op := next.Op.text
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
	if c.prefixes == c.term.Prefixes.count {
		return c.term.primary()
	}
	token := c.term.Tokens[c.prefixes]
	c.prefixes++
	op, binds := canonical(token.Value), unaryPrecedence
	if op == "!" {
		binds = max(notPrecedence, floor)
	}
	arg := c.climb(binds)
	return &Expr{Kind: Prefix, Text: op, Args: []*Expr{arg}, Span: spanOf(token).To(arg.Span)}
}

func (t *termRule) primary() *Expr {
	tokens := t.Tokens[t.Prefixes.count:]
	for _, suffix := range t.Suffixes {
		tokens = tokens[:len(tokens)-len(suffix.Tokens)]
	}
	e := &Expr{Span: spanOf(tokens...)}
	switch {
	case t.Atom:
		e.Kind, e.Text = atom(tokens[0])
	case t.Group != nil:
		e.Kind, e.Args = Grouping, []*Expr{t.Group.tree()}
	default:
		e.Kind, e.Args = Set, trees(t.Set)
	}
	for i := range t.Suffixes {
		e = t.Suffixes[i].apply(e)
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

func trees(rules []exprRule) []*Expr {
	list := make([]*Expr, len(rules))
	for i := range rules {
		list[i] = rules[i].tree()
	}
	return list
}

func (s *suffixRule) apply(base *Expr) *Expr {
	e := &Expr{Args: []*Expr{base}, Span: base.To(spanOf(s.Tokens...))}
	switch {
	case s.Select != "":
		e.Kind, e.Text = Select, s.Select
	case s.Index == nil:
		e.Kind, e.Text, e.Args = Call, base.Text, trees(s.Args)
		if base.Kind != Name {
			e.Text = ""
		}
	case !s.Colon:
		e.Kind, e.Args = Index, append(e.Args, s.Index.tree())
	case s.Length == nil:
		e.Kind, e.Args = Slice, append(e.Args, s.Index.tree())
	default:
		e.Kind, e.Args = Slice, append(e.Args, s.Index.tree(), s.Length.tree())
	}
	return e
}
