// Package judge counts and keeps what the rules of a run find.
package judge

import (
	"cmp"
	"fmt"
	"slices"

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

// Scoreboard holds the rules and figures of one run.
type Scoreboard struct {
	Policy
	Rules      []*Rule
	Groups     []*CoverGroup
	Histograms []*histogram.Distribution
	Metrics    []Metric
	// OnFinding is told of each finding, listed or not, and OnWithdrawal of each rule that takes its findings back.
	OnFinding    []func(Finding)
	OnWithdrawal []func(rule string)
	// Marks are the first of all that were Marked.
	Marks  []Mark
	Marked int

	byID map[string]*Rule
}

// NewScoreboard returns a scoreboard with no rules.
func NewScoreboard(policy Policy) *Scoreboard {
	policy.Waivers = slices.Clone(policy.Waivers)
	return &Scoreboard{Policy: policy, byID: map[string]*Rule{}}
}

// Add declares a rule.
func (b *Scoreboard) Add(info RuleInfo) (*Rule, error) {
	if earlier := b.byID[info.ID]; earlier != nil {
		return nil, fmt.Errorf("%q is already declared at %s; give this rule another id", info.ID, earlier.Source)
	}
	r := &Rule{RuleInfo: info, board: b, keep: cmp.Or(b.MaxFindings, DefaultMaxFindings), unlisted: map[kind]int{}}
	b.Rules, b.byID[info.ID] = append(b.Rules, r), r
	return r, nil
}

// Announce hands a finding to OnFinding.
func (b *Scoreboard) Announce(f Finding) {
	if len(b.OnFinding) == 0 {
		return
	}
	f.Waiver = cmp.Or(f.Waiver, b.RuleWaiver(f.Rule))
	for _, found := range b.OnFinding {
		found(f)
	}
}

// WithdrawInferred takes back the findings that rest on other packets than their own, if any of them would fail the run.
// It reports whether it did.
func (b *Scoreboard) WithdrawInferred(reason string) bool {
	inferring := slices.DeleteFunc(slices.Clone(b.Rules), func(r *Rule) bool { return r.Found() == r.evident })
	fails := func(r *Rule) bool {
		return b.RuleWaiver(r.ID) == "" && slices.ContainsFunc(r.found[:b.FailOn+1], func(count int) bool { return count > 0 })
	}
	if !slices.ContainsFunc(inferring, fails) {
		return false
	}
	for _, r := range inferring {
		r.Withdraw(reason)
	}
	return true
}

// maxMarks is how many marks a result lists.
const maxMarks = 1000

// Mark is a remark on a frame.
type Mark struct {
	Place
	Text string
}

// Mark notes a remark on a frame.
func (b *Scoreboard) Mark(at Place, text string) {
	b.Marked++
	if b.Marked <= maxMarks {
		b.Marks = append(b.Marks, Mark{at, text})
	}
}

// Metric is a figure that a script reports.
type Metric struct {
	Name  string
	Value float64
	Unit  string
}

// SetMetric adds a figure, or replaces the one of its name.
func (b *Scoreboard) SetMetric(m Metric) {
	if i := slices.IndexFunc(b.Metrics, func(old Metric) bool { return old.Name == m.Name }); i >= 0 {
		b.Metrics[i] = m
	} else {
		b.Metrics = append(b.Metrics, m)
	}
}

// Requires reports whether a rule fails if it is not exercised.
func (p *Policy) Requires(id string) bool {
	return slices.ContainsFunc(p.Require, func(pattern string) bool { return matches(pattern, id) })
}

func (b *Scoreboard) anyMatches(pattern string) bool {
	return slices.ContainsFunc(b.Rules, func(r *Rule) bool { return matches(pattern, r.ID) })
}

// Check refuses a bad pattern, a waiver without a reason, and a requirement that could never fail.
func (b *Scoreboard) Check() error {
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

func (b *Scoreboard) suggest(pattern string) string {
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
	// Evicted counts the keys that patterns and tables had no room for, at the limit of MaxKeys.
	Evicted, MaxKeys int
	// Trace is what the source says of itself.
	Trace event.Provenance
}
