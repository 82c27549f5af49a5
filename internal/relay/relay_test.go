package relay

import (
	"slices"
	"testing"
)

func TestBatchesAreWorkedInOrder(t *testing.T) {
	var got, want []int
	r := New(func(batch *[]int) { got, *batch = append(got, *batch...), (*batch)[:0] })
	for n := range 10_000 {
		want, *r.Open = append(want, n), append(*r.Open, n)
		if n%7 == 0 {
			r.Pass()
		}
		if n%1111 != 0 {
			continue
		}
		r.Drain()
		if !slices.Equal(got, want) {
			t.Fatalf("after %d numbers, %d were worked through, or not in their order", len(want), len(got))
		}
	}
}
