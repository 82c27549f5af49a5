package transport

import (
	"net/netip"

	"github.com/ibscript/ibscript/internal/dec"
)

// DefaultSkew is how much earlier than its cause a frame may be recorded, in nanoseconds.
const DefaultSkew = 1_000_000

// Settings is what a user states about a trace.
type Settings struct {
	// MTU is the path MTU of connections that have no handshake. Zero infers it.
	MTU                  int
	Lossless, OutOfOrder bool
	// Exact says that the capture is perfect, and OneWay that it holds one direction only.
	Exact, OneWay bool
	// SentOrder has messages emitted in the order of sending, and not as they end.
	SentOrder bool
	// Skew is in nanoseconds. Zero allows none.
	Skew        int64
	Pairs       []Pair
	Assignments []Assignment
}

// Endpoint is a queue pair at an IP address or GID, or at a LID. With neither, it is at any address.
type Endpoint struct {
	Address netip.Addr
	LID     uint16
	QP      uint32
}

// Pair says that two queue pairs are connected or, with Apart, that they are not.
type Pair struct {
	A, B  Endpoint
	Apart bool
}

// Assignment gives a value of the enum conn_protocol to each connection that has a packet which meets a condition.
type Assignment struct {
	Protocol uint16
	When     *dec.Condition
}
