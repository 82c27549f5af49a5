package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// emitter turns messages and episodes into events.
type emitter struct {
	*tracking
	message, episode writer
	msg              messageFields
	event            *dec.Packet
}

var (
	spanFields    = []string{"start", "end", "first_frame", "last_frame"}
	episodeFields = []string{
		"kind", "connection", "psn", "count", "request_frame", "opcode", "va", "r_key", "dma_length", "damaged_frame", "late_frame",
		"unsent", "nak_frame", "nak_psn", "syndrome", "naks", "rnr_naks", "resend_frame", "resend_psn", "waited", "rounds", "longest_wait", "resent",
		"skipped", "reads_open", "missing_psn", "acked_before", "recovered_frame", "recovery", "continued", "silence", "two_way", "lossy",
		"both_ways", "expected_psn", "request_psn", "length", "largest_acked", "peer_mtu", "requests", "slowest", "suspect", "lone_version",
		"tries", "acked_frame", "answered_frame", "awaiting", "rnr_wait", "rnr_retry_count", "requester", "responder",
	}
)

func newEmitter(t *tracking) *emitter {
	e := &emitter{tracking: t, event: t.feed.Decoder.NewPacket(), msg: findMessageFields(t.finder)}
	for _, name := range slices.Concat(spanFields, episodeFields) {
		t.finder.Field("episode", name)
	}
	e.message, e.episode = writer{e.event, t.feed.Program.Header("msg")}, writer{e.event, t.feed.Program.Header("episode")}
	return e
}

func (e *emitter) begin(l writer, first moment, last *dec.Frame, frames []int) {
	p := e.event
	e.feed.Decoder.Clear(p)
	p.Supply(l.header)
	p.Frames = append(p.Frames[:0], frames...)
	slices.Sort(p.Frames)
	p.Frame, p.Frames = *last, slices.Compact(p.Frames)
	l.set("start", first.time)
	l.set("end", last.Time)
	l.setCount("first_frame", first.frame)
	l.setCount("last_frame", last.Number)
}

// unassignedHeard reports whether anything could listen to a message that has no protocol and begins with a
// packet of this one's shape. Conditions see the shape, so it asks with and without a connection and cut data.
func (e *emitter) unassignedHeard(first *dec.Packet) bool {
	const someLength = 4096
	frame := dec.Part{LinkType: first.Frame.LinkType, Data: first.Data, Length: first.Frame.Length, Rank: 1}
	body := dec.Part{Root: e.message.header.ByName["data"], Length: someLength}
	e.blank(e.message.header, e.facts.conn)
	if e.feed.Decoder.Compose(e.event, body); dec.Describe(e.event.Shape) != "" {
		return true
	}
	for _, headers := range [][]*dec.Header{{e.message.header, e.facts.conn}, {e.message.header}} {
		// An attachment may choose by a value that only later packets have, such as their queue pair.
		e.blank(headers...)
		e.feed.Decoder.Compose(e.event, dec.Part{LinkType: frame.LinkType, Length: frame.Length, Rank: 1}, body)
		if slices.ContainsFunc(e.feed.Program.Headers(), e.awaitedInData) {
			return true
		}
		for _, parts := range [][]dec.Part{{frame}, {frame, body}} {
			e.blank(headers...)
			if e.feed.Decoder.Compose(e.event, parts...); e.feed.Heard(e.message.header.Level, e.event.Shape) {
				return true
			}
		}
	}
	return false
}

// awaitedInData reports whether a header is read by someone, and may lie in the data of the event.
func (e *emitter) awaitedInData(h *dec.Header) bool {
	return e.message.header.Reach.Has(h) && e.feed.Wants(h) && e.event.Shape.Undecided.Has(h)
}

// blank makes the event one with these headers, of which nothing is known but that there is no protocol.
func (e *emitter) blank(headers ...*dec.Header) {
	p := e.event
	e.feed.Decoder.Clear(p)
	for _, h := range headers {
		p.Supply(h)
		for _, f := range h.Fields {
			if !f.Computed() {
				p.SetUnknown(f)
			}
		}
		if h == e.facts.conn {
			p.Set(h.Fields[connProtocol], 0)
		}
	}
}

func (e *emitter) emitEpisode(x *episode) {
	l, f := e.episode, x.flow
	e.begin(l, x.first, &x.last, x.frames)
	f.conn.supply(e.event, f, x.stray)
	l.setText("connection", f.describe(x.stray))
	l.set("kind", int64(x.kind))
	l.set("psn", x.psn&psnMask)
	l.set("count", max(x.count, 1))
	l.setFrame("damaged_frame", x.damagedFrame)
	l.setFrame("late_frame", x.late.frame)
	l.setBool("unsent", x.unsent)
	l.setBool("continued", x.continued)
	l.setBool("two_way", x.twoWay)
	l.set("silence", x.silence)
	l.setBool("lossy", e.lossy && !e.Lossless || admitsLoss(e.feed))
	l.setCount("naks", x.naks)
	l.setCount("rnr_naks", x.rnrNAKs)
	l.setCount("rounds", x.rounds)
	l.setCount("resent", x.resent)
	if r := &x.request; r.frame != 0 {
		l.setCount("request_frame", r.frame)
		l.set("opcode", int64(r.opcode))
		l.set("request_psn", r.psn&psnMask)
		l.setIf(r.length >= 0, "length", int64(r.length))
		if r.flags&cutShort == 0 && r.role().op != Send && (r.role().starts || r.va != 0) {
			l.set("va", int64(r.va))
			l.set("r_key", int64(r.rKey))
			l.set("dma_length", int64(r.size))
		}
	}
	if x.nak.frame != 0 {
		l.setCount("nak_frame", x.nak.frame)
		l.set("nak_psn", int64(x.nakPSN))
		l.set("syndrome", int64(x.syndrome))
	}
	if x.rounds > 0 || x.kind == unanswered || x.kind == restart {
		l.set("waited", x.waited)
	}
	if x.rounds > 0 {
		l.setCount("resend_frame", x.resend.frame)
		l.set("resend_psn", x.resendPSN&psnMask)
		l.set("longest_wait", x.longestWait)
		l.set("skipped", x.skipped)
		l.setBool("reads_open", x.readsOpen)
	}
	if x.brokeOff {
		l.set("missing_psn", x.nextPSN&psnMask)
	}
	if x.rounds+x.naks > 0 {
		l.setBool("acked_before", x.ackedBefore)
	}
	if x.recovered.frame != 0 {
		l.setCount("recovered_frame", x.recovered.frame)
		l.set("recovery", max(0, x.recovered.time-x.first.time))
	}
	e.setOutcome(x)
	e.setCircumstances(x)
	e.feed.Decoder.Compose(e.event)
	e.feed.Emit(l.header.Level, e.event)
}

// setOutcome writes how far the requester got.
func (e *emitter) setOutcome(x *episode) {
	l := e.episode
	l.setCount("tries", x.tries)
	l.setBool("awaiting", x.awaiting)
	l.setFrame("acked_frame", x.ackedIn)
	l.setFrame("answered_frame", cmp.Or(x.answered.frame, x.recovered.frame))
	if x.unsent || x.kind == restart {
		l.set("expected_psn", x.nextPSN&psnMask)
	}
	if x.requests > 0 {
		l.setCount("requests", x.requests)
	}
	if x.rnrNAKs > 0 {
		l.set("rnr_wait", rnrWait(x.rnrSyndrome))
	}
}

// setCircumstances writes what else the capture shows that may explain an episode.
func (e *emitter) setCircumstances(x *episode) {
	l, f := e.episode, x.flow
	requester, responder := f.key.src, f.key.dst
	if x.stray {
		requester, responder = responder, requester
	}
	l.setText("requester", requester.String())
	l.setText("responder", responder.String())
	l.setBool("both_ways", !e.OneWay && (e.Exact || e.directions.along(f.key.reversed()) != nil))
	if x.suspect != "" {
		l.setText("suspect", x.suspect)
	}
	if x.stray {
		return
	}
	if f.heard {
		l.set("largest_acked", int64(f.largestAcked))
		l.set("slowest", f.slowest)
	}
	if f.peer != nil && f.peer.mtu != 0 {
		l.set("peer_mtu", int64(f.peer.mtu))
	}
	if cm := f.conn.handshake; cm != nil {
		l.set("rnr_retry_count", int64(cm.sides[1-f.direction].rnrRetries))
	}
	if f.version != 0 && e.answeredVersions == 1<<(3-f.version) {
		l.set("lone_version", int64(f.version))
	}
}

// describe names the requester and the responder: of the flow's requests, or of its responses.
func (f *flow) describe(responses bool) string {
	src, dst := f.key.src.String(), fmt.Sprintf("%s QP %#x", f.key.dst, f.key.qp)
	if f.peer != nil {
		src += fmt.Sprintf(" QP %#x", f.peer.key.qp)
	}
	if responses {
		src, dst = dst, src
	}
	return src + " > " + dst
}
