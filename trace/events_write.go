package trace

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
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

// eventWriter writes the events of one level.
type eventWriter struct {
	*stream
	store  *store
	recent *fingerprints
	table  slotTable
	number int // of the latest event's frame, within the chunk

	rest    []byte
	strings [][]byte // of the event at hand
	own     [1]int
}

func (w *eventWriter) addPacket(p *dec.Packet, s *supplied, context int) {
	w.rest, w.strings = w.rest[:0], w.strings[:0]
	w.addStrings(p, s)
	w.add(p, s, context, p.Frame.Number)
}

// addEvent writes an event that came after some packets.
func (w *eventWriter) addEvent(p *dec.Packet, s *supplied, context, packets int) {
	number := p.Frame.Number
	first := min(number, framesOf(p, &w.own)[0])
	w.data = appendInt(appendInt(appendInt(w.data, number-w.number), number-first), packets-number)
	w.number = number

	w.rest, w.strings = appendInt(w.rest[:0], len(p.Frames)), w.strings[:0]
	previous := first
	for _, frame := range p.Frames {
		w.rest, previous = appendInt(w.rest, frame-previous), frame
	}
	// A tracker that has not kept the frame gives just its number and a time.
	if p.Frame.Length == 0 && p.Frame.LinkType == 0 {
		w.rest = appendInt(append(w.rest, 0), p.Frame.Time)
	} else {
		w.rest = append(w.rest, 1)
	}
	w.addStrings(p, s)
	for i := range p.Parts {
		w.addPart(p, &p.Parts[i])
	}
	w.add(p, s, context, first)
}

func (w *eventWriter) addPart(p *dec.Packet, part *dec.Part) {
	root := -1
	if part.Root != nil {
		root = part.Root.Slot
	}
	for _, number := range [...]int{root, int(part.LinkType), int(part.Side), part.Rank, part.Length - len(part.Data)} {
		w.rest = appendInt(w.rest, number)
	}
	w.addString(p, part.Data)
}

func (w *eventWriter) addStrings(p *dec.Packet, s *supplied) {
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

func (w *eventWriter) add(p *dec.Packet, s *supplied, context, first int) {
	w.data = appendBytes(w.table.appendChanges(w.data, context, p, s), w.rest)
	if w.added(w.store, first, p.Frame.Number) {
		w.table.reset()
		w.number = 0
	}
}
