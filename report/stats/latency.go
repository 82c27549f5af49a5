package stats

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/histogram"
	"github.com/ibscript/ibscript/internal/relay"
)

// latencyKind is a header's field, in the events that meet a condition. The field from, if any, numbers an event's first frame.
type latencyKind struct{ kind, label, header, field, from, when string }

var builtInLatencies = []latencyKind{
	{"ack", "ACK", "rc", "ack_latency", "acked_frame", "bth.operation in {ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE} && aeth.kind == ACK && !rc.duplicate"},
	{"message", "message", "msg", "latency", "first_frame", "msg"},
	{"mad", "MAD", "txn", "latency", "first_frame", "txn"},
}

// latencyKinds adds those of the declared levels to the built-in ones.
func latencyKinds(program *dec.Program) []latencyKind {
	kinds := slices.Clone(builtInLatencies)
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
	values   *histogram.Distribution    // apart, as another core adds to it
	overTime *timeline[spread, *spread] // only for plots
	measures *relay.Queue[measure]
	gauge    *event.Gauge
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
	for _, kind := range latencyKinds(c.compiler.program) {
		l := &latency{Latency: Latency{Kind: kind.kind, Label: kind.label}, values: &histogram.Distribution{}}
		l.measures = relay.NewQueue(l.addUp)
		if c.options.Plots {
			l.overTime = newTimeline[spread](plotIntervals, 0)
		}
		l.gauge = &event.Gauge{Field: c.compiler.field(kind.header, kind.field), From: c.compiler.optionalField(kind.header, kind.from), Take: l.take}
		if c.listen(event.Tap{Level: c.compiler.level(kind.header), Filter: c.compiler.condition(kind.when), Uses: c.compiler.takeUses(), Gauge: l.gauge}) {
			c.latencies = append(c.latencies, l)
		}
	}
}

func (l *latency) take(value uint64, frame int, time int64) {
	*l.measures.Add() = measure{int64(value), time, frame}
}

func (l *latency) addUp(measures []measure) {
	for _, m := range measures {
		l.values.Add(m.value)
		if l.overTime != nil {
			l.overTime.at(m.time).add(m)
		}
	}
}

func (c *Collector) reportLatencies(r *Report) {
	r.Latency = []Latency{}
	for _, l := range c.latencies {
		l.measures.Drain()
		v := l.values
		if v.Count == 0 {
			continue
		}
		l.Label = c.label(l.Kind, l.Label)
		l.Count, l.Min, l.Mean, l.Max = v.Count, v.Min, int64(math.Round(v.Mean())), v.Max
		l.P50, l.P90, l.P99, l.P999 = v.Percentile(50), v.Percentile(90), v.Percentile(99), v.Percentile(99.9)
		l.MaxFirstFrame, l.MaxFrame = l.gauge.Peak.First, l.gauge.Peak.Last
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
