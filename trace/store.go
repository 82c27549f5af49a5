package trace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// inMemory is how large a store grows before it takes a file, so that a thousand small traces need no thousand files.
	inMemory = 64 << 10
	// withoutFile is how large it may grow in memory if no file can be made, as in a read-only container.
	withoutFile = 32 << 20
	// writesAhead is how many chunks may wait to be compressed.
	writesAhead = 4
)

// The options are constant and valid, so neither constructor fails.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(2))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// ErrStorage matches the error for an index that could not be written or read back, as on a full disk.
var ErrStorage = errors.New("cannot keep the index of the trace")

// extent is where a compressed chunk lies in a store.
type extent struct {
	offset int64
	size   int
}

// store holds compressed chunks in one temporary file.
type store struct {
	spare   chan []byte // a buffer for each write that may be under way
	writing sync.WaitGroup
	plain   bool // the chunks are not compressed

	mu     sync.RWMutex
	memory []byte // all of it, until there is a file
	file   *os.File
	named  bool // the system cannot remove an open file
	size   int64
	err    error
}

func newStore() *store {
	s := &store{spare: make(chan []byte, writesAhead)}
	for range writesAhead {
		s.spare <- nil
	}
	return s
}

// put takes data over and writes it in the background. It returns an empty buffer to fill next.
// The extent is set by the time that flush returns.
func (s *store) put(at *extent, data []byte) []byte {
	next := <-s.spare
	s.writing.Go(func() {
		packed := data
		if !s.plain {
			packed = compressor().EncodeAll(data, make([]byte, 0, len(data)/4))
		}
		s.mu.Lock()
		*at = extent{s.size, len(packed)}
		if s.err == nil {
			s.fail(s.append(packed))
		}
		s.mu.Unlock()
		s.spare <- data[:0]
	})
	return next
}

func (s *store) append(data []byte) error {
	s.size += int64(len(data))
	if s.file == nil {
		s.memory = append(s.memory, data...)
		if s.size <= inMemory {
			return nil
		}
		file, err := os.CreateTemp("", "ibscript-*.index")
		if err != nil && s.size <= withoutFile {
			return nil
		}
		if err != nil {
			return err
		}
		s.file, s.named = file, os.Remove(file.Name()) != nil
		data, s.memory = s.memory, nil
	}
	_, err := s.file.Write(data)
	return err
}

// fail gives up after an error, and frees the room.
func (s *store) fail(err error) {
	if err != nil {
		s.release(fmt.Errorf("%w: %w; set TMPDIR to a folder with room", ErrStorage, err))
	}
}

func (s *store) release(reason error) {
	if s.file != nil {
		_ = s.file.Close() // nothing depends on its content any more
		if s.named {
			_ = os.Remove(s.file.Name())
		}
	}
	s.file, s.memory, s.err = nil, nil, reason
}

// failure returns why the store cannot be used, or nil.
func (s *store) failure() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.err
}

// flush returns when all that was put can be read.
func (s *store) flush() { s.writing.Wait() }

// len returns the bytes that have been written.
func (s *store) len() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.size
}

// copyTo writes all the chunks, at the offsets that they have here.
func (s *store) copyTo(w io.Writer) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.err != nil {
		return s.err
	}
	if s.file == nil {
		_, err := w.Write(s.memory)
		return err
	}
	_, err := io.Copy(w, io.NewSectionReader(s.file, 0, s.size))
	return err
}

func (s *store) close() {
	s.writing.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(fmt.Errorf("the trace's index: %w", os.ErrClosed))
}

// get returns a chunk as it was put.
func (s *store) get(at extent) ([]byte, error) { return s.getInto(new(buffers), at) }

// buffers are what a caller who reads chunk after chunk uses again.
type buffers struct{ packed, data []byte }

// getInto is get for data that is needed only until b is next used.
func (s *store) getInto(b *buffers, at extent) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.err != nil {
		return nil, s.err
	}
	packed := slices.Grow(b.packed[:0], at.size)[:at.size]
	if s.file == nil {
		copy(packed, s.memory[at.offset:])
	} else if _, err := s.file.ReadAt(packed, at.offset); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	if s.plain {
		b.packed = packed
		return packed, nil
	}
	data, err := decompressor().DecodeAll(packed, b.data[:0])
	if err != nil {
		return nil, fmt.Errorf("%w: its file is damaged: %w", ErrStorage, err)
	}
	b.packed, b.data = packed, data
	return data, nil
}
