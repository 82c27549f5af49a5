package transport

import (
	"slices"

	"github.com/ibscript/ibscript/internal/event"
)

// Every flow is numbered as a connection when it first appears. When two are paired, one gives up its
// number, and when a pairing is undone, one takes a new number. So the conn.id and conn.direction of a
// flow's early packets can turn out wrong. There are two remedies.
//
// The tracker announces each change as an [event.Revision], for consumers that keep what they have seen.
//
// A filter or a script cannot take back what it did. For those, a second tracker, the scout, reads the
// same file ahead of this one. It moves only while a new flow is in doubt, and stops once that flow is
// firmly paired or gone. Both see the same frames, so they number alike, and know a flow by its first frame.

// lookahead is a tracker's link to its scout.
type lookahead struct {
	scout *tracking
	step  func() bool // nil once the scout has reached the end
	// final holds the sides that a scout has settled and its tracker has yet to ask for, by first frame.
	// It is nil in any other tracker.
	final map[int]event.Side
}

// startScout does nothing unless someone wants final ids, and the source can be read twice.
func (t *tracking) startScout(tracker event.Tracker) (err error) {
	tracker.Start = func(feed *event.Feed) (event.Tracking, error) {
		scout, err := start(feed, t.Settings, nil)
		if err != nil {
			return nil, err
		}
		scout.final, t.scout = map[int]event.Side{}, scout
		return scout, nil
	}
	t.step, err = t.feed.ReadAhead(tracker)
	return err
}

// inDoubt reports whether a flow may yet change sides. With no packet the other way so far,
// any peer will have a later number. A flow that is resumed keeps its number.
func (t *tracking) inDoubt(f *flow) bool {
	return f.peer == nil && t.directions.along(f.key.Reversed()) != nil && t.earlier[f.key] == nil
}

// foresee gives a flow its final side, at its first packet.
func (t *tracking) foresee(f *flow) {
	if t.scout == nil && t.final == nil || !t.inDoubt(f) {
		return
	}
	if t.scout == nil {
		f.watched = true
		return
	}
	side, settled := t.scout.final[f.born]
	for !settled && t.step != nil {
		if !t.step() {
			t.step = nil
			t.scout.settleAll()
		}
		side, settled = t.scout.final[f.born]
	}
	if settled {
		delete(t.scout.final, f.born)
		f.side, f.foreseen = side, true
	}
}

// settle notes, in a scout, that a flow's side can change no more.
func (t *tracking) settle(f *flow) {
	if f.watched {
		t.final[f.born], f.watched = f.side, false
	}
}

// settleAll takes the end of the trace, at which the responses that still wait may pair their flows.
func (t *tracking) settleAll() {
	t.releaseAll()
	for _, f := range t.all {
		t.settle(f)
	}
}

// number gives a connection of one flow its conn.id and conn.direction.
func (t *tracking) number(c *Conn) {
	f := c.flows[0]
	if e := t.earlier[f.key]; e != nil {
		c.id, c.turned = e.id, uint8(slices.Index(e.keys, f.key))
	} else {
		t.conns++
		c.id, c.turned = t.conns, 0
	}
	t.label(f)
}

// label gives a flow the side that it now has in its connection, and revises that of its earlier events.
func (t *tracking) label(f *flow) {
	side := event.Side{ID: f.conn.id, Direction: f.direction ^ f.conn.turned}
	if f.foreseen || side == f.side {
		return
	}
	if f.shown {
		t.feed.Revise(event.Revision{Old: f.side, New: side})
	}
	f.side = side
}
