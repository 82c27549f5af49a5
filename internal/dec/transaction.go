package dec

import (
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Stage is what a clause is evaluated on.
type Stage = schema.Stage

// The stages.
const (
	OnMessage   = schema.OnMessage
	OnHandshake = schema.OnHandshake
	OnEvent     = schema.OnEvent
)

// Transaction is a declaration of how the messages of one protocol make events. A tracker gives it its meaning.
type Transaction struct {
	Name     string
	Protocol uint16
	Header   *Header // of its events
	Clauses  []*Clause
}

// Clause is one line of a transaction.
type Clause struct {
	Usage
	// Name is its first word, with its second unless that names a field: "key", "buffer data_in", "set".
	Name     string
	Place    Text
	Stage    Stage
	Field    *Field // that it sets or remembers
	Values   []*Expr
	Template *Template  // in place of the value of a text field
	When     *Condition // nil if it always applies
}

// Transactions returns the declared transactions, which must not be changed.
func (p *Program) Transactions() []*Transaction { return p.transactions() }

func (p *Program) describeTransactions() (all []*Transaction) {
	for _, declared := range p.schema.Transactions {
		t := &Transaction{Name: declared.Name, Protocol: uint16(declared.Protocol), Header: declared.Header}
		for _, c := range declared.Clauses {
			t.Clauses = append(t.Clauses, p.clause(c))
		}
		all = append(all, t)
	}
	return all
}

// PacketClauses returns the clauses of a transaction whose messages are single packets.
func (p *Program) PacketClauses(name string) (clauses []*Clause) {
	for _, declared := range p.schema.PacketTransactions {
		if declared.Name != name {
			continue
		}
		for _, c := range declared.Clauses {
			clauses = append(clauses, p.clause(c))
		}
	}
	return clauses
}

func (p *Program) clause(checked *schema.Clause) *Clause {
	usage := p.usage(&diag.List{}, checked.Exprs()...) // the checker has reported any problem
	c := &Clause{Usage: usage, Name: checked.Name, Place: checked.Pos, Stage: checked.Stage, Field: checked.Field}
	for _, e := range checked.Values {
		c.Values = append(c.Values, &Expr{usage, e.Pos.Text(), e})
	}
	if checked.Template != nil {
		c.Template = &Template{usage, checked.Template}
	}
	if checked.When != nil {
		c.When = &Condition{usage, checked.When.Pos.Text(), checked.When}
	}
	return c
}
