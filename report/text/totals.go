package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/covertable"
	"github.com/ibscript/ibscript/runtime"
)

const (
	// shownHoles is how many holes of a point are listed without being asked for.
	shownHoles = 100
	holesWidth = 100
)

var goalColors = map[runtime.GoalStatus]string{runtime.GoalMet: "green", runtime.GoalMissed: "red", runtime.GoalOpen: "yellow"}

// totals writes what a run has added up over its traces or tests, which the noun names.
func (r resultWriter) totals(t runtime.Totals, noun string) {
	for _, h := range t.Histograms {
		h.Name += ", over all " + noun + "s"
		if noun == "test" && !r.Verbose {
			h.Buckets = nil
		}
		r.histogram(h)
		r.Line("")
	}
	if t.Coverage != nil {
		r.coverage(t.Coverage, noun)
	}
	for _, note := range t.Notes {
		r.Line("%s %s", r.Paint("cyan", "note:"), dec.Printable(note))
	}
}

func (r resultWriter) coverage(c *runtime.Coverage, noun string) {
	var ofRules []runtime.CoverGroup
	for _, g := range c.Groups {
		if g.IsRemark() {
			ofRules = append(ofRules, g)
			continue
		}
		title := "coverage " + r.Paint("bold", dec.Printable(g.Name)) + ": " + covertable.Score(g.Score)
		if g.Status != "" {
			title += "; " + r.Paint(goalColors[g.Status], covertable.Goal(g))
		}
		r.Line("%s", title)
		for i := range g.Points {
			r.coverPoint(&g.Points[i])
		}
		r.Line("")
	}
	r.coverRules(ofRules)
	parts := len(c.Groups) - len(ofRules) + min(len(ofRules), 1)
	if parts > 1 {
		r.Line("coverage in all: %s", covertable.Score(c.Score))
	}
	fewest := covertable.Fewest(c, noun)
	if fewest != "" {
		r.Line("%s:", fewest)
		for _, name := range c.Fewest {
			r.Line("  %s", term.QuoteVerdicts(dec.Printable(name)))
		}
	}
	if fewest != "" || parts > 1 {
		r.Line("")
	}
}

// coverRules writes the conditions of all rules' calls of cover as one group.
func (r resultWriter) coverRules(groups []runtime.CoverGroup) {
	if groups == nil {
		return
	}
	var covered, total int
	for _, g := range groups {
		covered, total = covered+g.Covered, total+g.Total
	}
	r.Line("coverage of the rules' cover(…): %d of %s", covered, term.Count(total, "condition"))
	for _, g := range groups {
		for i := range g.Points {
			for _, hole := range covertable.Holes(&g.Points[i]) {
				r.Line("  %s %s", r.Paint("yellow", "hole:"), dec.Printable(g.Name+": "+hole))
			}
		}
	}
	r.Line("")
}

func (r resultWriter) coverPoint(p *runtime.CoverPoint) {
	counts := fmt.Sprintf("%d of %d", p.Covered, p.Total)
	if aside := covertable.Aside(p); aside != nil {
		counts += r.Paint("gray", " (samples: "+join(aside...)+")")
	}
	kind := "point"
	if p.Crosses != nil {
		kind = "cross"
	}
	r.Line("  %s %s: %s", kind, dec.Printable(p.Name), counts)
	if r.Verbose {
		r.everyBin(p)
		return
	}
	holes := covertable.Holes(p)
	if more := len(holes) - shownHoles; more > 0 {
		holes = append(holes[:shownHoles], fmt.Sprintf("and %d more; -v lists all", more))
	}
	for len(holes) > 0 {
		fit, width := 1, len(holes[0])
		for fit < len(holes) && width+len(holes[fit]) < holesWidth {
			fit, width = fit+1, width+len(holes[fit])+2
		}
		r.Line("    %s %s", r.Paint("yellow", "holes:"), dec.Printable(strings.Join(holes[:fit], ", ")))
		holes = holes[fit:]
	}
}

func (r resultWriter) everyBin(p *runtime.CoverPoint) {
	var rows [][]string
	for _, bin := range p.Bins {
		standing := r.Paint("green", "covered")
		switch {
		case p.IsHole(bin):
			standing = r.Paint("yellow", "hole")
		case bin.Kind != "":
			standing = r.Paint("gray", dec.Printable(bin.Kind))
		}
		rows = append(rows, []string{standing, dec.Printable(bin.Name), strconv.Itoa(bin.Hits)})
	}
	r.Table("    ", rows)
}

// MergedNoun says what the sources of a merged report are: "trace", "test", or "result" for both.
func MergedNoun(report runtime.MergedReport) string {
	switch {
	case report.Tests == 0:
		return "trace"
	case report.Traces == 0:
		return "test"
	}
	return "result"
}

// MergedOutcome is what follows the verdict of a merged report.
func MergedOutcome(report runtime.MergedReport) string {
	all := report.Traces + report.Tests
	outcomes := join(some(all-report.Failed-report.Inconclusive, "passed"), some(report.Failed, "failed"), some(report.Inconclusive, "inconclusive"))
	return strings.TrimSuffix(term.Count(all, MergedNoun(report))+": "+outcomes, ": ") + because(report.Reason)
}

// because gives a reason, which may be empty, as the end of a verdict's line.
func because(reason string) string {
	if reason == "" {
		return ""
	}
	return "; " + dec.Printable(reason)
}
