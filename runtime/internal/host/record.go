package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// RecordOptions adjusts one recording run.
type RecordOptions struct {
	// Path names the source, and Output gets what the script prints.
	Path   string
	Output io.Writer
	// Log, if set, is told of triggers, saves and resuming, with a "category" of "record" or "state".
	Log *slog.Logger
	// Manual is set, from any goroutine, to trigger by hand. The recorder clears it.
	Manual *atomic.Bool
	// Outputs, if set, is driven in place of the source's own.
	Outputs hw.Outputs
	// Watch, if set, is told how the run stands, a few times a second and before each save. It must
	// not block. Its Status counts the packets that meet each condition of Gauges.
	Watch  func(record.Status)
	Gauges []string
	// Resume, if set, is the state to go on from. Checkpoint, if set, is given the run's state at its start,
	// about once a second while it changes, after each save and at the end. It must not block.
	Resume     *record.State
	Checkpoint func(record.State)
	// Save is given each finished recording, and returns the name that it now has.
	Save func(*record.Recording) (name string, err error)
}

// settleSetup chooses the mode if the script did not, and finds what makes it useless as a setup.
func (s *Script) settleSetup(r *Run) {
	s.Setup = r.record.setup
	triggers := r.record.armed || s.namesTrigger
	switch mode := s.Setup.Mode; {
	case mode == "" && triggers:
		s.Setup.Mode = record.Event
	case mode == "":
		s.Setup.Mode = record.Snapshot
	case mode == record.Event && !triggers:
		s.badSetup = errors.New(`the mode is "event", but the setup has no trigger; add trigger(CONDITION), or use mode "manual"`)
	}
}

// setupText returns the parameters and every file of the script, for a recording to carry.
func (s *Script) setupText() (comments []string) {
	for _, name := range slices.Sorted(maps.Keys(s.options.Params)) {
		comments = append(comments, "parameter "+name+"="+s.options.Params[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.modules)) {
		comments = append(comments, "setup "+name+":\n"+s.modules[name].source.Text)
	}
	return comments
}

// Record runs the script as a recording setup. Whatever ends the run, the buffer is
// saved, so an error from the script or from saving comes with a result.
func (s *Script) Record(ctx context.Context, source hw.Source, o RecordOptions, join Join) (*record.Result, error) {
	if s.badSetup != nil {
		return nil, s.badSetup
	}
	if o.Save == nil {
		return nil, errors.New("the options have no Save function")
	}
	recorder := &record.Recorder{Setup: s.Setup, Source: o.Path, Comments: s.setupText(), Manual: o.Manual, Save: o.Save}
	recorder.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	r, err := s.start(ctx, o.Output, recorder, nil)
	if err != nil {
		return nil, err
	}
	err = join(r.pump, r.board)
	if err != nil {
		return nil, err
	}
	if o.Watch != nil {
		if err := r.showStatus(o.Watch, o.Gauges); err != nil {
			return nil, err
		}
	}
	var earlier record.State
	if o.Resume != nil {
		if err := r.resume(o.Resume); err != nil {
			return nil, err
		}
		earlier = *o.Resume
	}
	storeTrackers := r.pump.Keep(earlier.Trackers)
	if o.Checkpoint != nil {
		takeLast, err := r.startCheckpoints(o.Checkpoint, earlier.Time, storeTrackers)
		if err != nil {
			return nil, err
		}
		defer takeLast()
	}
	defer r.startChores()()
	recorder.LogArmed()
	r.outputs.lines = o.Outputs
	summary, err := r.flow(ctx, source)
	if err != nil {
		r.bus.Fail(err)
	}
	judged := r.finish(summary)
	recorder.Close(summary.Complete && r.bus.Err() == nil && !isStream(source))
	result := recorder.Result(judged)
	if doubt := r.pump.Irrelevance(); doubt != "" {
		result.Notes = append(result.Notes, doubt)
	}
	if n := r.record.undecided; n > 0 {
		result.Notes = append(result.Notes, "the capture does not show whether a trigger held for "+event.Plural(n, "event"))
	}
	if result.Progress = r.record.progress(); o.Checkpoint != nil {
		result.State = new(recorder.Tally)
	}
	return result, r.bus.Err()
}

// isStream reports whether a source cannot be read again. Its end may be its writer's death.
func isStream(source hw.Source) bool {
	reader, ok := source.(hw.Capture)
	if !ok {
		return false
	}
	_, size := reader.Progress()
	return size == 0
}
