package transport

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// maxHandshakes bounds the connects, and the disconnects, that wait for their second message.
const maxHandshakes = 1 << 17

// commKey is a communication ID, with the path from the side that chose it.
type commKey struct {
	path
	id uint32
}

// offer is what one side says in a REQ or a REP.
type offer struct {
	frame    int
	qp       uint32
	startPSN uint32 // of the requests that it will receive
	eecn     uint32
	// resources is the reads that it can serve at once, and depth those that it may have open.
	resources, depth uint8
	rnrRetries       uint8 // for the other side's requests
	// ackTimeout is a REQ's local ACK timeout, or a REP's target ACK delay, as a code.
	ackTimeout uint8
}

type handshake struct {
	sides     [2]offer // the REQ and the REP
	kept      [2]*Frame
	path      path // of the connection's packets, from the side that connects
	serviceID uint64
	time      int64 // of its later message
	// These are for the requests of each side.
	ackTimeouts [2]int64
	readLimits  [2]uint8
	service     uint8
	mtu         int
	commID      uint32
	protocol    uint16
	pKey        uint16
	retryCount  uint8
}

type handshakes struct {
	pending map[commKey]*handshake
	closing map[commKey]*Conn
}

// The CM messages that open and close a connection.
const (
	cmRequest = iota
	cmReply
	cmDisconnect
	cmDisconnected
)

type handshakeReader struct {
	message                                int
	id, qp, eecn, startPSN                 *dec.Reader
	resources, depth, rnrRetries           *dec.Reader
	transport, extendedTransport           *dec.Reader
	serviceID, mtu, retryCount, ackTimeout *dec.Reader
	localLID, remoteLID, pKey              *dec.Reader
	localGID, remoteGID                    hostReader
	protocols                              []*dec.Reader
}

// handshake returns nil for a shape that holds none of those messages.
func (b binding) handshake() (found *handshakeReader) {
	offer := func(message int, header, id string) *handshakeReader {
		return &handshakeReader{
			message: message, id: b.reader(header, id), qp: b.reader(header, "local_qpn"),
			eecn: b.reader(header, "local_eecn"), startPSN: b.reader(header, "starting_psn"),
			resources: b.reader(header, "responder_resources"), depth: b.reader(header, "initiator_depth"),
			rnrRetries: b.reader(header, "rnr_retry_count"),
		}
	}
	if b.present("cm_req") == dec.True {
		found = offer(cmRequest, "cm_req", "local_comm_id")
		b.request(found)
	}
	if b.present("cm_rep") == dec.True {
		found = offer(cmReply, "cm_rep", "remote_comm_id")
		found.ackTimeout = b.reader("cm_rep", "target_ack_delay")
	}
	if b.present("cm_dreq") == dec.True {
		found = &handshakeReader{message: cmDisconnect, id: b.reader("cm_dreq", "local_comm_id"), qp: b.reader("cm_dreq", "remote_qpn")}
	}
	if b.present("cm_drep") == dec.True {
		found = &handshakeReader{message: cmDisconnected, id: b.reader("cm_drep", "remote_comm_id")}
	}
	return found
}

func (b binding) request(r *handshakeReader) {
	r.serviceID, r.mtu, r.retryCount = b.reader("cm_req", "service_id"), b.reader("cm_req", "path_mtu"), b.reader("cm_req", "retry_count")
	r.transport, r.extendedTransport = b.reader("cm_req", "transport_service_type"), b.reader("cm_req", "extended_transport_type")
	r.pKey = b.reader("cm_req", "p_key")
	primary := b.Field("cm_req", "primary")
	ofPath := func(name string) *dec.Reader {
		field := b.Field("cm_path", name)
		if b.shape == nil {
			return nil
		}
		return dec.Find(b.shape, b.Program.Header("cm_req"), 0).Nested(primary).Reader(field)
	}
	r.localLID, r.remoteLID, r.localGID, r.remoteGID = ofPath("local_lid"), ofPath("remote_lid"), hostOf(ofPath("local_gid")), hostOf(ofPath("remote_gid"))
	r.ackTimeout = ofPath("local_ack_timeout")
	for _, h := range b.Program.Headers() {
		if h.ByName[protocolField] != nil && b.present(h.Name) == dec.True {
			r.protocols = append(r.protocols, b.reader(h.Name, protocolField))
		}
	}
}

func known(r *dec.Reader, p *dec.Packet) bool {
	_, state := r.Num(p)
	return state == dec.Known
}

// manage takes a CM message that travels along a path.
func (t *tracking) manage(r *handshakeReader, p *dec.Packet, along path) {
	id := uint32(number(r.id, p))
	switch r.message {
	case cmRequest:
		// A request whose last useful field was cut off would give wrong limits.
		if known(r.ackTimeout, p) {
			t.offered(r, p, commKey{along, id}, 0)
		}
	case cmReply:
		if known(r.rnrRetries, p) {
			t.offered(r, p, commKey{along.reversed(), id}, 1)
		}
	case cmDisconnect:
		key := flowKey{along, uint32(number(r.qp, p))}
		if f := t.flows.get(&key); f == nil {
			t.disown(key)
		} else {
			if len(t.closing) == maxHandshakes {
				clear(t.closing)
			}
			if !f.conn.closing {
				f.conn.closing, f.conn.closingAt = true, p.Frame.Time
			}
			t.closing[commKey{along, id}] = f.conn
		}
	case cmDisconnected:
		t.disconnected(commKey{along.reversed(), id}, p)
	}
}

// offered takes a REQ or a REP, in either order.
func (t *tracking) offered(r *handshakeReader, p *dec.Packet, key commKey, side int) {
	h := t.pending[key]
	if h == nil {
		if len(t.pending) == maxHandshakes {
			clear(t.pending)
		}
		h = &handshake{commID: key.id, path: key.path}
		t.pending[key] = h
	}
	said := r.offer(p)
	if was := h.sides[side]; was.frame != 0 && was.qp == said.qp && was.startPSN == said.startPSN {
		return
	}
	if h.sides[side] = said; side == 0 {
		h.readRequest(r, p)
		if reply := h.kept[1]; reply != nil && p.Frame.Time-reply.Time > t.Skew {
			h.sides[1], h.kept[1] = offer{}, nil // the answer to an earlier use of the ID
		}
	}
	if side == 1 || h.protocol != 0 || t.matchers != nil {
		h.kept[side] = &Frame{p.Frame, slices.Clone(p.Data)}
	}
	if h.sides[1-side].frame != 0 {
		delete(t.pending, key)
		t.establish(h, p)
	}
}

func (r *handshakeReader) offer(p *dec.Packet) offer {
	return offer{
		frame: p.Frame.Number, qp: uint32(number(r.qp, p)), eecn: uint32(number(r.eecn, p)), startPSN: uint32(number(r.startPSN, p)),
		resources: uint8(number(r.resources, p)), depth: uint8(number(r.depth, p)),
		rnrRetries: uint8(number(r.rnrRetries, p)), ackTimeout: uint8(number(r.ackTimeout, p)),
	}
}

// agree works out what each side's queue pair is given, as Linux's CM does.
func (h *handshake) agree() {
	request, reply := h.sides[0], &h.sides[1]
	if h.service == serviceXRC && reply.qp == 0 {
		reply.qp = reply.eecn
	}
	h.readLimits = [2]uint8{reply.resources, reply.depth}
	if request.ackTimeout == 0 {
		return
	}
	// The REQ's timeout is for the side that accepts. The other adds the responder's delay to the path's
	// round trip. That is not on the wire, but the REQ's timeout bounds it.
	const tick = 4096 // nanoseconds
	h.ackTimeouts = [2]int64{tick << max(request.ackTimeout, reply.ackTimeout), tick << request.ackTimeout}
}

func (h *handshake) readRequest(r *handshakeReader, p *dec.Packet) {
	h.serviceID, h.retryCount = number(r.serviceID, p), uint8(number(r.retryCount, p))
	h.pKey = uint16(number(r.pKey, p))
	if code := number(r.mtu, p); code >= 1 && code <= 5 {
		h.mtu = minMTU << (code - 1)
	}
	const transportUC, extendedXRC = 1, 1
	switch {
	case number(r.extendedTransport, p) == extendedXRC:
		h.service = serviceXRC
	case number(r.transport, p) == transportUC:
		h.service = serviceUC
	}
	for _, protocol := range r.protocols {
		if value := number(protocol, p); value != 0 {
			h.protocol = uint16(value)
		}
	}
	// On a native link, the connection may use other LIDs than its handshake does.
	const firstMulticastLID = 0xc000
	local, remote := number(r.localLID, p), number(r.remoteLID, p)
	gids := path{src: r.localGID.read(p), dst: r.remoteGID.read(p)}
	if h.path.src.isLID() && !gids.routed() && min(local, remote) != 0 && max(local, remote) < firstMulticastLID {
		h.path.src, h.path.dst = lidHost(local), lidHost(remote)
	}
}

func (t *tracking) establish(h *handshake, p *dec.Packet) {
	h.agree()
	keys := [2]flowKey{{h.path, h.sides[1].qp}, {h.path.reversed(), h.sides[0].qp}}
	if f := t.flows.get(&keys[0]); keys[0] == keys[1] || f != nil && f.conn.live() && f.conn.handshake.repeatedBy(h) {
		return
	}
	for side, key := range keys {
		// The first packets of this very connection may have been recorded before its REP.
		if f := t.flows.get(&key); f != nil && (f.peer != nil || f.latest.frame < h.sides[0].frame ||
			f.started && uint32(f.first&psnMask) != h.sides[1-side].startPSN) {
			t.forget(f.conn)
		}
		t.disown(key)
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
	c.handshake, c.protocol, h.time = h, h.protocol, p.Frame.Time
	t.makeFirm(c)
	for side, f := range c.flows {
		if !f.started {
			f.begin(h.sides[1-side].startPSN)
			f.seeded = true
		}
	}
	if t.matchers != nil {
		t.assign(active, p, false)
	}
	request, reply := h.kept[0], h.kept[1]
	if h.kept = [2]*Frame{}; request != nil {
		t.notify(c, func(o Observer) { o.Connected(c, request, reply) })
	}
}

func (h *handshake) repeatedBy(other *handshake) bool {
	return h.commID == other.commID && h.sides[0].startPSN == other.sides[0].startPSN && h.sides[1].startPSN == other.sides[1].startPSN
}

func (t *tracking) disconnected(key commKey, p *dec.Packet) {
	c := t.closing[key]
	delete(t.closing, key)
	if c == nil || c.closed.frame != 0 {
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
