package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/runtime"
)

// A traceEntry is what the page has of one trace.
type traceEntry struct {
	// Number is its place among the traces of the run, from 1.
	Number   int    `json:"number"`
	Path     text   `json:"path"`
	Verdict  string `json:"verdict,omitempty"`
	Frames   int    `json:"frames"`
	Findings int    `json:"findings"`
	// Fixed counts what a baseline had, and Broken names the rules that have findings or fail.
	Fixed  int    `json:"fixed,omitempty"`
	Broken []text `json:"broken,omitempty"`
	// Warnings weaken the verdict, and Notes do not.
	Warnings []text `json:"warnings,omitempty"`
	Notes    []text `json:"notes,omitempty"`
	// Lead says what held the traffic back.
	Lead       []text          `json:"lead,omitempty"`
	Plots      []web.Plot      `json:"plots,omitempty"`
	Histograms []web.Histogram `json:"histograms,omitempty"`
	Tables     []web.Table     `json:"tables,omitempty"`
	Slowest    []*slowest      `json:"slowest,omitempty"`
	Opening    *ladder         `json:"opening,omitempty"`
	// Shown holds the frames of its ladders, by number.
	Shown map[int]*frame `json:"shown,omitempty"`

	// What was gathered when the trace ended, of which the page shows what fits.
	result  *runtime.Result
	ladders map[int]*ladder // by the finding's index
	opening *ladder
	slowest []*slowest
	plots   *plotSet
	tables  []*web.Table
}

func newTraceEntry(number int, r *runtime.Result) *traceEntry {
	t := &traceEntry{Number: number, Path: traceName(r.Path), Verdict: string(r.Verdict), Frames: r.Frames, Notes: web.Texts(r.Notes), result: r}
	for _, rule := range r.Rules {
		t.Findings += rule.Findings
		if rule.Findings > 0 || rule.Failed {
			t.Broken = append(t.Broken, text(rule.ID))
		}
	}
	if r.Baseline != nil {
		t.Fixed = r.Baseline.Fixed
	}
	return t
}

func traceName(path string) text {
	if path == "-" {
		return "standard input"
	}
	return text(path)
}

// byUrgency puts first the traces that most need a look.
func byUrgency(a, b *traceEntry) int {
	order := []runtime.Verdict{runtime.Fail, runtime.Inconclusive, runtime.Pass}
	return cmp.Or(slices.Index(order, a.result.Verdict)-slices.Index(order, b.result.Verdict), min(b.Findings, 1)-min(a.Findings, 1), a.Number-b.Number)
}

// listTraces lists those that fit, and then gives them the figures that fit.
func (c *content) listTraces(traces []*traceEntry) {
	room := budget(traceBytes)
	for _, t := range slices.SortedFunc(slices.Values(traces), byUrgency) {
		t.addWarnings(len(traces) == 1)
		if room.take(t) {
			c.Traces = append(c.Traces, t)
		}
	}
	c.leaveOut(len(traces)-len(c.Traces), "Traces that only --json lists")
	omitted := 0
	for _, t := range c.Traces {
		omitted += t.addFigures(&room)
	}
	for _, t := range c.Traces {
		omitted += t.addTables(&room, t.tables...)
	}
	c.leaveOut(omitted, "Histograms, and tables of metrics, marks and changes, that only --json lists")
}

// addWarnings leaves the reason and the caveats of a trace that is alone to the headline.
func (t *traceEntry) addWarnings(alone bool) {
	r := t.result
	if t.Verdict == errorVerdict {
		t.Warnings = append(t.Warnings, text("Not judged: "+r.Problem+"."))
		return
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
}

// listMissing lists those that fit of the traces that only a baseline has.
func (c *content) listMissing(paths []string) {
	room := budget(missingBytes)
	for _, path := range paths {
		if room.take(text(path)) {
			c.Missing = append(c.Missing, text(path))
		}
	}
	c.leaveOut(len(paths)-len(c.Missing), "Missing traces that only --json lists")
}
