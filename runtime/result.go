package runtime

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// ReportFormat is the Format of the reports that this version writes.
const ReportFormat = 1

// Severity says how much a finding matters. Smaller is graver.
type Severity uint8

// The severities.
const (
	SeverityError Severity = iota
	SeverityWarning
	SeverityInfo
)

// ParseSeverity reads "error", "warning" or "info".
func ParseSeverity(name string) (Severity, bool) {
	s, ok := judge.ParseSeverity(name)
	return Severity(s), ok
}

// String gives the severity's name.
func (s Severity) String() string { return judge.Severity(s).String() }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error { return (*judge.Severity)(s).UnmarshalText(text) }

// Verdict is the outcome of a run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Clock says what a time is measured by.
type Clock string

// The clocks. With NoClock, that of a dump with no times, a time means nothing.
const (
	CaptureClock    Clock = ""
	SimulationClock Clock = "simulation"
	NoClock         Clock = "none"
)

func clockOf(trace *event.Provenance) Clock {
	switch {
	case trace.Untimed():
		return NoClock
	case trace.Simulation != nil:
		return SimulationClock
	}
	return CaptureClock
}

// Format spells a time. That of a simulation is never rounded, so that it can be found in the waveform. With NoClock it is empty.
func (c Clock) Format(nanoseconds int64) string {
	switch {
	case c == NoClock:
		return ""
	case c == SimulationClock && nanoseconds >= 1e6:
		return strconv.FormatInt(nanoseconds, 10) + " ns"
	}
	return dec.FormatDuration(nanoseconds)
}

// Finding is one incident.
type Finding struct {
	// Rule is the id of the rule that reports it.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Frame counts from 1, through the whole trace.
	Frame int `json:"frame"`
	// File is the one that holds the frame, and FileFrame its number there, if the trace is a series of files.
	File      string `json:"file,omitempty"`
	FileFrame int    `json:"file_frame,omitempty"`
	// Time is in nanoseconds since the first frame, or since the start of a simulation.
	Time int64 `json:"time_ns"`
	// Clock says what Time is measured by.
	Clock   Clock  `json:"clock,omitempty"`
	Message string `json:"message"`
	// Subject says what the finding is about, in words that are the same in another run of the same test.
	Subject string `json:"subject"`
	// Values are the fields behind the message, by expression: each a number, a string, a list or null.
	Values map[string]json.RawMessage `json:"values"`
	// Related numbers the other frames that take part, in order.
	Related []int `json:"related"`
	Waived  bool  `json:"waived,omitempty"`
	// Waiver is the reason why it is Waived.
	Waiver string `json:"waiver,omitempty"`
	// Baseline is "new" or "unchanged" once the result has been compared with an earlier one.
	Baseline string `json:"baseline,omitempty"`
}

// RuleResult holds a rule's counts, which are whole however few findings are listed.
type RuleResult struct {
	ID       string   `json:"id"`
	Doc      string   `json:"doc,omitempty"`
	Severity Severity `json:"severity"`
	// Exercised counts the events that the rule judged.
	Exercised int `json:"exercised"`
	Findings  int `json:"findings"`
	// Errors, Warnings and Infos count the findings that are not waived by their own severity, which need not be the rule's.
	Errors         int `json:"errors"`
	Warnings       int `json:"warnings"`
	Infos          int `json:"infos"`
	WaivedFindings int `json:"waived_findings"`
	// Unknown counts the events that the capture did not let it judge, for the UnknownReasons.
	Unknown int `json:"unknown"`
	// Pending counts the expectations whose deadline lies past the end of the trace.
	Pending int `json:"pending"`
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
	return [...]int{r.Errors, r.Warnings, r.Infos}[min(s, SeverityInfo)]
}

// Gravest returns the severity of the rule's gravest finding that is not waived, or with none the rule's own.
func (r RuleResult) Gravest() Severity {
	for s := range SeverityInfo + 1 {
		if r.Count(s) > 0 {
			return s
		}
	}
	return r.Severity
}

// Mark is a remark on a frame.
type Mark struct {
	Frame int `json:"frame"`
	// Time and Clock are as in a [Finding].
	Time  int64  `json:"time_ns"`
	Text  string `json:"text"`
	Clock Clock  `json:"clock,omitempty"`
}

// Result is what verifying one trace gives.
type Result struct {
	Path string `json:"path"`
	// Files are those that were joined, if the trace is a series.
	Files hw.Parts `json:"files,omitempty"`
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
	Caveats []string     `json:"caveats,omitempty"`
	Notes   []string     `json:"notes,omitempty"`
	Rules   []RuleResult `json:"rules"`
	// Findings are in the order of their frames. See [Options.MaxFindings].
	Findings   []Finding   `json:"findings"`
	Marks      []Mark      `json:"marks,omitempty"`
	Histograms []Histogram `json:"histograms,omitempty"`
	Metrics    []Metric    `json:"metrics,omitempty"`
	// Coverage is this trace's share. Goals are judged on the sum, in a [Report].
	Coverage []CoverGroup `json:"coverage,omitempty"`
	// Profile says where the time went, the dearest part first, if the run was asked to tell.
	Profile []Cost `json:"profile,omitempty"`
	// Doubt says why the trace could not pass, whatever its findings.
	Doubt string `json:"-"`
	// FailOn is the least severity that fails the run.
	FailOn Severity `json:"-"`
	// Baseline is nil until the result has been compared with an earlier one.
	Baseline *Comparison `json:"baseline,omitempty"`
}

// Report is the results of several traces under one verdict. Its JSON is that of `ibscript verify --json`.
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
	Totals
}

func (r *Result) tally() Tally { return Tally{r.Coverage, r.Histograms} }

// NewReport adds up the results. It fails if any trace does or a goal of coverage is missed, and passes only if all traces do.
func NewReport(results ...*Result) Report {
	report := Report{Format: ReportFormat, Traces: append([]*Result{}, results...)}
	var sum adder
	for _, r := range results {
		report.Caveats = addNew(report.Caveats, r.Caveats)
		sum.add(r.Path, r.tally())
	}
	report.Totals = sum.totals()
	report.decide()
	return report
}

// SetMissing names the traces of a baseline that the run lacks. With any, the run cannot pass.
func (r *Report) SetMissing(paths []string) {
	r.Missing = paths
	r.decide()
}

// SetGoals replaces the goals of the scripts, and judges the run again. Its error is that of [CheckGoals].
func (r *Report) SetGoals(goals ...Goal) error {
	err := r.Coverage.setGoals(goals)
	r.decide()
	if err != nil {
		r.Verdict, r.Reason = worse(r.Verdict, Inconclusive), err.Error()
	}
	return err
}

func (r *Report) decide() {
	verdict, whole := Pass, len(r.Missing) == 0
	if len(r.Traces) == 0 || !whole {
		verdict = Inconclusive
	}
	for _, trace := range r.Traces {
		verdict, whole = worse(verdict, trace.Verdict), whole && trace.Complete
	}
	r.Verdict, r.Reason = r.Coverage.withGoals(verdict, whole)
	if len(r.Missing) > 0 {
		r.Reason = strings.TrimSuffix("the run lacks "+event.Plural(len(r.Missing), "trace")+" of the baseline; "+r.Reason, "; ")
	}
}

// Sums returns the totals without what only repeats the report's one trace, if it has no more.
func (r *Report) Sums() Totals {
	switch {
	case len(r.Traces) > 1:
		return r.Totals
	case r.Coverage != nil && !r.Coverage.OnlyRemarks():
		return Totals{Coverage: r.Coverage}
	}
	return Totals{}
}
