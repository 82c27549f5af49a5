package cm

import (
	"testing"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// stillHost is a run in which no time passes, and no packet ends.
type stillHost struct{ *event.Clock }

func (stillHost) Later(func()) {}
func (stillHost) Note(string)  {}

func TestOldCMEndsAreForgottenAndTheirWaitsReported(t *testing.T) {
	const requests = 3 * table.DefaultSize
	var x exchanges
	abandoned := 0
	x.start(stillHost{&event.Clock{}}, func(*end) { abandoned++ })
	along := route.Path{Src: route.LID(1), Dst: route.LID(2)}
	for n := range uint32(requests) {
		x.take(&message{moment: moment{frame: int(n) + 1}, path: along, attribute: attrREQ, local: n, tid: uint64(n), qp: n + 2, sound: true})
	}
	x.waiting.Flush()
	kept := x.ends.Len()
	if kept != table.DefaultSize || kept+abandoned != requests {
		t.Errorf("of %d requests, %d are kept and %d given up", requests, kept, abandoned)
	}
	for id, want := range map[uint32]bool{0: false, requests - table.DefaultSize + 1: true} {
		facts := x.take(&message{path: along.Reversed(), attribute: attrREP, local: id, remote: id, tid: uint64(id), sound: true})
		if got := facts.previous != nil; got != want {
			t.Errorf("the REP for request %d finds it: %t, want %t", id, got, want)
		}
	}
}
