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
	path       *path // nil but for RoCEv2
	pace       *pace
	lag        float64 // at the end, that of its direction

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
	hosts    map[address]*host
	recent   [1024]recentSide // spares most packets the map
	overflow Volume
	sampler  *sampler // only for plots
	pageRows int

	congestion *congestion
}

// recentSide repeats the key, so that the run need not touch a side that another core is adding to.
type recentSide struct {
	key  event.Side
	side *side
	pace *pace
}

// noSide stands for that of a packet outside any connection. It never changes.
var noSide recentSide

func (cs *connections) recentAt(key event.Side) *recentSide {
	return &cs.recent[uint(2*key.ID+int(key.Direction))%uint(len(cs.recent))]
}

func (cs *connections) begin(program *dec.Program, plots bool) {
	cs.program, cs.bySide, cs.hosts = program, map[event.Side]*side{}, map[address]*host{}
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
	if s.path != nil && r.payload > 0 {
		cs.congestion.addData(s.path, r.time, int(r.bytes))
	}
	if cs.sampler != nil {
		cs.sampler.add(&s.psns, r.sample(), int(r.resends))
	}
}

// sideOf returns an entry with no side if there is no room for the packet's. It is valid until the next call.
func (cs *connections) sideOf(l *layout, p *dec.Packet) *recentSide {
	key := l.fields.sideOf(p)
	recent := cs.recentAt(key)
	if recent.side == nil || recent.key != key {
		*recent = cs.find(key, l, p)
	}
	return recent
}

func (cs *connections) find(key event.Side, l *layout, p *dec.Packet) recentSide {
	if s := cs.bySide[key]; s != nil {
		return recentSide{key, s, s.pace}
	}
	if len(cs.sides) == maxRows {
		return noSide
	}
	s := &side{Side: key, from: l.src.read(p), to: l.destination(p), firstFrame: p.Frame.Number, service: uint8(l.opcode.Load(p) >> 5)}
	if cs.hosts[s.from] == nil {
		cs.hosts[s.from] = &host{sent: [roles]int64{never, never, never}, throttled: never}
	}
	s.pace = newPace(s, cs.hosts[s.from], linkSender{macOf(l.mac, p), cs.congestion.priorityOf(l.class, p)})
	s.path = cs.congestion.pathOf(l.class, p)
	cs.sides = append(cs.sides, s)
	cs.enter(s)
	return recentSide{key, s, s.pace}
}

// enter makes a side known by its key, and to its peer.
func (cs *connections) enter(s *side) {
	cs.bySide[s.Side] = s
	if peer := cs.bySide[opposite(s.Side)]; peer != nil {
		s.pace.peer, peer.pace.peer = peer.pace, s.pace
	}
}

func opposite(key event.Side) event.Side { return event.Side{ID: key.ID, Direction: 1 - key.Direction} }

// paceOf returns nil for a side of which no packet has been counted.
func (cs *connections) paceOf(key event.Side) *pace {
	if recent := cs.recentAt(key); recent.pace != nil && recent.key == key {
		return recent.pace
	}
	if s := cs.bySide[key]; s != nil {
		return s.pace
	}
	return nil
}

// hide takes a packet that the filter leaves out.
func (cs *connections) hide(key event.Side, frame int) {
	for _, pc := range [...]*pace{cs.paceOf(key), cs.paceOf(opposite(key))} {
		if pc != nil {
			pc.hidden = frame
		}
	}
}

// revise follows the tracker when it gives a side to another connection.
func (cs *connections) revise(r event.Revision) {
	s := cs.bySide[r.Old]
	if s == nil {
		return
	}
	delete(cs.bySide, r.Old)
	*cs.recentAt(r.Old) = noSide
	if peer := s.pace.peer; peer != nil {
		peer.peer, s.pace.peer = nil, nil
	}
	s.Side = r.New
	cs.enter(s)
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

func (c connection) lag() (factor float64) {
	for _, s := range c {
		factor = max(factor, s.lag)
	}
	return factor
}

// latency returns nil if there are no values of the kind.
func (c connection) latency(kind int) *Latency {
	var sketches []*sketch
	for _, s := range c {
		sketches = append(sketches, s.pace.latency[kind])
	}
	return sumUp(kind, sketches...)
}

// latest returns the side that has the tracker's last word on the connection.
func (c connection) latest() *side {
	return slices.MaxFunc(c, func(a, b *side) int { return a.lastFrame - b.lastFrame })
}

// ranked returns the stragglers first, then the troubled connections, and then the busiest.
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
		return cmp.Or(cmp.Compare(b.lag(), a.lag()), bTrouble.sum()-aTrouble.sum(), bVolume.Frames-aVolume.Frames, a.id()-b.id())
	})
	return all
}

func (cs *connections) resolution(c connection) string {
	if len(c) > 1 && !c.latest().paired {
		return "INFERRED" // after its last packet, by responses that still waited for their requests
	}
	return cs.program.Enum("conn_resolution").NameOf(uint64(c.latest().resolved))
}

// describe spells out a connection that is to be listed.
func (cs *connections) describe(c connection) Connection {
	latest := c.latest()
	volume, trouble := c.sums()
	row := Connection{
		ID: c.id(), Service: cs.program.Enum("service").NameOf(uint64(latest.service)), A: latest.from.String(), B: latest.to.String(),
		Resolved: cs.resolution(c), Provisional: latest.provisional, FirstFrame: latest.firstFrame, LastFrame: latest.lastFrame,
		Volume: volume, Resends: trouble.resends, Gaps: trouble.gaps, NAKs: trouble.naks, RNRNAKs: trouble.rnrNAKs,
		AckLatency: c.latency(ackLatency), MessageLatency: c.latency(messageLatency),
	}
	if peer := slices.IndexFunc(c, func(s *side) bool { return s.Direction != latest.Direction }); peer >= 0 {
		end := c[peer].to
		if end.Kind != latest.to.Kind { // RoCE v1 one way and v2 the other: write both addresses alike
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
		row.Protocol = cs.program.Enum("conn_protocol").NameOf(uint64(latest.protocol))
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
