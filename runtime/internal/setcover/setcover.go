// Package setcover finds the fewest sources that together meet some demands.
//
// That is NP-hard. So a greedy choice comes first, and then a search tries to beat it: it takes the open demand
// with the fewest suppliers, and tries each of them in turn, leaving out those already tried. Open demands that share
// no supplier each need another source, which bounds the search. It gives up after a fixed amount of work, not of
// time, so that the answer is the same on every machine.
package setcover

import (
	"encoding/binary"
	"slices"
)

// maxWork is how many supplies the search may look at.
const maxWork = 50_000_000

// Demand is an amount that is needed, and who can give how much of it. All together must be able to meet it.
type Demand struct {
	Need     int
	Supplies []Supply
}

// Supply is what one source, numbered from 0, gives to a demand.
type Supply struct{ Source, Amount int }

type gift struct{ demand, amount int }

type search struct {
	demands []Demand // whose Need is what is still open, or less than 0
	gifts   [][]gift // by source
	decided []bool   // by source: it is taken, or left out
	claimed []int    // by source: the latest call of bound that counted on it
	taken   []int
	best    []int
	calls   int
	work    int
}

// Solve returns the chosen sources in order. Exact says that no fewer would do.
func Solve(sources int, demands []Demand) (chosen []int, exact bool) {
	s := &search{demands: distinct(demands), gifts: make([][]gift, sources), decided: make([]bool, sources), claimed: make([]int, sources)}
	for i, d := range s.demands {
		for _, supply := range d.Supplies {
			s.gifts[supply.Source] = append(s.gifts[supply.Source], gift{i, supply.Amount})
		}
	}
	s.best = s.greedy()
	s.improve()
	slices.Sort(s.best)
	return s.best, s.work <= maxWork
}

// distinct drops the demands that repeat another, and puts those with few suppliers first.
func distinct(demands []Demand) (kept []Demand) {
	seen := map[string]bool{}
	for _, d := range demands {
		key := binary.AppendVarint(nil, int64(d.Need))
		for _, supply := range d.Supplies {
			key = binary.AppendVarint(key, int64(supply.Source))
			key = binary.AppendVarint(key, int64(min(supply.Amount, d.Need)))
		}
		if !seen[string(key)] {
			seen[string(key)] = true
			kept = append(kept, d)
		}
	}
	slices.SortStableFunc(kept, func(a, b Demand) int { return len(a.Supplies) - len(b.Supplies) })
	return kept
}

// give takes a source's gifts off the needs, or with a sign of -1 puts them back.
func (s *search) give(source, sign int) {
	for _, g := range s.gifts[source] {
		s.demands[g.demand].Need -= sign * g.amount
	}
}

func (s *search) gain(source int) (gain int) {
	for _, g := range s.gifts[source] {
		gain += max(0, min(g.amount, s.demands[g.demand].Need))
	}
	return gain
}

// greedy takes the most useful source until none is of use, and then drops those that later ones made needless.
func (s *search) greedy() (chosen []int) {
	gains := make([]int, len(s.gifts)) // they only fall, so one is worked out again only when it leads
	for source := range gains {
		gains[source] = s.gain(source)
	}
	for len(gains) > 0 && slices.Max(gains) > 0 {
		source := slices.Index(gains, slices.Max(gains))
		gain := s.gain(source)
		if gain == gains[source] {
			s.give(source, 1)
			chosen, gain = append(chosen, source), 0
		}
		gains[source] = gain
	}
	chosen = slices.DeleteFunc(chosen, func(source int) bool {
		s.give(source, -1)
		needed := s.gain(source) > 0
		if needed {
			s.give(source, 1)
		}
		return !needed
	})
	for _, source := range chosen {
		s.give(source, -1)
	}
	return chosen
}

// bound returns the open demand with the fewest suppliers left, and a number of further sources that no answer can do without.
func (s *search) bound() (hardest *Demand, least int, possible bool) {
	s.calls++
	fewest := 0
	s.work += len(s.demands)
	for i := range s.demands {
		d := &s.demands[i]
		if d.Need <= 0 {
			continue
		}
		s.work += len(d.Supplies)
		suppliers, available, largest, shares := 0, 0, 0, false
		for _, supply := range d.Supplies {
			if !s.decided[supply.Source] {
				suppliers, available, largest = suppliers+1, available+supply.Amount, max(largest, supply.Amount)
				shares = shares || s.claimed[supply.Source] == s.calls
			}
		}
		if available < d.Need {
			return nil, 0, false
		}
		if hardest == nil || suppliers < fewest {
			hardest, fewest = d, suppliers
		}
		if !shares {
			least += (d.Need + largest - 1) / largest
			for _, supply := range d.Supplies {
				s.claimed[supply.Source] = s.calls
			}
		}
	}
	return hardest, least, true
}

func (s *search) improve() {
	hardest, least, possible := s.bound()
	if !possible || len(s.taken)+least >= len(s.best) {
		return
	}
	if hardest == nil {
		s.best = slices.Clone(s.taken)
		return
	}
	var tried []int
	for _, supply := range hardest.Supplies {
		source := supply.Source
		if s.decided[source] || s.work > maxWork {
			continue
		}
		s.decided[source], tried = true, append(tried, source)
		s.taken = append(s.taken, source)
		s.give(source, 1)
		s.improve()
		s.give(source, -1)
		s.taken = s.taken[:len(s.taken)-1]
	}
	for _, source := range tried {
		s.decided[source] = false
	}
}
