package transport

import (
	"cmp"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/handshake"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// resolution is a value of the enum conn_resolution.
type resolution uint8

const (
	unpaired resolution = iota
	ambiguous
	resolvedInferred
	resolvedCM
	resolvedTold
)

// Conn is one lifetime of a connection, or of a flow whose peer is not known.
type Conn struct {
	id          int
	tracking    *tracking
	flows       [2]*flow // by direction
	handshake   *handshake.Handshake
	memory      *Memory
	trial       *trial
	closed      moment // the DREP
	closingAt   int64  // the time of the DREQ
	gaps        int
	protocol    uint16
	resolved    resolution
	turned      uint8 // 1 if conn.direction is the other way round, to agree with an earlier run
	provisional bool
	closing     bool // a DREQ was seen
	ended       bool
}

// moment is a frame and its time. The zero value is none.
type moment struct {
	frame int
	time  int64
}

func (p *packet) moment() moment { return moment{p.frame.Number, p.frame.Time} }

// Gaps counts the times that the capture lost something of the connection for good.
func (c *Conn) Gaps() int { return c.gaps }

// Waiting reports whether messages of a direction are held behind a gap that may yet be filled.
func (c *Conn) Waiting(direction int) bool {
	f := c.flows[direction]
	return f != nil && f.assembly != nil && f.assembly.waiting.len() > 0
}

// TwoWay reports whether the capture holds packets of both directions.
func (c *Conn) TwoWay() bool {
	return c.flows[1] != nil && c.flows[0].latest.frame != 0 && c.flows[1].latest.frame != 0
}

// Supply gives an event the conn header, as a request of that direction has it.
func (c *Conn) Supply(p *dec.Packet, direction int) {
	f := c.flows[direction]
	if f == nil {
		f = c.flows[0]
	}
	c.supply(p, f, false)
	c.memory.supply(p)
}

func (c *Conn) supply(p *dec.Packet, f *flow, response bool) {
	t := c.tracking
	h := t.facts.conn
	if !p.Has(h) {
		p.Shape = p.Shape.With(h.ExternBit)
	}
	nums, states := (*[connFields]uint64)(p.Nums[h.FirstSlot:]), (*[connFields]dec.State)(p.States[h.FirstSlot:])
	*states, f.shown = alwaysKnown, true
	set := func(field connField, value uint64) { nums[field], states[field] = value, dec.Known }
	nums[connID], nums[connDirection], nums[connDestQP] = uint64(f.side.ID), uint64(f.side.Direction), uint64(f.key.qp)
	nums[connResolved], nums[connProvisional], nums[connProtocol] = uint64(c.resolved), fields.Bit(c.provisional), uint64(c.protocol)
	nums[connLossless], nums[connOutOfOrder], nums[connSkew] = fields.Bit(t.lossless()), fields.Bit(t.OutOfOrder), uint64(t.Skew)
	if mtu := t.pathMTU(f); mtu != 0 {
		set(connMTU, uint64(mtu))
	}
	nums[connSprayed], nums[connSampled] = 0, 0
	if t.reorders || t.samples.rate > 0 {
		t.supplyIrregular(f, nums, states)
	}
	if f.peer != nil {
		set(connSrcQP, uint64(f.peer.key.qp))
		if f.peer.latest.frame != 0 {
			set(connPeerPKey, uint64(f.peer.pKey))
		}
	}
	if c.closed.frame != 0 {
		set(connClosedFrame, uint64(c.closed.frame))
		set(connClosedFor, uint64(max(0, p.Frame.Time-c.closed.time)))
	}
	if cm := c.handshake; cm != nil {
		requester := f.direction ^ uint8(fields.Bit(response))
		set(connServiceID, cm.ServiceID)
		set(connHandshakeFrame, uint64(cm.Sides[0].Frame))
		set(connStartPSN, uint64(cm.Sides[1-f.direction].StartPSN))
		set(connReadLimit, uint64(cm.ReadLimits[requester]))
		set(connAckTimeout, uint64(cm.AckTimeouts[requester]))
		if cm.Service != wire.ServiceXRC { // Linux leaves the count at 0 there
			set(connRetryCount, uint64(cm.RetryCount))
		}
	}
}

// supplyIrregular states what reordering or sampling has shown of a connection.
func (t *tracking) supplyIrregular(f *flow, nums *[connFields]uint64, states *[connFields]dec.State) {
	peer := cmp.Or(f.peer, f)
	sprays := f.sprayed || peer.sprayed
	nums[connSprayed] = fields.Bit(sprays)
	if !t.Exact && (sprays || f.selective || peer.selective) {
		nums[connOutOfOrder] = 1
	}
	if t.isSampled() {
		nums[connSampled], nums[connSampling], states[connSampling] = 1, uint64(t.samples.rate), dec.Known
	}
}

// alwaysKnown is the states of a connection about which the least is known.
var alwaysKnown = [connFields]dec.State{
	connID: dec.Known, connDirection: dec.Known, connDestQP: dec.Known, connResolved: dec.Known, connProvisional: dec.Known,
	connProtocol: dec.Known, connLossless: dec.Known, connOutOfOrder: dec.Known, connSkew: dec.Known, connSprayed: dec.Known, connSampled: dec.Known,
	connMTU: dec.UnknownValue, connSrcQP: dec.UnknownValue,
}

// separate makes a flow a connection of its own.
func (t *tracking) separate(f *flow, c *Conn) {
	*c = Conn{tracking: t, flows: [2]*flow{f}}
	f.conn, f.peer, f.direction = c, nil, 0
	t.number(c)
}

// join makes one connection of two flows, under the number and with the direction of the first.
func (t *tracking) join(first, second *flow, how resolution) {
	t.settleNumbers(first, second)
	c, merged := first.conn, second.conn
	if second.assembly != nil && (c.protocol != 0 || merged.protocol != 0) {
		t.notify(notice{kind: closed, conn: merged})
		c.gaps++
	}
	if c.protocol == 0 {
		c.protocol = merged.protocol
	}
	t.mergeTrials(c, merged)
	merged.ended = true
	c.flows, c.resolved, c.gaps = [2]*flow{first, second}, how, c.gaps+merged.gaps
	first.peer, first.candidates = second, nil
	second.conn, second.peer, second.direction, second.candidates = c, first, 1, nil
	t.label(first)
	t.label(second)
	for _, f := range c.flows {
		if f.peer.strayed {
			f.matchedFrom = f.next
		}
		f.misdirected = nil // it answered requests from before the capture
	}
}

// end emits all that is open on a connection.
func (t *tracking) end(c *Conn) {
	for _, f := range c.flows {
		if f == nil {
			continue
		}
		if f.defers {
			t.endHoles(f)
		}
		t.unanswered(f)
		for len(f.episodes) > 0 {
			t.close(f.episodes[0])
		}
		for _, e := range [...]*episode{f.strayEpisode, f.undecided, f.misdirected} {
			if e != nil {
				t.close(e)
			}
		}
		t.sumUp(f)
		t.abandonMessages(f)
		t.endCourtship(f)
	}
	for _, f := range c.flows {
		if f != nil && f.nccl != nil {
			t.endGrants(f)
		}
	}
	t.endTrial(c)
	t.notify(notice{kind: closed, conn: c})
	c.ended = true
}
