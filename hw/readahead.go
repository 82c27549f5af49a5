package hw

import (
	"io"
	"io/fs"
	"runtime"
	"slices"
)

const (
	// Only with frames as large as this is copying them from the kernel dear enough to hand to another core.
	largeFrame = 2048
	// largeLead is by how many the large frames must outnumber the small, of those that were looked at.
	largeLead = 8

	aheadBuffers, aheadSize = 3, 1 << 20
	// headroom, before a buffer's data, takes the start of a record from the buffer before.
	headroom = 16 << 10
)

// readAhead fills whole buffers on its own goroutine, which the input then uses in place.
type readAhead struct {
	full chan chunk // whose data starts with the headroom
	free chan []byte
	stop <-chan struct{}
	lent []byte // the buffer that the input uses, if it is one of these
}

// noteSize starts to read ahead once a file has proved to hold large frames.
func (r *Reader) noteSize(f *Frame) {
	if len(f.Data) < largeFrame {
		r.lead = max(r.lead-1, 0)
		return
	}
	r.lead++
	if r.lead == largeLead {
		r.mayReadAhead = false
		if r.in.err == nil && runtime.GOMAXPROCS(0) > 1 {
			r.in.ahead = startReadAhead(r.in.from, r.closed)
		}
	}
}

func startReadAhead(from io.Reader, stop <-chan struct{}) *readAhead {
	a := &readAhead{full: make(chan chunk, aheadBuffers), free: make(chan []byte, aheadBuffers), stop: stop}
	for range aheadBuffers {
		a.free <- newBuffer(headroom + aheadSize)
	}
	go func() {
		for err := error(nil); err == nil; {
			select {
			case <-stop:
				return
			case buf := <-a.free:
				var n int
				n, err = from.Read(buf[headroom : headroom+aheadSize])
				a.full <- chunk{buf[:headroom+n], err}
			}
		}
	}()
	return a
}

// extend adds the next buffer to what an input has not consumed.
func (a *readAhead) extend(in *input) {
	var next chunk
	select {
	case next = <-a.full:
	case <-a.stop:
		in.err = fs.ErrClosed
		return
	}
	rest, offset, spent := in.rest(), in.offset(), a.lent
	if len(rest) <= headroom {
		in.buf, in.pos, a.lent = next.data, headroom-len(rest), next.data
		copy(in.buf[in.pos:], rest)
	} else { // a long record is put together in a buffer of its own
		if spent != nil {
			rest = slices.Clone(rest)
		}
		in.buf, in.pos, a.lent = slices.Grow(append(rest, next.data[headroom:]...), Slack), 0, nil
		a.free <- next.data
	}
	if spent != nil {
		a.free <- spent
	}
	in.end, in.base, in.err = len(in.buf), offset-int64(in.pos), next.err
}
