package record

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

// Result is what a run of a recording setup gives.
type Result struct {
	Format int  `json:"format"`
	Mode   Mode `json:"mode"`
	// Triggered is false for a snapshot. TriggerFrame is that of the first recording, as the source numbers it.
	Triggered    bool `json:"triggered"`
	TriggerFrame *int `json:"trigger_frame"`
	FramesSeen   int  `json:"frames_seen"`
	FramesStored int  `json:"frames_stored"`
	// Dropped counts the frames that the source says it lost, and Evicted the keys that patterns had no room for.
	Dropped    int      `json:"dropped"`
	Evicted    int      `json:"evicted"`
	Files      []string `json:"files"`
	Recordings []Info   `json:"recordings"`
	// Saved counts this run's recordings, of which an endless run lists the latest. Rotated is for whoever deletes old ones.
	Saved   int `json:"saved"`
	Rotated int `json:"rotated,omitempty"`
	// Limit says which limit ended the run.
	Limit string `json:"limit,omitempty"`
	// State counts the recordings of all runs, if a state is kept. Finished says that earlier runs had left none to make.
	State    *Tally `json:"state,omitempty"`
	Finished bool   `json:"finished,omitempty"`
	// Complete is false when the source breaks off at Offset, or the run was interrupted. Problem says which.
	Complete bool            `json:"complete"`
	Offset   *int64          `json:"offset,omitempty"`
	Problem  string          `json:"problem,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	Marks    []judge.Mark    `json:"marks,omitempty"`
	Findings []judge.Finding `json:"findings,omitempty"`
	// Progress says how far the parts of each trigger got.
	Progress []match.Progress `json:"progress,omitempty"`
}

// Result describes the run, given what its rules concluded.
func (r *Recorder) Result(judged *judge.Result) *Result {
	result := &Result{
		Format: judge.Format, Mode: r.Mode, Files: []string{}, Recordings: append([]Info{}, r.saved.latest...),
		Saved: r.saved.count, FramesStored: r.saved.frames, Limit: r.limit,
		FramesSeen: judged.Frames, Dropped: judged.Dropped, Evicted: judged.Evicted, Complete: judged.Complete, Offset: judged.Offset,
		Problem: judged.Problem, Notes: judged.Notes, Marks: judged.Marks, Findings: judged.Findings,
	}
	if result.TriggerFrame = r.current.TriggerFrame; r.saved.count > 0 {
		result.TriggerFrame = r.saved.firstTrigger
	}
	if r.saved.count > len(r.saved.latest) {
		result.Notes = append(result.Notes, fmt.Sprintf("only the last %d of %d recordings are listed", len(r.saved.latest), r.saved.count))
	}
	if r.declined != "" {
		result.Notes = append(result.Notes, r.declined)
	}
	if r.undecided > 0 {
		result.Notes = append(result.Notes, "the capture does not show whether a filter held for "+event.Plural(r.undecided, "frame")+"; it was taken not to")
	}
	result.Triggered = result.TriggerFrame != nil
	for _, info := range r.saved.latest {
		result.Files = append(result.Files, info.File)
	}
	return result
}
