package mad

import (
	"hash/maphash"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

var seed = maphash.MakeSeed()

// reader reads the MADs of one shape. A dec.Reader is nil if the shape lacks its header.
type reader struct {
	common                      commonReader
	fromLID, toLID, recordWords number
	src, dst                    *dec.Reader // nil where the LIDs count
	classHeader, data, path     *dec.Reader
	rmpp                        *rmppReader // nil for a class without it
}

type rmppReader struct {
	active, kind, last, status, number, length, window number
	classHeader                                        *dec.Reader
}

// commonReader reads the numbers that every MAD has.
type commonReader struct {
	slid, dlid, psn                                 number
	class, method, status, tid, attribute, modifier number
	computed                                        bool // a user's layout makes one of them more than a load
}

func newCommonReader(b fields.Binding) (c commonReader) {
	field := func(header, name string) number {
		n := numberOf(b.Reader(header, name))
		c.computed = c.computed || n.computed != nil
		return n
	}
	c.slid, c.dlid, c.psn = field("lrh", "slid"), field("lrh", "dlid"), field("bth", "psn")
	c.class, c.method, c.status = field("mad", "mgmt_class"), field("mad", "method"), field("mad", "status")
	c.tid, c.attribute, c.modifier = field("mad", "tid"), field("mad", "attr_id"), field("mad", "attr_mod")
	return c
}

func (c *commonReader) read(p *dec.Packet, m *Message) {
	if c.computed {
		c.compute(p, m)
		return
	}
	frame := dec.WordsOf(p)
	m.From.setLID(uint16(c.slid.word.In(frame)))
	m.To.setLID(uint16(c.dlid.word.In(frame)))
	m.Class, m.Method, m.Status = uint8(c.class.word.In(frame)), uint8(c.method.word.In(frame)), uint16(c.status.word.In(frame))
	m.TID, m.Attribute, m.Modifier = c.tid.word.In(frame), uint16(c.attribute.word.In(frame)), uint32(c.modifier.word.In(frame))
	m.PSN = uint32(c.psn.word.In(frame))
}

// compute is read with a call for each field.
func (c *commonReader) compute(p *dec.Packet, m *Message) {
	m.From.setLID(uint16(c.slid.of(p)))
	m.To.setLID(uint16(c.dlid.of(p)))
	m.Class, m.Method, m.Status = uint8(c.class.of(p)), uint8(c.method.of(p)), uint16(c.status.of(p))
	m.TID, m.Attribute, m.Modifier = c.tid.of(p), uint16(c.attribute.of(p)), uint32(c.modifier.of(p))
	m.PSN = uint32(c.psn.of(p))
}

func newReader(b fields.Binding) *reader {
	field := func(header, name string) number { return numberOf(b.Reader(header, name)) }
	r := &reader{
		common:      newCommonReader(b),
		classHeader: b.Reader("mad", "class_header"), data: b.Reader("mad", "data"),
		fromLID: field("smp", "dr_slid"), toLID: field("smp", "dr_dlid"), path: b.Reader("smp_route", "initial_path"),
		recordWords: field("sa_header", "attr_offset"), src: b.Reader("ip", "src"), dst: b.Reader("ip", "dst"),
	}
	if b.Present("grh") == dec.True {
		r.src, r.dst = b.Reader("grh", "sgid"), b.Reader("grh", "dgid")
	}
	if b.Present("lrh") == dec.True {
		r.src, r.dst = nil, nil
	}
	if b.Present("rmpp") != dec.False {
		rmpp := func(name string) number { return field("rmpp", name) }
		r.rmpp = &rmppReader{
			active: rmpp("active"), kind: rmpp("type"), last: rmpp("last"), status: rmpp("status"), number: rmpp("segment"),
			length: rmpp("payload_length"), window: rmpp("new_window_last"), classHeader: b.Reader("rmpp", "class_header"),
		}
	}
	return r
}

// read fills a message. It returns the state of the last field that pairing cannot do without.
func (r *reader) read(p *dec.Packet, m *Message) dec.State {
	if state := r.common.modifier.stateIn(p); state != dec.Known {
		return state
	}
	r.common.read(p, m)
	if r.src != nil {
		m.From.setIP(r.src.First(p).Bytes)
		m.To.setIP(r.dst.First(p).Bytes)
	}
	m.Frame, m.Raw = &p.Frame, p.KnownData()
	m.Route, m.Content, m.RecordSize, m.Segment = 0, 0, -1, Segment{}
	m.Path = Path{Ports: m.Path.Ports[:0]}
	if m.Class == classDirected {
		r.readPath(p, m)
	}
	if r.recordWords.stateIn(p) == dec.Known {
		m.RecordSize = 8 * int(r.recordWords.of(p))
	}
	if r.rmpp != nil && r.rmpp.isCut(p) {
		return dec.UnknownValue
	}
	if r.rmpp == nil || r.rmpp.active.of(p) == 0 {
		m.Content = r.digestContent(p, m.Class)
	} else {
		r.readSegment(p, &m.Segment)
	}
	return dec.Known
}

func (r *rmppReader) isCut(p *dec.Packet) bool {
	return r.length.stateIn(p) == dec.UnknownValue || r.window.stateIn(p) == dec.UnknownValue
}

func (r *reader) readSegment(p *dec.Packet, s *Segment) {
	rmpp := r.rmpp
	s.Type, s.Status, s.Last = uint8(rmpp.kind.of(p)), uint8(rmpp.status.of(p)), rmpp.last.of(p) != 0
	s.Number, s.Length = uint32(rmpp.number.of(p)), uint32(rmpp.length.of(p))
	switch {
	case s.Type == rmppAck:
		s.Length = uint32(rmpp.window.of(p))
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
	if r.path == nil {
		return
	}
	ports := r.path.All(p)
	if len(ports) == 0 || ports[len(ports)-1].State != dec.Known {
		return
	}
	path.Known = true
	for i := 1; i < len(ports); i++ { // entry 0 is unused
		path.Ports = append(path.Ports, uint8(ports[i].Num))
	}
	path.FromLID, path.ToLID = routedLID(&r.fromLID, p), routedLID(&r.toLID, p)
	m.Route = maphash.Bytes(seed, path.Ports) | 1
}

// routedLID reads where a LID-routed part of a directed route starts or ends.
func routedLID(r *number, p *dec.Packet) uint16 {
	if r.stateIn(p) != dec.Known {
		return permissiveLID
	}
	return uint16(r.of(p))
}
