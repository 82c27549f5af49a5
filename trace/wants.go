package trace

import "github.com/ibscript/ibscript/internal/dec"

// wants is what must be restored of an event.
type wants struct {
	headers dec.HeaderSet // nil for all
	tracked uint64        // the bits of the trackers' headers
	slots   []uint32      // of those, by group; nil for all
	strings bool          // that the trackers supply
	layout  bool          // the headers that are decoded from bytes
	frame   bool          // what the capture says about the frame
	// readsFrame says that a field of that is read, and not only needed for decoding.
	readsFrame bool
}

var everything = wants{tracked: ^uint64(0), strings: true, layout: true, frame: true, readsFrame: true}

func (t *Trace) wantsOf(events levelEvents, uses []dec.Usage) (w wants) {
	var named, wire dec.HeaderSet
	var fields []*dec.Field
	for _, use := range uses {
		named.AddAll(use.Headers)
		fields = append(fields, use.Reads()...)
	}
	w.headers = append(dec.HeaderSet{}, t.program.Needs(events.level, named)...)
	for _, h := range t.program.Headers() {
		if w.headers.Has(h) && !h.Extern {
			wire.Add(h)
			w.layout = true
		}
	}
	frame := t.program.Header("frame")
	for _, f := range fields {
		w.readsFrame = w.readsFrame || f.Header == frame
		switch {
		case f.Blob == 0:
		case f.Header == frame:
			w.layout = true // frame.data is that of a decoded event
		default:
			w.strings = true
		}
	}
	w.frame = w.layout || w.headers.Has(frame)
	// An event's parts lie behind its strings, and a packet's layout may depend on anything that a tracker says.
	w.strings = w.strings || w.layout && (events.abovePackets || t.trackedAmong(t.program.Needs(events.level, wire)) != 0)
	if w.strings {
		w.tracked = everything.tracked // each string is found by way of those before it
	} else {
		w.tracked, w.slots = t.trackedAmong(w.headers), t.slotsOf(fields)
	}
	return w
}

// trackedAmong returns the bits of those headers that trackers supply.
func (t *Trace) trackedAmong(headers dec.HeaderSet) (bits uint64) {
	for _, h := range t.program.Headers() {
		if headers.Has(h) && h.Name != "frame" {
			bits |= h.ExternBit
		}
	}
	return bits
}

// slotsOf returns, by group, the slots of some fields and of those that revisions change.
func (t *Trace) slotsOf(fields []*dec.Field) []uint32 {
	all := suppliedBy(t.program, everything.tracked).groups
	slots := make([]uint32, len(all))
	for _, f := range append(fields, t.sides.Fields()...) {
		for _, g := range all {
			if at := f.Slot - g.first; f.Header.Extern && !f.Computed() && at >= 0 && at < g.count {
				slots[g.number] |= 1 << at
			}
		}
	}
	return slots
}
