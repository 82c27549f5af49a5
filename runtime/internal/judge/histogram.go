package judge

import "github.com/ibscript/ibscript/internal/histogram"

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
}

// Bucket counts the values from Low to High inclusive. Each spans a power of two.
type Bucket struct {
	Low   int64 `json:"low"`
	High  int64 `json:"high"`
	Count int   `json:"count"`
}

func newHistogram(d *histogram.Distribution) Histogram {
	h := Histogram{
		Name: d.Name, Unit: d.Unit, Count: d.Count, Min: d.Min, Max: d.Max, Mean: d.Mean(),
		P50: d.Percentile(50), P90: d.Percentile(90), P99: d.Percentile(99), Buckets: []Bucket{},
	}
	for _, bucket := range d.Buckets() {
		h.Buckets = append(h.Buckets, Bucket(bucket))
	}
	return h
}
