// Package stats sums up a trace in one pass and in bounded memory: its errors, traffic, connections, latencies and rates.
//
// [Collect] reads a trace for its statistics alone. A [Collector] shares a run with the rules, queries or an index.
// Either gives a [Report], whose JSON is that of "ibscript stats --json".
package stats

import (
	"context"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// DefaultTop is what a Top of 0 means.
const DefaultTop = 10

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
	// Priorities gives the priority of some DSCPs. Other packets have that of their VLAN tag, or else their DSCP divided by 8.
	Priorities map[int]int
	// Between names the stretches to time.
	Between []Stretch
	// Plots adds data to draw.
	Plots bool
	// Brief, which is much cheaper, gives only the report's File and Latency. The other options then do nothing.
	Brief bool
}

// Check returns the error with which a [Collector] would refuse to start on an engine, such as a mistake in the Filter.
// Use it to fail before a port is opened.
func (o Options) Check(engine *runtime.Engine) error {
	return NewCollector(o).compile(handle.Of(engine.Program()))
}

// Collect reads a source to its end, in a run with no other consumer.
// One that breaks off, or a cancelled context, gives a report that is not Complete.
func Collect(ctx context.Context, engine *runtime.Engine, source hw.Source, o Options) (*Report, error) {
	c := NewCollector(o)
	_, err := engine.Run(ctx, source, c)
	return c.Report(), err
}
