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

	negative, positive pages
}

// pages has the cells by the magnitude's length and leading bits. A page is nil until it holds a value.
type pages []*[pageSize]cell

const pageSize = 32

type cell struct {
	count    int
	greatest int64
}

func magnitude(value int64) uint64 { return uint64(max(value, -value, 0)) }

// Add counts a value.
func (d *Distribution) Add(value int64) { d.AddTimes(value, 1) }

// AddTimes counts a value so many times, which must be at least once.
func (d *Distribution) AddTimes(value int64, times int) {
	half, size := &d.positive, uint64(value)
	if value < 0 {
		value = max(value, -math.MaxInt64)
		half, size = &d.negative, uint64(-value)
	}
	if d.Count == 0 {
		d.Min, d.Max = value, value
	}
	d.Count += times
	d.Min, d.Max, d.Sum = min(d.Min, value), max(d.Max, value), d.Sum+float64(value)*float64(times)
	dropped := uint(bits.Len64(size>>precision)) & 63
	at := dropped<<(precision-1) + uint(size>>dropped)
	if at/pageSize >= uint(len(*half)) || (*half)[at/pageSize] == nil {
		half.open(int(at / pageSize))
	}
	(*half)[at/pageSize][at%pageSize].add(cell{times, value})
}

func (p *pages) open(page int) {
	if page >= len(*p) {
		*p = append(*p, make(pages, page+1-len(*p))...)
	}
	if (*p)[page] == nil {
		(*p)[page] = new([pageSize]cell)
	}
}

func (c *cell) add(other cell) {
	if c.count == 0 {
		c.greatest = other.greatest
	}
	c.count, c.greatest = c.count+other.count, max(c.greatest, other.greatest)
}

// Merge counts the values of another.
func (d *Distribution) Merge(other *Distribution) {
	if other.Count == 0 {
		return
	}
	if d.Count == 0 {
		d.Min, d.Max = other.Min, other.Max
	}
	d.Count, d.Sum, d.Min, d.Max = d.Count+other.Count, d.Sum+other.Sum, min(d.Min, other.Min), max(d.Max, other.Max)
	d.negative.merge(other.negative)
	d.positive.merge(other.positive)
}

func (p *pages) merge(other pages) {
	for number, page := range other {
		if page == nil {
			continue
		}
		p.open(number)
		for i, c := range page {
			if c.count > 0 {
				(*p)[number][i].add(c)
			}
		}
	}
}

// cells yields those that hold values, the lowest first.
func (d *Distribution) cells() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for _, page := range slices.Backward(d.negative) {
			for i := pageSize - 1; page != nil && i >= 0; i-- {
				if page[i].count > 0 && !yield(page[i]) {
					return
				}
			}
		}
		for _, page := range d.positive {
			for i := 0; page != nil && i < pageSize; i++ {
				if page[i].count > 0 && !yield(page[i]) {
					return
				}
			}
		}
	}
}

// Values yields what the distribution keeps, the lowest first: the greatest of some values that lie within 1%, and their count.
// Adding those to another gives it the same percentiles.
func (d *Distribution) Values() iter.Seq2[int64, int] {
	return func(yield func(int64, int) bool) {
		for c := range d.cells() {
			if !yield(c.greatest, c.count) {
				return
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
