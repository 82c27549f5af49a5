package stats

import "github.com/ibscript/ibscript/internal/dec"

// packetFields are what the statistics read from a packet.
type packetFields struct {
	lane, opcode, qp, psn, payload *dec.Expr
	syndrome, ackKind, nakReason   *dec.Expr
	response, ackRequest, cut      *dec.Expr
	mac                            *dec.Expr
	mad                            [3]*dec.Expr // class, method and attribute
	src, dst                       addressFields
	plots                          bool

	conn, copy                                                 *dec.Header
	id, direction, srcQP, resolved, provisional, mtu, protocol slot
	resends, gap, late, duplicate, mirrored                    slot
	sampling, ackLatency, ackedFrame                           slot
}

func newPacketFields(c *compiler, plots bool) *packetFields {
	c.expr("copy.frame_number")
	return &packetFields{
		plots: plots,
		lane:  c.expr("lrh.vl"), opcode: c.expr("bth.opcode"), qp: c.expr("bth.dest_qp"), psn: c.expr("bth.psn"), payload: c.expr("payload.data"),
		syndrome: c.expr("aeth.syndrome"), ackKind: c.expr("aeth.kind"), nakReason: c.expr("aeth.reason"), response: c.expr("bth.response"),
		ackRequest: c.expr("bth.ack_req"), cut: c.expr(cutSilently),
		mac: c.expr("eth.src"),
		mad: [3]*dec.Expr{c.expr("mad.mgmt_class"), c.expr("mad.method"), c.expr("mad.attr_id")},
		src: addressFields{c.expr("lrh.slid"), c.expr("grh.sgid"), c.expr("ip.src"), 0},
		dst: addressFields{c.expr("lrh.dlid"), c.expr("grh.dgid"), c.expr("ip.dst"), 1},

		conn: c.program.Header("conn"),
		id:   c.slot("conn", "id"), direction: c.slot("conn", "direction"), srcQP: c.slot("conn", "src_qp"),
		resolved: c.slot("conn", "resolved"), provisional: c.slot("conn", "provisional"),
		mtu: c.slot("conn", "mtu"), protocol: c.slot("conn", "protocol"),
		resends: c.slot("rc", "resends"), gap: c.slot("rc", "gap"), late: c.slot("rc", "late"),
		copy: c.program.Header("copy"), sampling: c.slot("conn", "sampling"), mirrored: c.slot("rc", "mirrored"), ackedFrame: c.slot("rc", "acked_frame"),
		duplicate: c.slot("rc", "duplicate"), ackLatency: c.slot("rc", "ack_latency"),
	}
}

// layout is where the packets of one shape have those fields.
type layout struct {
	fields                          *packetFields
	lane, opcode, qp, psn, syndrome number
	ackRequest                      number
	cut, mac                        *dec.Reader // cut is nil if its frames lack nothing
	class                           *classReader
	ackKind, nakReason, response    value
	mad                             [3]number
	madValues                       [3]*dec.Reader
	src, dst                        addressReader
	payload                         *dec.Reader // nil for none
	payloadSlot                     int         // where its length lies among the offsets, or -1
	plotted                         bool        // its PSN is wanted
	connected, copied               bool
}

func (f *packetFields) bind(s *dec.Shape) *layout {
	l := &layout{
		fields: f, payloadSlot: -1, lane: bindNumber(f.lane, s), opcode: bindNumber(f.opcode, s), qp: bindNumber(f.qp, s), psn: bindNumber(f.psn, s),
		syndrome: bindNumber(f.syndrome, s), ackKind: bindValue(f.ackKind, s), nakReason: bindValue(f.nakReason, s), response: bindValue(f.response, s),
		src: f.src.bind(s), dst: f.dst.bind(s), connected: dec.Find(s, f.conn, 0).Present() == dec.True,
	}
	l.ackRequest, l.cut = bindNumber(f.ackRequest, s), bindCut(f.cut, s, l.opcode.present)
	l.mac = f.mac.Bind(s)
	l.copied = dec.Find(s, f.copy, 0).Present() == dec.True
	l.plotted = f.plots && l.psn.present
	for i, part := range f.mad {
		l.mad[i], l.madValues[i] = bindNumber(part, s), part.Bind(s)
	}
	if payload := f.payload.Bind(s); !payload.Fixed || payload.State != dec.Absent {
		l.payload = payload
		if slot, ok := payload.CountSlot(); ok {
			l.payloadSlot = slot
		}
	}
	return l
}

// The rows that take the packets with no lane, and those with no opcode.
const noLane, noOpcode = 16, 256

// reading is what is counted of a packet. It fills one line of the processor's cache.
type reading struct {
	time    int64
	frame   int
	side    *side   // nil for none
	channel *Volume // its row
	onWire
	bytes, resends uint32
	state          connState
}

// onWire is the part of a reading that needs only the packet's own bytes.
type onWire struct {
	payload, psn uint32
	opcode       uint16
	lane         uint8
	marks        marks
}

// marks has a bit for each thing that sets a packet apart.
type marks uint8

const (
	afterGap marks = 1 << iota
	isNAK
	isRNRNAK
	isLate
	isResponse
	wantsACK
	isMatched // a response to a request that was seen
)

// connState is what the tracker says of a packet's connection.
type connState struct {
	srcQP               uint32
	mtu, protocol       uint16
	resolved            uint8
	paired, provisional bool
}

// The values of aeth.kind that refuse a request.
const kindRNRNAK, kindNAK = 1, 3

// readsEarly reports whether any goroutine may call readWire.
func (l *layout) readsEarly() bool {
	return (l.payload == nil || l.payloadSlot >= 0) && (!l.syndrome.present || l.ackKind.plain.present) && (!l.plotted || l.response.plain.present)
}

func (l *layout) readWire(p *dec.Packet, to *onWire) {
	frame := dec.WordsOf(p)
	w := onWire{opcode: noOpcode, lane: noLane}
	if l.opcode.present {
		w.opcode = uint16(uint8(l.opcode.In(frame)))
	}
	if l.lane.present {
		w.lane = uint8(l.lane.In(frame) & 15)
	}
	if l.payloadSlot >= 0 {
		w.payload = uint32(p.Pos[l.payloadSlot])
	} else if l.payload != nil {
		if _, length, state := l.payload.Bytes(p); state == dec.Known {
			w.payload = uint32(length)
		}
	}
	if l.plotted {
		w.psn, w.marks = uint32(l.psn.In(frame)), isResponse*marks(min(l.response.of(p), 1))
	}
	if l.ackRequest.present {
		w.marks |= wantsACK * marks(l.ackRequest.In(frame)&1)
	}
	if l.syndrome.present {
		switch l.ackKind.of(p) {
		case kindNAK:
			w.marks |= isNAK
		case kindRNRNAK:
			w.marks |= isRNRNAK
		}
	}
	*to = w
}

// readTracked adds what the frame's record and the tracker say. The errors, the connections, the rates and the plots all count from this.
func (l *layout) readTracked(p *dec.Packet, r *reading) {
	r.time, r.frame, r.bytes = p.Frame.Time, p.Frame.Number, uint32(p.Frame.Length)
	if !l.connected {
		return
	}
	f, t := l.fields, tracked{p.Nums, p.States[:len(p.Nums)]}
	state := connState{
		srcQP: uint32(t.nums[f.srcQP]), paired: t.states[f.srcQP] == dec.Known, mtu: uint16(t.get(f.mtu)),
		protocol: uint16(t.nums[f.protocol]), resolved: uint8(t.nums[f.resolved]), provisional: t.nums[f.provisional] != 0,
	}
	r.state = state
	// A field that is not known may hold anything, so this only rules trouble out.
	if t.nums[f.gap]|t.nums[f.late]|t.get(f.resends) != 0 {
		r.resends = uint32(t.get(f.resends))
		r.marks |= afterGap*marks(min(t.get(f.gap), 1)) | isLate*marks(t.get(f.late)&1)
	}
}

func (r *reading) volume() Volume { return Volume{1, int(r.bytes), int(r.payload)} }

func (r *reading) troubled() bool { return r.resends|uint32(r.marks&(afterGap|isNAK|isRNRNAK)) != 0 }

func (r *reading) trouble() trouble {
	count := func(mark marks) int { return int(r.marks & mark / mark) }
	return trouble{int(r.resends), count(afterGap), count(isNAK), count(isRNRNAK)}
}

func (l *layout) destination(p *dec.Packet) endpoint {
	return endpoint{l.dst.read(p), uint32(l.qp.Load(p))}
}

// trouble counts the signs of loss and refusal.
type trouble struct{ resends, gaps, naks, rnrNAKs int }

func (t *trouble) add(other trouble) {
	*t = trouble{t.resends + other.resends, t.gaps + other.gaps, t.naks + other.naks, t.rnrNAKs + other.rnrNAKs}
}

func (t trouble) sum() int { return t.resends + t.gaps + t.naks + t.rnrNAKs }
