package lsp

import (
	"os"
	"testing"
	"time"
)

func TestTheStopwatchCountsOnlyWork(t *testing.T) {
	const limit = time.Hour
	for _, c := range []struct {
		elapsed, worked time.Duration
		want            bool
	}{
		{2 * limit, 0, false},
		{2 * limit, 2 * limit, true},
		{0, 2 * limit, false}, // on several cores
		{(mostSlowdown + 1) * limit, 0, true},
	} {
		clock := startStopwatch(os.Getpid())
		clock.started, clock.used = clock.started.Add(-c.elapsed), clock.used-c.worked
		if clock.exceeds(limit) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}
