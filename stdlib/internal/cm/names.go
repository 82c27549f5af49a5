package cm

import (
	"fmt"

	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// names remembers how things are spelt, since the same few recur in message after message.
type names[K comparable] struct{ spelt table.Recent[K, []byte] }

func (n *names[K]) of(key K, spell func(K) string) []byte {
	name := n.spelt.Get(key)
	if name == nil {
		name = []byte(spell(key))
		n.spelt.Put(key, name)
	}
	return name
}

func pathName(p route.Path) string { return fmt.Sprintf("from %s to %s", p.Src, p.Dst) }

func serviceName(id uint64) string {
	// Annex A11 gives RDMA-CM the IDs with this prefix, which end in a port space and a port.
	const ipPrefix = 1
	if id>>24 == ipPrefix {
		return fmt.Sprintf("port %d", uint16(id))
	}
	return fmt.Sprintf("service 0x%016x", id)
}
