package layout

import (
	"encoding/binary"
	"unsafe"
)

// Guard tells the events for which a prediction holds. An event must pass both its halves.
type Guard struct {
	words           [regions]guardWords
	passed          uint64
	data, positions int // how many the words need
}

// guardWords compares some masked words of a region. They come in a fixed number, so that no loop's end is mispredicted.
type guardWords struct {
	offset      [6]uint16
	count       int32
	mask, value [6]uint64
	more        *guardWords
}

func (w *guardWords) add(offset int, mask, value uint64) {
	if int(w.count) < len(w.mask) {
		w.offset[w.count], w.mask[w.count], w.value[w.count] = uint16(offset), mask, value&mask
		w.count++
		return
	}
	if w.more == nil {
		w.more = &guardWords{}
	}
	w.more.add(offset, mask, value)
}

func (w *guardWords) differ(base unsafe.Pointer) (differences uint64) {
	for ; w != nil && w.count > 0; w = w.more {
		differences |= w.one(base, 0) | w.one(base, 1) | w.one(base, 2) | w.one(base, 3) | w.one(base, 4) | w.one(base, 5)
	}
	return differences
}

func (w *guardWords) one(base unsafe.Pointer, i int) uint64 {
	return binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(base, w.offset[i]))[:])&w.mask[i] ^ w.value[i]
}

// Guard returns the guard for all that has been relied on. It reports false if that is nothing.
func (pr *Prediction) Guard() (g Guard, ok bool) {
	g.passed, g.positions = pr.reliedChecks, len(pr.values[positionRegion])/4
	ok = g.passed != 0
	for r, values := range pr.values {
		relied := pr.relied[r][:len(values)]
		for at := 0; at < len(relied); at++ {
			if relied[at] == 0 {
				continue
			}
			// Slack follows the wire's bytes, but a word must lie within any other region.
			from := min(at, len(values)-8)
			if region(r) == wireRegion {
				from, g.data = at, at+1
			}
			if int(uint16(from)) != from {
				return Guard{}, false
			}
			var mask, value [8]byte
			copy(mask[:], relied[from:])
			copy(value[:], values[from:])
			g.words[r].add(from, binary.NativeEndian.Uint64(mask[:]), binary.NativeEndian.Uint64(value[:]))
			at, ok = from+7, true
		}
	}
	return g, ok
}

// FrameHolds compares what the decoder found: an event's bytes, offsets and checks. Any goroutine may call it.
func (g *Guard) FrameHolds(p *Packet) bool {
	if len(p.Data) < g.data || len(p.Pos) < g.positions {
		return false
	}
	differences := g.passed &^ p.Passed
	differences |= g.words[wireRegion].differ(unsafe.Pointer(unsafe.SliceData(p.Data)))
	differences |= g.words[positionRegion].differ(unsafe.Pointer(unsafe.SliceData(p.Pos)))
	return differences == 0
}

// TrackedHolds compares what the trackers supplied.
func (g *Guard) TrackedHolds(p *Packet) bool {
	differences := g.words[numberRegion].differ(unsafe.Pointer(unsafe.SliceData(p.Nums)))
	return differences|g.words[stateRegion].differ(unsafe.Pointer(unsafe.SliceData(p.States))) == 0
}
