package event

import "github.com/ibscript/ibscript/internal/dec"

// Side is one direction of a connection: the values of conn.id and conn.direction.
type Side struct {
	ID        int
	Direction uint8
}

// Revision says that all the events so far which had the side Old, as earlier revisions have left them,
// belong to New. It comes when two directions are paired late, or a pairing is undone. It says nothing of
// later events, which may have Old again.
type Revision struct{ Old, New Side }

// OnRevision has revised called with each revision, before the first event that has its New side.
// A consumer that keeps sides and applies these ends with one id for each connection, on any source.
func (p *Pump) OnRevision(revised func(Revision)) { p.onRevision = append(p.onRevision, revised) }

// Revise announces a revision.
func (f *Feed) Revise(r Revision) {
	for _, revised := range f.pump.onRevision {
		revised(r)
	}
}

// SideID is the field that revisions change, along with the direction beside it.
const SideID = "conn.id"

// Sides reads and revises the sides of events.
type Sides struct{ id, direction *dec.Field }

// SidesOf finds the fields of a side. In a program that lacks them, no event has one.
func SidesOf(program *dec.Program) Sides {
	conn := program.Header("conn")
	if conn == nil || conn.ByName["id"] == nil || conn.ByName["direction"] == nil {
		return Sides{}
	}
	return Sides{conn.ByName["id"], conn.ByName["direction"]}
}

// Fields returns those of a side.
func (s Sides) Fields() []*dec.Field {
	if s.id == nil {
		return nil
	}
	return []*dec.Field{s.id, s.direction}
}

// Bit returns that of the sides' header among the extern ones, or 0.
func (s Sides) Bit() uint64 {
	if s.id == nil {
		return 0
	}
	return s.id.Header.ExternBit
}

// Of returns an event's side, if it has one.
func (s Sides) Of(p *dec.Packet) (Side, bool) {
	if s.id == nil || !p.Has(s.id.Header) || p.States[s.id.Slot] != dec.Known {
		return Side{}, false
	}
	return Side{int(p.Nums[s.id.Slot]), uint8(p.Nums[s.direction.Slot])}, true
}

// Set changes the side of an event that has one.
func (s Sides) Set(p *dec.Packet, side Side) {
	p.Nums[s.id.Slot], p.Nums[s.direction.Slot] = uint64(side.ID), uint64(side.Direction)
}
