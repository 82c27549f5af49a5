package trace

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/relay"
)

// A record has the same form at every level:
//
//	changes   to a row of slots
//	length    of what follows, which a reader skips unless it wants this event
//	frames    above the packet: those that the event is made of
//	strings   the bytes of the slots that hold some, as pieces
//	parts     above the packet: the buffers that its headers were decoded from, as pieces
//
// Above the packet a place comes first: the event's frame, its first frame, and how far the run had got.
// A record's brief is the number of its kind.

// eventWriter writes the events of one level. The run only copies what it has been lent, and another goroutine finds the changes.
type eventWriter struct {
	relay   *relay.Relay[drafts]
	coder   *eventCoder
	recent  *fingerprints
	kinds   kinds    // nil if the index keeps none
	rest    []byte   // of the event at hand
	strings [][]byte // likewise
	own     [1]int
}

// drafts are events that wait to be written. Their slots and their rests follow one another.
type drafts struct {
	events []draft
	slots
	rests []byte
}

type draft struct {
	form
	context, rest          int // rest is a length
	first, number, packets int
}

// form is what the events of one shape have in common.
type form struct {
	*supplied
	kind *kind
}

// A batch of drafts is passed on at about this size.
const draftsBytes, draftBytes = 256 << 10, 56

func newEventWriter(to *store, recent *fingerprints, abovePackets, keepsKinds bool) *eventWriter {
	coder := &eventCoder{store: to, abovePackets: abovePackets, keepsKinds: keepsKinds}
	w := &eventWriter{relay: relay.New(coder.write), coder: coder, recent: recent}
	if keepsKinds {
		w.kinds = kinds{}
	}
	return w
}

func (w *eventWriter) formOf(program *dec.Program, s *dec.Shape) form {
	return form{suppliedBy(program, s.Supplied), w.kinds.of(s)}
}

// cut returns the events so far.
func (w *eventWriter) cut() *stream {
	w.relay.Drain()
	events := w.coder.cut(w.coder.store)
	w.coder.beginChunk()
	return &events
}

func (w *eventWriter) addPacket(p *dec.Packet, s form, context int) {
	s.kind.observe(p.Pos)
	w.rest, w.strings = w.rest[:0], w.strings[:0]
	w.addStrings(p, s)
	w.add(p, s, context, p.Frame.Number, p.Frame.Number)
}

// What an event's record says of its frame.
const (
	frameBlank = iota
	frameKept
	frameOriented // plus the channel, which in a dump is that of the event's first packet
)

// addEvent writes an event that came after some packets.
func (w *eventWriter) addEvent(p *dec.Packet, s form, context, packets int) {
	first := min(p.Frame.Number, framesOf(p, &w.own)[0])
	w.rest, w.strings = appendInt(w.rest[:0], len(p.Frames)), w.strings[:0]
	previous := first
	for _, frame := range p.Frames {
		w.rest, previous = appendInt(w.rest, frame-previous), frame
	}
	// A tracker that has not kept the frame gives just its number and a time.
	switch {
	case p.Frame.Length == 0 && p.Frame.LinkType == 0:
		w.rest = appendInt(append(w.rest, frameBlank), p.Frame.Time)
	case p.Shape.Directed:
		w.rest = append(w.rest, frameOriented+byte(p.Frame.Channel&1))
	default:
		w.rest = append(w.rest, frameKept)
	}
	w.addStrings(p, s)
	for i := range p.Parts {
		w.addPart(p, &p.Parts[i])
	}
	w.add(p, s, context, first, packets)
}

func (w *eventWriter) addPart(p *dec.Packet, part *dec.Part) {
	uncaptured := part.Length - len(part.Data)
	for _, number := range [...]int{slotOf(part.Root), slotOf(part.LengthField), int(part.LinkType), int(part.Side), part.Rank, uncaptured} {
		w.rest = appendInt(w.rest, number)
	}
	w.addString(p, part.Data)
}

// slotOf returns -1 for no field.
func slotOf(f *dec.Field) int {
	if f == nil {
		return -1
	}
	return f.Slot
}

func (w *eventWriter) addStrings(p *dec.Packet, s form) {
	for _, field := range s.strings {
		if p.States[field.Slot] == dec.Known {
			w.addString(p, p.Blobs[field.Blob])
		}
	}
}

// addString writes which earlier string of the event data is, or else -1 and its pieces.
func (w *eventWriter) addString(p *dec.Packet, data []byte) {
	same := slices.IndexFunc(w.strings, func(s []byte) bool { return len(s) == len(data) && len(s) > 0 && &s[0] == &data[0] })
	w.rest = appendInt(w.rest, same)
	if same < 0 {
		w.rest, w.strings = w.recent.appendPieces(w.rest, data, framesOf(p, &w.own)), append(w.strings, data)
	}
}

func (w *eventWriter) add(p *dec.Packet, s form, context, first, packets int) {
	d, own := w.relay.Open, s.of(p)
	d.events = append(d.events, draft{s, context, len(w.rest), first, p.Frame.Number, packets})
	d.nums, d.states = append(d.nums, own.nums...), append(d.states, own.states...)
	if len(w.rest) > 0 {
		d.rests = append(d.rests, w.rest...)
	}
	if draftBytes*len(d.events)+8*len(d.nums)+len(d.rests) >= draftsBytes {
		w.relay.Pass()
	}
}

// eventCoder turns drafts into records.
type eventCoder struct {
	stream
	store        *store
	abovePackets bool
	keepsKinds   bool
	table        slotTable
	number       int // of the latest event's frame, within the chunk
}

func (c *eventCoder) beginChunk() {
	c.table.reset()
	c.number = 0
}

func (c *eventCoder) write(d *drafts) {
	left, rests := d.slots, parser(d.rests)
	for _, e := range d.events {
		if c.abovePackets {
			c.data = appendInt(appendInt(appendInt(c.data, e.number-c.number), e.number-e.first), e.packets-e.number)
			c.number = e.number
		}
		c.data = appendBytes(c.table.appendChanges(c.data, e.context, left, e.supplied), rests.take(e.rest))
		size := e.end - e.supplied.first
		left = slots{left.nums[size:], left.states[size:]}
		if c.keepsKinds {
			c.brief = appendUint(c.brief, uint64(e.kind.number))
		}
		if c.added(c.store, e.first, e.number) {
			c.beginChunk()
		}
	}
	*d = drafts{d.events[:0], slots{d.nums[:0], d.states[:0]}, d.rests[:0]}
}
