package transport

// vlans gives both directions between two hosts one VLAN, since a mirror may tag only one of them.
type vlans struct {
	chosen recent[path, *uint32]
	// unanswered holds the VLAN of the latest path that nothing has come back along, by that path with no VLAN.
	unanswered recent[path, *uint32]
}

// firstVNI is where the networks of VXLAN begin, which no mirror strips.
const firstVNI = 1 << 24

func (v *vlans) unify(p path) path {
	if p.network >= firstVNI {
		return p
	}
	network := v.chosen.get(p)
	if network == nil {
		network = v.choose(p)
		v.chosen.put(p, network)
	}
	return path{p.src, p.dst, *network}
}

func (v *vlans) choose(p path) *uint32 {
	untagged := path{src: p.src, dst: p.dst}
	waiting := v.unanswered.get(untagged.reversed())
	network := v.chosen.get(p.reversed())
	if network == nil {
		network = waiting
	}
	switch network {
	case nil:
		network = &p.network
		v.unanswered.put(untagged, network)
	case waiting:
		v.unanswered.put(untagged.reversed(), nil)
	}
	return network
}
