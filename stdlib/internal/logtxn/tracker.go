// Package logtxn supplies the txn level from the entries of an ibdiagnet debug log.
package logtxn

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
	"github.com/ibscript/ibscript/stdlib/internal/pairing"
)

// declaration names the transaction that says how to pair.
const declaration = "ibdiagnet"

// Tracker supplies txn from log, as "transaction ibdiagnet" declares.
func Tracker() event.Tracker {
	return event.Tracker{
		Supplies: []string{"txn"}, Reads: []string{"log"}, AlsoReads: pairing.Reads(declaration),
		Start: func(feed *event.Feed) (event.Tracking, error) {
			return start(feed, pairing.Find(feed.Program, declaration))
		},
	}
}

type tracker struct {
	*matcher
	declared pairing.Declaration
	finder   fields.Finder
	header   *dec.Header
	event    *dec.Packet
	parts    []dec.Part

	start, end, firstFrame, lastFrame, requestFrame, responseFrame           *dec.Field
	answered, noResponse, noRequest, retries, latency, waited, status, doubt *dec.Field
}

func start(feed *event.Feed, declared pairing.Declaration) (event.Tracking, error) {
	t := &tracker{finder: fields.Finder{Program: feed.Program, For: "transactions"}, header: feed.Program.Header("txn"), event: feed.Decoder.NewPacket()}
	t.matcher, t.declared = newMatcher(feed, t.emit), declared
	f := func(name string) *dec.Field { return t.finder.Field("txn", name) }
	t.start, t.end, t.firstFrame, t.lastFrame = f("start"), f("end"), f("first_frame"), f("last_frame")
	t.requestFrame, t.responseFrame, t.retries = f("request_frame"), f("response_frame"), f("retries")
	t.answered, t.noResponse, t.noRequest = f("answered"), f("no_response"), f("no_request")
	t.latency, t.waited, t.status, t.doubt = f("latency"), f("waited"), f("status"), f("doubt")
	for _, name := range []string{"pid", "status"} {
		t.finder.Field("log", name)
	}
	return t, t.finder.Err
}

func (t *tracker) Bind(shape *dec.Shape) func(*dec.Packet) {
	log := dec.Find(shape, t.feed.Program.Header("log"), 0)
	if log.Present() != dec.True {
		return nil
	}
	reader := func(name string) *dec.Reader { return log.Reader(t.finder.Field("log", name)) }
	declared, pid, status := t.declared.Bind(shape), reader("pid"), reader("status")
	return func(p *dec.Packet) {
		e := entry{role: declared.Role(p), pid: fields.Number(pid, p), packet: p}
		state := dec.Known
		switch e.role {
		case pairing.Request, pairing.Response:
			e.key, state = declared.Key(p)
			e.timeout = declared.Timeout(p)
		case pairing.Part:
			e.status, state = status.Num(p)
		default:
		}
		// A stored entry may have been cut before its number.
		if state == dec.Known {
			t.add(e)
		}
	}
}

func (t *tracker) emit(x *txn) {
	p := t.event
	t.feed.Decoder.Clear(p)
	p.Supply(t.header)
	p.Frame, p.Frames, t.parts = x.last, x.frames, t.parts[:0]
	p.Set(t.start, uint64(x.start))
	p.Set(t.end, uint64(x.last.Time))
	p.Set(t.firstFrame, uint64(x.frames[0]))
	p.Set(t.lastFrame, uint64(x.last.Number))
	p.Set(t.doubt, uint64(x.doubt))
	p.SetBool(t.noRequest, !x.request.seen())
	if x.request.seen() {
		p.Set(t.requestFrame, uint64(x.request.frame.Number))
		p.Set(t.retries, uint64(x.Retries))
		p.Set(t.waited, uint64(x.waited))
		t.parts = append(t.parts, x.request.part(dec.Request, 0))
	}
	t.setOutcome(x)
	t.feed.Decoder.Compose(p, t.parts...)
	t.feed.Emit(t.header.Level, p)
}

func (t *tracker) setOutcome(x *txn) {
	p, answered := t.event, x.response.seen() && !x.timedOut()
	p.SetBool(t.noResponse, !answered)
	p.SetBool(t.answered, answered)
	if !x.response.seen() && (!x.abandoned || x.doubt != mad.NoDoubt) {
		p.SetUnknown(t.answered)
	}
	if !x.response.seen() {
		return
	}
	t.parts = append(t.parts, x.response.part(dec.Response, 1))
	p.Set(t.status, x.status)
	if !x.hasStatus {
		p.SetUnknown(t.status)
	}
	if !answered {
		return
	}
	p.Set(t.responseFrame, uint64(x.response.frame.Number))
	p.Set(t.latency, uint64(max(0, x.response.frame.Time-x.start)))
	if !x.request.seen() {
		p.SetUnknown(t.latency)
	}
}
