package runtime

import (
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// RecordingInfo describes one recording. Frame numbers are those of the source.
type RecordingInfo struct {
	File string `json:"file"`
	// TriggerFrame is nil for a snapshot, and if nothing fired. Trigger says what did.
	TriggerFrame *int   `json:"trigger_frame"`
	Trigger      string `json:"trigger,omitempty"`
	FirstFrame   int    `json:"first_frame"`
	LastFrame    int    `json:"last_frame"`
	Frames       int    `json:"frames"`
	Bytes        int64  `json:"bytes"`
	// Early means that the trigger came before the history was full, and Short that the source ended before the rest was.
	Early bool `json:"early"`
	Short bool `json:"short"`
	// Deleted is for whoever removes the file to make room.
	Deleted bool `json:"deleted,omitempty"`
}

// Recording is a finished recording. It is valid only while it is being saved.
type Recording struct {
	RecordingInfo
	// Index counts the recordings of a run and of those that it resumes, from 1.
	Index int
	// Counts says that it counts towards Repeat: it has a trigger, or is a full snapshot.
	Counts bool
	// Comments are for the file as a whole.
	Comments []string

	stored *record.Recording
}

// Decline says why Save has not kept a recording that does not count. That becomes a note of the result.
func (r *Recording) Decline(reason string) { r.stored.Declined = reason }

// MakeLast ends the run once this recording is saved, unless the reason is empty. That becomes the result's Limit.
func (r *Recording) MakeLast(reason string) { r.stored.Limit = reason }

// Frames yields the stored frames, with comments for the trigger and the marks. Each one's ID is its number in the source.
func (r *Recording) Frames() hw.Source { return r.stored.Frames() }

// Write writes the recording as pcapng.
func (r *Recording) Write(to io.Writer) error {
	writer := hw.NewWriter(to, hw.WriterOptions{Comments: r.Comments, Application: "ibscript"})
	var f hw.Frame
	for frames := r.Frames(); ; {
		err := frames.Next(&f)
		if err == nil {
			err = writer.Write(&f)
		}
		if errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err != nil {
			return err
		}
	}
}

// RecordResult is what a run of a recording setup gives. Its JSON is that of `ibscript record --json`.
type RecordResult struct {
	Format int  `json:"format"`
	Mode   Mode `json:"mode"`
	// Triggered is false for a snapshot. TriggerFrame is that of the first recording, as the source numbers it.
	Triggered    bool `json:"triggered"`
	TriggerFrame *int `json:"trigger_frame"`
	FramesSeen   int  `json:"frames_seen"`
	FramesStored int  `json:"frames_stored"`
	// Dropped counts the frames that the source says it lost, and Evicted the keys that patterns had no room for.
	Dropped    int             `json:"dropped"`
	Evicted    int             `json:"evicted"`
	Files      []string        `json:"files"`
	Recordings []RecordingInfo `json:"recordings"`
	// Saved counts this run's recordings, of which an endless run lists the latest. Rotated is for whoever deletes old ones.
	Saved   int `json:"saved"`
	Rotated int `json:"rotated,omitempty"`
	// Limit says which limit ended the run.
	Limit string `json:"limit,omitempty"`
	// State counts the recordings of all runs, if a state is kept. Finished says that earlier runs had left none to make.
	State    *RecordTally `json:"state,omitempty"`
	Finished bool         `json:"finished,omitempty"`
	// Complete is false when the source breaks off at Offset, or the run was interrupted. Problem says which.
	Complete bool      `json:"complete"`
	Offset   *int64    `json:"offset,omitempty"`
	Problem  string    `json:"problem,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	Marks    []Mark    `json:"marks,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Progress says how far the parts of each trigger got.
	Progress []Progress `json:"progress,omitempty"`
}

// result describes the run, given what its rules concluded.
func (r *recordRun) result(judged *Result) *RecordResult {
	saved, trigger := r.recorder.Saved, r.recorder.FirstTrigger()
	result := &RecordResult{
		Format: ReportFormat, Mode: Mode(r.recorder.Mode), Triggered: trigger != nil, TriggerFrame: trigger,
		Files: []string{}, Recordings: []RecordingInfo{}, Saved: saved.Count, FramesStored: saved.Frames, Limit: r.recorder.Limit,
		FramesSeen: judged.Frames, Dropped: judged.Dropped, Evicted: judged.Evicted, Complete: judged.Complete, Offset: judged.Offset,
		Problem: judged.Problem, Notes: append(judged.Notes, r.recorder.Notes()...), Marks: judged.Marks, Findings: judged.Findings,
		Progress: r.progress(),
	}
	for _, info := range saved.Latest {
		result.Files = append(result.Files, info.File)
		result.Recordings = append(result.Recordings, RecordingInfo(info))
	}
	if doubt := r.Pump.Irrelevance(); doubt != "" {
		result.Notes = append(result.Notes, doubt)
	}
	if n := r.Recording.Undecided; n > 0 {
		result.Notes = append(result.Notes, "the capture does not show whether a trigger held for "+event.Plural(n, "event"))
	}
	return result
}
