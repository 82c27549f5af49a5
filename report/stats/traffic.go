package stats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// traffic counts the frames that the filter chooses.
type traffic struct {
	program *dec.Program
	fields  *packetFields

	total             load
	times             extent
	faults            troubleFaults
	channels          counts[int]
	lanes             [16]Volume
	opcodes           [256]Volume
	qps               counts[endpoint]
	mads              counts[madType]
	madNames          map[madType]string
	connections       connections
	overTime, plotted *timeline[load, *load]
	directions        *directions // nil without a link rate

	channel       int // the latest, with its row
	channelVolume *Volume
}

// madType is a class, a method and an attribute.
type madType [3]uint16

func (t *traffic) begin(c *compiler, o Options) {
	t.program, t.fields, t.madNames = c.program, newPacketFields(c), map[madType]string{}
	t.connections.begin(c.program, o.Plots)
	t.overTime = newTimeline[load](tableIntervals, int64(o.Interval))
	if o.Plots {
		t.plotted = newTimeline[load](plotIntervals, 0)
	}
	if o.LinkRate > 0 {
		t.directions = newDirections()
	}
}

func (t *traffic) bind(s *dec.Shape) func(*dec.Packet) {
	l := t.fields.bind(s)
	return func(p *dec.Packet) { t.count(l, p) }
}

func (t *traffic) count(l *layout, p *dec.Packet) {
	f, volume, trouble := &p.Frame, l.volume(p), l.trouble(p)
	if t.channelVolume == nil || f.Channel != t.channel {
		t.channel = f.Channel
		t.channelVolume, _ = t.channels.of(f.Channel)
	}
	t.channelVolume.add(volume)
	if l.lane.present {
		t.lanes[l.lane.Load(p)&15].add(volume)
	}
	if l.opcode.present {
		t.opcodes[uint8(l.opcode.Load(p))].add(volume)
	}
	// What a connection counts is given to its queue pairs at the end.
	counted := l.connected && t.connections.count(l, p, volume, trouble)
	if l.qp.present && !counted {
		t.qps.add(l.destination(p), volume)
	}
	if l.mad[2].present {
		t.countMAD(l, p, volume)
	}
	t.times.add(f.Time)
	if trouble.sum() > 0 || t.directions != nil {
		t.countLoad(l, p, &load{Volume: volume, trouble: trouble})
		return
	}
	t.total.Volume.add(volume)
	t.overTime.at(f.Time).Volume.add(volume)
	if t.plotted != nil {
		t.plotted.at(f.Time).Volume.add(volume)
	}
}

// countLoad adds to the sums a packet that has more than a volume.
func (t *traffic) countLoad(l *layout, p *dec.Packet, one *load) {
	f := &p.Frame
	if t.directions != nil {
		one.onLinks = t.directions.charge(f.Channel, l.src.read(p), l.dst.read(p), f.Length+framingOf(hw.LinkType(f.LinkType)))
	}
	if one.sum() > 0 {
		t.faults.count(l, p, one.trouble)
	}
	t.total.merge(one)
	t.overTime.at(f.Time).merge(one)
	if t.plotted != nil {
		t.plotted.at(f.Time).merge(one)
	}
}

func (t *traffic) countMAD(l *layout, p *dec.Packet, v Volume) {
	key := madType{uint16(l.mad[0].Load(p)), uint16(l.mad[1].Load(p)), uint16(l.mad[2].Load(p))}
	row, fresh := t.mads.of(key)
	row.add(v)
	if !fresh {
		return
	}
	// The attribute's names depend on the class, which the shape knows.
	var names []string
	for _, part := range l.madValues {
		value := part.First(p)
		var enum *dec.Enum
		if len(value.Type.Enums) > 0 {
			enum = value.Type.Enums[0]
		}
		names = append(names, memberName(enum, value.Num))
	}
	t.madNames[key] = strings.Join(names, " ")
}

// qpTable adds up the sides that have one destination, and what went there outside any connection.
func (t *traffic) qpTable(top int) Table {
	sides := t.connections.sides
	slices.SortFunc(sides, func(a, b *side) int { return a.to.compare(b.to) })
	r, sum := ranking{top: top}, Volume{}
	for i, s := range sides {
		sum.add(s.Volume)
		if i+1 < len(sides) && sides[i+1].to == s.to {
			continue
		}
		if row := t.qps.rows[s.to]; row != nil {
			row.add(sum)
		} else {
			r.add(Row{s.to.String(), sum})
		}
		sum = Volume{}
	}
	t.qps.rank(&r, endpoint.String)
	return r.table(t.qps.overflow)
}

func (t *traffic) report(r *Report, o Options) {
	opcodeNames := t.program.Enum("opcode")
	r.Traffic = &Traffic{
		Volume:   t.total.Volume,
		Channels: t.channels.table(o.Top, strconv.Itoa),
		Lanes:    indexed(t.lanes[:], o.Top, func(lane uint64) string { return strconv.FormatUint(lane, 10) }),
		Opcodes:  indexed(t.opcodes[:], o.Top, func(opcode uint64) string { return memberName(opcodeNames, opcode) }),
		QPs:      t.qpTable(o.Top),
		MADs:     t.mads.table(o.Top, func(key madType) string { return t.madNames[key] }),
	}
	t.connections.report(r, o.Top)
	r.Notes = append(r.Notes, t.directions.notes(t.total.Frames)...)
	r.Rates = t.ratesOf(t.overTime, o.LinkRate)
	if o.Interval > 0 && r.Rates.Interval != int64(o.Interval) {
		r.Notes = append(r.Notes, fmt.Sprintf("an interval of %s would give more than %d rows, so it was widened to %s",
			dec.FormatDuration(int64(o.Interval)), givenIntervals, dec.FormatDuration(r.Rates.Interval)))
	}
	if r.Plots != nil {
		r.Plots.Rates = t.ratesOf(t.plotted, o.LinkRate)
	}
}
