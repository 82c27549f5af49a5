package mad

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"strconv"
)

const permissiveLID = 0xffff

// Address is a LID, a GID or an IP address.
type Address struct {
	// IP spells IPv4 as a GID does, since a connection may be RoCEv1 one way and RoCEv2 the other.
	IP    [16]byte
	IsLID bool
}

func lidAddress(lid uint16) (a Address) {
	a.setLID(lid)
	return a
}

func (a *Address) setLID(lid uint16) {
	*a = Address{IsLID: true}
	binary.BigEndian.PutUint16(a.IP[14:], lid)
}

func (a *Address) setIP(ip []byte) {
	switch len(ip) {
	case 0:
		a.setLID(0)
	case 4:
		*a = Address{IP: [16]byte{10: 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]}}
	default:
		*a = Address{}
		copy(a.IP[:], ip)
	}
}

func (a Address) appendTo(text []byte) []byte {
	if a.IsLID {
		return appendLID(text, binary.BigEndian.Uint16(a.IP[14:]))
	}
	return netip.AddrFrom16(a.IP).Unmap().AppendTo(text)
}

func appendLID(text []byte, lid uint16) []byte {
	return strconv.AppendUint(append(text, "LID "...), uint64(lid), 10)
}

// Path is a directed route, with the LID-routed parts that it may have at either end.
type Path struct {
	// Known is false if the capture cut the path off.
	Known          bool
	FromLID, ToLID uint16
	Ports          []byte
}

// appendTo spells a path as smpquery takes it.
func (p *Path) appendTo(text []byte) []byte {
	text = append(text, "path 0"...)
	for _, port := range p.Ports {
		text = strconv.AppendUint(append(text, ','), uint64(port), 10)
	}
	return text
}

// appendRoute spells the request's way, and returns where in the text the responder's name starts.
func (t *Txn) appendRoute(text []byte) (route []byte, responder int) {
	m := cmp.Or(t.Request.Head, t.Response.Head)
	from, to := m.From, m.To
	if !t.Request.Seen {
		from, to = to, from
	}
	if m.Class != classDirected {
		text = from.appendTo(append(text, "from "...))
		text = append(text, " to "...)
		return to.appendTo(text), len(text)
	}
	text = append(text, "along "...)
	responder = len(text)
	if !m.Path.Known {
		return append(text, "a path that was cut off"...), responder
	}
	text = m.Path.appendTo(text)
	if m.Path.FromLID != permissiveLID && to != lidAddress(permissiveLID) {
		text = to.appendTo(append(text, " from "...))
	}
	if m.Path.ToLID != permissiveLID {
		text = appendLID(append(text, " and on to "...), m.Path.ToLID)
	}
	return text, responder
}
