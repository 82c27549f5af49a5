package runtime

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// CoverBin counts the samples that fell into one bin.
type CoverBin struct {
	Name string `json:"name"`
	// Kind is empty for a bin that is to be covered, and otherwise "default", "ignored" or "illegal".
	Kind string `json:"kind,omitempty"`
	Hits int    `json:"hits"`
}

// Score says how many of the bins that are to be covered have enough hits.
type Score struct {
	Covered int `json:"covered"`
	Total   int `json:"total"`
	// Percent is rounded down to two decimals, so that it is 100 only if there is no hole.
	Percent float64 `json:"percent"`
}

func (s *Score) add(covered, total int) {
	s.Covered, s.Total = s.Covered+covered, s.Total+total
	s.Percent = float64(s.Covered*10_000/max(s.Total, 1)) / 100
}

// CoverPoint is a point of a covergroup, or a cross of its points.
type CoverPoint struct {
	Name string `json:"name"`
	// Crosses names the points of a cross.
	Crosses []string `json:"crosses,omitempty"`
	// AtLeast is how many hits cover a bin.
	AtLeast int `json:"at_least"`
	Score
	// Unknown counts the samples that the capture did not let it sort.
	Unknown int        `json:"unknown"`
	Bins    []CoverBin `json:"bins"`
	// Holes names the bins with too few hits. Only a [Coverage] has them.
	Holes []string `json:"holes,omitempty"`
}

// IsHole reports whether one of the point's bins is to be covered, and has too few hits.
func (p *CoverPoint) IsHole(bin CoverBin) bool { return bin.Kind == "" && bin.Hits < p.AtLeast }

func (p *CoverPoint) holes() (names []string) {
	for _, bin := range p.Bins {
		if p.IsHole(bin) {
			names = append(names, bin.Name)
		}
	}
	return names
}

// GoalStatus says how a covergroup stands to its goal.
type GoalStatus string

// The standings. A goal is open if it is missed by a run that lacks some of its traces or tests.
const (
	GoalMet    GoalStatus = "met"
	GoalMissed GoalStatus = "missed"
	GoalOpen   GoalStatus = "open"
)

// CoverGroup is what a covergroup has counted: in one trace, or in several.
type CoverGroup struct {
	Name string `json:"name"`
	// OfRule says that it stands for the calls of cover on the rule of this name. Each is a point of one bin.
	OfRule bool `json:"of_rule,omitempty"`
	// Plan is a digest of what the bins mean. Only groups of one name and one plan are added up.
	Plan string `json:"plan"`
	Score
	// Goal is the percentage that the whole run must reach, or 0.
	Goal float64 `json:"goal,omitempty"`
	// Status is set only in a [Coverage], for a group with a goal.
	Status  GoalStatus   `json:"status,omitempty"`
	Samples int          `json:"samples"`
	Points  []CoverPoint `json:"points"`
}

func newCoverGroup(from *judge.CoverGroup) CoverGroup {
	g := CoverGroup{Name: from.ID, OfRule: from.OfRule, Plan: from.Plan, Goal: from.Goal, Samples: from.Exercised}
	for _, p := range from.Points {
		bins := convertAll(p.Bins, func(b judge.Bin) CoverBin { return CoverBin{b.Name, string(b.Kind), b.Hits} })
		g.Points = append(g.Points, CoverPoint{Name: p.Name, Crosses: p.Crosses, AtLeast: p.AtLeast, Unknown: p.Unknown, Bins: bins})
	}
	g.score()
	return g
}

func (g *CoverGroup) score() {
	g.Score = Score{}
	for i := range g.Points {
		p, covered, total := &g.Points[i], 0, 0
		for _, bin := range p.Bins {
			if bin.Kind == "" {
				total++
			}
			if bin.Kind == "" && !p.IsHole(bin) {
				covered++
			}
		}
		p.Score = Score{}
		p.add(covered, total)
		g.add(covered, total)
	}
}

// IsRemark reports whether the group only repeats what a rule has judged in each trace.
func (g *CoverGroup) IsRemark() bool { return g.OfRule && g.Goal == 0 }

// Coverage is the covergroups of a whole run, added up.
type Coverage struct {
	Score
	Groups []CoverGroup `json:"groups"`
	// Fewest names traces or tests that together cover the same bins as all the Sources, which counts those that had a group.
	Fewest  []string `json:"fewest"`
	Sources int      `json:"sources"`
	// FewestIsExact says that no fewer would do. Otherwise the search was too large, and the choice is a greedy one.
	FewestIsExact bool `json:"fewest_is_exact"`
}

// OnlyRemarks reports whether [CoverGroup.IsRemark] holds of every group.
func (c *Coverage) OnlyRemarks() bool {
	return !slices.ContainsFunc(c.Groups, func(g CoverGroup) bool { return !g.IsRemark() })
}

// Goal sets the percentage that the covergroups whose names match a pattern must reach. 0 removes their goal.
type Goal struct {
	Pattern string
	Percent float64
}

func (g Goal) matches(name string) bool {
	ok, _ := path.Match(g.Pattern, name) // a bad pattern matches nothing
	return ok
}

// CheckGoals refuses a goal that is for none of the named covergroups, since it could never fail.
func CheckGoals(goals []Goal, groups []string) error {
	for _, goal := range goals {
		switch {
		case goal.Percent == 0 && len(groups) == 0, slices.ContainsFunc(groups, goal.matches):
		case len(groups) == 0:
			return fmt.Errorf("the goal of %v%% has no covergroup to judge", goal.Percent)
		default:
			return fmt.Errorf("no covergroup matches %q; there are %s", goal.Pattern, strings.Join(groups, ", "))
		}
	}
	return nil
}

// setGoals replaces those of the scripts. Of two that match a group, the later counts. The coverage may be nil.
func (c *Coverage) setGoals(goals []Goal) error {
	var names []string
	for i := 0; c != nil && i < len(c.Groups); i++ {
		g := &c.Groups[i]
		names = append(names, g.Name)
		for _, goal := range goals {
			if goal.matches(g.Name) {
				g.Goal = goal.Percent
			}
		}
	}
	return CheckGoals(goals, names)
}

// judge sets each group's status, and names those that fall short. Whole says that the run lacks nothing. The coverage may be nil.
func (c *Coverage) judge(whole bool) (short []string) {
	for i := 0; c != nil && i < len(c.Groups); i++ {
		g := &c.Groups[i]
		const slack = 1e-9 // a goal such as 8.8 is no exact float
		switch needed := int(math.Ceil(g.Goal*float64(g.Total)/100 - slack)); {
		case g.Goal == 0:
			g.Status = ""
		case g.Covered >= needed:
			g.Status = GoalMet
		case whole:
			g.Status, short = GoalMissed, append(short, g.Name)
		default:
			g.Status, short = GoalOpen, append(short, g.Name)
		}
	}
	return short
}

// withGoals returns a run's verdict once its goals are judged, and what they have against a pass.
func (c *Coverage) withGoals(verdict Verdict, whole bool) (Verdict, string) {
	short := strings.Join(c.judge(whole), ", ")
	switch {
	case short == "":
		return verdict, ""
	case whole:
		return Fail, "coverage is below the goal in " + short
	}
	return worse(verdict, Inconclusive), "the run is not whole, and coverage is below the goal in " + short
}

func worse(a, b Verdict) Verdict {
	if a == Fail || b == Pass {
		return a
	}
	return b
}
