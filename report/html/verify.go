package html

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
	textreport "github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// Run is a finished verification, and the means to read its traces again.
type Run struct {
	Report runtime.Report
	Rules  []runtime.RuleInfo
	Engine *runtime.Engine
	Open   func(path string) (hw.Capture, error)
}

type trace struct {
	// Number is its place among the traces of the run, from 1.
	Number   int    `json:"number"`
	Path     text   `json:"path"`
	Verdict  string `json:"verdict,omitempty"`
	Frames   int    `json:"frames"`
	Findings int    `json:"findings"`
	// Warnings weaken the verdict, and Notes do not.
	Warnings   []text      `json:"warnings,omitempty"`
	Notes      []text      `json:"notes,omitempty"`
	Plots      []plot      `json:"plots,omitempty"`
	Histograms []histogram `json:"histograms,omitempty"`
	Tables     []table     `json:"tables,omitempty"`
	Opening    *ladder     `json:"opening,omitempty"`
	// Shown holds the frames of its ladders, by number.
	Shown map[int]*frame `json:"shown,omitempty"`

	result *runtime.Result
}

// maxPlotted is how many traces are read again for their plots.
const maxPlotted = 200

// Verification makes the page for a run of verify. A trace that cannot be read again is shown without frames and plots.
func Verification(ctx context.Context, run Run) *Page {
	c := &content{Command: "verify", Verdict: string(run.Report.Verdict)}
	rules := sumRules(run.Rules, run.Report.Traces)
	c.sumUp(run.Report, rules)
	room, total := budget(ruleBytes), 0
	for _, r := range rules {
		if total += r.Findings; room.take(r) {
			c.Rules = append(c.Rules, r)
		}
	}
	c.leaveOut(len(rules)-len(c.Rules), "Rules that only --json lists")
	c.addTraces(run.Report.Traces)
	c.Findings = chooseFindings(c.Rules, c.Traces)
	c.leaveOut(total-len(c.Findings), "Findings that are counted but not listed (--json with --max-findings 0 lists all)")
	r := replay{Run: run, sharer: sharer{c, map[string]int{}, map[line]int{}}, room: frameBytes}
	r.addLadders(ctx)
	r.addPlots(ctx)
	return &Page{*c}
}

// sumUp says what stands beside the verdict.
func (c *content) sumUp(report runtime.Report, rules []*rule) {
	verdicts, frames, changes := map[runtime.Verdict]int{}, 0, runtime.Changes{}
	var found [runtime.SeverityInfo + 1]int
	var failed, waived, held, idle, unknown int
	for _, t := range report.Traces {
		verdicts[t.Verdict]++
		frames += t.Frames
		for _, r := range t.Rules {
			waived += r.WaivedFindings
			for severity := range runtime.SeverityInfo + 1 {
				found[severity] += r.Count(severity)
			}
		}
		if b := t.Baseline; b != nil {
			changes.New, changes.Fixed, changes.Unchanged = changes.New+b.New, changes.Fixed+b.Fixed, changes.Unchanged+b.Unchanged
		}
	}
	for _, r := range rules {
		switch {
		case r.Findings > 0:
		case r.Exercised > 0:
			held++
		default:
			idle++
		}
		if unknown += r.Unknown; r.Failed {
			failed++
		}
	}
	c.Title = text(term.Count(len(report.Traces), "trace"))
	outcome := tally([]int{verdicts[runtime.Fail], verdicts[runtime.Inconclusive], verdicts[runtime.Pass]}, "failed", "inconclusive", "passed")
	if len(report.Traces) == 1 {
		c.Title, outcome = traceName(report.Traces[0].Path), report.Traces[0].Reason
	}
	if outcome == "" {
		outcome = fmt.Sprintf("%d of %s failed", failed, term.Count(len(rules), "rule"))
	}
	c.Summary = text(term.Count(frames, "frame") + " · " + outcome + textreport.Limits(report))
	c.count(found[runtime.SeverityError], "error", "errors", "error", "findings")
	c.count(found[runtime.SeverityWarning], "warning", "warnings", "warning", "findings")
	c.count(found[runtime.SeverityInfo], "info", "info", "info", "findings")
	c.count(waived, "waived", "waived", "waived", "findings")
	c.count(changes.New, "new", "new", "new", "findings")
	c.count(changes.Unchanged, "unchanged", "unchanged", "unchanged", "findings")
	c.count(changes.Fixed, "fixed", "fixed", "pass", "traffic")
	c.count(held, "rule held", "rules held", "pass", "coverage")
	c.count(idle, "not exercised", "not exercised", "idle", "coverage")
	c.count(unknown, "unknown event", "unknown events", "idle", "coverage")
}

// addTraces lists the traces that fit, those that most need a look first.
func (c *content) addTraces(results []*runtime.Result) {
	traces := make([]*trace, len(results))
	for i, result := range results {
		traces[i] = newTrace(i+1, result, len(results) == 1)
	}
	order := []string{string(runtime.Fail), string(runtime.Inconclusive), string(runtime.Pass)}
	slices.SortStableFunc(traces, func(a, b *trace) int {
		return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), min(b.Findings, 1)-min(a.Findings, 1))
	})
	room := budget(traceBytes)
	for _, t := range traces {
		if room.take(t) {
			c.Traces = append(c.Traces, t)
		}
	}
	c.leaveOut(len(traces)-len(c.Traces), "Traces that only --json lists")
	omitted := 0
	for _, t := range c.Traces {
		omitted += t.addFigures(&room)
	}
	c.leaveOut(omitted, "Histograms, and tables of metrics, marks and changes, that only --json lists")
}

func traceName(path string) text {
	if path == "-" {
		return "standard input"
	}
	return text(path)
}

// newTrace leaves the reason and the caveats of a trace that is alone to the headline.
func newTrace(number int, r *runtime.Result, alone bool) *trace {
	t := &trace{Number: number, Path: traceName(r.Path), Verdict: string(r.Verdict), Frames: r.Frames, Notes: texts(r.Notes), result: r}
	for _, rule := range r.Rules {
		t.Findings += rule.Findings
	}
	warn := func(when bool, format string, args ...any) {
		if when {
			t.Warnings = append(t.Warnings, text(fmt.Sprintf(format, args...)))
		}
	}
	warn(r.Reason != "" && !alone, "Inconclusive: %s.", r.Reason)
	warn(r.Caveats != nil && !alone, "Limited: %s.", strings.Join(r.Caveats, ", "))
	warn(r.Problem != "", "Incomplete: %s.", r.Problem)
	warn(r.Dropped > 0, "The capture dropped %s, so a gap in it may not be the fabric's.", term.Count(r.Dropped, "frame"))
	warn(r.Evicted > 0, "The rules had no room for %s; see --max-keys.", term.Count(r.Evicted, "key"))
	if r.Baseline != nil && r.Baseline.Path == "" {
		t.Notes = append(t.Notes, "The baseline has no trace to compare with this one.")
	}
	return t
}

// addPlots reads the first traces again for their statistics.
func (r *replay) addPlots(ctx context.Context) {
	focus := map[int][]int{}
	for _, f := range r.page.Findings {
		if f.Ladder != nil {
			focus[f.Trace] = append(focus[f.Trace], f.Frame)
		}
	}
	room, without := budget(plotBytes), 0
	for i, t := range r.page.Traces {
		if t.Frames == 0 {
			continue
		}
		// No trace but the last may take more than half of what is left.
		share := room / budget(min(2, len(r.page.Traces)-i))
		var report *stats.Report
		if i < maxPlotted && share > plotBytes/200 {
			report = r.collect(ctx, t, focus[i])
		}
		if report == nil {
			without++
			continue
		}
		room -= share
		t.addPlots(report.Plots, &share)
		t.addTables(&share, connectionTable(report), latencyTable(report))
		room += share
	}
	r.page.leaveOut(without, "Traces without plots (verify one alone to get them)")
}

// collect gives nil for a trace that cannot be read again.
func (r *replay) collect(ctx context.Context, t *trace, focus []int) *stats.Report {
	source, err := r.Open(t.result.Path)
	if err != nil {
		return nil
	}
	defer source.Close()
	report, err := stats.Collect(ctx, r.Engine, source, stats.Options{Path: t.result.Path, Plots: true, Focus: focus})
	if err != nil {
		return nil
	}
	if report.File.Frames != t.Frames {
		t.Notes = append(t.Notes, text(fmt.Sprintf("The plots cover %s, and the verdict %d.", term.Count(report.File.Frames, "frame"), t.Frames)))
	}
	return report
}
