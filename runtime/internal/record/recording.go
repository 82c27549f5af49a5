package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
)

// Info describes one recording. Frame numbers are those of the source.
type Info struct {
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

func (i *Info) describe(origin event.Provenance) string {
	text := fmt.Sprintf("Recorded by ibscript from frames %d to %d of %s.", i.FirstFrame, i.LastFrame, cmp.Or(origin.Source, "its source"))
	if i.TriggerFrame != nil {
		text += fmt.Sprintf(" Triggered at frame %d: %s.", *i.TriggerFrame, i.Trigger)
	} else if origin.Mode != string(Snapshot) {
		text += " Nothing triggered."
	}
	if origin.Filtered {
		text += " Frames were filtered."
	}
	if origin.Truncated {
		text += " Payloads were cut."
	}
	return text + " A packet's id is its number in the source."
}

// Recording is a finished recording. It is valid only while it is being saved.
type Recording struct {
	Info
	// Index counts the recordings of a run and of those that it resumes, from 1.
	Index int
	// Counts says that it counts towards Repeat: it has a trigger, or is a full snapshot.
	Counts bool
	// Comments are for the file as a whole.
	Comments []string

	ring     *ring
	limit    string
	declined string
}

// Decline says why Save has not kept a recording that does not count. That becomes a note of the result.
func (r *Recording) Decline(reason string) { r.declined = reason }

// MakeLast ends the run once this recording is saved, unless the reason is empty. That becomes the result's Limit.
func (r *Recording) MakeLast(reason string) { r.limit = reason }

// Frames yields the stored frames, with comments for the trigger and the marks. Each one's ID is its number in the source.
func (r *Recording) Frames() hw.Source { return commented{r.ring.reader(), &r.Info} }

type commented struct {
	*reader
	info *Info
}

func (c commented) Next(f *hw.Frame) error {
	err := c.reader.Next(f)
	if at := c.info.TriggerFrame; err == nil && at != nil && f.ID == uint64(*at) {
		f.Comments = append([]string{fmt.Sprintf("%s%s (source frame %d)", event.TriggerPrefix, c.info.Trigger, *at)}, f.Comments...)
	}
	return err
}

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
