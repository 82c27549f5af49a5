package trace

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/ibscript/ibscript/hw"
)

// ErrChanged matches the error for a capture file that is no longer what was indexed. One that has only grown is fine.
var ErrChanged = errors.New("the capture has changed since it was read")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// block is a run of frames: a place in the capture, or else a copy in the store.
type block struct {
	first, count  int // frame numbers
	bytes         int
	position, end *hw.Position
	copied        extent
	sum           uint64 // of its frames, to tell that a file has changed
	before        int64  // the time of the frame before the first
	latest        int64  // the greatest time up to its end
}

// holds may be called on nil.
func (b *block) holds(frame int) bool { return b != nil && uint(frame-b.first) < uint(b.count) }

// add counts a frame whose data has a checksum.
func (b *block) add(f *hw.Frame, dataSum uint32) {
	const prime = 0x100000001b3
	b.count++
	b.bytes += len(f.Data)
	b.sum = (b.sum ^ uint64(f.Time)) * prime
	b.sum = (b.sum ^ uint64(dataSum)<<32 ^ uint64(f.Length)<<8 ^ uint64(f.Channel)) * prime
	b.sum = (b.sum ^ f.ID<<32 ^ uint64(f.Lost)<<16 ^ uint64(f.Errors)) * prime
	if len(f.Envelope) > 0 {
		b.sum = (b.sum ^ uint64(checksum(f.Envelope))) * prime
	}
	for _, comment := range f.Comments {
		b.bytes += len(comment)
		b.sum = (b.sum ^ uint64(checksum([]byte(comment)))) * prime
	}
}

// frameWriter divides a source's frames into blocks.
type frameWriter struct {
	source hw.Source
	blocks []*block
	open   block
	data   []byte // the copy of the open block
	time   int64  // of the latest frame
	// inStep counts frames as the chunks of packets do. A block ends where they end, so that a search reads it once.
	inStep int
}

// position returns where the source stands, if it can be read again from there.
func (w *frameWriter) position() *hw.Position {
	file, ok := w.source.(interface{ Position() (hw.Position, bool) })
	if !ok {
		return nil
	}
	position, ok := file.Position()
	if !ok {
		return nil
	}
	return &position
}

func (w *frameWriter) add(to *store, f *hw.Frame, dataSum uint32) {
	b := &w.open
	if b.first+b.count == 1 {
		b.before, b.latest, w.time = f.Time, f.Time, f.Time
	}
	b.add(f, dataSum)
	if b.position == nil {
		w.data = appendFrame(w.data, f, w.time)
	}
	w.time, b.latest = f.Time, max(b.latest, f.Time)
	w.inStep++
	if w.inStep%chunkRecords == 0 || b.bytes >= chunkBytes {
		w.endBlock(to)
	}
}

// addRest reads a file to its end, and returns why it could not. It leaves a stream alone, which may never end.
func (w *frameWriter) addRest(to *store) error {
	file, ok := w.source.(hw.Capture)
	if !ok {
		return nil
	}
	if _, size := file.Progress(); size == 0 {
		return nil
	}
	var f hw.Frame
	for {
		err := file.Next(&f)
		if errors.Is(err, io.EOF) || errors.Is(err, hw.ErrIdle) {
			return nil
		}
		if err != nil {
			return err
		}
		w.add(to, &f, checksum(f.Data))
	}
}

func (w *frameWriter) endBlock(to *store) {
	ended := w.open
	ended.end = w.position()
	w.blocks = append(w.blocks, &ended)
	w.open = block{first: ended.first + ended.count, position: ended.end, before: w.time, latest: ended.latest}
	if ended.position == nil {
		w.data = to.put(&ended.copied, w.data)
	}
}

// cut ends the open block early, and returns all so far.
func (w *frameWriter) cut(to *store) []*block {
	if w.open.count > 0 {
		w.endBlock(to)
	}
	w.inStep = 0
	return w.blocks
}

// appendFrame keeps all that a source says of a frame, which no capture format does.
func appendFrame(to []byte, f *hw.Frame, before int64) []byte {
	for _, number := range [...]int64{f.Time - before, int64(f.Length - len(f.Data)), int64(f.LinkType), int64(f.Channel), int64(f.ID), int64(f.Errors), int64(f.Lost), int64(len(f.Comments))} {
		to = appendInt(to, number)
	}
	for _, comment := range f.Comments {
		to = appendBytes(to, comment)
	}
	return appendBytes(appendBytes(appendBytes(to, f.Malformed), f.Envelope), f.Data)
}

func (p *parser) frame(before int64) hw.Frame {
	f := hw.Frame{
		Time: before + p.int64(), Length: p.int(), LinkType: hw.LinkType(p.int()), Channel: p.int(),
		ID: uint64(p.int64()), Errors: hw.LinkErrors(p.int()), Lost: p.int(),
	}
	for range p.int() {
		f.Comments = append(f.Comments, string(p.bytes()))
	}
	f.Malformed, f.Envelope, f.Data = string(p.bytes()), p.bytes(), p.bytes()
	if len(f.Envelope) == 0 {
		f.Envelope = nil
	}
	f.Length += len(f.Data)
	return f
}
