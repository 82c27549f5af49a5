package runtime

import (
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/histogram"
)

// Metric is a figure that a script reports.
type Metric struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
}

// Histogram summarises the values that a script added.
type Histogram struct {
	Name    string   `json:"name"`
	Unit    string   `json:"unit,omitempty"`
	Count   int      `json:"count"`
	Min     int64    `json:"min"`
	Max     int64    `json:"max"`
	Mean    float64  `json:"mean"`
	P50     int64    `json:"p50"`
	P90     int64    `json:"p90"`
	P99     int64    `json:"p99"`
	Buckets []Bucket `json:"buckets"`
	Sum     float64  `json:"sum"`
	// Values and their Counts are what histograms are added up from. Each value stands for those up to 1% below it.
	// [Totals] have none.
	Values []int64 `json:"values,omitempty"`
	Counts []int   `json:"counts,omitempty"`
}

// Bucket counts the values from Low to High inclusive. Each spans a power of two.
type Bucket struct {
	Low   int64 `json:"low"`
	High  int64 `json:"high"`
	Count int   `json:"count"`
}

func newHistogram(d *histogram.Distribution) Histogram {
	h := Histogram{
		Name: d.Name, Unit: d.Unit, Count: d.Count, Min: d.Min, Max: d.Max, Mean: d.Mean(), Sum: d.Sum,
		P50: d.Percentile(50), P90: d.Percentile(90), P99: d.Percentile(99), Buckets: []Bucket{},
	}
	for _, bucket := range d.Buckets() {
		h.Buckets = append(h.Buckets, Bucket(bucket))
	}
	for value, count := range d.Values() {
		h.Values, h.Counts = append(h.Values, value), append(h.Counts, count)
	}
	return h
}

// distribution undoes newHistogram. It returns false if the values are not all there, as in the result of an earlier release.
func (h Histogram) distribution() (*histogram.Distribution, bool) {
	d := new(histogram.Distribution)
	for i, count := range h.Counts {
		if count < 1 || i >= len(h.Values) {
			return nil, false
		}
		d.AddTimes(h.Values[i], count)
	}
	d.Min, d.Max, d.Sum = h.Min, h.Max, h.Sum
	return d, d.Count == h.Count
}

// Cost is what one part of a run took: a line of a profile.
type Cost struct {
	// Kind is "rule", "handler", "tracker" or "engine".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file and line that declare a rule or a handler.
	Source string `json:"source,omitempty"`
	Calls  int    `json:"calls"`
	// Time is in nanoseconds on the clock, without that of the parts it called.
	Time int64 `json:"time_ns"`
}

// SumCosts adds up the lines of several profiles, and lists the dearest first.
func SumCosts(costs []Cost) []Cost {
	parts := convertAll(costs, func(c Cost) event.Cost { return event.Cost(c) })
	return newCosts(event.SumCosts(parts))
}

func newCosts(costs []event.Cost) []Cost {
	return convertAll(costs, func(c event.Cost) Cost { return Cost(c) })
}
