package trace

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sort"
	"unsafe"

	"github.com/ibscript/ibscript/hw"
)

// ErrChanged matches the error for a capture file that is no longer what was indexed. One that has only grown is fine.
var ErrChanged = errors.New("the capture has changed since it was read")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// block is a run of frames: a place in the capture, or else a copy in the store.
type block struct {
	first, count int // frame numbers
	bytes        int
	position     *hw.Position
	copied       extent
	sum          uint64 // of its frames, to tell that a file has changed
	before       int64  // the time of the frame before the first
	latest       int64  // the greatest time up to its end
}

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
	if b.count == chunkRecords || b.bytes >= chunkBytes {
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
	w.blocks = append(w.blocks, &ended)
	w.open = block{first: ended.first + ended.count, position: w.position(), before: w.time, latest: ended.latest}
	if ended.position == nil {
		w.data = to.put(&ended.copied, w.data)
	}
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

func (t *Trace) readCopy(b *block) ([]hw.Frame, error) {
	data, err := t.store.get(b.copied)
	if err != nil {
		return nil, err
	}
	p, frames, time := parser(slices.Grow(data, hw.Slack)), make([]hw.Frame, b.count), b.before
	for i := range frames {
		frames[i] = p.frame(time)
		time = frames[i].Time
	}
	return frames, nil
}

func readCapture(b *block) ([]hw.Frame, error) {
	file, err := b.position.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot read frame %d again: %w", b.first, err)
	}
	defer file.Close()
	var again block
	frames, data := make([]hw.Frame, b.count), make([]byte, 0, b.bytes+hw.Slack)
	for i := range frames {
		f := &frames[i]
		err := file.Next(f)
		if err != nil {
			return nil, fmt.Errorf("%w: cannot read frame %d again: %v", ErrChanged, b.first+i, err) //nolint:errorlint // io.EOF must not pass for a clean end
		}
		again.add(f, checksum(f.Data))
		if again.bytes > b.bytes {
			break
		}
		data = append(data, f.Data...)
		f.Data, f.Envelope = data[len(data)-len(f.Data):], slices.Clone(f.Envelope)
	}
	if again.sum != b.sum {
		return nil, fmt.Errorf("%w, between frames %d and %d", ErrChanged, b.first, b.first+b.count-1)
	}
	return frames, nil
}

func (t *Trace) load(b *block) ([]hw.Frame, error) {
	return cached(b, func() (frames []hw.Frame, size int, err error) {
		if b.position == nil {
			frames, err = t.readCopy(b)
		} else {
			frames, err = readCapture(b)
		}
		return frames, b.bytes + b.count*int(unsafe.Sizeof(hw.Frame{})), err
	})
}

// frameReader finds frames, and holds on to the block of the latest.
type frameReader struct {
	trace  *Trace
	block  *block
	frames []hw.Frame
}

// frame returns a frame, which nobody may change, and the time of the one before it.
func (r *frameReader) frame(number int) (f *hw.Frame, before int64, err error) {
	t := r.trace
	if r.block == nil || number < r.block.first || number >= r.block.first+r.block.count {
		if number < 1 || number > t.stored {
			return nil, 0, t.check(number)
		}
		b := t.blocks[sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].first > number })-1]
		frames, err := t.load(b)
		if err != nil {
			return nil, 0, err
		}
		r.block, r.frames = b, frames
	}
	at := number - r.block.first
	if at == 0 {
		return &r.frames[0], r.block.before, nil
	}
	return &r.frames[at], r.frames[at-1].Time, nil
}

// Frame returns a frame as the source gave it. Frames count from 1.
func (t *Trace) Frame(number int) (hw.Frame, error) {
	err := t.check(number)
	if err != nil {
		return hw.Frame{}, err
	}
	reader := frameReader{trace: t}
	f, _, err := reader.frame(number)
	if err != nil {
		return hw.Frame{}, err
	}
	return f.Clone(), nil
}

// FrameAt returns the number of the first frame that is no earlier than a time, or 0 if there is none.
// The time counts nanoseconds from the first frame, like that of a packet or a finding.
func (t *Trace) FrameAt(time int64) (int, error) {
	reached := func(stamp int64) bool { return stamp-t.summary.Origin >= time }
	i := sort.Search(len(t.blocks), func(i int) bool { return reached(t.blocks[i].latest) })
	if i == len(t.blocks) || !reached(t.latest) {
		return 0, nil
	}
	frames, err := t.load(t.blocks[i])
	if err != nil {
		return 0, err
	}
	return t.blocks[i].first + slices.IndexFunc(frames, func(f hw.Frame) bool { return reached(f.Time) }), nil
}

// Duration returns the greatest time of any frame, in nanoseconds from the first.
func (t *Trace) Duration() int64 { return t.latest - t.summary.Origin }

// Replay returns a source that gives the trace's frames from the first, and then those of rest, which may be nil.
// The frames are borrowed, and must not be changed. Closing it closes rest.
func (t *Trace) Replay(rest hw.Capture) hw.Capture {
	return &replay{reader: frameReader{trace: t}, rest: rest}
}

type replay struct {
	reader frameReader
	given  int
	rest   hw.Capture
}

func (r *replay) Next(f *hw.Frame) error {
	if r.given < r.reader.trace.stored {
		next, _, err := r.reader.frame(r.given + 1)
		if err != nil {
			return err
		}
		*f = *next
		r.given++
		return nil
	}
	if r.rest == nil {
		return cmp.Or(r.reader.trace.ending, io.EOF)
	}
	return r.rest.Next(f)
}

func (r *replay) Info() hw.Info {
	info := r.reader.trace.Info()
	if r.rest != nil {
		info.Dropped = max(info.Dropped, r.rest.Info().Dropped)
	}
	return info
}

func (r *replay) Progress() (done, total int64) {
	if r.rest == nil {
		return 0, 0
	}
	return r.rest.Progress()
}

func (r *replay) Close() error {
	if r.rest == nil {
		return nil
	}
	return r.rest.Close()
}
