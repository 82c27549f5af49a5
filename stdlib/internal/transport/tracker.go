// Package transport follows connected queue pairs: it pairs them, keeps each direction's
// PSNs, assembles messages, and gathers each disturbance into an episode. It states facts and judges nothing.
//
// A flow is the packets from one address to a queue pair at another. It carries the
// requests of its sender, and the responses to the requests of its peer flow.
package transport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// protocolField is the field by which a header in a connection request names the connection's protocol.
const protocolField = "conn_protocol"

// Tracker supplies conn, rc and origin on packets, the msg and episode levels, and those of the upper protocols.
func Tracker(settings func(*runtime.Feed) (Settings, error), uppers ...Upper) runtime.Tracker {
	tracker := runtime.Tracker{
		Supplies: []string{"conn", "rc", "origin", "msg", "episode"},
		Reads: []string{
			"lrh", "grh", "ip", "vlan", "vxlan", "transport", "contents", "bth", "reth", "aeth", "atomic_eth", "atomic_ack_eth",
			"immdt", "ieth", "payload", "icrc", "cm_req", "cm_path", "cm_rep", "cm_dreq", "cm_drep",
		},
		Lasting:   []string{"conn.id", "conn.direction", "conn.src_qp", "conn.dest_qp", "conn.service_id"},
		AlsoReads: func(h *lang.Header) bool { return h.ByName[protocolField] != nil },
		Start: func(feed *runtime.Feed) (runtime.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			return start(feed, stated, uppers)
		},
	}
	for _, upper := range uppers {
		tracker.Supplies, tracker.Reads = append(tracker.Supplies, upper.Header), append(tracker.Reads, upper.Reads...)
	}
	return tracker
}

// tracking is the tracker at work on one trace.
type tracking struct {
	Settings
	flowTable
	handshakes
	pairing

	feed      *runtime.Feed
	finder    *fields.Finder
	facts     facts
	emitter   *emitter
	observers map[uint16]Observer // by protocol
	matchers  []*lang.Matcher     // of the assignments
	// assembles says whether anything listens to messages: of an unassigned connection, and of another.
	assembles struct{ unassigned, assigned bool }

	outlines bool // the listeners read only the numbers of a message
	spare    []*Message

	packet  packet
	key     flowKey
	goodCRC bool
	lossy   bool // the capture has been found to lack packets

	// What is over, and waits until the listeners have seen the packet at hand.
	messages  []*Message
	episodes  []*episode
	notices   []func()
	flush     func()
	scheduled bool
}

func start(feed *runtime.Feed, settings Settings, uppers []Upper) (runtime.Tracking, error) {
	t := &tracking{Settings: settings, feed: feed, finder: newFinder(feed.Program), observers: map[uint16]Observer{}}
	t.flows, t.index, t.pending, t.closing = newFlowMap(), map[bucketKey]*bucket{}, map[commKey]*handshake{}, map[commKey]*Conn{}
	t.strays = map[strayKey][]*episode{}
	t.flush, t.expiry.Ring = t.emitEnded, t.expireHeld
	t.facts, t.emitter = newFacts(t.finder), newEmitter(t)
	binding{Finder: t.finder}.packet()
	binding{Finder: t.finder}.handshake()
	if t.finder.Err != nil {
		return nil, t.finder.Err
	}
	for _, assignment := range settings.Assignments {
		t.matchers = append(t.matchers, assignment.When.Matcher())
	}
	t.assembles.assigned = feed.Wants(t.emitter.message.header)
	for _, upper := range uppers {
		if err := t.observe(upper); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *tracking) observe(upper Upper) error {
	if !t.feed.Wants(t.feed.Program.Header(upper.Header)) {
		return nil
	}
	observer, err := upper.Start(t.feed, t.Settings)
	for value, member := range t.feed.Program.Enum(protocolField).ByValue {
		if strings.EqualFold(member.Name, upper.Protocol) {
			t.observers[uint16(value)] = observer
		}
	}
	return err
}

func (t *tracking) Bind(shape *lang.Shape) func(*lang.Packet) {
	b := binding{t.finder, shape}
	if b.present("bth") != lang.True {
		return nil
	}
	r := b.packet()
	if cm := b.handshake(); cm != nil {
		return func(p *lang.Packet) {
			if r.usable(p) && t.sound(r, p) {
				r.path.read(p, &t.key.path)
				t.manage(cm, p, t.key.path)
			}
		}
	}
	asked := !t.assembles.assigned
	return func(p *lang.Packet) {
		if !asked {
			asked, t.assembles.unassigned = true, t.assembles.unassigned || t.emitter.unassignedHeard(p)
		}
		if r.usable(p) {
			t.take(r, p)
		}
	}
}

// sound is false for a bad ICRC, unless the capture has spoiled every one so far.
func (t *tracking) sound(r *packetReader, p *lang.Packet) bool {
	if r.crcOK == nil {
		return true
	}
	ok := r.crcOK(p)
	t.goodCRC = t.goodCRC || ok == lang.True
	return ok != lang.False || !t.goodCRC
}

func (t *tracking) take(r *packetReader, from *lang.Packet) {
	p := &t.packet
	r.read(from, p)
	t.key.qp = uint32(r.qp.Load(from))
	switch p.opcode >> 5 {
	case serviceRC, serviceUC, serviceXRC:
	case serviceUD:
		if t.key.qp > 1 && t.assembles.unassigned && t.sound(r, from) {
			t.datagram(p)
		}
		return
	default:
		return
	}
	r.path.read(from, &t.key.path)
	if !t.sound(r, from) {
		t.damaged(p)
		return
	}
	f := t.flowOf(&t.key)
	if t.restarts(f, p) {
		f = t.restart(f, p)
	}
	if f.conn.protocol == 0 && t.matchers != nil {
		t.assign(f, from, p.role.response)
	}
	t.facts.begin(from)
	switch {
	case t.copied(f, p):
	case p.role.response:
		t.response(f, p)
	default:
		t.request(f, p)
	}
	f.conn.supply(from, f, p.role.response)
	t.tick()
}

// assign gives a connection the protocol of the first assignment that a packet meets.
func (t *tracking) assign(f *flow, p *lang.Packet, response bool) {
	f.conn.supply(p, f, response)
	for i, matcher := range t.matchers {
		if matcher.Eval(p) == lang.True {
			f.conn.protocol = t.Assignments[i].Protocol
			return
		}
	}
}

// lossless reports whether the capture is declared whole, and has not said otherwise.
func (t *tracking) lossless() bool { return t.Lossless && !admitsLoss(t.feed) }

// admitsLoss reports whether the source says that it has left frames out.
func admitsLoss(feed *runtime.Feed) bool { return feed.Provenance.Filtered || feed.Lost() > 0 }

// schedule has what is over emitted after the packet at hand.
func (t *tracking) schedule() {
	if !t.scheduled {
		t.scheduled = true
		t.feed.Later(t.flush)
	}
}

// notify tells a connection's observer, if it has one.
func (t *tracking) notify(c *Conn, tell func(Observer)) {
	if observer := t.observers[c.protocol]; observer != nil && !c.ended {
		t.notices = append(t.notices, func() { tell(observer) })
		t.schedule()
	}
}

func (t *tracking) emitEnded() {
	for _, m := range t.messages {
		if t.emitter.emitMessage(m); !m.observed && m.outlined && len(t.spare) < maxSpare {
			t.spare = append(t.spare, m)
		}
	}
	for _, notice := range t.notices {
		notice()
	}
	for _, e := range t.episodes {
		t.emitter.emitEpisode(e)
	}
	clear(t.messages)
	clear(t.notices)
	clear(t.episodes)
	t.messages, t.notices, t.episodes, t.scheduled = t.messages[:0], t.notices[:0], t.episodes[:0], false
}

func (t *tracking) Finish() {
	for _, held := range t.holding {
		t.release(held.flow, t.feed.After(t.Skew+1))
	}
	for _, f := range t.all {
		t.end(f.conn)
	}
	slices.SortStableFunc(t.messages, func(a, b *Message) int { return cmp.Compare(a.First.Number, b.First.Number) })
	slices.SortStableFunc(t.episodes, func(a, b *episode) int { return cmp.Compare(a.first.frame, b.first.frame) })
	t.emitEnded()
}
