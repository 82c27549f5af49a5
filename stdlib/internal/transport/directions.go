package transport

import (
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// maxDirections is how many of the latest directions are surely remembered.
const maxDirections = 1 << 17

// direction is what has been seen of the packets from one host to another.
type direction struct {
	// network is the VLAN or VNI of its first packet, and countsAs the one under which that is tracked.
	network, countsAs uint32
	several           bool // it has been seen in more than one network
	reliable          bool // it has carried RC or XRC
	offers            bool // it has carried offers of buffers
	strayed           bool // it has carried responses that no requester could be given
}

// directions knows which ways between hosts the capture holds.
//
// Networks are kept apart, since tenants may share addresses. But a router or a mirror may tag the two
// directions of one connection differently. So while each direction has shown one network only, the two count as one.
type directions struct {
	seen table.Recent[[2]route.Host, *direction]
}

// note takes the path of a packet, and changes its network to the one under which it is tracked.
func (ds *directions) note(p *route.Path) *direction {
	d, back := ds.along(*p), ds.along(p.Reversed())
	if d == nil {
		d = &direction{network: p.Network, countsAs: p.Network}
		if back != nil && !back.several {
			d.countsAs = back.network
		}
		ds.seen.Put([2]route.Host{p.Src, p.Dst}, d)
	}
	if p.Network == d.network {
		p.Network = d.countsAs
		return d
	}
	d.several = true
	if d.countsAs == p.Network {
		d.countsAs = d.network
	}
	if back != nil && back.network == p.Network {
		back.countsAs = back.network
	}
	return d
}

// along returns nil if no packet has gone that way.
func (ds *directions) along(p route.Path) *direction { return ds.seen.Get([2]route.Host{p.Src, p.Dst}) }

// oneWay counts the directions with reliable traffic, and those of them whose opposite the capture lacks.
func (ds *directions) oneWay() (alone, all int) {
	for hosts, d := range ds.seen.All {
		if !d.reliable {
			continue
		}
		all++
		if ds.seen.Get([2]route.Host{hosts[1], hosts[0]}) == nil {
			alone++
		}
	}
	return alone, all
}
