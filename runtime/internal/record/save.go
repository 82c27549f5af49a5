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

// savedList describes the recordings of this run.
type savedList struct {
	latest        []Info
	count, frames int
	firstTrigger  *int
}

func (l *savedList) add(info Info, endless bool) {
	if l.count++; l.count == 1 {
		l.firstTrigger = info.TriggerFrame
	}
	if l.frames, l.latest = l.frames+info.Frames, append(l.latest, info); endless && len(l.latest) > maxListed {
		l.latest = l.latest[1:]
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
	if r.done = r.bus.Err() != nil || r.Finished(r.Tally) || r.limit != ""; r.done {
		r.bus.Stop()
		return
	}
	r.arm()
	r.Rearm()
	if r.LogArmed(); r.AfterSave != nil {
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
	if r.closed = true; r.done {
		return
	}
	if r.fired != "" && r.ring.frames > 0 {
		r.fire()
	}
	switch {
	case r.Tally.Numbered > 0 && r.ring.frames == 0, r.saved.count > 0 && clean && !r.filling:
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
	if r.closed {
		for _, m := range r.marks {
			recording.Comments = append(recording.Comments, fmt.Sprintf("%s%s (at source frame %d, after the last that is stored)", event.MarkPrefix, m.text, m.frame))
		}
	}
	var err error
	if info.File, err = r.Save(recording); err != nil {
		r.bus.Fail(err)
		return
	}
	if r.declined = recording.declined; r.declined != "" {
		return
	}
	r.saved.add(*info, r.Repeat == 0)
	r.Tally.add(recording.Counts)
	if r.spent = recording.Counts; !r.closed && !r.Finished(r.Tally) {
		r.limit = recording.limit
	}
	r.log().Info("saved", "file", info.File, "frames", info.Frames, "bytes", info.Bytes)
}
