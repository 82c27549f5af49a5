// Package cm sets each message of the connection manager beside the earlier ones of its connection. It reports
// the messages that got no answer, and the refusals. It states facts; scripts/checks/cm.star judges them.
package cm

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/handshake"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// headers are in the order of their attribute IDs.
var headers = []string{"cm_req", "cm_mra", "cm_rej", "cm_rep", "cm_rtu", "cm_dreq", "cm_drep", "cm_sidr_req", "cm_sidr_rep"}

// Tracker supplies cm on packets, and the levels of cm_silence and cm_refusal. It must come after [transport.Tracker].
func Tracker(settings func(*event.Feed) (transport.Settings, error)) event.Tracker {
	return event.Tracker{
		Supplies: []string{"cm", "cm_silence", "cm_refusal"},
		Reads:    append([]string{"lrh", "grh", "ip", "vlan", "vxlan", "bth", "icrc", "mad", "conn", "rc", "copy"}, headers...),
		Start: func(feed *event.Feed) (event.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			t := &tracking{feed: feed, finder: &fields.Finder{Program: feed.Program, For: "connections"}, event: feed.Decoder.NewPacket()}
			t.skew, t.lossless, t.exact = stated.Skew, stated.Lossless, stated.Exact
			t.start(feed, t.emitSilence)
			for _, header := range headers {
				newReader(fields.Binding{Finder: t.finder}, header)
			}
			return t, t.listenForData()
		},
	}
}

type tracking struct {
	exchanges
	vlans   vlans
	feed    *event.Feed
	finder  *fields.Finder
	event   *dec.Packet
	byFrame table.Recent[int, *end] // the active ends, by the frame of their REQ

	hosts    names[route.Host]
	paths    names[route.Path]
	services names[uint64]
}

// listenForData lets data stand in for the RTU, which matters only where a missing RTU would prove something.
func (t *tracking) listenForData() error {
	request := t.finder.Field("conn", "handshake_frame")
	if t.finder.Err != nil {
		return t.finder.Err
	}
	first, err := t.feed.Program.Condition(dec.Plain("the CM tracker", "rc.first && known(conn.handshake_frame)"))
	if err != nil {
		return err
	}
	t.feed.Listen(first, func(p *dec.Packet) { t.carriesData(t.byFrame.Get(int(p.Nums[request.Slot]))) })
	return nil
}

func (t *tracking) Bind(shape *dec.Shape) func(*dec.Packet) {
	b := fields.Binding{Finder: t.finder, Shape: shape}
	if b.Present("rc") == dec.True || b.Present("copy") == dec.True {
		return nil
	}
	i := slices.IndexFunc(headers, func(header string) bool { return b.Present(header) == dec.True })
	if i < 0 {
		return nil
	}
	r := newReader(b, headers[i])
	return func(p *dec.Packet) {
		m := message{moment: moment{p.Frame.Number, t.feed.Now()}}
		if !r.read(p, &m) {
			return
		}
		m.path = t.vlans.unify(m.path)
		facts := t.take(&m)
		if facts.connection != nil {
			t.supply(p, &m, facts)
		}
		if t.lossless || facts.repeat {
			t.watchForData(t.ends.Get(handshake.Key{Path: m.path, ID: m.local}))
		}
		if len(t.decided) > 0 {
			t.feed.Later(t.emitRefusals)
		}
	}
}

// watchForData lets data end the wait of an end, which may be nil.
func (t *tracking) watchForData(e *end) {
	if e != nil && e.attribute == attrREP {
		e = e.peer
	}
	if e != nil && e.attribute == attrREQ {
		t.byFrame.Put(e.sent.frame, e)
		t.byFrame.Put(e.latest.frame, e)
	}
}

func (t *tracking) carriesData(active *end) {
	if active != nil && !active.closing {
		t.establish(active)
		t.establish(active.peer)
	}
}

func (t *tracking) supply(p *dec.Packet, m *message, facts context) {
	w, c := fields.Writer{Packet: p, Header: t.feed.Program.Header("cm")}, facts.connection
	p.Supply(w.Header)
	w.Set("first_frame", int64(c.firstFrame))
	w.SetBytes("sender", t.hosts.of(m.path.Src, route.Host.String))
	w.SetBytes("receiver", t.hosts.of(m.path.Dst, route.Host.String))
	t.describe(w, c)
	w.SetBool("closing", c.closing)
	w.SetBool("repeat", facts.repeat)
	w.SetBool("skips_rep", facts.skipsREP && !t.feed.SkippedIllegible())
	w.SetBool("established", c.established)
	w.SetBool("crossed", c.crossing != nil && c.crossing.requests > 0)
	if facts.offersQP {
		w.Set("qpn", int64(facts.qp))
	}
	if c.liveFrame != 0 {
		w.Set("live_qpn", int64(c.liveQP))
		w.Set("live_frame", int64(c.liveFrame))
	}
	if facts.reusedID != nil {
		w.SetFrame("live_id_frame", facts.reusedID.firstFrame)
	}
	if m.attribute == attrREP {
		w.SetIf(c.hasResources, "client_resources", int64(c.resources))
	}
	if e := cmp.Or(facts.previous, facts.prolongs, facts.givesUp); e != nil {
		w.Set("previous_frame", int64(e.sent.frame))
		w.Set("previous", int64(e.attribute))
		w.SetCount("tries", e.tries)
		w.SetBool("used_up", e.usedUp())
	}
	if e := facts.previous; e != nil {
		w.Set("waited", m.time-e.sent.time)
		w.SetIf(e.allowed != 0, "timeout", e.allowed)
		w.SetBool("extended", e.delayed)
	}
	supplyIDs(w, m, facts)
}

func supplyIDs(w fields.Writer, m *message, facts context) {
	switch {
	case facts.repeat, m.attribute == attrREQ, m.attribute == attrSIDRREQ:
	case facts.due != nil:
		w.Set("local_comm_id", int64(facts.due.local))
		w.Set("remote_comm_id", int64(facts.due.remote))
	case m.attribute == attrDREQ:
		w.SetIf(facts.peerQP != 0, "remote_qpn", int64(facts.peerQP))
	case m.attribute != attrMRA && m.attribute != attrREJ:
		w.Unknown("local_comm_id")
		w.Unknown("remote_comm_id")
	}
}

// describe sets what is known of the hosts and the service.
func (t *tracking) describe(w fields.Writer, c *connection) {
	if c.toServer != (route.Path{}) {
		w.SetBytes("client", t.hosts.of(c.toServer.Src, route.Host.String))
		w.SetBytes("server", t.hosts.of(c.toServer.Dst, route.Host.String))
	}
	if c.hasService {
		w.SetBytes("service", t.services.of(c.service, serviceName))
	} else {
		w.SetText("service", "a service")
	}
	w.SetIf(c.hasService, "service_id", int64(c.service))
}

func (t *tracking) emitSilence(e *end) {
	w := fields.Writer{Packet: t.event, Header: t.feed.Program.Header("cm_silence")}
	t.feed.Decoder.Clear(t.event)
	t.event.Supply(w.Header)
	t.event.Frame = dec.Frame{Number: e.sent.frame, Time: e.sent.time}
	w.Set("start", e.sent.time)
	w.Set("end", e.sent.time)
	w.Set("first_frame", int64(e.sent.frame))
	w.Set("last_frame", int64(e.sent.frame))
	w.Set("connection_frame", int64(e.firstFrame))
	w.Set("message", int64(e.attribute))
	w.SetIf(e.allowed != 0, "timeout", e.allowed)
	w.Set("waited", t.feed.Now()-e.sent.time)
	w.SetCount("tries", e.tries)
	w.SetCount("last_try_frame", e.latest.frame)
	w.SetBool("used_up", e.usedUp())
	w.SetIf(e.allowed != 0 && e.timeout != 0, "overdue", e.overdue(t.feed.Now()))
	w.SetBytes("sender", t.hosts.of(e.path.Src, route.Host.String))
	w.SetBytes("receiver", t.hosts.of(e.path.Dst, route.Host.String))
	t.describe(w, e.connection)
	if later := t.lastAccepted(e.connection); later > e.firstFrame {
		w.SetFrame("later_frame", later)
	}
	w.SetBool("two_way", t.twoWay)
	w.SetBool("lossless", t.lossless && !transport.AdmitsLoss(t.feed))
	w.SetBytes("path", t.paths.of(e.path, pathName))
	t.feed.Decoder.Compose(t.event)
	t.feed.Emit(w.Header.Level, t.event)
}

func (t *tracking) emitRefusals() {
	w := fields.Writer{Packet: t.event, Header: t.feed.Program.Header("cm_refusal")}
	for _, r := range t.takeDecided() {
		t.feed.Decoder.Clear(t.event)
		t.event.Supply(w.Header)
		t.event.Frame = r.message.Frame
		w.Set("start", r.message.Time)
		w.Set("end", r.message.Time)
		w.SetFrame("first_frame", r.frame)
		w.SetFrame("last_frame", r.frame)
		w.SetFrame("connection_frame", r.firstFrame)
		t.describe(w, r.connection)
		w.SetBool("by_client", r.byClient)
		w.SetBool("redirect", r.redirects)
		w.SetBool("crossed", r.crossing != nil && r.crossing.requests > 0)
		w.SetCount("times", r.times)
		w.SetCount("tries", r.tries)
		w.SetFrame("earlier_frame", r.earlierFrame)
		w.SetFrame("later_frame", r.laterFrame)
		w.SetFrame("retry_frame", r.retryFrame)
		t.feed.Decoder.Compose(t.event, r.message.Part())
		t.feed.Emit(w.Header.Level, t.event)
	}
}

func (t *tracking) Finish() {
	t.decideAll()
	t.emitRefusals()
	t.waiting.Finish()
}
