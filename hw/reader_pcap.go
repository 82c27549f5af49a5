package hw

import (
	"errors"
	"slices"
)

const (
	pcapHeaderSize     = 24
	pcapLinkTypeOffset = 20
	usualHeaderSize    = 16
	// usualMaxSnap is libpcap's and Wireshark's limit. A record above both it
	// and the file's own snap length is taken for damage.
	usualMaxSnap = 262144
)

// pcapLayout is what a pcap file's magic number says about its records.
type pcapLayout struct {
	byteOrder
	tick       int64 // nanoseconds in one unit of a timestamp's fraction
	headerSize int
}

func pcapLayoutOf(magic []byte) (pcapLayout, bool) {
	for _, order := range []byteOrder{{big: false}, {big: true}} {
		switch order.u32(magic) {
		case 0xa1b2c3d4:
			return pcapLayout{order, 1000, 16}, true
		case 0xa1b23c4d:
			return pcapLayout{order, 1, 16}, true
		case 0xa1b2cd34: // "modified" pcap adds an interface, a protocol and a packet type
			return pcapLayout{order, 1000, 24}, true
		}
	}
	return pcapLayout{}, false
}

type pcapReader struct {
	*Reader
	pcapLayout
	link        LinkType
	maxCaptured uint32
	hasFCS      bool
}

func (r *Reader) startPcap(layout pcapLayout) error {
	r.info.Format = "pcap"
	if !r.in.has(pcapHeaderSize) {
		return r.ended("the pcap file header", pcapHeaderSize)
	}
	header := r.in.rest()
	if major := layout.u16(header[4:]); major != 2 {
		return r.unknownVersion(major, layout.u16(header[6:]))
	}
	snap := layout.u32(header[16:])
	p := pcapReader{
		pcapLayout:  layout,
		link:        LinkType(layout.u32(header[pcapLinkTypeOffset:]) & 0xffff), // the rest describes the FCS
		maxCaptured: min(max(snap, usualMaxSnap), uint32(MaxRecordSize-layout.headerSize)),
		hasFCS:      pcapDeclaresFCS(layout.u32(header[pcapLinkTypeOffset:])),
	}
	r.info.Interfaces = []Interface{{LinkType: p.link, SnapLength: toInt(uint64(snap)), Offset: pcapLinkTypeOffset}}
	r.in.pos += pcapHeaderSize
	p.use(r)
	return nil
}

// nextUsual is nextRecord for a little-endian record that is sound and already in the buffer.
func (p *pcapReader) nextUsual(in *input, f *Frame) bool {
	rest := in.rest()
	if len(rest) < usualHeaderSize {
		return false
	}
	times, lengths := le.Uint64(rest), le.Uint64(rest[8:])
	captured, rest := uint32(lengths), rest[usualHeaderSize:]
	if captured-1 >= p.maxCaptured || uint64(captured) > uint64(len(rest)) {
		return false
	}
	in.pos += usualHeaderSize + int(captured)
	setFrame(f, rest[:captured], uint32(lengths>>32), p.link)
	f.Time = int64(uint32(times))*second + int64(times>>32)*p.tick
	return true
}

func (p *pcapReader) nextRecord(f *Frame) error {
	in := &p.in
	if !in.has(p.headerSize) {
		return p.ended("a pcap record's header", p.headerSize)
	}
	captured := p.u32(in.buf[in.pos+8:])
	if captured > p.maxCaptured {
		return p.tooLarge("a pcap record", captured, int(p.maxCaptured))
	}
	if captured == 0 && p.zerosFollow() {
		if errors.Is(in.err, errChunkEnds) && !in.has(2*p.headerSize) {
			return errChunkEnds
		}
		return p.damaged("it goes on with zeros, as when a crash leaves a file unfinished")
	}
	size := p.headerSize + int(captured)
	if !in.has(size) {
		return p.ended("a pcap record", size)
	}
	record := in.buf[in.pos : in.pos+size]
	in.pos += size
	header := record[:16]
	setFrame(f, record[p.headerSize:], p.u32(header[12:]), p.link)
	f.Time = int64(p.u32(header))*second + int64(p.u32(header[4:]))*p.tick
	if p.hasFCS {
		checkFCS(f)
	}
	if p.link == LinkERF {
		unwrapERF(f) // its finer time replaces the record's, as in Wireshark
	} else if f.Length == 0 {
		f.Malformed = "the pcap record is empty"
	}
	return nil
}

// zerosFollow tells the zero-filled end of a file from one empty record.
func (p *pcapReader) zerosFollow() bool {
	zeros := func(size int) bool {
		rest := p.in.rest()
		return !slices.ContainsFunc(rest[:min(size, len(rest))], func(b byte) bool { return b != 0 })
	}
	if !zeros(p.headerSize) {
		return false
	}
	p.in.has(2 * p.headerSize)
	return zeros(2 * p.headerSize)
}
