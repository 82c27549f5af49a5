package cm

import (
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

func TestOldCMEndsAreForgottenAndTheirWaitsReported(t *testing.T) {
	const requests = 3 * table.DefaultSize
	var x exchanges
	along := route.Path{Src: route.LID(1), Dst: route.LID(2)}
	for n := range uint32(requests) {
		x.take(&message{moment: moment{frame: int(n) + 1}, path: along, attribute: attrREQ, local: n, tid: uint64(n), qp: n + 2, sound: true})
	}
	kept := x.ends.Len()
	if kept > 2*table.DefaultSize || kept+len(x.abandoned) != requests {
		t.Errorf("of %d requests, %d are kept and %d given up", requests, kept, len(x.abandoned))
	}
	for id, want := range map[uint32]bool{0: false, requests - table.DefaultSize: true} {
		facts := x.take(&message{path: along.Reversed(), attribute: attrREP, local: id, remote: id, tid: uint64(id), sound: true})
		if got := facts.previous != nil; got != want {
			t.Errorf("the REP for request %d finds it: %t, want %t", id, got, want)
		}
	}
}
