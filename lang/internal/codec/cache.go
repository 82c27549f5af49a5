package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/lang/internal/layout"
)

// Bounds on the cache. Packets that fall outside them are walked.
const (
	maxKeyOffset  = 512
	maxKeyWords   = 16
	maxSignatures = 32
	maxEntries    = 1 << 15
	maxSlots      = 256
	// patience is how many packets may go uncached for want of a signature before the cache starts afresh.
	patience = 4096
)

// readSet is the bits that decided a walk.
type readSet struct {
	mask     [maxKeyOffset + 8]byte
	end      int
	overflow bool // the walk depended on something that a key cannot hold
}

func (r *readSet) reset() {
	clear(r.mask[:r.end])
	r.end, r.overflow = 0, false
}

func (r *readSet) add(bit, width int) {
	first, last := bit/8, (bit+width-1)/8
	if last >= maxKeyOffset {
		r.overflow = true
		return
	}
	for i := first; i <= last; i++ {
		mask := byte(0xff)
		if i == first {
			mask >>= bit % 8
		}
		if i == last {
			mask &= 0xff << (7 - (bit+width-1)%8)
		}
		r.mask[i] |= mask
	}
	r.end = max(r.end, last+1)
}

// words covers the bits with as few loads as possible.
func (r *readSet) words(out []keyWord) []keyWord {
	for at := 0; at < r.end; at++ {
		if r.mask[at] != 0 {
			out = append(out, keyWord{at, binary.LittleEndian.Uint64(r.mask[at:])})
			at += 7
		}
	}
	return out
}

type keyWord struct {
	offset int
	mask   uint64
}

func (k keyWord) load(data []byte) uint64 {
	return binary.LittleEndian.Uint64(data[k.offset:k.offset+8]) & k.mask
}

// signature is a set of deciding bits that some walks share: in practice, one encapsulation.
type signature struct {
	linkType uint32
	needs    int // captured bytes
	words    []keyWord
	// All its entries have the value common in these bits of the first word, which rejects strangers early.
	probe  keyWord
	common uint64
	seed   uint64
	hits   int
}

type entry struct {
	hash          uint64
	shape         *layout.Shape
	key, pos, end int32 // into the cache's arenas
}

// cache maps a packet's lengths and deciding bits to its shape and offsets.
type cache struct {
	signatures []*signature // the busiest first
	entries    []entry      // open addressing, at most half full
	used       int
	keys       []uint64 // per entry: seed, lengths, then the words
	positions  []int32
	refused    int
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return high ^ low
}

func lengthsOf(p *layout.Packet) uint64 { return uint64(p.Frame.Length)<<32 | uint64(len(p.Data)) }

// find sets the packet's shape and offsets if they are known.
func (c *cache) find(p *layout.Packet) bool {
	data, lengths := p.Data, lengthsOf(p)
	for rank, sig := range c.signatures {
		if sig.needs > len(data) || sig.probe.load(data) != sig.common || sig.linkType != p.Frame.LinkType {
			continue
		}
		hash := mix(sig.seed, lengths)
		for _, word := range sig.words {
			hash = mix(hash, word.load(data))
		}
		for i := hash; ; i++ {
			e := &c.entries[i&uint64(len(c.entries)-1)]
			if e.shape == nil {
				break
			}
			if e.hash != hash || !sig.agrees(c.keys[e.key:], lengths, data) {
				continue
			}
			p.Shape, p.Pos = e.shape, c.positions[e.pos:e.end]
			if sig.hits++; rank > 0 && sig.hits > c.signatures[rank-1].hits+maxSignatures {
				c.signatures[rank-1], c.signatures[rank] = sig, c.signatures[rank-1]
			}
			return true
		}
	}
	return false
}

func (sig *signature) agrees(key []uint64, lengths uint64, data []byte) bool {
	if key[0] != sig.seed {
		return false
	}
	differences := key[1] ^ lengths
	for i, word := range sig.words {
		differences |= key[2+i] ^ word.load(data)
	}
	return differences == 0
}

func (c *cache) reset() {
	clear(c.entries)
	*c = cache{entries: c.entries, keys: c.keys[:0], positions: c.positions[:0]}
}

// add remembers the result of a walk.
func (c *cache) add(p *layout.Packet, reads *readSet) {
	var buffer [maxKeyWords]keyWord
	words := reads.words(buffer[:0])
	if reads.overflow || len(words) > maxKeyWords || len(p.Pos) > maxSlots {
		return
	}
	if c.used == maxEntries || c.refused == patience {
		c.reset()
	}
	sig := c.signature(p, words, reads.end)
	if sig == nil {
		c.refused++
		return
	}
	sig.probe.mask &^= sig.probe.load(p.Data) ^ sig.common
	sig.common &= sig.probe.mask

	e := entry{hash: mix(sig.seed, lengthsOf(p)), shape: p.Shape, key: int32(len(c.keys)), pos: int32(len(c.positions))}
	c.keys = append(c.keys, sig.seed, lengthsOf(p))
	for _, word := range words {
		c.keys = append(c.keys, word.load(p.Data))
		e.hash = mix(e.hash, word.load(p.Data))
	}
	c.positions = append(c.positions, p.Pos...)
	e.end = int32(len(c.positions))
	if c.used++; 2*c.used > len(c.entries) {
		old := c.entries
		c.entries = make([]entry, max(64, 4*len(old)))
		for _, e := range old {
			c.place(e)
		}
	}
	c.place(e)
}

func (c *cache) place(e entry) {
	for i := e.hash; e.shape != nil; i++ {
		if slot := &c.entries[i&uint64(len(c.entries)-1)]; slot.shape == nil {
			*slot = e
			return
		}
	}
}

func (c *cache) signature(p *layout.Packet, words []keyWord, needs int) *signature {
	for _, sig := range c.signatures {
		if sig.linkType == p.Frame.LinkType && slices.Equal(sig.words, words) {
			return sig
		}
	}
	if len(c.signatures) == maxSignatures {
		return nil
	}
	sig := &signature{linkType: p.Frame.LinkType, needs: needs, words: slices.Clone(words), seed: mix(1, uint64(len(c.signatures)+2))}
	if len(words) > 0 {
		sig.probe, sig.common = words[0], words[0].load(p.Data)
	}
	c.signatures = append(c.signatures, sig)
	return sig
}
