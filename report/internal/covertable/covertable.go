// Package covertable words coverage, alike for the terminal, for pages and for JUnit.
package covertable

import (
	"fmt"
	"strconv"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

func percent(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) + "%" }

// Score gives "25 of 30 bins (83.33%)".
func Score(s runtime.Score) string {
	return fmt.Sprintf("%d of %s (%s)", s.Covered, term.Count(s.Total, "bin"), percent(s.Percent))
}

// Goal says how a group stands to its goal. It is empty if there is none.
func Goal(g runtime.CoverGroup) string {
	switch g.Status {
	case "":
		return ""
	case runtime.GoalOpen:
		return "the goal of " + percent(g.Goal) + " is not met by this part of the run"
	}
	return "the goal of " + percent(g.Goal) + " is " + string(g.Status)
}

// Hole names a bin with too few hits, and says how many it has if that is any.
func Hole(p *runtime.CoverPoint, bin runtime.CoverBin) string {
	if bin.Hits == 0 {
		return bin.Name
	}
	return fmt.Sprintf("%s (%d of %d hits)", bin.Name, bin.Hits, p.AtLeast)
}

// Holes words all those of a point.
func Holes(p *runtime.CoverPoint) (holes []string) {
	for _, bin := range p.Bins {
		if p.IsHole(bin) {
			holes = append(holes, Hole(p, bin))
		}
	}
	return holes
}

// Aside counts the samples of a point that are no coverage and deserve a look, as in "3 illegal".
func Aside(p *runtime.CoverPoint) (counts []string) {
	hits := map[string]int{"unknown": p.Unknown}
	for _, bin := range p.Bins {
		hits[bin.Kind] += bin.Hits
	}
	for _, kind := range []string{"illegal", "unknown", "default"} {
		if hits[kind] > 0 {
			counts = append(counts, fmt.Sprint(hits[kind], " ", kind))
		}
	}
	return counts
}

// Fewest introduces the list of the traces or tests that give the same coverage. It is empty if there is no choice.
func Fewest(c *runtime.Coverage, noun string) string {
	if c.Sources < 2 || c.Covered == 0 {
		return ""
	}
	how := "no fewer would"
	if !c.FewestIsExact {
		how = "a greedy choice, so fewer might"
	}
	verb := "give"
	if len(c.Fewest) == 1 {
		verb = "gives"
	}
	return fmt.Sprintf("%d of %s %s the same coverage (%s)", len(c.Fewest), term.Count(c.Sources, noun), verb, how)
}
