package transport

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/handshake"
	"github.com/ibscript/ibscript/stdlib/internal/nccl"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// Tracker supplies conn, rc and origin on packets, the msg and episode levels, and those of the upper protocols.
func Tracker(settings func(*event.Feed) (Settings, error), upper Upper) event.Tracker {
	tracker := event.Tracker{
		Supplies: append([]string{"conn", "rc", "origin", "msg", "episode", "copy"}, nccl.Headers...),
		Reads: []string{
			"sll", "cnp", "deth", "lrh", "grh", "ip", "udp", "vlan", "vxlan", "transport", "contents", "bth", "reth", "aeth", "atomic_eth", "atomic_ack_eth",
			"immdt", "ieth", "payload", "icrc", "trim", "cm_req", "cm_path", "cm_rep", "cm_dreq", "cm_drep", nccl.GrantHeader,
		},
		Lasting:   []string{"conn.id", "conn.direction", "conn.src_qp", "conn.dest_qp", "conn.service_id"},
		AlsoReads: protocolHeaders,
		Illegible: illegible,
	}
	plain := tracker
	tracker.Start = func(feed *event.Feed) (event.Tracking, error) {
		stated, err := settings(feed)
		if err != nil {
			return nil, err
		}
		t, err := start(feed, stated, &upper)
		if err != nil {
			return nil, err
		}
		return t, t.startScout(plain)
	}
	tracker.AlsoSupplies = upper.Supplies
	return tracker
}

// protocolHeaders returns those that can name a connection's protocol, or offer a buffer.
func protocolHeaders(program *dec.Program) (found dec.HeaderSet) {
	for _, h := range program.Headers() {
		if h.ByName[handshake.ProtocolField] != nil || makesOffers(h) {
			found.Add(h)
		}
	}
	return found
}

// tracking is the tracker at work on one trace.
type tracking struct {
	Settings
	flowTable
	handshakes
	pairing
	offers
	lookahead
	usage
	recognition
	sentOrder
	directions directions
	numbers    map[uint32]numberUse // nil unless a dump tells no ends

	feed     *event.Feed
	finder   *fields.Finder
	facts    facts
	emitter  *emitter
	observer Observer       // nil in a scout
	nccl     *nccl.Tracker  // nil unless something listens to it
	matchers []*dec.Matcher // of the assignments
	// assembles says whether anything listens to messages: of an unassigned connection, and of another.
	assembles struct{ unassigned, assigned bool }

	// outlines says that the listeners read only the numbers of any message, and wholeUnassigned that some may read more of an unassigned one.
	outlines, wholeUnassigned bool
	sawGap                    bool
	spares                    spares

	early     *event.Early[reading]
	late      reading // of a packet that was not read early
	packet    packet
	predicts  bool // see takeOrdinary
	goodCRC   bool
	lossy     bool // the capture has been found to lack packets
	reorders  bool // some flow is sprayed or repeats selectively
	samples   samples
	sightings *[sightings]sighting
	blindIn   int // the latest frame that acknowledged much that the capture lacks
	// answeredVersions has a bit for each RoCE version in which requests have been answered.
	answeredVersions uint8

	// What is over, and waits until the listeners have seen the packet at hand.
	messages  []*Message
	episodes  []*episode
	notices   []notice
	flush     func()
	scheduled bool
}

func start(feed *event.Feed, settings Settings, upper *Upper) (*tracking, error) {
	t := &tracking{Settings: settings, feed: feed, finder: &fields.Finder{Program: feed.Program, For: "connections"}}
	t.flows, t.index = newFlowMap(), map[bucketKey]*bucket{}
	t.startHandshakes()
	t.directions.seen.Size = maxDirections
	t.early, t.predicts = event.NewEarly[reading](feed), feed.Predicts() && !feed.Untimed
	t.strays = map[strayKey][]*episode{}
	t.flush, t.expiry.Ring = t.emitEnded, t.expireHeld
	t.facts, t.emitter = newFacts(t.finder), newEmitter(t)
	newPacketReader(fields.Binding{Finder: t.finder})
	handshake.NewReader(fields.Binding{Finder: t.finder})
	if upper != nil {
		t.nccl = nccl.Start(feed, t.finder)
	}
	if t.finder.Err != nil {
		return nil, t.finder.Err
	}
	for _, assignment := range settings.Assignments {
		t.matchers = append(t.matchers, assignment.When.Matcher())
	}
	t.assembles.assigned = feed.Wants(t.emitter.message.Header)
	t.outlines = feed.Outlined(t.emitter.message.Header.Level)
	if upper == nil {
		return t, nil
	}
	observer, err := upper.Start(feed, settings)
	t.observer = observer
	return t, err
}

func (t *tracking) Bind(shape *dec.Shape) func(*dec.Packet) {
	b := fields.Binding{Finder: t.finder, Shape: shape}
	if b.Present("bth") != dec.True {
		return nil
	}
	r := newPacketReader(b)
	take := t.bindTransport(b, r)
	if r.path.Addressless && !shape.Directed {
		take = t.watchEnds(r, take)
	}
	switch {
	case r.path.Version != 0 && !r.unusable && (b.Present("deth") == dec.True || b.Present("cnp") == dec.True):
		return func(p *dec.Packet) {
			if !t.seenElsewhere(r, p) {
				take(p)
			}
		}
	case r.iface != dec.Word{}:
		return func(p *dec.Packet) {
			t.packet.iface = r.interfaceOf(p)
			take(p)
		}
	}
	return take
}

func (t *tracking) bindTransport(b fields.Binding, r *packetReader) func(*dec.Packet) {
	if cm := handshake.NewReader(b); cm != nil {
		return func(p *dec.Packet) {
			if r.usable(p) && t.crcAccepted(r, p) {
				path := &t.late.key.Path
				r.path.Read(p, path)
				t.directions.note(path)
				t.manage(cm, p, *path)
			}
		}
	}
	t.bindOffers(r, b)
	if r.readsEarly() {
		t.early.Bind(b.Shape, r.read)
	}
	asked := false
	return func(p *dec.Packet) {
		if !asked {
			asked = true
			t.meetShape(r, p)
		}
		if r.usable(p) {
			t.take(r, p)
		}
	}
}

// meetShape takes the first packet of a shape.
func (t *tracking) meetShape(r *packetReader, p *dec.Packet) {
	t.offering = t.offering || r.offers != nil || r.grant != nil
	if r.path.Addressless && !p.Shape.Directed {
		t.feed.Caveat("no tx or rx")
	}
	if t.assembles.assigned {
		t.noteInterest(t.emitter.unassignedInterest(&p.Frame, p.Data))
	}
}

// expectAnyShape takes a gap. What fills it may begin a message that is wanted, and then the packets behind it must have waited.
func (t *tracking) expectAnyShape(p *packet) {
	if t.assembles.assigned && !t.sawGap {
		t.sawGap = true
		t.noteInterest(t.emitter.unassignedInterest(p.frame, nil))
	}
}

// noteInterest takes what the listeners want of the unassigned messages that begin with one shape of packet.
func (t *tracking) noteInterest(interest event.Interest) {
	t.assembles.unassigned = t.assembles.unassigned || interest != event.Unheard
	t.wholeUnassigned = t.wholeUnassigned || interest == event.InWhole && !t.outlines
}

// crcAccepted is false for a bad ICRC, unless the capture has spoiled every one so far.
func (t *tracking) crcAccepted(r *packetReader, p *dec.Packet) bool {
	ok := dec.True
	if p.Passed&r.crcOK.Check == 0 {
		ok = r.crcOK.Eval(p)
	}
	t.packet.intact = ok == dec.True
	t.goodCRC = t.goodCRC || ok == dec.True
	return (ok != dec.False || !t.goodCRC) && !r.trimmed
}

// take tracks a packet that is no CM message.
func (t *tracking) take(r *packetReader, from *dec.Packet) {
	read := t.early.Reading()
	if read == nil {
		read = &t.late
		r.read(from, read)
	}
	p, key := &t.packet, &read.key
	p.headers, p.role, p.reader, p.event, p.frame = read.headers, roleOf(read.opcode), r, from, &from.Frame
	switch p.opcode >> 5 {
	case wire.ServiceRC, wire.ServiceUC, wire.ServiceXRC:
	case wire.ServiceUD:
		if key.qp > 1 {
			t.takeDatagram(r, from, key)
		}
		return
	default:
		return
	}
	if len(t.all) > manyFlows {
		t.prefetchFlows()
	}
	f := t.flows.hashed(key, read.hash)
	if f != nil && from.Passed&r.crcOK.Check != 0 && t.takeOrdinary(f, p) {
		return
	}
	if f != nil && (f.repeatsUnasked(p) && t.feed.FindsTaps(event.Repeats) || f.skips(p) && t.feed.FindsTaps(event.Skips)) {
		return
	}
	if rate := int64(p.frame.Sampling); rate > 0 {
		t.samples.stated, t.samples.rate = rate, rate
	}
	if f == nil || f.latest.frame == 0 {
		f = t.firstPacket(p, key)
	}
	if !t.crcAccepted(r, from) {
		t.damaged(f, p)
		return
	}
	if f == nil {
		f = t.flowOf(key)
	}
	t.visit(f)
	f = t.renew(f, p)
	if f.latest.frame == 0 {
		f.born, f.service, f.version = p.frame.Number, p.opcode>>5, r.path.Version
		t.foresee(f)
	}
	if f.conn.protocol == 0 && t.matchers != nil {
		t.assign(f, from, p.role.response)
	}
	t.facts.begin(from)
	t.compareService(f, p)
	isCopy := t.copied(f, p)
	switch {
	case isCopy:
	case p.role.response:
		t.response(f, p)
	default:
		t.request(f, p)
	}
	t.compareSettings(f, p)
	f.conn.supply(from, f, p.role.response)
	t.tick()
}

// firstPacket notes the direction of a packet that begins a flow, or is tracked under another network.
// It returns its flow, if there is one yet.
func (t *tracking) firstPacket(p *packet, key *flowKey) *flow {
	d := t.directions.note(&key.Path)
	d.reliable = d.reliable || p.opcode>>5 != wire.ServiceUC
	return t.flows.get(key)
}

// takeDatagram takes a UD packet for an ordinary queue pair, which should not be a connected one.
func (t *tracking) takeDatagram(r *packetReader, from *dec.Packet, key *flowKey) {
	p := &t.packet
	// Whether an ICRC has been good must not depend on who listens.
	if len(t.all) == 0 && !t.assembles.unassigned && t.goodCRC || !t.crcAccepted(r, from) {
		return
	}
	if t.assembles.unassigned {
		t.datagram(p)
	}
	f := t.flows.get(key)
	if f == nil || f.conn.closing {
		return
	}
	if f.conn.live() && t.lossless() || f.started && f.extend(p.psn) == f.next {
		t.facts.begin(from)
		t.facts.set(rcExpectedService, uint64(f.connectedAs()))
		f.conn.supply(from, f, false)
	}
}

// compareService states when a packet's service is not that of its connection.
func (t *tracking) compareService(f *flow, p *packet) {
	if service, expected := p.opcode>>5, f.connectedAs(); service != expected {
		// Only the opcodes of XRC's requests differ in their headers from RC's.
		alike := p.role.response && service != wire.ServiceUC && expected != wire.ServiceUC
		if !alike && (f.conn.live() || !p.role.response && f.extend(p.psn) == f.next) {
			t.facts.set(rcExpectedService, uint64(expected))
		} else if !alike {
			f.service = service // the queue pair has been put to another use
		}
	}
}

// compareSettings states when a packet has another partition than its handshake, or another path MTU than its peer.
func (t *tracking) compareSettings(f *flow, p *packet) {
	const partition = 0x7fff
	if cm := f.conn.handshake; cm != nil && (cm.PKey^p.pKey)&partition != 0 && cm.PKey&partition != 0 && !f.conn.closing {
		t.facts.set(rcExpectedPKey, uint64(cm.PKey))
	}
	if peer := f.peer; !p.role.ends && peer != nil && peer.mtu != f.mtu && peer.mtu != 0 && f.mtu != 0 {
		t.facts.set(rcPeerMTU, uint64(peer.mtu))
	}
}

// assign gives a connection the protocol of the first assignment that a packet meets.
func (t *tracking) assign(f *flow, p *dec.Packet, response bool) {
	f.conn.supply(p, f, response)
	for i, matcher := range t.matchers {
		if matcher.Eval(p) == dec.True {
			f.conn.protocol = t.Assignments[i].Protocol
			t.endTrial(f.conn)
			return
		}
	}
}

// lossless reports whether the capture is declared whole, and has not said otherwise.
func (t *tracking) lossless() bool { return t.Lossless && !AdmitsLoss(t.feed) }

// AdmitsLoss reports whether the source says that it has left frames out.
func AdmitsLoss(feed *event.Feed) bool { return feed.Provenance.Filtered || feed.Lost() > 0 }

// schedule has what is over emitted after the packet at hand.
func (t *tracking) schedule() {
	if !t.scheduled {
		t.scheduled = true
		t.feed.Later(t.flush)
	}
}

func (t *tracking) emitEnded() {
	for _, m := range t.messages {
		t.emitter.emitMessage(m)
		t.spares.release(m)
	}
	for i := range t.notices {
		t.notices[i].deliver(t.observer)
	}
	for _, e := range t.episodes {
		t.emitter.emitEpisode(e)
	}
	if t.nccl != nil {
		t.nccl.Emit()
	}
	clear(t.messages)
	clear(t.notices)
	clear(t.episodes)
	t.messages, t.notices, t.episodes, t.scheduled = t.messages[:0], t.notices[:0], t.episodes[:0], false
}

func (t *tracking) Finish() {
	t.releaseAll()
	for _, f := range t.all {
		t.end(f.conn)
	}
	switch alone, all := t.directions.oneWay(); {
	case t.OneWay, alone > 0 && alone == all:
		t.feed.Caveat("one direction only")
	case alone > 0:
		t.feed.Caveat("one direction only between some hosts")
	}
	t.doubtEnds()
	t.samples.estimate()
	t.reportLimits()
	if !t.SentOrder {
		slices.SortStableFunc(t.messages, func(a, b *Message) int { return cmp.Compare(a.First.Number, b.First.Number) })
	}
	slices.SortStableFunc(t.episodes, func(a, b *episode) int { return cmp.Compare(a.first.frame, b.first.frame) })
	t.emitEnded()
}
