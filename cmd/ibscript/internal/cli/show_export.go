package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/show"
)

// exportFlags are -w, and what it changes on the way.
type exportFlags struct {
	path    string
	options show.ExportOptions
}

func (e *exportFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&e.path, "write", "w", "", "export the frames of what matches to `FILE`, as pcapng")
	flags.Var(flagFunc{"mark", e.addMark}, "mark", "in the export, mark frames, as `FRAMES=TEXT` (repeatable)")
	flags.Var(framesFlag(&e.options.Unmark), "unmark", "in the export, clear the marks of `FRAMES`, or of all")
	flags.Var(flagFunc{"string", e.setComment}, "comment", "in the export, replace the file's comments with `TEXT`; '' clears them")
}

func (e *exportFlags) edits() bool {
	return e.options.Comment != nil || e.options.Marks != nil || e.options.Unmark != nil
}

func (e *exportFlags) setComment(text string) error {
	e.options.Comment = &text
	return nil
}

func (e *exportFlags) addMark(value string) error {
	list, text, _ := strings.Cut(value, "=")
	if text == "" {
		return errors.New("write FRAMES=TEXT, as in '17=first retry'")
	}
	frames, err := show.ParseFrames(list)
	e.options.Marks = append(e.options.Marks, show.Mark{Frames: frames, Text: text})
	return err
}

func (v *viewer) newExporter(file *showFile, source hw.Capture) *show.Exporter {
	options := v.export.options
	options.Path, options.Unbuffered = v.path, file.file == nil // standard output may feed a live pipe
	return v.selection.Exporter(file, source, options)
}

func (v *viewer) finishExport(file *showFile, exporter *show.Exporter) error {
	for _, mark := range exporter.UnusedMarks() {
		v.tell("note:", fmt.Sprintf("the mark %q is on no exported frame", mark.Text))
	}
	return file.commit(nil, term.Count(exporter.Written, "frame"))
}
