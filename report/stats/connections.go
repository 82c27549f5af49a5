package stats

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// indexedIDs is how many values of conn.id have their sides found without hashing.
const indexedIDs = 1 << 20

// flowKey is the packets from one address to a queue pair at another.
type flowKey struct {
	from address
	to   endpoint
}

// pairing is what the tracker has last said of a side.
type pairing struct {
	id                  int
	direction, resolved uint8
	provisional         bool
}

// side is one direction of a connection.
type side struct {
	pairing
	Volume
	lastFrame, resends, gaps, naks, rnrNAKs int
	mtu, protocol                           uint16
	flowKey
	firstFrame int
	service    uint8
	paired     bool
	srcQP      uint32
	tracks     *sideTracks // only for plots
}

// connections counts by side. The tracker may renumber a side when it finds its peer, so
// the sides are put together only at the end.
type connections struct {
	sides    []*side
	byID     []*side // by conn.id and direction
	byFlow   map[flowKey]*side
	overflow Volume
	plotter  *plotter

	header                                                     *dec.Header
	id, direction, srcQP, resolved, provisional, mtu, protocol slot
	retransmit, gap, late                                      slot
	resolutions, protocols, services                           *dec.Enum
}

func (cs *connections) begin(c *compiler, o Options) {
	cs.header, cs.byFlow = c.program.Header("conn"), map[flowKey]*side{}
	cs.id, cs.direction, cs.srcQP = c.slot("conn", "id"), c.slot("conn", "direction"), c.slot("conn", "src_qp")
	cs.resolved, cs.provisional = c.slot("conn", "resolved"), c.slot("conn", "provisional")
	cs.mtu, cs.protocol = c.slot("conn", "mtu"), c.slot("conn", "protocol")
	cs.retransmit, cs.gap, cs.late = c.slot("rc", "retransmit"), c.slot("rc", "gap"), c.slot("rc", "late")
	cs.resolutions, cs.protocols, cs.services = c.program.Enum("conn_resolution"), c.program.Enum("conn_protocol"), c.program.Enum("service")
	if o.Plots {
		cs.plotter = newPlotter(o.Focus)
	}
}

// count reports false if there is no room for the packet's side.
func (cs *connections) count(l *layout, p *dec.Packet, one *load, kind PointKind) bool {
	now := pairing{int(p.Nums[cs.id]), uint8(p.Nums[cs.direction]), uint8(p.Nums[cs.resolved]), p.Nums[cs.provisional] != 0}
	var s *side
	if at := 2*now.id + int(now.direction); at < len(cs.byID) {
		s = cs.byID[at]
	}
	if s == nil || s.pairing != now || s.to.qp != uint32(l.qp.Load(p)) || s.to.low != l.dst.low.Load(p) {
		if s = cs.find(l, p, now); s == nil {
			cs.overflow.add(one.Volume)
			return false
		}
	}
	s.add(one.Volume)
	s.lastFrame, s.mtu, s.protocol = p.Frame.Number, uint16(cs.mtu.get(p)), uint16(p.Nums[cs.protocol])
	s.resends += one.resends
	skips := cs.gap.get(p) > 0
	if skips {
		s.gaps++
	}
	switch kind {
	case NAK:
		s.naks++
	case RNRNAK:
		s.rnrNAKs++
	default:
	}
	if cs.plotter != nil {
		response := kind != Request
		if !response && (one.resends > 0 || cs.late.get(p) != 0) {
			kind = Resend
		} else if skips && kind < NAK {
			kind = Gap
		}
		cs.plotter.add(s, response, sample{time: p.Frame.Time, frame: p.Frame.Number, psn: int64(l.psn.Load(p)), kind: kind})
	}
	return true
}

// find returns the side of a packet that is new, or whose pairing has changed.
func (cs *connections) find(l *layout, p *dec.Packet, now pairing) *side {
	key := flowKey{l.src.read(p), endpoint{l.dst.read(p), uint32(l.qp.Load(p))}}
	s := cs.byFlow[key]
	// Pairing lowers a number, and undoing it raises one. Otherwise a higher number is a new lifetime.
	if s == nil || now.id > s.id && !s.provisional {
		if len(cs.sides) == maxRows {
			return nil
		}
		s = &side{flowKey: key, firstFrame: p.Frame.Number, service: uint8(l.opcode.Load(p) >> 5)}
		cs.sides, cs.byFlow[key] = append(cs.sides, s), s
	}
	s.pairing, s.paired, s.srcQP = now, cs.srcQP.known(p), uint32(cs.srcQP.get(p))
	if at := 2*now.id + int(now.direction); now.id < indexedIDs {
		cs.byID = append(cs.byID, make([]*side, max(0, at+1-len(cs.byID)))...)
		cs.byID[at] = s
	}
	// The peer may send nothing more, from which it would learn this.
	if peer := cs.byFlow[flowKey{key.to.address, endpoint{key.from, s.srcQP}}]; s.paired && peer != nil && peer != s {
		if peer.id == now.id || peer.id > now.id && (!peer.paired || peer.provisional) {
			peer.pairing, peer.paired, peer.srcQP = pairing{now.id, 1 - now.direction, now.resolved, now.provisional}, true, key.to.qp
		}
	}
	return s
}

func (s *side) sender() string {
	if s.paired {
		return endpoint{s.from, s.srcQP}.String()
	}
	return s.from.String()
}

// group is the sides of one connection, with their sums.
type group struct {
	Connection
	sides  []*side
	latest *side
}

func (g *group) troubles() int { return g.Resends + g.Gaps + g.NAKs + g.RNRNAKs }

// groups returns the troubled first, and then the busiest.
func (cs *connections) groups() (groups []*group) {
	slices.SortStableFunc(cs.sides, func(a, b *side) int { return cmp.Or(a.id-b.id, int(a.direction)-int(b.direction)) })
	for _, s := range cs.sides {
		if len(groups) == 0 || groups[len(groups)-1].ID != s.id {
			groups = append(groups, &group{Connection: Connection{ID: s.id, FirstFrame: s.firstFrame}, latest: s})
		}
		g := groups[len(groups)-1]
		if g.sides = append(g.sides, s); s.lastFrame > g.latest.lastFrame {
			g.latest = s
		}
		g.add(s.Volume)
		g.FirstFrame, g.LastFrame, g.MTU = min(g.FirstFrame, s.firstFrame), g.latest.lastFrame, max(g.MTU, int(s.mtu))
		g.Resends, g.Gaps, g.NAKs, g.RNRNAKs = g.Resends+s.resends, g.Gaps+s.gaps, g.NAKs+s.naks, g.RNRNAKs+s.rnrNAKs
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(b.troubles()-a.troubles(), b.Frames-a.Frames, a.ID-b.ID) })
	return groups
}

// describe spells out a connection that is to be listed.
func (cs *connections) describe(g *group) Connection {
	c, s := g.Connection, g.latest
	if c.A, c.B = s.sender(), s.to.String(); s.direction == 1 {
		c.A, c.B = c.B, c.A
	}
	c.Service, c.Resolved, c.Provisional = memberName(cs.services, uint64(s.service)), memberName(cs.resolutions, uint64(s.resolved)), s.provisional
	if s.protocol != 0 {
		c.Protocol = memberName(cs.protocols, uint64(s.protocol))
	}
	return c
}

func (cs *connections) report(r *Report, top int) {
	groups := cs.groups()
	list := &Connections{
		Count: len(groups), Resolved: map[string]int{}, Rows: []Connection{},
		Omitted: Omitted{Overflow: cs.overflow.Frames > 0, Volume: cs.overflow},
	}
	for i, g := range groups {
		if list.Resolved[memberName(cs.resolutions, uint64(g.latest.resolved))]++; i < listed(top, len(groups)) {
			list.Rows = append(list.Rows, cs.describe(g))
		} else {
			list.Omitted.Rows++
			list.Omitted.add(g.Volume)
		}
	}
	if r.Connections = list; r.Plots != nil {
		for _, g := range chooseForPlots(groups) {
			r.Plots.PSN = append(r.Plots.PSN, g.plot(cs.describe(g)))
		}
		r.Plots.OmittedConnections = len(groups) - len(r.Plots.PSN)
	}
}
