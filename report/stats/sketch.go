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
	spread
	slowestFrom int                     // the first frame of the slowest
	kept        []measure               // one of every 1<<halvings
	all         *histogram.Distribution // nil while kept has all, and if there was no room
	halvings    uint8
}

// add counts the histograms that it makes.
func (s *sketch) add(m measure, from int, histograms *int) {
	if s.spread.count&(1<<s.halvings-1) == 0 {
		s.keep(m, histograms)
	}
	if s.all != nil {
		s.all.Add(m.value)
	}
	if m.value > s.most.value || s.spread.count == 0 {
		s.slowestFrom = from
	}
	s.spread.add(m)
}

func (s *sketch) keep(m measure, histograms *int) {
	if s.spread.count == fewValues && *histograms < maxHistograms {
		*histograms++
		s.all = &histogram.Distribution{}
		for _, earlier := range s.kept {
			s.all.Add(earlier.value)
		}
	}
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

func (s *sketch) count() int {
	if s == nil {
		return 0
	}
	return s.spread.count
}

func (s *sketch) longest() int64 {
	if s == nil {
		return 0
	}
	return s.most.value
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
		if whole.count == 0 || s.most.value > whole.most.value {
			l.MaxFirstFrame = s.slowestFrom
		}
		whole.merge(&s.spread)
		if s.all != nil {
			values.Merge(s.all)
			continue
		}
		for _, m := range s.kept {
			values.AddTimes(m.value, 1<<s.halvings)
		}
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
