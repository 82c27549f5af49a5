package runtime

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/histogram"
	"github.com/ibscript/ibscript/runtime/internal/setcover"
)

// Tally is what a trace or a test has counted that can be added to another's.
type Tally struct {
	Coverage   []CoverGroup `json:"coverage,omitempty"`
	Histograms []Histogram  `json:"histograms,omitempty"`
}

// Totals are the tallies of all the traces or tests of a run, added up.
type Totals struct {
	// Coverage is nil if no script has a covergroup, or calls cover.
	Coverage   *Coverage   `json:"coverage,omitempty"`
	Histograms []Histogram `json:"histograms,omitempty"`
	// Notes say what could not be added up.
	Notes []string `json:"notes,omitempty"`
}

// adder adds up tallies. What differs in its plan or its unit is kept apart.
type adder struct {
	groups     []*groupSum
	histograms []*histogramSum
	groupsBy   map[string][]*groupSum // by name
	byUnit     map[[2]string]*histogramSum
	sources    []string // the names of those that had a group
}

type groupSum struct {
	CoverGroup
	parts []groupPart
}

// groupPart is what one source gave to a sum.
type groupPart struct {
	source int
	points []CoverPoint
}

type histogramSum struct {
	histogram.Distribution
	lacking []string // the sources whose values are not known
}

func (a *adder) add(source string, t Tally) {
	if a.groupsBy == nil {
		a.groupsBy, a.byUnit = map[string][]*groupSum{}, map[[2]string]*histogramSum{}
	}
	for _, g := range t.Coverage {
		a.sumFor(g).add(len(a.sources), g)
	}
	if len(t.Coverage) > 0 {
		a.sources = append(a.sources, source)
	}
	for _, h := range t.Histograms {
		key := [2]string{h.Name, h.Unit}
		if a.byUnit[key] == nil {
			a.byUnit[key] = &histogramSum{Distribution: histogram.Distribution{Name: h.Name, Unit: h.Unit}}
			a.histograms = append(a.histograms, a.byUnit[key])
		}
		sum := a.byUnit[key]
		values, known := h.distribution()
		if known {
			sum.Merge(values)
		} else {
			sum.lacking = append(sum.lacking, source)
		}
	}
}

// sumFor returns the sum of a group's plan, which it starts if need be.
func (a *adder) sumFor(g CoverGroup) *groupSum {
	for _, sum := range a.groupsBy[g.Name] {
		if sum.Plan == g.Plan && slices.EqualFunc(sum.Points, g.Points, sameBins) {
			return sum
		}
	}
	sum := &groupSum{CoverGroup: CoverGroup{Name: g.Name, OfRule: g.OfRule, Plan: g.Plan}}
	for _, p := range g.Points {
		bins := convertAll(p.Bins, func(b CoverBin) CoverBin { return CoverBin{Name: b.Name, Kind: b.Kind} })
		sum.Points = append(sum.Points, CoverPoint{Name: p.Name, Crosses: p.Crosses, AtLeast: p.AtLeast, Bins: bins})
	}
	a.groups, a.groupsBy[g.Name] = append(a.groups, sum), append(a.groupsBy[g.Name], sum)
	return sum
}

func sameBins(a, b CoverPoint) bool {
	return a.Name == b.Name && a.AtLeast == b.AtLeast &&
		slices.EqualFunc(a.Bins, b.Bins, func(a, b CoverBin) bool { return a.Name == b.Name && a.Kind == b.Kind })
}

func (sum *groupSum) add(source int, g CoverGroup) {
	sum.Samples, sum.Goal = sum.Samples+g.Samples, max(sum.Goal, g.Goal)
	sum.parts = append(sum.parts, groupPart{source, g.Points})
	for i, p := range g.Points {
		sum.Points[i].Unknown += p.Unknown
		for j, bin := range p.Bins {
			sum.Points[i].Bins[j].Hits += bin.Hits
		}
	}
}

// tally returns the sum in a form that can be added again.
func (a *adder) tally() (t Tally) {
	for _, sum := range a.groups {
		sum.score()
		t.Coverage = append(t.Coverage, sum.CoverGroup)
	}
	for _, sum := range a.histograms {
		if sum.lacking == nil {
			t.Histograms = append(t.Histograms, newHistogram(&sum.Distribution))
		}
	}
	return t
}

func (a *adder) totals() Totals {
	sums := a.tally()
	for i := range sums.Histograms {
		sums.Histograms[i].Values, sums.Histograms[i].Counts = nil, nil
	}
	t := Totals{Histograms: sums.Histograms, Notes: a.notes()}
	if sums.Coverage == nil {
		return t
	}
	c := &Coverage{Groups: sums.Coverage, Sources: len(a.sources), Fewest: []string{}}
	for _, g := range c.Groups {
		c.add(g.Covered, g.Total)
		for i := range g.Points {
			g.Points[i].Holes = g.Points[i].holes()
		}
	}
	var chosen []int
	chosen, c.FewestIsExact = setcover.Solve(len(a.sources), a.demands())
	for _, source := range chosen {
		c.Fewest = append(c.Fewest, a.sources[source])
	}
	t.Coverage = c
	return t
}

func (a *adder) notes() (notes []string) {
	for _, sum := range a.groups {
		first := a.groupsBy[sum.Name][0]
		if sum != first && !sum.OfRule {
			notes = append(notes, fmt.Sprintf("the covergroup %s has other bins in %s than in %s, so the two plans are counted and judged apart",
				sum.Name, a.sources[sum.parts[0].source], a.sources[first.parts[0].source]))
		}
	}
	for _, sum := range a.histograms {
		if sum.lacking != nil {
			notes = append(notes, fmt.Sprintf("the histogram %q is not added up, because %s lacks its values; write that result again", sum.Name, sum.lacking[0]))
		}
	}
	return notes
}

// demands has one for each covered bin.
func (a *adder) demands() (demands []setcover.Demand) {
	for _, sum := range a.groups {
		for i, p := range sum.Points {
			for j, bin := range p.Bins {
				if bin.Kind == "" && !p.IsHole(bin) {
					demands = append(demands, setcover.Demand{Need: p.AtLeast, Supplies: sum.supplies(i, j)})
				}
			}
		}
	}
	return demands
}

func (sum *groupSum) supplies(point, bin int) (supplies []setcover.Supply) {
	for _, part := range sum.parts {
		hits := part.points[point].Bins[bin].Hits
		if hits > 0 {
			supplies = append(supplies, setcover.Supply{Source: part.source, Amount: hits})
		}
	}
	return supplies
}
