package judge

import (
	"maps"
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

	cells map[int64]*cell // by the value with its trailing bits cleared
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
		d.Min, d.Max, d.cells = value, value, map[int64]*cell{}
	}
	d.Min, d.Max, d.Sum = min(d.Min, value), max(d.Max, value), d.Sum+float64(value)
	unit := int64(1) << max(0, bits.Len64(magnitude(value))-precision)
	c := d.cells[value/unit*unit]
	if c == nil {
		c = &cell{greatest: value}
		d.cells[value/unit*unit] = c
	}
	c.count++
	c.greatest = max(c.greatest, value)
}

// Mean returns the average, or 0 with no values.
func (d *Distribution) Mean() float64 { return d.Sum / float64(max(d.Count, 1)) }

// Percentile returns a value that was added, and that the given share of all values do not exceed.
func (d *Distribution) Percentile(percent float64) int64 {
	if percent <= 0 {
		return d.Min
	}
	rank := int(math.Ceil(percent * float64(d.Count) / 100))
	for _, key := range slices.Sorted(maps.Keys(d.cells)) {
		if rank -= d.cells[key].count; rank <= 0 {
			return d.cells[key].greatest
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
	for _, key := range slices.Sorted(maps.Keys(d.cells)) {
		if n := len(h.Buckets); n == 0 || key > h.Buckets[n-1].High {
			h.Buckets = append(h.Buckets, bucketOf(key))
		}
		h.Buckets[len(h.Buckets)-1].Count += d.cells[key].count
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
