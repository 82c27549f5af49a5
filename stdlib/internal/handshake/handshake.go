// Package handshake joins a REQ to its REP, and works out what the two queue pairs were given.
// Whether the CM behaved is the business of package cm.
package handshake

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// ProtocolField is the field by which a header in a connection request names the connection's protocol.
const ProtocolField = "conn_protocol"

// Key is a communication ID, with the path from the side that chose it.
type Key struct {
	Path route.Path
	ID   uint32
}

// Offer is what one side says in a REQ or a REP.
type Offer struct {
	Frame    int
	QP       uint32
	StartPSN uint32 // of the requests that it will receive
	eecn     uint32
	// resources is the reads that it can serve at once, and depth those that it may have open.
	resources, depth uint8
	RNRRetries       uint8 // for the other side's requests
	// ackTimeout is a REQ's local ACK timeout, or a REP's target ACK delay, as a code.
	ackTimeout uint8
}

// Handshake is a REQ and its REP.
type Handshake struct {
	Sides     [2]Offer
	Kept      [2]*fields.Frame // for an upper protocol
	Path      route.Path       // of the connection's packets, from the side that connects
	ServiceID uint64
	Time      int64 // of its later message
	// These are for the requests of each side.
	AckTimeouts [2]int64
	ReadLimits  [2]uint8
	Service     uint8
	MTU         int
	commID      uint32
	Protocol    uint16
	PKey        uint16
	RetryCount  uint8
}

// Matcher holds each REQ or REP until the other comes.
type Matcher struct {
	// KeepAll keeps the frame of every REQ, and not only of those that name a protocol.
	KeepAll bool
	// Forgotten counts those that waited too long.
	Forgotten int

	pending table.Open[Key, *Handshake]
}

// Start readies the matcher. The skew is how much earlier than its REQ a REP may be recorded.
func (m *Matcher) Start(host table.Host, skew int64) {
	m.pending = table.Open[Key, *Handshake]{Host: host, Skew: skew, Limits: table.Limits{Total: table.DefaultSize}}
	m.pending.Ended = func(r *table.Request[Key, *Handshake]) {
		if r.Cause == table.Evicted {
			m.Forgotten++
		}
		r.Value = nil
		m.pending.Recycle(r)
	}
}

// Add takes a REQ or a REP that travels along a path, and returns the handshake that it completes, or nil.
func (m *Matcher) Add(r *Reader, p *dec.Packet, along route.Path) *Handshake {
	side, lastNeeded := 0, r.ackTimeout
	if r.Message == Reply {
		side, lastNeeded = 1, r.rnrRetries
	}
	if !fields.Known(lastNeeded, p) {
		return nil // it was cut off, and would give wrong limits
	}
	key := r.Key(p, along)
	waiting := m.pending.Last(key)
	if waiting == nil {
		waiting = m.pending.Begin(key, nil)
		waiting.Value = &Handshake{commID: key.ID, Path: key.Path}
	}
	h := waiting.Value
	said, was := r.offer(p), h.Sides[side]
	if was.Frame != 0 && was.QP == said.QP && was.StartPSN == said.StartPSN {
		return nil
	}
	h.Sides[side] = said
	if side == 0 {
		h.readRequest(r, p)
		if reply := h.Kept[1]; reply != nil && p.Frame.Time-reply.Time > m.pending.Skew {
			h.Sides[1], h.Kept[1] = Offer{}, nil // the answer to an earlier use of the ID
		}
	}
	if side == 1 || h.Protocol != 0 || m.KeepAll {
		h.Kept[side] = fields.Keep(p)
	}
	if h.Sides[1-side].Frame == 0 {
		return nil
	}
	m.pending.End(waiting)
	h.Time = p.Frame.Time
	h.agree()
	return h
}

// agree works out what each side's queue pair is given, as Linux's CM does.
func (h *Handshake) agree() {
	request, reply := h.Sides[0], &h.Sides[1]
	if h.Service == wire.ServiceXRC && reply.QP == 0 {
		reply.QP = reply.eecn
	}
	h.ReadLimits = [2]uint8{reply.resources, reply.depth}
	if request.ackTimeout == 0 {
		return
	}
	// The REQ's timeout is for the side that accepts. The other adds the responder's delay to the path's
	// round trip. That is not on the wire, but the REQ's timeout bounds it.
	const tick = 4096 // nanoseconds
	h.AckTimeouts = [2]int64{tick << max(request.ackTimeout, reply.ackTimeout), tick << request.ackTimeout}
}

// RepeatedBy reports whether another handshake is this one, sent again.
func (h *Handshake) RepeatedBy(other *Handshake) bool {
	return h.commID == other.commID && h.Sides[0].StartPSN == other.Sides[0].StartPSN && h.Sides[1].StartPSN == other.Sides[1].StartPSN
}
