package trace

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// A tracker may learn late that two directions are one connection, and then revises the id of their
// earlier events. What has been written stays as it is. The revisions are a stream of their own, whose
// chunks are bounded by the ids that they change, and a reader follows them to the last.

// revision is one that came after some packets.
type revision struct {
	place          int // of the old side, in its page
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

// idsPerPage is how many ids have their revisions gathered together.
const idsPerPage = 4096

// pageOfRevisions names those of some ids, among so many of a run.
type pageOfRevisions struct {
	store       *store
	page, among int
}

// revisionPage has the revisions of each side together, in their order.
type revisionPage struct {
	pageOfRevisions
	starts    [2*idsPerPage + 1]int32 // by side
	revisions []revision
}

func placeOf(side event.Side) int { return side.ID%idsPerPage*2 + int(side.Direction&1) }

func (t *Trace) loadRevisions(name pageOfRevisions) (*revisionPage, error) {
	return cached(name, func() (*revisionPage, int, error) {
		page, low := &revisionPage{pageOfRevisions: name}, name.page*idsPerPage
		var b buffers
		for _, c := range t.revisions.chunks {
			if !c.overlaps(low, low+idsPerPage-1) {
				continue
			}
			data, err := t.store.getInto(&b, c.extent)
			if err != nil {
				return nil, 0, err
			}
			for p, order := parser(data), c.start; len(p) > 0; order++ {
				packets, old := p.int(), event.Side{ID: p.int(), Direction: uint8(p.int())}
				to := event.Side{ID: old.ID + p.int(), Direction: uint8(p.int())}
				if old.ID/idsPerPage == name.page {
					page.revisions = append(page.revisions, revision{placeOf(old), order, packets, to})
					page.starts[placeOf(old)+1]++
				}
			}
		}
		slices.SortStableFunc(page.revisions, func(a, b revision) int { return cmp.Compare(a.place, b.place) })
		for i := 1; i < len(page.starts); i++ {
			page.starts[i] += page.starts[i-1]
		}
		return page, int(unsafe.Sizeof(*page)) + cap(page.revisions)*int(unsafe.Sizeof(revision{})), nil
	})
}

// reviser follows revisions for one goroutine. It holds on to the pages that it has used last.
type reviser struct{ pages [64]*revisionPage }

// revise returns what became of the side of an event that came after some packets.
func (r *reviser) revise(t *Trace, side event.Side, packets int) (_ event.Side, err error) {
	for applied := -1; ; {
		name := pageOfRevisions{t.store, side.ID / idsPerPage, t.revisions.len()}
		page := &r.pages[name.page%len(r.pages)]
		if *page == nil || (*page).pageOfRevisions != name {
			*page, err = t.loadRevisions(name)
		}
		if err != nil {
			return side, err
		}
		own := (*page).revisions[(*page).starts[placeOf(side)]:(*page).starts[placeOf(side)+1]]
		next := sort.Search(len(own), func(i int) bool { return own[i].packets >= packets && own[i].order > applied })
		if next == len(own) {
			return side, nil
		}
		side, applied = own[next].to, own[next].order
	}
}

func (r *reviser) reviseEvent(t *Trace, p *dec.Packet, packets int) error {
	side, ok := t.sides.Of(p)
	if !ok || packets > t.lastRevision {
		return nil
	}
	side, err := r.revise(t, side, packets)
	t.sides.Set(p, side)
	return err
}
