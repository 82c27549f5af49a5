package stats

import (
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// traffic counts the frames that the filter chooses.
type traffic struct {
	total    load
	times    extent
	channels counts[int]
	lanes    [16]Volume
	opcodes  [256]Volume
	qps      counts[endpoint]
	mads     counts[madType]
	madNames map[madType]string
	connections
	overTime, plotted *timeline[load, *load]
	directions        *directions // nil without a link rate

	channel       int // the latest, with its row
	channelVolume *Volume

	lane, opcode, qp, psn, syndrome, payload *dec.Expr
	madClass, madMethod, madAttribute        *dec.Expr
	src, dst                                 addressFields
	opcodeNames                              *dec.Enum
}

type madType struct{ class, method, attribute uint16 }

// begin returns what it will read from packets.
func (t *traffic) begin(c *compiler, o Options) []dec.Usage {
	t.lane, t.opcode, t.qp, t.psn = c.expr("lrh.vl"), c.expr("bth.opcode"), c.expr("bth.dest_qp"), c.expr("bth.psn")
	t.syndrome, t.payload = c.expr("aeth.syndrome"), c.expr("payload.data")
	t.madClass, t.madMethod, t.madAttribute = c.expr("mad.mgmt_class"), c.expr("mad.method"), c.expr("mad.attr_id")
	t.src = addressFields{c.expr("lrh.slid"), c.expr("grh.sgid"), c.expr("ip.src")}
	t.dst = addressFields{c.expr("lrh.dlid"), c.expr("grh.dgid"), c.expr("ip.dst")}
	t.opcodeNames, t.madNames = c.program.Enum("opcode"), map[madType]string{}
	if t.connections.begin(c, o); o.LinkRate > 0 {
		t.directions = newDirections()
	}
	if t.overTime = newTimeline[load](tableIntervals, int64(o.Interval)); o.Plots {
		t.plotted = newTimeline[load](plotIntervals, 0)
	}
	return c.takeUses()
}

// layout is where the packets of one shape have what is counted.
type layout struct {
	lane, opcode, qp, psn, syndrome   number
	madClass, madMethod, madAttribute number
	src, dst                          addressReader
	payload                           *dec.Reader // nil for none
	mad                               [3]*dec.Reader
	connected                         bool
}

func (t *traffic) bind(s *dec.Shape) func(*dec.Packet) {
	l := &layout{
		lane: bindNumber(t.lane, s), opcode: bindNumber(t.opcode, s), qp: bindNumber(t.qp, s), psn: bindNumber(t.psn, s),
		syndrome: bindNumber(t.syndrome, s), src: t.src.bind(s), dst: t.dst.bind(s),
		madClass: bindNumber(t.madClass, s), madMethod: bindNumber(t.madMethod, s), madAttribute: bindNumber(t.madAttribute, s),
		mad:       [3]*dec.Reader{t.madClass.Bind(s), t.madMethod.Bind(s), t.madAttribute.Bind(s)},
		connected: dec.Find(s, t.header, 0).Present() == dec.True,
	}
	if payload := t.payload.Bind(s); !payload.Fixed || payload.State != dec.Absent {
		l.payload = payload
	}
	return func(p *dec.Packet) { t.count(l, p) }
}

func (t *traffic) count(l *layout, p *dec.Packet) {
	f := &p.Frame
	one := load{Volume: Volume{Frames: 1, Bytes: f.Length}}
	if t.directions != nil {
		one.wire = t.directions.charge(f.Channel, l.src.read(p), l.dst.read(p), f.Length+framingOf(hw.LinkType(f.LinkType)))
	}
	if l.payload != nil {
		if _, length, state := l.payload.Bytes(p); state == dec.Known {
			one.Payload = length
		}
	}
	kind := l.kindOf(p)
	if kind >= NAK {
		one.naks = 1
	}
	if l.connected {
		one.resends = int(t.retransmit.get(p))
	}
	if t.channelVolume == nil || f.Channel != t.channel {
		t.channel = f.Channel
		t.channelVolume, _ = t.channels.of(f.Channel)
	}
	if t.channelVolume.add(one.Volume); l.lane.present {
		t.lanes[l.lane.Load(p)&15].add(one.Volume)
	}
	if l.opcode.present {
		t.opcodes[uint8(l.opcode.Load(p))].add(one.Volume)
	}
	// What a connection counts is given to its queue pairs at the end.
	if l.qp.present && (!l.connected || !t.connections.count(l, p, &one, kind)) {
		t.qps.add(endpoint{l.dst.read(p), uint32(l.qp.Load(p))}, one.Volume)
	}
	if l.madAttribute.present {
		t.countMAD(l, p, one.Volume)
	}
	t.total.merge(&one)
	t.times.add(f.Time)
	if t.overTime.at(f.Time).merge(&one); t.plotted != nil {
		t.plotted.at(f.Time).merge(&one)
	}
}

// kindOf tells what the wire alone shows of a packet.
func (l *layout) kindOf(p *dec.Packet) PointKind {
	const firstResponse, lastResponse, rnrNAK, nak = 0x0d, 0x12, 1, 3
	if operation := l.opcode.Load(p) & 0x1f; operation < firstResponse || operation > lastResponse {
		return Request
	}
	switch l.syndrome.Load(p) >> 5 & 3 {
	case rnrNAK:
		return RNRNAK
	case nak:
		return NAK
	default:
		return Response
	}
}

func (t *traffic) countMAD(l *layout, p *dec.Packet, v Volume) {
	key := madType{uint16(l.madClass.Load(p)), uint16(l.madMethod.Load(p)), uint16(l.madAttribute.Load(p))}
	row, fresh := t.mads.of(key)
	if row.add(v); fresh {
		// The attribute's names depend on the class, which the shape knows.
		name := func(part int) string {
			value := l.mad[part].First(p)
			if len(value.Type.Enums) == 0 {
				return memberName(nil, value.Num)
			}
			return memberName(value.Type.Enums[0], value.Num)
		}
		t.madNames[key] = name(0) + " " + name(1) + " " + name(2)
	}
}

func (t *traffic) report(r *Report, o Options) {
	for _, side := range t.sides {
		t.qps.add(side.to, side.Volume)
	}
	r.Traffic = &Traffic{
		Volume:   t.total.Volume,
		Channels: t.channels.table(o.Top, strconv.Itoa),
		Lanes:    indexed(t.lanes[:], o.Top, func(lane uint64) string { return strconv.FormatUint(lane, 10) }),
		Opcodes:  indexed(t.opcodes[:], o.Top, func(opcode uint64) string { return memberName(t.opcodeNames, opcode) }),
		QPs:      t.qps.table(o.Top, endpoint.String),
		MADs:     t.mads.table(o.Top, func(key madType) string { return t.madNames[key] }),
	}
	t.connections.report(r, o.Top)
	r.Notes = append(r.Notes, t.directions.notes(t.total.Frames)...)
	if r.Rates = t.ratesOf(t.overTime, o.LinkRate); o.Interval > 0 && r.Rates.Interval != int64(o.Interval) {
		r.Notes = append(r.Notes, fmt.Sprintf("an interval of %s would give more than %d rows, so it was widened to %s",
			dec.FormatDuration(int64(o.Interval)), givenIntervals, dec.FormatDuration(r.Rates.Interval)))
	}
	if r.Plots != nil {
		r.Plots.Rates = t.ratesOf(t.plotted, o.LinkRate)
	}
}
