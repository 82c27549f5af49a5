// Package diff compares two runs of the same work, as "ibscript diff" does. [Run] reads both, and adds to
// their [trace.Comparison] the frames around the first difference and what moved in latency and rate.
package diff

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// Format is the version of a report's JSON.
const Format = 1

// DefaultContext is how many frames the command shows before and after the first difference.
const DefaultContext = 3

// Options adjusts [Run].
type Options struct {
	trace.CompareOptions
	// Paths names the old trace and the new one.
	Paths [2]string
	// Context is how many frames of its conversation are given before and after the first difference.
	Context int
}

// Report is a comparison with what a reader needs beside it. In each of its pairs the old trace comes first.
type Report struct {
	Format int       `json:"format"`
	Paths  [2]string `json:"paths"`
	Frames [2]int    `json:"frames"`
	// Files are those of a trace that was rotated.
	Files [2]hw.Parts `json:"files,omitzero"`
	*trace.Comparison
	// Around has the frames around the first difference.
	Around [2][]Line `json:"around"`
	// Figures have no bearing on whether the traces are alike.
	Figures []Figure `json:"figures"`
}

// Line is one frame, as show prints it.
type Line struct {
	Frame int    `json:"frame"`
	Text  string `json:"text"`
}

// Run reads the old source and the new one, side by side, and compares them.
func Run(ctx context.Context, engine *runtime.Engine, sources [2]hw.Source, options Options) (*Report, error) {
	if err := options.Check(engine); err != nil {
		return nil, err
	}
	var (
		traces  [2]*trace.Trace
		figures [2]*stats.Report
		errs    [2]error
		reading sync.WaitGroup
	)
	for side, source := range sources {
		index := trace.NewIndex(source, options.IndexOptions(engine))
		defer index.Close()
		reading.Go(func() {
			collector := stats.NewCollector(stats.Options{Path: options.Paths[side], Brief: true})
			_, err := engine.Run(ctx, source, collector, index)
			if err == nil {
				figures[side] = collector.Report()
				traces[side], err = index.Trace()
			}
			if err != nil {
				errs[side] = problem.InFile(options.Paths[side], err)
			}
		})
	}
	reading.Wait()
	if err := errors.Join(errs[0], errs[1], ctx.Err()); err != nil {
		return nil, err
	}
	comparison, err := trace.Compare(ctx, engine, traces[0], traces[1], options.CompareOptions)
	if err != nil {
		return nil, err
	}
	r := &Report{Format: Format, Paths: options.Paths, Comparison: comparison, Figures: Figures(figures[0], figures[1])}
	for side, t := range traces {
		r.Frames[side], r.Around[side] = t.Len(), []Line{}
		if capture, isFile := sources[side].(hw.Capture); isFile {
			r.Files[side] = capture.Info().Files
			r.Notes = append(r.Notes, event.GapNotes(r.Files[side])...)
		}
		if r.First != nil && r.First.Frames[side] > 0 {
			r.Around[side], errs[side] = around(t, r.First.Frames[side], options.Context)
		}
	}
	return r, errors.Join(errs[0], errs[1])
}

// around takes the frame's neighbours in the file if its conversation has no others.
func around(t *trace.Trace, frame, reach int) (lines []Line, err error) {
	excerpts, err := t.Around([]int{frame}, reach, reach)
	if err != nil {
		return nil, err
	}
	frames := excerpts[0].Frames
	if len(frames) == 1 {
		frames = nil
		for n := max(frame-reach, 1); n <= min(frame+reach, t.Len()); n++ {
			frames = append(frames, n)
		}
	}
	render := show.Renderer(t.Program(), 0, false)
	for _, n := range frames {
		p, err := t.Packet(n)
		if err != nil {
			return nil, err
		}
		lines = append(lines, Line{n, strings.TrimRight(string(render(nil, p)), "\n")})
	}
	return lines, nil
}

// Explain is the [runtime.CompareFunc] behind a test's assert.alike.
func Explain(ctx context.Context, engine *runtime.Engine, sources [2]hw.Source, level string, ignore []string) (string, error) {
	options := Options{trace.CompareOptions{Level: level, Ignore: ignore}, [2]string{"golden", "actual"}, DefaultContext}
	r, err := Run(ctx, engine, sources, options)
	if err != nil || r.Alike {
		return "", err
	}
	r.Figures = nil
	var text strings.Builder
	err = r.WriteText(&text, false)
	return strings.TrimSpace(text.String()), err
}
