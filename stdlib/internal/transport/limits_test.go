package transport

import (
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The history is trimmed only when its array is full, so each limit is the least that is kept.
func TestRequestsAreRememberedUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	for name, limit := range map[string]struct {
		least                       int
		sawResponse, acked, crowded bool
	}{
		"unacknowledged":       {least: 8192, sawResponse: true},
		"with no response":     {least: 512},
		"acknowledged":         {least: 16, sawResponse: true, acked: true},
		"acknowledged, crowds": {least: 3, sawResponse: true, acked: true, crowded: true},
	} {
		s, tracker := &flow{sender: sender{sawResponse: limit.sawResponse}}, &tracking{}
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

func TestRequestsAreBoundedInTotal(t *testing.T) {
	const flows, each = 256, maxRecords // four times the total
	tracker := &tracking{}
	for range flows {
		tracker.all = append(tracker.all, &flow{sender: sender{sawResponse: true}})
	}
	for range each {
		for _, f := range tracker.all {
			*tracker.newRecord(f) = record{psn: f.next, span: 1}
			f.next++
		}
	}
	room, kept := 0, 0
	for _, f := range tracker.all {
		room, kept = room+cap(f.records), kept+len(f.records)
	}
	if room > maxAllRecords*3/2 || kept < maxAllRecords/2 || kept+tracker.dropped.requests != flows*each {
		t.Errorf("there is room for %d; %d are kept, and %d counted as dropped", room, kept, tracker.dropped.requests)
	}
}

func TestFillingGapsDoesNotKeepAcknowledgedRequests(t *testing.T) {
	const window = 1000
	f, tracker := &flow{sender: sender{sawResponse: true}}, &tracking{}
	for range 100 {
		*tracker.newRecord(f) = record{psn: f.next, span: window, flags: hole}
		f.next += window
		for at := f.acked; at < f.next; at++ {
			tracker.reserveForFill(f)
			f.fill(f.indexOf(at), at, 1)
		}
		f.acked = f.next
	}
	if len(f.records) > 5*window {
		t.Errorf("%d requests are kept", len(f.records))
	}
}
