package trace

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// A tracker may learn late that two directions are one connection, and then revises the id of their
// earlier events. What has been written stays as it is. The revisions are a stream of their own, whose
// chunks are bounded by the ids that they change, and a reader follows them to the last.

// revision is one that came after some packets.
type revision struct {
	order, packets int
	to             event.Side
}

func (x *Index) addRevision(r event.Revision) {
	s := &x.revisions
	for _, number := range [...]int{x.packets, r.Old.ID, int(r.Old.Direction), r.New.ID - r.Old.ID, int(r.New.Direction)} {
		s.data = appendInt(s.data, number)
	}
	x.lastRevision = x.packets
	s.added(x.trace.store, r.Old.ID, r.Old.ID)
}

func (t *Trace) loadRevisions(c *chunk) (map[event.Side][]revision, error) {
	const entryBytes = 100
	return cached(c, func() (map[event.Side][]revision, int, error) {
		data, err := t.store.get(c.extent)
		bySide := map[event.Side][]revision{}
		for p, order := parser(data), c.start; len(p) > 0; order++ {
			packets, old := p.int(), event.Side{ID: p.int(), Direction: uint8(p.int())}
			bySide[old] = append(bySide[old], revision{order, packets, event.Side{ID: old.ID + p.int(), Direction: uint8(p.int())}})
		}
		return bySide, c.count * entryBytes, err
	})
}

// revise returns what became of the side of an event that came after some packets.
func (t *Trace) revise(side event.Side, packets int) (event.Side, error) {
	applied := -1
	later := func(r revision) bool { return r.packets >= packets && r.order > applied }
	for _, c := range t.revisions.chunks {
		if !c.overlaps(side.ID, side.ID) {
			continue
		}
		bySide, err := t.loadRevisions(c)
		if err != nil {
			return side, err
		}
		for i := slices.IndexFunc(bySide[side], later); i >= 0; i = slices.IndexFunc(bySide[side], later) {
			side, applied = bySide[side][i].to, bySide[side][i].order
		}
	}
	return side, nil
}

func (t *Trace) reviseEvent(p *dec.Packet, packets int) error {
	if packets > t.lastRevision {
		return nil
	}
	side, ok := t.sides.Of(p)
	if !ok {
		return nil
	}
	side, err := t.revise(side, packets)
	t.sides.Set(p, side)
	return err
}
