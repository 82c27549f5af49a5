package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// slots is where the rc fields go.
type slots struct {
	packet *dec.Packet // nil when they go nowhere
	nums   *[rcFields]uint64
	states *[rcFields]dec.State
}

// facts writes what the tracker knows onto the packet at hand.
type facts struct {
	slots
	discard   slots // for a held response, whose packet has gone by
	conn, rc  *dec.Header
	copyFrame *dec.Field
	earlier   struct {
		header                                                   *dec.Header
		frameNumber, opcode, psn, length, va, rKey, size, result *dec.Field
	}
}

func newFacts(finder *fields.Finder) facts {
	f := facts{conn: placed(finder, "conn", connNames[:]), rc: placed(finder, "rc", rcNames[:])}
	f.discard = slots{nums: new([rcFields]uint64), states: new([rcFields]dec.State)}
	f.slots, f.copyFrame = f.discard, finder.Field("copy", "frame_number")
	o, field := &f.earlier, func(name string) *dec.Field { return finder.Field("origin", name) }
	o.header, o.frameNumber, o.opcode, o.psn, o.length = finder.Program.Header("origin"), field("frame_number"), field("opcode"), field("psn"), field("length")
	o.va, o.rKey, o.size, o.result = field("va"), field("r_key"), field("dma_length"), field("result")
	return f
}

// begin gives a packet both headers, with what most packets have in rc.
func (f *facts) begin(p *dec.Packet) {
	p.Shape = p.Shape.With(f.conn.ExternBit | f.rc.ExternBit)
	if f.packet != p {
		f.slots = slots{p, (*[rcFields]uint64)(p.Nums[f.rc.FirstSlot:]), (*[rcFields]dec.State)(p.States[f.rc.FirstSlot:])}
	}
	*f.states = [rcFields]dec.State{rcDuplicate: dec.Known, rcRetransmit: dec.Known, rcGap: dec.Known}
	f.nums[rcDuplicate], f.nums[rcRetransmit], f.nums[rcGap] = 0, 0, 0
}

func (f *facts) set(field rcField, value uint64) { f.nums[field], f.states[field] = value, dec.Known }

func (f *facts) unknown(field rcField) { f.states[field] = dec.UnknownValue }

func (f *facts) setIf(known bool, field rcField, value uint64) {
	f.set(field, value)
	if !known {
		f.unknown(field)
	}
}

// copyOf marks a duplicate. The frame that it copies is 0 if that is not known.
func (f *facts) copyOf(frame int, mirrored bool) {
	f.set(rcMirrored, fields.Bit(mirrored))
	f.set(rcDuplicate, 1)
	if frame != 0 {
		f.set(rcPreviousFrame, uint64(frame))
	}
}

func (f *facts) request(expected int64, first bool) {
	f.set(rcExpectedPSN, uint64(expected&psnMask))
	f.set(rcLate, 0)
	f.set(rcFirst, fields.Bit(first))
}

// unmatched marks a response whose request is not known.
func (f *facts) unmatched() {
	f.unknown(rcExpectedPSN)
	f.unknown(rcAckedFrame)
	f.unknown(rcAckLatency)
	f.unknown(rcAckRequested)
}

// acknowledged sets a response beside its request, which may be nil.
func (f *facts) acknowledged(r *record, p *packet) {
	if r == nil {
		f.unknown(rcAckedFrame)
		f.unknown(rcAckLatency)
		f.unknown(rcAckRequested)
		return
	}
	f.set(rcAckedFrame, uint64(r.frame))
	f.set(rcAckRequested, fields.Bit(r.flags&wantsACK != 0))
	f.setIf(p.event == nil || !p.event.Shape.Untimed, rcAckLatency, uint64(max(0, p.frame.Time-r.time)))
}

// origin supplies the request at a PSN that a packet repeats or answers.
func (f *facts) origin(r *record, at int64) {
	// Beyond its first PSN, a read whose span is a guess may be another request.
	if f.packet == nil || at != r.psn && r.flags&guessed != 0 && !r.within(at) {
		return
	}
	p, h := f.packet, &f.earlier
	p.Supply(h.header)
	p.Set(h.frameNumber, uint64(r.frame))
	p.Set(h.opcode, uint64(r.opcode))
	p.Set(h.psn, uint64(r.psn&psnMask))
	p.Set(h.length, uint64(r.length))
	if role := r.role(); role.starts && role.op != Send {
		p.Set(h.va, r.va)
		p.Set(h.rKey, uint64(r.rKey))
		if !role.op.atomic() {
			p.Set(h.size, uint64(r.size))
		}
	}
	if r.flags&cutShort != 0 {
		for _, field := range [...]*dec.Field{h.length, h.va, h.rKey, h.size} {
			p.SetUnknown(field)
		}
	}
	if r.flags&hasResult != 0 {
		p.Set(h.result, r.value)
	}
}

// within reports whether a read spans a PSN whatever the MTU.
func (r *record) within(at int64) bool { return at < r.psn+int64(spanOf(r.size, wire.MaxMTU)) }
