package table_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/table"
)

func TestMapAgreesWithGos(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 3, 20, 1000} {
		var got table.Map[int, int]
		want := map[int]int{}
		for step := range 20_000 {
			key := random.IntN(keys)
			if got.Get(key) != want[key] || got.Len() != len(want) {
				t.Fatalf("step %d: key %d has %d among %d, want %d among %d", step, key, got.Get(key), got.Len(), want[key], len(want))
			}
			if random.IntN(2) == 0 {
				got.Delete(key)
				delete(want, key)
				continue
			}
			if replaced := got.Put(key, step); replaced != want[key] {
				t.Fatalf("step %d: replaced %d, want %d", step, replaced, want[key])
			}
			want[key] = step
		}
		if !maps.Equal(maps.Collect(got.All), want) {
			t.Errorf("with %d keys, the entries differ", keys)
		}
	}
}
