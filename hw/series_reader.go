package hw

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// fileList is a series as it was when it was opened. Readers and positions share it, and it never changes.
type fileList struct {
	files    []SeriesFile
	absolute []string
	starts   []int64 // the bytes before each file, and then those of all
	plain    bool    // no file is compressed
}

func listFiles(files []SeriesFile) (*fileList, error) {
	if len(files) == 0 {
		return nil, errors.New("the series has no file")
	}
	list := &fileList{files: files, starts: []int64{0}, plain: true}
	for i, file := range files {
		stat, err := os.Stat(file.Path)
		if err != nil {
			return nil, inFile(file.Path, err)
		}
		if !stat.Mode().IsRegular() {
			return nil, fmt.Errorf("%s cannot be joined, since it is no regular file", file.Path)
		}
		absolute, err := filepath.Abs(file.Path)
		if err != nil {
			return nil, err
		}
		var magic [4]byte
		got, _ := readFileAt(absolute, magic[:], 0) // reading the file will say what is wrong
		list.plain = list.plain && compressionOf(magic[:got]) == ""
		list.absolute, list.starts = append(list.absolute, absolute), append(list.starts, list.starts[i]+stat.Size())
	}
	return list, nil
}

func (l *fileList) size(file int) int64 { return l.starts[file+1] - l.starts[file] }

func readFileAt(path string, into []byte, offset int64) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(into, offset)
}

// inFile makes an error name one file of a series.
func inFile(path string, err error) *FormatError {
	if bad, ok := errors.AsType[*FormatError](err); ok {
		bad.File = path
		return bad
	}
	cause := err
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		cause = failed.Err
	}
	return &FormatError{File: path, Cause: cause.Error(), Advice: "check the file, or leave it out", Err: err}
}

// seriesReader gives the frames of one file after another.
type seriesReader struct {
	*fileList
	frames  int
	gap     bool  // frames are missing before the next
	broken  bool  // the latest file could not be read to its end
	failure error // of the first file that could not be read to its end
	before  Info  // of the files before the current one
	buffer  int   // the most that a file's reader may take

	// The lock lets other goroutines read these. Only the one that reads frames writes them.
	lock    sync.Mutex
	index   int
	current *Reader // nil between files
	parts   Parts
	closed  bool
}

func (l *fileList) open() (*Reader, error) {
	s := &seriesReader{fileList: l, index: -1, buffer: bufferSize}
	err := s.openNext()
	if errors.Is(err, io.EOF) {
		return nil, &FormatError{Cause: "every file is empty", Advice: emptyAdvice, Err: ErrNoCapture}
	}
	if err != nil {
		return nil, err
	}
	r := &Reader{series: s, next: s.next}
	if s.current.mayHoldSamples() {
		r.unpackSamples()
	}
	return r, nil
}

func (s *seriesReader) next(f *Frame) error {
	for {
		if s.current == nil {
			err := s.openNext()
			if err != nil {
				return err
			}
		}
		err := s.current.Next(f)
		if err != nil {
			s.endFile(err)
			continue
		}
		s.frames++
		if s.gap {
			f.Lost, s.gap = f.Lost+1, false
		}
		return nil
	}
}

// openNext goes on to the next file that can be read. With none left, it returns how the series ends.
func (s *seriesReader) openNext() error {
	for s.index+1 < len(s.files) {
		s.openFile()
		if s.current != nil {
			return nil
		}
	}
	return s.end()
}

func (s *seriesReader) end() error { return cmp.Or(s.failure, io.EOF) }

// openFile goes on to the next file. If that has no frames to give, it leaves no current reader.
func (s *seriesReader) openFile() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.index++
	file := s.files[s.index]
	s.parts = append(s.parts, Part{Path: file.Path, First: s.frames + 1, Missing: file.Missing, AfterGap: file.Missing > 0 || s.broken})
	s.gap, s.broken = s.gap || file.Missing > 0, false
	// A capture program that is killed leaves a file of no bytes. Whatever it had taken is lost.
	if s.size(s.index) == 0 {
		s.gap, s.broken = true, true
		return
	}
	if s.closed {
		s.fail(fs.ErrClosed)
		return
	}
	r, err := openRecords(s.absolute[s.index], s.buffer)
	if err != nil {
		s.fail(err)
		return
	}
	s.current = r
}

var errLog = errors.New("a log cannot be joined with other files")

// openRecords opens a file whose frames are records, and leaves sFlow's samples packed.
func openRecords(path string, buffer int) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := DumpOptions{}.newReader(file, buffer)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	r.file, r.path = file, path
	if r.state == nil {
		_ = r.Close() // nothing was written
		return nil, errLog
	}
	return r, nil
}

func (s *seriesReader) fail(err error) {
	s.gap, s.broken = true, true
	if s.failure == nil {
		s.failure = inFile(s.files[s.index].Path, err)
	}
}

func (s *seriesReader) endFile(err error) {
	if !errors.Is(err, io.EOF) {
		s.fail(err)
	}
	s.before = s.info()
	_ = s.current.Close() // it was only read
	s.lock.Lock()
	defer s.lock.Unlock()
	s.current = nil
}

// info describes the files so far. Each declares the same interfaces again, so those are matched by their numbers.
func (s *seriesReader) info() Info {
	all := s.before
	all.Files = slices.Clip(s.parts)
	if s.current == nil {
		return all
	}
	file := &s.current.info
	if all.Format == "" {
		all.Format, all.Comments = file.Format, file.Comments
	}
	all.Compression = cmp.Or(all.Compression, file.Compression)
	all.Dropped += file.Dropped
	if known := len(all.Interfaces); len(file.Interfaces) > known {
		all.Interfaces = slices.Concat(all.Interfaces, file.Interfaces[known:])
	}
	return all
}

func (s *seriesReader) position() Position {
	if !s.plain {
		return Position{}
	}
	p := Position{path: s.absolute[s.index], offset: pastTheEnd}
	if s.current != nil {
		p = s.current.position()
	}
	p.inSeries = inSeries{s.fileList, s.index, s.gap}
	return p
}

func (s *seriesReader) progress() (done, total int64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	done = s.starts[s.index+1]
	if s.current != nil {
		done = min(done, s.starts[s.index]+s.current.source.count.Load())
	}
	return done, s.starts[len(s.files)]
}

func (s *seriesReader) close() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.closed = true
	if s.current == nil {
		return nil
	}
	return s.current.Close()
}

// Files returns the files of a series that have been begun, which must not be changed. Any goroutine may call it.
func (r *Reader) Files() Parts {
	if r.series == nil {
		return nil
	}
	r.series.lock.Lock()
	defer r.series.lock.Unlock()
	return slices.Clip(r.series.parts)
}
