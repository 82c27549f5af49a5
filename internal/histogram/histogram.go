// Package histogram gathers values in bounded memory.
package histogram

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// precision is how many leading bits of a value a distribution keeps: percentiles are within 1%.
const precision = 8

// Distribution gathers values in bounded memory.
type Distribution struct {
	Name, Unit string
	Count      int
	Min, Max   int64
	Sum        float64

	negative, positive window
}

// window has the cells from the least magnitude that it holds to the greatest, by their length and leading bits.
type window struct {
	first int
	cells []cell
}

func (w *window) at(index int) *cell {
	if uint(index-w.first) >= uint(len(w.cells)) {
		w.reach(index)
	}
	return &w.cells[index-w.first]
}

func (w *window) reach(index int) {
	const step = 32
	if w.cells == nil {
		w.first = index / step * step
	}
	first := min(w.first, index/step*step)
	cells := make([]cell, max(w.first+len(w.cells), (index/step+1)*step)-first)
	copy(cells[w.first-first:], w.cells)
	w.first, w.cells = first, cells
}

type cell struct {
	count    int
	greatest int64
}

func magnitude(value int64) uint64 { return uint64(max(value, -value, 0)) }

// Add counts a value.
func (d *Distribution) Add(value int64) { d.AddTimes(value, 1) }

// AddTimes counts a value so many times, which must be at least once.
func (d *Distribution) AddTimes(value int64, times int) {
	value = max(value, -math.MaxInt64)
	if d.Count == 0 {
		d.Min, d.Max = value, value
	}
	d.Count += times
	d.Min, d.Max, d.Sum = min(d.Min, value), max(d.Max, value), d.Sum+float64(value)*float64(times)
	half, size := &d.positive, magnitude(value)
	if value < 0 {
		half = &d.negative
	}
	dropped := max(0, bits.Len64(size)-precision)
	c := half.at(dropped<<(precision-1) + int(size>>dropped))
	if c.count == 0 || value > c.greatest {
		c.greatest = value
	}
	c.count += times
}

// Merge counts the values of another.
func (d *Distribution) Merge(other *Distribution) {
	sum := d.Sum + other.Sum
	for c := range other.cells() {
		d.AddTimes(c.greatest, c.count)
		d.Min = min(d.Min, other.Min)
	}
	d.Sum = sum
}

// cells yields those that hold values, the lowest first.
func (d *Distribution) cells() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for _, half := range []iter.Seq2[int, cell]{slices.Backward(d.negative.cells), slices.All(d.positive.cells)} {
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
		rank -= c.count
		if rank <= 0 {
			return c.greatest
		}
	}
	return d.Max
}

// Bucket counts the values from Low to High inclusive. Each spans a power of two.
type Bucket struct {
	Low, High int64
	Count     int
}

// Buckets returns those that hold values, the lowest first.
func (d *Distribution) Buckets() (buckets []Bucket) {
	for c := range d.cells() {
		if len(buckets) == 0 || c.greatest > buckets[len(buckets)-1].High {
			buckets = append(buckets, bucketOf(c.greatest))
		}
		buckets[len(buckets)-1].Count += c.count
	}
	return buckets
}

func bucketOf(value int64) Bucket {
	width := bits.Len64(magnitude(value))
	low, high := int64(uint64(1)<<width>>1), int64(uint64(1)<<width-1)
	if value < 0 {
		low, high = -high, -low
	}
	return Bucket{Low: low, High: high}
}
