package setcover

import (
	"math/bits"
	"math/rand/v2"
	"testing"
)

func meets(demands []Demand, sources uint) bool {
	for _, d := range demands {
		for _, s := range d.Supplies {
			d.Need -= s.Amount * int(sources>>s.Source&1)
		}
		if d.Need > 0 {
			return false
		}
	}
	return true
}

func TestNoSubsetIsSmaller(t *testing.T) {
	const sources = 9
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var demands []Demand
		for range random.IntN(20) {
			d := Demand{Need: 1 + random.IntN(2)}
			for _, source := range random.Perm(sources)[:2+random.IntN(3)] {
				d.Supplies = append(d.Supplies, Supply{source, 1 + random.IntN(2)})
			}
			demands = append(demands, d)
		}
		fewest := sources
		for subset := range uint(1 << sources) {
			if meets(demands, subset) {
				fewest = min(fewest, bits.OnesCount(subset))
			}
		}
		chosen, exact := Solve(sources, demands)
		var subset uint
		for _, source := range chosen {
			subset |= 1 << source
		}
		if !exact || len(chosen) != fewest || !meets(demands, subset) {
			t.Fatalf("chose %v (exact: %v), but the fewest are %d: %v", chosen, exact, fewest, demands)
		}
	}
}
