package judge

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// precision is how many leading bits of a value a distribution keeps: percentiles are within 1%.
const precision = 8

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

// Distribution gathers values in bounded memory.
type Distribution struct {
	Name, Unit string
	Count      int
	Min, Max   int64
	Sum        float64

	negative, positive []cell // by the magnitude's length and leading bits
}

type cell struct {
	count    int
	greatest int64
}

func magnitude(value int64) uint64 { return uint64(max(value, -value, 0)) }

// Add counts a value.
func (d *Distribution) Add(value int64) {
	value = max(value, -math.MaxInt64)
	if d.Count++; d.Count == 1 {
		d.Min, d.Max = value, value
	}
	d.Min, d.Max, d.Sum = min(d.Min, value), max(d.Max, value), d.Sum+float64(value)
	cells, size := &d.positive, magnitude(value)
	if value < 0 {
		cells = &d.negative
	}
	dropped := max(0, bits.Len64(size)-precision)
	at := dropped<<(precision-1) + int(size>>dropped)
	if at >= len(*cells) {
		*cells = append(*cells, make([]cell, at+1-len(*cells))...)
	}
	c := &(*cells)[at]
	if c.count++; c.count == 1 || value > c.greatest {
		c.greatest = value
	}
}

// cells yields those that hold values, the lowest first.
func (d *Distribution) cells() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for _, half := range []iter.Seq2[int, cell]{slices.Backward(d.negative), slices.All(d.positive)} {
			for _, c := range half {
				if c.count > 0 && !yield(c) {
					return
				}
			}
		}
	}
}

// Mean returns the average, or 0 with no values.
func (d *Distribution) Mean() float64 { return d.Sum / float64(max(d.Count, 1)) }

// Percentile returns a value that was added, and that the given share of all values do not exceed.
func (d *Distribution) Percentile(percent float64) int64 {
	if percent <= 0 {
		return d.Min
	}
	rank := int(math.Ceil(percent * float64(d.Count) / 100))
	for c := range d.cells() {
		if rank -= c.count; rank <= 0 {
			return c.greatest
		}
	}
	return d.Max
}

// Histogram summarises the values so far.
func (d *Distribution) Histogram() Histogram {
	h := Histogram{
		Name: d.Name, Unit: d.Unit, Count: d.Count, Min: d.Min, Max: d.Max, Mean: d.Mean(),
		P50: d.Percentile(50), P90: d.Percentile(90), P99: d.Percentile(99), Buckets: []Bucket{},
	}
	for c := range d.cells() {
		if n := len(h.Buckets); n == 0 || c.greatest > h.Buckets[n-1].High {
			h.Buckets = append(h.Buckets, bucketOf(c.greatest))
		}
		h.Buckets[len(h.Buckets)-1].Count += c.count
	}
	return h
}

func bucketOf(value int64) Bucket {
	width := bits.Len64(magnitude(value))
	low, high := int64(uint64(1)<<width>>1), int64(uint64(1)<<width-1)
	if value < 0 {
		low, high = -high, -low
	}
	return Bucket{Low: low, High: high}
}
