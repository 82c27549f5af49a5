package stats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/relay"
)

// traffic counts the frames that the filter chooses. The run only reads each one and finds its rows, and another goroutine adds up.
type traffic struct {
	program  *dec.Program
	fields   *packetFields
	early    *event.Early[onWire]
	readings *relay.Queue[reading]
	*sums

	faults      troubleFaults
	channels    counts[int]
	qps         counts[endpoint]
	mads        counts[madType]
	madNames    map[madType]string
	connections connections
	stalls      stalls
	acks        *latency
	congestion  congestion
	directions  *directions // nil without a link rate

	cuts     cuts
	copies   int           // frames that a poor tap saw twice
	sprayed  map[int]int64 // the longest delay of each sprayed connection
	sampling int           // N, if one frame in N is captured

	channel       int // the latest, with its row
	channelVolume *Volume
}

// sums belong to the goroutine that adds up, as do the volumes of the channels and the sides.
type sums struct {
	total             load
	times             extent
	lanes             [noLane + 1]Volume
	opcodes           [noOpcode + 1]Volume
	overTime, plotted *timeline[load, *load]
}

// madType is a class, a method and an attribute.
type madType [3]uint16

func (t *traffic) begin(c *compiler, o Options) {
	t.program, t.fields, t.madNames = c.program, newPacketFields(c, o.Plots), map[madType]string{}
	t.sums, t.readings = &sums{}, relay.NewQueue(t.addUp)
	t.connections.begin(c.program, o.Plots)
	t.stalls.begin(o.Plots)
	t.congestion.begin(c, o)
	t.connections.congestion = &t.congestion
	t.overTime = newTimeline[load](tableIntervals, int64(o.Interval))
	if o.Plots {
		t.plotted = newTimeline[load](plotIntervals, 0)
	}
	if o.LinkRate > 0 {
		t.directions = newDirections()
	}
}

func (t *traffic) bind(s *dec.Shape) *layout {
	l := t.fields.bind(s)
	l.class = t.congestion.fields.bind(s)
	if l.readsEarly() && !s.Provisional {
		t.early.Bind(s, l.readWire)
	}
	return l
}

func (t *traffic) count(l *layout, p *dec.Packet) {
	f, known := &p.Frame, &noSide
	twice, duplicate := l.copied, false
	if l.connected {
		facts := tracked{p.Nums, p.States}
		known, t.sampling = t.connections.sideOf(l, p), int(facts.get(l.fields.sampling))
		duplicate = facts.nums[l.fields.duplicate] != 0
		twice = duplicate && t.seenTwice(known.pace, f, facts.get(l.fields.mirrored) != 0)
	}
	if twice {
		t.copies++
		return
	}
	r := t.readings.Add()
	if early := t.early.Reading(); early != nil {
		r.onWire = *early
	} else {
		l.readWire(p, &r.onWire)
	}
	l.readTracked(p, r)
	if l.cut != nil {
		lacking := bytesCut(l.cut, p)
		r.bytes += uint32(lacking)
		t.cuts.add(f, len(p.Data), lacking)
	}
	if t.channelVolume == nil || f.Channel != t.channel {
		t.channel = f.Channel
		t.channelVolume, _ = t.channels.of(f.Channel)
	}
	r.channel, r.side = t.channelVolume, known.side
	if l.connected && !duplicate && roleOf[r.opcode&operationMask] == acknowledgement {
		t.countACK(l.fields, p, r, known.pace)
	}
	if r.side == nil {
		t.countUnconnected(l, p, r.volume())
	} else if !duplicate {
		t.stalls.step(known.pace, r)
		if r.time < t.congestion.pausedUntil {
			t.congestion.checkPause(r)
		}
	}
	if l.mad[2].present {
		t.countMAD(l, p, r.volume())
	}
	if r.troubled() {
		t.faults.count(l, p, r.trouble())
	}
	if t.directions != nil {
		onLinks := t.directions.charge(f.Channel, l.src.read(p), l.dst.read(p), int(r.bytes)+framingOf(hw.LinkType(f.LinkType)))
		t.readings.Drain()
		t.addLoad(f.Time, &load{onLinks: onLinks})
	}
}

// countACK takes its latency. The pace is nil if there was no room for its side.
func (t *traffic) countACK(f *packetFields, p *dec.Packet, r *reading, pc *pace) {
	if p.States[f.ackLatency] != dec.Known {
		return
	}
	r.marks |= isMatched
	if r.marks&(isNAK|isRNRNAK) == 0 {
		*t.acks.measures.Add() = taken{measure{int64(p.Nums[f.ackLatency]), r.time, r.frame}, int(p.Nums[f.ackedFrame]), pc.sketch(ackLatency)}
	}
}

// countUnconnected takes a packet with no side. What a side counts is given to its queue pair at the end.
func (t *traffic) countUnconnected(l *layout, p *dec.Packet, v Volume) {
	if l.connected {
		t.connections.overflow.add(v)
	}
	if l.qp.present {
		t.qps.add(l.destination(p), v)
	}
}

func (t *traffic) addUp(readings []reading) {
	s := t.sums
	for i := range readings {
		r := &readings[i]
		volume := r.volume()
		r.channel.add(volume)
		s.lanes[r.lane].add(volume)
		s.opcodes[r.opcode].add(volume)
		if r.side != nil {
			t.connections.add(r)
		}
		s.times.add(r.time)
		if r.troubled() {
			s.addLoad(r.time, &load{Volume: volume, trouble: r.trouble()})
			continue
		}
		s.total.Volume.add(volume)
		s.overTime.at(r.time).Volume.add(volume)
		if s.plotted != nil {
			s.plotted.at(r.time).Volume.add(volume)
		}
	}
}

func (s *sums) addLoad(time int64, one *load) {
	s.total.merge(one)
	s.overTime.at(time).merge(one)
	if s.plotted != nil {
		s.plotted.at(time).merge(one)
	}
}

// counted returns the sum of the frames so far.
func (t *traffic) counted() load {
	if t.readings == nil {
		return load{}
	}
	t.readings.Drain()
	return t.total.clone()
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
		names = append(names, enum.NameOf(value.Num))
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
	t.readings.Drain()
	opcodeNames := t.program.Enum("opcode")
	r.Traffic = &Traffic{
		Volume:   t.total.Volume,
		Channels: t.channels.table(o.Top, strconv.Itoa),
		Lanes:    indexed(t.lanes[:noLane], o.Top, func(lane uint64) string { return strconv.FormatUint(lane, 10) }),
		Opcodes:  indexed(t.opcodes[:noOpcode], o.Top, func(opcode uint64) string { return opcodeNames.NameOf(opcode) }),
		QPs:      t.qpTable(o.Top),
		MADs:     t.mads.table(o.Top, func(key madType) string { return t.madNames[key] }),
	}
	t.excuseGaps(r)
	t.excuseTap(r)
	t.reportDirections(r, o.Top)
	t.connections.report(r, o.Top)
	t.congestion.report(r)
	r.Notes = append(r.Notes, t.tapNotes()...)
	r.Notes = append(r.Notes, t.directions.notes(t.total.Frames)...)
	r.Rates = t.ratesOf(t.overTime, o.LinkRate)
	r.seenTwice = t.copies > 0
	r.blameLink()
	if o.Interval > 0 && r.Rates.Interval != int64(o.Interval) {
		r.Notes = append(r.Notes, fmt.Sprintf("an interval of %s would give more than %d rows, so it was widened to %s",
			dec.FormatDuration(int64(o.Interval)), givenIntervals, dec.FormatDuration(r.Rates.Interval)))
	}
	if r.Plots != nil {
		r.Plots.Rates = t.ratesOf(t.plotted, o.LinkRate)
	}
}
