package codec

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec/layout"
)

// maxComposed bounds the results that a composedCache holds before it starts afresh.
const maxComposed = 1 << 12

// maxComposedWords bounds the loads of one key.
const maxComposedWords = 3 * maxKeyWords

// composedCache is the cache for events above the packet. Their outline, which is all that is known
// of them before a byte is read, leads to a few ways of deciding, and each of those to its results.
type composedCache struct {
	byOutline wordMap[[]*decision]
	used      int
	key       []uint64
}

// decision is the bits and the trackers' fields that decided some walks.
type decision struct {
	words   []keyWord
	slots   []int
	results wordMap[composed]
}

type composed struct {
	shape *layout.Shape
	pos   []int32
}

// wordMap has keys of several words, which cost less to make and to hash than strings. Of two keys with one hash it keeps the later.
type wordMap[V any] map[uint64]*wordEntry[V]

type wordEntry[V any] struct {
	key   []uint64
	value V
}

func hashWords(key []uint64) (hash uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, word := range key {
		hash = bits.RotateLeft64((hash^word)*odd, 29)
	}
	return hash
}

// get returns nil for a key that the map lacks.
func (m wordMap[V]) get(key []uint64) *V {
	if entry := m[hashWords(key)]; entry != nil && slices.Equal(entry.key, key) {
		return &entry.value
	}
	return nil
}

func (m wordMap[V]) put(key []uint64, value V) {
	m[hashWords(key)] = &wordEntry[V]{slices.Clone(key), value}
}

func (c *composedCache) outline(p *layout.Packet, parts []Part) []uint64 {
	key := append(c.key[:0], p.Shape.Supplied)
	for i := range parts {
		part := &parts[i]
		root, linkType := 0, part.LinkType
		if part.Root != nil {
			root, linkType = 1+part.Root.Slot, 0
			if i == 0 {
				// With no frame among the parts before it, it sees the event's own.
				linkType, key = p.Frame.LinkType, append(key, uint64(p.Frame.Length))
			}
		}
		role := uint64(root)<<16 | uint64(part.Side)<<8 | uint64(part.Rank)
		key = append(key, role, uint64(linkType)<<32|uint64(len(part.Data)), uint64(part.Length))
	}
	c.key = key
	return key
}

func (c *composedCache) values(p *layout.Packet, d *decision) []uint64 {
	key, data := c.key[:0], unsafe.Pointer(unsafe.SliceData(p.Data))
	for i := range d.words {
		key = append(key, d.words[i].load(data))
	}
	for _, slot := range d.slots {
		key = append(key, uint64(p.States[slot]))
		if p.States[slot] == layout.Known {
			key = append(key, p.Nums[slot])
		}
	}
	c.key = key
	return key
}

// find returns what a walk of the parts, whose bytes p holds, would give.
func (c *composedCache) find(p *layout.Packet, parts []Part) (composed, bool) {
	known := c.byOutline.get(c.outline(p, parts))
	if known == nil {
		return composed{}, false
	}
	decisions := *known
	for rank, d := range decisions {
		if result := d.results.get(c.values(p, d)); result != nil {
			decisions[rank/2], decisions[rank] = d, decisions[rank/2]
			return *result, true
		}
	}
	return composed{}, false
}

// add remembers the result of a walk.
func (c *composedCache) add(p *layout.Packet, parts []Part, reads *readSet, result composed) {
	var buffer [maxComposedWords]keyWord
	words := append(reads.words(buffer[:0]), reads.far...)
	if reads.overflow || len(words) > len(buffer) || len(result.pos) > 2*maxSlots {
		return
	}
	if c.byOutline == nil || c.used == maxComposed {
		c.byOutline, c.used = wordMap[[]*decision]{}, 0
	}
	outline := c.outline(p, parts)
	var decisions []*decision
	if known := c.byOutline.get(outline); known != nil {
		decisions = *known
	}
	at := slices.IndexFunc(decisions, func(d *decision) bool { return slices.Equal(d.words, words) && slices.Equal(d.slots, reads.slots) })
	if at < 0 {
		// When there are too many, the least used gives way.
		at = min(len(decisions), maxSignatures-1)
		decisions = append(decisions[:at], &decision{slices.Clone(words), slices.Clone(reads.slots), wordMap[composed]{}})
		c.byOutline.put(outline, decisions)
	}
	decisions[at].results.put(c.values(p, decisions[at]), composed{result.shape, slices.Clone(result.pos)})
	c.used++
}
