package hw

import (
	"io"
	"os"
	"slices"
)

// Position is a place between two frames of a file, with all that a reader needs to go on from there.
type Position struct {
	path, format string
	offset       int64
	skip         int           // frames from the offset on
	start        func(*Reader) // gives a new reader the state that this one had
}

// Position returns the place before the next frame. Only a plain pcap, pcapng or ERF file that was opened by name has one.
func (r *Reader) Position() (Position, bool) {
	if r.ahead != nil {
		p := r.ahead.current.start
		p.skip = r.ahead.current.Taken
		return p, p.path != ""
	}
	p := r.position()
	return p, p.path != ""
}

// position returns where the parser stands, or the zero value.
func (r *Reader) position() Position {
	if r.path == "" || r.state == nil {
		return Position{}
	}
	return Position{path: r.path, format: r.info.Format, offset: r.in.offset(), start: r.state()}
}

// Open opens the file again, to read on from the position. The reader's Info lacks what came before.
func (p Position) Open() (*Reader, error) {
	file, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	_, err = file.Seek(p.offset, io.SeekStart)
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	r := &Reader{source: counter{from: file}, file: file, path: p.path, info: Info{Format: p.format}}
	r.in = newInput(&r.source, bufferSize)
	r.in.base = p.offset
	p.start(r)
	var skipped Frame
	for range p.skip {
		_ = r.Next(&skipped) // the caller's Next repeats an error
	}
	return r, nil
}

// use makes p the reader's parser.
func (p pcapReader) use(r *Reader) {
	p.Reader = r
	r.next, r.state = p.nextRecord, p.state
	if !p.big && p.headerSize == usualHeaderSize && p.link != LinkERF && !p.hasFCS {
		r.usual = &p
	}
}

func (p pcapReader) state() func(*Reader) {
	p.Reader = nil // a position keeps no buffers alive
	return p.use
}

func (p *pcapngReader) state() func(*Reader) {
	order, ports, lastTime := p.byteOrder, p.ports, p.lastTime
	return func(r *Reader) {
		resumed := &pcapngReader{Reader: r, byteOrder: order, ports: slices.Clone(ports), lastTime: lastTime}
		r.next, r.state = resumed.nextPacket, resumed.state
	}
}
