package stats

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime"
)

// maxMarkBytes bounds the comments that are kept, each with its overhead.
const maxMarkBytes, markOverhead = 4 << 20, 64

// fileFacts sees every frame, whatever the filter.
type fileFacts struct {
	File
	stopwatches
	times     extent
	marks     []Mark
	markCount int
	markBytes int
}

func (f *fileFacts) add(frame *dec.Frame) {
	f.Bytes, f.Captured = f.Bytes+frame.Length, f.Captured+frame.Captured
	f.times.add(frame.Time)
	if frame.Delta < 0 {
		f.StepsBack++
	}
	if frame.Comment != "" || f.watches != nil {
		f.look(frame)
	}
}

// discountRecord counts only the contents of an ERF record that holds no packet, and so was kept whole. So does capinfos.
func (f *fileFacts) discountRecord(frame *dec.Frame, contents int) {
	uncounted := frame.Length - min(contents, frame.Length)
	f.Bytes, f.Captured = f.Bytes-uncounted, f.Captured-min(uncounted, frame.Captured)
}

func (f *fileFacts) look(frame *dec.Frame) {
	here := Mark{Frame: frame.Number, Time: frame.Time}
	f.pass(here)
	for comment := range strings.Lines(frame.Comment) {
		if strings.HasPrefix(comment, hw.SamplePrefix) {
			continue
		}
		comment = strings.TrimSuffix(comment, "\n")
		here.Text, here.Trigger = strings.CutPrefix(comment, event.TriggerPrefix)
		if !here.Trigger {
			here.Text = strings.TrimPrefix(comment, event.MarkPrefix)
		}
		f.passMark(here)
		f.markCount++
		if f.markBytes < maxMarkBytes {
			here.Text = strings.Clone(here.Text)
			f.marks, f.markBytes = append(f.marks, here), f.markBytes+len(here.Text)+markOverhead
		}
	}
}

func (f *fileFacts) report(r *Report, source hw.Source, summary runtime.Summary, top int) {
	var info hw.Info
	if capture, ok := source.(hw.Capture); ok {
		info = capture.Info()
		_, f.Size = capture.Progress()
	}
	f.Format, f.Compression, f.Frames, f.Origin = info.Format, info.Compression, summary.Frames, summary.Origin
	f.Start, f.Duration = f.times.earliest, f.times.duration()
	f.Comments, f.Interfaces = append([]string{}, info.Comments...), []Interface{}
	for _, port := range info.Interfaces {
		f.Interfaces = append(f.Interfaces, Interface{port.Name, port.LinkType.String(), port.SnapLength})
	}
	r.File, r.Marks = f.File, Marks{Rows: []Mark{}}
	trigger := slices.IndexFunc(f.marks, func(m Mark) bool { return m.Trigger })
	for i, mark := range f.marks {
		if i < listed(top, f.markCount) || i == trigger {
			r.Marks.Rows = append(r.Marks.Rows, mark)
		}
	}
	r.Marks.Omitted = f.markCount - len(r.Marks.Rows)
}
