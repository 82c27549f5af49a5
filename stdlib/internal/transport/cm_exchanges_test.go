package transport

import "testing"

func TestOldCMEndsAreForgottenAndTheirWaitsReported(t *testing.T) {
	const requests = 3 * rememberedEnds
	var x exchanges
	along := path{src: lidHost(1), dst: lidHost(2)}
	for n := range uint32(requests) {
		x.take(&cmMessage{moment: moment{frame: int(n) + 1}, path: along, attribute: attrREQ, local: n, tid: uint64(n), qp: n + 2, sound: true})
	}
	kept := len(x.ends.newer) + len(x.ends.older)
	if kept > 2*rememberedEnds || kept+len(x.abandoned) != requests {
		t.Errorf("of %d requests, %d are kept and %d given up", requests, kept, len(x.abandoned))
	}
	for id, want := range map[uint32]bool{0: false, requests - rememberedEnds: true} {
		facts := x.take(&cmMessage{path: along.reversed(), attribute: attrREP, local: id, remote: id, tid: uint64(id), sound: true})
		if got := facts.previous != nil; got != want {
			t.Errorf("the REP for request %d finds it: %t, want %t", id, got, want)
		}
	}
}
