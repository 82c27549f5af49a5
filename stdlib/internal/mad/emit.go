package mad

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// emitter turns transactions of packets into events.
type emitter struct {
	feed   *event.Feed
	header *dec.Header
	event  *dec.Packet
	parts  []dec.Part
	text   []byte

	start, end, firstFrame, lastFrame, requestFrame, responseFrame           *dec.Field
	answered, noResponse, noRequest, retries, latency, waited, status, doubt *dec.Field
	data, requestData, records, segments, resent, missing, complete          *dec.Field
	abortFrame, abortStatus, declaredLength, carriedLength                   *dec.Field
	overrun, overrunFrame, overrunSegment, overrunWindow                     *dec.Field
	overackFrame, overackSegment, overackLimit                               *dec.Field
	nearFrame, nearTID                                                       *dec.Field
	late, route, responder, stalled, unflaggedFrame                          *dec.Field
}

func newEmitter(feed *event.Feed, finder *fields.Finder) *emitter {
	f := func(name string) *dec.Field { return finder.Field("txn", name) }
	return &emitter{
		feed: feed, header: feed.Program.Header("txn"), event: feed.Decoder.NewPacket(),

		start: f("start"), end: f("end"), firstFrame: f("first_frame"), lastFrame: f("last_frame"),
		requestFrame: f("request_frame"), responseFrame: f("response_frame"),
		answered: f("answered"), noResponse: f("no_response"), noRequest: f("no_request"), retries: f("retries"),
		latency: f("latency"), waited: f("waited"), status: f("status"), doubt: f("doubt"),
		data: f("data"), requestData: f("request_data"), records: f("records"),
		segments: f("segments"), resent: f("resent"), missing: f("missing"), complete: f("complete"),
		abortFrame: f("abort_frame"), abortStatus: f("abort_status"),
		declaredLength: f("declared_length"), carriedLength: f("carried_length"),
		overrun: f("overrun"), overrunFrame: f("overrun_frame"), overrunSegment: f("overrun_segment"), overrunWindow: f("overrun_window"),
		overackFrame: f("overack_frame"), overackSegment: f("overack_segment"), overackLimit: f("overack_limit"),
		nearFrame: f("near_frame"), nearTID: f("near_tid"),
		late: f("late"), route: f("route"), responder: f("responder"), stalled: f("stalled"), unflaggedFrame: f("unflagged_frame"),
	}
}

func (e *emitter) emit(t *Txn) {
	p := e.event
	e.feed.Decoder.Clear(p)
	p.Supply(e.header)
	p.Frame, p.Frames = t.Last, t.Frames
	if t.Request.Seen {
		e.feed.Orient(p, t.Request.kept.channel)
	}
	e.setOutcome(t)
	e.setRoute(t)
	e.setOverack(t.Overack())
	if t.Request.Transfer.Begun() || t.Response.Transfer.Begun() {
		e.setTransfers(t)
	}
	e.parts = e.parts[:0]
	e.addSide(&t.Request, dec.Request, e.requestData, 0)
	e.addSide(&t.Response, dec.Response, e.data, 2)
	e.feed.Decoder.Compose(p, e.parts...)
	e.feed.Emit(e.header.Level, p)
}

// addSide adds a side's first frame, and its reassembled data, which outranks the frame.
func (e *emitter) addSide(s *Side, side dec.Side, field *dec.Field, rank int) {
	if !s.Seen {
		return
	}
	e.parts = append(e.parts, dec.Part{LinkType: s.kept.linkType, Data: s.kept.raw, Length: s.kept.length, Side: side, Rank: rank + 1})
	if s.Transfer.Begun() {
		length, _ := s.Transfer.Length()
		data := s.Transfer.Data[:min(length, len(s.Transfer.Data))]
		e.event.SetBytes(field, data, length)
		// What attaches to txn.data serves both sides.
		e.parts = append(e.parts, dec.Part{Root: e.data, Data: data, Length: length, Side: side, Rank: rank})
	}
}

func (e *emitter) setRoute(t *Txn) {
	route, responder := t.appendRoute(e.text[:0])
	e.text = route
	e.event.SetBytes(e.route, route, len(route))
	e.event.SetBytes(e.responder, route[responder:], len(route)-responder)
}

func (e *emitter) setOverack(o Overack) {
	if o.Frame != 0 {
		e.event.Set(e.overackFrame, uint64(o.Frame))
		e.event.Set(e.overackSegment, uint64(o.Segment))
		e.event.Set(e.overackLimit, uint64(o.Limit))
	}
}

func (e *emitter) setOutcome(t *Txn) {
	p, request, response := e.event, &t.Request, &t.Response
	p.Set(e.start, uint64(t.Start))
	p.Set(e.end, uint64(t.Last.Time))
	p.Set(e.firstFrame, uint64(t.FirstFrame))
	p.Set(e.lastFrame, uint64(t.Last.Number))
	p.Set(e.doubt, uint64(t.Doubt))
	p.SetBool(e.noRequest, !request.Seen)
	p.SetBool(e.noResponse, !response.Seen)
	p.SetBool(e.late, t.Late && !request.Seen)
	p.SetBool(e.answered, response.Seen)
	if !response.Seen && !t.GaveUp {
		p.SetUnknown(e.answered)
	}
	if request.Seen {
		p.Set(e.requestFrame, uint64(request.FirstFrame))
		p.Set(e.retries, uint64(t.Retries))
		p.Set(e.waited, uint64(t.Waited))
	}
	if !request.Seen && t.NearFrame != 0 {
		p.Set(e.nearFrame, uint64(t.NearFrame))
		p.Set(e.nearTID, t.NearTID)
	}
	if t.AbortFrame != 0 {
		p.Set(e.abortFrame, uint64(t.AbortFrame))
		p.Set(e.abortStatus, uint64(t.AbortStatus))
	}
	if !response.Seen {
		return
	}
	p.Set(e.responseFrame, uint64(response.FirstFrame))
	p.Set(e.status, uint64(response.Status))
	p.Set(e.latency, uint64(max(0, response.Time-request.Time)))
	if !request.Seen {
		p.SetUnknown(e.latency)
	}
	if response.Class == classSA {
		count, known := t.Records()
		p.Set(e.records, uint64(count))
		if !known {
			p.SetUnknown(e.records)
		}
	}
}

func (e *emitter) setTransfers(t *Txn) {
	p, complete, mismatch := e.event, true, false
	var segments, resent, missing uint64
	for _, x := range [...]*Transfer{t.Request.Transfer, t.Response.Transfer} {
		if !x.Begun() {
			continue
		}
		segments, resent, missing = segments+uint64(x.Segments), resent+uint64(x.Resent), missing+x.Missing()
		complete = complete && x.Complete()
		if frame := x.UnflaggedFrame(); frame != 0 {
			p.Set(e.unflaggedFrame, uint64(frame))
			p.Set(e.declaredLength, uint64(x.Declared))
		}
		// With two transfers, the lengths are the response's unless the request's disagree.
		if carried, known := x.Carried(); known && !mismatch {
			p.Set(e.declaredLength, uint64(x.Declared))
			p.Set(e.carriedLength, carried)
			mismatch = x.Declared != 0 && carried != uint64(x.Declared)
		}
	}
	p.Set(e.segments, segments)
	p.Set(e.resent, resent)
	p.Set(e.missing, missing)
	p.SetBool(e.complete, complete)
	p.SetBool(e.stalled, t.Stalled)
	o := t.Overrun()
	p.SetBool(e.overrun, o.Frame != 0)
	if o.Frame != 0 {
		p.Set(e.overrunFrame, uint64(o.Frame))
		p.Set(e.overrunSegment, uint64(o.Segment))
		p.Set(e.overrunWindow, uint64(o.Window))
	}
	if !o.Certain && (o.Frame != 0 || !t.Request.Seen) {
		p.SetUnknown(e.overrun)
	}
}
