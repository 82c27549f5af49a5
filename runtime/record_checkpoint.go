package runtime

import (
	"time"

	"github.com/ibscript/ibscript/runtime/internal/match"
)

const (
	checkpointInterval = time.Second
	// A state that takes long to gather is gathered less often, so that it gets one part in this many of the time.
	checkpointShare = 50
)

// checkpointer hands out a run's state from time to time.
type checkpointer struct {
	run      *recordRun
	watchers []*match.Watcher
	trackers func() map[string][]byte
	keep     func(RecordState)
	last     RecordState
	changes  int
	next     time.Time
}

// startCheckpoints gives keep the first state, and returns what takes the last. The trace had reached a time before.
func (r *recordRun) startCheckpoints(keep func(RecordState), reached int64, trackers func() map[string][]byte) (take func(), err error) {
	c := &checkpointer{run: r, watchers: r.Patterns.AllWatchers(), trackers: trackers, keep: keep, last: RecordState{Time: reached}}
	c.last.Setup, err = r.Fingerprint()
	if err != nil {
		return nil, err
	}
	c.take()
	r.periodic, r.recorder.AfterSave = append(r.periodic, c.poll), c.take
	return c.take, nil
}

func (c *checkpointer) countChanges() (count int) {
	for _, w := range c.watchers {
		count += w.Changes()
	}
	for _, plain := range c.run.Recording.Conditions {
		count += plain.Matches + plain.Unknown
	}
	return count
}

func (c *checkpointer) poll() {
	unsaved := c.run.recorder.Unsaved()
	if unsaved != c.last.Unsaved || unsaved == "" && !time.Now().Before(c.next) && c.countChanges() != c.changes {
		c.take()
	}
}

// take leaves the patterns as they last were while a recording is unsaved: its trigger has used up their counts.
func (c *checkpointer) take() {
	recorder := c.run.recorder
	c.last.RecordTally, c.last.Unsaved = RecordTally(recorder.Tally), recorder.Unsaved()
	if c.last.Unsaved == "" {
		c.gather()
	}
	c.keep(c.last)
}

func (c *checkpointer) gather() {
	r, s, began := c.run, &c.last, time.Now()
	if origin, begun := r.Pump.Origin(); begun {
		s.Time = origin + r.Bus.Now()
	}
	earlier := s.Patterns
	s.Patterns, s.Conditions, s.Omitted, s.Rearm = nil, nil, Omissions{}, r.recorder.Spent()
	for i, w := range c.watchers {
		var room []byte
		if earlier != nil {
			room = make([]byte, 0, len(earlier[i])*9/8)
		}
		s.Patterns = append(s.Patterns, w.Store(room, r.Pump.Lasting(), (*match.Omitted)(&s.Omitted)))
	}
	for _, plain := range r.Recording.Conditions {
		s.Conditions = append(s.Conditions, [2]int{plain.Matches, plain.Unknown})
	}
	s.Trackers = c.trackers()
	took := time.Since(began)
	c.changes, c.next = c.countChanges(), began.Add(max(checkpointInterval, checkpointShare*took))
	r.stateLog().Debug("checkpoint", "took", took)
}
