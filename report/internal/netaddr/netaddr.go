// Package netaddr is one end of a packet, in a form that can key a map without allocating.
package netaddr

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/ibscript/ibscript/internal/event"
)

// Kind says how to read an address.
type Kind uint8

// The kinds of address.
const (
	LID Kind = iota
	IPv4
	IPv6 // or a GID
	DumpEnd
	// Directed-route SMPs have no addresses that last. Their two directions stand in for those.
	Manager
	Agent
)

// Address is a number of up to 128 bits, with its kind.
type Address struct {
	High, Low uint64
	Kind      Kind
}

func (a Address) String() string {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], a.High)
	binary.BigEndian.PutUint64(bytes[8:], a.Low)
	switch a.Kind {
	case LID:
		return fmt.Sprint("LID ", a.Low)
	case IPv4:
		return netip.AddrFrom4([4]byte(bytes[12:])).String()
	case DumpEnd:
		return event.End(a.Low).String()
	case Manager:
		return "the subnet manager"
	case Agent:
		return "a directed route"
	}
	return netip.AddrFrom16(bytes).String()
}
