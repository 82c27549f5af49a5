package testrun

import (
	"cmp"
	"slices"
	"time"

	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// Test is one test function. With no Name it stands for a file whose top level does not finish.
type Test struct {
	File string `json:"file"`
	Name string `json:"name"`
	Line int    `json:"line"`
}

// Status is the outcome of a test.
type Status string

// The outcomes.
const (
	Passed  Status = "pass"
	Failed  Status = "fail"
	Skipped Status = "skip"
	Broken  Status = "error" // the file does not load
)

// Result is what running one test gives.
type Result struct {
	Test
	Status   Status        `json:"status"`
	Duration time.Duration `json:"duration_ns"`
	// Message says why the test did not pass, Backtrace where, and FailedAt at which line of its file.
	Message   string `json:"message,omitempty"`
	Backtrace string `json:"backtrace,omitempty"`
	FailedAt  int    `json:"failed_at,omitempty"`
	// Expected and Actual are the two sides of the assertion that failed.
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Calls are a failed test's last calls of verify and record.
	Calls []Call `json:"calls,omitempty"`
	// Output is what the test and its scripts printed.
	Output string `json:"output,omitempty"`
	// Interrupted says that the test was skipped because the run was cancelled.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Call sums up one call of verify or record, at a Line of the test's file.
type Call struct {
	Line     int             `json:"line"`
	Summary  string          `json:"summary"`
	Findings []judge.Finding `json:"findings,omitempty"`
	// Notes hold what else explains the result, such as how far a trigger got.
	Notes []string `json:"notes,omitempty"`
}

// Report is the results of several tests under one verdict.
type Report struct {
	Format  int           `json:"format"`
	Verdict judge.Verdict `json:"verdict"`
	Passed  int           `json:"passed"`
	Failed  int           `json:"failed"`
	Skipped int           `json:"skipped"`
	Errors  int           `json:"errors"`
	Tests   []Result      `json:"tests"`
}

// Merge joins the reports of shards into the one that a single run gives.
func Merge(reports ...Report) Report {
	var results []Result
	for _, report := range reports {
		results = append(results, report.Tests...)
	}
	return newReport(results)
}

func compareTests(a, b Test) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
}

func newReport(results []Result) Report {
	r := Report{Format: judge.Format, Verdict: judge.Pass, Tests: append([]Result{}, results...)}
	slices.SortStableFunc(r.Tests, func(a, b Result) int { return compareTests(a.Test, b.Test) })
	interrupted := false
	for _, result := range results {
		interrupted = interrupted || result.Interrupted
		switch result.Status {
		case Passed:
			r.Passed++
		case Failed:
			r.Failed++
		case Skipped:
			r.Skipped++
		default:
			r.Errors++
		}
	}
	switch {
	case r.Failed+r.Errors > 0:
		r.Verdict = judge.Fail
	case r.Passed == 0 || interrupted:
		r.Verdict = judge.Inconclusive
	}
	return r
}
