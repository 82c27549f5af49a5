package table_test

import (
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/table"
)

func TestTheLatestAreKeptAndTheRestHandedBack(t *testing.T) {
	const size = 4
	recent, forgotten := table.Recent[int, bool]{Size: size}, 0
	for n := range 10 * size {
		forgotten += len(recent.Put(n, true))
		if !recent.Get(max(0, n-size+1)) || recent.Len() > 2*size || recent.Len()+forgotten != n+1 {
			t.Fatalf("of %d entries, %d are kept and %d forgotten", n+1, recent.Len(), forgotten)
		}
	}
	for key := range recent.All {
		recent.Delete(key)
	}
	if recent.Len() != 0 {
		t.Errorf("%d entries outlast their deletion", recent.Len())
	}
}
