// Package route says where a packet comes from and goes to, in one form for InfiniBand and both versions of RoCE.
package route

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/ibscript/ibscript/internal/event"
)

// Host is a GID, an IP address spelt as one, or a LID.
type Host struct{ High, Low uint64 }

// LID returns the host with that local ID.
func LID(lid uint64) Host { return Host{1, lid} }

// IsLID reports whether the host is known by its LID.
func (h Host) IsLID() bool { return h.High == 1 }

// hostAt returns the host that stands for an end of a dump.
func hostAt(end event.End) Host { return Host{2, uint64(end)} }

// Address returns the GID or the IP address.
func (h Host) Address() netip.Addr {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], h.High)
	binary.BigEndian.PutUint64(bytes[8:], h.Low)
	return netip.AddrFrom16(bytes).Unmap()
}

func (h Host) String() string {
	if h.IsLID() {
		return fmt.Sprintf("LID %d", h.Low)
	}
	if h.High == 2 && h.Low <= uint64(event.EitherEnd) {
		return event.End(h.Low).String()
	}
	return h.Address().String()
}

// Path is the way from one host to another.
type Path struct {
	Src, Dst Host
	// Network is the VLAN, or FirstVNI plus the VXLAN network.
	Network uint32
}

// FirstVNI is where the networks of VXLAN begin. A mirror may strip a VLAN's tag, but not one of these.
const FirstVNI = 1 << 24

// Reversed returns the way back.
func (p Path) Reversed() Path { return Path{p.Dst, p.Src, p.Network} }

// Routed reports whether two GIDs lie in different subnets, so that a LID may be a router's.
func (p Path) Routed() bool { return p.Src.High != p.Dst.High && p.Src.High != 0 && p.Dst.High != 0 }
