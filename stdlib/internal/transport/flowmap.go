package transport

import (
	"math/bits"
	"math/rand/v2"
)

// flowMap finds a flow by its key. It is consulted for every packet, and is several times faster than a Go map with a key of this size.
type flowMap struct {
	chains []*flow
	count  int
}

// seeds are random, so that no capture makes the chains long.
var seeds = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()}

func newFlowMap() flowMap {
	return flowMap{chains: make([]*flow, 1024)}
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func (k *flowKey) hash() uint64 {
	hosts := mix(k.Src.Low^seeds[0], k.Dst.High^seeds[1]) + mix(k.Dst.Low^seeds[2], k.Src.High^seeds[0])
	return mix(hosts^seeds[1], (uint64(k.Network)<<32|uint64(k.qp))^seeds[2])
}

func (m *flowMap) chain(hash uint64) **flow { return &m.chains[hash&uint64(len(m.chains)-1)] }

func (m *flowMap) get(k *flowKey) *flow { return m.hashed(k, k.hash()) }

func (m *flowMap) hashed(k *flowKey, hash uint64) *flow {
	f := *m.chain(hash)
	for f != nil && (f.key.Src.Low^k.Src.Low)|(f.key.Dst.Low^k.Dst.Low)|(f.key.Src.High^k.Src.High)|(f.key.Dst.High^k.Dst.High)|
		uint64(f.key.qp^k.qp)|uint64(f.key.Network^k.Network) != 0 {
		f = f.chained
	}
	return f
}

func (m *flowMap) put(f *flow) {
	m.count++
	if 2*m.count > len(m.chains) {
		old := m.chains
		m.chains = make([]*flow, 2*len(old))
		for _, next := range old {
			for next != nil {
				moved := next
				next = moved.chained
				m.link(moved)
			}
		}
	}
	m.link(f)
}

func (m *flowMap) link(f *flow) {
	head := m.chain(f.key.hash())
	f.chained, *head = *head, f
}

func (m *flowMap) remove(f *flow) {
	at := m.chain(f.key.hash())
	for *at != f {
		at = &(*at).chained
	}
	*at, f.chained = f.chained, nil
	m.count--
}
