package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/internal/comment"
)

// maxSize bounds the bytes of one extract.
const maxSize = 64 << 20

// render writes a selection as pcapng. It gives nil if that is too large.
func (c *cutter) render(j *job, s selection, reproduces bool) ([]byte, error) {
	var file bytes.Buffer
	origin := event.ProvenanceOf(c.Trace.Info().Comments)
	writer := hw.NewWriter(&file, hw.WriterOptions{Comments: c.fileComments(j, s, reproduces), Application: "ibscript"})
	comments := comment.ByFrame(j.Finding)
	for _, number := range s.frames {
		f, err := c.Trace.Frame(number)
		if err != nil || file.Len() > maxSize {
			return nil, err
		}
		f.ID = origin.Original(&f, number)
		f.Comments = comment.Replace(f.Comments, comments[number]...)
		err = writer.Write(&f)
		if err != nil {
			return nil, err
		}
	}
	if s.clock {
		end := hw.ClockReport(c.Trace.Summary().Origin + c.Trace.Duration())
		end.Comments = []string{comment.Prefix + "no packet: the trace went on until this time"}
		err := writer.Write(&end)
		if err != nil {
			return nil, err
		}
	}
	err := writer.Flush()
	if err != nil || file.Len() > maxSize {
		return nil, err
	}
	return file.Bytes(), nil
}

func (c *cutter) fileComments(j *job, s selection, reproduces bool) []string {
	how := "to reproduce: " + j.command
	if !reproduces {
		how = "the rule does not fire on these frames alone"
	}
	at, _ := slices.BinarySearch(s.frames, j.Frame)
	kept, origin := event.Derive(c.Trace.Info().Comments, c.Result.Path, s.filtered)
	return comment.Replace(kept, comment.Describe(j.Finding),
		fmt.Sprintf("%sframe %d here is frame %d of %s, whose numbers the comments use", comment.Prefix, at+1, j.Frame, dec.Printable(cmp.Or(c.Result.Path, "the trace"))),
		comment.Prefix+dec.Printable(how), origin.Comment())
}
