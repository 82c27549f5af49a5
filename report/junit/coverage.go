package junit

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/report/internal/covertable"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

const coverageSuite = "(coverage)"

// WriteMerged writes a case for each covergroup, and one for the traces and tests that were added up.
func WriteMerged(w io.Writer, report runtime.MergedReport) error {
	var suites document
	suites.addCoverage(report.Coverage, report.Reason != "")
	const name = "(results)"
	c, outcome := testCase{Name: name}, text.MergedOutcome(report)
	switch {
	case report.Failed > 0:
		c.Failure = newReason(outcome, "")
	case report.Verdict == runtime.Inconclusive:
		c.Error = newReason("inconclusive: "+outcome, "")
	}
	suites.begin(name)
	suites.add(name, c)
	return suites.write(w)
}

// addCoverage adds a case for each covergroup, which lists its holes. An open goal is an error if it counts in the verdict.
func (s *document) addCoverage(coverage *runtime.Coverage, openCounts bool) {
	if coverage == nil {
		return
	}
	groups := slices.DeleteFunc(slices.Clone(coverage.Groups), func(g runtime.CoverGroup) bool { return g.IsRemark() })
	if len(groups) > 0 {
		s.begin(coverageSuite)
	}
	for _, g := range groups {
		var holes strings.Builder
		for i := range g.Points {
			for _, hole := range covertable.Holes(&g.Points[i]) {
				fmt.Fprintf(&holes, "hole: %s: %s\n", g.Points[i].Name, hole)
			}
		}
		c, summary := testCase{Name: g.Name}, strings.TrimSuffix(covertable.Score(g.Score)+"; "+covertable.Goal(g), "; ")
		switch {
		case g.Status == runtime.GoalMissed:
			c.Failure = newReason(summary, holes.String())
		case g.Status == runtime.GoalOpen && openCounts:
			c.Error = newReason("inconclusive: "+summary, holes.String())
		case g.Status == runtime.GoalOpen:
			c.Skipped, c.Output = newReason(summary, ""), holes.String()
		default:
			c.Output = summary + "\n" + holes.String()
		}
		s.add(coverageSuite, c)
	}
}
