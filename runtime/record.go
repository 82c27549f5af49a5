package runtime

import (
	"context"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

type (
	// Setup is a script's recording options: its Mode, its Buffer in bytes (0 if only
	// frames are counted), and how often to Repeat (1 for once, 0 for no end).
	Setup = record.Setup
	// Mode says what a recording waits for.
	Mode = record.Mode
	// RecordOptions names a source by its Path, and holds the Output for print, the
	// flag for a Manual trigger and the function that is to Save each recording.
	// The run is silent unless they have a Log.
	RecordOptions = host.RecordOptions
	// Recording is a finished recording, valid while it is being saved. Write gives it as pcapng.
	Recording = record.Recording
	// RecordingInfo describes a recording: its File, TriggerFrame and Frames, and whether it is Early or Short.
	RecordingInfo = record.Info
	// RecordResult is what a recording run gives. Its JSON is that of `ibscript record --json`.
	RecordResult = record.Result
	// RecordStatus says how a recording run stands: its Phase, how far its buffer is Filled, its counts and its Progress.
	RecordStatus = record.Status
	// RecordState is what a run leaves for the next: where its patterns stand, and its RecordTally. Store it as JSON.
	RecordState = record.State
	// RecordTally counts the recordings that were Numbered, and those that are Done of Repeat.
	RecordTally = record.Tally
	// Phase is what a recorder is doing: "armed", "triggered", "recording" for a snapshot, or "saving".
	Phase = record.Phase
	// Progress says how far one part of a trigger got: its Matches, and what it Reached of its Goal.
	Progress = match.Progress
)

// The modes.
const (
	ModeSnapshot = record.Snapshot
	ModeManual   = record.Manual
	ModeEvent    = record.Event
)

// ErrOtherSetup is wrapped by the error for a state that another setup left.
var ErrOtherSetup = host.ErrOtherSetup

// CheckState reports whether a state is whole and was left by this setup: the same scripts, parameters
// and decoders of theirs. Whether the engine was made alike is for the caller to know.
func (s *Script) CheckState(state *RecordState) error { return s.compiled.CheckState(state) }

// Setup returns the script's recording options.
func (s *Script) Setup() Setup { return s.compiled.Setup }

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

func (r *Recorder) lead(ctx context.Context, source hw.Source, join host.Join) (err error) {
	r.result, err = r.script.compiled.Record(ctx, source, r.options, join)
	return err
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
