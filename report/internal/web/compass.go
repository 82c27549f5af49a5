package web

import (
	"cmp"
	"net/netip"

	"github.com/ibscript/ibscript/internal/dec"
)

// Way is where an event goes.
type Way struct {
	From Text `json:"from,omitempty"`
	To   Text `json:"to,omitempty"`
	// Back is the same for all that one end sends to another, and the opposite for all that comes back.
	Back bool `json:"back,omitempty"`
}

// Compass tells the two directions between a pair of ends apart, from one event alone.
type Compass struct{ d *describer } // nil if it knows no way

// NewCompass returns a compass. If a user's decoder has replaced what it reads, it knows no way.
func NewCompass(program *dec.Program) *Compass {
	c, d := &probes{program: program}, new(describer)
	d.prepareEnds(c)
	if c.err != nil {
		return &Compass{}
	}
	return &Compass{d}
}

// Of returns an event's way. That from the lesser address to the greater is forward.
func (c *Compass) Of(p *dec.Packet) (way Way) {
	if c.d == nil {
		return way
	}
	way.Back = c.d.back.Eval(p) == dec.True
	way.From, way.To = c.d.ends(p, way.Back)
	if way.From != way.To && c.d.routed.Eval(p) != dec.True {
		way.Back = compareEnds(way.From, way.To) > 0
	}
	return way
}

func compareEnds(a, b Text) int {
	first, firstErr := netip.ParseAddr(string(a))
	second, secondErr := netip.ParseAddr(string(b))
	if firstErr == nil && secondErr == nil {
		return first.Compare(second)
	}
	return cmp.Or(len(a)-len(b), cmp.Compare(a, b))
}
