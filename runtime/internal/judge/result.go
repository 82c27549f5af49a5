// Package judge keeps what rules find, and reaches the verdict.
package judge

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/event"
)

// Format is the version of a report's JSON.
const Format = 1

// Severity says how much a finding matters. Smaller is graver.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
	Info
)

var severityNames = []string{"error", "warning", "info"}

// ParseSeverity reads "error", "warning" or "info".
func ParseSeverity(name string) (Severity, bool) {
	i := slices.Index(severityNames, name)
	return Severity(max(i, 0)), i >= 0
}

func (s Severity) String() string { return severityNames[min(s, Info)] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	var ok bool
	if *s, ok = ParseSeverity(string(text)); !ok {
		return fmt.Errorf("%q is no severity: use error, warning or info", text)
	}
	return nil
}

// Verdict is the outcome of a run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Finding is one incident.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Frame    int      `json:"frame"`
	// Time is in nanoseconds since the first frame.
	Time    int64  `json:"time_ns"`
	Message string `json:"message"`
	// Subject says what the finding is about, in words that are the same in another run of the same test.
	Subject string `json:"subject"`
	// Values are the fields behind the message, by expression: each a number, a string, a list or null.
	Values  map[string]json.RawMessage `json:"values"`
	Related []int                      `json:"related"`
	Waived  bool                       `json:"waived,omitempty"`
	// Waiver is the reason why it is Waived.
	Waiver string `json:"waiver,omitempty"`
	// Baseline is "new" or "unchanged" once the result has been compared with an earlier one.
	Baseline string `json:"baseline,omitempty"`
}

// RuleResult holds a rule's counts, which are whole however few findings are listed.
type RuleResult struct {
	ID        string   `json:"id"`
	Doc       string   `json:"doc,omitempty"`
	Severity  Severity `json:"severity"`
	Exercised int      `json:"exercised"`
	Findings  int      `json:"findings"`
	// Errors, Warnings and Infos count the findings that are not waived by their own severity, which need not be the rule's.
	Errors         int `json:"errors"`
	Warnings       int `json:"warnings"`
	Infos          int `json:"infos"`
	WaivedFindings int `json:"waived_findings"`
	Unknown        int `json:"unknown"`
	Pending        int `json:"pending"`
	// Failed says that the rule made the verdict a failure.
	Failed bool `json:"failed,omitempty"`
	// Waived is the reason why all the rule's findings stay out of the verdict.
	Waived         string   `json:"waived,omitempty"`
	UnknownReasons []string `json:"unknown_reasons,omitempty"`
	// Unlisted counts the findings that are not listed, so that a baseline can still pair them.
	Unlisted []Unlisted `json:"unlisted,omitempty"`
}

// Unlisted counts the findings of one subject and severity that a result does not list.
// The Subject is empty for those of more subjects than a rule keeps apart.
type Unlisted struct {
	Subject  string   `json:"subject"`
	Severity Severity `json:"severity"`
	Waived   bool     `json:"waived,omitempty"`
	Count    int      `json:"count"`
}

func (r *RuleResult) waive(reason string) {
	r.Waived, r.Failed = reason, false
	r.Errors, r.Warnings, r.Infos, r.WaivedFindings = 0, 0, 0, r.Findings
	for i := range r.Unlisted {
		r.Unlisted[i].Waived = true
	}
}

// Count returns how many of the rule's findings have a severity and are not waived.
func (r RuleResult) Count(s Severity) int {
	return [...]int{r.Errors, r.Warnings, r.Infos}[min(s, Info)]
}

// Gravest returns the severity of the rule's gravest finding that is not waived, or with none the rule's own.
func (r RuleResult) Gravest() Severity {
	for s := range Info + 1 {
		if r.Count(s) > 0 {
			return s
		}
	}
	return r.Severity
}

// Metric is a figure that a script reports.
type Metric struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit,omitempty"`
}

// Mark is a remark on a frame.
type Mark struct {
	Frame int `json:"frame"`
	// Time is in nanoseconds since the first frame.
	Time int64  `json:"time_ns"`
	Text string `json:"text"`
}

// Result is what verifying one trace gives.
type Result struct {
	Path string `json:"path"`
	// Frames counts those that were read.
	Frames int `json:"frames"`
	// Complete is false when the trace breaks off at Offset, or the run was interrupted. Problem says which.
	Complete bool    `json:"complete"`
	Offset   *int64  `json:"offset,omitempty"`
	Problem  string  `json:"problem,omitempty"`
	Verdict  Verdict `json:"verdict"`
	// Dropped counts the frames that the source says it lost, and Evicted the keys that patterns had no room for.
	Dropped int `json:"dropped,omitempty"`
	Evicted int `json:"evicted,omitempty"`
	// Reason says why the verdict is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Caveats name what limits a pass, such as "one direction only".
	Caveats    []string     `json:"caveats,omitempty"`
	Notes      []string     `json:"notes,omitempty"`
	Rules      []RuleResult `json:"rules"`
	Findings   []Finding    `json:"findings"`
	Marks      []Mark       `json:"marks,omitempty"`
	Histograms []Histogram  `json:"histograms,omitempty"`
	Metrics    []Metric     `json:"metrics,omitempty"`
	// Profile says where the time went, the dearest part first, if the run was asked to tell.
	Profile []event.Cost `json:"profile,omitempty"`
	// Doubt says why the trace could not pass, whatever its findings.
	Doubt string `json:"-"`
	// FailOn is the least severity that fails the run.
	FailOn Severity `json:"-"`
	// Baseline is nil until the result has been compared with an earlier one.
	Baseline *Comparison `json:"baseline,omitempty"`
}

func newResult(s event.Summary) *Result {
	return &Result{
		Frames: s.Frames, Complete: s.Complete, Offset: s.Offset, Problem: s.Problem, Notes: s.Notes, Dropped: s.Dropped,
		Rules: []RuleResult{}, Findings: []Finding{},
	}
}

// Report is the results of several traces under one verdict.
type Report struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	// Reason says what keeps the run from passing, beside the verdicts of its traces.
	Reason string `json:"reason,omitempty"`
	// Caveats are those of all the traces.
	Caveats []string  `json:"caveats,omitempty"`
	Traces  []*Result `json:"traces"`
	// Missing names the traces of a baseline that this run lacks.
	Missing []string `json:"missing_traces,omitempty"`
}

// NewReport fails if any trace does, and passes only if all do.
func NewReport(results ...*Result) Report {
	report := Report{Format: Format, Verdict: Pass, Traces: append([]*Result{}, results...)}
	if len(results) == 0 {
		report.Verdict = Inconclusive
	}
	for _, r := range results {
		report.Caveats = addNew(report.Caveats, r.Caveats)
		if r.Verdict != Pass && report.Verdict != Fail {
			report.Verdict = r.Verdict
		}
	}
	return report
}

// SetMissing names the traces of a baseline that the run lacks. With any, the run cannot pass.
func (r *Report) SetMissing(paths []string) {
	r.Missing = paths
	if len(paths) == 0 {
		return
	}
	r.Reason = "the run lacks " + event.Plural(len(paths), "trace") + " of the baseline"
	if r.Verdict == Pass {
		r.Verdict = Inconclusive
	}
}
