package hw

import (
	"errors"
	"io"
	"os"
	"slices"
)

const (
	// A plain file is read whole up to wholeProbe bytes, and a compressed one up to compressedProbe bytes of frames.
	wholeProbe, compressedProbe = 64 << 10, 2 << 20
	// endProbe is how many bytes are read of each end of a larger file, if they hold a frame.
	endProbe = 16 << 10
	// stragglers is how many frames at a seam may be out of order.
	stragglers = 4
)

// outline is what the two ends of a file show.
type outline struct {
	size       int64
	joinable   bool     // it is a regular file, and no log
	link       LinkType // of the first interface
	port       string   // and its name
	frames     int      // that were seen
	largest    int      // frame
	head, tail []int64  // the times of the first and the last frames
	silence    int64    // the longest step of time forwards
	stepBack   int64    // and backwards
	whole      bool     // every frame was seen
	endless    bool     // the end was not seen, so the tail is not the file's
}

func (o *outline) first() int64 { return o.head[0] }
func (o *outline) last() int64  { return o.tail[len(o.tail)-1] }

func (o *outline) add(f *Frame) {
	if len(o.tail) > 0 {
		o.silence, o.stepBack = max(o.silence, f.Time-o.last()), max(o.stepBack, o.last()-f.Time)
	}
	if len(o.head) < stragglers {
		o.head = append(o.head, f.Time)
	}
	if len(o.tail) == stragglers {
		o.tail = slices.Delete(o.tail, 0, 1)
	}
	o.tail = append(o.tail, f.Time)
	o.frames, o.largest = o.frames+1, max(o.largest, len(f.Data))
}

// outlineOf gives no frames for a file that cannot be read. Opening it later says why.
func outlineOf(path string) (o outline) {
	stat, err := os.Stat(path)
	if err != nil || !stat.Mode().IsRegular() || path == "-" {
		return o
	}
	r, err := openRecords(path, endProbe)
	o.size, o.joinable = stat.Size(), !errors.Is(err, errLog)
	if err != nil {
		return o
	}
	defer r.Close()
	budget := int64(endProbe)
	if r.decompressor != nil {
		budget = compressedProbe
	} else if o.size <= wholeProbe {
		budget = wholeProbe + 1
	}
	var f Frame
	for err == nil && (o.frames == 0 || r.in.offset() < budget) {
		err = r.Next(&f)
		if err == nil {
			o.add(&f)
		}
	}
	if len(r.info.Interfaces) > 0 {
		o.link, o.port = r.info.Interfaces[0].LinkType, r.info.Interfaces[0].Name
	}
	o.whole = err != nil
	if !o.whole {
		o.endless = r.decompressor != nil || !o.readEnd(r.position(), endProbe) && !o.readEnd(r.position(), 2*usualMaxSnap)
	}
	return o
}

// readEnd looks in the last bytes of a file for a place from which sound records lead to its end.
func (o *outline) readEnd(p Position, size int64) (found bool) {
	from := max(o.size-size, p.offset)
	data := newBuffer(int(max(o.size-from, 0)))
	_, err := readFileAt(p.path, data, from)
	if err != nil {
		return false
	}
	for at := 0; at+usualHeaderSize <= len(data); at++ {
		if !p.mayBeginRecord(data[at:], o.first()) {
			continue
		}
		end, r := outline{}, p.over(data[at:])
		var f Frame
		for err = r.Next(&f); err == nil && f.Malformed == "" && isNear(f.Time, o.first()); err = r.Next(&f) {
			end.add(&f)
		}
		if end.frames > 0 && errors.Is(err, io.EOF) || end.frames >= stragglers && errors.Is(err, io.ErrUnexpectedEOF) {
			o.tail, o.silence, o.stepBack = end.tail, max(o.silence, end.silence), max(o.stepBack, end.stepBack)
			return true
		}
	}
	return len(data) == 0
}

// isNear reports whether a time may be in the same file as a first frame.
func isNear(time, first int64) bool {
	const day = 24 * 3600 * second
	return time > first-day && time < first+365*day
}

func (p *Position) mayBeginRecord(header []byte, first int64) bool {
	switch p.format {
	case "pcap":
		captured := p.pcap.u32(header[8:])
		return isNear(int64(p.pcap.u32(header))*second, first) && captured > 0 && captured <= p.pcap.u32(header[12:])
	case "pcapng":
		return p.order.u32(header) == blockEnhanced
	}
	return isNear(int64(le.Uint32(header[4:]))*second, first)
}
