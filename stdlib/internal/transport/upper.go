package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// Upper makes events of higher levels from the messages of connections that have a protocol.
type Upper struct {
	// Supplies returns the extern headers that it supplies under a program.
	Supplies func(*dec.Program) []event.Supply
	Start    func(*event.Feed, Settings) (Observer, error)
}

// Observer follows connections. Connected, Sent, Fetched and Closed are called where
// [event.Feed.Emit] may be. It may keep what it is given, whose bytes do not change before [Message.Release].
type Observer interface {
	// Follows reports whether it is to be shown the connections of a protocol.
	Follows(protocol uint16) bool
	// Recognize appends the protocols that a Send looks like, on a connection that has none.
	Recognize([]Sign, *Message) []Sign
	// Connected is called when a handshake has paired two queue pairs. The frames are nil if it named no protocol.
	Connected(c *Conn, request, reply *fields.Frame)
	// Sent is called once for each message, in each direction's PSN order, when its last
	// request packet is seen or given up. A read has no data yet.
	Sent(*Message)
	// Fetched is called when the last response to a read is seen or given up.
	Fetched(*Message)
	// Closed is called when nothing more will come from a connection: after a disconnect, when
	// its queue pair is reused, when a late pairing merges it into another, and at the end of the trace.
	Closed(*Conn)
}

// Op is a value of the enum message_op.
type Op uint8

// The operations.
const (
	NoMessage Op = iota
	Send
	Write
	Read
	CompareSwap
	FetchAdd
	Flush
	AtomicWrite
)

// Message is a Send, Write, Read or atomic.
type Message struct {
	Conn      *Conn
	Direction int // of its requests: conn.direction
	Op        Op
	// Frames numbers its frames so far, resends included.
	Frames []int
	// AckFrame is the number of the frame that acknowledged a send or write, or 0 so far.
	AckFrame int
	// SentAt is the time of its last request packet, and AnsweredAt that of a read's first response, or 0.
	SentAt, AnsweredAt int64
	// VA and RKey are from its RETH or AtomicETH, if HasStart.
	VA   uint64
	RKey uint32
	// HasStart says that its first packet was seen, and Complete that all were, so far.
	HasStart, Complete bool
	// Length counts its bytes, if LengthKnown. Data is as many of the first of them as the capture holds.
	Length      int
	LengthKnown bool
	Data        []byte

	progress

	// First is its first frame that the capture holds, and Last the latest one so far.
	First fields.Frame
	Last  dec.Frame
}

// Opens reports whether a message begins at the PSN that the handshake gave its direction. It is false for the
// first that an observer is shown if earlier ones were recorded before the handshake's reply.
func (m *Message) Opens() bool {
	h := m.Conn.handshake
	return h != nil && uint32(m.psn&psnMask) == h.Sides[1-m.Direction].StartPSN
}

// Closing reports whether either end has asked to disconnect.
func (c *Conn) Closing() bool { return c.closing }

// Protocol returns the connection's value of the enum conn_protocol.
func (c *Conn) Protocol() uint16 { return c.protocol }

// Invalidates returns the key that a Send invalidates, if it does, and whether the capture holds that.
func (m *Message) Invalidates() (key uint32, does, known bool) {
	operation := m.lastOpcode & 0x1f
	return m.extra, operation == 0x16 || operation == 0x17, !m.extraCut
}

// notice is a call of the observer, which waits until the listeners have seen the packet at hand.
type notice struct {
	kind           noticeKind
	conn           *Conn
	message        *Message
	request, reply *fields.Frame
}

type noticeKind uint8

const (
	connected noticeKind = iota
	sent
	fetched
	closed
)

func (t *tracking) follows(protocol uint16) bool {
	return protocol != 0 && t.observer != nil && t.observer.Follows(protocol)
}

// notify calls the observer, if it follows the connection.
func (t *tracking) notify(n notice) {
	if t.follows(n.conn.protocol) && !n.conn.ended {
		if n.message != nil {
			n.message.otherUses++
		}
		t.notices = append(t.notices, n)
		t.schedule()
	}
}

func (n *notice) deliver(o Observer) {
	switch n.kind {
	case connected:
		o.Connected(n.conn, n.request, n.reply)
	case sent:
		o.Sent(n.message)
	case fetched:
		o.Fetched(n.message)
		n.message.Release()
	case closed:
		o.Closed(n.conn)
	}
}

// show gives the observer a message that has been sent, or a read that has ended.
func (t *tracking) show(m *Message, kind noticeKind) {
	switch c := m.Conn; {
	case c.protocol != 0 && m.outlined:
		c.gaps++ // it began before the connection had its protocol
	case c.protocol != 0:
		t.notify(notice{kind: kind, conn: c, message: m})
	case c.trial == nil:
	case kind == sent:
		t.try(m)
	default:
		t.hold(heldMessage{m, true})
	}
}
