package check

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// The transactions whose messages are single packets. Each has a tracker of its own, so a file
// can replace one but not add one.
var (
	packetTransactions = []string{"mad", "ibdiagnet"}
	packetClauses      = []string{"request", "response", "part", "key", "expire"}
)

const packetEvents = "txn"

func (s scope) packetTransaction(decl *syntax.Transaction) {
	t := &schema.Transaction{Name: decl.Name.Text, Doc: decl.Doc, Pos: s.pos(decl.Name.Span), Header: s.HeaderByName[packetEvents]}
	hint := "it replaces the built-in one, so start from a copy of that, or choose another name"
	before := len(*s.problems)
	has := map[string]bool{}
	for _, line := range decl.Clauses {
		word, target := line.Word.Text, line.Target.Text
		has[word] = true
		switch {
		case !s.wellFormed(line), word == "into" && target == packetEvents:
		case !slices.Contains(packetClauses, word) || target != "":
			s.fail(line.Word.Span, hint, "transaction %s takes only into %s, request, response, part, key and expire", t.Name, packetEvents)
		default:
			t.Clauses = append(t.Clauses, s.packetClause(line))
		}
	}
	for _, word := range []string{"into", "request", "response", "key"} {
		if !has[word] && len(*s.problems) == before {
			s.fail(decl.Name.Span, hint, "transaction %s has no %s", t.Name, word)
		}
	}
	s.PacketTransactions = append(s.PacketTransactions, t)
}

func (s scope) packetClause(line *syntax.Clause) *schema.Clause {
	c := &schema.Clause{Name: line.Word.Text, Pos: s.pos(line.Word.Span), When: s.condition(line.When)}
	var hint *schema.Type
	if c.Name == "expire" {
		hint = &durationType
	}
	for _, value := range line.Values {
		c.Values = append(c.Values, s.integer(value, hint))
	}
	for _, root := range c.Exprs() {
		root.Visit(func(e *schema.Expr) {
			if e.Ref == nil || e.Ref.Header.Level == nil {
				return
			}
			if h := e.Ref.Header; h.Extern || h.Level != s.Levels[0] || e.Ref.Side != schema.Either {
				s.fail(e.Pos.Span, "", "%q looks at the bytes of one packet, which have no %s", c.Name, e.Pos.Text())
			}
		})
	}
	return c
}
