package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// How a finding stands to a baseline.
const (
	FindingNew       = "new"
	FindingUnchanged = "unchanged"
)

// Comparison says how a trace differs from the same trace in an earlier report.
type Comparison struct {
	// Path names the earlier trace. It is empty if the baseline has none to compare with.
	Path string `json:"path"`
	// Changes sums those of the Rules.
	Changes
	// Rules are those with findings then or now.
	Rules []RuleChanges `json:"rules"`
	// FixedFindings are as the baseline lists them, so their frames are the earlier trace's.
	FixedFindings []Finding `json:"fixed_findings"`
	// Metrics and Histograms hold the figures that moved, came or went.
	Metrics    []Move `json:"metrics,omitempty"`
	Histograms []Move `json:"histograms,omitempty"`
}

// Changes counts findings, listed or not.
type Changes struct {
	New       int `json:"new"`
	Fixed     int `json:"fixed"`
	Unchanged int `json:"unchanged"`
	// Unconfirmed findings did not recur, but this run could not have shown them.
	Unconfirmed int `json:"unconfirmed"`
}

// RuleChanges is the Changes of one rule.
type RuleChanges struct {
	ID string `json:"id"`
	Changes
}

// Move is a figure in the baseline and now. Old or New is nil where it was not reported.
type Move struct {
	Name string `json:"name"`
	// Statistic is count, mean, p50, p99 or max for a histogram.
	Statistic string   `json:"statistic,omitempty"`
	Unit      string   `json:"unit,omitempty"`
	Old       *float64 `json:"old"`
	New       *float64 `json:"new"`
}

// ruleRecord is what one result says of a rule.
type ruleRecord struct {
	RuleResult
	listed []*Finding
}

// unexplained counts the findings that are neither listed nor among the Unlisted, as in a report that has no subjects.
func (r ruleRecord) unexplained() int {
	rest := r.Findings - len(r.listed)
	for _, u := range r.Unlisted {
		rest -= u.Count
	}
	return rest
}

// lacksSubjects says that the counts were written by a release whose findings had no subject, and no severity of their own.
func (r RuleResult) lacksSubjects() bool {
	return r.Findings > 0 && r.Errors+r.Warnings+r.Infos+r.WaivedFindings == 0
}

func (r *Result) records() map[string]ruleRecord {
	records := map[string]ruleRecord{}
	for _, rule := range r.Rules {
		records[rule.ID] = ruleRecord{RuleResult: rule}
	}
	for i, f := range r.Findings {
		record := records[f.Rule]
		record.listed = append(record.listed, &r.Findings[i])
		records[f.Rule] = record
	}
	return records
}

// CheckCounts refuses a result, read from a file, that lists findings which its rules do not count.
func (r *Result) CheckCounts() error {
	for id, record := range r.records() {
		if record.unexplained() < 0 || slices.ContainsFunc(record.Unlisted, func(u Unlisted) bool { return u.Count < 0 }) {
			return fmt.Errorf("%q lists more findings of %q than it counts", r.Path, id)
		}
	}
	return nil
}

// Compare sets Baseline, here and in each finding, and takes what is unchanged out of the verdict.
// With no earlier result, every finding is new.
func (r *Result) Compare(earlier *Result) {
	if earlier == nil {
		earlier = new(Result)
		r.Notes = append(r.Notes, "the baseline has no trace to pair with this one, so every finding is new")
	}
	c := &Comparison{Path: earlier.Path, Rules: []RuleChanges{}, FixedFindings: []Finding{}}
	now, then := r.records(), earlier.records()
	failed := false
	var counted []string
	for i := range r.Rules {
		rule := &r.Rules[i]
		old := then[rule.ID]
		delete(then, rule.ID)
		if why := stricter(old.RuleResult, *rule); why != "" {
			r.Notes = append(r.Notes, rule.ID+why+", so its findings are new")
			old = ruleRecord{}
		}
		pairs := pair(now[rule.ID], old, r.FailOn)
		changes, gone := pairs.Changes, pairs.gone
		if pairs.byCount {
			counted = append(counted, rule.ID)
		}
		// Silence proves a fix only if the rule looked, and saw as well as before.
		if !r.Complete || r.Doubt != "" || rule.Exercised == 0 || rule.Unknown+rule.Pending > old.Unknown+old.Pending {
			changes.Fixed, changes.Unconfirmed, gone = 0, changes.Fixed, nil
		}
		c.add(rule.ID, changes)
		c.FixedFindings = append(c.FixedFindings, gone...)
		rule.Failed = rule.Failed && changes.New > 0 && pairs.gravestNew <= max(r.FailOn, rule.Gravest())
		failed = failed || rule.Failed
	}
	if counted != nil {
		r.Notes = append(r.Notes, "the baseline does not say what the findings of "+strings.Join(counted, ", ")+
			" were about, so they were compared by their count; write it again with verify --json")
	}
	for _, rule := range earlier.Rules {
		c.add(rule.ID, Changes{Unconfirmed: then[rule.ID].Findings})
	}
	if r.Verdict == Fail && !failed {
		r.Verdict, r.Reason = Pass, r.Doubt
		if r.Doubt != "" {
			r.Verdict = Inconclusive
		}
	}
	if len(r.Rules) > 0 && len(earlier.Rules) > 0 {
		c.Metrics, c.Histograms = moves(earlier.metricFigures(), r.metricFigures()), moves(earlier.histogramFigures(), r.histogramFigures())
	}
	r.Baseline = c
}

// stricter says why a rule's earlier findings do not excuse those that fail now.
func stricter(old, now RuleResult) string {
	switch {
	case old.Findings == 0 || !now.Failed:
		return ""
	case old.Waived != "" && now.WaivedFindings == 0:
		return " was waived in the baseline and no longer is"
	case !old.lacksSubjects() && now.Severity < old.Gravest() && now.Severity < old.Severity:
		return " had the severity " + old.Severity.String() + " in the baseline"
	}
	return ""
}

func (c *Comparison) add(id string, changes Changes) {
	if changes != (Changes{}) {
		c.Rules = append(c.Rules, RuleChanges{id, changes})
		c.Changes = Changes{c.New + changes.New, c.Fixed + changes.Fixed, c.Unchanged + changes.Unchanged, c.Unconfirmed + changes.Unconfirmed}
	}
}

// metricFigures gives each figure as a Move that has only its New value.
func (r *Result) metricFigures() (figures []Move) {
	for _, m := range r.Metrics {
		figures = append(figures, Move{Name: m.Name, Unit: m.Unit, New: &m.Value})
	}
	return figures
}

func (r *Result) histogramFigures() (figures []Move) {
	for _, h := range r.Histograms {
		add := func(statistic, unit string, value float64) {
			figures = append(figures, Move{Name: h.Name, Statistic: statistic, Unit: unit, New: &value})
		}
		add("count", "", float64(h.Count))
		if h.Count > 0 {
			add("mean", h.Unit, h.Mean)
			add("p50", h.Unit, float64(h.P50))
			add("p99", h.Unit, float64(h.P99))
			add("max", h.Unit, float64(h.Max))
		}
	}
	return figures
}

func moves(then, now []Move) []Move {
	for _, old := range then {
		at := slices.IndexFunc(now, func(m Move) bool {
			return cmp.Or(cmp.Compare(m.Name, old.Name), cmp.Compare(m.Statistic, old.Statistic), cmp.Compare(m.Unit, old.Unit)) == 0
		})
		if at >= 0 {
			now[at].Old = old.New
		} else {
			old.Old, old.New = old.New, nil
			now = append(now, old)
		}
	}
	return slices.DeleteFunc(now, func(m Move) bool { return m.Old != nil && m.New != nil && *m.Old == *m.New })
}

// SourceClosed takes the error from closing the trace's source. A source that fails then, as a breakout
// may while its last pulses go out, turns a pass into an inconclusive result. Call it before Compare.
func (r *Result) SourceClosed(err error) {
	if err == nil || r.Doubt != "" {
		return
	}
	r.Doubt = "the source failed as it was closed"
	if r.Verdict == Pass {
		r.Verdict, r.Reason = Inconclusive, r.Doubt
	}
}
