package record

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
)

// maxListed is how many recordings of an endless run are described in its result.
const maxListed = 1000

func (r *Recorder) log() *slog.Logger { return r.Log.With("category", "record") }

// SavedList describes the recordings of this run.
type SavedList struct {
	Latest        []Info
	Count, Frames int
	FirstTrigger  *int
}

func (l *SavedList) add(info Info, endless bool) {
	l.Count++
	if l.Count == 1 {
		l.FirstTrigger = info.TriggerFrame
	}
	l.Frames, l.Latest = l.Frames+info.Frames, append(l.Latest, info)
	if endless && len(l.Latest) > maxListed {
		l.Latest = l.Latest[1:]
	}
}

// Unsaved describes the trigger of a recording that is not saved yet. It is empty if there is none.
func (r *Recorder) Unsaved() string {
	if r.current.TriggerFrame == nil || r.spent {
		return ""
	}
	return fmt.Sprintf("of %s (%s)", time.Unix(0, r.triggerTime).UTC().Format(time.RFC3339Nano), r.current.Trigger)
}

// Spent reports whether a recording that counts is saved, and the recorder has not been armed since.
func (r *Recorder) Spent() bool { return r.spent }

func (r *Recorder) finish() {
	r.save()
	r.done = r.bus.Err() != nil || r.Finished(r.Tally) || r.Limit != ""
	if r.done {
		r.bus.Stop()
		return
	}
	r.arm()
	r.Rearm()
	r.LogArmed()
	if r.AfterSave != nil {
		r.AfterSave()
	}
}

// LogArmed logs that the recorder waits for its next recording.
func (r *Recorder) LogArmed() {
	r.log().Info("armed", "mode", r.Mode, "recording", r.Tally.Numbered+1)
}

// Close saves what the buffer holds. After the clean end of a file, that is left out if it only waits for a further trigger.
func (r *Recorder) Close(clean bool) {
	r.pollManual()
	r.closed = true
	if r.done {
		return
	}
	if r.fired != "" && r.ring.frames > 0 {
		r.fire()
	}
	switch {
	case r.Tally.Numbered > 0 && r.ring.frames == 0, r.Saved.Count > 0 && clean && !r.filling:
		return
	case r.filling:
		r.current.Short = r.room.frames > 0 && r.room.bytes > 0
	default:
		r.ring.cut(r.waiting)
	}
	r.save()
}

func (r *Recorder) save() {
	info := &r.current
	info.Frames, info.Bytes = r.ring.frames, r.ring.bytes
	if first := (hw.Frame{}); r.ring.reader().Next(&first) == nil {
		info.FirstFrame, info.LastFrame = int(first.ID), int(r.ring.last.number)
	}
	origin := event.Provenance{
		Format: event.RecordingFormat, Source: r.Source, Mode: string(r.Mode), TriggerFrame: info.TriggerFrame,
		Filtered: r.filtered || r.pump.Provenance.Filtered, Truncated: r.cut || r.pump.Provenance.Truncated,
	}
	if info.TriggerFrame != nil {
		origin.TriggerTime = &r.triggerTime
	}
	recording := &Recording{
		Index: r.Tally.Numbered + 1, Counts: info.TriggerFrame != nil || r.Mode == Snapshot && !info.Short, Info: *info, ring: &r.ring,
		Comments: slices.Concat([]string{info.describe(origin), origin.Comment()}, r.Comments),
	}
	if simulation := r.pump.Provenance.Simulation; simulation != nil {
		recording.Comments = append(recording.Comments, simulation.Comment())
	}
	if r.closed {
		for _, m := range r.marks {
			recording.Comments = append(recording.Comments, fmt.Sprintf("%s%s (at source frame %d, after the last that is stored)", event.MarkPrefix, m.text, m.frame))
		}
	}
	var err error
	info.File, err = r.Save(recording)
	if err != nil {
		r.bus.Fail(err)
		return
	}
	r.declined = recording.Declined
	if r.declined != "" {
		return
	}
	r.Saved.add(*info, r.Repeat == 0)
	r.Tally.Add(recording.Counts)
	r.spent = recording.Counts
	if !r.closed && !r.Finished(r.Tally) {
		r.Limit = recording.Limit
	}
	r.log().Info("saved", "file", info.File, "frames", info.Frames, "bytes", info.Bytes)
}

// Tally counts the recordings of a run and of those that it resumes: all are Numbered, and Done count towards Repeat.
type Tally struct{ Numbered, Done int }

// Add counts a recording.
func (t *Tally) Add(counts bool) {
	t.Numbered++
	if counts {
		t.Done++
	}
}

// Finished reports whether a tally holds every recording that the setup asks for.
func (s Setup) Finished(t Tally) bool { return s.Repeat > 0 && t.Done >= s.Repeat }

// FirstTrigger returns the trigger frame of the first recording, saved or not, or nil.
func (r *Recorder) FirstTrigger() *int {
	if r.Saved.Count > 0 {
		return r.Saved.FirstTrigger
	}
	return r.current.TriggerFrame
}

// Notes returns what a reader of the result should know.
func (r *Recorder) Notes() (notes []string) {
	if r.Saved.Count > len(r.Saved.Latest) {
		notes = append(notes, fmt.Sprintf("only the last %d of %d recordings are listed", len(r.Saved.Latest), r.Saved.Count))
	}
	if r.declined != "" {
		notes = append(notes, r.declined)
	}
	if r.undecided > 0 {
		notes = append(notes, "the capture does not show whether a filter held for "+event.Plural(r.undecided, "frame")+"; it was taken not to")
	}
	return notes
}
