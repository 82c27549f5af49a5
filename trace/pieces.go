package trace

import "github.com/ibscript/ibscript/internal/dec"

// The bytes of an event, such as a message's data, are nearly always whole frames or the payloads of
// frames, one after another. The index keeps them as references. To find those with no help from the
// trackers and without holding frames, it remembers two checksums of each recent frame, and compares
// them with those of the bytes. It tries only frames that the event names. What matches none is kept as it is.

// recentFrames is how many of the latest frames can be referred to.
const recentFrames = 1 << 20

// span is a part of a frame.
type span struct {
	offset, length uint16
	sum            uint32
}

// fingerprint is a frame and its payload. A span is empty if it is not there, or too long.
type fingerprint struct{ whole, payload span }

func fingerprintOf(data []byte, dataSum uint32, payload []byte) (f fingerprint) {
	if len(data) > 0xffff {
		return f
	}
	f.whole = span{0, uint16(len(data)), dataSum}
	offset := cap(data) - cap(payload)
	if len(payload) > 0 && offset >= 0 && offset+len(payload) <= len(data) && &data[offset] == &payload[0] {
		f.payload = span{uint16(offset), uint16(len(payload)), checksum(payload)}
	}
	return f
}

// fingerprints holds those of the recent frames, in pages that are made as they are needed and then reused.
type fingerprints struct {
	pages  [recentFrames / chunkRecords]*[chunkRecords]fingerprint
	latest int
	// first is 0 until an event is written. Many traces have none above the packet that an index keeps, and so need no fingerprints.
	first int
}

// begin has those of the frames from a number on kept, unless they are already.
func (r *fingerprints) begin(number int) {
	if r.first == 0 {
		r.first = number
	}
}

func (r *fingerprints) add(number int, f fingerprint) {
	page := &r.pages[number%recentFrames/chunkRecords]
	if *page == nil {
		*page = new([chunkRecords]fingerprint)
	}
	(*page)[number%chunkRecords], r.latest = f, number
}

func (r *fingerprints) of(number int) fingerprint {
	if r.latest == 0 || number < r.first || number > r.latest || number <= r.latest-recentFrames {
		return fingerprint{}
	}
	return r.pages[number%recentFrames/chunkRecords][number%chunkRecords]
}

// match looks among frames, from index next and round again, for one whose payload begins data or that is all of it.
func (r *fingerprints) match(data []byte, frames []int, next int) (index int, found span) {
	var known span // of a start of data
	for range frames {
		if next == len(frames) {
			next = 0
		}
		f := r.of(frames[next])
		for _, s := range [...]span{f.whole, f.payload} {
			if s.length == 0 || int(s.length) > len(data) || s.offset == 0 && int(s.length) != len(data) {
				continue
			}
			if known.length != s.length {
				known = span{length: s.length, sum: checksum(data[:s.length])}
			}
			if known.sum == s.sum {
				return next, s
			}
		}
		next++
	}
	return 0, span{}
}

// appendPieces writes data as pieces of frames, and then the rest of it.
func (r *fingerprints) appendPieces(to, data []byte, frames []int) []byte {
	for next := 0; len(data) > 0; {
		index, s := r.match(data, frames, next)
		if s.length == 0 {
			break
		}
		to = appendInt(appendInt(appendInt(to, int(s.length)), int(s.offset)), index-next)
		data, next = data[s.length:], index+1
	}
	return appendBytes(append(to, 0), data)
}

// pieces reads what appendPieces wrote.
func (r *eventReader) pieces(from *parser, frames []int) (data []byte, err error) {
	next := 0
	for length := from.int(); length > 0; length = from.int() {
		offset := from.int()
		next += from.int()
		frame, err := r.data(frames[next])
		if err != nil {
			return nil, err
		}
		data = append(data, frame[offset:offset+length]...)
		next++
	}
	return append(data, from.bytes()...), nil
}

func (r *eventReader) data(number int) ([]byte, error) {
	if r.stride != nil && r.stride.block.holds(number) {
		return r.stride.data(number), nil
	}
	f, _, err := r.frame(number)
	if err != nil {
		return nil, err
	}
	return f.Data, nil
}

// framesOf returns the frames in which an event's bytes are looked for.
func framesOf(p *dec.Packet, own *[1]int) []int {
	if len(p.Frames) > 0 {
		return p.Frames
	}
	own[0] = p.Frame.Number
	return own[:]
}
