package stats

import (
	"cmp"
	"slices"
)

const (
	// How many intervals there are at most, if their width is chosen for a table or a plot, or is given.
	tableIntervals, plotIntervals, givenIntervals = 20, 2500, 100_000
	// farthest keeps sums and differences of times from overflowing. It is 73 years.
	farthest = 1 << 61
	// A trace whose span is this many times that of nearly all its events has wild timestamps.
	wildness = 1000
)

// summand is what a timeline keeps for an interval.
type summand[T any] interface {
	*T
	merge(*T)
	weight() int
}

type bucket[T any] struct {
	index int64 // its time, in widths
	value T
}

// timeline sums things up by interval. It keeps only intervals that hold something, so a wild
// timestamp costs one, and it widens them tenfold when they become too many.
type timeline[T any, P summand[T]] struct {
	width   int64
	given   bool
	wanted  int // how many intervals to end with
	room    int
	buckets []bucket[T] // in order of time, once they are tidied

	latest   P
	from, to int64 // the times of latest
}

// newTimeline returns one with a given width, or for 0 with about as many intervals as are wanted.
func newTimeline[T any, P summand[T]](wanted int, width int64) *timeline[T, P] {
	if width > 0 {
		return &timeline[T, P]{width: min(width, farthest), given: true, wanted: givenIntervals, room: givenIntervals}
	}
	return &timeline[T, P]{width: 1, wanted: wanted, room: 10 * wanted}
}

func (t *timeline[T, P]) at(time int64) P {
	if time < t.from || time >= t.to {
		t.open(time)
	}
	return t.latest
}

func (t *timeline[T, P]) open(time int64) {
	if len(t.buckets) >= t.room+t.room/2 {
		t.fit()
	}
	index := floorDiv(min(max(time, -farthest), farthest), t.width)
	if len(t.buckets) == cap(t.buckets) { // in few steps, since the first intervals come with every event
		t.buckets = slices.Grow(t.buckets, min(3*len(t.buckets), t.room+t.room/2-len(t.buckets)))
	}
	t.buckets = append(t.buckets, bucket[T]{index: index})
	t.latest, t.from, t.to = &t.buckets[len(t.buckets)-1].value, index*t.width, (index+1)*t.width
}

func (t *timeline[T, P]) fit() {
	slices.SortFunc(t.buckets, func(a, b bucket[T]) int { return cmp.Compare(a.index, b.index) })
	t.widen(1)
	for len(t.buckets) > t.room {
		t.widen(10)
	}
}

// widen multiplies the width of buckets that are in order, and joins those that fall together.
func (t *timeline[T, P]) widen(factor int64) {
	kept := t.buckets[:0]
	for i := range t.buckets {
		b := &t.buckets[i]
		b.index = floorDiv(b.index, factor)
		if len(kept) > 0 && kept[len(kept)-1].index == b.index {
			P(&kept[len(kept)-1].value).merge(&b.value)
		} else {
			kept = append(kept, *b)
		}
	}
	t.buckets, t.width, t.from, t.to = kept, t.width*factor, 0, 0
}

// finish puts the buckets in order, and gives them a width of 1, 2 or 5 times a power of ten.
func (t *timeline[T, P]) finish() {
	t.fit()
	if t.given || len(t.buckets) == 0 {
		return
	}
	span := t.span()
	for power := int64(1); ; power *= 10 {
		for _, factor := range []int64{power, 2 * power, 5 * power} {
			if span/factor < int64(t.wanted) {
				t.widen(factor)
				return
			}
		}
	}
}

// span is the widths from the first bucket to the last, without any that are wild.
func (t *timeline[T, P]) span() int64 {
	total := 0
	for i := range t.buckets {
		total += P(&t.buckets[i].value).weight()
	}
	trim := func(at, step int) int64 {
		for spare := min(max(total/1000, min(1, total/10)), t.wanted); ; at += step {
			spare -= P(&t.buckets[at].value).weight()
			if spare < 0 {
				return t.buckets[at].index
			}
		}
	}
	last := len(t.buckets) - 1
	whole, core := t.buckets[last].index-t.buckets[0].index, trim(last, -1)-trim(0, 1)
	if core > 0 && whole/wildness > core {
		return core
	}
	return whole
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// extent is the earliest and the latest of some times.
type extent struct {
	earliest, latest int64
	begun            bool
}

func (e *extent) add(time int64) {
	if !e.begun {
		*e = extent{time, time, true}
	}
	e.earliest, e.latest = min(e.earliest, time), max(e.latest, time)
}

func (e *extent) duration() int64 { return min(e.latest, farthest*2-1) - max(e.earliest, -farthest*2) }
