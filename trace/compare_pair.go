package trace

import (
	"cmp"
	"slices"
)

// sum is a hash of the whole conversation, whichever of its ends spoke first.
func (d *dialogue) sum() uint64 { return mix(d.endSum(0)) + mix(d.endSum(1)) + uint64(d.key.rule()) }

func (d *dialogue) endSum(end int) (sum uint64) {
	for _, l := range d.lanes[2*end : 2*end+2] {
		sum = mix(sum)
		if l != nil {
			sum += l.sum
		}
	}
	return sum
}

// pairDialogues finds each conversation's partner. Equal ones come first: those that begin at the same event,
// then those of the same rank, then the rest in order. What is left is paired by similarity.
func pairDialogues(older, newer []*dialogue) {
	pair := func(a, b *dialogue) {
		if a.partner == nil && b.partner == nil && a.sum() == b.sum() {
			a.partner, b.partner = b, a
		}
	}
	for i, j := 0, 0; i < len(older) && j < len(newer); {
		if older[i].first == newer[j].first {
			pair(older[i], newer[j])
		}
		if older[i].first < newer[j].first {
			i++
		} else {
			j++
		}
	}
	for i := range min(len(older), len(newer)) {
		pair(older[i], newer[i])
	}
	waiting := map[uint64][]*dialogue{}
	for _, d := range unpaired(newer) {
		waiting[d.sum()] = append(waiting[d.sum()], d)
	}
	for _, d := range unpaired(older) {
		if equal := waiting[d.sum()]; len(equal) > 0 {
			pair(d, equal[0])
			waiting[d.sum()] = equal[1:]
		}
	}
	pairSimilar(unpaired(older), unpaired(newer))
}

func unpaired(all []*dialogue) (left []*dialogue) {
	for _, d := range all {
		if d.partner == nil {
			left = append(left, d)
		}
	}
	return left
}

// pairSimilar weighs each conversation against those that begin at about the same place, and takes the best pairs first.
func pairSimilar(older, newer []*dialogue) {
	type candidate struct {
		older, newer int32
		score        float32
	}
	const budget = 1 << 20
	reach := max(budget/(2*len(older)+1), 1)
	var candidates []candidate
	for i, a := range older {
		middle := i * len(newer) / len(older)
		for j := max(middle-reach, 0); j < min(middle+reach+1, len(newer)); j++ {
			if a.key.rule() == newer[j].key.rule() {
				candidates = append(candidates, candidate{int32(i), int32(j), similarity(a, newer[j])})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.older, b.older), cmp.Compare(a.newer, b.newer))
	})
	for _, c := range candidates {
		if a, b := older[c.older], newer[c.newer]; a.partner == nil && b.partner == nil {
			a.partner, b.partner = b, a
		}
	}
}

func similarity(a, b *dialogue) float32 {
	score := 4*ratio(a.count, b.count) + max(laneScore(a, b, 0), laneScore(a, b, 2))
	for i := range a.sketch {
		if a.sketch[i] == b.sketch[i] {
			score += 0.5
		}
	}
	distance := max(a.first-b.first, b.first-a.first)
	return score + 0.25/float32(1+distance)
}

func ratio(a, b int32) float32 { return float32(min(a, b)) / float32(max(a, b)) }

// laneScore says how well two conversations fit if lane i of one goes with lane i^swap of the other.
func laneScore(a, b *dialogue, swap int) (score float32) {
	for i, l := range a.lanes {
		other := b.lanes[i^swap]
		if l == nil || other == nil {
			continue
		}
		score += ratio(l.count, other.count)
		if l.opening == other.opening {
			score++
		}
		if l.sum == other.sum {
			score += 2
		}
	}
	return score
}
