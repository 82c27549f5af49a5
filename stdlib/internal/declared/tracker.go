// Package declared runs the transaction declarations of decoder files. It pairs requests with their responses,
// joins RDMA transfers to them, and emits each as an event. It knows no protocol, and states facts that scripts judge.
package declared

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/table"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// Limits on memory. What they force out counts as a gap in the capture.
const (
	maxOpen     = 4096     // requests of one channel, and messages that it holds back
	maxData     = 1 << 20  // bytes of one buffer that an event offers
	maxPieces   = 4096     // transfers that those bytes came in
	maxFrames   = 1 << 14  // frame numbers of one event
	maxHeld     = 64 << 20 // bytes in all
	maxHeldData = maxHeld / 2
	maxSpare    = 1024 // objects of one kind that wait to be used again
)

// Upper supplies the events of the declared transactions, and what their connections remember.
func Upper() transport.Upper { return transport.Upper{Supplies: supplies, Start: start} }

func supplies(program *dec.Program) (all []event.Supply) {
	for _, t := range program.Transactions() {
		s := event.Supply{Headers: append(memoriesOf(t), t.Header), Level: t.Header.Level}
		for _, c := range t.Clauses {
			if c.Stage == dec.OnEvent {
				s.Reads.AddAll(c.Headers)
			}
		}
		all = append(all, s)
	}
	return all
}

// memoriesOf returns the headers that hold what a transaction remembers.
func memoriesOf(t *dec.Transaction) (headers []*dec.Header) {
	for _, c := range t.Clauses {
		if c.Name == "remember" && !slices.Contains(headers, c.Field.Header) {
			headers = append(headers, c.Field.Header)
		}
	}
	return headers
}

type taskKey struct{ channel, tag uint64 }

type entry = table.Request[taskKey, task]

// tracker follows the connections of all declared protocols.
type tracker struct {
	feed      *event.Feed
	settings  transport.Settings
	protocols []*protocol
	channels  map[*transport.Conn]*channel
	latest    *channel // that a message came for
	numbered  uint64   // channels so far
	tasks     table.Open[taskKey, task]
	held      int // bytes

	spareReadings spares[reading]
	spareHolders  spares[holders]
	spans         []span
}

func start(feed *event.Feed, settings transport.Settings) (transport.Observer, error) {
	t := &tracker{feed: feed, settings: settings, channels: map[*transport.Conn]*channel{}}
	t.tasks.Host, t.tasks.Ended = feed, func(e *entry) { e.Value.channel.expire(&e.Value) }
	finder := &fields.Finder{Program: feed.Program, For: "transactions"}
	shared := findCarrierFields(finder)
	if finder.Err != nil {
		return nil, finder.Err
	}
	for _, declaration := range feed.Program.Transactions() {
		p, err := newProtocol(feed, declaration, shared)
		if err != nil {
			return nil, err
		}
		t.protocols = append(t.protocols, p)
	}
	return t, nil
}

func (t *tracker) protocol(number uint16) *protocol {
	for _, p := range t.protocols {
		if p.Protocol == number {
			return p
		}
	}
	return nil
}

func (t *tracker) Follows(number uint16) bool {
	p := t.protocol(number)
	return p != nil && p.wanted
}

func (t *tracker) Recognize(signs []transport.Sign, m *transport.Message) []transport.Sign {
	r := t.spareReadings.get()
	for _, p := range t.protocols {
		if !p.declares.has(likeRequest) {
			continue
		}
		p.readMessage(r, m, nil)
		if r.known.has(key) && (r.known.has(likeRequest) || r.known.has(likeResponse)) {
			signs = append(signs, transport.Sign{Protocol: p.Protocol, Key: r.values[key], Request: r.known.has(likeRequest)})
		}
	}
	t.release(r)
	return signs
}

func (t *tracker) release(r *reading) {
	r.Message = nil
	t.spareReadings.put(r)
}

func (t *tracker) channel(conn *transport.Conn) *channel {
	if t.latest != nil && t.latest.conn == conn {
		return t.latest
	}
	c := t.channels[conn]
	if c == nil {
		t.numbered++
		c = &channel{tracker: t, protocol: t.protocol(conn.Protocol()), number: t.numbered, conn: conn, initiator: undecided, dropsBefore: t.feed.Lost()}
		c.alarm.Ring = c.drain
		c.memory = conn.Remember(c.protocol.memories)
		t.channels[conn] = c
	}
	t.latest = c
	return c
}

func (t *tracker) Connected(conn *transport.Conn, request, reply *fields.Frame) {
	c := t.channel(conn)
	c.initiator = 0
	if c.open.Len() > 0 {
		return
	}
	if request != nil {
		r := t.spareReadings.get()
		c.protocol.readHandshake(r, conn, request, reply, c.memory)
		c.credit.learn(r)
		t.release(r)
	}
	c.connected = c.credit.started || !c.protocol.declares.has(creditStart)
}

func (t *tracker) Sent(m *transport.Message) { t.channel(m.Conn).arrive(m) }

func (t *tracker) Fetched(m *transport.Message) {
	if c := t.channels[m.Conn]; c != nil {
		c.fetched(m)
	}
}

func (t *tracker) Closed(conn *transport.Conn) {
	if c := t.channels[conn]; c != nil {
		delete(t.channels, conn)
		t.latest = nil
		c.close()
	}
}

// spares keeps objects for reuse. They come back as they were put.
type spares[T any] []*T

func (s *spares[T]) get() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	object := (*s)[last]
	*s = (*s)[:last]
	return object
}

func (s *spares[T]) put(object *T) {
	if len(*s) < maxSpare {
		*s = append(*s, object)
	}
}
