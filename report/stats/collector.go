package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// Collector is the [runtime.Consumer] that makes a [Report]. It serves one run.
type Collector struct {
	options  Options
	compiler compiler
	filter   *dec.Condition
	taps     []event.Tap
	pump     *event.Pump

	file          fileFacts
	traffic       traffic
	faults        []*Fault
	latencies     []*latency
	declared      []*declaredLevel
	nccl          ncclSums
	reordered     []Reordered
	sprayedLosses sprayedLosses
	log           logCounts
	sides         event.Sides

	report *Report
}

// NewCollector returns a consumer that sums up a trace.
func NewCollector(o Options) *Collector {
	if o.Brief {
		o = Options{Path: o.Path, Brief: true}
	}
	pageRows := maxPageRows
	if o.Top > 0 {
		pageRows = min(pageRows, o.Top)
	}
	o.Top = cmp.Or(o.Top, DefaultTop)
	if o.Top < 0 {
		o.Top = math.MaxInt
	}
	c := &Collector{options: o}
	c.traffic.connections.pageRows = pageRows
	return c
}

// Start implements [runtime.Consumer]. The Filter may name what the decoders of the run's script add.
func (c *Collector) Start(run *runtime.Run) error {
	c.pump = handle.Of(run)
	bus := c.pump.Bus
	if err := c.compile(bus.Program); err != nil {
		return err
	}
	if !c.options.Brief {
		c.traffic.early = event.EarlyIn[onWire](c.pump)
		c.pump.OnRevision(c.traffic.connections.revise)
	}
	for _, tap := range c.taps {
		tap.Level = bus.Level(tap.Level)
		if err := bus.Tap(tap); err != nil {
			return err
		}
	}
	if c.filter != nil {
		c.pump.WantFinal(c.filter.Headers)
	}
	return nil
}

// Finish implements [runtime.Consumer]. It fails if a complete trace lacks a point of [Options.Between].
func (c *Collector) Finish(summary runtime.Summary) error {
	o := c.options
	r := &Report{
		Format: Format, Path: o.Path, Filter: o.Filter, Notes: append([]string{}, summary.Notes...),
		Complete: summary.Complete, Offset: summary.Offset, Problem: summary.Problem, Causes: []Cause{}, Stalls: []Stall{},
	}
	if o.Plots {
		r.Plots = &Plots{Latency: []LatencyPlot{}, PSN: []PSNPlot{}, Stragglers: []StragglerPlot{}, Stalls: []Points{}}
	}
	c.file.Untimed = c.pump.Provenance.Untimed()
	c.file.report(r, c.pump.Source, summary, o.Top)
	if o.Brief {
		c.reportLatencies(r)
		c.traffic.withholdLatencies(r)
		c.pump, c.report = nil, r
		return nil
	}
	c.log.report(r)
	c.reportFaults(r, summary.Dropped)
	c.reportLatencies(r)
	c.reportCommands(r)
	c.nccl.report(r, o.Top)
	c.reportReordering(r)
	c.sprayedLosses.report(r)
	c.traffic.withholdLatencies(r)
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
	if r.File.Untimed {
		r.dropTimes()
	}
	r.rankCauses()
	c.pump, c.traffic.early, c.report = nil, nil, r
	return c.file.reportTimings(r, o.LinkRate)
}

// Report returns the statistics, or nil before Finish.
func (c *Collector) Report() *Report { return c.report }

// compile makes the taps.
func (c *Collector) compile(program *dec.Program) error {
	c.compiler.program, c.sides = program, event.SidesOf(program)
	if text := c.options.Filter; text != "" {
		filter, err := program.Typed(text).Condition(dec.Plain("-Y", text))
		if err != nil {
			return err
		}
		c.filter = filter
	}
	if c.options.Brief {
		c.listenToFile()
		c.listenToCommands()
		c.listenToLatencies()
	} else {
		c.listenToFrames()
		c.listenToCommands()
		c.listenToNCCL()
		c.listenToFaults()
		c.listenToLatencies()
		c.listenToReordering()
		c.listenToCongestion()
		c.listenToLog()
	}
	if c.compiler.err != nil {
		return fmt.Errorf("a decoder replaces a header that the statistics read: %w", c.compiler.err)
	}
	if c.latencies == nil {
		return fmt.Errorf(`-Y %q chooses %s events, of which there are no statistics; "ibscript show --count" counts them`, c.options.Filter, c.filter.Level.Name)
	}
	return nil
}

// reaches reports whether the filter can be asked of a level's events. Nil means packets.
func (c *Collector) reaches(level *dec.Level) bool {
	return c.filter == nil || c.filter.Level == nil || cmp.Or(level, c.compiler.program.Levels()[0]).Encloses(c.filter.Level)
}

// listen adds a tap for the events that the filter chooses, and reports whether there can be any.
func (c *Collector) listen(tap event.Tap) bool {
	if c.compiler.err != nil || !c.reaches(tap.Level) {
		return false
	}
	tap.Outline = true
	if c.filter != nil {
		needsWholeEvent := func(h *dec.Header) bool { return c.filter.Headers.Has(h) && h.Name != "conn" }
		tap.Outline = !slices.ContainsFunc(c.compiler.program.Headers(), needsWholeEvent)
		bind, gauge := tap.Bind, tap.Gauge
		if gauge != nil {
			bind, tap.Gauge = func(*dec.Shape) func(*dec.Packet) { return gauge.Read }, nil
		}
		tap.Uses = append(tap.Uses, c.filter.Usage)
		tap.Bind = func(s *dec.Shape) func(*dec.Packet) { return c.narrow(s, bind) }
	}
	c.taps = append(c.taps, tap)
	return true
}

// narrow binds a tap's work so that it is done only for what the filter chooses.
func (c *Collector) narrow(s *dec.Shape, bind func(*dec.Shape) func(*dec.Packet)) func(*dec.Packet) {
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

// listenToFile is [Collector.listenToFrames] for a brief report.
func (c *Collector) listenToFile() {
	c.listenToSampling()
	c.file.begin(nil, nil)
	erfContents := c.compiler.expr("erf.wire_length")
	c.taps = append(c.taps, event.Tap{Uses: c.compiler.takeUses(), Bind: func(s *dec.Shape) func(*dec.Packet) {
		contents := bindNumber(erfContents, s)
		return func(p *dec.Packet) {
			c.file.add(&p.Frame)
			if contents.present {
				c.file.discountRecord(&p.Frame, int(contents.Load(p)))
			}
		}
	}})
}

// listenToFrames sees every frame, since the facts of the file are not narrowed.
func (c *Collector) listenToFrames() {
	c.file.begin(c.options.Between, c.traffic.counted)
	tap, countsTraffic := event.Tap{}, c.reaches(nil)
	if countsTraffic {
		c.traffic.begin(&c.compiler, c.options)
		if c.filter != nil {
			tap.Uses = append(tap.Uses, c.filter.Usage)
		}
	}
	erfContents := c.compiler.expr("erf.wire_length")
	tap.Uses = append(tap.Uses, c.compiler.takeUses()...)
	tap.Bind = func(s *dec.Shape) func(*dec.Packet) {
		contents := bindNumber(erfContents, s)
		var l *layout
		chosen := dec.Fixed(dec.True)
		if c.filter != nil && countsTraffic {
			chosen = c.filter.Bind(s)
		}
		if countsTraffic && !chosen.Is(dec.False) {
			l = c.traffic.bind(s)
		}
		always := chosen.Is(dec.True)
		return func(p *dec.Packet) {
			if l != nil && (always || chosen.Eval(p) == dec.True) {
				c.traffic.count(l, p)
			} else if key, connected := c.sides.Of(p); connected {
				c.traffic.connections.hide(key, p.Frame.Number)
			}
			c.file.add(&p.Frame)
			if contents.present {
				c.file.discountRecord(&p.Frame, int(contents.Load(p)))
			}
		}
	}
	c.taps = append(c.taps, tap)
	if countsTraffic {
		c.listenToBrakes()
	}
	if c.filter != nil {
		c.listenToSampling()
	}
}
