package table_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/table"
)

func TestTheLatestAreKeptAndTheRestHandedBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 3, 20, 300} {
		got := table.Recent[int, int]{Size: keys/3 + 1}
		want, order := map[int]int{}, []int{}
		for step := 1; step < 10_000; step++ {
			key := random.IntN(keys)
			if got.Get(key) != want[key] || got.Len() != len(want) {
				t.Fatalf("step %d: key %d has %d among %d, want %d among %d", step, key, got.Get(key), got.Len(), want[key], len(want))
			}
			order = slices.DeleteFunc(order, func(other int) bool { return other == key })
			if random.IntN(3) == 0 {
				got.Delete(key)
				delete(want, key)
				continue
			}
			want[key], order = step, append(order, key)
			oldest := 0
			if len(order) > got.Size {
				oldest = want[order[0]]
				delete(want, order[0])
				order = order[1:]
			}
			if forgotten := got.Put(key, step); forgotten != oldest {
				t.Fatalf("step %d: forgot %d, want %d", step, forgotten, oldest)
			}
		}
		if !maps.Equal(maps.Collect(got.All), want) {
			t.Errorf("with %d keys, the entries differ", keys)
		}
	}
}
