package relay

import (
	"slices"
	"testing"
)

func TestItemsAreWorkedThroughInOrder(t *testing.T) {
	var got, want []int
	q := NewQueue(func(batch []int) { got = append(got, batch...) })
	for n := range 100_000 {
		*q.Add() += n // to an empty item
		want = append(want, n)
		if n%33_333 > 1 {
			continue
		}
		q.Drain()
		if !slices.Equal(got, want) {
			t.Fatalf("of %d items, %d were worked through, or not in their order", len(want), len(got))
		}
	}
}
