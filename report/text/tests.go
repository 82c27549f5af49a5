package text

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

var statusColors = map[runtime.TestStatus]string{
	runtime.TestPassed: "green", runtime.TestFailed: "red", runtime.TestSkipped: "yellow", runtime.TestBroken: "red",
}

// test writes one test's outcome, and what explains it.
func (t resultWriter) test(r runtime.TestResult) {
	if r.Interrupted || r.Status == runtime.TestPassed && !t.Verbose {
		return
	}
	title := r.File
	if line := cmp.Or(r.FailedAt, r.Line); line > 0 {
		title += fmt.Sprint(":", line)
	}
	if r.Name != "" {
		title += ": " + r.Name
	}
	var details string
	switch r.Status {
	case runtime.TestSkipped:
		title += " (" + r.Message + ")"
	case runtime.TestFailed, runtime.TestBroken:
		details = Explanation(r)
	}
	if r.Output != "" && (t.Verbose || details != "") {
		details += "printed:\n" + indent(r.Output)
	}
	t.Line("%s %s", t.Paint(statusColors[r.Status], strings.ToUpper(string(r.Status))), dec.Printable(title))
	if details != "" {
		t.Line("%s", indent(term.QuoteVerdicts(dec.PrintableLines(details))))
	}
}

// testTotal writes the verdict on all tests.
func (t resultWriter) testTotal(report runtime.TestReport) {
	totals := report.Totals
	// Who tests a rule need not hear that its cover was met.
	if c := totals.Coverage; c != nil && !t.Verbose && c.OnlyRemarks() && c.Covered == c.Total {
		totals.Coverage = nil
	}
	t.totals(totals, "test")
	details := join(some(report.Passed, "passed"), some(report.Failed, "failed"), some(report.Skipped, "skipped"))
	if details == "" {
		details = "no test ran"
	} else {
		details = term.Count(len(report.Tests)-report.Errors, "test") + ": " + details
	}
	if report.Errors > 0 {
		t.Line("%s %s; %s did not load", t.Paint("bold", t.Paint("red", "ERROR")), details, term.Count(report.Errors, "file"))
	} else {
		t.verdict(report.Verdict, details+because(report.Reason))
	}
}

// Explanation says in plain lines where and why a test failed, and what its scripts found.
func Explanation(r runtime.TestResult) string {
	var text strings.Builder
	_, calls, _ := strings.Cut(r.Backtrace, "\n")
	for line := range strings.Lines(calls) {
		text.WriteString(strings.TrimPrefix(line, "  "))
	}
	fmt.Fprintln(&text, r.Message)
	if r.Expected != "" {
		fmt.Fprintf(&text, "  expected: %s\n  actual:   %s\n", r.Expected, r.Actual)
	}
	for _, call := range r.Calls {
		fmt.Fprintf(&text, "line %d: %s\n", call.Line, call.Summary)
		for _, finding := range call.Findings {
			fmt.Fprintf(&text, "  %s %s: %s\n", Label(finding), finding.Rule, Finding(finding))
		}
		for _, note := range call.Notes {
			fmt.Fprintf(&text, "  %s\n", note)
		}
	}
	return text.String()
}

// Label gives a finding's severity and standing, as in "error" or "new waived warning".
func Label(f runtime.Finding) string {
	label := f.Severity.String()
	if f.Waived {
		label = "waived " + label
	}
	return strings.TrimSpace(f.Baseline + " " + label)
}

// Finding gives a finding's place, message and related frames as a plain line.
func Finding(f runtime.Finding) string {
	return resultWriter{Output: &term.Output{}}.place(f) + dec.Printable(f.Message) + related(f.Related)
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}
