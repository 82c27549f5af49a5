package stats

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/relay"
)

// latencyKind is a header's field, in the events that meet a condition. The field from, if any, numbers an event's first frame.
type latencyKind struct{ kind, label, header, field, from, when string }

// The places in builtInLatencies of those that each direction has too.
const ackLatency, messageLatency = 0, 1

var builtInLatencies = []latencyKind{
	{"ack", "ACK", "rc", "ack_latency", "acked_frame", "bth.operation in {ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE} && aeth.kind == ACK && !rc.duplicate"},
	{"message", "message", "msg", "latency", "first_frame", "msg"},
	{"mad", "MAD", "txn", "latency", "first_frame", "txn"},
}

// latencyKinds adds those of the declared levels to the built-in ones.
func latencyKinds(program *dec.Program) []latencyKind {
	kinds := slices.Concat(builtInLatencies, ncclLatencies)
	for _, h := range declaredHeaders(program) {
		if h.ByName["latency"] != nil {
			label := h.Level.Name
			if label == "io" {
				label = "I/O"
			}
			kinds = append(kinds, latencyKind{h.Name, label, h.Name, "latency", "first_frame", tests(h, isCommand, mustEnd)})
		}
	}
	return kinds
}

// latency gathers the values of one kind.
type latency struct {
	Latency
	values   *sketches                  // apart, as another core adds to it
	overTime *timeline[spread, *spread] // only for plots
	measures *relay.Queue[taken]
}

// taken is a measure with the frame in which it began, and the sketch of its direction if it has one.
type taken struct {
	measure
	from   int
	sketch *sketch
}

// measure is a latency, with the time and the number of the frame that ended it.
type measure struct {
	value, time int64
	frame       int
}

// spread sums up the values of an interval.
type spread struct {
	count int
	least int64
	most  measure
	sum   float64
}

func (s *spread) add(m measure) { s.merge(&spread{1, m.value, m, float64(m.value)}) }

func (s *spread) merge(other *spread) {
	if s.count == 0 {
		*s = *other
		return
	}
	s.count, s.least, s.sum = s.count+other.count, min(s.least, other.least), s.sum+other.sum
	if other.most.value > s.most.value {
		s.most = other.most
	}
}

func (s *spread) weight() int { return s.count }

func (c *Collector) listenToLatencies() {
	for i, kind := range latencyKinds(c.compiler.program) {
		l := &latency{Latency: Latency{Kind: kind.kind, Label: kind.label}, values: &sketches{}}
		l.measures = relay.NewQueue(l.addUp)
		if c.options.Plots {
			l.overTime = newTimeline[spread](plotIntervals, 0)
		}
		if c.feed(l, i, kind) {
			c.latencies = append(c.latencies, l)
		}
	}
}

// feed sees that a latency gets its values, and reports whether there can be any.
func (c *Collector) feed(l *latency, place int, kind latencyKind) bool {
	if place == ackLatency && !c.options.Brief { // the traffic has these at hand
		c.traffic.acks = l
		return c.reaches(nil)
	}
	take := func(value uint64, first, last int, time int64, side event.Side) {
		var own *sketch
		if place == messageLatency && !c.options.Brief {
			own = c.traffic.connections.paceOf(side).sketch(messageLatency)
		}
		*l.measures.Add() = taken{measure{int64(value), time, last}, first, own}
	}
	gauge := &event.Gauge{Field: c.compiler.field(kind.header, kind.field), From: c.compiler.optionalField(kind.header, kind.from), Sides: c.sides, Take: take}
	return c.listen(event.Tap{Level: c.compiler.level(kind.header), Filter: c.compiler.condition(kind.when), Uses: c.compiler.takeUses(), Gauge: gauge})
}

func (l *latency) addUp(measures []taken) {
	for i := range measures {
		m := &measures[i]
		l.values.add(m)
		if l.overTime != nil {
			l.overTime.at(m.time).add(m.measure)
		}
	}
}

func (c *Collector) reportLatencies(r *Report) {
	r.Latency = []Latency{}
	for _, l := range c.latencies {
		l.measures.Drain()
		v := l.values.whole()
		if v.Count == 0 {
			continue
		}
		l.Label = c.label(l.Kind, l.Label)
		l.Count, l.Min, l.Mean, l.Max = v.Count, v.Min, int64(math.Round(v.Mean())), v.Max
		l.setPercentiles(v)
		l.MaxFirstFrame, l.MaxFrame = l.values.slowest.from, l.values.slowest.frame
		r.Latency = append(r.Latency, l.Latency)
		if r.Plots != nil {
			r.Plots.Latency = append(r.Plots.Latency, l.plot())
		}
	}
}

func (l *latency) plot() LatencyPlot {
	l.overTime.finish()
	plot := LatencyPlot{Kind: l.Kind, Label: l.Label, Interval: l.overTime.width}
	for _, b := range l.overTime.buckets {
		plot.add(b.index*plot.Interval, b.value)
	}
	return plot
}

func (l *LatencyPlot) add(time int64, s spread) {
	l.Time, l.Count = append(l.Time, time), append(l.Count, s.count)
	l.Min, l.Mean = append(l.Min, s.least), append(l.Mean, int64(math.Round(s.sum/float64(s.count))))
	l.Max, l.MaxFrame, l.MaxTime = append(l.Max, s.most.value), append(l.MaxFrame, s.most.frame), append(l.MaxTime, s.most.time)
}
