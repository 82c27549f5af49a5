package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// cmHeaders are in the order of their attribute IDs.
var cmHeaders = []string{"cm_req", "cm_mra", "cm_rej", "cm_rep", "cm_rtu", "cm_dreq", "cm_drep", "cm_sidr_req", "cm_sidr_rep"}

// CMTracker supplies cm on packets, and the levels of cm_silence and cm_refusal. It must come after [Tracker].
func CMTracker(settings func(*event.Feed) (Settings, error)) event.Tracker {
	return event.Tracker{
		Supplies: []string{"cm", "cm_silence", "cm_refusal"},
		Reads:    append([]string{"lrh", "grh", "ip", "vlan", "vxlan", "bth", "icrc", "mad", "conn", "rc"}, cmHeaders...),
		Start: func(feed *event.Feed) (event.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			t := &cmTracking{feed: feed, finder: newFinder(feed.Program), event: feed.Decoder.NewPacket()}
			t.skew, t.lossless, t.exact = stated.Skew, stated.Lossless, stated.Exact
			for _, header := range cmHeaders {
				binding{Finder: t.finder}.cm(header)
			}
			return t, t.finder.Err
		},
	}
}

type cmTracking struct {
	exchanges
	vlans   vlans
	feed    *event.Feed
	finder  *fields.Finder
	event   *dec.Packet
	byFrame recent[int, *cmEnd] // the active ends, by the frame of their REQ
}

func (t *cmTracking) Bind(shape *dec.Shape) func(*dec.Packet) {
	b := binding{t.finder, shape}
	// Data may stand in for the RTU, which matters only where a missing RTU would prove something.
	if b.present("rc") == dec.True {
		first, handshake := b.reader("rc", "first"), b.reader("conn", "handshake_frame")
		return func(p *dec.Packet) {
			if t.byFrame.newer != nil && number(first, p) == 1 {
				t.carriesData(t.byFrame.get(int(number(handshake, p))))
			}
		}
	}
	i := slices.IndexFunc(cmHeaders, func(header string) bool { return b.present(header) == dec.True })
	if i < 0 {
		return nil
	}
	r := b.cm(cmHeaders[i])
	return func(p *dec.Packet) {
		m := cmMessage{moment: moment{p.Frame.Number, t.feed.Now()}}
		if !r.read(p, &m) {
			return
		}
		m.path = t.vlans.unify(m.path)
		facts := t.take(&m)
		if facts.connection != nil {
			t.supply(p, &m, facts)
		}
		if t.lossless || facts.repeat {
			t.watchForData(t.ends.get(commKey{m.path, m.local}))
		}
		if len(t.abandoned) > 0 {
			t.feed.Later(t.emitSilences)
		}
		if len(t.decided) > 0 {
			t.feed.Later(t.emitRefusals)
		}
	}
}

// watchForData lets data end the wait of an end, which may be nil.
func (t *cmTracking) watchForData(e *cmEnd) {
	if e != nil && e.attribute == attrREP {
		e = e.peer
	}
	if e != nil && e.attribute == attrREQ {
		t.byFrame.put(e.sent.frame, e)
		t.byFrame.put(e.latest.frame, e)
	}
}

func (t *cmTracking) carriesData(active *cmEnd) {
	if active != nil && !active.closing {
		t.establish(active)
		t.establish(active.peer)
	}
}

func (t *cmTracking) supply(p *dec.Packet, m *cmMessage, facts cmFacts) {
	w, c := writer{p, t.feed.Program.Header("cm")}, facts.connection
	p.Supply(w.header)
	w.set("first_frame", int64(c.firstFrame))
	w.setText("sender", m.path.src.String())
	w.setText("receiver", m.path.dst.String())
	c.describe(w)
	w.setBool("closing", c.closing)
	w.setBool("repeat", facts.repeat)
	w.setBool("skips_rep", facts.skipsREP)
	w.setBool("established", c.established)
	w.setBool("crossed", c.crossing != nil && c.crossing.requests > 0)
	if facts.offersQP {
		w.set("qpn", int64(facts.qp))
	}
	if c.liveFrame != 0 {
		w.set("live_qpn", int64(c.liveQP))
		w.set("live_frame", int64(c.liveFrame))
	}
	if facts.reusedID != nil {
		w.setFrame("live_id_frame", facts.reusedID.firstFrame)
	}
	if m.attribute == attrREP {
		w.setIf(c.hasResources, "client_resources", int64(c.resources))
	}
	if e := cmp.Or(facts.previous, facts.prolongs, facts.givesUp); e != nil {
		w.set("previous_frame", int64(e.sent.frame))
		w.set("previous", int64(e.attribute))
		w.setCount("tries", e.tries)
		w.setBool("used_up", e.usedUp())
	}
	if e := facts.previous; e != nil {
		w.set("waited", m.time-e.sent.time)
		w.setIf(e.allowed != 0, "timeout", e.allowed)
		w.setBool("extended", e.delayed)
	}
	supplyIDs(w, m, facts)
}

func supplyIDs(w writer, m *cmMessage, facts cmFacts) {
	switch {
	case facts.repeat, m.attribute == attrREQ, m.attribute == attrSIDRREQ:
	case facts.due != nil:
		w.set("local_comm_id", int64(facts.due.local))
		w.set("remote_comm_id", int64(facts.due.remote))
	case m.attribute == attrDREQ:
		w.setIf(facts.peerQP != 0, "remote_qpn", int64(facts.peerQP))
	case m.attribute != attrMRA && m.attribute != attrREJ:
		w.unknown("local_comm_id")
		w.unknown("remote_comm_id")
	}
}

// describe sets what is known of the hosts and the service.
func (c *cmConnection) describe(w writer) {
	if c.route != (path{}) {
		w.setText("client", c.route.src.String())
		w.setText("server", c.route.dst.String())
	}
	// Annex A11 gives RDMA-CM the IDs with this prefix, which end in a port space and a port.
	const ipPrefix = 1
	switch {
	case !c.hasService:
		w.setText("service", "a service")
	case c.service>>24 == ipPrefix:
		w.setText("service", fmt.Sprintf("port %d", uint16(c.service)))
	default:
		w.setText("service", fmt.Sprintf("service 0x%016x", c.service))
	}
	w.setIf(c.hasService, "service_id", int64(c.service))
}

func (t *cmTracking) emitSilences() {
	slices.SortFunc(t.abandoned, func(a, b *cmEnd) int { return cmp.Compare(a.sent.frame, b.sent.frame) })
	w := writer{t.event, t.feed.Program.Header("cm_silence")}
	for _, e := range t.abandoned {
		t.feed.Decoder.Clear(t.event)
		t.event.Supply(w.header)
		t.event.Frame = dec.Frame{Number: e.sent.frame, Time: e.sent.time}
		w.set("start", e.sent.time)
		w.set("end", e.sent.time)
		w.set("first_frame", int64(e.sent.frame))
		w.set("last_frame", int64(e.sent.frame))
		w.set("connection_frame", int64(e.firstFrame))
		w.set("message", int64(e.attribute))
		w.setIf(e.allowed != 0, "timeout", e.allowed)
		w.set("waited", t.feed.Now()-e.sent.time)
		w.setCount("tries", e.tries)
		w.setCount("last_try_frame", e.latest.frame)
		w.setBool("used_up", e.usedUp())
		w.setIf(e.allowed != 0 && e.timeout != 0, "overdue", e.overdue(t.feed.Now()))
		w.setText("sender", e.path.src.String())
		w.setText("receiver", e.path.dst.String())
		e.describe(w)
		if later := t.lastAccepted(e.cmConnection); later > e.firstFrame {
			w.setFrame("later_frame", later)
		}
		w.setBool("two_way", t.twoWay)
		w.setBool("lossless", t.lossless && !admitsLoss(t.feed))
		w.setText("path", fmt.Sprintf("from %s to %s", e.path.src, e.path.dst))
		t.feed.Decoder.Compose(t.event)
		t.feed.Emit(w.header.Level, t.event)
	}
	t.abandoned = nil
}

func (t *cmTracking) emitRefusals() {
	w := writer{t.event, t.feed.Program.Header("cm_refusal")}
	for _, r := range t.takeDecided() {
		t.feed.Decoder.Clear(t.event)
		t.event.Supply(w.header)
		t.event.Frame = r.message.Frame
		w.set("start", r.message.Time)
		w.set("end", r.message.Time)
		w.setFrame("first_frame", r.frame)
		w.setFrame("last_frame", r.frame)
		w.setFrame("connection_frame", r.firstFrame)
		r.describe(w)
		w.setBool("by_client", r.byClient)
		w.setBool("redirect", r.redirects)
		w.setBool("crossed", r.crossing != nil && r.crossing.requests > 0)
		w.setCount("times", r.times)
		w.setCount("tries", r.tries)
		w.setFrame("earlier_frame", r.earlierFrame)
		w.setFrame("later_frame", r.laterFrame)
		w.setFrame("retry_frame", r.retryFrame)
		t.feed.Decoder.Compose(t.event, r.message.Part())
		t.feed.Emit(w.header.Level, t.event)
	}
}

func (t *cmTracking) Finish() {
	t.decideAll()
	t.emitRefusals()
	for _, ends := range []map[commKey]*cmEnd{t.ends.older, t.ends.newer} {
		for _, e := range ends {
			t.abandon(e)
		}
	}
	t.emitSilences()
}
