package stats

import "github.com/ibscript/ibscript/internal/dec"

// packetFields are what the statistics read from a packet.
type packetFields struct {
	lane, opcode, qp, psn, payload *dec.Expr
	syndrome, ackKind, nakReason   *dec.Expr
	response                       *dec.Expr
	mad                            [3]*dec.Expr // class, method and attribute
	src, dst                       addressFields

	conn                                                       *dec.Header
	id, direction, srcQP, resolved, provisional, mtu, protocol slot
	resends, gap, late                                         slot
}

func newPacketFields(c *compiler) *packetFields {
	return &packetFields{
		lane: c.expr("lrh.vl"), opcode: c.expr("bth.opcode"), qp: c.expr("bth.dest_qp"), psn: c.expr("bth.psn"), payload: c.expr("payload.data"),
		syndrome: c.expr("aeth.syndrome"), ackKind: c.expr("aeth.kind"), nakReason: c.expr("aeth.reason"), response: c.expr("bth.response"),
		mad: [3]*dec.Expr{c.expr("mad.mgmt_class"), c.expr("mad.method"), c.expr("mad.attr_id")},
		src: addressFields{c.expr("lrh.slid"), c.expr("grh.sgid"), c.expr("ip.src")},
		dst: addressFields{c.expr("lrh.dlid"), c.expr("grh.dgid"), c.expr("ip.dst")},

		conn: c.program.Header("conn"),
		id:   c.slot("conn", "id"), direction: c.slot("conn", "direction"), srcQP: c.slot("conn", "src_qp"),
		resolved: c.slot("conn", "resolved"), provisional: c.slot("conn", "provisional"),
		mtu: c.slot("conn", "mtu"), protocol: c.slot("conn", "protocol"),
		resends: c.slot("rc", "resends"), gap: c.slot("rc", "gap"), late: c.slot("rc", "late"),
	}
}

// layout is where the packets of one shape have those fields.
type layout struct {
	fields                          *packetFields
	lane, opcode, qp, psn, syndrome number
	ackKind, nakReason, response    value
	mad                             [3]number
	madValues                       [3]*dec.Reader
	src, dst                        addressReader
	payload                         *dec.Reader // nil for none
	connected                       bool
}

func (f *packetFields) bind(s *dec.Shape) *layout {
	l := &layout{
		fields: f, lane: bindNumber(f.lane, s), opcode: bindNumber(f.opcode, s), qp: bindNumber(f.qp, s), psn: bindNumber(f.psn, s),
		syndrome: bindNumber(f.syndrome, s), ackKind: bindValue(f.ackKind, s), nakReason: bindValue(f.nakReason, s), response: bindValue(f.response, s),
		src: f.src.bind(s), dst: f.dst.bind(s), connected: dec.Find(s, f.conn, 0).Present() == dec.True,
	}
	for i, part := range f.mad {
		l.mad[i], l.madValues[i] = bindNumber(part, s), part.Bind(s)
	}
	if payload := f.payload.Bind(s); !payload.Fixed || payload.State != dec.Absent {
		l.payload = payload
	}
	return l
}

func (l *layout) volume(p *dec.Packet) Volume {
	v := Volume{Frames: 1, Bytes: p.Frame.Length}
	if l.payload != nil {
		if _, length, state := l.payload.Bytes(p); state == dec.Known {
			v.Payload = length
		}
	}
	return v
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

// The values of aeth.kind that refuse a request.
const kindRNRNAK, kindNAK = 1, 3

// trouble says what one packet shows. The errors, the connections, the rates and the plots all count from this.
func (l *layout) trouble(p *dec.Packet) (t trouble) {
	if l.syndrome.present {
		switch l.ackKind.of(p) {
		case kindNAK:
			t.naks = 1
		case kindRNRNAK:
			t.rnrNAKs = 1
		}
	}
	if l.connected {
		t.resends, t.gaps = int(l.fields.resends.get(p)), int(min(l.fields.gap.get(p), 1))
	}
	return t
}
