package covergroup

import (
	"cmp"
	"slices"
	"sort"
)

// maxOverlap bounds the bins of a point that hold one value.
const maxOverlap = 64

// span is the keys from low to high inclusive, and perhaps the bin that holds them.
type span struct {
	low, high uint64
	bin       int
}

func byLow(a, b span) int { return cmp.Compare(a.low, b.low) }

// union sorts spans in place, and joins those that touch.
func union(spans []span) []span {
	slices.SortFunc(spans, byLow)
	joined := spans[:0]
	for _, s := range spans {
		last := len(joined) - 1
		if last >= 0 && (s.low <= joined[last].high || s.low-1 == joined[last].high) {
			joined[last].high = max(joined[last].high, s.high)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// holder returns the one of some sorted, disjoint spans that holds a key, or nil.
func holder(spans []span, key uint64) *span {
	at := sort.Search(len(spans), func(i int) bool { return spans[i].high >= key })
	if at == len(spans) || spans[at].low > key {
		return nil
	}
	return &spans[at]
}

// within reports whether a union holds all of some spans.
func within(spans, whole []span) bool {
	return !slices.ContainsFunc(spans, func(s span) bool {
		outer := holder(whole, s.low)
		return outer == nil || outer.high < s.high
	})
}

// spanIndex finds the bins of a value. Bins may overlap, so their spans are dealt into layers in which none do.
// Most points have one layer.
type spanIndex [][]span

// newSpanIndex returns false if that takes more than maxOverlap layers.
func newSpanIndex(spans []span) (spanIndex, bool) {
	slices.SortFunc(spans, byLow)
	var index spanIndex
	for _, s := range spans {
		free := slices.IndexFunc(index, func(layer []span) bool { return layer[len(layer)-1].high < s.low })
		switch {
		case free >= 0:
			index[free] = append(index[free], s)
		case len(index) == maxOverlap:
			return nil, false
		default:
			index = append(index, []span{s})
		}
	}
	return index, true
}

// find appends the bins that hold a key.
func (index spanIndex) find(bins []int, key uint64) []int {
	for _, layer := range index {
		s := holder(layer, key)
		if s != nil {
			bins = append(bins, s.bin)
		}
	}
	return bins
}
