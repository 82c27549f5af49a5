package host

import (
	"time"

	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

const (
	checkpointInterval = time.Second
	// A state that takes long to gather is gathered less often, so that it gets one part in this many of the time.
	checkpointShare = 50
)

// checkpointer hands out a run's state from time to time.
type checkpointer struct {
	run      *Run
	watchers []*match.Watcher
	trackers func() map[string][]byte
	keep     func(record.State)
	last     record.State
	changes  int
	next     time.Time
}

// startCheckpoints gives keep the first state, and returns what takes the last. The trace had reached a time before.
func (r *Run) startCheckpoints(keep func(record.State), reached int64, trackers func() map[string][]byte) (take func(), err error) {
	c := &checkpointer{run: r, watchers: r.allWatchers(), trackers: trackers, keep: keep, last: record.State{Time: reached}}
	if c.last.Setup, err = r.fingerprint(); err != nil {
		return nil, err
	}
	c.take()
	r.record.chores, r.record.recorder.AfterSave = append(r.record.chores, c.poll), c.take
	return c.take, nil
}

func (c *checkpointer) countChanges() (count int) {
	for _, w := range c.watchers {
		count += w.Changes()
	}
	for _, plain := range c.run.record.conditions {
		count += plain.Matches + plain.Unknown
	}
	return count
}

func (c *checkpointer) poll() {
	unsaved := c.run.record.recorder.Unsaved()
	if unsaved != c.last.Unsaved || unsaved == "" && !time.Now().Before(c.next) && c.countChanges() != c.changes {
		c.take()
	}
}

// take leaves the patterns as they last were while a recording is unsaved: its trigger has used up their counts.
func (c *checkpointer) take() {
	recorder := c.run.record.recorder
	if c.last.Tally, c.last.Unsaved = recorder.Tally, recorder.Unsaved(); c.last.Unsaved == "" {
		c.gather()
	}
	c.keep(c.last)
}

func (c *checkpointer) gather() {
	r, s, began := c.run, &c.last, time.Now()
	if origin, begun := r.pump.Origin(); begun {
		s.Time = origin + r.bus.Now()
	}
	earlier := s.Patterns
	s.Patterns, s.Conditions, s.Omitted, s.Rearm = nil, nil, match.Omitted{}, r.record.recorder.Spent()
	for i, w := range c.watchers {
		var room []byte
		if earlier != nil {
			room = make([]byte, 0, len(earlier[i])*9/8)
		}
		s.Patterns = append(s.Patterns, w.Store(room, r.pump.Lasting(), &s.Omitted))
	}
	for _, plain := range r.record.conditions {
		s.Conditions = append(s.Conditions, [2]int{plain.Matches, plain.Unknown})
	}
	s.Trackers = c.trackers()
	took := time.Since(began)
	c.changes, c.next = c.countChanges(), began.Add(max(checkpointInterval, checkpointShare*took))
	r.stateLog().Debug("checkpoint", "took", took)
}
