package cm

import (
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// vlans gives both directions between two hosts one VLAN, since a mirror may tag only one of them.
type vlans struct {
	chosen table.Recent[route.Path, *uint32]
	// unanswered holds the VLAN of the latest path that nothing has come back along, by that path with no VLAN.
	unanswered table.Recent[route.Path, *uint32]
}

func (v *vlans) unify(p route.Path) route.Path {
	if p.Network >= route.FirstVNI {
		return p
	}
	network := v.chosen.Get(p)
	if network == nil {
		network = v.choose(p)
		v.chosen.Put(p, network)
	}
	return route.Path{Src: p.Src, Dst: p.Dst, Network: *network}
}

func (v *vlans) choose(p route.Path) *uint32 {
	untagged := route.Path{Src: p.Src, Dst: p.Dst}
	waiting := v.unanswered.Get(untagged.Reversed())
	network := v.chosen.Get(p.Reversed())
	if network == nil {
		network = waiting
	}
	switch network {
	case nil:
		network = &p.Network
		v.unanswered.Put(untagged, network)
	case waiting:
		v.unanswered.Put(untagged.Reversed(), nil)
	}
	return network
}
