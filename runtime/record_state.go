package runtime

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// RecordState is what a run leaves for the next with the same setup. Store it as JSON, which later releases read.
type RecordState struct {
	// Setup holds a hash of each part of the setup, by its name.
	Setup map[string]string `json:"setup"`
	// Time is the timestamp that the trace had reached, or 0 before any frame.
	Time int64 `json:"time"`
	RecordTally
	// Unsaved describes a trigger whose recording is not saved yet. The patterns are then those from before it.
	Unsaved string `json:"unsaved,omitempty"`
	// Rearm says that the patterns have had their recording, and are to start afresh.
	Rearm bool `json:"rearm,omitempty"`
	// Patterns holds where each pattern stands, in a form of its own.
	Patterns [][]byte  `json:"patterns"`
	Omitted  Omissions `json:"omitted"`
	// Trackers holds what each tracker stored, by its first header.
	Trackers map[string][]byte `json:"trackers,omitempty"`
	// Conditions holds the matches and the unknowns of each trigger that is a plain condition.
	Conditions [][2]int `json:"conditions"`
}

// RecordTally counts the recordings of a run and of those that it resumes.
type RecordTally struct {
	// Numbered counts all, and Done those that count towards Repeat.
	Numbered int `json:"numbered"`
	Done     int `json:"done"`
}

// Omissions counts what a [RecordState] leaves out, because it would not hold after a pause.
type Omissions struct {
	// Guarded attempts wait under a restart or an unless, which may come unseen.
	Guarded int `json:"guarded,omitempty"`
	// Obligations may be met unseen.
	Obligations int `json:"obligations,omitempty"`
	// Renumbered attempts rest on numbers that each run gives out afresh.
	Renumbered int `json:"renumbered,omitempty"`
}

// AddRecording accounts for a recording that was saved after the state was taken, given its Counts.
func (s *RecordState) AddRecording(counts bool) {
	(*record.Tally)(&s.RecordTally).Add(counts)
	s.Unsaved, s.Rearm = "", s.Rearm || counts
}

// ErrOtherSetup is wrapped by the error for a state that another setup left.
var ErrOtherSetup = errors.New("it is from another setup")

var errStateDamaged = errors.New("it is damaged: its counts do not fit the setup")

func (r *recordRun) stateLog() *slog.Logger { return r.recorder.Log.With("category", "state") }

// CheckState reports whether a state is whole and was left by this setup: the same scripts, parameters
// and decoders of theirs. Whether the engine was made alike is for the caller to know.
func (s *Script) CheckState(state *RecordState) error {
	run, err := s.startRecording(context.Background(), nil, RecordOptions{})
	if err != nil {
		return publicError(err)
	}
	return run.restore(state)
}

func (r *recordRun) restore(state *RecordState) error {
	prints, err := r.Fingerprint()
	if err != nil {
		return err
	}
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(prints)), func(name string) bool { return prints[name] == state.Setup[name] })
	if len(differing) > 0 {
		return fmt.Errorf("%w, with other %s", ErrOtherSetup, strings.Join(differing, " and "))
	}
	watchers := r.Patterns.AllWatchers()
	if len(state.Patterns) != len(watchers) || len(state.Conditions) != len(r.Recording.Conditions) || state.Done < 0 || state.Numbered < state.Done {
		return errStateDamaged
	}
	for i, w := range watchers {
		if !w.Restore(state.Patterns[i]) {
			return errStateDamaged
		}
	}
	for i, plain := range r.Recording.Conditions {
		plain.Matches, plain.Unknown = state.Conditions[i][0], state.Conditions[i][1]
	}
	r.recorder.Tally = record.Tally(state.RecordTally)
	if state.Rearm {
		r.recorder.Rearm()
	}
	return nil
}

// resume has the run go on from a state, and says what could not be kept.
func (r *recordRun) resume(state *RecordState) error {
	if err := r.restore(state); err != nil {
		return fmt.Errorf("cannot resume from the state: %w", err)
	}
	if r.recorder.Finished(r.recorder.Tally) {
		return errors.New("cannot resume from the state: its recordings are all done")
	}
	r.stateLog().Info("resumed", "files", state.Numbered, "done", state.Done)
	if state.Unsaved != "" {
		r.noteResumption(slog.LevelWarn, "the last run ended before it had saved its trigger "+state.Unsaved+"; that recording is lost, and the counts stand as before it")
	}
	for _, omitted := range []struct {
		count     int
		noun, why string
	}{
		{state.Omitted.Guarded, "attempt", "a restart or an unless may have passed unseen, and no finding may rest on a guess"},
		{state.Omitted.Obligations, "open obligation", "the answer may have passed unseen"},
		{state.Omitted.Renumbered, "attempt", "their keys mean something else in each run"},
	} {
		if omitted.count > 0 && !state.Rearm {
			r.noteResumption(slog.LevelInfo, fmt.Sprintf("resumed without %s, because %s", event.Plural(omitted.count, omitted.noun), omitted.why))
		}
	}
	left := state.Time
	r.Pump.OnOrigin = func(origin int64) { r.pause(origin - left) }
	return nil
}

// pause accounts for the time between two runs. If it ran backwards, no deadline can be trusted.
func (r *recordRun) pause(length int64) {
	backwards, timed := length < 0, false
	if backwards {
		length = math.MaxInt64
	}
	for _, w := range r.Patterns.AllWatchers() {
		timed = w.Pause(length) || timed
	}
	if backwards && timed {
		r.noteResumption(slog.LevelWarn, "the traffic is older than the state, so what had a deadline was dropped")
	}
}

func (r *recordRun) noteResumption(level slog.Level, text string) {
	r.Notes = append(r.Notes, text)
	r.stateLog().Log(r.Supervisor.Context, level, text)
}
