package judge

import (
	"cmp"
	"fmt"
	"slices"
)

// ruleRecord is what one result says of a rule.
type ruleRecord struct {
	RuleResult
	listed []*Finding
}

func (r ruleRecord) unlisted() int { return r.Findings - len(r.listed) }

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
		if record.unlisted() < 0 {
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
	for i := range r.Rules {
		rule := &r.Rules[i]
		old := then[rule.ID]
		delete(then, rule.ID)
		if why := stricter(old.RuleResult, *rule); why != "" {
			r.Notes = append(r.Notes, rule.ID+why+", so its findings are new")
			old = ruleRecord{}
		}
		changes, gone := match(now[rule.ID], old)
		if changes.Unchanged > 0 && old.unlisted()+now[rule.ID].unlisted() > 0 {
			r.Notes = append(r.Notes, "the findings of "+rule.ID+" that are not listed were compared by their count; use --max-findings 0 in both runs")
		}
		// Silence proves a fix only if the rule looked, and saw as well as before.
		if !r.Complete || r.Doubt != "" || rule.Exercised == 0 || rule.Unknown+rule.Pending > old.Unknown+old.Pending {
			changes.Fixed, changes.Unconfirmed, gone = 0, changes.Fixed, nil
		}
		c.add(rule.ID, changes)
		c.FixedFindings = append(c.FixedFindings, gone...)
		rule.Failed = rule.Failed && changes.New > 0
		failed = failed || rule.Failed
	}
	for _, rule := range earlier.Rules {
		c.add(rule.ID, Changes{Unconfirmed: then[rule.ID].Findings})
	}
	if r.Verdict == Fail && !failed {
		if r.Verdict, r.Reason = Pass, r.Doubt; r.Doubt != "" {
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
	case old.Waived != "":
		return " was waived in the baseline and no longer is"
	case now.Severity < old.Severity:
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

// identities tell findings apart, the strictest first.
var identities = []func(*Finding) string{
	func(f *Finding) string { return fmt.Sprint(f.Frame, " ", f.Message) },
	func(f *Finding) string { return f.Message },
	func(f *Finding) string { return wording(f.Message) },
}

// match labels a rule's findings. Each earlier one excuses at most one.
func match(now, old ruleRecord) (changes Changes, gone []Finding) {
	fresh, left := now.listed, old.listed
	for _, identity := range identities {
		fresh, left = pairOff(fresh, left, identity)
	}
	// An unlisted earlier finding excuses one of a kind that the list shows, or one beyond the list's length.
	spare, kinds := old.unlisted(), map[string]bool{}
	for _, f := range old.listed {
		kinds[wording(f.Message)] = true
	}
	beyond := len(now.listed) - len(old.listed)
	for i, f := range fresh {
		if spare > 0 && (kinds[wording(f.Message)] || len(fresh)-i <= beyond) {
			f.Baseline, spare = FindingUnchanged, spare-1
		} else {
			f.Baseline, changes.New = FindingNew, changes.New+1
		}
	}
	changes.New += max(0, now.unlisted()-spare-len(left))
	changes.Unchanged = now.Findings - changes.New
	changes.Fixed = old.Findings - changes.Unchanged
	if now.unlisted() == 0 { // or else any of them may be among the unlisted
		for _, f := range left {
			gone = append(gone, *f)
			gone[len(gone)-1].Baseline = ""
		}
	}
	return changes, gone
}

// pairOff marks the findings that have a like one in the baseline, and returns the rest of both.
func pairOff(now, old []*Finding, identity func(*Finding) string) (fresh, left []*Finding) {
	offered, taken := map[string]int{}, map[string]int{}
	for _, f := range old {
		offered[identity(f)]++
	}
	for _, f := range now {
		if id := identity(f); taken[id] < offered[id] {
			f.Baseline = FindingUnchanged
			taken[id]++
		} else {
			fresh = append(fresh, f)
		}
	}
	for _, f := range old {
		if id := identity(f); taken[id] > 0 {
			taken[id]--
		} else {
			left = append(left, f)
		}
	}
	return fresh, left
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
		if add("count", "", float64(h.Count)); h.Count > 0 {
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
