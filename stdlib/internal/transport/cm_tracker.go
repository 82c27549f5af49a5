package transport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// cmHeaders are in the order of their attribute IDs.
var cmHeaders = []string{"cm_req", "cm_mra", "cm_rej", "cm_rep", "cm_rtu", "cm_dreq", "cm_drep"}

// CMTracker supplies cm on packets, and the level of cm_silence. It must come after [Tracker].
func CMTracker(settings func(*runtime.Feed) (Settings, error)) runtime.Tracker {
	return runtime.Tracker{
		Supplies: []string{"cm", "cm_silence"},
		Reads:    append([]string{"lrh", "grh", "ip", "vlan", "vxlan", "bth", "icrc", "mad", "conn", "rc"}, cmHeaders...),
		Start: func(feed *runtime.Feed) (runtime.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			t := &cmTracking{feed: feed, finder: newFinder(feed.Program), lossless: stated.Lossless, event: feed.Decoder.NewPacket()}
			t.skew = stated.Skew
			for _, header := range cmHeaders {
				binding{Finder: t.finder}.cm(header)
			}
			return t, t.finder.Err
		},
	}
}

type cmTracking struct {
	exchanges
	feed     *runtime.Feed
	finder   *fields.Finder
	event    *lang.Packet
	byFrame  recent[int, *cmEnd] // the active ends, by the frame of their REQ
	lossless bool
}

type cmReader struct {
	path                        pathReader
	tid, psn, crcOK             *lang.Reader
	local, remote, qp, eecn     *lang.Reader
	startPSN, timeout, peerCode *lang.Reader
	attribute                   uint16
}

func (b binding) cm(header string) *cmReader {
	r := &cmReader{
		path: b.path(), tid: b.reader("mad", "tid"), psn: b.reader("bth", "psn"), crcOK: b.reader("icrc", "ok"),
		local: b.reader(header, "local_comm_id"), attribute: attrREQ + uint16(slices.Index(cmHeaders, header)),
	}
	if r.attribute == attrREQ {
		r.timeout, r.peerCode = b.reader(header, "remote_cm_response_timeout"), b.reader(header, "local_cm_response_timeout")
	} else {
		r.remote = b.reader(header, "remote_comm_id")
	}
	switch r.attribute {
	case attrREQ, attrREP:
		r.qp, r.eecn, r.startPSN = b.reader(header, "local_qpn"), b.reader(header, "local_eecn"), b.reader(header, "starting_psn")
	case attrMRA:
		r.timeout = b.reader(header, "service_timeout")
	}
	return r
}

// read reports whether the capture holds the message's IDs.
func (r *cmReader) read(p *lang.Packet, m *cmMessage) bool {
	timeout := func(code *lang.Reader) int64 {
		if code == nil || !known(code, p) {
			return 0
		}
		return 4096 << number(code, p)
	}
	r.path.read(p, &m.path)
	m.attribute, m.tid, m.psn = r.attribute, number(r.tid, p), uint32(number(r.psn, p))
	m.local, m.remote, m.startPSN = uint32(number(r.local, p)), uint32(number(r.remote, p)), uint32(number(r.startPSN, p))
	m.timeout, m.peerTimeout = timeout(r.timeout), timeout(r.peerCode)
	m.sound = r.crcOK == nil || !known(r.crcOK, p) || number(r.crcOK, p) == 1
	// RD and XRC connect something other than the queue pair.
	if r.qp != nil && m.sound && known(r.eecn, p) && number(r.eecn, p) == 0 {
		m.qp = uint32(number(r.qp, p))
	}
	return known(cmp.Or(r.remote, r.local), p)
}

func (t *cmTracking) Bind(shape *lang.Shape) func(*lang.Packet) {
	b := binding{t.finder, shape}
	// Data may stand in for the RTU, which matters only where a missing RTU would prove something.
	if t.lossless && b.present("rc") == lang.True {
		first, handshake := b.reader("rc", "first"), b.reader("conn", "handshake_frame")
		return func(p *lang.Packet) {
			if number(first, p) == 1 {
				t.established(t.byFrame.get(int(number(handshake, p))))
			}
		}
	}
	i := slices.IndexFunc(cmHeaders, func(header string) bool { return b.present(header) == lang.True })
	if i < 0 {
		return nil
	}
	r := b.cm(cmHeaders[i])
	return func(p *lang.Packet) {
		m := cmMessage{moment: moment{p.Frame.Number, t.feed.Now()}}
		if !r.read(p, &m) {
			return
		}
		if facts := t.take(&m); facts.connection != nil {
			t.supply(p, &m, facts)
		}
		if t.lossless && m.attribute == attrREQ {
			t.byFrame.put(m.frame, t.ends.get(commKey{m.path, m.local}))
		}
		if len(t.abandoned) > 0 {
			t.feed.Later(t.emitSilences)
		}
	}
}

func (t *cmTracking) established(active *cmEnd) {
	if active != nil && !active.closing {
		t.settle(active)
		t.settle(active.peer)
	}
}

func (t *cmTracking) supply(p *lang.Packet, m *cmMessage, facts cmFacts) {
	w, c := writer{p, t.feed.Program.Header("cm")}, facts.connection
	p.Supply(w.header)
	w.set("first_frame", int64(c.firstFrame))
	w.setBool("closing", c.closing)
	w.setBool("repeat", facts.repeat)
	w.setBool("crossed", c.crossed)
	if c.liveFrame != 0 {
		w.set("live_qpn", int64(c.liveQP))
		w.set("live_frame", int64(c.liveFrame))
	}
	if e := facts.previous; e != nil {
		w.set("previous_frame", int64(e.sent.frame))
		w.set("waited", m.time-e.sent.time)
		w.setIf(e.allowed != 0, "timeout", e.allowed)
		w.setBool("extended", e.delayed)
	}
	switch e := facts.mirrors; {
	case facts.repeat:
	case m.attribute == attrDREQ:
		w.setIf(facts.peerQP != 0, "remote_qpn", int64(facts.peerQP))
	case e != nil:
		w.set("local_comm_id", int64(e.peer.id))
		w.set("remote_comm_id", int64(e.id))
	case m.attribute >= attrREP:
		w.unknown("local_comm_id")
		w.unknown("remote_comm_id")
	}
}

func (t *cmTracking) emitSilences() {
	slices.SortFunc(t.abandoned, func(a, b *cmEnd) int { return cmp.Compare(a.sent.frame, b.sent.frame) })
	w := writer{t.event, t.feed.Program.Header("cm_silence")}
	for _, e := range t.abandoned {
		t.feed.Decoder.Clear(t.event)
		t.event.Supply(w.header)
		t.event.Frame = lang.Frame{Number: e.sent.frame, Time: e.sent.time}
		w.set("start", e.sent.time)
		w.set("end", e.sent.time)
		w.set("first_frame", int64(e.sent.frame))
		w.set("last_frame", int64(e.sent.frame))
		w.set("connection_frame", int64(e.firstFrame))
		w.set("message", int64(e.attribute))
		w.setIf(e.allowed != 0, "timeout", e.allowed)
		w.set("waited", t.feed.Now()-e.sent.time)
		w.setBool("two_way", t.twoWay)
		w.setBool("lossless", t.lossless && !admitsLoss(t.feed))
		w.setText("path", fmt.Sprintf("from %s to %s", e.path.src, e.path.dst))
		t.feed.Decoder.Compose(t.event)
		t.feed.Emit(w.header.Level, t.event)
	}
	t.abandoned = nil
}

func (t *cmTracking) Finish() {
	for _, ends := range []map[commKey]*cmEnd{t.ends.older, t.ends.newer} {
		for _, e := range ends {
			t.abandon(e)
		}
	}
	t.emitSilences()
}
