// Package stats sums up a trace in one pass and in bounded memory.
package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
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
	// Between names the stretches to time.
	Between []Stretch
	// Plots adds data to draw.
	Plots bool
	// Focus numbers frames whose connections are to be plotted, with the packets around them.
	Focus []int
}

// Collector is ready to read one trace.
type Collector struct {
	options Options
	engine  *runtime.Engine
	compiler
	filter *dec.Condition
	taps   []event.Tap

	file      fileFacts
	traffic   traffic
	faults    []*Fault
	latencies []*latency
	log       logCounts
}

// Collect is [New] and then [Collector.Read].
func Collect(ctx context.Context, engine *runtime.Engine, source hw.Capture, o Options) (*Report, error) {
	c, err := New(engine, o)
	if err != nil {
		return nil, err
	}
	return c.Read(ctx, source)
}

// New checks the options, before a trace is opened.
func New(engine *runtime.Engine, o Options) (c *Collector, err error) {
	if o.Top = cmp.Or(o.Top, DefaultTop); o.Top < 0 {
		o.Top = math.MaxInt
	}
	c = &Collector{options: o, engine: engine, compiler: compiler{program: handle.Of(engine.Program())}}
	if o.Filter != "" {
		if c.filter, err = c.program.Typed(o.Filter).Condition(dec.Plain("-Y", o.Filter)); err != nil {
			return nil, err
		}
	}
	c.listenToFrames()
	c.listenToFaults()
	c.listenToLatencies()
	c.listenToLog()
	if c.err != nil {
		return nil, fmt.Errorf("a decoder replaces a header that the statistics read: %w", c.err)
	}
	if c.latencies == nil {
		return nil, fmt.Errorf(`-Y %q chooses %s events, of which there are no statistics; "ibscript show --count" counts them`, o.Filter, c.filter.Level.Name)
	}
	return c, nil
}

// reaches reports whether the filter can be asked of a level's events. Nil means packets.
func (c *Collector) reaches(level *dec.Level) bool {
	return c.filter == nil || c.filter.Level == nil || cmp.Or(level, c.program.Levels()[0]).Encloses(c.filter.Level)
}

// listen adds a tap for the events that the filter chooses, and reports whether there can be any.
func (c *Collector) listen(tap event.Tap) bool {
	if c.err != nil || !c.reaches(tap.Level) {
		return false
	}
	if tap.Outline = true; c.filter != nil {
		tap.Outline = !slices.ContainsFunc(c.program.Headers(), func(h *dec.Header) bool { return c.filter.Headers.Has(h) && h.Name != "conn" })
		bind := tap.Bind
		tap.Uses = append(tap.Uses, c.filter.Usage)
		tap.Bind = func(s *dec.Shape) func(*dec.Packet) { return c.narrow(s, bind) }
	}
	c.taps = append(c.taps, tap)
	return true
}

func (c *Collector) narrow(s *dec.Shape, bind func(*dec.Shape) func(*dec.Packet)) func(*dec.Packet) {
	if c.filter == nil {
		return bind(s)
	}
	test := c.filter.Bind(s)
	if test.Is(dec.False) {
		return nil
	}
	do := bind(s)
	if do == nil {
		return nil
	}
	return func(p *dec.Packet) {
		if test.Eval(p) == dec.True {
			do(p)
		}
	}
}

// listenToFrames sees every frame, since the facts of the file are not narrowed.
func (c *Collector) listenToFrames() {
	c.file.begin(c.options.Between, &c.traffic.total)
	tap, counts := event.Tap{}, c.reaches(nil)
	if counts {
		if tap.Uses = c.traffic.begin(&c.compiler, c.options); c.filter != nil {
			tap.Uses = append(tap.Uses, c.filter.Usage)
		}
	}
	// An ERF record that holds no packet stays whole, but capinfos counts only its contents.
	contents := c.expr("erf.wire_length")
	tap.Uses = append(tap.Uses, c.takeUses()...)
	tap.Bind = func(s *dec.Shape) func(*dec.Packet) {
		record := bindNumber(contents, s)
		var count func(*dec.Packet)
		if counts {
			count = c.narrow(s, c.traffic.bind)
		}
		return func(p *dec.Packet) {
			if count != nil {
				count(p)
			}
			if c.file.add(&p.Frame); record.present {
				uncounted := p.Frame.Length - min(int(record.Load(p)), p.Frame.Length)
				c.file.Bytes, c.file.Captured = c.file.Bytes-uncounted, c.file.Captured-min(uncounted, p.Frame.Captured)
			}
		}
	}
	c.taps = append(c.taps, tap)
}

// Start implements [runtime.Consumer].
func (c *Collector) Start(run *runtime.Run) error {
	bus := handle.Of(run).Bus
	for _, tap := range c.taps {
		tap.Level = bus.Level(tap.Level)
		err := bus.Tap(tap)
		if err != nil {
			return err
		}
	}
	return nil
}

// Finish implements [runtime.Consumer].
func (c *Collector) Finish(runtime.Summary) error { return nil }

// Read reads a source to its end. One that breaks off, or a cancelled context, gives a report that is not Complete.
func (c *Collector) Read(ctx context.Context, source hw.Capture) (*Report, error) {
	summary, err := c.engine.Run(ctx, source, c)
	if err != nil {
		return nil, err
	}
	o := c.options
	r := &Report{
		Format: Format, Path: o.Path, Filter: o.Filter, Notes: append([]string{}, summary.Notes...),
		Complete: summary.Complete, Offset: summary.Offset, Problem: summary.Problem,
	}
	if o.Plots {
		r.Plots = &Plots{Latency: []LatencyPlot{}, PSN: []PSNPlot{}}
	}
	c.file.report(r, source, summary, o.Top)
	c.log.report(r)
	c.reportFaults(r, summary.Dropped)
	c.reportLatencies(r)
	switch {
	case r.File.Log:
		if o.Interval > 0 || o.LinkRate > 0 {
			r.Notes = append(r.Notes, "a log has no rates, so --interval and --link-rate do nothing")
		}
	case c.reaches(nil):
		c.traffic.report(r, o)
	default:
		r.Notes = append(r.Notes, fmt.Sprintf("the filter chooses %s events, so packets are not counted", c.filter.Level.Name))
	}
	return r, c.file.reportTimings(r, o.LinkRate)
}
