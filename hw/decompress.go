package hw

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

const (
	chunksAhead   = 4
	maxZstdWindow = 128 << 20 // what the zstd program accepts without being asked for more
)

var errStreamCut = errors.New("the compressed stream is cut off")

// corruptError is a decompressor's complaint about its input.
type corruptError struct{ error }

func (e *corruptError) explain(compression string) (cause, advice string) {
	if errors.Is(e.error, zstd.ErrWindowSizeExceeded) || errors.Is(e.error, zstd.ErrDecoderSizeExceeded) {
		return fmt.Sprintf("the zstd stream is damaged or needs a window above the limit of %d MB", maxZstdWindow>>20),
			"pipe it through zstd -dc --long=31"
	}
	return fmt.Sprintf("the %s stream is damaged: %v", compression, e.error),
		"the frames before this point may be wrong too, so copy or capture it again"
}

// compressionOf names the compression that a stream's first four bytes announce.
func compressionOf(head []byte) string {
	switch {
	case len(head) < 4:
		return ""
	case string(head[:3]) == "\x1f\x8b\x08" && head[3] < 0x20:
		return "gzip"
	case string(head) == "\x28\xb5\x2f\xfd", head[0]>>4 == 5 && string(head[1:]) == "\x2a\x4d\x18":
		return "zstd" // the second is a skippable frame, with which pzstd begins
	case string(head) == "\xfd7zX":
		return "xz"
	case string(head[:3]) == "BZh" && '1' <= head[3] && head[3] <= '9':
		return "bzip2"
	case string(head) == "\x04\x22\x4d\x18", string(head) == "\x02\x21\x4c\x18":
		return "lz4" // the second is the legacy format of lz4 -l
	}
	return ""
}

// decompressor inflates a stream on its own goroutine, a few buffers ahead of Read.
type decompressor struct {
	full    chan chunk
	free    chan []byte
	stop    chan struct{}
	current chunk
	unread  []byte
}

type chunk struct {
	data []byte
	err  error
}

func startDecompressor(compression string, from input) *decompressor {
	d := &decompressor{
		full: make(chan chunk, chunksAhead+1), // room for the final error too
		free: make(chan []byte, chunksAhead),
		stop: make(chan struct{}),
	}
	for range chunksAhead {
		d.free <- make([]byte, bufferSize)
	}
	run := map[string]func(*input) error{
		"gzip": d.gunzip, "zstd": d.unzstd, "xz": d.unxz, "bzip2": d.bunzip2, "lz4": d.unlz4,
	}[compression]
	go func() {
		err := run(&from)
		d.full <- chunk{err: classify(err, from.err)}
	}()
	return d
}

// classify tells a clean end, a cut, a failed read and damage apart.
func classify(err, readErr error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, fs.ErrClosed):
		return err
	case readErr != nil && !errors.Is(readErr, io.EOF):
		return readErr
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, errStreamCut):
		return errStreamCut
	}
	return &corruptError{err}
}

// gunzip takes the members one by one, because the library would hold back the
// end of each until the next one's header has come down the pipe.
func (d *decompressor) gunzip(from *input) error {
	buffered := bufio.NewReaderSize(from, 64<<10)
	var member gzip.Reader
	for {
		if _, err := buffered.Peek(1); err != nil {
			return err
		}
		if err := member.Reset(buffered); errors.Is(err, io.EOF) {
			return errStreamCut
		} else if err != nil {
			return err
		}
		member.Multistream(false)
		if err := d.pump(&member); !errors.Is(err, io.EOF) {
			return err
		}
	}
}

func (d *decompressor) unzstd(from *input) error {
	decoder, err := zstd.NewReader(wholeReads{from},
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer decoder.Close()
	return d.pump(decoder)
}

// wholeReads fails a read that ends half way. The zstd decoder asks for exactly
// what it needs, but takes a cut inside a frame's magic number for a clean end.
type wholeReads struct{ from io.Reader }

func (w wholeReads) Read(p []byte) (int, error) {
	n, err := io.ReadFull(w.from, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errStreamCut
	}
	return n, err
}

func (d *decompressor) unxz(from *input) error {
	decoder, err := xz.NewReader(&endsOnce{from: from})
	if err != nil {
		return err
	}
	return d.pump(decoder)
}

// endsOnce fails a read that follows the end. The xz decoder takes a cut in or before
// a block's header for the end of a stream, and then looks for the next stream.
type endsOnce struct {
	from  io.Reader
	ended bool
}

func (e *endsOnce) Read(p []byte) (int, error) {
	if e.ended {
		return 0, errStreamCut
	}
	n, err := e.from.Read(p)
	e.ended = errors.Is(err, io.EOF)
	return n, err
}

func (d *decompressor) bunzip2(from *input) error { return d.pump(bzip2.NewReader(from)) }

func (d *decompressor) unlz4(from *input) error { return d.pump(lz4.NewReader(from)) }

// pump passes on each read at once, so that a slow pipe delays no frame.
func (d *decompressor) pump(from io.Reader) error {
	for {
		select {
		case <-d.stop:
			return fs.ErrClosed
		case buf := <-d.free:
			n, err := from.Read(buf[:cap(buf)])
			d.full <- chunk{data: buf[:n]}
			if err != nil {
				return err
			}
		}
	}
}

func (d *decompressor) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if d.current.err != nil {
			return 0, d.current.err
		}
		if d.current.data != nil {
			d.free <- d.current.data
		}
		select {
		case d.current = <-d.full:
		case <-d.stop:
			d.current = chunk{err: fs.ErrClosed}
		}
		d.unread = d.current.data
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}
