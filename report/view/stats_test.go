package view

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The capture's data has DSCP 26, and priority 3 is paused.
func TestTheFiguresTakeThePrioritiesThatAreGiven(t *testing.T) {
	for priority, ignored := range map[int]bool{3: true, 4: false} {
		s := serve(t, Options{Path: testenv.Captures(t, "fabric", "pfc-ignored.pcap.gz"), Priorities: map[int]int{26: priority}})
		if got := s.request("GET", "stats").Body.String(); !strings.Contains(got, "paused priority 3") || strings.Contains(got, "ignores pauses") != ignored {
			t.Errorf("priority %d gives %.300s", priority, got)
		}
	}
}
