package html

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/term"
	textreport "github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// sumUp says what stands beside the verdict.
func (c *content) sumUp(report runtime.Report, rules []*rule, unjudged int) {
	verdicts, frames, changes := map[runtime.Verdict]int{runtime.Inconclusive: -unjudged}, 0, runtime.Changes{}
	var found [runtime.SeverityInfo + 1]int
	var failed, waived, held, idle, unknown int
	for _, t := range report.Traces {
		verdicts[t.Verdict]++
		frames += t.Frames
		for _, r := range t.Rules {
			waived += r.WaivedFindings
			for severity := range runtime.SeverityInfo + 1 {
				found[severity] += r.Count(severity)
			}
		}
		if b := t.Baseline; b != nil {
			changes.New, changes.Fixed, changes.Unchanged = changes.New+b.New, changes.Fixed+b.Fixed, changes.Unchanged+b.Unchanged
		}
	}
	for _, r := range rules {
		switch {
		case r.Findings > 0:
		case r.Exercised > 0:
			held++
		default:
			idle++
		}
		unknown += r.Unknown
		if r.Failed {
			failed++
		}
	}
	if unjudged > 0 {
		c.Verdict = errorVerdict
	}
	c.Title = text(term.Count(len(report.Traces), "trace"))
	outcome := tally([]int{verdicts[runtime.Fail], verdicts[runtime.Inconclusive], verdicts[runtime.Pass], unjudged},
		"failed", "inconclusive", "passed", "not judged")
	if len(report.Traces) == 1 {
		c.Title, outcome = traceName(report.Traces[0].Path), report.Traces[0].Reason
	}
	if outcome == "" {
		outcome = fmt.Sprintf("%d of %s failed", failed, term.Count(len(rules), "rule"))
	}
	c.Summary = text(term.Count(frames, "frame") + " · " + outcome + textreport.Limits(report))
	c.count(found[runtime.SeverityError], "error", "errors", "error", "findings")
	c.count(found[runtime.SeverityWarning], "warning", "warnings", "warning", "findings")
	c.count(found[runtime.SeverityInfo], "info", "info", "info", "findings")
	c.count(waived, "waived", "waived", "waived", "findings")
	c.count(changes.New, "new", "new", "new", "findings")
	c.count(changes.Unchanged, "unchanged", "unchanged", "unchanged", "findings")
	c.count(changes.Fixed, "fixed", "fixed", "pass", placeOfFixes(report))
	c.count(len(report.Missing), "trace missing", "traces missing", "warning", "traces")
	c.count(held, "rule held", "rules held", "pass", "coverage")
	c.count(idle, "not exercised", "not exercised", "idle", "coverage")
	c.count(unknown, "unknown event", "unknown events", "idle", "coverage")
}

// placeOfFixes leads to the one trace in which findings were fixed, or else to the list of traces.
func placeOfFixes(report runtime.Report) string {
	var places []string
	for i, t := range report.Traces {
		if t.Baseline != nil && t.Baseline.Fixed > 0 {
			places = append(places, fmt.Sprint("fixed-", i+1))
		}
	}
	if len(places) == 1 {
		return places[0]
	}
	return "traces"
}
