package transport

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

type messageFields struct {
	start, end, firstFrame, lastFrame, op, length, packets, retransmits *dec.Field
	status, latency, complete, immediate, invalidate, original, data    *dec.Field
}

func findMessageFields(finder *fields.Finder) messageFields {
	field := func(name string) *dec.Field { return finder.Field("msg", name) }
	return messageFields{
		start: field("start"), end: field("end"), firstFrame: field("first_frame"), lastFrame: field("last_frame"),
		op: field("op"), length: field("length"), packets: field("packets"), retransmits: field("retransmits"),
		status: field("status"), latency: field("latency"), complete: field("complete"),
		immediate: field("immediate"), invalidate: field("invalidate"), original: field("original"), data: field("data"),
	}
}

// gauge gives the listeners the latency of an outlined message that went well, and reports whether that is all they want of it.
func (e *emitter) gauge(m *Message) bool {
	if !e.gaugesAsked {
		e.blank(e.message.Header, e.facts.conn)
		e.event.SetUnknown(e.facts.conn.Fields[connProtocol])
		e.event.Set(e.msg.status, uint64(statusOK))
		e.gauges, e.gaugesSuffice = e.feed.Gauges(e.message.Header.Level, e.event, e.msg.latency)
		e.gaugesAsked = true
	}
	for _, gauge := range e.gauges {
		gauge.Take(m.latency(), m.First.Number, m.Last.Number, m.Last.Time, m.flow.side)
	}
	return e.gaugesSuffice
}

func (m *Message) latency() uint64 { return uint64(max(0, m.Last.Time-m.First.Time+m.lead)) }

func (e *emitter) emitMessage(m *Message) {
	p := e.event
	e.feed.Decoder.Clear(p)
	p.Supply(e.message.Header)
	if m.outlined {
		p.Frame = dec.Frame{Number: m.Last.Number, Time: m.Last.Time}
	} else {
		p.Frame = m.Last
		e.feed.Orient(p, m.First.Channel)
	}
	if m.flow != nil {
		m.flow.conn.supply(p, m.flow, false)
		m.flow.conn.memory.supply(p)
	}
	e.msg.setNumbers(p, m)
	if e.outlines || m.outlined {
		p.Frames = append(p.Frames[:0], m.First.Number)
	} else {
		e.addBytes(m)
	}
	e.feed.Emit(e.message.Header.Level, p)
}

func (f *messageFields) setNumbers(p *dec.Packet, m *Message) {
	p.Set(f.start, uint64(m.First.Time))
	p.Set(f.end, uint64(m.Last.Time))
	p.Set(f.firstFrame, uint64(m.First.Number))
	p.Set(f.lastFrame, uint64(m.Last.Number))
	p.Set(f.op, uint64(m.Op))
	p.Set(f.status, uint64(m.status))
	p.Set(f.packets, uint64(m.packets))
	p.Set(f.retransmits, uint64(m.retransmits))
	p.SetBool(f.complete, m.Complete)
	p.Set(f.length, uint64(m.Length))
	if !m.LengthKnown {
		p.SetUnknown(f.length)
	}
	if m.answered && !m.untimed {
		p.Set(f.latency, m.latency())
	} else if m.untimed || m.status == statusUnanswered {
		p.SetUnknown(f.latency)
	}
	var extra *dec.Field
	switch m.lastOpcode & 0x1f {
	case 0x03, 0x05, 0x09, 0x0b:
		extra = f.immediate
	case 0x16, 0x17:
		extra = f.invalidate
	}
	if extra != nil {
		p.Set(extra, uint64(m.extra))
		if m.extraCut {
			p.SetUnknown(extra)
		}
	}
	if m.Op.atomic() {
		p.Set(f.original, m.result)
		if !m.answered || m.resultCut || m.status != statusOK {
			p.SetUnknown(f.original)
		}
	}
}

// addBytes gives the event its frames, the headers of the first, and the data.
func (e *emitter) addBytes(m *Message) {
	p := e.event
	p.Frames = append(p.Frames[:0], m.Frames...)
	slices.Sort(p.Frames)
	p.Frames = slices.Compact(p.Frames)
	frame := m.First.Part()
	frame.Rank = 1
	parts := append(make([]dec.Part, 0, 2), frame)
	if !m.Op.atomic() && m.Op != Flush {
		length := max(m.Length, len(m.Data))
		if !m.LengthKnown {
			length = max(length, len(m.Data)+1)
		}
		p.SetBytes(e.msg.data, m.Data, length)
		// Nothing can be laid over a message whose size or start is not known.
		if m.LengthKnown && (m.Complete || len(m.Data) > 0) {
			parts = append(parts, dec.Part{Root: e.msg.data, Data: m.Data, Length: length})
		}
	}
	e.feed.Decoder.Compose(p, parts...)
}
