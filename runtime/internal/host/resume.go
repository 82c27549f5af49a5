package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// ErrOtherSetup is wrapped by the error for a state that another setup left.
var ErrOtherSetup = errors.New("it is from another setup")

var errStateDamaged = errors.New("it is damaged: its counts do not fit the setup")

func (r *Run) stateLog() *slog.Logger { return r.record.recorder.Log.With("category", "state") }

// allWatchers returns what has a state to keep, in the order of declaration.
func (r *Run) allWatchers() []*match.Watcher {
	all := slices.Clone(r.watchers)
	for _, x := range r.expecters {
		all = append(all, x.Watcher)
	}
	return all
}

func digest(parts []string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// fingerprint hashes the parts of a setup. A user's files count by their text, wherever they lie.
// Shipped ones count by their name and the patterns that they make, so that a release may reword them.
func (r *Run) fingerprint() (map[string]string, error) {
	s := r.script
	var scripts, params, decoders []string
	for name, m := range s.modules {
		if !strings.HasPrefix(name, ShippedPrefix) {
			scripts = append(scripts, m.source.Text)
		} else if slices.Contains(s.mains, m) {
			scripts = append(scripts, name)
		}
	}
	for name, value := range s.options.Params {
		params = append(params, name+"="+value)
	}
	for file := range s.decoders {
		if strings.HasPrefix(file.path, ShippedPrefix) {
			continue
		}
		source, err := s.finder.read(file.path)
		if err != nil {
			return nil, err
		}
		decoders = append(decoders, source.Text)
	}
	var patterns strings.Builder
	for _, w := range r.allWatchers() {
		w.Outline(&patterns)
	}
	prints := map[string]string{}
	for name, parts := range map[string][]string{"scripts": scripts, "parameters": params, "decoders": decoders, "patterns": {patterns.String()}} {
		slices.Sort(parts)
		prints[name] = digest(parts)
	}
	return prints, nil
}

// CheckState returns the error that Record would give for a state.
func (s *Script) CheckState(state *record.State) error {
	r, err := s.start(context.Background(), io.Discard, &record.Recorder{Setup: s.Setup}, nil)
	if err != nil {
		return err
	}
	return r.restore(state)
}

func (r *Run) restore(state *record.State) error {
	prints, err := r.fingerprint()
	if err != nil {
		return err
	}
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(prints)), func(name string) bool { return prints[name] == state.Setup[name] })
	if len(differing) > 0 {
		return fmt.Errorf("%w, with other %s", ErrOtherSetup, strings.Join(differing, " and "))
	}
	watchers := r.allWatchers()
	if len(state.Patterns) != len(watchers) || len(state.Conditions) != len(r.record.conditions) || state.Done < 0 || state.Numbered < state.Done {
		return errStateDamaged
	}
	for i, w := range watchers {
		if !w.Restore(state.Patterns[i]) {
			return errStateDamaged
		}
	}
	for i, plain := range r.record.conditions {
		plain.Matches, plain.Unknown = state.Conditions[i][0], state.Conditions[i][1]
	}
	if r.record.recorder.Tally = state.Tally; state.Rearm {
		r.record.recorder.Rearm()
	}
	return nil
}

// resume has the run go on from a state, and says what could not be kept.
func (r *Run) resume(state *record.State) error {
	if err := r.restore(state); err != nil {
		return fmt.Errorf("cannot resume from the state: %w", err)
	}
	if r.script.Setup.Finished(state.Tally) {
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
	r.pump.OnOrigin = func(origin int64) { r.pause(origin - left) }
	return nil
}

// pause accounts for the time between two runs. If it ran backwards, no deadline can be trusted.
func (r *Run) pause(length int64) {
	backwards, timed := length < 0, false
	if backwards {
		length = math.MaxInt64
	}
	for _, w := range r.allWatchers() {
		timed = w.Pause(length) || timed
	}
	if backwards && timed {
		r.noteResumption(slog.LevelWarn, "the traffic is older than the state, so what had a deadline was dropped")
	}
}

func (r *Run) noteResumption(level slog.Level, text string) {
	r.notes = append(r.notes, text)
	r.stateLog().Log(r.watchdog.ctx, level, text)
}
