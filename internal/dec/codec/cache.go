package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ibscript/ibscript/internal/dec/layout"
)

// Bounds on the cache. Packets that fall outside them are walked.
const (
	maxKeyOffset  = 512
	maxKeyWords   = 16
	maxSignatures = 32 // the sieve has a bit for each
	maxEntries    = 1 << 15
	maxSlots      = 256
	slotsPerEntry = 8
	// patience is how many packets may go uncached for want of a signature before the cache starts afresh.
	patience = 4096
)

// readSet is the bits that decided a walk.
type readSet struct {
	mask     [maxKeyOffset + 8]byte
	end      int
	far      []keyWord // the bits beyond the mask, which only the key of a composed event can hold
	slots    []int     // of the trackers' fields
	overflow bool      // the walk depended on something that a key cannot hold
	context  bool      // it depended on more of the frame's description than a key holds, such as its time
}

func (r *readSet) reset() {
	clear(r.mask[:r.end])
	r.end, r.far, r.slots, r.overflow, r.context = 0, r.far[:0], r.slots[:0], false, false
}

func (r *readSet) add(bit, width int) {
	first, last := bit/8, (bit+width-1)/8
	for i := first; i <= last && !r.overflow; i++ {
		mask := byte(0xff)
		if i == first {
			mask >>= bit % 8
		}
		if i == last {
			mask &= 0xff << (7 - (bit+width-1)%8)
		}
		if i >= maxKeyOffset {
			r.addFar(i, mask)
			continue
		}
		r.mask[i] |= mask
		r.end = max(r.end, i+1)
	}
}

func (r *readSet) addFar(offset int, mask byte) {
	start := offset &^ 7
	at := slices.IndexFunc(r.far, func(w keyWord) bool { return w.offset == start })
	if at < 0 {
		at, r.far = len(r.far), append(r.far, keyWord{offset: start})
	}
	r.far[at].mask |= uint64(mask) << (8 * (offset - start))
	r.overflow = len(r.far) > maxComposedWords
}

func (r *readSet) addSlot(slot int) {
	if !slices.Contains(r.slots, slot) {
		r.slots = append(r.slots, slot)
	}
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

// load needs no bounds check: the signature's needs were checked, and Slack follows the data.
func (k *keyWord) load(data unsafe.Pointer) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(data, k.offset))[:]) & k.mask
}

// inlineWords is how much of a key lies in its entry, which then fills one cache line.
const inlineWords = 4

// signature is a set of deciding bits that some walks share: in practice, one encapsulation.
type signature struct {
	linkType uint32
	needs    int // captured bytes
	words    []keyWord
	// The same words: the first, filled up with empty ones, and the rest.
	first [inlineWords]keyWord
	rest  []keyWord
	id    int32
}

// key is what decided a frame's layout, but for the words that are not inline.
type key struct {
	first   [inlineWords]uint64
	lengths uint64
}

// load returns the key's hash.
func (k *key) load(sig *signature, f *Raw) uint64 {
	data := unsafe.Pointer(unsafe.SliceData(f.Data))
	k.first[0], k.first[1], k.first[2], k.first[3] = sig.first[0].load(data), sig.first[1].load(data), sig.first[2].load(data), sig.first[3].load(data)
	// Errors count, since they add a header.
	k.lengths = uint64(f.Length)<<32 | layout.Bit(f.Errors != 0)<<31 | uint64(len(f.Data))
	return k.hash()
}

func (k *key) hash() uint64 {
	return mix(k.first[0], k.first[1]) ^ mix(k.first[2], k.first[3]^k.lengths)
}

func (k *key) equal(o *key) bool {
	return (k.first[0]^o.first[0])|(k.first[1]^o.first[1])|(k.first[2]^o.first[2])|(k.first[3]^o.first[3])|(k.lengths^o.lengths) == 0
}

type entry struct {
	key
	shape     *layout.Shape
	signature int32
	// Into the cache's arenas.
	rest, pos, end int32
}

// cache maps a packet's lengths and deciding bits to its shape and offsets.
type cache struct {
	signatures []*signature       // of those that the sieve cannot tell apart, the busiest first
	hits       [maxSignatures]int // by a signature's ID
	sieve      sieve
	// slots is a hash table with open addressing, so sparse that a key is nearly always in its first.
	// A slot has one more than the index of an entry.
	slots     []uint16
	entries   []entry
	keys      []uint64 // per entry, the words that are not inline
	positions []int32
	stored    map[uint64]int32 // where offsets begin, by their hash
	refused   int
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}

func (sig *signature) covers(f *Raw) bool {
	return sig.needs <= len(f.Data) && sig.linkType == f.LinkType
}

// find returns the entry for a frame, or nil.
func (c *cache) find(f *Raw) *entry {
	data := unsafe.Pointer(unsafe.SliceData(f.Data))
	candidates := c.sieve.candidates(c.sieve.window(f.Data))
	for left := candidates; left != 0; left &= left - 1 {
		sig := c.signatures[bits.TrailingZeros32(left)]
		if !sig.covers(f) {
			continue
		}
		var k key
		hash := k.load(sig, f)
		for i := range sig.rest {
			hash = mix(hash, sig.rest[i].load(data))
		}
		for ; *c.slot(hash) != 0; hash++ {
			e := &c.entries[*c.slot(hash)-1]
			if !e.equal(&k) || e.signature != sig.id || len(sig.rest) > 0 && !sig.restAgrees(c.keys[e.rest:], data) {
				continue
			}
			c.hits[sig.id]++
			if left != candidates {
				c.promote(bits.TrailingZeros32(left), bits.Len32(candidates^left)-1)
			}
			return e
		}
	}
	return nil
}

func (c *cache) slot(hash uint64) *uint16 { return &c.slots[hash&uint64(len(c.slots)-1)] }

func (c *cache) positionsOf(e *entry) []int32 { return c.positions[e.pos:e.end] }

// promote puts a signature before one that was tried in vain, once it is clearly the busier.
func (c *cache) promote(rank, tried int) {
	const margin = 256
	if s := c.signatures; c.hits[s[rank].id] > c.hits[s[tried].id]+margin {
		s[rank], s[tried] = s[tried], s[rank]
		c.sieve.swap(rank, tried)
	}
}

func (sig *signature) restAgrees(key []uint64, data unsafe.Pointer) bool {
	var differences uint64
	for i := range sig.rest {
		differences |= key[i] ^ sig.rest[i].load(data)
	}
	return differences == 0
}

func (c *cache) reset() {
	clear(c.slots)
	*c = cache{slots: c.slots, entries: c.entries[:0], keys: c.keys[:0]} // frames that were decoded ahead still use the positions
}

// add remembers the result of a walk.
func (c *cache) add(p *layout.Packet, reads *readSet) {
	var buffer [maxKeyWords]keyWord
	words := reads.words(buffer[:0])
	if reads.overflow || len(reads.far) > 0 || len(words) > maxKeyWords || len(p.Pos) > maxSlots {
		return
	}
	if len(c.entries) == maxEntries || c.refused == patience {
		c.reset()
	}
	sig := c.signature(p, words, reads.end)
	if sig == nil {
		c.refused++
		return
	}
	e := entry{shape: p.Shape, signature: sig.id, rest: int32(len(c.keys))}
	e.load(sig, new(rawOf(p)))
	data := unsafe.Pointer(unsafe.SliceData(p.Data))
	for i := range sig.rest {
		c.keys = append(c.keys, sig.rest[i].load(data))
	}
	c.sieve.admit(slices.Index(c.signatures, sig), p.Data, reads)
	e.pos = c.store(p.Pos)
	e.end = e.pos + int32(len(p.Pos))
	c.entries = append(c.entries, e)
	if slotsPerEntry*len(c.entries) > len(c.slots) {
		c.slots = make([]uint16, max(64, 2*len(c.slots)))
		for i := range len(c.entries) - 1 {
			c.place(i)
		}
	}
	c.place(len(c.entries) - 1)
}

// store returns where some offsets begin. Entries share equal ones, so that more of them stay in the processor's cache.
func (c *cache) store(pos []int32) int32 {
	var hash uint64
	for _, offset := range pos {
		hash = mix(hash, uint64(offset))
	}
	if at, ok := c.stored[hash]; ok && slices.Equal(c.positions[at:min(int(at)+len(pos), len(c.positions))], pos) {
		return at
	}
	if c.stored == nil {
		c.stored = map[uint64]int32{}
	}
	at := int32(len(c.positions))
	c.stored[hash], c.positions = at, append(c.positions, pos...)
	return at
}

func (c *cache) place(index int) {
	e := &c.entries[index]
	hash := e.hash()
	sig := c.signatures[slices.IndexFunc(c.signatures, func(s *signature) bool { return s.id == e.signature })]
	for _, word := range c.keys[e.rest:][:len(sig.rest)] {
		hash = mix(hash, word)
	}
	for *c.slot(hash) != 0 {
		hash++
	}
	*c.slot(hash) = uint16(index + 1)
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
	sig := &signature{linkType: p.Frame.LinkType, needs: needs, words: slices.Clone(words), id: int32(len(c.signatures))}
	sig.rest = sig.words[copy(sig.first[:], words):]
	if len(c.signatures) == 0 {
		c.sieve.offset = sig.first[0].offset
	}
	c.signatures = append(c.signatures, sig)
	return sig
}
