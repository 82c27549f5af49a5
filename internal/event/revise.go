package event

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
