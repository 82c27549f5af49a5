package view

import (
	"cmp"
	"context"
	"io"
	"iter"
	"mime"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/extract"
	"github.com/ibscript/ibscript/trace"
)

// An export is some frames of a trace, with the user's markers.
type export struct {
	trace   *trace.Trace
	frames  iter.Seq[int]
	count   int
	markers []marker
	source  string // the capture's name
	name    string
}

// exportSummary lets the page say what a download will hold, or why there is none, before it starts one.
type exportSummary struct {
	Name   string `json:"name"`
	Frames int    `json:"frames"`
}

func (v *Viewer) describeExport(c *call) (exportSummary, error) {
	e, err := v.prepareExport(c)
	return exportSummary{e.name, e.count}, err
}

func (v *Viewer) serveExport(c *call, w http.ResponseWriter) error {
	e, err := v.prepareExport(c)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-pcapng")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": e.name}))
	return e.write(c.ctx, w)
}

// prepareExport takes the frames of the listed rows, or of those among them that are selected.
func (v *Viewer) prepareExport(c *call) (export, error) {
	rows, err := c.listing()
	if err != nil {
		return export{}, err
	}
	e, part := export{source: filepath.Base(v.options.Path)}, "rows"
	if c.text("first") == "" && c.text("frame") == "" {
		e.frames, err = rows.frames(c.ctx)
		c.reading, _ = c.session.reading.get() // that has waited for the whole trace
	} else {
		part = "selection"
		e.frames, err = c.selectedFrames(rows)
	}
	if err != nil {
		return export{}, err
	}
	for range e.frames {
		e.count++
	}
	if e.count == 0 {
		return export{}, refuse("there are no frames to export")
	}
	e.trace, e.name = c.trace, extract.Stems(v.options.Path)[0]+"-"+part+".pcapng"
	e.markers, err = v.ownMarkers(c)
	return e, err
}

// selectedFrames gives those of one event, of one packet, or of the rows that end between two frames.
func (c *call) selectedFrames(rows *listing) (iter.Seq[int], error) {
	if c.text("first") == "" {
		p, err := c.event()
		if err != nil {
			return nil, err
		}
		return slices.Values(slices.Compact(slices.Sorted(slices.Values(framesOf(p))))), nil
	}
	first, last, err := c.frameRange()
	if err != nil {
		return nil, err
	}
	from, fromErr := c.trace.Ordinal(rows.level.Name, first)
	to, toErr := c.trace.Ordinal(rows.level.Name, last+1)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if rows.search != nil && rows.search.found.Searched() < to {
		if err := rows.search.wait(c.ctx); err != nil {
			return nil, err
		}
	}
	return rows.framesOfRows(c.ctx, c.trace, rows.rowOf(from), rows.rowOf(to))
}

// write makes a pcapng file, which says where each frame came from as "ibscript show -w" does.
func (e export) write(ctx context.Context, w io.Writer) error {
	comments := e.trace.Info().Comments
	source := event.ProvenanceOf(comments)
	comments, derived := event.Derive(comments, e.source, e.count < e.trace.Len())
	writer := hw.NewWriter(w, hw.WriterOptions{Comments: append(comments, derived.Comment()), Application: "ibscript"})
	notes := map[int]string{}
	for _, m := range e.markers {
		notes[m.Frame] = event.MarkPrefix + m.comment()
	}
	for number := range e.frames {
		f, err := e.trace.Frame(number)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		f.ID = source.Original(&f, number)
		if note := notes[number]; note != "" && !slices.Contains(f.Comments, note) {
			f.Comments = append(f.Comments, note)
		}
		if err := writer.Write(&f); err != nil {
			return err
		}
	}
	return writer.Flush()
}
