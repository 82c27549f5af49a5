package web

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/report/internal/covertable"
	"github.com/ibscript/ibscript/runtime"
)

// CoverageTables lists the groups, their points, the holes, and the other bins.
func CoverageTables(groups []runtime.CoverGroup) (summary, points, holes, others *Table) {
	summary = NewTable("Covergroups", "Group", "Covered", "Samples", "Goal")
	points = NewTable("Points and crosses", "Group", "Point", "Covered", "Bins", "Holes", "Other samples")
	holes = NewTable("Holes", "Group", "Point", "Bin", "Hits", "Needs")
	others = NewTable("Other bins", "Group", "Point", "Bin", "Hits", "Kind")
	for _, g := range groups {
		summary.Add(g.Name, covertable.Score(g.Score), g.Samples, covertable.Goal(g))
		for i := range g.Points {
			p := &g.Points[i]
			points.Add(g.Name, p.Name, p.Covered, p.Total, p.Total-p.Covered, strings.Join(covertable.Aside(p), ", "))
			for _, bin := range p.Bins {
				if p.IsHole(bin) {
					holes.Add(g.Name, p.Name, bin.Name, bin.Hits, p.AtLeast)
				} else {
					others.AddTexts([]string{g.Name, p.Name, bin.Name, fmt.Sprint(bin.Hits), bin.Kind})
				}
			}
		}
	}
	return summary, points, holes, others
}
