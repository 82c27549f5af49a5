package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// Upper is a protocol whose own level of events is made from messages.
type Upper struct {
	// Header is the extern header that it supplies. It is started only if that is needed.
	Header string
	// Reads names the headers that it decodes from messages and handshakes.
	Reads []string
	// Protocol is the member of the enum conn_protocol whose connections it is shown.
	Protocol string
	Start    func(*event.Feed, Settings) (Observer, error)
}

// Observer follows the connections of one protocol. Its methods are called where
// [event.Feed.Emit] may be. It may keep what it is given, whose bytes never change.
type Observer interface {
	// Connected is called when a handshake has paired two queue pairs.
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
