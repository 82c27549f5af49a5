package hw

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// MaxRecordSize is the largest pcap record or pcapng block, in bytes.
const MaxRecordSize = 16 << 20

// Info describes a capture as far as it has been read.
type Info struct {
	// Format is "pcap", "pcapng", "erf" or "ibdiagnet log".
	Format string
	// Compression is "gzip", "zstd", "xz", "bzip2", "lz4" or empty.
	Compression string
	// Comments are those of the pcapng section headers.
	Comments []string
	// Interfaces lists those of every section in order. Pcap and ERF have one.
	Interfaces []Interface
	// Dropped sums the frames that interface statistics report as lost.
	Dropped uint64
	// Files are those of a [Series] that have been begun. They must not be changed.
	Files Parts
}

// Interface is a port on which frames were captured.
type Interface struct {
	// LinkType is as the file declares it: LinkERF, not what the records hold.
	LinkType LinkType
	// Name is empty if the file gives none.
	Name string
	// SnapLength is the most bytes kept of a frame, or 0 for no limit.
	SnapLength int
	// Offset is the byte, after decompression, at which the link type is declared.
	Offset int64
}

// Reader streams the frames of one capture. Only Progress and Close may be
// called while another goroutine is in Next.
type Reader struct {
	in     input
	next   func(*Frame) error
	state  func() parserState // for a Position; nil if the format has none
	path   string             // absolute; set for a plain file that was opened by name
	usual  *pcapReader        // set when most records can take its short cut
	err    error              // ends the stream for good
	info   Info
	source counter
	size   int64

	dump      DumpOptions
	unpacks   bool // see unpackSamples
	beginning beginning
	series    *seriesReader // if set, it has the input, with a reader for each file
	ahead     *Ahead        // if set, it has taken over the input

	file         *os.File // set when Close is to close it
	decompressor *decompressor
	closing      sync.Once
}

// Open opens a pcap, pcapng or ERF file or an ibdiagnet debug log, plain or compressed with gzip,
// zstd, xz, bzip2 or lz4. The path "-" is standard input.
func Open(path string) (*Reader, error) { return DumpOptions{}.Open(path) }

// Open is the function [Open], with these options for a dump.
func (o DumpOptions) Open(path string) (*Reader, error) {
	if path == "-" {
		return o.NewReader(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := o.NewReader(file)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	r.file = file
	if r.size > 0 && r.decompressor == nil {
		r.path, _ = filepath.Abs(path) // without one the file has no positions
	}
	return r, nil
}

// NewReader is Open for a stream, which Close leaves open. It yields each frame as soon as its bytes have arrived.
func NewReader(from io.Reader) (*Reader, error) { return DumpOptions{}.NewReader(from) }

// NewReader is the function [NewReader], with these options for a dump.
func (o DumpOptions) NewReader(from io.Reader) (*Reader, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r, err := o.newReader(from, bufferSize)
	if err == nil && r.mayHoldSamples() {
		r.unpackSamples()
	}
	return r, err
}

func (o DumpOptions) newReader(from io.Reader, maxBuffer int) (*Reader, error) {
	r := &Reader{source: counter{from: from}, dump: o}
	if file, ok := from.(fs.File); ok {
		switch stat, err := file.Stat(); {
		case err != nil: // the first read will say what is wrong
		case stat.IsDir():
			return nil, errors.New("this is a folder, not a capture; name the capture files inside it")
		case stat.Mode().IsRegular():
			r.size, r.beginning = stat.Size(), beginningOf(from)
		}
	}
	r.in = newInput(&r.source, min(bufferFor(from, r.size), maxBuffer))
	r.info.Compression = compressionOf(r.in.peek(4))
	if r.info.Compression != "" {
		r.decompressor = startDecompressor(r.info.Compression, r.in)
		r.in = newInput(r.decompressor, bufferSize)
	}
	if err := r.start(); err != nil {
		_ = r.Close() // there is no file to fail
		return nil, err
	}
	r.beginning.firstFrame = r.in.offset()
	return r, nil
}

// Next overwrites f with the next frame, whose bytes are valid until the next
// call. It returns io.EOF at a clean end and otherwise a *FormatError, and
// repeats either from then on. In an sFlow collector's capture, the frames are those that were sampled.
func (r *Reader) Next(f *Frame) error {
	if r.err != nil {
		return r.err
	}
	if r.ahead != nil {
		return r.ahead.nextFrame(f)
	}
	if r.usual != nil && r.usual.nextUsual(&r.in, f) {
		return nil
	}
	r.err = r.next(f)
	return r.err
}

// Info describes the capture. A pcapng file may add to it up to its last block.
func (r *Reader) Info() Info {
	var info Info
	if r.ahead == nil {
		info = r.infoSoFar()
	} else {
		info = r.ahead.current.info
		info.Dropped = r.ahead.current.dropped
	}
	info.Comments = slices.Clone(info.Comments)
	info.Interfaces = slices.Clone(info.Interfaces)
	return info
}

func (r *Reader) infoSoFar() Info {
	if r.series != nil {
		return r.series.info()
	}
	return r.info
}

// Progress returns the bytes read from the file and its size, which is 0 for a pipe.
func (r *Reader) Progress() (done, total int64) {
	if r.series != nil {
		return r.series.progress()
	}
	done = r.source.count.Load()
	if r.size == 0 {
		return done, 0
	}
	return done, max(done, r.size) // the file may be growing
}

// Close ends decompression, and closes the file if Open opened it.
func (r *Reader) Close() (err error) {
	r.closing.Do(func() {
		if r.series != nil {
			err = r.series.close()
		}
		if r.decompressor != nil {
			close(r.decompressor.stop)
		}
		if r.file != nil {
			err = r.file.Close()
		}
	})
	return err
}

func (r *Reader) tooLarge(what string, size uint32, limit int) error {
	return r.damaged("%s claims %d bytes, above the limit of %d", what, size, limit)
}

func (r *Reader) unknownVersion(major, minor uint16) error {
	return r.refuse(fmt.Sprintf("%s version %d.%d is not supported", r.info.Format, major, minor), convertAdvice)
}
