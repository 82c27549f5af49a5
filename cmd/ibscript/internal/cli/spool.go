package cli

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/ibscript/ibscript/hw"
)

const spoolBuffer = 256 << 10

// spool keeps frames in a temporary file. Unlike pcapng, gob holds all that a source says of a frame.
type spool struct {
	info    hw.Info
	file    *os.File
	named   bool // the system cannot remove an open file
	buffer  *bufio.Writer
	encoder *gob.Encoder
	err     error // the first failure
}

// add keeps a frame. After a failure it keeps no more, and frees the room.
func (s *spool) add(f *hw.Frame) error {
	if s.err == nil && s.file == nil {
		s.create()
	}
	if s.err == nil {
		s.check(s.encoder.Encode(f))
	}
	return s.err
}

func (s *spool) create() {
	file, err := os.CreateTemp("", "ibscript-*.frames")
	if s.check(err); err == nil {
		s.file, s.named = file, os.Remove(file.Name()) != nil
		s.buffer = bufio.NewWriterSize(file, spoolBuffer)
		s.encoder = gob.NewEncoder(s.buffer)
	}
}

func (s *spool) check(err error) {
	if err != nil {
		s.err = outputError{fmt.Errorf("cannot keep the stream to read it again: %w; set TMPDIR to a folder with room", err)}
		s.close()
	}
}

// open reads the frames so far. Several readers may be open at once.
func (s *spool) open() (hw.Capture, error) {
	if s.file != nil {
		s.check(s.buffer.Flush())
	}
	if s.err != nil {
		return nil, s.err
	}
	r := &spoolReader{info: s.info, file: s.file}
	if s.file != nil {
		stat, err := s.file.Stat()
		if err != nil {
			return nil, err
		}
		r.size = stat.Size()
	}
	r.decoder = gob.NewDecoder(bufio.NewReaderSize(r, spoolBuffer))
	return r, nil
}

func (s *spool) close() {
	if s.file == nil {
		return
	}
	if _ = s.file.Close(); s.named { // nothing depends on its content any more
		_ = os.Remove(s.file.Name())
	}
	s.file = nil
}

type spoolReader struct {
	info    hw.Info
	file    *os.File
	size    int64
	done    atomic.Int64
	decoder *gob.Decoder
	data    []byte
}

func (r *spoolReader) Read(into []byte) (int, error) {
	at := r.done.Load()
	if at == r.size {
		return 0, io.EOF
	}
	n, err := r.file.ReadAt(into[:min(int64(len(into)), r.size-at)], at)
	r.done.Add(int64(n))
	return n, err
}

func (r *spoolReader) Next(f *hw.Frame) error {
	*f = hw.Frame{Data: r.data[:0]} // gob leaves alone what was zero
	err := r.decoder.Decode(f)
	r.data = slices.Grow(f.Data, hw.Slack)
	f.Data = r.data
	return err
}

func (r *spoolReader) Info() hw.Info                 { return r.info }
func (r *spoolReader) Progress() (done, total int64) { return r.done.Load(), r.size }
func (r *spoolReader) Close() error                  { return nil }
