package srp

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// emitter turns tasks into events.
type emitter struct {
	feed    *event.Feed
	io, msg *dec.Header
	event   *dec.Packet
	parts   []dec.Part

	start, end, firstFrame, lastFrame, kind, requestFrame, responseFrame *dec.Field
	answered, noResponse, latency, waited, status, abortFrame, doubt     *dec.Field
	bytes, bytesIn, bytesOut, transfers, dataIn, dataOut                 *dec.Field
	credit, creditAfter, outstanding, reusedFrame, overrunFrame          *dec.Field
	overtakenFrame, disconnected                                         *dec.Field
	op, length, complete, data                                           *dec.Field
}

func newEmitter(feed *event.Feed) (*emitter, error) {
	io, msg := feed.Program.Header("io"), feed.Program.Header("msg")
	finder := fields.Finder{Program: feed.Program, For: "SRP I/Os"}
	f := func(name string) *dec.Field { return finder.Field("io", name) }
	e := &emitter{
		feed: feed, io: io, msg: msg, event: feed.Decoder.NewPacket(),

		start: f("start"), end: f("end"), firstFrame: f("first_frame"), lastFrame: f("last_frame"), kind: f("kind"),
		requestFrame: f("request_frame"), responseFrame: f("response_frame"), answered: f("answered"), noResponse: f("no_response"),
		latency: f("latency"), waited: f("waited"), status: f("status"), abortFrame: f("abort_frame"), doubt: f("doubt"),
		bytes: f("bytes"), bytesIn: f("bytes_in"), bytesOut: f("bytes_out"), transfers: f("transfers"),
		dataIn: f("data_in"), dataOut: f("data_out"), credit: f("credit"), creditAfter: f("credit_after"),
		outstanding: f("outstanding"), reusedFrame: f("reused_frame"), overrunFrame: f("overrun_frame"),
		overtakenFrame: f("overtaken_frame"), disconnected: f("disconnected"),
		op: finder.Field("msg", "op"), length: finder.Field("msg", "length"), complete: finder.Field("msg", "complete"), data: finder.Field("msg", "data"),
	}
	return e, finder.Err
}

func (e *emitter) emit(c *channel, t *task) {
	p, m := e.event, t.first
	e.feed.Decoder.Clear(p)
	slices.Sort(t.frames)
	p.Frame, p.Frames = t.last, slices.Compact(t.frames)
	c.conn.Supply(p, m.Direction)
	p.Supply(e.msg)
	p.Set(e.op, uint64(m.Op))
	p.Set(e.length, uint64(m.Length))
	p.SetBool(e.complete, m.Complete)
	p.SetBytes(e.data, m.Data, m.Length)

	p.Supply(e.io)
	p.Set(e.kind, uint64(t.kind))
	p.Set(e.doubt, uint64(t.doubt))
	p.Set(e.start, uint64(m.First.Time))
	p.Set(e.end, uint64(t.last.Time))
	p.Set(e.firstFrame, uint64(t.frames[0]))
	p.Set(e.lastFrame, uint64(t.last.Number))
	p.Set(e.outstanding, uint64(t.outstanding))
	p.SetBool(e.noResponse, t.request != nil && t.response == nil)
	e.setFrame(e.overrunFrame, t.overrunFrame)

	e.parts = e.parts[:0]
	if t.kind != strayResponse {
		e.addMessage(m, dec.Request, 0)
	}
	if t.response != nil {
		e.addMessage(t.response, dec.Response, 1)
		e.setResponse(c, t)
	}
	if t.request != nil {
		e.setRequest(c, t)
		e.setData(t)
	}
	e.feed.Decoder.Compose(p, e.parts...)
	e.feed.Emit(e.io.Level, p)
}

func (e *emitter) addMessage(m *transport.Message, side dec.Side, rank int) {
	frame := m.First.Part()
	frame.Side, frame.Rank = side, rank
	e.parts = append(e.parts, frame)
	if m.Op == transport.Send {
		e.parts = append(e.parts, dec.Part{Root: e.data, Data: m.Data, Length: m.Length, Side: side, Rank: rank})
	}
}

func (e *emitter) setFrame(f *dec.Field, number int) {
	if number != 0 {
		e.event.Set(f, uint64(number))
	}
}

func (e *emitter) setIf(known bool, f *dec.Field, value uint64) {
	e.event.Set(f, value)
	if !known {
		e.event.SetUnknown(f)
	}
}

func (e *emitter) setResponse(c *channel, t *task) {
	e.setFrame(e.responseFrame, t.response.First.Number)
	e.setIf(c.creditKnown(), e.creditAfter, uint64(t.creditAfter))
	if status, known := unit(t.response.Data).status(); t.kind != management {
		e.setIf(known, e.status, status)
	}
}

func (e *emitter) setRequest(c *channel, t *task) {
	sent, until := t.request.First.Time, e.feed.Now()
	e.setFrame(e.requestFrame, t.request.First.Number)
	e.setFrame(e.reusedFrame, t.reusedFrame)
	e.setFrame(e.overtakenFrame, t.overtakenFrame)
	e.event.SetBool(e.disconnected, c.conn.Closing())
	e.setIf(c.creditKnown() && c.twoWay() && (t.credit > 0 || c.confirmed(t)), e.credit, uint64(t.credit))
	if t.abort != nil {
		e.setFrame(e.abortFrame, t.abort.Number)
		until = t.abort.Time
	}
	if t.response != nil {
		until = t.response.First.Time
		e.event.Set(e.latency, uint64(max(0, until-sent)))
	}
	e.event.Set(e.waited, uint64(max(0, until-sent)))
	e.event.SetBool(e.answered, t.response != nil)
	if t.response == nil && (!t.ended || t.doubt != noDoubt) {
		e.event.SetUnknown(e.answered)
	}
}

func (e *emitter) setData(t *task) {
	in, out := t.in.bytesMoved(), t.out.bytesMoved()
	e.setIf(!t.in.cut && !t.out.cut, e.bytes, in+out)
	e.setIf(!t.in.cut && !t.sharesTag, e.bytesIn, in)
	e.setIf(!t.out.cut && !t.sharesTag, e.bytesOut, out)
	e.event.Set(e.transfers, uint64(t.transfers))
	var unusedOut, unusedIn uint64
	if t.response != nil {
		unusedOut, unusedIn = unit(t.response.Data).underflows()
	}
	e.addData(e.dataOut, &t.out, unusedOut, dec.Request)
	e.addData(e.dataIn, &t.in, unusedIn, dec.Response)
}

func (e *emitter) addData(f *dec.Field, b *buffer, unused uint64, side dec.Side) {
	if length := min(b.extent(), b.length-min(unused, b.length)); length > 0 {
		data := b.data(min(length, maxData))
		e.event.SetBytes(f, data, int(length))
		e.parts = append(e.parts, dec.Part{Root: f, Data: data, Length: int(length), Side: side, Rank: 2})
	}
}
