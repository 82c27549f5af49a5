package stats

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// side is one direction of a connection: the packets from one address to a queue pair at another.
type side struct {
	event.Side
	from       address
	to         endpoint
	service    uint8
	firstFrame int

	// The rest belongs to the goroutine that adds up.
	Volume
	trouble
	lastFrame int
	connState          // on the latest packet
	psns      sidePSNs // only for plots
}

// connections counts by side, because the tracker may give a side to another connection when it finds its peer.
type connections struct {
	program  *dec.Program
	sides    []*side
	bySide   map[event.Side]*side
	recent   [1024]recentSide // spares most packets the map
	overflow Volume
	sampler  *sampler // only for plots
	pageRows int
}

// recentSide repeats the key, so that the run need not touch a side that another core is adding to.
type recentSide struct {
	key  event.Side
	side *side
}

func (cs *connections) recentAt(key event.Side) *recentSide {
	return &cs.recent[uint(2*key.ID+int(key.Direction))%uint(len(cs.recent))]
}

func (cs *connections) begin(program *dec.Program, plots bool) {
	cs.program, cs.bySide = program, map[event.Side]*side{}
	if plots {
		cs.sampler = newSampler()
	}
}

func (f *packetFields) sideOf(p *dec.Packet) event.Side {
	return event.Side{ID: int(p.Nums[f.id]), Direction: uint8(p.Nums[f.direction])}
}

// add counts a packet that has a side.
func (cs *connections) add(r *reading) {
	s := r.side
	s.Volume.add(r.volume())
	if r.troubled() {
		s.trouble.add(r.trouble())
	}
	s.lastFrame, s.connState = r.frame, r.state
	if cs.sampler != nil {
		cs.sampler.add(&s.psns, r.sample(), int(r.resends))
	}
}

// sideOf returns nil if there is no room for the packet's side.
func (cs *connections) sideOf(l *layout, p *dec.Packet) *side {
	key := l.fields.sideOf(p)
	recent := cs.recentAt(key)
	if recent.side != nil && recent.key == key {
		return recent.side
	}
	s := cs.bySide[key]
	if s == nil && len(cs.sides) < maxRows {
		s = &side{Side: key, from: l.src.read(p), to: l.destination(p), firstFrame: p.Frame.Number, service: uint8(l.opcode.Load(p) >> 5)}
		cs.sides, cs.bySide[key] = append(cs.sides, s), s
	}
	*recent = recentSide{key, s}
	return s
}

// revise follows the tracker when it gives a side to another connection.
func (cs *connections) revise(r event.Revision) {
	if s := cs.bySide[r.Old]; s != nil {
		delete(cs.bySide, r.Old)
		s.Side, cs.bySide[r.New] = r.New, s
		*cs.recentAt(r.Old) = recentSide{}
	}
}

// connection is the sides that have one id, in the order of their directions.
type connection []*side

func (c connection) id() int { return c[0].ID }

func (c connection) sums() (v Volume, t trouble) {
	for _, s := range c {
		v.add(s.Volume)
		t.add(s.trouble)
	}
	return v, t
}

// latest returns the side that has the tracker's last word on the connection.
func (c connection) latest() *side {
	return slices.MaxFunc(c, func(a, b *side) int { return a.lastFrame - b.lastFrame })
}

// ranked returns the troubled connections first, and then the busiest.
func (cs *connections) ranked() (all []connection) {
	slices.SortFunc(cs.sides, func(a, b *side) int {
		return cmp.Or(a.ID-b.ID, int(a.Direction)-int(b.Direction), a.firstFrame-b.firstFrame)
	})
	start := 0
	for i, s := range cs.sides {
		if i+1 == len(cs.sides) || cs.sides[i+1].ID != s.ID {
			all, start = append(all, cs.sides[start:i+1]), i+1
		}
	}
	slices.SortFunc(all, func(a, b connection) int {
		aVolume, aTrouble := a.sums()
		bVolume, bTrouble := b.sums()
		return cmp.Or(bTrouble.sum()-aTrouble.sum(), bVolume.Frames-aVolume.Frames, a.id()-b.id())
	})
	return all
}

func (cs *connections) resolution(c connection) string {
	if len(c) > 1 && !c.latest().paired {
		return "INFERRED" // after its last packet, by responses that still waited for their requests
	}
	return memberName(cs.program.Enum("conn_resolution"), uint64(c.latest().resolved))
}

// describe spells out a connection that is to be listed.
func (cs *connections) describe(c connection) Connection {
	latest := c.latest()
	volume, trouble := c.sums()
	row := Connection{
		ID: c.id(), Service: memberName(cs.program.Enum("service"), uint64(latest.service)), A: latest.from.String(), B: latest.to.String(),
		Resolved: cs.resolution(c), Provisional: latest.provisional, FirstFrame: latest.firstFrame, LastFrame: latest.lastFrame,
		Volume: volume, Resends: trouble.resends, Gaps: trouble.gaps, NAKs: trouble.naks, RNRNAKs: trouble.rnrNAKs,
	}
	if peer := slices.IndexFunc(c, func(s *side) bool { return s.Direction != latest.Direction }); peer >= 0 {
		end := c[peer].to
		if end.kind != latest.to.kind { // RoCE v1 one way and v2 the other: write both addresses alike
			end.address = latest.from
		}
		row.A = end.String()
	} else if latest.paired {
		row.A = endpoint{latest.from, latest.srcQP}.String()
	}
	if latest.Direction == 1 {
		row.A, row.B = row.B, row.A
	}
	if latest.protocol != 0 {
		row.Protocol = memberName(cs.program.Enum("conn_protocol"), uint64(latest.protocol))
	}
	for _, s := range c {
		row.FirstFrame, row.MTU = min(row.FirstFrame, s.firstFrame), max(row.MTU, int(s.mtu))
	}
	return row
}

func (cs *connections) report(r *Report, top int) {
	cs.bySide = nil // no packet follows
	all := cs.ranked()
	list := &Connections{
		Count: len(all), Resolved: map[string]int{}, Rows: []Connection{},
		Omitted: Omitted{Overflow: cs.overflow.Frames > 0, Volume: cs.overflow},
	}
	for i, c := range all {
		list.Resolved[cs.resolution(c)]++
		if i < listed(top, len(all)) {
			list.Rows = append(list.Rows, cs.describe(c))
			continue
		}
		volume, _ := c.sums()
		list.Omitted.Rows++
		list.Omitted.add(volume)
	}
	r.Connections = list
	if r.Plots != nil {
		cs.plot(r.Plots, all, nil)
		r.Plots.Connections = cs.listForPage(all)
	}
}

// maxPageRows is how many connections a page lists.
const maxPageRows = 1000

// listForPage takes the connections as they are ranked. However its list is cut, that keeps the first of both orders.
func (cs *connections) listForPage(all []connection) (rows []Connection) {
	limit := min(cs.pageRows, len(all))
	turn := max(1, min(5, limit/2))
	queues, listed := [2][]connection{all, busiestFirst(all)}, map[int]bool{}
	for len(rows) < limit {
		queue := &queues[len(rows)/turn%2]
		c := (*queue)[0]
		*queue = (*queue)[1:]
		if !listed[c.id()] {
			listed[c.id()], rows = true, append(rows, cs.describe(c))
		}
	}
	return rows
}

func busiestFirst(all []connection) []connection {
	return slices.SortedStableFunc(slices.Values(all), func(a, b connection) int {
		aVolume, _ := a.sums()
		bVolume, _ := b.sums()
		return bVolume.Frames - aVolume.Frames
	})
}
