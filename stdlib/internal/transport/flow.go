package transport

import (
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/prefetch"
	"github.com/ibscript/ibscript/stdlib/internal/nccl"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

type flowKey struct {
	route.Path
	qp uint32
}

// flow is the packets from one host to a queue pair of another.
type flow struct {
	key       flowKey
	chained   *flow // in the table
	conn      *Conn
	peer      *flow
	side      event.Side // conn.id and conn.direction
	latest    fingerprint
	place     int32 // in the table, or -1 once it is forgotten
	mtu       uint16
	largest   uint16 // payload
	pKey      uint16
	direction uint8
	probes    uint8 // Sends that were tried for a protocol
	idle      bool
	shown     bool  // an event has had its side
	watched   bool  // in a scout: its final side will be asked for
	foreseen  bool  // side is final, by the scout
	service   uint8 // of its first packet
	version   uint8 // of RoCE, or 0 for InfiniBand
	born      int   // the frame of its first packet

	copying
	sender
	inference
	held     []*packet // responses that wait for their requests
	assembly *assembly
	nccl     *nccl.Flow

	// With many connections each pointer followed is a cache miss, so a flow holds its first connection itself.
	firstConn Conn
}

type flowTable struct {
	flows   flowMap
	all     []*flow
	swept   int // the flow that was visited last
	packets int
	conns   int

	// earlier holds the flows of the run that this one resumes, until they are paired or ended.
	earlier map[flowKey]*earlierConn
}

func (t *tracking) flowOf(key *flowKey) *flow {
	f := t.flows.get(key)
	if f == nil {
		t.sweep()
		t.sweep()
		f = t.newFlow(*key)
		if qp, stated := t.statedPeer(f); stated {
			other := flowKey{key.Reversed(), qp}
			t.forgetKey(other)
			if other != *key {
				t.join(f, t.newFlow(other), resolvedTold)
			}
		}
	}
	t.visit(f)
	return f
}

// visit marks a flow as in use.
func (t *tracking) visit(f *flow) {
	if f.idle {
		f.idle = false
		t.noteWaking()
	}
}

// connectedAs returns the service of a flow's queue pair: by the handshake, or else by its first packet.
func (f *flow) connectedAs() uint8 {
	if f.conn.live() {
		return f.conn.handshake.Service
	}
	return f.service
}

// prefetchFlows has the processor fetch what the coming packets will need, since few of many flows are in its cache.
// Each step follows a pointer that the step before has had time to fetch.
func (t *tracking) prefetchFlows() {
	const stride = 4 // packets
	if soon := t.early.Ahead(4 * stride); soon != nil {
		prefetch.Value(t.flows.chain(soon.hash))
	}
	if soon := t.early.Ahead(3 * stride); soon != nil {
		prefetch.Value(*t.flows.chain(soon.hash))
	}
	if f := t.comingFlow(2 * stride); f != nil {
		prefetch.Value(f.peer)
		prefetch.Value(f.chained)
	}
	if f := t.comingFlow(stride); f != nil && f.peer != nil {
		own, peer := prefetch.At(f.records, len(f.records)), prefetch.At(f.peer.records, len(f.peer.records))
		prefetch.Lines(own-prefetch.Line, own+prefetch.Line/2, peer-prefetch.Line, peer-1)
	}
}

// comingFlow returns what is probably the flow of a later packet, or nil.
func (t *tracking) comingFlow(frames int) *flow {
	if soon := t.early.Ahead(frames); soon != nil {
		return *t.flows.chain(soon.hash)
	}
	return nil
}

func (t *tracking) newFlow(key flowKey) *flow {
	f := &flow{key: key, place: int32(len(t.all))}
	t.noteReturn(key)
	t.separate(f, &f.firstConn)
	t.flows.put(f)
	t.all = append(t.all, f)
	return f
}

// pathMTU returns the MTU of a flow's packets, or 0.
func (t *tracking) pathMTU(f *flow) int {
	switch {
	case f.conn.handshake != nil && f.conn.handshake.MTU != 0:
		return f.conn.handshake.MTU
	case t.MTU != 0:
		return t.MTU
	case f.mtu == 0 && f.peer != nil:
		return int(f.peer.mtu)
	}
	return int(f.mtu)
}

func (f *flow) learnMTU(p *packet) {
	if n := p.length; f.mtu == 0 && n > 0 && n <= wire.MaxMTU {
		f.largest = max(f.largest, uint16(n))
		if !p.role.ends && n >= wire.MinMTU && n&(n-1) == 0 {
			f.mtu = uint16(n)
		}
	}
}

func (t *tracking) forgetKey(key flowKey) {
	if f := t.flows.get(&key); f != nil {
		t.forget(f.conn)
	}
}

// forget ends a connection and frees its queue pairs for another.
func (t *tracking) forget(c *Conn) {
	t.end(c)
	for _, f := range c.flows {
		if f == nil || f.place < 0 {
			continue
		}
		t.removeFromIndex(f)
		t.settle(f)
		t.flows.remove(f)
		last := t.all[len(t.all)-1]
		t.all[f.place], last.place = last, f.place
		t.all[len(t.all)-1] = nil
		t.all, f.place, f.held, f.candidates = t.all[:len(t.all)-1], -1, nil, nil
		t.allRecords -= int(f.countedRecords)
		t.dropEarlier(f.key)
	}
}
