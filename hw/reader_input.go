package hw

import (
	"bytes"
	"io"
	"sync/atomic"
)

// bufferSize fits the processor's cache: larger buffers read no faster.
const bufferSize = 256 << 10

// input is a window on a stream, from which records are sliced in place.
type input struct {
	from     io.Reader
	buf      []byte // has frame.Slack bytes of capacity that are never filled
	pos, end int    // buf[pos:end] is read but not consumed
	base     int64  // the stream offset of buf[0]
	err      error  // why the stream gives no more
}

func newInput(from io.Reader, size int) input { return input{from: from, buf: newBuffer(size)} }

// smallBuffer is the least that a small capture gets, of which a program may read or write thousands.
const smallBuffer = 4096

func bufferFor(from io.Reader, fileSize int64) int {
	if held, ok := from.(*bytes.Reader); ok {
		return min(max(held.Len(), smallBuffer), bufferSize)
	}
	if fileSize > 0 {
		return int(min(max(fileSize, smallBuffer), bufferSize))
	}
	return bufferSize
}

func newBuffer(size int) []byte { return make([]byte, size, size+Slack) }

func (in *input) offset() int64 { return in.base + int64(in.pos) }

// rest is valid until the next call of has or peek.
func (in *input) rest() []byte { return in.buf[in.pos:in.end] }

// has reports whether n bytes can be had, and waits for no more than those.
func (in *input) has(n int) bool { return in.end-in.pos >= n || in.fill(n) }

// peek returns the next n bytes, or fewer if the stream ends first.
func (in *input) peek(n int) []byte {
	in.has(n)
	return in.buf[in.pos:min(in.end, in.pos+n)]
}

func (in *input) fill(n int) bool {
	if in.err != nil {
		return false
	}
	rest := in.rest()
	if n > len(in.buf) {
		in.buf = newBuffer(max(n, min(2*len(in.buf), MaxRecordSize)))
	}
	in.base += int64(in.pos)
	in.pos, in.end = 0, copy(in.buf, rest)
	const maxEmptyReads = 100
	for empty := 0; in.end < n && in.err == nil; {
		var got int
		got, in.err = in.from.Read(in.buf[in.end:])
		in.end += got
		empty++
		if got > 0 {
			empty = 0
		}
		if empty == maxEmptyReads && in.err == nil {
			in.err = io.ErrNoProgress
		}
	}
	return in.end >= n
}

// Read hands the unconsumed stream to a decompressor.
func (in *input) Read(p []byte) (int, error) {
	if !in.has(1) {
		return 0, in.err
	}
	n := copy(p, in.rest())
	in.pos += n
	return n, nil
}

// counter counts the bytes read through it, for another goroutine to see.
type counter struct {
	from  io.Reader
	count atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.count.Add(int64(n))
	return n, err
}
