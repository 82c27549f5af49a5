package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/runtime"
)

// exportFlags are -w, and what it changes on the way.
type exportFlags struct {
	path, comment string
	setsComment   bool
	marks         newMarks
	unmark        show.FrameRanges
}

func (e *exportFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&e.path, "write", "w", "", "export the frames of what matches to `FILE`, as pcapng")
	flags.Var(&e.marks, "mark", "in the export, mark frames, as `FRAMES=TEXT` (repeatable)")
	flags.Var(framesFlag(&e.unmark), "unmark", "in the export, clear the marks of `FRAMES`, or of all")
	flags.StringVar(&e.comment, "comment", "", "in the export, replace the file's comments with `TEXT`; '' clears them")
}

func (e *exportFlags) edits() bool { return e.setsComment || e.marks != nil || e.unmark != nil }

type newMark struct {
	frames show.FrameRanges
	text   string
	used   bool
}

// newMarks is the value of --mark.
type newMarks []*newMark

func (m *newMarks) Type() string   { return "mark" }
func (m *newMarks) String() string { return "" }

func (m *newMarks) Set(value string) error {
	frames, text, _ := strings.Cut(value, "=")
	if text == "" {
		return errors.New("write FRAMES=TEXT, as in '17=first retry'")
	}
	mark := &newMark{text: text}
	*m = append(*m, mark)
	return framesFlag(&mark.frames).Set(frames)
}

// exporter writes the frames of events. Packets are written as they come. Events
// above them end out of order, so their frames are noted, and copied in a second pass.
type exporter struct {
	*showFile
	writer  *hw.Writer
	written int

	matched int      // the latest packet to match
	chosen  []uint64 // a bit for each frame
	spool   spool    // a pipe's frames, for the second pass
}

func (v *viewer) newExporter(file *showFile, source hw.Info) *exporter {
	e := &exporter{showFile: file}
	e.begin(source)
	return e
}

func (e *exporter) visitor() *runtime.Visitor {
	query, late, spooled := e.selection.Query(), e.selection.AbovePackets(), !e.canReread()
	ends := query.AfterFrame
	query.AfterFrame = func(raw *hw.Frame, f *lang.Frame) (err error) {
		if !late && f.Number == e.matched {
			err = e.failed(e.write(*raw, f.Number))
		} else if late && spooled {
			err = e.spool.add(raw)
		}
		if err != nil || ends == nil {
			return err
		}
		return ends(raw, f)
	}
	return query.Visitor(e.event)
}

func (e *exporter) begin(source hw.Info) {
	comments := slices.DeleteFunc(slices.Clone(source.Comments), func(comment string) bool {
		return e.export.setsComment || event.ProvenanceOf([]string{comment}).Format != 0
	})
	if e.export.comment != "" {
		comments = append(comments, e.export.comment)
	}
	origin := e.provenance
	origin.Format, origin.Source = max(origin.Format, event.RecordingFormat), cmp.Or(origin.Source, e.path)
	origin.Filtered = origin.Filtered || !e.selection.EveryFrame()
	e.writer = hw.NewWriter(e.showFile, hw.WriterOptions{Comments: append(comments, origin.Comment()), Application: "ibscript"})
}

func (e *exporter) event(p *lang.Packet) error {
	e.matched = p.Frame.Number
	for _, number := range p.Frames() {
		for len(e.chosen) <= number/64 {
			e.chosen = append(e.chosen, 0)
		}
		e.chosen[number/64] |= 1 << (number % 64)
	}
	return nil
}

func (e *exporter) write(f hw.Frame, number int) error {
	if e.provenance.Format == 0 || f.ID == 0 { // a recording's numbers lead further back
		f.ID = uint64(number)
	}
	if e.export.unmark.Has(number) {
		f.Comments = slices.DeleteFunc(slices.Clone(f.Comments), isMark)
	}
	for _, mark := range e.export.marks {
		if mark.frames.Has(number) {
			f.Comments, mark.used = append(slices.Clip(f.Comments), event.MarkPrefix+mark.text), true
		}
	}
	e.written++
	if err := e.writer.Write(&f); err != nil || e.file != nil {
		return err
	}
	return e.writer.Flush() // standard output may feed a live pipe
}

// reopen starts the second pass.
func (e *exporter) reopen() (hw.Capture, error) {
	if !e.canReread() {
		return e.spool.open()
	}
	return hw.Open(e.path)
}

func (e *exporter) copyChosen(frames int) error {
	source, err := e.reopen()
	if err != nil {
		return err
	}
	defer source.Close()
	var f hw.Frame
	for number := 1; number <= frames && number/64 < len(e.chosen); number++ {
		if err := source.Next(&f); err != nil {
			return fmt.Errorf("cannot read frame %d again: %w", number, err)
		}
		if e.chosen[number/64]>>(number%64)&1 == 0 {
			continue
		}
		if err := e.write(f, number); err != nil {
			return e.failed(err)
		}
	}
	return nil
}

func (e *exporter) end(summary runtime.Summary) error {
	if e.selection.AbovePackets() && len(e.chosen) > 0 {
		if err := e.copyChosen(summary.Frames); err != nil {
			return err
		}
	}
	for _, mark := range e.export.marks {
		if !mark.used {
			e.tell("note:", fmt.Sprintf("the mark %q is on no exported frame", mark.text))
		}
	}
	return e.commit(e.writer.Flush(), term.Count(e.written, "frame"))
}
