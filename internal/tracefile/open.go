package tracefile

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/term"
)

// Stdin is the path of standard input.
const Stdin = "-"

// ErrInterrupted is what a read gives once its context has ended.
var ErrInterrupted = errors.New("interrupted")

// Open opens a capture file, a series, a pipe, or standard input for "-". A pipe calls beforeWait before each read.
func Open(ctx context.Context, files hw.Series, beforeWait func()) (*hw.Reader, error) {
	return OpenCounting(ctx, files, func(int64) { beforeWait() })
}

// OpenCounting is Open, and tells beforeWait how many bytes the pipe has given so far.
func OpenCounting(ctx context.Context, files hw.Series, beforeWait func(read int64)) (*hw.Reader, error) {
	path := files.Files[0].Path
	stat, open := os.Stdin.Stat, func() (*os.File, error) { return os.Stdin, nil }
	if path != Stdin {
		stat = func() (os.FileInfo, error) { return os.Stat(path) }
		open = func() (*os.File, error) { return os.Open(path) }
	}
	logging.For(logging.Capture).Debug("opening", "trace", path)
	info, err := stat()
	switch {
	case ctx.Err() != nil:
		return nil, ErrInterrupted
	case err != nil:
		return nil, err
	case path == Stdin && term.IsTerminal(os.Stdin):
		return nil, errors.New("standard input is a terminal; pipe a capture in, or name a file")
	case len(files.Files) > 1:
		return files.Open()
	case info.Mode().IsRegular() || info.IsDir():
		return files.Dump.Open(path)
	}
	reader, err := files.Dump.NewReader(&pipe{ctx: ctx, open: open, beforeWait: beforeWait})
	if err != nil && ctx.Err() != nil {
		return nil, ErrInterrupted
	}
	return reader, err
}

// pipe reads a stream that may stay silent for ever, yet gives up when its context ends.
type pipe struct {
	ctx        context.Context
	open       func() (*os.File, error)
	beforeWait func(read int64)

	count  int64
	file   *os.File
	buffer []byte // an abandoned read may still fill it, so it is not the caller's
}

func (p *pipe) Read(into []byte) (int, error) {
	if p.ctx.Err() != nil {
		return 0, ErrInterrupted
	}
	p.beforeWait(p.count)
	if cap(p.buffer) < len(into) {
		p.buffer = make([]byte, len(into))
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = p.read(p.buffer[:len(into)])
		done <- err
	}()
	select {
	case err := <-done:
		// Ctrl-C also ends the writer, and that is not the end of the trace.
		if errors.Is(err, io.EOF) && p.ctx.Err() != nil {
			return 0, ErrInterrupted
		}
		p.count += int64(n)
		return copy(into, p.buffer[:n]), err
	case <-p.ctx.Done():
		return 0, ErrInterrupted
	}
}

func (p *pipe) read(into []byte) (n int, err error) {
	if p.file == nil {
		// Opening a named pipe waits for its writer.
		p.file, err = p.open()
		if err != nil {
			return 0, err
		}
	}
	return p.file.Read(into)
}

// IsStream reports whether a trace may be one that can be read only once.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return path == Stdin || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Interruptible reads a file that may be a silent pipe until a context ends. It calls open at
// the first read, and beforeWait before each.
func Interruptible(ctx context.Context, open func() (*os.File, error), beforeWait func()) io.Reader {
	return &pipe{ctx: ctx, open: open, beforeWait: func(int64) { beforeWait() }}
}
