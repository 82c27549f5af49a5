package record

import (
	"encoding/binary"
	"io"

	"github.com/ibscript/ibscript/hw"
)

// A buffer may hold tens of millions of small frames, so a frame's header is a few
// bytes. The usual frame has one word: isShort, its length and the step in time. Any
// other has these flags, its length, the step, and only what else has changed.
const (
	isShort = 1 << iota
	hasLength
	hasNumber
	hasPort
	hasEnvelope
	hasRemarks
)

const (
	shortLengthBits = 11
	shortStepBits   = 20
)

const (
	chunkSize = 256 << 10
	smallCopy = 128
	maxHeader = 1 + 10*binary.MaxVarintLen64
)

// chunk is a run of frames that can be read on its own.
type chunk struct {
	data   []byte
	frames int
	bytes  int64
}

// cursor is what a frame's header is relative to.
type cursor struct {
	time     int64
	number   uint64
	linkType hw.LinkType
	channel  int
}

// ring holds the latest frames. It forgets a chunk at a time, and is cut exactly only when it is read.
type ring struct {
	chunks []chunk
	spare  [][]byte
	last   cursor
	// What is held, and how many frames at the front of the first chunk no longer count.
	frames, skipped int
	bytes           int64
	forgot          bool
}

// window is a limit on both frames and their bytes.
type window struct {
	frames int
	bytes  int64
}

// add stores a frame, whose ID is its number in the source. The ring then holds at least the last window.
func (r *ring) add(f *hw.Frame, keep window) {
	size := maxHeader + len(f.Envelope) + len(f.Data) + hw.Slack
	for _, comment := range f.Comments {
		size += binary.MaxVarintLen64 + len(comment)
	}
	if n := len(r.chunks); n == 0 || cap(r.chunks[n-1].data)-len(r.chunks[n-1].data) < size {
		r.grow(size, keep)
	}
	if r.addShort(f, f.ID) {
		return
	}
	c := &r.chunks[len(r.chunks)-1]
	c.data = append(r.appendHeader(c.data, f), f.Data...)
	r.count(c, f, f.ID)
}

// addShort stores a frame if it can have the short header, and fits the last chunk.
func (r *ring) addShort(f *hw.Frame, number uint64) bool {
	step, length := uint64(f.Time-r.last.time), len(f.Data)
	unusual := uint64(length>>shortLengthBits|(f.Length^length)|(f.Channel^r.last.channel)|len(f.Envelope)|len(f.Comments)|f.Lost) |
		step>>shortStepBits | (number ^ (r.last.number + 1)) | uint64(f.LinkType^r.last.linkType) | uint64(f.Errors)
	if unusual != 0 || len(r.chunks) == 0 {
		return false
	}
	c := &r.chunks[len(r.chunks)-1]
	free := c.data[len(c.data):cap(c.data)]
	if len(free) < 4+smallCopy+length {
		return false
	}
	binary.LittleEndian.PutUint32(free, isShort|uint32(length)<<1|uint32(step)<<(1+shortLengthBits))
	// Copying a little too much spares a branch on the size, which would often be mispredicted.
	copy(free[4:], f.Data[:min(max(length, smallCopy), cap(f.Data))])
	c.data = c.data[:len(c.data)+4+length]
	r.count(c, f, number)
	return true
}

func (r *ring) count(c *chunk, f *hw.Frame, number uint64) {
	r.last.time, r.last.number = f.Time, number
	c.frames, c.bytes = c.frames+1, c.bytes+int64(len(f.Data))
	r.frames, r.bytes = r.frames+1, r.bytes+int64(len(f.Data))
}

func (r *ring) appendHeader(b []byte, f *hw.Frame) []byte {
	start, flags := len(b), byte(0)
	b = binary.AppendUvarint(append(b, 0), uint64(len(f.Data)))
	b = binary.AppendVarint(b, f.Time-r.last.time)
	if f.Length != len(f.Data) {
		flags, b = flags|hasLength, binary.AppendUvarint(b, uint64(f.Length))
	}
	if f.ID != r.last.number+1 {
		flags, b = flags|hasNumber, binary.AppendUvarint(b, f.ID-r.last.number)
	}
	if f.LinkType != r.last.linkType || f.Channel != r.last.channel {
		flags, b = flags|hasPort, binary.AppendUvarint(binary.AppendUvarint(b, uint64(f.LinkType)), uint64(f.Channel))
	}
	if len(f.Envelope) > 0 {
		flags, b = flags|hasEnvelope, appendSized(b, f.Envelope)
	}
	if len(f.Comments)|int(f.Errors)|f.Lost != 0 {
		flags, b = flags|hasRemarks, appendRemarks(b, f)
	}
	b[start], r.last.linkType, r.last.channel = flags, f.LinkType, f.Channel
	return b
}

func appendSized[T string | []byte](b []byte, data T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

func appendRemarks(b []byte, f *hw.Frame) []byte {
	for _, n := range []int{int(f.Errors), f.Lost, len(f.Comments)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	for _, comment := range f.Comments {
		b = appendSized(b, comment)
	}
	return b
}

func (r *ring) grow(size int, keep window) {
	r.forget(keep)
	var data []byte
	if last := len(r.spare) - 1; last >= 0 && size <= chunkSize/16 {
		data, r.spare = r.spare[last], r.spare[:last]
	} else if size <= chunkSize/16 {
		data = make([]byte, 0, chunkSize)
	} else {
		// A large frame would waste much of a usual chunk.
		data = make([]byte, 0, max(size, min(16*size, 4<<20)))
	}
	r.chunks, r.last = append(r.chunks, chunk{data: data}), cursor{}
}

// forget drops the oldest chunks that a window has no need of.
func (r *ring) forget(keep window) {
	for len(r.chunks) > 1 {
		first := r.chunks[0]
		if r.frames-first.frames < keep.frames && r.bytes-first.bytes <= keep.bytes {
			return
		}
		r.dropFirst()
	}
}

func (r *ring) dropFirst() {
	first := r.chunks[0]
	if cap(first.data) == chunkSize {
		r.spare = append(r.spare, first.data[:0])
	}
	r.chunks[0] = chunk{}
	r.chunks, r.frames, r.bytes = r.chunks[1:], r.frames-first.frames, r.bytes-first.bytes
	r.skipped, r.forgot = 0, true
}

// cut forgets exactly what lies outside the last window, but never the last frame.
func (r *ring) cut(keep window) {
	r.forget(keep)
	var f hw.Frame
	for reader := r.reader(); r.frames > 1 && (r.frames > keep.frames || r.bytes > keep.bytes); {
		if r.chunks[0].frames == 0 {
			r.dropFirst()
			reader = r.reader()
		}
		_ = reader.Next(&f) // the ring holds it
		first, size := &r.chunks[0], int64(len(f.Data))
		first.frames, first.bytes, r.frames, r.bytes = first.frames-1, first.bytes-size, r.frames-1, r.bytes-size
		r.skipped, r.forgot = r.skipped+1, true
	}
}

func (r *ring) clear() {
	for len(r.chunks) > 0 {
		r.dropFirst()
	}
	r.forgot = false
}

// reader yields a ring's frames, until the ring next changes.
type reader struct {
	chunks []chunk
	rest   []byte
	last   cursor
}

func (r *ring) reader() *reader {
	in := &reader{chunks: r.chunks}
	for range r.skipped {
		_ = in.Next(&hw.Frame{}) // the ring holds it
	}
	return in
}

func (in *reader) number() uint64 {
	value, size := binary.Uvarint(in.rest)
	in.rest = in.rest[size:]
	return value
}

func (in *reader) take(size uint64) (data []byte) {
	data, in.rest = in.rest[:size], in.rest[size:]
	return data
}

// start reads what every header has.
func (in *reader) start() (flags byte, captured uint64, step int64) {
	if in.rest[0]&isShort != 0 {
		word := binary.LittleEndian.Uint32(in.take(4)) >> 1
		return isShort, uint64(word % (1 << shortLengthBits)), int64(word >> shortLengthBits)
	}
	flags, captured = in.take(1)[0], in.number()
	step, size := binary.Varint(in.rest)
	in.rest = in.rest[size:]
	return flags, captured, step
}

// Next implements hw.Source.
func (in *reader) Next(f *hw.Frame) error {
	if len(in.rest) == 0 {
		if len(in.chunks) == 0 {
			return io.EOF
		}
		in.rest, in.chunks, in.last = in.chunks[0].data, in.chunks[1:], cursor{}
	}
	flags, captured, step := in.start()
	*f = hw.Frame{Length: int(captured), Time: in.last.time + step, ID: in.last.number + 1, LinkType: in.last.linkType, Channel: in.last.channel}
	if flags&hasLength != 0 {
		f.Length = int(in.number())
	}
	if flags&hasNumber != 0 {
		f.ID = in.last.number + in.number()
	}
	if flags&hasPort != 0 {
		f.LinkType, f.Channel = hw.LinkType(in.number()), int(in.number())
	}
	if flags&hasEnvelope != 0 {
		f.Envelope = in.take(in.number())
	}
	if flags&hasRemarks != 0 {
		f.Errors, f.Lost = hw.LinkErrors(in.number()), int(in.number())
		for range in.number() {
			f.Comments = append(f.Comments, string(in.take(in.number())))
		}
	}
	f.Data, in.last = in.take(captured), cursor{f.Time, f.ID, f.LinkType, f.Channel}
	return nil
}
