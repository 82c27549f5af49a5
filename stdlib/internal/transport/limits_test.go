package transport

import (
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The history is trimmed only when its array is full, so each limit is the least that is kept.
func TestRequestsAreRememberedUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	for name, limit := range map[string]struct {
		least                 int
		heard, acked, crowded bool
	}{
		"unacknowledged":       {least: 8192, heard: true},
		"with no response":     {least: 512},
		"acknowledged":         {least: 16, heard: true, acked: true},
		"acknowledged, crowds": {least: 3, heard: true, acked: true, crowded: true},
	} {
		s, tracker := &flow{sender: sender{heard: limit.heard}}, &tracking{}
		if limit.crowded {
			tracker.all = make([]*flow, manyFlows+1)
		}
		fewest, most := 1<<30, 0
		for range 20 * limit.least {
			*tracker.newRecord(s) = record{psn: s.next, span: 1}
			if earlier := len(s.records) - 1; s.find(0) == nil {
				fewest, most = min(fewest, earlier), max(most, earlier)
			}
			s.next++
			if limit.acked {
				s.acked = s.next
			}
		}
		if fewest != limit.least || most > 3*limit.least {
			t.Errorf("%s: from %d to %d earlier requests are kept, want from %d", name, fewest, most, limit.least)
		}
	}
}
