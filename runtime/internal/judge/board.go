package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/histogram"
)

// DefaultMaxFindings is how many findings of each rule are listed unless a policy says otherwise.
const DefaultMaxFindings = 100

// Policy says how findings become a verdict.
type Policy struct {
	Waivers     []Waiver
	Require     []string
	FailOn      Severity
	MaxFindings int
}

// Board holds the rules and figures of one run.
type Board struct {
	Policy
	Rules      []*Rule
	Histograms []*histogram.Distribution
	Metrics    []Metric
	// OnFinding is told of each finding, listed or not, and OnWithdrawal of each rule that takes its findings back.
	OnFinding    []func(Finding)
	OnWithdrawal []func(rule string)

	byID   map[string]*Rule
	marks  []Mark
	marked int
}

// NewBoard returns a board with no rules.
func NewBoard(policy Policy) *Board {
	policy.Waivers = slices.Clone(policy.Waivers)
	return &Board{Policy: policy, byID: map[string]*Rule{}}
}

// Add declares a rule.
func (b *Board) Add(info RuleInfo) (*Rule, error) {
	if earlier := b.byID[info.ID]; earlier != nil {
		return nil, fmt.Errorf("%q is already declared at %s; give this rule another id", info.ID, earlier.Source)
	}
	r := &Rule{RuleInfo: info, board: b, keep: cmp.Or(b.MaxFindings, DefaultMaxFindings), unlisted: map[kind]int{}}
	b.Rules, b.byID[info.ID] = append(b.Rules, r), r
	return r, nil
}

func (b *Board) announce(f Finding) {
	if len(b.OnFinding) == 0 {
		return
	}
	f.Waiver = cmp.Or(f.Waiver, b.ruleWaiver(f.Rule))
	f.Waived = f.Waiver != ""
	for _, found := range b.OnFinding {
		found(f)
	}
}

// maxMarks is how many marks a result lists.
const maxMarks = 1000

// Mark notes a remark on a frame.
func (b *Board) Mark(at Place, text string) {
	if b.marked++; b.marked <= maxMarks {
		b.marks = append(b.marks, Mark{at.Frame, at.Time, text})
	}
}

// SetMetric adds a figure, or replaces the one of its name.
func (b *Board) SetMetric(m Metric) {
	if i := slices.IndexFunc(b.Metrics, func(old Metric) bool { return old.Name == m.Name }); i >= 0 {
		b.Metrics[i] = m
	} else {
		b.Metrics = append(b.Metrics, m)
	}
}

func (b *Board) anyMatches(pattern string) bool {
	return slices.ContainsFunc(b.Rules, func(r *Rule) bool { return matches(pattern, r.ID) })
}

// Check refuses a bad pattern, a waiver without a reason, and a requirement that could never fail.
func (b *Board) Check() error {
	for _, w := range b.Waivers {
		if err := w.check(); err != nil {
			return err
		}
	}
	for _, pattern := range b.Require {
		if err := checkPattern(pattern); err != nil {
			return err
		}
		if !b.anyMatches(pattern) {
			return fmt.Errorf("no rule matches the required pattern %q; %s", pattern, b.suggest(pattern))
		}
	}
	return nil
}

func (b *Board) suggest(pattern string) string {
	ids := make([]string, len(b.Rules))
	for i, r := range b.Rules {
		ids[i] = r.ID
	}
	return cmp.Or(dec.Suggest(pattern, ids), "check it against the list of rules")
}

// Ending is how a trace ended.
type Ending struct {
	event.Summary
	Last Place
	// Doubt, if not empty, says why the trace cannot pass even if it is whole.
	Doubt string
	// Caveats are the limits of the trace that its source tells of.
	Caveats []string
}

// Conclude reaches the verdict.
func (b *Board) Conclude(end Ending) *Result {
	result := newResult(end.Summary)
	result.Metrics, result.Marks, result.FailOn = b.Metrics, b.marks, b.FailOn
	result.Caveats = addNew(nil, end.Caveats)
	if b.marked > maxMarks {
		result.Notes = append(result.Notes, fmt.Sprintf("only the first %d of %d marks are listed", maxMarks, b.marked))
	}
	for _, h := range b.Histograms {
		result.Histograms = append(result.Histograms, newHistogram(h))
	}
	failed, exercised := false, false
	var doubts []string
	for _, r := range b.Rules {
		counts, findings := b.conclude(r, end.Last)
		result.Rules, result.Findings = append(result.Rules, counts), append(result.Findings, findings...)
		failed, exercised = failed || counts.Failed, exercised || r.Exercised > 0
		result.Caveats = addNew(result.Caveats, r.caveats)
		if b.ruleWaiver(r.ID) == "" {
			doubts = addNew(doubts, r.doubts)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return a.Frame - b.Frame })
	result.Notes = append(result.Notes, b.waiverNotes(result.Findings)...)

	switch {
	case !end.Complete:
		result.Doubt = "the trace was not read to its end"
	case end.Doubt != "":
		result.Doubt = end.Doubt
	case doubts != nil:
		result.Doubt = strings.Join(doubts, "; ")
	case len(b.Rules) == 0:
		result.Doubt = "the script declares no rule"
	case !exercised:
		result.Doubt = "no rule was exercised"
	}
	switch {
	case failed:
		result.Verdict = Fail
	case result.Doubt != "":
		result.Verdict, result.Reason = Inconclusive, result.Doubt
	default:
		result.Verdict = Pass
	}
	return result
}

// addNew appends the texts that a list lacks.
func addNew(list, texts []string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func (b *Board) conclude(r *Rule, last Place) (RuleResult, []Finding) {
	findings, unlisted := r.list()
	counts := RuleResult{
		ID: r.ID, Doc: r.Doc, Severity: r.Severity, Exercised: r.Exercised, Unknown: r.Unknown, Pending: r.Pending,
		Findings: r.Found(), Errors: r.found[Error], Warnings: r.found[Warning], Infos: r.found[Info], WaivedFindings: r.found[waived],
		UnknownReasons: r.reasons, Unlisted: unlisted,
	}
	counts.Failed = counts.Findings > counts.WaivedFindings && counts.Gravest() <= b.FailOn
	if r.Exercised == 0 && !counts.Failed && slices.ContainsFunc(b.Require, func(p string) bool { return matches(p, r.ID) }) {
		counts.Failed = true
		counts.Findings++
		counts.Errors++
		missing := Finding{
			Rule: r.ID, Severity: Error, Frame: last.Frame, Time: last.Time, Related: []int{},
			Message: "the rule is required, but nothing in the trace exercised it", Subject: "required", Values: map[string]json.RawMessage{},
		}
		findings = append(findings, missing)
		b.announce(missing)
	}
	if reason := b.ruleWaiver(r.ID); reason != "" {
		counts.waive(reason)
		for i := range findings {
			findings[i].Waived, findings[i].Waiver = true, cmp.Or(findings[i].Waiver, reason)
		}
	} else if counts.Findings > 0 && counts.Findings == counts.WaivedFindings {
		counts.Waived = findings[0].Waiver
	}
	return counts, findings
}
