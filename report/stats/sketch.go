package stats

import (
	"math"

	"github.com/ibscript/ibscript/internal/histogram"
)

const (
	// A sketch keeps fewValues. When it has more, it gets a histogram and keeps plottedValues, if fewer than maxHistograms of its kind have one.
	fewValues, plottedValues, maxHistograms = 32, 128, 2048
)

// sketch is one kind of latency of one direction. Most of a large trace's directions have few values, and these take little room.
type sketch struct {
	all         *histogram.Distribution // nil while kept has all, and if there was no room
	values      int
	slowest     measure
	slowestFrom int       // its first frame
	kept        []measure // one of every 1<<halvings
	halvings    uint8
	spilled     spread // all its values, if there was no room for a histogram
}

// sketches holds all the values of one kind. Each is counted in one place, and they are put together at the end.
type sketches struct {
	rest       histogram.Distribution // of no direction, or of one that spills
	each       []*sketch
	histograms int
	slowest    taken
}

func (ss *sketches) add(m *taken) {
	if m.value > ss.slowest.value || ss.slowest.frame == 0 {
		ss.slowest = *m
	}
	s := m.sketch
	if s == nil {
		ss.rest.Add(m.value)
		return
	}
	if s.all == nil {
		ss.addWithoutHistogram(s, m.measure)
	}
	if s.all != nil {
		s.all.Add(m.value)
	}
	if s.values&(1<<(s.halvings&63)-1) == 0 {
		s.keep(m.measure)
	}
	if m.value > s.slowest.value || s.values == 0 {
		s.slowest, s.slowestFrom = m.measure, m.from
	}
	s.values++
}

// addWithoutHistogram may give the sketch one, and then leaves the value to the caller.
func (ss *sketches) addWithoutHistogram(s *sketch, m measure) {
	spill := func(m measure) {
		s.spilled.add(m)
		ss.rest.Add(m.value)
	}
	switch {
	case s.values == 0:
		ss.each = append(ss.each, s)
	case s.values < fewValues:
	case s.values > fewValues:
		spill(m)
	case ss.histograms < maxHistograms:
		ss.histograms++
		s.all = s.distribution()
	default:
		for _, earlier := range s.kept {
			spill(earlier)
		}
		spill(m)
	}
}

func (ss *sketches) whole() *histogram.Distribution {
	whole := &histogram.Distribution{}
	whole.Merge(&ss.rest)
	for _, s := range ss.each {
		if s.spilled.count == 0 {
			s.addTo(whole)
		}
	}
	return whole
}

func (s *sketch) keep(m measure) {
	if len(s.kept) == plottedValues || len(s.kept) == fewValues && s.all == nil {
		half := len(s.kept) / 2
		for i := range half {
			s.kept[i] = s.kept[2*i]
		}
		s.kept = s.kept[:half]
		s.halvings++
	}
	s.kept = append(s.kept, m)
}

func (s *sketch) addTo(d *histogram.Distribution) {
	if s.all != nil {
		d.Merge(s.all)
		return
	}
	for _, m := range s.kept {
		d.AddTimes(m.value, 1<<s.halvings)
	}
}

func (s *sketch) distribution() *histogram.Distribution {
	if s.all != nil {
		return s.all
	}
	d := &histogram.Distribution{}
	s.addTo(d)
	return d
}

func (s *sketch) count() int {
	if s == nil {
		return 0
	}
	return s.values
}

func (s *sketch) longest() int64 {
	if s == nil {
		return 0
	}
	return s.slowest.value
}

// sumUp describes some sketches together, of which any may be nil. It returns nil if they have no values.
func sumUp(kind int, sketches ...*sketch) *Latency {
	l := &Latency{Kind: builtInLatencies[kind].kind, Label: builtInLatencies[kind].label}
	var whole spread
	var values histogram.Distribution
	for _, s := range sketches {
		if s.count() == 0 {
			continue
		}
		if whole.count == 0 || s.slowest.value > whole.most.value {
			l.MaxFirstFrame = s.slowestFrom
		}
		d, exact := s.distribution(), s.spilled
		if exact.count == 0 {
			exact = spread{d.Count, d.Min, s.slowest, d.Sum}
		}
		whole.merge(&exact)
		values.Merge(d)
	}
	if whole.count == 0 {
		return nil
	}
	l.Count, l.Min, l.Mean = whole.count, whole.least, int64(math.Round(whole.sum/float64(whole.count)))
	l.Max, l.MaxFrame = whole.most.value, whole.most.frame
	l.setPercentiles(&values)
	return l
}

func (l *Latency) setPercentiles(of *histogram.Distribution) {
	l.P50, l.P90, l.P99, l.P999 = of.Percentile(50), of.Percentile(90), of.Percentile(99), of.Percentile(99.9)
}
