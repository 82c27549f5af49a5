package declared

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// carrierFields are those of the message and the connection that carry a transaction.
type carrierFields struct{ op, length, complete, data, protocol *dec.Field }

func findCarrierFields(finder *fields.Finder) *carrierFields {
	msg := func(name string) *dec.Field { return finder.Field("msg", name) }
	return &carrierFields{msg("op"), msg("length"), msg("complete"), msg("data"), finder.Field("conn", "protocol")}
}

// supply gives an event the connection and the basic fields of a message.
func (f *carrierFields) supply(p *dec.Packet, m *transport.Message) {
	m.Conn.Supply(p, m.Direction)
	p.Supply(f.op.Header)
	p.Set(f.op, uint64(m.Op))
	p.Set(f.length, uint64(m.Length))
	p.SetBool(f.complete, m.Complete)
	p.SetBytes(f.data, m.Data, m.Length)
}

// protocol is one declaration at work.
type protocol struct {
	*dec.Transaction
	feed     *event.Feed
	carrier  *carrierFields
	memories []*dec.Header
	declares slotSet
	wanted   bool
	emitter  emitter
	// resets counts the management requests that may end commands on any of its channels.
	resets int

	ofMessage, ofHandshake, ofEvent program
	ofTable                         [2]program // by the buffer that it describes
	marks                           fieldMarks

	// Messages are read with a decoder that goes only as deep as the clauses. It is made when first needed.
	decoder   *dec.Decoder
	scratch   *dec.Packet
	withFrame bool // reading a message takes the headers of its first frame
}

func newProtocol(feed *event.Feed, t *dec.Transaction, carrier *carrierFields) (*protocol, error) {
	p := &protocol{Transaction: t, feed: feed, carrier: carrier, memories: memoriesOf(t)}
	p.wanted = feed.Wants(t.Header) || slices.ContainsFunc(p.memories, feed.Wants)
	for _, line := range t.Clauses {
		c, to := interpret(line), &p.ofMessage
		switch {
		case strings.HasPrefix(line.Name, "indirect"):
			to = &p.ofTable[c.buffer]
		case line.Stage == dec.OnHandshake:
			to = &p.ofHandshake
		case line.Stage == dec.OnEvent:
			to = &p.ofEvent
		}
		to.clauses = append(to.clauses, c)
		if c.action == takeFirst || c.action == takeSum {
			p.declares.add(c.slot)
		}
	}
	return p, p.emitter.bindFields(t.Header)
}

// clear returns the scratch packet, empty.
func (p *protocol) clear() *dec.Packet {
	if p.decoder == nil {
		needs := p.needs(&p.ofMessage)
		p.withFrame = slices.ContainsFunc(p.feed.Program.Headers(), func(h *dec.Header) bool {
			return needs.Has(h) && !h.Extern && h.Level.Index == 0
		})
		needs.AddAll(p.needs(&p.ofHandshake, &p.ofTable[dataIn], &p.ofTable[dataOut]))
		p.decoder = p.feed.Program.NewDecoderFor(p.feed.Provenance.Traits(), needs)
		p.scratch = p.decoder.NewPacket()
	}
	p.decoder.Clear(p.scratch)
	return p.scratch
}

func (p *protocol) needs(programs ...*program) dec.HeaderSet {
	var named dec.HeaderSet
	named.Add(p.carrier.op.Header)
	for _, g := range programs {
		for _, c := range g.clauses {
			named.AddAll(c.Headers)
		}
	}
	return p.feed.Program.Needs(p.Header.Level, named)
}

// readMessage reads a Send as one of this protocol, whatever its connection has. With no memory, nothing is remembered.
func (p *protocol) readMessage(r *reading, m *transport.Message, memory *transport.Memory) {
	packet := p.clear()
	packet.Frame = m.First.Frame
	p.carrier.supply(packet, m)
	packet.Set(p.carrier.protocol, uint64(p.Protocol))
	for _, h := range p.memories {
		if !packet.Has(h) {
			transport.SupplyUnknown(packet, h)
		}
	}
	parts := [...]dec.Part{m.First.Part(), {Root: p.carrier.data, Data: m.Data, Length: m.Length}}
	if p.withFrame {
		p.decoder.Compose(packet, parts[:]...)
	} else {
		p.decoder.Compose(packet, parts[1:]...)
	}
	r.reset(m)
	p.run(&p.ofMessage, r, packet, memory)
}

func (p *protocol) readHandshake(r *reading, conn *transport.Conn, request, reply *fields.Frame, memory *transport.Memory) {
	packet := p.clear()
	conn.Supply(packet, 0)
	p.decoder.Compose(packet, request.Part(), reply.Part())
	r.reset(nil)
	p.run(&p.ofHandshake, r, packet, memory)
}

// readTable reads the descriptors of a buffer from the bytes of its table.
func (p *protocol) readTable(r *reading, conn *transport.Conn, of bufferID, data []byte) {
	r.reset(nil)
	field := p.emitter.table
	if field == nil {
		return
	}
	packet := p.clear()
	conn.Supply(packet, 0)
	packet.Supply(p.Header)
	packet.SetBytes(field, data, len(data))
	p.decoder.Compose(packet, dec.Part{Root: field, Data: data, Length: len(data)})
	p.run(&p.ofTable[of], r, packet, nil)
}

func (p *protocol) run(g *program, r *reading, packet *dec.Packet, memory *transport.Memory) {
	clauses := g.on(packet.Shape)
	p.marks.reset(len(clauses) + 1)
	for i := range clauses {
		b := &clauses[i]
		if b.action == set && p.marks[b.ordinal] {
			continue // an earlier line gave the field its value
		}
		holds := b.holds(packet)
		if holds == dec.False {
			continue
		}
		switch b.action {
		case takeFirst:
			r.takeFirst(b, packet, holds)
		case takeSum:
			r.takeSum(b, packet, holds)
		case listPieces:
			r.listPieces(b, packet, holds)
		case noteImmediate:
			r.noteImmediate(b, packet, holds)
		case remember:
			p.remember(b, packet, holds, memory)
		case set:
			p.marks[b.ordinal] = p.emitter.set(b, packet, holds)
		}
	}
}

func (p *protocol) remember(b *bound, packet *dec.Packet, holds dec.Truth, memory *transport.Memory) {
	value, state := b.number(0, packet, holds)
	if state != dec.Known || memory == nil || p.marks[b.ordinal] {
		return
	}
	p.marks[b.ordinal], value = true, fit(b.Field, value)
	memory.Set(b.Field, value)
	packet.Set(b.Field, value)
}

// fit makes a number one that a field can hold.
func fit(f *dec.Field, value uint64) uint64 {
	unused := 64 - f.Type.Bits
	switch {
	case f.Type.Bits == 1:
		return min(value, 1)
	case f.Type.Signed:
		return uint64(int64(value<<unused) >> unused)
	}
	return value << unused >> unused
}
