package trace

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
)

// Packet returns a frame with all its headers, and all that the trackers said of it. The packet is the caller's to keep.
func (t *Trace) Packet(number int) (*lang.Packet, error) {
	err := t.check(number)
	if err != nil {
		return nil, err
	}
	var kept *lang.Packet
	for p, err := range t.Events(t.levels[0].Name, number, number) {
		if err != nil {
			return nil, err
		}
		kept = p.Clone()
	}
	return kept, nil
}

// Events yields the events of a level, such as "packet" or "message", that reach into the frames from first to last.
// They come in the order of the run. Each is borrowed until the next, unless it is cloned. An error ends them.
func (t *Trace) Events(level string, first, last int) iter.Seq2[*lang.Packet, error] {
	return func(yield func(*lang.Packet, error) bool) {
		index := slices.IndexFunc(t.levels, func(l *dec.Level) bool { return l.Name == level })
		if index < 0 || t.events[index] == nil {
			yield(nil, fmt.Errorf("the index has no events of the level %q", level))
			return
		}
		r := t.readers.Get().(*eventReader)
		defer t.readers.Put(r)
		for _, c := range t.events[index].chunks {
			if !c.overlaps(first, last) {
				continue
			}
			more, err := r.each(c, index > 0, first, last, yield)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
		}
	}
}

// eventReader turns records into events again. A trace has one for each caller that is reading.
type eventReader struct {
	frameReader
	decoder       *dec.Decoder
	packet, event *dec.Packet
	lent          lang.Packet
	masks         map[uint64]*supplied
	roots         map[int]*dec.Field // by slot
	strings       [][]byte
	own           [1]int

	// Where it stands. A later packet of the same chunk is reached from here.
	chunk  *chunk
	unread parser
	table  slotTable
	number int
}

// record is an event that has not been decoded.
type record struct {
	first, number, packets int
	context                int
	mask                   uint64
	rest                   parser
}

func (t *Trace) newEventReader() *eventReader {
	r := &eventReader{frameReader: frameReader{trace: t}, decoder: t.program.NewDecoder(nil), masks: map[uint64]*supplied{}, roots: map[int]*dec.Field{}}
	r.packet, r.event = r.decoder.NewPacket(), r.decoder.NewPacket()
	for _, h := range t.program.Headers() {
		for _, f := range h.Fields {
			if h.Extern && !f.Computed() {
				r.roots[f.Slot] = f
			}
		}
	}
	return r
}

// each yields the events of a chunk that reach into a range, and reports whether to go on.
func (r *eventReader) each(c *chunk, abovePackets bool, first, last int, yield func(*lang.Packet, error) bool) (bool, error) {
	if r.chunk != c || abovePackets || first <= r.number {
		err := r.rewind(c, abovePackets)
		if err != nil {
			return false, err
		}
	}
	for len(r.unread) > 0 && (abovePackets || r.number < last) {
		next := r.next(abovePackets)
		if next.number < first || next.first > last {
			continue
		}
		restore := r.restorePacket
		if abovePackets {
			restore = r.restoreEvent
		}
		p, err := restore(next)
		if err != nil {
			return false, err
		}
		if !yield(bridge.Lend(&r.lent, p), nil) {
			return false, nil
		}
	}
	return true, nil
}

func (r *eventReader) rewind(c *chunk, abovePackets bool) error {
	data, err := r.trace.loadBytes(c)
	if err != nil {
		return err
	}
	r.chunk, r.unread, r.number = c, data, c.start
	if abovePackets {
		r.number = 0
	}
	r.table.reset()
	return nil
}

func (r *eventReader) next(abovePackets bool) record {
	from := &r.unread
	next := record{first: r.number + 1, number: r.number + 1, packets: r.number + 1}
	if abovePackets {
		next.number = r.number + from.int()
		next.first, next.packets = next.number-from.int(), next.number+from.int()
	}
	r.number = next.number
	next.context, next.mask = r.table.applyChanges(from)
	next.rest = from.bytes()
	return next
}

// describe gives an event the facts of a frame, and returns that frame's data.
func (r *eventReader) describe(p *dec.Packet, number int) ([]byte, error) {
	f, before, err := r.frame(number)
	if err != nil {
		return nil, err
	}
	origin := r.trace.summary.Origin
	p.Frame = dec.Frame{Number: number, Time: before - origin}
	if number == 1 {
		p.Frame.Time = 0
	}
	event.Describe(&p.Frame, f, origin, r.trace.provenance.TriggerTime)
	return f.Data, nil
}

func (r *eventReader) restorePacket(from record) (*dec.Packet, error) {
	p := r.packet
	data, err := r.describe(p, from.number)
	if err != nil {
		return nil, err
	}
	r.decoder.Decode(p, data)
	err = r.supply(p, &from)
	if err != nil {
		return nil, err
	}
	r.decoder.Refine(p)
	return p, nil
}

func (r *eventReader) restoreEvent(from record) (*dec.Packet, error) {
	p, rest := r.event, &from.rest
	r.decoder.Clear(p)
	p.Frames = p.Frames[:0]
	frame := from.first
	for range rest.int() {
		frame += rest.int()
		p.Frames = append(p.Frames, frame)
	}
	if rest.uint() == 0 {
		p.Frame = dec.Frame{Number: from.number, Time: rest.int64(), Origin: r.trace.summary.Origin}
	} else if _, err := r.describe(p, from.number); err != nil {
		return nil, err
	}
	err := r.supply(p, &from)
	if err != nil {
		return nil, err
	}
	var parts []dec.Part
	for len(*rest) > 0 {
		part := dec.Part{Root: r.roots[rest.int()], LinkType: uint32(rest.int()), Side: dec.Side(rest.int()), Rank: rest.int(), Length: rest.int()}
		part.Data, err = r.string(p, rest)
		if err != nil {
			return nil, err
		}
		part.Length += len(part.Data)
		parts = append(parts, part)
	}
	r.decoder.Compose(p, parts...)
	return p, nil
}

// supply gives an event what the trackers said of it.
func (r *eventReader) supply(p *dec.Packet, from *record) (err error) {
	s := r.masks[from.mask]
	if s == nil {
		s = suppliedBy(r.trace.program, from.mask)
		r.masks[from.mask] = s
	}
	r.table.supply(p, from.context, s)
	r.strings = r.strings[:0]
	for _, field := range s.strings {
		if p.States[field.Slot] != dec.Known {
			continue
		}
		p.Blobs[field.Blob], err = r.string(p, &from.rest)
		if err != nil {
			return err
		}
	}
	return r.trace.reviseEvent(p, from.packets)
}

func (r *eventReader) string(p *dec.Packet, from *parser) ([]byte, error) {
	same := from.int()
	if same >= 0 {
		return r.strings[same], nil
	}
	data, err := r.pieces(from, framesOf(p, &r.own))
	r.strings = append(r.strings, data)
	return data, err
}
