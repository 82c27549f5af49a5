package trace

import (
	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
)

// eventReader turns records into events again. A trace has one for each caller that is reading.
type eventReader struct {
	frameReader
	reviser
	decoder       *dec.Decoder
	packet, event *dec.Packet
	lent          lang.Packet
	masks         map[uint64]*supplied
	supplied      *supplied          // the latest of those
	roots         map[int]*dec.Field // by slot
	strings       [][]byte
	own           [1]int
	parts         []dec.Part

	// A search sets these, to restore only what it reads.
	stride *stride
	wants  wants

	// Where it stands. A later event of the same chunk is reached from here.
	chunk   *chunk
	unread  parser
	table   slotTable
	ordinal int    // of the next record
	record  record // the latest
}

// record is an event that has not been decoded.
type record struct {
	first, number, packets int
	context                int
	mask                   uint64
	rest                   parser
}

func (e *record) overlaps(first, last int) bool { return e.first <= last && first <= e.number }

// borrowReader returns a reader that restores everything. Put it back in the pool.
func (t *Trace) borrowReader() *eventReader {
	r, ok := t.readers.Get().(*eventReader)
	if !ok {
		return t.newEventReader(everything)
	}
	r.trace = t
	return r
}

func (t *Trace) newEventReader(w wants) *eventReader {
	r := &eventReader{frameReader: frameReader{trace: t}, decoder: t.program.NewDecoderFor(t.provenance.Traits(), w.headers), wants: w}
	r.table.wanted = w.slots
	r.masks, r.roots = map[uint64]*supplied{}, map[int]*dec.Field{}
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

// seek returns a record of a chunk, by its ordinal in the stream. It is valid until the next.
func (r *eventReader) seek(c *chunk, abovePackets bool, ordinal int) (*record, error) {
	if r.chunk != c || ordinal < r.ordinal {
		err := r.rewind(c)
		if err != nil {
			return nil, err
		}
	}
	for r.ordinal <= ordinal {
		r.next(abovePackets)
	}
	return &r.record, nil
}

func (r *eventReader) rewind(c *chunk) (err error) {
	r.chunk = nil
	if r.stride == nil {
		r.unread, err = r.trace.loadBytes(c)
	} else {
		r.unread, err = r.trace.store.getInto(&r.stride.records, c.extent)
	}
	if err != nil {
		return err
	}
	r.chunk, r.ordinal, r.record = c, c.start, record{}
	r.table.reset()
	return nil
}

// restore decodes the record that was read last.
func (r *eventReader) restore(from *record, abovePackets bool) (*dec.Packet, error) {
	if abovePackets {
		return r.restoreEvent(from)
	}
	return r.restorePacket(from)
}

func (r *eventReader) next(abovePackets bool) {
	from, e := &r.unread, &r.record
	if abovePackets {
		e.number += from.int()
		e.first, e.packets = e.number-from.int(), e.number+from.int()
	} else {
		e.first, e.number, e.packets = r.ordinal+1, r.ordinal+1, r.ordinal+1
	}
	r.ordinal++
	e.context, e.mask = r.table.applyChanges(from)
	size, at := uintAt(*from, 0)
	end := at + int(signed(size))
	e.rest, *from = (*from)[at:end], (*from)[end:]
}

// describe gives an event the facts of a frame, and returns that frame's data.
func (r *eventReader) describe(p *dec.Packet, number int) ([]byte, error) {
	if r.stride != nil && r.stride.reaches(r.trace, number) {
		return r.stride.describe(r.trace, &p.Frame, number), nil
	}
	f, before, err := r.frame(number)
	if err != nil {
		return nil, err
	}
	r.trace.describe(&p.Frame, f, number, before)
	return f.Data, nil
}

// blankFrame has what all frames of the trace share.
func (t *Trace) blankFrame() dec.Frame {
	f := dec.Frame{Origin: t.summary.Origin, PlainPcap: event.IsPlainPcap(t.info)}
	if t.info.Files != nil {
		f.Files = &t.info.Files
	}
	return f
}

// describe takes the time of the frame before.
func (t *Trace) describe(to *dec.Frame, f *hw.Frame, number int, before int64) {
	*to = t.blankFrame()
	to.Number, to.Time = number, before-t.summary.Origin
	if number == 1 {
		to.Time = 0
	}
	event.Describe(to, f, t.summary.Origin, &t.provenance)
}

func (r *eventReader) restorePacket(from *record) (*dec.Packet, error) {
	p := r.packet
	var data []byte
	var err error
	p.Frame.Number = from.number
	if r.wants.frame {
		data, err = r.describe(p, from.number)
	}
	if err != nil {
		return nil, err
	}
	if r.wants.layout {
		r.decoder.Decode(p, data)
	} else {
		r.decoder.Clear(p)
	}
	if r.wants.tracked != 0 {
		err = r.supply(p, from)
	}
	if err != nil {
		return nil, err
	}
	r.decoder.Refine(p)
	return p, nil
}

func (r *eventReader) restoreEvent(from *record) (*dec.Packet, error) {
	p, rest := r.event, &from.rest
	r.decoder.Clear(p)
	p.Frames = p.Frames[:0]
	frame := from.first
	for range rest.int() {
		frame += rest.int()
		p.Frames = append(p.Frames, frame)
	}
	var err error
	form := rest.uint()
	switch {
	case form == frameBlank:
		p.Frame = r.trace.blankFrame()
		p.Frame.Number, p.Frame.Time = from.number, rest.int64()
	case r.wants.frame:
		_, err = r.describe(p, from.number)
		if form >= frameOriented {
			p.Frame.Channel = int(form - frameOriented)
		}
	default:
		p.Frame.Number = from.number
	}
	if err == nil {
		err = r.supply(p, from)
	}
	if err != nil || !r.wants.layout {
		return p, err
	}
	r.parts = r.parts[:0]
	for len(*rest) > 0 {
		part := dec.Part{
			Root: r.roots[rest.int()], LengthField: r.roots[rest.int()],
			LinkType: uint32(rest.int()), Side: dec.Side(rest.int()), Rank: rest.int(), Length: rest.int(),
		}
		part.Data, err = r.string(p, rest)
		if err != nil {
			return nil, err
		}
		part.Length += len(part.Data)
		r.parts = append(r.parts, part)
	}
	r.decoder.Compose(p, r.parts...)
	return p, nil
}

// supply gives an event what the trackers said of it.
func (r *eventReader) supply(p *dec.Packet, from *record) (err error) {
	s := r.suppliedBy(from.mask & r.wants.tracked)
	r.table.supply(p, from.context, s)
	r.strings = r.strings[:0]
	for _, field := range s.strings {
		if !r.wants.strings || p.States[field.Slot] != dec.Known {
			continue
		}
		p.Blobs[field.Blob], err = r.string(p, &from.rest)
		if err != nil {
			return err
		}
	}
	return r.reviseEvent(r.trace, p, from.packets)
}

func (r *eventReader) suppliedBy(mask uint64) *supplied {
	if r.supplied != nil && r.supplied.mask == mask {
		return r.supplied
	}
	if r.masks[mask] == nil {
		r.masks[mask] = suppliedBy(r.trace.program, mask)
	}
	r.supplied = r.masks[mask]
	return r.supplied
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
