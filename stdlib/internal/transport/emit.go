package transport

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// emitter turns messages and episodes into events.
type emitter struct {
	*tracking
	message, episode fields.Writer
	msg              messageFields
	event            *dec.Packet
	// gauges take the latency of an ordinary message. If they suffice, it needs no event.
	gauges                     []*event.Gauge
	gaugesAsked, gaugesSuffice bool
}

var (
	spanFields    = []string{"start", "end", "first_frame", "last_frame"}
	episodeFields = []string{
		"kind", "connection", "psn", "count", "request_frame", "opcode", "va", "r_key", "dma_length", "damaged_frame", "late_frame",
		"unsent", "nak_frame", "nak_psn", "syndrome", "naks", "rnr_naks", "resend_frame", "resend_psn", "waited", "rounds", "longest_wait", "resent",
		"skipped", "reads_open", "missing_psn", "acked_before", "recovered_frame", "recovery", "continued", "silence", "two_way", "lossy",
		"both_ways", "expected_psn", "request_psn", "length", "largest_acked", "peer_mtu", "requests", "slowest", "suspect", "lone_version",
		"tries", "acked_frame", "answered_frame", "awaiting", "rnr_wait", "rnr_retry_count", "requester", "responder",
		"depth", "delay", "mean_delay", "packets", "selective",
	}
)

func newEmitter(t *tracking) *emitter {
	e := &emitter{tracking: t, event: t.feed.Decoder.NewPacket(), msg: findMessageFields(t.finder)}
	for _, name := range slices.Concat(spanFields, episodeFields) {
		t.finder.Field("episode", name)
	}
	e.message, e.episode = fields.Writer{Packet: e.event, Header: t.feed.Program.Header("msg")}, fields.Writer{Packet: e.event, Header: t.feed.Program.Header("episode")}
	return e
}

func (e *emitter) begin(l fields.Writer, first moment, last *dec.Frame, frames []int) {
	p := e.event
	e.feed.Decoder.Clear(p)
	p.Supply(l.Header)
	p.Frames = append(p.Frames[:0], frames...)
	slices.Sort(p.Frames)
	p.Frame, p.Frames = *last, slices.Compact(p.Frames)
	l.Set("start", first.time)
	l.Set("end", last.Time)
	l.SetCount("first_frame", first.frame)
	l.SetCount("last_frame", last.Number)
}

// unassignedInterest returns how much the listeners could want of a message that has no protocol and begins with a
// packet of this one's shape, or with no data, of any shape. Conditions see the shape, so it asks with and without a connection and cut data.
func (e *emitter) unassignedInterest(first *dec.Frame, data []byte) (most event.Interest) {
	const someLength = 4096
	level := e.message.Header.Level
	frame := dec.Part{LinkType: first.LinkType, Data: data, Length: first.Length, Rank: 1}
	body := dec.Part{Root: e.message.Header.ByName["data"], Length: someLength}
	e.blank(e.message.Header, e.facts.conn)
	e.feed.Decoder.Compose(e.event, body)
	if dec.Describe(e.event.Shape) != "" {
		return event.InWhole
	}
	for _, headers := range [][]*dec.Header{{e.message.Header, e.facts.conn}, {e.message.Header}} {
		// An attachment may choose by a value that only later packets have, such as their queue pair.
		e.blank(headers...)
		e.feed.Decoder.Compose(e.event, dec.Part{LinkType: frame.LinkType, Length: frame.Length, Rank: 1}, body)
		if slices.ContainsFunc(e.feed.Program.Headers(), e.awaitedInData) {
			return event.InWhole
		}
		for _, parts := range [][]dec.Part{{frame}, {frame, body}} {
			e.blank(headers...)
			e.feed.Decoder.Compose(e.event, parts...)
			shape := e.event.Shape
			if data == nil {
				shape = shape.Supposing()
			}
			most = max(most, e.feed.Interest(level, shape))
		}
		// A listener that wants whole messages must not be given an outline for what that lacks.
		e.blank(headers...)
		if most == event.InOutline {
			most = max(most, e.feed.Interest(level, e.event.Shape))
		}
	}
	return most
}

// awaitedInData reports whether a header is read by someone, and may lie in the data of the event.
func (e *emitter) awaitedInData(h *dec.Header) bool {
	return e.message.Header.Reach.Has(h) && e.feed.Wants(h) && e.event.Shape.Undecided.Has(h)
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
	l.SetText("connection", f.describe(x.stray))
	l.Set("kind", int64(x.kind))
	l.Set("psn", x.psn&psnMask)
	l.Set("count", max(x.count, 1))
	l.SetFrame("damaged_frame", x.damagedFrame)
	l.SetFrame("late_frame", x.late.frame)
	l.SetBool("unsent", x.unsent)
	l.SetBool("continued", x.continued)
	l.SetBool("two_way", x.twoWay)
	l.Set("silence", x.silence)
	l.SetBool("lossy", e.lossy && !e.Lossless || AdmitsLoss(e.feed))
	l.SetCount("naks", x.naks)
	l.SetCount("rnr_naks", x.rnrNAKs)
	l.SetCount("rounds", x.rounds)
	l.SetCount("resent", x.resent)
	if r := &x.request; r.frame != 0 {
		l.SetCount("request_frame", r.frame)
		l.Set("opcode", int64(r.opcode))
		l.Set("request_psn", r.psn&psnMask)
		l.SetIf(r.length >= 0, "length", int64(r.length))
		if r.flags&cutShort == 0 && r.role().op != Send && (r.role().starts || r.va != 0) {
			l.Set("va", int64(r.va))
			l.Set("r_key", int64(r.rKey))
			l.Set("dma_length", int64(r.size))
		}
	}
	if x.nak.frame != 0 {
		l.SetCount("nak_frame", x.nak.frame)
		l.Set("nak_psn", int64(x.nakPSN))
		l.Set("syndrome", int64(x.syndrome))
	}
	if x.rounds > 0 || x.kind == unanswered || x.kind == restart || x.overdue {
		l.Set("waited", x.waited)
	}
	if x.rounds > 0 {
		l.SetCount("resend_frame", x.resend.frame)
		l.Set("resend_psn", x.resendPSN&psnMask)
		l.Set("longest_wait", x.longestWait)
		l.Set("skipped", x.skipped)
		l.SetBool("reads_open", x.readsOpen)
	}
	if x.brokeOff {
		l.Set("missing_psn", x.nextPSN&psnMask)
	}
	if x.rounds+x.naks > 0 {
		l.SetBool("acked_before", x.ackedBefore)
	}
	if x.recovered.frame != 0 {
		l.SetCount("recovered_frame", x.recovered.frame)
		l.Set("recovery", max(0, x.recovered.time-x.first.time))
	}
	e.setDisorder(x)
	e.setOutcome(x)
	e.setCircumstances(x)
	e.feed.Decoder.Compose(e.event)
	e.feed.Emit(l.Header.Level, e.event)
}

// setDisorder writes how far out of order packets came.
func (e *emitter) setDisorder(x *episode) {
	l, f := e.episode, x.flow
	if x.overdue {
		l.Set("delay", f.disorder.longest)
	}
	if y := x.tally; y != nil {
		l.Set("depth", y.depth)
		l.Set("delay", y.longest)
		l.Set("mean_delay", y.total/int64(y.late))
		l.Set("packets", max(f.next-f.first, int64(y.late)))
		l.SetCount("selective", y.selective)
	}
}

// setOutcome writes how far the requester got.
func (e *emitter) setOutcome(x *episode) {
	l := e.episode
	l.SetCount("tries", x.tries)
	l.SetBool("awaiting", x.awaiting)
	l.SetFrame("acked_frame", x.ackedIn)
	l.SetFrame("answered_frame", cmp.Or(x.answered.frame, x.recovered.frame))
	if x.unsent || x.kind == restart {
		l.Set("expected_psn", x.nextPSN&psnMask)
	}
	if x.requests > 0 {
		l.SetCount("requests", x.requests)
	}
	if x.rnrNAKs > 0 {
		l.Set("rnr_wait", rnrWait(x.rnrSyndrome))
	}
}

// setCircumstances writes what else the capture shows that may explain an episode.
func (e *emitter) setCircumstances(x *episode) {
	l, f := e.episode, x.flow
	requester, responder := f.key.Src, f.key.Dst
	if x.stray {
		requester, responder = responder, requester
	}
	l.SetText("requester", requester.String())
	l.SetText("responder", responder.String())
	l.SetBool("both_ways", !e.OneWay && (e.Exact || e.directions.along(f.key.Reversed()) != nil))
	if x.suspect != "" {
		l.SetText("suspect", x.suspect)
	}
	if x.stray {
		return
	}
	if f.sawResponse {
		l.Set("largest_acked", int64(f.largestAcked))
		l.Set("slowest", f.slowest)
	}
	if f.peer != nil && f.peer.mtu != 0 {
		l.Set("peer_mtu", int64(f.peer.mtu))
	}
	if cm := f.conn.handshake; cm != nil {
		l.Set("rnr_retry_count", int64(cm.Sides[1-f.direction].RNRRetries))
	}
	if f.version != 0 && e.answeredVersions == 1<<(3-f.version) {
		l.Set("lone_version", int64(f.version))
	}
}

// describe names the requester and the responder: of the flow's requests, or of its responses.
func (f *flow) describe(responses bool) string {
	withQP := func(host string, qp uint32) string { return host + " QP 0x" + strconv.FormatUint(uint64(qp), 16) }
	src, dst := f.key.Src.String(), withQP(f.key.Dst.String(), f.key.qp)
	if f.peer != nil {
		src = withQP(src, f.peer.key.qp)
	}
	if responses {
		src, dst = dst, src
	}
	return src + " > " + dst
}
