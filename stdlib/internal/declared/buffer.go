package declared

import (
	"cmp"
	"slices"
)

// bufferID names one of a request's buffers. The tables describe dataIn and dataOut, in that order.
type bufferID uint8

const (
	dataIn bufferID = iota
	dataOut
	responseData
	requestData
	tableIn
	tableOut
	bufferCount

	dataBuffers = tableIn
)

func (id bufferID) written() bool { return id == dataIn || id == responseData }

// descriptor is a piece of the initiator's memory: of a buffer, or that a transfer names.
type descriptor struct {
	va, length uint64
	key        uint32
}

func (d descriptor) holds(va uint64, key uint32) bool { return key == d.key && va-d.va < d.length }

func (d descriptor) overlaps(e descriptor) bool { return d.holds(e.va, e.key) || e.holds(d.va, d.key) }

// span is a part of a buffer, by offsets into its data.
type span struct{ from, to uint64 }

// piece is the captured start of some data, at its offset.
type piece struct {
	at   uint64
	data []byte
}

// buffer is some of the memory that a request offers.
type buffer struct {
	length uint64
	list   []descriptor
	// partial says that the list lacks descriptors, and cut that the request does too.
	partial, cut bool
	// shifted says that the list may begin after the data that came in messages, and start where it does begin.
	shifted     bool
	start       uint64
	transferred bool
	moved       []span // in order, and apart
	pieces      []piece
}

func (b *buffer) clear() {
	clear(b.pieces)
	*b = buffer{list: b.list[:0], moved: b.moved[:0], pieces: b.pieces[:0]}
}

// settleStart decides where a shifted list begins, as the first transfer shows it.
func (b *buffer) settleStart(x descriptor) {
	if !b.shifted || b.transferred {
		return
	}
	b.start = b.extent()
	if x.va == b.list[0].va+b.start {
		b.start = 0
	}
}

// locate appends the spans that a transfer covers, and reports whether the buffer holds all of it.
// With fresh, it passes over memory that has moved already, which a buffer may name twice.
func (b *buffer) locate(spans []span, x descriptor, fresh bool) ([]span, bool) {
	// Another pass is needed only if the transfer runs on into an earlier descriptor.
	const maxPasses = 256
	b.settleStart(x)
	for pass, progress := 0, true; progress && pass < maxPasses; pass++ {
		progress = false
		offset := b.start
		for _, d := range b.list {
			if b.shifted {
				d.length = min(d.length, b.length-min(b.length, offset))
			}
			if d.holds(x.va, x.key) {
				n, from := min(x.length, d.length-(x.va-d.va)), offset+x.va-d.va
				if s := (span{from, from + n}); !fresh || !b.hasMoved(s) {
					spans, progress = append(spans, s), true
					x.va, x.length = x.va+n, x.length-n
					if x.length == 0 {
						return spans, true
					}
				}
			}
			offset += d.length
		}
	}
	return spans, false
}

func (b *buffer) overlaps(x descriptor) bool { return slices.ContainsFunc(b.list, x.overlaps) }

// reaching returns the index of the first moved span that ends at an offset or beyond it.
func (b *buffer) reaching(offset uint64) int {
	i, _ := slices.BinarySearchFunc(b.moved, offset, func(s span, offset uint64) int { return cmp.Compare(s.to, offset) })
	return i
}

func (b *buffer) hasMoved(s span) bool {
	i := b.reaching(s.to)
	return i < len(b.moved) && b.moved[i].from <= s.from
}

func (b *buffer) move(s span) {
	first := b.reaching(s.from)
	last := first
	for ; last < len(b.moved) && b.moved[last].from <= s.to; last++ {
		s = span{min(s.from, b.moved[last].from), max(s.to, b.moved[last].to)}
	}
	b.moved = slices.Replace(b.moved, first, last, s)
}

func (b *buffer) bytesMoved() (n uint64) {
	for _, s := range b.moved {
		n += s.to - s.from
	}
	return n
}

// extent is the offset after the last byte that moved.
func (b *buffer) extent() uint64 {
	if len(b.moved) == 0 {
		return 0
	}
	return b.moved[len(b.moved)-1].to
}

// keep takes the data of a transfer that covers some spans, and returns the bytes that this pins.
func (b *buffer) keep(spans []span, data []byte) (pinned int) {
	size := cap(data)
	for _, s := range spans {
		n := min(s.to-s.from, uint64(len(data)))
		if n > 0 && s.from < maxData && len(b.pieces) < maxPieces {
			b.pieces, pinned = append(b.pieces, piece{s.from, data[:n]}), max(pinned, size)+itemCost
		}
		data = data[n:]
	}
	return pinned
}

// data joins the pieces, up to the first missing byte or a limit.
func (b *buffer) data(limit uint64) (data []byte) {
	slices.SortStableFunc(b.pieces, func(p, q piece) int { return cmp.Compare(p.at, q.at) })
	for _, p := range b.pieces {
		have := uint64(len(data))
		if p.at > have || have >= limit {
			break
		}
		if have == 0 {
			data = slices.Clip(p.data)
		} else if have-p.at < uint64(len(p.data)) {
			data = append(data, p.data[have-p.at:]...)
		}
	}
	return data[:min(uint64(len(data)), limit)]
}
