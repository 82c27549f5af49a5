package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/web"
	textreport "github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

type test struct {
	Name      text               `json:"name"`
	Place     text               `json:"place"`
	Status    runtime.TestStatus `json:"status"`
	Message   prose              `json:"message,omitempty"`
	Expected  prose              `json:"expected,omitempty"`
	Actual    prose              `json:"actual,omitempty"`
	Backtrace prose              `json:"backtrace,omitempty"`
	Calls     []call             `json:"calls,omitempty"`
	Output    prose              `json:"output,omitempty"`
}

type call struct {
	Summary text   `json:"summary"`
	Details []text `json:"details,omitempty"`
}

// Tests makes the page for a run of tests. It leaves out their durations, so that equal results give equal files.
func Tests(report runtime.TestReport) *Page {
	c := content{Command: "test", Verdict: string(report.Verdict), Title: text(term.Count(len(report.Tests)-report.Errors, "test"))}
	c.Summary = text(cmp.Or(tally([]int{report.Failed, report.Passed, report.Skipped}, "failed", "passed", "skipped"), "No test ran"))
	if report.Errors > 0 {
		c.Verdict = errorVerdict
		c.Summary += text("; " + term.Count(report.Errors, "file") + " did not load")
	}
	if slices.ContainsFunc(report.Tests, func(r runtime.TestResult) bool { return r.Interrupted }) {
		c.Summary += "; the run was interrupted"
	}
	c.count(report.Errors, "file did not load", "files did not load", "error", "tests")
	c.count(report.Failed, "failed", "failed", "error", "tests")
	c.count(report.Skipped, "skipped", "skipped", "warning", "tests")
	c.count(report.Passed, "passed", "passed", "pass", "tests")
	if report.Reason != "" {
		c.Summary += text("; " + report.Reason)
	}
	c.listTotals(report.Totals, "test")
	room := budget(testBytes)
	for _, status := range []runtime.TestStatus{runtime.TestBroken, runtime.TestFailed, runtime.TestSkipped, runtime.TestPassed} {
		omitted := 0
		for _, result := range report.Tests {
			if result.Status != status {
				continue
			}
			if t := newTest(result); room.take(t) {
				c.Tests = append(c.Tests, t)
			} else {
				omitted++
			}
		}
		c.leaveOut(omitted, fmt.Sprintf("Tests with the result %q that only --json lists", status))
	}
	return &Page{c}
}

func newTest(r runtime.TestResult) test {
	t := test{
		Name: text(cmp.Or(r.Name, "(top level)")), Place: text(r.File), Status: r.Status, Message: prose(r.Message),
		Expected: prose(r.Expected), Actual: prose(r.Actual), Backtrace: prose(r.Backtrace), Output: prose(r.Output),
	}
	if line := cmp.Or(r.FailedAt, r.Line); line > 0 {
		t.Place += text(fmt.Sprint(":", line))
	}
	for _, c := range r.Calls {
		var details []string
		for _, f := range c.Findings {
			details = append(details, fmt.Sprintf("%s %s: %s", textreport.Label(f), dec.Printable(f.Rule), textreport.Finding(f)))
		}
		t.Calls = append(t.Calls, call{text(fmt.Sprintf("line %d: %s", c.Line, c.Summary)), append(web.Texts(details), web.Texts(c.Notes)...)})
	}
	return t
}
