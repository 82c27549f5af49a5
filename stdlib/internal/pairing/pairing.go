// Package pairing evaluates a transaction declaration whose messages are single packets, such as MADs.
package pairing

import (
	"math"

	"github.com/ibscript/ibscript/internal/dec"
)

// Role is what a packet is to its transaction.
type Role uint8

// The roles. Of those whose conditions hold, a packet has the first.
const (
	Unrelated Role = iota
	Part
	Response
	Request
	roles
)

var clauseOf = [roles]string{Part: "part", Response: "response", Request: "request"}

// Declaration is one transaction declaration.
type Declaration struct{ clauses []*dec.Clause }

// Find returns the declaration of a name. If there is none, every packet is unrelated.
func Find(program *dec.Program, name string) Declaration {
	return Declaration{program.PacketClauses(name)}
}

// Reads returns what finds the headers that the declaration of a name reads.
func Reads(name string) func(*dec.Program) dec.HeaderSet {
	return func(program *dec.Program) (named dec.HeaderSet) {
		for _, c := range Find(program, name).clauses {
			named.AddAll(c.Headers)
		}
		return named
	}
}

// Reader evaluates a declaration on the packets of one shape.
type Reader struct {
	roles       []roleTest
	key, expire choices
}

type roleTest struct {
	role Role
	when dec.Test
}

// Bind leaves out the clauses that cannot hold for a shape.
func (d Declaration) Bind(shape *dec.Shape) *Reader {
	r := &Reader{key: d.choices("key", shape), expire: d.choices("expire", shape)}
	for role := Part; role < roles; role++ {
		for _, c := range d.choices(clauseOf[role], shape) {
			r.roles = append(r.roles, roleTest{role, c.when})
		}
	}
	return r
}

// Role returns that of a packet.
func (r *Reader) Role(p *dec.Packet) Role {
	for i := range r.roles {
		if r.roles[i].when.Eval(p) == dec.True {
			return r.roles[i].role
		}
	}
	return Unrelated
}

// Key returns what a packet shares with the others of its transaction.
func (r *Reader) Key(p *dec.Packet) (uint64, dec.State) { return r.key.first(p) }

// Timeout returns how long the transaction that a packet opens may stay silent.
func (r *Reader) Timeout(p *dec.Packet) int64 {
	timeout, state := r.expire.first(p)
	if state != dec.Known {
		return math.MaxInt64
	}
	return max(0, int64(timeout))
}

// choices are the clauses that have one first word.
type choices []choice

type choice struct {
	when  dec.Test
	value *dec.Reader
}

func (d Declaration) choices(name string, shape *dec.Shape) (found choices) {
	for _, clause := range d.clauses {
		if clause.Name != name {
			continue
		}
		c := choice{when: dec.Fixed(dec.True)}
		if clause.When != nil {
			c.when = clause.When.Bind(shape)
		}
		if len(clause.Values) > 0 {
			c.value = clause.Values[0].Bind(shape)
		}
		if !c.when.Is(dec.False) {
			found = append(found, c)
		}
	}
	return found
}

// first returns the first value whose condition holds, and that is not absent.
func (c choices) first(p *dec.Packet) (uint64, dec.State) {
	for i := range c {
		if c[i].when.Eval(p) != dec.True {
			continue
		}
		if value, state := c[i].value.Num(p); state != dec.Absent {
			return value, state
		}
	}
	return 0, dec.Absent
}
