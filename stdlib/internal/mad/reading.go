package mad

import (
	"hash/maphash"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

var seed = maphash.MakeSeed()

// reader reads the MADs of one shape. The reader of a field is nil if the shape lacks its header.
type reader struct {
	from, to, psn                                   *dec.Reader
	class, method, status, tid, attribute, modifier *dec.Reader
	classHeader, data                               *dec.Reader
	fromLID, toLID, path                            *dec.Reader
	recordWords                                     *dec.Reader
	rmpp                                            rmppReader
}

type rmppReader struct {
	active, kind, last, status, number, length, window, classHeader *dec.Reader
}

func newReader(b fields.Binding) *reader {
	mad := func(name string) *dec.Reader { return b.Reader("mad", name) }
	rmpp := func(name string) *dec.Reader { return b.Reader("rmpp", name) }
	r := &reader{
		psn: b.Reader("bth", "psn"), class: mad("mgmt_class"), method: mad("method"), status: mad("status"), tid: mad("tid"),
		attribute: mad("attr_id"), modifier: mad("attr_mod"), classHeader: mad("class_header"), data: mad("data"),
		fromLID: b.Reader("smp", "dr_slid"), toLID: b.Reader("smp", "dr_dlid"), path: b.Reader("smp_route", "initial_path"),
		recordWords: b.Reader("sa_header", "attr_offset"),
		rmpp: rmppReader{
			active: rmpp("active"), kind: rmpp("type"), last: rmpp("last"), status: rmpp("status"), number: rmpp("segment"),
			length: rmpp("payload_length"), window: rmpp("new_window_last"), classHeader: rmpp("class_header"),
		},
	}
	r.from, r.to = b.Reader("ip", "src"), b.Reader("ip", "dst")
	for _, names := range [...][3]string{{"grh", "sgid", "dgid"}, {"lrh", "slid", "dlid"}} {
		if b.Present(names[0]) == dec.True {
			r.from, r.to = b.Reader(names[0], names[1]), b.Reader(names[0], names[2])
		}
	}
	return r
}

// read fills a message. It returns the state of the last field that pairing cannot do without.
func (r *reader) read(p *dec.Packet, m *Message) dec.State {
	modifier, state := r.modifier.Num(p)
	if state != dec.Known {
		return state
	}
	m.Class, m.Method, m.Status = uint8(fields.Number(r.class, p)), uint8(fields.Number(r.method, p)), uint16(fields.Number(r.status, p))
	m.TID, m.Attribute, m.Modifier = fields.Number(r.tid, p), uint16(fields.Number(r.attribute, p)), uint32(modifier)
	m.From.read(r.from, p)
	m.To.read(r.to, p)
	m.PSN, m.Frame, m.Raw = uint32(fields.Number(r.psn, p)), p.Frame, p.Data
	m.Route, m.Content, m.RecordSize, m.Segment = 0, 0, -1, Segment{}
	if m.Class == classDirected {
		r.readPath(p, m)
	}
	if fields.Known(r.recordWords, p) {
		m.RecordSize = 8 * int(fields.Number(r.recordWords, p))
	}
	if r.rmpp.active != nil && r.rmpp.isCut(p) {
		return dec.UnknownValue
	}
	if fields.Number(r.rmpp.active, p) == 0 {
		m.Content = r.digestContent(p, m.Class)
	} else {
		r.readSegment(p, &m.Segment)
	}
	return dec.Known
}

func (r *rmppReader) isCut(p *dec.Packet) bool {
	_, length := r.length.Num(p)
	_, window := r.window.Num(p)
	return length == dec.UnknownValue || window == dec.UnknownValue
}

func (r *reader) readSegment(p *dec.Packet, s *Segment) {
	rmpp := &r.rmpp
	s.Type, s.Status, s.Last = uint8(fields.Number(rmpp.kind, p)), uint8(fields.Number(rmpp.status, p)), fields.Number(rmpp.last, p) != 0
	s.Number, s.Length = uint32(fields.Number(rmpp.number, p)), uint32(fields.Number(rmpp.length, p))
	switch {
	case s.Type == rmppAck:
		s.Length = uint32(fields.Number(rmpp.window, p))
	case s.Type < rmppData || s.Type > rmppAbort:
		s.Type = rmppData // a response of an unknown type has still come, so its request is not left unanswered
	}
	_, header, _ := rmpp.classHeader.Bytes(p)
	s.Header = min(header, segmentPayload-1)
	data := r.data.First(p).Bytes
	s.Data = data[:min(len(data), segmentPayload-s.Header)]
}

// digestContent is 0 only if the bytes were cut off. An SMP's own fields are left out, since they may change on the way.
func (r *reader) digestContent(p *dec.Packet, class uint8) uint64 {
	data := r.data.First(p)
	if data.State != dec.Known {
		return 0
	}
	digest := maphash.Bytes(seed, data.Bytes)
	if class != classSMP && class != classDirected {
		digest = 31*digest + maphash.Bytes(seed, r.classHeader.First(p).Bytes)
	}
	return digest | 1
}

func (r *reader) readPath(p *dec.Packet, m *Message) {
	path := &m.Path
	path.Known = false
	if r.path == nil {
		return
	}
	ports := r.path.All(p)
	if len(ports) == 0 || ports[len(ports)-1].State != dec.Known {
		return
	}
	ports = ports[1:] // entry 0 is unused
	path.Known, path.Hops = true, uint8(min(len(ports), maxHops))
	for i := range path.Hops {
		path.Ports[i] = uint8(ports[i].Num)
	}
	path.FromLID, path.ToLID = routedLID(r.fromLID, p), routedLID(r.toLID, p)
	m.Route = maphash.Bytes(seed, path.Ports[:path.Hops]) | 1
}

// routedLID reads where a LID-routed part of a directed route starts or ends.
func routedLID(r *dec.Reader, p *dec.Packet) uint16 {
	if !fields.Known(r, p) {
		return permissiveLID
	}
	return uint16(fields.Number(r, p))
}

func (a *Address) read(r *dec.Reader, p *dec.Packet) {
	if r == nil || r.Num != nil {
		a.setLID(uint16(fields.Number(r, p)))
		return
	}
	switch ip := r.First(p).Bytes; len(ip) {
	case 0:
		a.setLID(0)
	case 4:
		*a = Address{IP: [16]byte{10: 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]}}
	default:
		*a = Address{}
		copy(a.IP[:], ip)
	}
}
