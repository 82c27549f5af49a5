package show

import (
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// Mark is a comment to put on frames.
type Mark struct {
	Frames FrameRanges
	Text   string
}

// isMark reports whether a frame's comment is one: all are, except the trigger's.
func isMark(comment string) bool { return !strings.HasPrefix(comment, event.TriggerPrefix) }

// ExportOptions says what an export changes on the way.
type ExportOptions struct {
	// Path names the source in the export's comments.
	Path string
	// Comment, unless nil, replaces the comments of the file.
	Comment *string
	// Unmark clears the marks of frames, before Marks are added.
	Unmark FrameRanges
	Marks  []Mark
	// Unbuffered passes each frame on at once, as for a live pipe.
	Unbuffered bool
}

// Exporter is the [runtime.Consumer] that writes the frames of the events as pcapng. It serves one run, and must be closed.
//
// Packets are written as they come. Events above them end out of order, so their frames are
// noted, and taken from an index when the run has ended. So are packets with a context.
type Exporter struct {
	// Written counts frames.
	Written int

	options ExportOptions
	origin  event.Provenance // of the source
	writer  *hw.Writer
	visitor counter
	used    []bool // by mark

	matched int          // the latest packet to match
	index   *trace.Index // nil for packets that are written as they come
	chosen  []uint64     // a bit for each frame
}

// counter is a consumer that counts its events.
type counter interface {
	runtime.Consumer
	Matched() int
}

// Exporter returns a consumer that writes to w, for a run that is to read source.
func (s *Selection) Exporter(w io.Writer, source hw.Capture, options ExportOptions) *Exporter {
	e := &Exporter{options: options, origin: event.ProvenanceOf(source.Info().Comments), used: make([]bool, len(options.Marks))}
	comments, origin := event.Derive(source.Info().Comments, options.Path, !s.EveryFrame())
	if options.Comment != nil {
		comments = slices.DeleteFunc([]string{*options.Comment}, func(comment string) bool { return comment == "" })
	}
	e.writer = hw.NewWriter(w, hw.WriterOptions{Comments: append(comments, origin.Comment()), Application: "ibscript"})

	if s.AbovePackets() || s.options.Context > 0 {
		e.index = trace.NewIndex(source, trace.Options{FramesOnly: true})
		e.visitor = s.visitor(false, e.choose)
		return e
	}
	query := s.Query()
	query.AfterFrame = e.writingBefore(query.AfterFrame)
	e.visitor = query.Visitor(func(p *lang.Packet) error {
		e.matched = p.Frame.Number
		return nil
	})
	return e
}

// writingBefore writes a frame that has matched, and then calls next, which may be nil.
func (e *Exporter) writingBefore(next func(*hw.Frame, *lang.Frame) error) func(*hw.Frame, *lang.Frame) error {
	return func(raw *hw.Frame, f *lang.Frame) (err error) {
		if f.Number == e.matched {
			err = e.write(*raw, f.Number)
		}
		if err != nil || next == nil {
			return err
		}
		return next(raw, f)
	}
}

func (e *Exporter) choose(p *dec.Packet) error {
	frames := p.Frames
	if len(frames) == 0 {
		frames = []int{p.Frame.Number}
	}
	for _, number := range frames {
		for len(e.chosen) <= number/64 {
			e.chosen = append(e.chosen, 0)
		}
		e.chosen[number/64] |= 1 << (number % 64)
	}
	return nil
}

func (e *Exporter) write(f hw.Frame, number int) error {
	f.ID = e.origin.Original(&f, number)
	if e.options.Unmark.Has(number) {
		f.Comments = slices.DeleteFunc(slices.Clone(f.Comments), isMark)
	}
	for i, mark := range e.options.Marks {
		if mark.Frames.Has(number) {
			f.Comments, e.used[i] = append(slices.Clip(f.Comments), event.MarkPrefix+mark.Text), true
		}
	}
	e.Written++
	err := e.writer.Write(&f)
	if err != nil || !e.options.Unbuffered {
		return err
	}
	return e.writer.Flush()
}

// Start implements [runtime.Consumer].
func (e *Exporter) Start(run *runtime.Run) error {
	err := e.visitor.Start(run)
	if err != nil || e.index == nil {
		return err
	}
	return e.index.Start(run)
}

// Finish implements [runtime.Consumer].
func (e *Exporter) Finish(summary runtime.Summary) error {
	if e.index != nil {
		err := e.writeChosen(summary)
		if err != nil {
			return err
		}
	}
	return e.writer.Flush()
}

func (e *Exporter) writeChosen(summary runtime.Summary) error {
	err := e.index.Finish(summary)
	if err != nil {
		return err
	}
	t, err := e.index.Trace()
	if err != nil {
		return err
	}
	for i, word := range e.chosen {
		for ; word != 0; word &= word - 1 {
			number := i*64 + bits.TrailingZeros64(word)
			f, err := t.Frame(number)
			if err == nil {
				err = e.write(f, number)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Matched counts the events, once the run has ended.
func (e *Exporter) Matched() int { return e.visitor.Matched() }

// UnusedMarks returns those that are on no frame of the export.
func (e *Exporter) UnusedMarks() (unused []Mark) {
	for i, mark := range e.options.Marks {
		if !e.used[i] {
			unused = append(unused, mark)
		}
	}
	return unused
}

// Close frees the room of the index.
func (e *Exporter) Close() {
	if e.index != nil {
		e.index.Close()
	}
}
