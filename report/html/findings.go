package html

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/runtime"
)

type finding struct {
	// ID is for links: the trace's place on the command line and the finding's in --json, both from 1.
	ID        string           `json:"id"`
	Rule      int              `json:"rule"`
	Trace     int              `json:"trace"`
	Frame     int              `json:"frame"`
	File      text             `json:"file,omitempty"`
	FileFrame int              `json:"fileFrame,omitempty"`
	Time      string           `json:"time"`
	At        float64          `json:"at"` // places it on a plot
	Message   text             `json:"message"`
	Severity  runtime.Severity `json:"severity"`
	Waiver    text             `json:"waiver,omitempty"`
	Subject   text             `json:"subject,omitempty"`
	// Values are names with their JSON, as text, since JavaScript would round a large number.
	Values   [][2]text `json:"values,omitempty"`
	Related  []int     `json:"related,omitempty"`
	Baseline text      `json:"baseline,omitempty"`
	Ladder   *ladder   `json:"ladder,omitempty"`
}

const (
	maxFindings = 10_000
	maxRelated  = 100
)

// A candidate is a finding that competes for a place in the list, or for a ladder.
type candidate struct {
	trace *traceEntry
	index int // among its result's findings
	// old is 1 if a baseline had it already, and weight is its severity, with the waived last.
	old, weight int
	// place counts the findings like it that come before it in its trace, and turn those of its rule in the whole run.
	place, turn int
}

func (c candidate) finding() *runtime.Finding { return &c.trace.result.Findings[c.index] }

// candidates returns a trace's findings, up to a limit for each rule and severity.
func (t *traceEntry) candidates(limit int) (all []candidate) {
	type queue struct {
		rule        string
		old, weight int
	}
	places := map[queue]int{}
	for i, f := range t.result.Findings {
		c := candidate{trace: t, index: i, weight: int(f.Severity)}
		if f.Waived {
			c.weight = int(runtime.SeverityInfo) + 1
		}
		if f.Baseline == runtime.FindingUnchanged {
			c.old = 1
		}
		q := queue{f.Rule, c.old, c.weight}
		c.place = places[q]
		if c.place <= limit {
			places[q]++
			all = append(all, c)
		}
	}
	return all
}

// sortInTurns puts candidates in order of importance. The rules take turns, in the order that byRule gives, and
// within a rule the traces do, so that a flood of one kind cannot crowd out another. A rule's gravest come first,
// and what a baseline already had comes last.
func sortInTurns(all []candidate, byRule func(a, b candidate) int) {
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(a.old-b.old, a.weight-b.weight, a.place-b.place, byUrgency(a.trace, b.trace))
	})
	turns := map[string]int{}
	for i := range all {
		rule := all[i].finding().Rule
		all[i].turn = turns[rule]
		turns[rule]++
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(a.old-b.old, a.turn-b.turn, byRule(a, b)) })
}

// listFindings lists those of the page's rules and traces that fit, in order of importance.
func (c *content) listFindings() {
	ruleIndex, traceIndex := map[string]int{}, map[*traceEntry]int{}
	for i, r := range c.Rules {
		ruleIndex[string(r.ID)] = i
	}
	var all []candidate
	for i, t := range c.Traces {
		traceIndex[t] = i
		for _, one := range t.candidates(maxFindings / len(c.Traces)) {
			if _, listed := ruleIndex[one.finding().Rule]; listed {
				all = append(all, one)
			}
		}
	}
	sortInTurns(all, func(a, b candidate) int { return ruleIndex[a.finding().Rule] - ruleIndex[b.finding().Rule] })
	room := budget(findingBytes)
	for _, one := range all[:min(len(all), maxFindings)] {
		f := newFinding(one.finding())
		f.ID = fmt.Sprintf("finding-%d-%d", one.trace.Number, one.index+1)
		f.Rule, f.Trace = ruleIndex[one.finding().Rule], traceIndex[one.trace]
		if room.take(f) {
			f.Ladder, c.Findings = one.trace.ladders[one.index], append(c.Findings, f)
		}
	}
}

func newFinding(from *runtime.Finding) *finding {
	f := &finding{
		Frame: from.Frame, Time: from.Clock.Format(from.Time), At: float64(from.Time), Message: text(from.Message),
		Related: from.Related[:min(len(from.Related), maxRelated)], Baseline: text(from.Baseline),
		File: text(from.File), FileFrame: from.FileFrame,
		Severity: from.Severity, Waiver: text(from.Waiver), Subject: text(from.Subject),
	}
	for _, name := range slices.Sorted(maps.Keys(from.Values)) {
		f.Values = append(f.Values, [2]text{text(name), text(from.Values[name])})
	}
	if more := len(from.Related) - maxRelated; more > 0 {
		f.Message += text(fmt.Sprintf(" (%d related frames left out)", more))
	}
	return f
}
