package trace

import (
	"fmt"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// Trace is a capture that an [Index] has read, or the part that it has read so far. It never changes, and is safe for concurrent use, until the index is closed.
type Trace struct {
	program    *dec.Program
	levels     []*dec.Level
	summary    runtime.Summary
	info       hw.Info
	provenance event.Provenance
	growing    bool
	browsable  bool
	stamps     map[string]stamp // of the capture's files when the run began, if the blocks refer to them
	onChanged  func()           // if set, is called when the file proves to have changed

	store     *store
	blocks    []*block
	stored    int           // frames in the blocks, with those of Options.WholeFile
	ending    error         // why those break off
	latest    int64         // the greatest time of a frame that the run read
	events    []*stream     // by level; nil for one that was not kept
	steady    []dec.Offsets // by the kinds of packet
	readers   *sync.Pool    // of *eventReader, shared by the snapshots of a run
	findings  stream
	ruleIDs   []string       // that the briefs of findings number
	withdrawn map[string]int // how many findings there were when a rule last took back its own

	outlines *digest // of the packets, if the index made them

	rules  []event.Conversation
	keys   stream // one for each frame
	bounds []keyBounds

	sides        event.Sides
	revisions    stream
	revisedRule  int // the rule whose key is the id that revisions change, or -1
	lastRevision int // how many packets came before it
}

// Len counts the frames.
func (t *Trace) Len() int { return t.summary.Frames }

// Growing reports whether this is a snapshot of a run that had not ended.
func (t *Trace) Growing() bool { return t.growing }

// Summary says how the run went. While the trace is growing it has only the Frames and the Origin.
func (t *Trace) Summary() runtime.Summary { return t.summary }

// Info describes the capture, if the source was one. Its slices must not be changed.
func (t *Trace) Info() hw.Info { return t.info }

// Program returns the run's decoders. What reads the trace's packets must be compiled against it.
func (t *Trace) Program() *lang.Program { return handle.Wrap[lang.Program](t.program) }

// Size returns the bytes that the index takes, and those of its copy of the frames, which a plain file does not need.
func (t *Trace) Size() (index, frames int64) {
	for _, b := range t.blocks {
		frames += int64(b.copied.size)
	}
	return t.store.len() - frames, frames
}

func (t *Trace) check(frame int) error {
	if frame < 1 || frame > t.Len() {
		return fmt.Errorf("there is no frame %d among the trace's %s", frame, event.Plural(t.Len(), "frame"))
	}
	return t.store.failure()
}

func (t *Trace) loadBytes(c *chunk) ([]byte, error) {
	return cached(c, func() ([]byte, int, error) {
		data, err := t.store.get(c.extent)
		return data, cap(data), err
	})
}
