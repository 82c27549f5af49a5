package html

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// A rule's counts are summed over all traces, whether or not the page lists those.
type rule struct {
	ID  text `json:"id"`
	Doc text `json:"doc,omitempty"`
	// Severity is that of its gravest finding that is not waived, or with none its own.
	Severity  runtime.Severity `json:"severity"`
	Spec      text             `json:"spec,omitempty"`
	Why       text             `json:"why,omitempty"`
	Causes    []text           `json:"causes,omitempty"`
	Next      text             `json:"next,omitempty"`
	Source    text             `json:"source,omitempty"`
	Exercised int              `json:"exercised"`
	Findings  int              `json:"findings"`
	Unknown   int              `json:"unknown"`
	Pending   int              `json:"pending"`
	Failed    bool             `json:"failed,omitempty"`
	// Unmet counts the traces in which the rule was required but not exercised.
	Unmet   int    `json:"unmet,omitempty"`
	Waived  text   `json:"waived,omitempty"`
	Reasons []text `json:"reasons,omitempty"`

	counted int // findings that are not waived
}

// rank puts first the rules that explain the verdict.
func (r *rule) rank() int {
	switch {
	case r.Failed:
		return 0
	case r.counted > 0:
		return 1
	case r.Findings > 0:
		return 2
	}
	return 3
}

func sumRules(infos []runtime.RuleInfo, results []*runtime.Result) (rules []*rule) {
	byID := map[string]*rule{}
	find := func(info runtime.RuleInfo) *rule {
		if byID[info.ID] == nil {
			r := &rule{ID: text(info.ID), Doc: text(info.Doc), Severity: info.Severity, Spec: text(info.Spec),
				Why: text(info.Why), Causes: texts(info.Causes), Next: text(info.Next), Source: text(info.Source)}
			byID[info.ID], rules = r, append(rules, r)
		}
		return byID[info.ID]
	}
	for _, info := range infos {
		find(info)
	}
	for _, result := range results {
		for _, counts := range result.Rules {
			find(runtime.RuleInfo{ID: counts.ID, Doc: counts.Doc, Severity: counts.Severity}).add(counts)
		}
	}
	for _, r := range rules {
		if r.counted > 0 {
			r.Waived = "" // in some traces only
		}
		if r.rank() == 3 {
			r.Why, r.Causes, r.Next, r.Spec = "", nil, "", "" // advice is for what went wrong
		}
	}
	slices.SortStableFunc(rules, func(a, b *rule) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.Severity, b.Severity)) })
	return rules
}

func (r *rule) add(counts runtime.RuleResult) {
	if n := counts.Findings - counts.WaivedFindings; n > 0 {
		if r.counted == 0 || counts.Gravest() < r.Severity {
			r.Severity = counts.Gravest()
		}
		r.counted += n
	}
	r.Exercised += counts.Exercised
	r.Findings += counts.Findings
	r.Unknown += counts.Unknown
	r.Pending += counts.Pending
	r.Failed = r.Failed || counts.Failed
	r.Waived = cmp.Or(r.Waived, text(counts.Waived))
	if counts.Failed && counts.Findings == 0 {
		r.Unmet++
	}
	for _, reason := range texts(counts.UnknownReasons) {
		if len(r.Reasons) < maxListed && !slices.Contains(r.Reasons, reason) {
			r.Reasons = append(r.Reasons, reason)
		}
	}
}

type finding struct {
	// ID is for links: the trace's place on the command line and the finding's in --json, both from 1.
	ID       string           `json:"id"`
	Rule     int              `json:"rule"`
	Trace    int              `json:"trace"`
	Frame    int              `json:"frame"`
	Time     string           `json:"time"`
	At       float64          `json:"at"` // places it on a plot
	Message  text             `json:"message"`
	Severity runtime.Severity `json:"severity"`
	Waiver   text             `json:"waiver,omitempty"`
	Subject  text             `json:"subject,omitempty"`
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

// chooseFindings lists what fits, in order of importance. The rules take turns, and within a rule the
// traces do, so that a flood of one kind cannot crowd out another. A rule's gravest come first,
// and what a baseline already had comes last.
func chooseFindings(rules []*rule, traces []*trace) (chosen []*finding) {
	ruleIndex := map[string]int{}
	for i, r := range rules {
		ruleIndex[string(r.ID)] = i
	}
	type candidate struct{ old, weight, turn, rule, trace, index int }
	var candidates []candidate
	inTurn := func(a, b candidate) int {
		return cmp.Or(a.old-b.old, a.turn-b.turn, a.rule-b.rule, a.trace-b.trace)
	}
	for t, tr := range traces {
		turns := map[[3]int]int{}
		for i, f := range tr.result.Findings {
			r, listed := ruleIndex[f.Rule]
			c := candidate{weight: int(f.Severity), rule: r, trace: t, index: i}
			if f.Waived {
				c.weight = int(runtime.SeverityInfo) + 1
			}
			if f.Baseline == runtime.FindingUnchanged {
				c.old = 1
			}
			queue := [3]int{r, c.old, c.weight}
			if c.turn = turns[queue]; listed && c.turn <= maxFindings/len(traces) {
				turns[queue]++
				candidates = append(candidates, c)
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(a.old-b.old, a.weight-b.weight, inTurn(a, b)) })
	turns := make([]int, len(rules))
	for i := range candidates {
		c := &candidates[i]
		c.turn = turns[c.rule]
		turns[c.rule]++
	}
	slices.SortFunc(candidates, inTurn)
	room := budget(findingBytes)
	for _, c := range candidates[:min(len(candidates), maxFindings)] {
		tr := traces[c.trace]
		from := tr.result.Findings[c.index]
		f := &finding{
			ID: fmt.Sprintf("finding-%d-%d", tr.Number, c.index+1), Rule: c.rule, Trace: c.trace, Frame: from.Frame,
			Time: dec.FormatDuration(from.Time), At: float64(from.Time), Message: text(from.Message),
			Related: from.Related[:min(len(from.Related), maxRelated)], Baseline: text(from.Baseline),
			Severity: from.Severity, Waiver: text(from.Waiver), Subject: text(from.Subject),
		}
		for _, name := range slices.Sorted(maps.Keys(from.Values)) {
			f.Values = append(f.Values, [2]text{text(name), text(from.Values[name])})
		}
		if more := len(from.Related) - maxRelated; more > 0 {
			f.Message += text(fmt.Sprintf(" (%d related frames left out)", more))
		}
		if room.take(f) {
			chosen = append(chosen, f)
		}
	}
	return chosen
}
