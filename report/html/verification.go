package html

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// How many findings have ladders, and how many traces have their first frames and their plots shown.
const maxLadders, maxOpenings, maxPlotted = 250, 20, 200

// Verification gathers the page of a run of verify, a trace at a time.
//
// It takes what it needs from a trace's index and statistics at once, so that they can be let go. It holds
// no more ladders and plots than a page can show: those of a trace that fails displace those of an earlier one that passed.
type Verification struct {
	rules    []runtime.RuleInfo
	traces   []*traceEntry
	urgent   []*traceEntry // those that may have plots, by urgency
	laddered []candidate
	unjudged int
	page     *Page
}

// NewVerification begins the page for a script's rules.
func NewVerification(rules []runtime.RuleInfo) *Verification { return &Verification{rules: rules} }

// Add adds the next trace, once its result is final. The index and the statistics are those of the run that judged it.
// The ladders come from the index, and the plots from statistics with [stats.Options.Plots]. Either may be nil.
//
// The error says that the index could not be read. The page then has the trace without frames, and says so.
func (v *Verification) Add(result *runtime.Result, index *trace.Trace, statistics *stats.Collector) error {
	t := newTraceEntry(len(v.traces)+1, result)
	v.traces = append(v.traces, t)
	if result.Frames == 0 {
		return nil
	}
	rank := v.rank(t)
	var ladders []*ladder
	var laddersErr, plotsErr error
	if index != nil {
		ladders, laddersErr = t.chooseLadders(index, v.claimLadders(t), rank < maxOpenings)
	}
	var reading sync.WaitGroup
	if index != nil && laddersErr == nil {
		reading.Go(func() { laddersErr = readFrames(index, ladders) })
	}
	if statistics != nil && statistics.Report() != nil && statistics.Report().Plots != nil {
		plotsErr = v.sharePlots(t, index, statistics)
	}
	reading.Wait()
	if index != nil && laddersErr == nil && t.plots != nil && rank < maxOpenings {
		t.slowest, laddersErr = readSlowest(index, statistics.Report().Latency)
	}
	if laddersErr != nil {
		t.ladders, t.opening = nil, nil
		t.Warnings = append(t.Warnings, text("Its frames are not shown: "+web.Clip(laddersErr.Error(), 200)))
	}
	return cmp.Or(laddersErr, plotsErr)
}

// AddUnjudged adds, in place of [Verification.Add], a trace that gave only an error. The result's Problem says which.
// The page's verdict is then ERROR.
func (v *Verification) AddUnjudged(result *runtime.Result) {
	t := newTraceEntry(len(v.traces)+1, result)
	t.Verdict = errorVerdict
	v.traces = append(v.traces, t)
	v.unjudged++
}

// rank returns a trace's place by urgency, and lets go of what the traces that it displaces can no longer show.
func (v *Verification) rank(t *traceEntry) int {
	rank, _ := slices.BinarySearchFunc(v.urgent, t, byUrgency)
	v.urgent = slices.Insert(v.urgent, rank, t)
	if len(v.urgent) > maxOpenings {
		v.urgent[maxOpenings].opening, v.urgent[maxOpenings].slowest = nil, nil
	}
	if len(v.urgent) > maxPlotted {
		last := v.urgent[maxPlotted]
		last.plots, last.tables, v.urgent = nil, nil, v.urgent[:maxPlotted]
	}
	return rank
}

// claimLadders returns those of a trace's findings that are among the most important so far, and drops the ladders that they displace.
func (v *Verification) claimLadders(t *traceEntry) (findings []int) {
	all := v.laddered
	for _, c := range t.candidates(maxFindings) {
		if c.finding().Frame > 0 {
			all = append(all, c)
		}
	}
	sortInTurns(all, func(a, b candidate) int {
		return cmp.Or(a.weight-b.weight, cmp.Compare(a.finding().Rule, b.finding().Rule))
	})
	v.laddered = all[:min(len(all), maxLadders)]
	for _, displaced := range all[len(v.laddered):] {
		delete(displaced.trace.ladders, displaced.index)
	}
	for _, c := range v.laddered {
		if c.trace == t {
			findings = append(findings, c.index)
		}
	}
	return findings
}

// sharePlots divides the room for plots anew, and reads those of a new trace if there is any for it.
func (v *Verification) sharePlots(newcomer *traceEntry, index *trace.Trace, statistics *stats.Collector) (err error) {
	room := budget(plotBytes)
	for i, t := range v.urgent {
		// No trace but the last may take more than half of what is left.
		share := room / budget(min(2, len(v.urgent)-i))
		switch {
		case share <= plotBytes/maxPlotted:
			t.plots, t.tables = nil, nil
		case t == newcomer:
			err = t.readPlots(index, statistics, share)
		case t.plots != nil && t.plots.size > share:
			t.plots.fit(share)
		}
		if t.plots != nil {
			room -= t.plots.size
		}
	}
	return err
}

// readPlots gives the plots even if the index fails, though then without the packets around the findings.
func (t *traceEntry) readPlots(index *trace.Trace, statistics *stats.Collector, room budget) (err error) {
	var focus []int
	for finding := range t.ladders {
		focus = append(focus, t.result.Findings[finding].Frame)
	}
	if focus != nil {
		err = statistics.Focus(index, focus)
	}
	r := statistics.Report()
	if r.File.Frames != t.Frames {
		t.Notes = append(t.Notes, text(fmt.Sprintf("The plots cover %s, and the verdict %d.", term.Count(r.File.Frames, "frame"), t.Frames)))
	}
	t.plots, t.tables, t.Lead = newPlotSet(r, room), web.TrafficTables(r), web.Texts(r.Lead())
	return err
}

// Page returns the page, given the report of the results that were added. It ends the verification: later calls give the same page.
func (v *Verification) Page(report runtime.Report) *Page {
	if v.page == nil {
		v.page = &Page{*v.fit(report)}
	}
	return v.page
}

// fit chooses what the page has room for.
func (v *Verification) fit(report runtime.Report) *content {
	c := &content{Command: "verify", Verdict: string(report.Verdict)}
	rules := sumRules(v.rules, report.Traces)
	c.sumUp(report, rules, v.unjudged)
	room, findings := budget(ruleBytes), 0
	for _, r := range rules {
		findings += r.Findings
		if room.take(r) {
			c.Rules = append(c.Rules, r)
		}
	}
	c.leaveOut(len(rules)-len(c.Rules), "Rules that only --json lists")
	c.listTraces(v.traces)
	c.listMissing(report.Missing)
	c.listTotals(report.Sums(), "trace")
	c.listFindings()
	c.leaveOut(findings-len(c.Findings), "Findings that are counted but not listed (--json with --max-findings 0 lists all)")
	c.fitLadders()
	unplotted := 0
	for _, t := range c.Traces {
		if t.plots != nil {
			t.showPlots()
		} else if t.Frames > 0 {
			unplotted++
		}
	}
	c.leaveOut(unplotted, "Traces without plots (verify one alone to get them)")
	return c
}
