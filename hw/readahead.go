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
	short := r.size < int64(options.ChunkSize) && r.decompressor == nil
	if r.beginning.file == nil || r.state == nil || r.ahead != nil || r.err != nil || r.in.err != nil || short || options.Cores < 1 {
		return nil
	}
	const batchesPerWorker = 3
	a := &Ahead{reader: r, options: options, batches: make([]Batch, 1+batchesPerWorker*(options.Cores-1))}
	a.changed.L = &a.mutex
	a.current = &Batch{start: r.position(), info: r.info, dropped: r.info.Dropped}
	a.offset, a.carried, a.released = r.beginning.offset+r.in.base+int64(r.in.end), r.in.rest(), -1
	r.ahead = a
	for core := 1; core < options.Cores; core++ {
		a.workers.Go(func() { a.work(core) })
	}
	return a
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
	a.mutex.Unlock()
	a.fill(core, chunk, b)
	a.mutex.Lock()
	b.ready = true
	a.changed.Broadcast()
}

func (a *Ahead) fill(core, chunk int, b *Batch) {
	r, size := a.reader, a.options.ChunkSize
	if b.buffer == nil {
		b.buffer = newBuffer(headroom + size)
	}
	var got int
	var end error
	if r.decompressor == nil {
		got, end = r.beginning.file.ReadAt(b.buffer[headroom:], a.offset+int64(chunk)*int64(size))
	}
	if !a.awaitTurn(chunk) {
		a.endTurn(true)
		return
	}
	if r.decompressor == nil {
		r.source.count.Add(int64(got))
	} else {
		got, end = readFully(r.decompressor, b.buffer[headroom:])
	}
	a.splitChunk(b, got, end)
	a.endTurn(b.end != nil)
	if a.options.Prepare != nil {
		a.options.Prepare(core, b)
	}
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
