package runtime

import (
	"fmt"
	"slices"
)

// MergedReport adds up the results of several runs. Its JSON is that of `ibscript coverage --json`.
type MergedReport struct {
	Format int `json:"format"`
	// Verdict is the worst of those of the traces, the tests and the goals.
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Traces and Tests count those that were added up, and Failed and Inconclusive those among them that did not pass.
	Traces       int `json:"trace_count"`
	Tests        int `json:"test_count"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`
	Totals
}

// SavedRun is the results of one run of verify or of test, under a name such as that of their file.
type SavedRun struct {
	Name   string
	Traces []*Result
	Tests  []TestResult
}

// Merge adds up runs, and judges the goals on the sum: those given, and otherwise those of the scripts.
func Merge(runs []SavedRun, goals ...Goal) (MergedReport, error) {
	r := MergedReport{Format: ReportFormat, Verdict: Pass}
	var sum adder
	var tests []TestResult
	whole, uses := true, map[string]int{}
	for _, run := range runs {
		for _, trace := range run.Traces {
			uses[trace.Path]++
		}
	}
	for _, run := range runs {
		err := run.check()
		if err != nil {
			return r, fmt.Errorf("%s: %w", run.Name, err)
		}
		for _, trace := range run.Traces {
			name := trace.Path
			if uses[name] > 1 {
				name += " (" + run.Name + ")"
			}
			sum.add(name, trace.tally())
			r.Traces++
			r.count(trace.Verdict)
			whole = whole && trace.Complete
		}
		tests = append(tests, run.Tests...)
	}
	slices.SortStableFunc(tests, func(a, b TestResult) int { return compareTests(a.Test, b.Test) })
	sum.addTests(tests)
	for _, test := range tests {
		r.countTest(test)
	}
	if r.Traces+r.Tests == 0 {
		r.Verdict = worse(r.Verdict, Inconclusive)
	}
	r.Totals = sum.totals()
	err := r.Coverage.setGoals(goals)
	r.Verdict, r.Reason = r.Coverage.withGoals(r.Verdict, whole && allRan(tests))
	return r, err
}

func (r *MergedReport) count(verdict Verdict) {
	switch verdict {
	case Pass:
	case Fail:
		r.Failed++
	default:
		r.Inconclusive++
		verdict = Inconclusive
	}
	r.Verdict = worse(r.Verdict, verdict)
}

func (r *MergedReport) countTest(test TestResult) {
	switch {
	case test.Interrupted:
		r.count(Inconclusive)
	case test.Status == TestSkipped:
		return
	case test.Status != TestPassed:
		r.count(Fail)
	}
	r.Tests++
}

// check refuses counts that no run gives, as a file may hold them.
func (run SavedRun) check() error {
	var lists [][]CoverGroup
	for _, trace := range run.Traces {
		lists = append(lists, trace.Coverage)
	}
	for _, test := range run.Tests {
		lists = append(lists, test.Coverage)
		if test.TopLevel != nil {
			lists = append(lists, test.TopLevel.Coverage)
		}
	}
	const mostHits = 1 << 48 // so that no sum overflows
	isWrong := func(p CoverPoint) bool {
		return p.AtLeast < 1 || slices.ContainsFunc(p.Bins, func(b CoverBin) bool { return b.Hits < 0 || b.Hits > mostHits })
	}
	for _, groups := range lists {
		seen := map[[2]string]bool{}
		for _, g := range groups {
			key := [2]string{g.Name, g.Plan}
			if seen[key] || len(g.Points) == 0 || slices.ContainsFunc(g.Points, isWrong) {
				return fmt.Errorf("the counts of the covergroup %q are damaged; write the result again", g.Name)
			}
			seen[key] = true
		}
	}
	return nil
}
