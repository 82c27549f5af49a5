package runtime

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// Mode says what a recording waits for.
type Mode string

// The modes.
const (
	// ModeSnapshot waits for nothing: the buffer fills from the start.
	ModeSnapshot Mode = "snapshot"
	// ModeManual waits for [RecordOptions.Manual].
	ModeManual Mode = "manual"
	// ModeEvent waits for the script's trigger, or a manual one.
	ModeEvent Mode = "event"
)

// Setup is a script's recording options.
type Setup struct {
	Mode Mode
	// Buffer counts captured bytes. It is 0 if Before and After alone bound the recording.
	Buffer int64
	// Position is the percentage of the buffer that is kept up to and including the trigger frame.
	Position float64
	// Before and After, unless they are -1, give the window in frames.
	Before, After int
	// Truncate, unless it is -1, is how many bytes of each payload are kept.
	Truncate int
	// Repeat is the number of recordings, or 0 for no end.
	Repeat int
}

// Setup returns the script's recording options.
func (s *Script) Setup() Setup {
	o := s.compiled.Setup
	return Setup{Mode(o.Mode), o.Buffer, o.Position, o.Before, o.After, o.Truncate, o.Repeat}
}

// Finished reports whether a tally holds every recording that the setup asks for.
func (s Setup) Finished(t RecordTally) bool {
	return record.Setup{Repeat: s.Repeat}.Finished(record.Tally(t))
}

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
	// not block. The status counts the packets that meet each condition of Gauges.
	Watch  func(RecordStatus)
	Gauges []string
	// Resume, if set, is the state to go on from. Checkpoint, if set, is given the run's state at its start,
	// about once a second while it changes, after each save and at the end. It must not block.
	Resume     *RecordState
	Checkpoint func(RecordState)
	// Save is given each finished recording, and returns the name that it now has.
	Save func(*Recording) (name string, err error)
}

// Recorder is the [Consumer] that runs a script as a recording setup. It serves one run, which it ends
// when its last recording is whole.
type Recorder struct {
	script  *Script
	options RecordOptions
	result  *RecordResult
}

// Recorder returns a consumer that records. What its buffer holds is saved however the run ends.
func (s *Script) Recorder(options RecordOptions) *Recorder {
	return &Recorder{script: s, options: options}
}

func (r *Recorder) lead(ctx context.Context, source hw.Source, join joinFunc) error {
	o := r.options
	if err := r.script.compiled.BadSetup; err != nil {
		return err
	}
	if o.Save == nil {
		return errors.New("the options have no Save function")
	}
	run, err := r.script.startRecording(ctx, source, o)
	if err != nil {
		return err
	}
	err = join(run.Pump, run.Scoreboard)
	if err != nil {
		return err
	}
	if o.Watch != nil {
		if err := run.showStatus(o.Watch, o.Gauges); err != nil {
			return err
		}
	}
	var earlier RecordState
	if o.Resume != nil {
		if err := run.resume(o.Resume); err != nil {
			return err
		}
		earlier = *o.Resume
	}
	storeTrackers := run.Pump.Keep(earlier.Trackers)
	if o.Checkpoint != nil {
		takeLast, err := run.startCheckpoints(o.Checkpoint, earlier.Time, storeTrackers)
		if err != nil {
			return err
		}
		defer takeLast()
	}
	stop := run.startPeriodic()
	defer stop()
	run.recorder.LogArmed()
	summary, err := run.Flow(ctx, source, o.Outputs)
	if err != nil {
		run.Bus.Fail(err)
	}
	judged := conclude(run.Scoreboard, run.Finish(summary))
	run.recorder.Close(summary.Complete && run.Bus.Err() == nil && !isStream(source))
	r.result = run.result(judged)
	if o.Checkpoint != nil {
		r.result.State = new(RecordTally(run.recorder.Tally))
	}
	return run.Bus.Err()
}

// Start implements [Consumer].
func (r *Recorder) Start(*Run) error { return nil }

// Finish implements [Consumer].
func (r *Recorder) Finish(Summary) error { return nil }

// Result says what was recorded. It is nil if the run failed before its first frame.
func (r *Recorder) Result() *RecordResult { return r.result }

// Record is a run whose one consumer is the script's [Recorder]. A script's error,
// or one from Save, comes with a result.
func (s *Script) Record(ctx context.Context, source hw.Source, options RecordOptions) (*RecordResult, error) {
	recorder := s.Recorder(options)
	_, err := s.engine.Run(ctx, source, recorder)
	return recorder.Result(), err
}

// recordRun is a script's run with the recorder that it drives.
type recordRun struct {
	*host.Run
	recorder *record.Recorder
	periodic []func() // done between frames, a few times a second
}

func (s *Script) startRecording(ctx context.Context, source hw.Source, o RecordOptions) (*recordRun, error) {
	recorder := &record.Recorder{
		Setup: s.compiled.Setup, Source: o.Path, Comments: s.compiled.SetupText(), Manual: o.Manual,
		Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		Save: func(r *record.Recording) (string, error) {
			return o.Save(&Recording{RecordingInfo(r.Info), r.Index, r.Counts, r.Comments, r})
		},
	}
	run, err := s.compiled.Start(ctx, source, o.Output, recorder, nil)
	return &recordRun{Run: run, recorder: recorder}, err
}

const taskInterval = 250 * time.Millisecond

// startPeriodic has the recorder do the run's periodic tasks, until stop is called.
func (r *recordRun) startPeriodic() (stop func()) {
	recorder, done := r.recorder, make(chan struct{})
	if len(r.periodic) == 0 {
		return func() {}
	}
	recorder.Between = func() {
		for _, task := range r.periodic {
			task()
		}
	}
	recorder.Due.Store(true)
	go func() {
		for ticks := time.Tick(taskInterval); ; {
			select {
			case <-ticks:
				recorder.Due.Store(true)
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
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
