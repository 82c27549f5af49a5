package trace

import (
	"maps"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// A snapshot is taken by the run itself, between two frames. It ends the open chunks early, so
// all that it refers to is written and never changes. Readers then need no lock.

// The wait between snapshots doubles from the first to the longest.
const firstSnapshotWait, longestSnapshotWait = 10 * time.Millisecond, 250 * time.Millisecond

// Snapshot returns what has been read so far, and a channel that is closed when there is more. Any goroutine may call it.
//
// The trace is nil until the run has ended, or with [Options.Browse] until it has begun. The last is the
// first that is not [Trace.Growing]. If the run fails, no such trace comes.
func (x *Index) Snapshot() (t *Trace, changed <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.latest, x.changed
}

func (x *Index) publish(t *Trace) {
	x.mu.Lock()
	defer x.mu.Unlock()
	close(x.changed)
	x.latest, x.changed = t, make(chan struct{})
}

// followRun publishes snapshots as the run goes.
func (x *Index) followRun() {
	x.snapshotWait = firstSnapshotWait
	x.takeSnapshot()
	x.pump.AfterFrame(func() {
		if x.snapshotDue.Load() && !x.failed {
			x.takeSnapshot()
		}
	})
}

func (x *Index) takeSnapshot() {
	origin, _ := x.pump.Origin()
	t := x.cut(runtime.Summary{Frames: x.packets, Origin: origin}, x.frames.open.latest)
	t.growing = true
	x.publish(t)

	due := &x.snapshotDue
	due.Store(false)
	time.AfterFunc(x.snapshotWait, func() { due.Store(true) })
	x.snapshotWait = min(2*x.snapshotWait, longestSnapshotWait)
}

// cut returns all that has been written. It takes the greatest time of a frame that the run has read.
func (x *Index) cut(summary runtime.Summary, latest int64) *Trace {
	t := new(*x.trace)
	t.summary, t.provenance, t.latest = summary, x.pump.Provenance, max(latest, summary.Origin)
	t.blocks = x.frames.cut(t.store)
	t.stored = x.frames.open.first - 1
	t.events = make([]*stream, len(t.levels))
	for i, w := range x.events {
		if w != nil {
			t.events[i] = w.cut()
		}
	}
	if packets := x.events[0]; packets != nil {
		t.steady = packets.kinds.steady()
	}
	t.keys, t.revisions, t.lastRevision = x.keys.cut(t.store), x.revisions.cut(t.store), x.lastRevision
	t.bounds = make([]keyBounds, len(t.keys.chunks))
	t.findings, t.ruleIDs, t.withdrawn = x.findings.cut(t.store), x.findings.ruleIDs, maps.Clone(x.findings.withdrawn)
	if file, ok := x.source.(interface{ Info() hw.Info }); ok {
		t.info = file.Info()
	}
	t.store.flush()
	return t
}
