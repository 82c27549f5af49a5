package runtime

import (
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

type (
	// Report is the results of several Traces under one Verdict. Its JSON is that of `ibscript verify --json`.
	Report = judge.Report
	// Result is what verifying one trace gives: its Verdict, Rules, Findings and figures.
	// Its Compare method sets it against an earlier one.
	Result = judge.Result
	// RuleResult counts what one rule Exercised, its Findings, and what stayed Unknown or Pending.
	RuleResult = judge.RuleResult
	// Finding is one incident: its Rule, Severity, Frame, Time, Message, Subject, Values and Related frames.
	Finding = judge.Finding
	// Unlisted is the Count of the findings of one Subject and Severity that a result does not list.
	Unlisted = judge.Unlisted
	// Mark is a remark on a frame: its Frame, Time and Text.
	Mark = judge.Mark
	// Histogram summarises the values that a script gathered.
	Histogram = judge.Histogram
	// Bucket counts a histogram's values from Low to High inclusive.
	Bucket = judge.Bucket
	// Metric is a figure that a script reports.
	Metric = judge.Metric
	// Comparison says how a trace differs from its baseline: its Changes, FixedFindings, and the figures that moved.
	Comparison = judge.Comparison
	// Changes counts findings that are New, Fixed, Unchanged or Unconfirmed.
	Changes = judge.Changes
	// RuleChanges is the Changes of the rule with an ID.
	RuleChanges = judge.RuleChanges
	// Move is the Old and New value of a metric, or of a Statistic of a histogram.
	Move = judge.Move
	// Cost is a line of a profile: the Calls and the Time of what has a Kind, a Name and a Source.
	Cost = event.Cost
	// Verdict is the outcome of a run.
	Verdict = judge.Verdict
	// Severity says how much a finding matters. Smaller is graver.
	Severity = judge.Severity
)

// ReportFormat is the Format of the reports that this version writes.
const ReportFormat = judge.Format

// The verdicts.
const (
	Pass         = judge.Pass
	Fail         = judge.Fail
	Inconclusive = judge.Inconclusive
)

// The severities.
const (
	SeverityError   = judge.Error
	SeverityWarning = judge.Warning
	SeverityInfo    = judge.Info
)

// The values of a finding's Baseline.
const (
	FindingNew       = judge.FindingNew
	FindingUnchanged = judge.FindingUnchanged
)

// ParseSeverity reads "error", "warning" or "info".
func ParseSeverity(name string) (Severity, bool) { return judge.ParseSeverity(name) }

// SumCosts adds up the lines of several profiles, and lists the dearest first.
func SumCosts(costs []Cost) []Cost { return event.SumCosts(costs) }

// NewReport fails if any trace does, and passes only if all do.
func NewReport(results ...*Result) Report { return judge.NewReport(results...) }
