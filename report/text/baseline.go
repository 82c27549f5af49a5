package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// standing labels a finding that was compared with a baseline.
func (r resultWriter) standing(f runtime.Finding) string {
	switch f.Baseline {
	case runtime.FindingNew:
		return r.Paint("bold", "new:") + " "
	case runtime.FindingUnchanged:
		return r.Paint("gray", "unchanged:") + " "
	}
	return ""
}

// Changes spells counts of new, fixed and unchanged findings.
func Changes(c runtime.Changes) string {
	return join(fmt.Sprint(c.New, " new"), some(c.Fixed, "fixed"), some(c.Unchanged, "unchanged"), some(c.Unconfirmed, "unconfirmed"))
}

// comparison writes what went and what moved since the baseline.
func (r resultWriter) comparison(c *runtime.Comparison) {
	if c == nil || c.Path == "" || len(c.Rules)+len(c.Metrics)+len(c.Histograms) == 0 {
		return
	}
	r.Line("%s %s", r.Paint("bold", "since the baseline"), dec.Printable(c.Path))
	for _, rule := range c.Rules {
		why := ""
		if rule.Unconfirmed > 0 {
			why = " (this run could not show a fix)"
		}
		r.Line("  %s: %s%s", dec.Printable(rule.ID), Changes(rule.Changes), why)
		for _, f := range c.FixedFindings {
			if f.Rule == rule.ID {
				r.Line("    %s %s%s", r.Paint("green", "fixed:"), r.place(f), dec.Printable(f.Message))
			}
		}
	}
	for _, m := range slices.Concat(c.Metrics, c.Histograms) {
		r.Line("  %s: %s", dec.Printable(strings.TrimSpace(m.Name+" "+m.Statistic)), move(m))
	}
	r.Line("")
}

func move(m runtime.Move) string {
	show := func(value *float64) string {
		switch {
		case value == nil:
			return ""
		case m.Statistic == "mean":
			return quantity(math.Round(*value*10)/10, m.Unit)
		}
		return quantity(*value, m.Unit)
	}
	text := cmp.Or(show(m.Old), "none") + " -> " + cmp.Or(show(m.New), "none")
	if m.Old != nil && m.New != nil && *m.Old != 0 {
		text += fmt.Sprintf(" (%+.1f%%)", (*m.New-*m.Old)/math.Abs(*m.Old)*100)
	}
	return text
}
