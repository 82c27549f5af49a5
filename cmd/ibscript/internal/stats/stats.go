// Package stats sums up a trace in one pass and in bounded memory.
package stats

import (
	"context"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// Options says what to collect. The zero value suits a screen.
type Options struct {
	// Path names the trace in the report.
	Path string
	// Filter is a condition that narrows what is counted.
	Filter string
	// Top is how many rows a table lists: 0 means 10, and a negative number all.
	Top int
	// Interval is the step of the rates. 0 chooses one.
	Interval time.Duration
	// LinkRate, in bits per second, adds the utilisation.
	LinkRate float64
	// Plots adds data to draw.
	Plots bool
	// Focus numbers frames whose connections are to be plotted, with the packets around them.
	Focus []int
}

// Collect reads a source to its end. One that breaks off, or a cancelled context, gives a report that is not Complete.
func Collect(ctx context.Context, engine *runtime.Engine, source hw.Capture, o Options) (*Report, error) {
	summary, err := engine.ScanLevels(ctx, source)
	if err != nil {
		return nil, err
	}
	return &Report{Format: Format, Path: o.Path, Complete: summary.Complete, Problem: summary.Problem, File: File{Frames: summary.Frames}}, nil
}
