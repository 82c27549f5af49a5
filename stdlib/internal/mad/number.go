package mad

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// number is a numeric field within one shape. It is a single load if it lies in one place, as
// all do in the built-in layouts.
type number struct {
	word     dec.Word
	state    dec.State
	computed *dec.Reader // nil if word and state say it all
}

// numberOf takes nil for a field whose header the shape lacks.
func numberOf(r *dec.Reader) number {
	if r == nil || r.Num == nil {
		return number{state: dec.Absent}
	}
	word, plain := dec.WordOf(r)
	switch {
	case plain:
		return number{word: word, state: dec.Known}
	case r.Fixed && r.State != dec.Known:
		return number{state: r.State}
	}
	return number{computed: r}
}

// of reads 0 for one that is absent or unknown.
func (n *number) of(p *dec.Packet) uint64 {
	if n.computed != nil {
		return fields.Number(n.computed, p)
	}
	return n.word.Load(p)
}

func (n *number) stateIn(p *dec.Packet) dec.State {
	if n.computed == nil {
		return n.state
	}
	_, state := n.computed.Num(p)
	return state
}
