package transport

// maxDirections bounds the table of directions. Beyond it, the table starts afresh.
const maxDirections = 1 << 18

// direction is what has been seen of the packets from one host to another.
type direction struct {
	// network is the VLAN or VNI of its first packet, and countsAs the one under which that is tracked.
	network, countsAs uint32
	several           bool // it has been seen in more than one network
	reliable          bool // it has carried RC or XRC
	strayed           bool // it has carried responses that no requester could be given
}

// directions knows which ways between hosts the capture holds.
//
// Networks are kept apart, since tenants may share addresses. But a router or a mirror may tag the two
// directions of one connection differently. So while each direction has shown one network only, the two count as one.
type directions struct {
	seen map[[2]host]*direction
}

// note takes the path of a packet, and changes its network to the one under which it is tracked.
func (ds *directions) note(p *path) *direction {
	d, back := ds.along(*p), ds.along(p.reversed())
	if d == nil {
		d = &direction{network: p.network, countsAs: p.network}
		if back != nil && !back.several {
			d.countsAs = back.network
		}
		if ds.seen == nil || len(ds.seen) == maxDirections {
			ds.seen = map[[2]host]*direction{}
		}
		ds.seen[[2]host{p.src, p.dst}] = d
	}
	if p.network == d.network {
		p.network = d.countsAs
		return d
	}
	d.several = true
	if d.countsAs == p.network {
		d.countsAs = d.network
	}
	if back != nil && back.network == p.network {
		back.countsAs = back.network
	}
	return d
}

// along returns nil if no packet has gone that way.
func (ds *directions) along(p path) *direction { return ds.seen[[2]host{p.src, p.dst}] }

// oneWay counts the directions with reliable traffic, and those of them whose opposite the capture lacks.
func (ds *directions) oneWay() (alone, all int) {
	for hosts, d := range ds.seen {
		if !d.reliable {
			continue
		}
		all++
		if ds.seen[[2]host{hosts[1], hosts[0]}] == nil {
			alone++
		}
	}
	return alone, all
}
