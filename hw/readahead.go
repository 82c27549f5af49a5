package hw

import (
	"errors"
	"io"
	"slices"
	"sync"
)

// Reading ahead. A file is cut into chunks of one size, which any core may take. A core reads its chunk, waits until the chunk
// before has been split into frames, since only that shows where the next record begins, splits its own, and prepares those
// frames. Only the splitting goes in turn, and the reading too if the file is compressed. The reader's own goroutine takes the
// batches in order, and when the next is not ready it takes a chunk itself. So one core does the same work as many.

// AheadOptions adjusts [Reader.ReadAhead].
type AheadOptions struct {
	// Cores is how many goroutines work, the caller's included, and ChunkSize how many bytes each takes at a time.
	Cores, ChunkSize int
	// Prepare, if set, is given each batch before the caller is. Calls that overlap have different values of core, from 0 up.
	Prepare func(core int, b *Batch)
}

// Ahead reads a file on several cores.
type Ahead struct {
	reader  *Reader
	options AheadOptions
	batches []Batch
	current *Batch
	offset  int64  // in the file, of the first chunk
	carried []byte // the start of a record that the latest chunk did not end
	workers sync.WaitGroup

	// Of a series. The reader is then that of the file at hand.
	series  *seriesReader
	piece   piece // the next to be claimed
	skip    int64 // bytes of the file's header, which its reader has taken
	readErr error // with which the file's input ended while it did so

	mutex   sync.Mutex
	changed sync.Cond
	// These count chunks, and each is at least the next.
	claimed, split, released int
	ended, stopped           bool
}

// headroom, before a chunk's bytes, takes the start of a record from the chunk before.
const headroom = 16 << 10

// errChunkEnds is the end of an input that the next chunk will carry on.
var errChunkEnds = errors.New("the chunk ends")

// ReadAhead starts to read the rest of a file in batches, until [Ahead.Stop]. It returns nil for a pipe, a log,
// a file too short to gain by it, and a reader that has read ahead before.
func (r *Reader) ReadAhead(options AheadOptions) *Ahead {
	if r.ahead != nil || r.err != nil || options.Cores < 1 || !r.gainsAhead(int64(options.ChunkSize)) {
		return nil
	}
	const batchesPerWorker = 3
	a := &Ahead{reader: r, options: options, batches: make([]Batch, 1+batchesPerWorker*(options.Cores-1))}
	a.changed.L = &a.mutex
	info := r.infoSoFar()
	a.current = &Batch{start: r.position(), info: info, dropped: info.Dropped}
	if r.series != nil {
		a.series, a.reader, r.series.buffer = r.series, r.series.current, smallBuffer
	}
	in := &a.reader.in
	a.offset, a.carried, a.released = a.reader.beginning.offset+in.base+int64(in.end), in.rest(), -1
	if r.series != nil {
		a.piece, a.readErr = piece{r.series.index, a.offset}, in.err
	}
	r.ahead = a
	for core := 1; core < options.Cores; core++ {
		a.workers.Go(func() { a.work(core) })
	}
	return a
}

func (r *Reader) gainsAhead(chunkSize int64) bool {
	if s := r.series; s != nil {
		return !r.unpacks && s.current != nil && (!s.plain || s.starts[len(s.files)] >= chunkSize)
	}
	short := r.size < chunkSize && r.decompressor == nil
	return r.beginning.file != nil && r.state != nil && r.in.err == nil && !short
}

// Slots returns how many batches may be in use at once.
func (a *Ahead) Slots() int { return len(a.batches) }

// Next returns the next batch, which may be empty. Its errors are those of [Reader.Next].
func (a *Ahead) Next() (*Batch, error) {
	if a.current.end != nil {
		a.current.dropped = a.current.info.Dropped
		return nil, a.current.end
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.current.ready = false
	a.released++
	a.changed.Broadcast()
	next := &a.batches[a.released%len(a.batches)]
	for !next.ready {
		a.fillOrWait(0)
	}
	a.current = next
	return next, nil
}

// Stop ends the work on other cores, and the calls of Prepare. [Reader.Next] can still read on.
func (a *Ahead) Stop() {
	a.mutex.Lock()
	a.stopped = true
	a.changed.Broadcast()
	a.mutex.Unlock()
	a.workers.Wait()
	a.options.Prepare = nil
}

func (a *Ahead) work(core int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for !a.ended && !a.stopped {
		a.fillOrWait(core)
	}
}

// fillOrWait fills a batch if one is free, and else waits for a change. The caller holds the mutex.
func (a *Ahead) fillOrWait(core int) {
	chunk := a.claimed
	if a.ended || chunk >= max(a.released, 0)+len(a.batches) {
		a.changed.Wait()
		return
	}
	a.claimed++
	b := &a.batches[chunk%len(a.batches)]
	b.Slot = chunk % len(a.batches)
	var p piece
	if a.series != nil {
		p = a.claimPiece()
	}
	a.mutex.Unlock()
	a.fill(core, chunk, p, b)
	a.mutex.Lock()
	b.ready = true
	a.changed.Broadcast()
}

func (a *Ahead) fill(core, chunk int, p piece, b *Batch) {
	if b.buffer == nil {
		b.buffer = newBuffer(headroom + a.options.ChunkSize)
	}
	var filled bool
	if a.series == nil {
		filled = a.fillFromFile(chunk, b)
	} else {
		filled = a.fillFromSeries(chunk, p, b)
	}
	a.endTurn(!filled || b.end != nil)
	if filled && a.options.Prepare != nil {
		a.options.Prepare(core, b)
	}
}

// fillFromFile returns in the chunk's turn. It reports false if an earlier chunk has ended the file.
func (a *Ahead) fillFromFile(chunk int, b *Batch) (filled bool) {
	r, size := a.reader, a.options.ChunkSize
	var got int
	var end error
	if r.decompressor == nil {
		got, end = r.beginning.file.ReadAt(b.buffer[headroom:], a.offset+int64(chunk)*int64(size))
	}
	if !a.awaitTurn(chunk) {
		return false
	}
	if r.decompressor == nil {
		r.source.count.Add(int64(got))
	} else {
		got, end = readFully(r.decompressor, b.buffer[headroom:])
	}
	a.splitChunk(b, got, end)
	return true
}

// awaitTurn reports false if an earlier chunk has ended the file.
func (a *Ahead) awaitTurn(chunk int) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for a.split < chunk {
		a.changed.Wait()
	}
	return !a.ended
}

func (a *Ahead) endTurn(ended bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.split++
	a.ended = ended
	a.changed.Broadcast()
}

// readFully is io.ReadFull, with the stream's own error at an early end.
func readFully(from io.Reader, buffer []byte) (got int, err error) {
	for got < len(buffer) && err == nil {
		var n int
		n, err = from.Read(buffer[got:])
		got += n
	}
	return got, err
}

// splitChunk has the reader's parser take every whole record of a chunk.
func (a *Ahead) splitChunk(b *Batch, got int, end error) {
	r, in := a.reader, &a.reader.in
	b.start, b.dropped = r.position(), r.info.Dropped
	offset := in.offset()
	long := len(a.carried) > headroom
	if !long {
		in.buf, in.pos = b.buffer[:headroom+got], headroom-len(a.carried)
		copy(in.buf[in.pos:], a.carried)
		skipped := min(a.skip, int64(got))
		in.pos, a.skip = in.pos+int(skipped), a.skip-skipped
	} else {
		in.buf, in.pos = slices.Grow(append(a.carried, b.buffer[headroom:headroom+got]...), Slack), 0
		a.carried = nil
	}
	in.end, in.base, in.err = len(in.buf), offset-int64(in.pos), end
	if end == nil {
		in.err = errChunkEnds
	}
	b.end = b.split(r)
	if errors.Is(b.end, errChunkEnds) {
		b.end = nil
	}
	b.info = r.info
	if long && in.pos == 0 {
		a.carried = in.buf // a long record grows in place
	} else {
		a.carried = append(a.carried[:0], in.rest()...)
	}
}

// nextFrame serves [Reader.Next].
func (a *Ahead) nextFrame(f *Frame) error {
	for a.current.Taken == len(a.current.Records) {
		_, err := a.Next()
		if err != nil {
			return err
		}
	}
	a.current.Frame(&a.current.Records[a.current.Taken], f)
	a.current.Taken++
	return nil
}
