package ftdi

import (
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

func TestChangesWaitUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 65_536
	for extra := range 2 {
		var in inputs
		for i := range most + extra {
			in.record(Change{Time: int64(i + 1)})
		}
		if last := in.changes[len(in.changes)-1]; len(in.changes) != most || in.lost != extra || last.Time != int64(most+extra) {
			t.Errorf("of %d changes, %d wait and %d are lost; the last is %+v", most+extra, len(in.changes), in.lost, last)
		}
	}
}

func TestMatchesWaitUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 256
	for extra := range 2 {
		o := output{shape: PulseHigh}
		for range most + extra {
			o.match()
		}
		if o.waiting != most || o.merged != extra {
			t.Errorf("of %d matches, %d wait and %d are merged", most+extra, o.waiting, o.merged)
		}
	}
}
