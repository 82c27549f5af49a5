package trace

import (
	"encoding/binary"
	"math/bits"
	"sort"
)

// A chunk ends after chunkRecords records, or once it has chunkBytes.
const chunkRecords, chunkBytes = 4096, 2 << 20

// chunk is a run of records that can be read without those before it.
type chunk struct {
	extent
	// brief is a few bytes for each record, which tell a search whether to read it. Its size is 0 if there are none.
	brief        extent
	start, count int // its records, numbered from 0
	low, high    int // bounds on what they are about, such as frame numbers
}

func (c *chunk) overlaps(low, high int) bool { return c.low <= high && low <= c.high }

// stream is a sequence of records in a store. Only the list of its chunks stays in memory.
type stream struct {
	chunks []*chunk
	open   chunk
	// Of the open chunk.
	data, brief []byte
}

// len counts the records so far.
func (s *stream) len() int { return s.open.start + s.open.count }

// added counts the record that was appended to data, which is about low to high. It reports whether that ended a chunk.
func (s *stream) added(to *store, low, high int) bool {
	c := &s.open
	if c.count == 0 {
		c.low, c.high = low, high
	}
	c.low, c.high = min(c.low, low), max(c.high, high)
	c.count++
	if c.count < chunkRecords && len(s.data) < chunkBytes {
		return false
	}
	s.endChunk(to)
	return true
}

func (s *stream) endChunk(to *store) {
	ended := s.open
	s.chunks, s.open = append(s.chunks, &ended), chunk{start: s.len()}
	s.data = to.put(&ended.extent, s.data)
	if len(s.brief) > 0 {
		s.brief = to.put(&ended.brief, s.brief)
	}
}

// cut ends the open chunk early, and returns all the records so far as a stream that never changes.
func (s *stream) cut(to *store) stream {
	if s.open.count > 0 {
		s.endChunk(to)
	}
	return streamOf(s.chunks)
}

func streamOf(chunks []*chunk) stream {
	s := stream{chunks: chunks}
	if len(chunks) > 0 {
		last := chunks[len(chunks)-1]
		s.open.start = last.start + last.count
	}
	return s
}

// find returns the index of the chunk that holds a record.
func (s *stream) find(record int) int {
	return sort.Search(len(s.chunks), func(i int) bool { return s.chunks[i].start > record }) - 1
}

func appendUint(to []byte, v uint64) []byte {
	if v < 0x80 {
		return append(to, byte(v))
	}
	return binary.AppendUvarint(to, v)
}

func appendInt[T int | int64](to []byte, v T) []byte {
	return appendUint(to, uint64(int64(v)<<1^int64(v)>>63))
}

func appendBytes[T []byte | string](to []byte, b T) []byte {
	return append(appendInt(to, len(b)), b...)
}

// parser reads what the append functions wrote. It trusts its input, which has passed zstd's checksum.
type parser []byte

func (p *parser) uint() uint64 {
	v, size := uintAt(*p, 0)
	*p = (*p)[size:]
	return v
}

// uintAt returns the number at an offset, and the offset after it. It is small enough to be inlined.
func uintAt(data []byte, at int) (v uint64, next int) {
	for shift := 0; ; shift += 7 {
		b := data[at]
		v |= uint64(b&0x7f) << (shift & 63)
		at++
		if b < 0x80 {
			return v, at
		}
	}
}

// skipNumbers returns the offset after some. Each ends in its first byte that lacks the top bit, so it counts those, eight bytes at a time.
func skipNumbers(data []byte, at, numbers int) int {
	const topBits = 0x8080808080808080
	for ; numbers > 0 && at+8 <= len(data); at += 8 {
		ends := ^binary.LittleEndian.Uint64(data[at:]) & topBits
		if found := bits.OnesCount64(ends); found < numbers {
			numbers -= found
			continue
		}
		for ; numbers > 1; numbers-- {
			ends &= ends - 1
		}
		return at + bits.TrailingZeros64(ends)/8 + 1
	}
	for range numbers {
		_, at = uintAt(data, at)
	}
	return at
}

func signed(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

func (p *parser) int64() int64 { return signed(p.uint()) }

func (p *parser) int() int { return int(p.int64()) }

func (p *parser) take(n int) []byte {
	taken := (*p)[:n]
	*p = (*p)[n:]
	return taken
}

func (p *parser) bytes() []byte { return p.take(p.int()) }
