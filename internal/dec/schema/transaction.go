package schema

import "github.com/ibscript/ibscript/internal/dec/diag"

// Transaction says how the messages of one protocol make events.
type Transaction struct {
	Name     string
	Doc      string
	Pos      diag.Pos
	Protocol uint64  // a value of the enum conn_protocol
	Header   *Header // of its events
	Clauses  []*Clause
	Reads    []*Header // the headers on the wire that its clauses name
}

// Stage is what a clause is evaluated on.
type Stage uint8

// The stages.
const (
	OnMessage   Stage = iota
	OnHandshake       // the REQ and the REP together
	OnEvent           // the finished transaction
)

// Clause is one line of a transaction.
type Clause struct {
	// Name is its first word, with its second unless that names a field: "key", "buffer data_in", "set".
	Name     string
	Pos      diag.Pos
	Stage    Stage
	Field    *Field // that it sets or remembers
	Values   []*Expr
	Template *Template // in place of the value of a text field
	When     *Expr
}

// Exprs returns all the expressions of a clause.
func (c *Clause) Exprs() (all []*Expr) {
	all = append(all, c.Values...)
	if c.When != nil {
		all = append(all, c.When)
	}
	if c.Template == nil {
		return all
	}
	for _, part := range c.Template.Parts {
		if part.Value != nil {
			all = append(all, part.Value)
		}
	}
	return all
}
