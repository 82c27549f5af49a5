package runtime

import (
	"cmp"
	"slices"
	"time"
)

// Test is one test function. With no Name it stands for a file whose top level does not finish.
type Test struct {
	File string `json:"file"`
	Name string `json:"name"`
	Line int    `json:"line"`
}

// TestStatus is the outcome of a test.
type TestStatus string

// The outcomes.
const (
	TestPassed  TestStatus = "pass"
	TestFailed  TestStatus = "fail"
	TestSkipped TestStatus = "skip"
	TestBroken  TestStatus = "error" // the file does not load
)

// TestResult is what running one test gives.
type TestResult struct {
	Test
	Status   TestStatus    `json:"status"`
	Duration time.Duration `json:"duration_ns"`
	// Message says why the test did not pass, Backtrace where, and FailedAt at which line of its file.
	Message   string `json:"message,omitempty"`
	Backtrace string `json:"backtrace,omitempty"`
	FailedAt  int    `json:"failed_at,omitempty"`
	// Expected and Actual are the two sides of the assertion that failed.
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Calls are a failed test's last calls of verify and record.
	Calls []TestCall `json:"calls,omitempty"`
	// Output is what the test and its scripts printed.
	Output string `json:"output,omitempty"`
	// Interrupted says that the test was skipped because the run was cancelled.
	Interrupted bool `json:"interrupted,omitempty"`
	// Tally adds up the test's calls of verify.
	Tally
	// TopLevel adds up those of its file's top level, which runs again for each test but counts only once.
	TopLevel *Tally `json:"top_level,omitempty"`
}

// TestCall sums up one call of verify or record, at a Line of the test's file.
type TestCall struct {
	Line     int       `json:"line"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings,omitempty"`
	// Notes hold what else explains the result, such as how far a trigger got.
	Notes []string `json:"notes,omitempty"`
}

// TestReport is the results of several tests under one verdict. Its JSON is that of `ibscript test --json`.
type TestReport struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	// Reason says what keeps the run from passing, beside its tests.
	Reason  string       `json:"reason,omitempty"`
	Passed  int          `json:"passed"`
	Failed  int          `json:"failed"`
	Skipped int          `json:"skipped"`
	Errors  int          `json:"errors"`
	Tests   []TestResult `json:"tests"`
	Totals
}

// MergeTestReports joins the reports of shards into the one that a single run gives.
func MergeTestReports(reports ...TestReport) TestReport {
	var results []TestResult
	for _, report := range reports {
		results = append(results, report.Tests...)
	}
	return newTestReport(results)
}

func compareTests(a, b Test) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
}

func newTestReport(results []TestResult) TestReport {
	r := TestReport{Format: ReportFormat, Tests: append([]TestResult{}, results...)}
	slices.SortStableFunc(r.Tests, func(a, b TestResult) int { return compareTests(a.Test, b.Test) })
	for _, result := range results {
		switch result.Status {
		case TestPassed:
			r.Passed++
		case TestFailed:
			r.Failed++
		case TestSkipped:
			r.Skipped++
		default:
			r.Errors++
		}
	}
	var sum adder
	sum.addTests(r.Tests)
	r.Totals = sum.totals()
	r.decide()
	return r
}

// addTests takes results in their order.
func (a *adder) addTests(results []TestResult) {
	counted := map[string]bool{}
	for _, result := range results {
		if result.TopLevel != nil && !counted[result.File] {
			counted[result.File] = true
			a.add(result.File+": (top level)", *result.TopLevel)
		}
		a.add(result.File+": "+result.Name, result.Tally)
	}
}

func allRan(results []TestResult) bool {
	return !slices.ContainsFunc(results, func(r TestResult) bool { return r.Interrupted || r.Status == TestBroken })
}

func (r *TestReport) verdictOfTests() Verdict {
	switch {
	case r.Failed+r.Errors > 0:
		return Fail
	case r.Passed == 0 || !allRan(r.Tests):
		return Inconclusive
	}
	return Pass
}

func (r *TestReport) decide() {
	r.Verdict, r.Reason = r.Coverage.withGoals(r.verdictOfTests(), allRan(r.Tests))
}

// SetGoals replaces the goals of the scripts, and judges the run again. Its error is that of [CheckGoals].
func (r *TestReport) SetGoals(goals ...Goal) error {
	err := r.Coverage.setGoals(goals)
	r.decide()
	if err != nil {
		r.Verdict, r.Reason = worse(r.Verdict, Inconclusive), err.Error()
	}
	return err
}

// DeferGoals keeps the goals out of the verdict, for a run that is one part of the tests. [Merge] judges them.
func (r *TestReport) DeferGoals() {
	r.Coverage.judge(false)
	r.Verdict, r.Reason = r.verdictOfTests(), ""
}
