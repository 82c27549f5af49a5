package codec

import (
	"encoding/binary"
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
	byOutline map[string][]*decision
	used      int
	key       []byte
}

// decision is the bits and the trackers' fields that decided some walks.
type decision struct {
	words   []keyWord
	slots   []int
	results map[string]composed
}

type composed struct {
	shape *layout.Shape
	pos   []int32
}

func (c *composedCache) outline(p *layout.Packet, parts []Part) []byte {
	key := binary.AppendUvarint(c.key[:0], p.Shape.Supplied)
	for i := range parts {
		part := &parts[i]
		root, linkType, frameLength := 0, part.LinkType, 0
		if part.Root != nil {
			root, linkType = 1+part.Root.Slot, 0
			if i == 0 {
				// With no frame among the parts before it, it sees the event's own.
				linkType, frameLength = p.Frame.LinkType, p.Frame.Length
			}
		}
		for _, n := range [...]int{root, int(linkType), frameLength, len(part.Data), part.Length, int(part.Side), part.Rank} {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	c.key = key
	return key
}

func (c *composedCache) values(p *layout.Packet, d *decision) []byte {
	key, data := c.key[:0], unsafe.Pointer(unsafe.SliceData(p.Data))
	for i := range d.words {
		key = binary.LittleEndian.AppendUint64(key, d.words[i].load(data))
	}
	for _, slot := range d.slots {
		key = append(key, byte(p.States[slot]))
		if p.States[slot] == layout.Known {
			key = binary.LittleEndian.AppendUint64(key, p.Nums[slot])
		}
	}
	c.key = key
	return key
}

// find returns what a walk of the parts, whose bytes p holds, would give.
func (c *composedCache) find(p *layout.Packet, parts []Part) (composed, bool) {
	decisions := c.byOutline[string(c.outline(p, parts))]
	for rank, d := range decisions {
		if result, ok := d.results[string(c.values(p, d))]; ok {
			decisions[rank/2], decisions[rank] = d, decisions[rank/2]
			return result, true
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
		c.byOutline, c.used = map[string][]*decision{}, 0
	}
	outline := string(c.outline(p, parts))
	decisions := c.byOutline[outline]
	at := slices.IndexFunc(decisions, func(d *decision) bool { return slices.Equal(d.words, words) && slices.Equal(d.slots, reads.slots) })
	if at < 0 {
		// When there are too many, the least used gives way.
		at = min(len(decisions), maxSignatures-1)
		decisions = append(decisions[:at], &decision{slices.Clone(words), slices.Clone(reads.slots), map[string]composed{}})
		c.byOutline[outline] = decisions
	}
	decisions[at].results[string(c.values(p, decisions[at]))] = composed{result.shape, slices.Clone(result.pos)}
	c.used++
}
