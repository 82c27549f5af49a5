package declared

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// emitter turns the tasks of one protocol into events.
type emitter struct {
	outputs
	parts []dec.Part
}

// The ranks of an event's parts. Where several have a field, the lowest wins.
const (
	requestRank = iota
	responseRank
	dataRank
)

func (e *emitter) emit(c *channel, t *task) {
	if e.event == nil {
		e.event = c.feed.Decoder.NewPacket()
	}
	p, protocol := e.event, c.protocol
	c.feed.Decoder.Clear(p)
	slices.Sort(t.frames)
	p.Frame, p.Frames = t.last, slices.Compact(t.frames)
	c.feed.Orient(p, t.first.First.Channel)
	protocol.carrier.supply(p, t.first)
	p.Supply(protocol.Header)
	e.putCommon(c, t)
	if t.response != nil {
		e.putResponse(c, t)
	}
	if t.request != nil {
		e.putRequest(c, t)
		e.putSizes(c, t)
	}

	e.parts = e.parts[:0]
	if t.kind != strayResponse {
		e.addMessage(c, t.first, dec.Request, requestRank)
		e.addData(c, t, requestData, dec.Request, requestRank)
	}
	if t.response != nil {
		e.addMessage(c, t.response.Message, dec.Response, responseRank)
	}
	e.addData(c, t, responseData, dec.Response, responseRank)
	e.addData(c, t, dataOut, dec.Request, dataRank)
	e.addData(c, t, dataIn, dec.Response, dataRank)
	c.feed.Decoder.Compose(p, e.parts...)
	protocol.run(&protocol.ofEvent, nil, p, c.memory)
	c.feed.Emit(protocol.Header.Level, p)
}

func (e *emitter) putCommon(c *channel, t *task) {
	e.put(outProtocol, uint64(c.protocol.Protocol))
	e.put(outKind, uint64(t.kind))
	e.put(outDoubt, uint64(t.doubt))
	e.put(outStart, uint64(t.first.First.Time))
	e.put(outEnd, uint64(t.last.Time))
	e.put(outFirstFrame, uint64(t.frames[0]))
	e.put(outLastFrame, uint64(t.last.Number))
	e.put(outOutstanding, uint64(t.outstanding))
	e.put(outNoResponse, fields.Bit(t.request != nil && t.response == nil))
	if t.kind == strayRead || t.kind == strayWrite {
		e.put(outStray, uint64(t.stray))
		e.putFrame(outOverrunFrame, t.overrunFrame)
		e.putFrame(outCommandFrame, t.commandFrame)
	} else {
		e.put(outTag, t.tag)
	}
}

func (e *emitter) putResponse(c *channel, t *task) {
	e.putFrame(outResponseFrame, t.response.First.Number)
	if c.protocol.declares&runningCredit != 0 {
		e.putIf(t.creditAfterKnown && c.creditSound(), outCreditAfter, uint64(t.creditAfter))
	}
	key, invalidates, known := t.response.Invalidates()
	if !invalidates {
		return
	}
	e.putIf(known, outInvalidated, uint64(key))
	if t.request != nil {
		own := slices.Contains(t.keys, key)
		mayLack := slices.ContainsFunc(t.buffers[:], func(b buffer) bool { return b.partial })
		e.putIf(known && (own || !mayLack), outForeignKey, fields.Bit(!own))
	}
}

func (e *emitter) putRequest(c *channel, t *task) {
	r := t.request
	sent, until := r.First.Time, c.feed.Now()
	e.putFrame(outRequestFrame, r.First.Number)
	e.putFrame(outReusedFrame, t.reusedFrame)
	e.putFrame(outOvertakenFrame, t.overtakenFrame)
	e.put(outDepth, uint64(t.depth))
	e.putIf(r.known.has(endless) || !r.unknown.has(endless), outEndless, fields.Bit(r.known.has(endless)))
	e.put(outDisconnected, fields.Bit(c.conn.Closing()))
	if c.protocol.declares&anyCredit != 0 && !r.known.has(creditFree) {
		e.putIf(t.creditKnown && c.creditSound() && c.twoWay() && (t.credit > 0 || c.confirmed(t)), outCredit, uint64(t.credit))
	}
	if t.abort != nil {
		e.putFrame(outAbortFrame, t.abort.Number)
		until = t.abort.Time
	}
	if t.response != nil {
		until = t.response.First.Time
		latency := max(0, until-sent)
		host, fabric, target := t.timing.split(latency)
		e.put(outLatency, uint64(latency))
		e.put(outHostTime, uint64(host))
		e.put(outFabricTime, uint64(fabric))
		e.put(outTargetTime, uint64(target))
	}
	e.put(outWaited, uint64(max(0, until-sent)))
	e.putIf(t.response != nil || t.ended && t.doubt == noDoubt, outAnswered, fields.Bit(t.response != nil))
}

// sizes adds up the buffers of one direction.
type sizes struct {
	length, moved, claimed uint64
	cut, claimUnknown      bool
}

func (t *task) sizesOf(declares slotSet, ids ...bufferID) (s sizes) {
	for _, id := range ids {
		b := &t.buffers[id]
		s.length, s.moved, s.cut = s.length+b.length, s.moved+b.bytesMoved(), s.cut || b.cut
		if t.response != nil {
			claimed, known := t.response.claimed(id, b.length, declares)
			s.claimed, s.claimUnknown = s.claimed+claimed, s.claimUnknown || !known
		}
	}
	return s
}

func (e *emitter) putSizes(c *channel, t *task) {
	in, out := t.sizesOf(c.protocol.declares, dataIn, responseData), t.sizesOf(c.protocol.declares, dataOut, requestData)
	e.put(outTransfers, uint64(t.transfers))
	e.putIf(!in.cut && !out.cut, outBytes, in.moved+out.moved)
	e.putIf(!in.cut && !t.sharesTag, outBytesIn, in.moved)
	e.putIf(!out.cut && !t.sharesTag, outBytesOut, out.moved)
	e.putIf(!in.cut, outLengthIn, in.length)
	e.putIf(!out.cut, outLengthOut, out.length)
	if t.response != nil {
		e.putIf(!in.cut && !in.claimUnknown, outClaimedIn, in.claimed)
		e.putIf(!out.cut && !out.claimUnknown, outClaimedOut, out.claimed)
	}
}

func (e *emitter) addMessage(c *channel, m *transport.Message, side dec.Side, rank int) {
	frame := m.First.Part()
	frame.Side, frame.Rank = side, rank
	e.parts = append(e.parts, frame)
	if m.Op == transport.Send {
		msg := c.protocol.carrier
		e.parts = append(e.parts, dec.Part{Root: msg.data, Data: m.Data, Length: m.Length, LengthField: msg.length, Side: side, Rank: rank})
	}
}

func (e *emitter) addData(c *channel, t *task, id bufferID, side dec.Side, rank int) {
	b, f := &t.buffers[id], e.data[id]
	if f == nil || b.length == 0 {
		return
	}
	length := min(b.extent(), b.length)
	if t.response != nil {
		claimed, _ := t.response.claimed(id, b.length, c.protocol.declares)
		length = min(length, claimed)
		if id == responseData || id == requestData {
			// A message whose end the capture lacks is cut, and not malformed.
			length = min(claimed, b.length)
		}
	} else if id == requestData {
		length = b.length
	}
	if length > 0 {
		data := b.data(min(length, maxData))
		e.event.SetBytes(f, data, int(min(length, maxLength)))
		e.parts = append(e.parts, dec.Part{Root: f, Data: data, Length: int(min(length, maxLength)), Side: side, Rank: rank})
	}
}

// maxLength is the most bytes that a field of an event can declare.
const maxLength = 1<<31 - 1
