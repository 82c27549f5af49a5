package stats

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// Latency plots the latencies of a kind, such as "ack", that end in the stretch.
func (z *Zoom) Latency(ctx context.Context, kind string) (LatencyPlot, error) {
	for _, kept := range z.report.Plots.Latency {
		if kept.Kind == kind && z.takes(kept.Interval) {
			return kept.within(z.from, z.to), nil
		}
	}
	for _, of := range latencyKinds(handle.Of(z.index.Program())) {
		if of.kind != kind {
			continue
		}
		spreads, err := z.spreads(ctx, of.header, of.field, of.when)
		plot := LatencyPlot{Kind: of.kind, Label: z.report.latencyLabel(of), Interval: z.interval}
		for i, step := range spreads {
			if step.count > 0 {
				plot.add(z.from+int64(i)*z.interval, step)
			}
		}
		return plot, err
	}
	return LatencyPlot{}, fmt.Errorf("there is no latency of the kind %q", kind)
}

// spreads sums up a tracker's field in each step, over the events that meet a condition.
func (z *Zoom) spreads(ctx context.Context, header, name, when string) ([]spread, error) {
	s := newScanner(z.index, z.First, z.Last)
	field := s.field(header, name)
	newWorker := func() func(*[]measure, *lang.Packet) {
		return func(part *[]measure, event *lang.Packet) {
			p := handle.Of(event)
			if z.holds(p.Frame.Time) && p.Has(field.Header) && p.States[field.Slot] == dec.Known {
				*part = append(*part, measure{int64(p.Nums[field.Slot]), p.Frame.Time, p.Frame.Number})
			}
		}
	}
	spreads := make([]spread, z.steps())
	err := scan(ctx, s, s.level(header), s.condition(when), newWorker, func(part *[]measure) {
		for _, m := range *part {
			spreads[z.stepOf(m.time)].add(m)
		}
	})
	return spreads, err
}

// within keeps the intervals that reach into the times from one up to another.
func (l LatencyPlot) within(from, to int64) LatencyPlot {
	i, _ := slices.BinarySearch(l.Time, from-l.Interval+1)
	j, _ := slices.BinarySearch(l.Time, to)
	l.Time, l.Count, l.Min, l.Mean, l.Max = l.Time[i:j], l.Count[i:j], l.Min[i:j], l.Mean[i:j], l.Max[i:j]
	l.MaxFrame, l.MaxTime = l.MaxFrame[i:j], l.MaxTime[i:j]
	return l
}

// latencyLabel is the label that a kind has in the report, where it names the protocols that were seen.
func (r *Report) latencyLabel(of latencyKind) string {
	for _, l := range r.Latency {
		if l.Kind == of.kind {
			return l.Label
		}
	}
	return of.label
}
