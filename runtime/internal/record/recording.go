package record

import (
	"cmp"
	"fmt"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
)

// Info describes one recording, as runtime.RecordingInfo does.
type Info struct {
	File         string
	TriggerFrame *int
	Trigger      string
	FirstFrame   int
	LastFrame    int
	Frames       int
	Bytes        int64
	Early        bool
	Short        bool
	Deleted      bool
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
	Index    int
	Counts   bool
	Comments []string
	// Save may set Declined to say why it has not kept the recording, and Limit to end the run after it.
	Declined, Limit string

	ring *ring
}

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
