package codec

import (
	"math/bits"

	"github.com/ibscript/ibscript/internal/prefetch"
)

// guesser looks a group of frames up in a cache, and tries only the first signature and the first slot of each.
// Copying a chunk drives slots and entries out of the processor's cache, so those of the whole group are fetched before any is used.
type guesser struct {
	keys       [GroupSize]key
	signatures [GroupSize]int32 // their IDs, or noSignature
	slots      [GroupSize]int
	entries    [GroupSize]int // -1 for an empty slot
}

const noSignature = -1

// guess gives each frame its layout, or no shape.
func (g *guesser) guess(c *cache, to []Decoded, frames []Raw) {
	if len(c.entries) == 0 {
		clear(to)
		return
	}
	g.hash(c, frames)
	fetch(c.slots, &g.slots, len(to))
	slots, entries := c.slots, c.entries
	for i, slot := range g.slots[:len(to)] {
		g.entries[i] = int(slots[slot]) - 1
	}
	fetch(entries, &g.entries, len(to))
	for i, at := range g.entries[:len(to)] {
		f := &to[i]
		f.passed, f.Unwanted = 0, false
		if at < 0 || entries[at].signature != g.signatures[i] || !entries[at].equal(&g.keys[i]) {
			f.Shape = nil
			continue
		}
		e := &entries[at]
		c.hits[e.signature]++
		f.Shape, f.Pos = e.shape, c.positionsOf(e)
	}
}

func (g *guesser) hash(c *cache, frames []Raw) {
	for i := range g.keys[:len(frames)] {
		f, k := &frames[i], &g.keys[i]
		g.signatures[i], g.slots[i] = noSignature, 0
		rank := bits.TrailingZeros32(c.sieve.candidates(c.sieve.window(f.Data)))
		if rank >= len(c.signatures) {
			continue
		}
		if sig := c.signatures[rank]; sig.covers(f) && len(sig.rest) == 0 {
			g.signatures[i] = sig.id
			g.slots[i] = int(k.load(sig, f)) & (len(c.slots) - 1)
		}
	}
}

// fetch asks the processor for the elements at the first n indexes.
func fetch[T any](values []T, indexes *[GroupSize]int, n int) {
	for i := 0; i < n; i += 4 {
		at := (*[4]int)(indexes[i:])
		prefetch.Lines(prefetch.At(values, at[0]), prefetch.At(values, at[1]), prefetch.At(values, at[2]), prefetch.At(values, at[3]))
	}
}
