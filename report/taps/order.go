package taps

import (
	"cmp"
	"slices"
	"sort"
)

// The packets of a flow that kept their order are the longest run whose frames rise at both taps, and the rest
// moved. Where two runs are as long, as when neighbours swap, the packet that came late is the one that moved.

// A passage is a packet that two taps saw.
type passage struct {
	flow, from, to uint32 // from and to are its frames
	place          place
}

// An orderCheck holds the recent passages of one stretch.
type orderCheck struct {
	passages []passage
	flows    []flowOrder
	// troubled is the place of the last passage that was out of order.
	troubled place
}

type flowOrder struct {
	from, to uint32 // the last frames
	troubled place
}

func (o *orderCheck) add(flows int, a, b *sighting, at place) {
	if o.flows == nil {
		o.flows = make([]flowOrder, flows)
	}
	f := &o.flows[a.flow]
	if a.frame < f.from || b.frame < f.to {
		f.troubled, o.troubled = at, at
	}
	f.from, f.to = max(f.from, a.frame), max(f.to, b.frame)
	o.passages = append(o.passages, passage{a.flow, a.frame, b.frame, at})
}

// checkOrder reports the packets that moved, up to a place. Those on both sides serve as context.
func (j *judge) checkOrder(upTo place) {
	done := j.ordered - min(j.ordered, lookBack/4)
	for _, s := range j.stretches {
		if s == nil {
			continue
		}
		o := &s.order
		if o.troubled > 0 && o.troubled >= done {
			var troubled []passage
			for _, p := range o.passages {
				if at := o.flows[p.flow].troubled; at > 0 && at >= done {
					troubled = append(troubled, p)
				}
			}
			slices.SortFunc(troubled, func(p, q passage) int { return cmp.Or(cmp.Compare(p.flow, q.flow), cmp.Compare(p.from, q.from)) })
			for len(troubled) > 0 {
				n := sort.Search(len(troubled), func(i int) bool { return troubled[i].flow != troubled[0].flow })
				j.blame(s, troubled[:n], done, upTo)
				troubled = troubled[n:]
			}
		}
		old := sort.Search(len(o.passages), func(i int) bool { return o.passages[i].place+lookBack/4 >= upTo })
		o.passages = slices.Delete(o.passages, 0, old)
	}
	j.ordered = upTo + lookBack/4
}

// blame lists those of one flow's passages that moved, and whose places lie in a range.
func (j *judge) blame(s *stretch, passages []passage, low, high place) {
	stayed := longestRise(passages)
	for i, p := range passages {
		if p.place < low || p.place >= high {
			continue
		}
		if i > 0 && passages[i-1].to > p.to {
			j.weighSwap(s, passages[i-1], p)
		}
		if !stayed[i] {
			trip := j.window.recall(p.place)
			j.list(j.packet(Reordered, &trip, trip.at[s.From], s.From, s.To))
		}
	}
}

// weighSwap takes the tap that has two packets in the order of their PSNs to be upstream.
func (j *judge) weighSwap(s *stretch, p, q passage) {
	a, b := j.window.at(p.place), j.window.at(q.place)
	if a.role != b.role {
		return
	}
	r := j.routeOf[p.flow]
	if ahead := psnDiff(b.psn, a.psn); ahead > 0 {
		j.proofs[claim{r.number, s.From, s.To}] += faultWeight
	} else if ahead < 0 {
		j.proofs[claim{r.number, s.To, s.From}] += faultWeight
	}
}

// longestRise marks a longest run of passages whose second frames rise, by patience sorting.
func longestRise(passages []passage) []bool {
	var tails []int
	before := make([]int, len(passages))
	for i, p := range passages {
		n := len(tails)
		if n > 0 && passages[tails[n-1]].to > p.to {
			n = sort.Search(n, func(k int) bool { return passages[tails[k]].to > p.to })
		}
		before[i] = -1
		if n > 0 {
			before[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	stayed := make([]bool, len(passages))
	for i := tails[len(tails)-1]; i >= 0; i = before[i] {
		stayed[i] = true
	}
	return stayed
}
