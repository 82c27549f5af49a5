package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/handshake"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// handshakes is the CM messages that wait for their answers.
type handshakes struct {
	connects    handshake.Matcher
	disconnects table.Open[handshake.Key, *Conn]
}

func (t *tracking) startHandshakes() {
	t.connects.KeepAll = len(t.Assignments) > 0
	t.connects.Start(t.feed, t.Skew)
	t.disconnects.Host, t.disconnects.Limits = t.feed, table.Limits{Total: table.DefaultSize, PerKey: 1}
}

// manage takes a CM message that travels along a path.
func (t *tracking) manage(r *handshake.Reader, p *dec.Packet, along route.Path) {
	switch r.Message {
	case handshake.Request, handshake.Reply:
		h := t.connects.Add(r, p, along)
		if h != nil {
			t.establish(h, p)
		}
	case handshake.Disconnect:
		t.disconnect(r.Key(p, along), flowKey{along, r.QP(p)}, p)
	case handshake.Disconnected:
		t.disconnected(r.Key(p, along), p)
	}
}

// establish pairs the queue pairs of a handshake, and ends any earlier connection that had one of them.
func (t *tracking) establish(h *handshake.Handshake, p *dec.Packet) {
	keys := [2]flowKey{{h.Path, h.Sides[1].QP}, {h.Path.Reversed(), h.Sides[0].QP}}
	if f := t.flows.get(&keys[0]); keys[0] == keys[1] || f != nil && f.conn.live() && f.conn.handshake.RepeatedBy(h) {
		return
	}
	for side, key := range keys {
		// The first packets of this very connection may have been recorded before its REP.
		if f := t.flows.get(&key); f != nil && (f.peer != nil || f.latest.frame < h.Sides[0].Frame ||
			f.started && uint32(f.first&psnMask) != h.Sides[1-side].StartPSN) {
			t.forget(f.conn)
		}
		t.dropEarlier(key)
	}
	active := t.flowOf(&keys[0])
	passive := t.flowOf(&keys[1])
	switch {
	case active.place < 0 || active.peer != passive && (active.peer != nil || passive.peer != nil) || t.apart(active, passive):
		return // the user has said otherwise
	case active.peer == nil:
		t.join(active, passive, resolvedCM)
	}
	c := active.conn
	c.handshake, c.protocol = h, h.Protocol
	t.endTrial(c)
	t.makeFirm(c)
	for side, f := range c.flows {
		if !f.started {
			f.begin(h.Sides[1-side].StartPSN)
			f.seeded = true
		}
	}
	if t.matchers != nil {
		t.assign(active, p, false)
	}
	request, reply := h.Kept[0], h.Kept[1]
	h.Kept = [2]*fields.Frame{}
	if request != nil {
		t.notify(notice{kind: connected, conn: c, request: request, reply: reply})
	}
}

// disconnect takes a DREQ for the receiver of a flow.
func (t *tracking) disconnect(key handshake.Key, named flowKey, p *dec.Packet) {
	f := t.flows.get(&named)
	if f == nil {
		t.dropEarlier(named)
		return
	}
	if !f.conn.closing {
		f.conn.closing, f.conn.closingAt = true, p.Frame.Time
	}
	t.disconnects.Begin(key, nil).Value = f.conn
}

// disconnected takes a DREP. The connection ends after the skew, as its last packets may be recorded late.
func (t *tracking) disconnected(key handshake.Key, p *dec.Packet) {
	request := t.disconnects.Last(key)
	if request == nil {
		return
	}
	t.disconnects.End(request)
	c := request.Value
	if c.closed.frame != 0 {
		return
	}
	c.closed = moment{p.Frame.Number, p.Frame.Time}
	t.feed.Set(&event.Alarm{Ring: func() {
		if !c.ended {
			t.end(c)
			t.emitEnded()
		}
	}}, t.feed.After(t.Skew+1))
}
