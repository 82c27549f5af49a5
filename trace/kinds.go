package trace

import (
	"math/bits"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Two events are of one kind only if they have the same shape. Those whose shape is too rare, or one too many, are of no kind.
const noKind, maxKinds = 0, 4096

// kind is one of them, as the writer knows it.
type kind struct {
	number int
	// steady is the offsets that have been the same in all its packets, and first those of the first.
	steady dec.Offsets
	first  []int32
}

// kinds numbers the shapes of a level as they come.
type kinds map[*dec.Shape]*kind

// of may be called on nil, which keeps none.
func (ks kinds) of(s *dec.Shape) *kind {
	if ks != nil && ks[s] == nil && s.ID != 0 && len(ks) < maxKinds-1 {
		ks[s] = &kind{number: len(ks) + 1, steady: dec.OffsetsOf(s)}
	}
	if ks[s] == nil {
		return &kind{number: noKind}
	}
	return ks[s]
}

// steady returns those offsets by the kinds' numbers.
func (ks kinds) steady() []dec.Offsets {
	steady := make([]dec.Offsets, len(ks)+1)
	for _, k := range ks {
		steady[k.number] = k.steady
	}
	return steady
}

func (k *kind) observe(offsets []int32) {
	if k.steady == 0 {
		return
	}
	if k.first == nil {
		k.first = slices.Clone(offsets)
	}
	for left := uint64(k.steady); left != 0; left &= left - 1 {
		if at := bits.TrailingZeros64(left); offsets[at] != k.first[at] {
			k.steady &^= 1 << at
		}
	}
}
