package hw

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Position is a place between two frames of a file, with all that a reader needs to go on from there.
type Position struct {
	path, format string
	offset       int64
	parserState
	inSeries
}

// inSeries says which file of a series a position is in. It is zero for a single file.
type inSeries struct {
	list *fileList
	file int
	gap  bool // frames are missing before the next
}

// pastTheEnd is the offset of a position between two files of a series.
const pastTheEnd = -1

// parserState is what a parser has learnt from the file so far.
type parserState struct {
	pcap pcapReader // with no Reader, so that a position keeps no buffers alive

	// Of pcapng.
	order    byteOrder
	ports    []port // shared, and never changed
	lastTime int64
}

// Position returns the place before the next frame. Only a plain pcap, pcapng or ERF file that was opened by name has one, and a series of such files.
func (r *Reader) Position() (Position, bool) {
	if r.ahead != nil {
		p := r.ahead.current.position()
		return p, p.path != ""
	}
	p := r.position()
	return p, p.path != ""
}

// position returns where the parser stands, or the zero value.
func (r *Reader) position() Position {
	if r.series != nil && !r.unpacks {
		return r.series.position()
	}
	if r.path == "" || r.state == nil {
		return Position{}
	}
	return Position{path: r.path, format: r.info.Format, offset: r.in.offset(), parserState: r.state()}
}

// position returns the place after the frames that were taken.
func (b *Batch) position() Position {
	p := b.start
	if p.path == "" || b.Taken == 0 {
		return p
	}
	p.gap = false
	if p.format == "pcap" && p.pcap.isUsual() {
		p.offset += int64(int(b.Records[b.Taken-1].end) - b.first)
		return p
	}
	r := p.over(b.bytes[b.first:])
	var f Frame
	for range b.Taken {
		_ = r.next(&f) // it has parsed these bytes before
	}
	after := r.position()
	after.inSeries = p.inSeries
	return after
}

// Path returns the absolute name of the file.
func (p Position) Path() string { return p.path }

// Paths returns the absolute names of all the files of the capture, which must not be changed.
func (p Position) Paths() []string {
	if p.list == nil {
		return []string{p.path}
	}
	return p.list.absolute
}

// Open opens the file again, to read on from the position. The reader's Info lacks what came before.
func (p Position) Open() (*Reader, error) {
	if p.list == nil {
		return p.openFile()
	}
	s := &seriesReader{fileList: p.list, index: p.file, gap: p.gap, buffer: bufferSize}
	if p.offset != pastTheEnd {
		current, err := p.openFile()
		if err != nil {
			return nil, err
		}
		s.current = current
	}
	return &Reader{series: s, next: s.next}, nil
}

func (p Position) openFile() (*Reader, error) {
	file, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	_, err = file.Seek(p.offset, io.SeekStart)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	r := &Reader{source: counter{from: file}, file: file}
	r.in = newInput(&r.source, bufferSize)
	p.resume(r)
	return r, nil
}

// ReadTo fills b with the frames from p up to a later position of the same file, which must be no more than
// twice [MaxRecordSize] away. It reads them at once, into the memory that b had before.
func (p Position) ReadTo(end Position, b *Batch) error {
	if p.inSeries != end.inSeries || p.offset == pastTheEnd {
		return errors.New("cannot read across a seam between files at once")
	}
	size := end.offset - p.offset
	if size < 0 || size > 2*MaxRecordSize {
		return fmt.Errorf("cannot read the %d bytes between two positions at once", size)
	}
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	b.buffer = slices.Grow(b.buffer[:0], int(size)+Slack)[:size]
	_, err = file.ReadAt(b.buffer, p.offset)
	if err != nil {
		return err
	}
	err = b.split(p.over(b.buffer))
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// over returns a reader of the bytes that follow the position.
func (p Position) over(data []byte) *Reader {
	r := &Reader{in: input{buf: data, end: len(data), err: io.EOF}}
	p.resume(r)
	return r
}

// resume gives a new reader the state that the position's own had.
func (p Position) resume(r *Reader) {
	r.path, r.info.Format, r.in.base = p.path, p.format, p.offset
	switch p.format {
	case "pcap":
		p.pcap.use(r)
	case "pcapng":
		resumed := &pcapngReader{Reader: r, byteOrder: p.order, ports: slices.Clip(p.ports), lastTime: p.lastTime}
		r.next, r.state = resumed.nextPacket, resumed.state
	default:
		r.startERF()
	}
}

// use makes p the reader's parser.
func (p pcapReader) use(r *Reader) {
	p.Reader = r
	r.next, r.state = p.nextRecord, p.state
	if p.isUsual() {
		r.usual = &p
	}
}

func (p pcapReader) isUsual() bool {
	return !p.big && p.headerSize == usualHeaderSize && p.link != LinkERF && !p.hasFCS
}

func (p pcapReader) state() parserState {
	p.Reader = nil
	return parserState{pcap: p}
}

func (p *pcapngReader) state() parserState {
	return parserState{order: p.byteOrder, ports: p.ports, lastTime: p.lastTime}
}
