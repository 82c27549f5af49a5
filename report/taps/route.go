package taps

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// tapSet has a bit for each tap.
type tapSet uint32

func (s tapSet) has(tap int) bool { return s>>tap&1 != 0 }
func (s tapSet) lowest() int      { return bits.TrailingZeros32(uint32(s)) }

func (s tapSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.lowest()); rest &= rest - 1 {
		}
	}
}

// A route is the packets from one address to another.
type route struct {
	src, dst address
	number   int
	reverse  *route // nil if nothing comes back
	taps     tapSet
	order    []int
	evidence string
	lags     []lag // by tap
}

func (r *route) before(a, b int) bool { return slices.Index(r.order, a) < slices.Index(r.order, b) }

// What may show the order of taps.
const (
	byTTL     = "ttl"
	byTiming  = "timing"
	byFaults  = "faults"
	byNothing = "none"
)

// A claim is that a route passes one tap before another.
type claim struct{ route, first, second int }

// The weights of evidence for a claim. Those of faults count for each fault, up to faultsWeight in all.
const (
	hintWeight       = 1 // a packet is absent, and nothing shows why
	thinTimingWeight = 3 // as with few packets it might be by chance
	faultWeight      = 4
	faultsWeight     = 1 << 20
	timingWeight     = 1 << 21
	ttlWeight        = 1 << 23
)

// orderTaps works out the order in which each route passes its taps, and reports whether any has changed.
// The judge, if there is one yet, adds the evidence of faults.
func (c *comparison) orderTaps(j *judge) (changed bool) {
	weights := map[claim]int{}
	sources := make([]string, len(c.routes))
	if j != nil {
		for claim, weight := range j.evidence() {
			weights[claim], sources[claim.route] = min(weight, faultsWeight), byFaults
		}
	}
	for _, l := range c.links {
		l.weighDirections(weights, sources)
	}
	// A route without evidence is taken to go as most others do.
	overall := map[claim]int{}
	for k, weight := range weights {
		overall[claim{0, k.first, k.second}] += weight
	}
	for _, r := range c.routes {
		own := func(a, b int) int { return weights[claim{r.number, a, b}] - weights[claim{r.number, b, a}] }
		if sources[r.number] == "" {
			own = func(a, b int) int { return overall[claim{0, a, b}] - overall[claim{0, b, a}] }
		}
		order := bestOrder(slices.Collect(r.taps.all()), own)
		changed = changed || !slices.Equal(order, r.order)
		r.order, r.evidence = order, cmp.Or(sources[r.number], byNothing)
	}
	return changed
}

// bestOrder prefers the order in which the taps were given, and then its reverse. lead is above 0 if a comes before b.
func bestOrder(given []int, lead func(a, b int) int) []int {
	wins := map[int]int{}
	forth, back := true, true
	for i, a := range given {
		for _, b := range given[i+1:] {
			sign := cmp.Compare(lead(a, b), 0)
			forth, back = forth && sign >= 0, back && sign <= 0
			wins[a], wins[b] = wins[a]+sign, wins[b]-sign
		}
	}
	switch {
	case forth:
	case back:
		slices.Reverse(given)
	default:
		slices.SortStableFunc(given, func(a, b int) int { return wins[b] - wins[a] })
	}
	return given
}

// weighDirections adds what the anchors show: a TTL falls along the way, and a round trip takes time.
func (l *link) weighDirections(weights map[claim]int, sources []string) {
	add := func(r *route, direction, weight int, source string) {
		if direction > 0 {
			weights[claim{r.number, l.a, l.b}] += weight
		} else {
			weights[claim{r.number, l.b, l.a}] += weight
		}
		if sources[r.number] != byTTL && (weight > faultsWeight || sources[r.number] == "") {
			sources[r.number] = source
		}
	}
	byRoute := map[*route][]anchor{}
	for _, anchors := range l.byRoute {
		byRoute[anchors[0].route] = anchors
	}
	for _, anchors := range l.byRoute {
		r, hops := anchors[0].route, 0
		for _, a := range anchors {
			hops += cmp.Compare(a.hops, 0)
		}
		if 2*max(hops, -hops) > len(anchors) {
			add(r, hops, ttlWeight, byTTL)
		}
		if back := byRoute[r.reverse]; back != nil && r.reverse != r {
			if direction, weight := l.roundTrip(anchors, back); weight > 0 {
				add(r, direction, weight, byTiming)
			}
		}
	}
}

// roundTrip compares the differences of a route with those of its reverse. If the two pass the taps in opposite
// directions, all of the one from a to b are the greater. It returns 1 if that is the first, and a weight, or else 0.
func (l *link) roundTrip(forth, back []anchor) (direction, weight int) {
	margin := 1.5 * l.resolution
	// Neighbours in time are compared, so that a clock that wanders does no harm.
	var turns, greater, less int
	for i, k := 0, 0; i < len(forth) && k < len(back); turns++ {
		gap := l.residual(forth[i]) - l.residual(back[k])
		if gap > margin/3 {
			greater++
		} else if gap < -margin/3 {
			less++
		}
		i, k = i+1, k+1
		for k < len(back) && i+1 < len(forth) && forth[i+1].x <= back[k].x {
			i++
		}
		for i < len(forth) && k+1 < len(back) && back[k+1].x <= forth[i].x {
			k++
		}
	}
	if turns >= 30 && 10*max(greater, less) >= 8*turns && 50*min(greater, less) <= turns {
		return cmp.Compare(greater, less), timingWeight
	}
	// The chance that two sets of the same spread lie apart is 2 in (m+n choose m).
	m, n := float64(len(forth)), float64(len(back))
	logFactorial := func(x float64) float64 { value, _ := math.Lgamma(x + 1); return value }
	weight = thinTimingWeight
	if logFactorial(m+n)-logFactorial(m)-logFactorial(n) > math.Log(2000) {
		weight = timingWeight
	}
	for _, direction := range []float64{1, -1} {
		above, _ := floor(forth, l.slope, direction)
		below, _ := floor(back, l.slope, -direction)
		if above+below > margin+l.jitter/2 {
			return int(direction), weight
		}
	}
	return 0, 0
}

// addDeadEnds extends a route to the taps that saw none of its packets, if they saw its reverse and the
// senders mostly repeat themselves. It reports whether there was one. Otherwise such a tap sees one direction.
func (c *comparison) addDeadEnds(j *judge) (added bool) {
	for _, r := range c.routes {
		if r.reverse == nil || r.reverse.taps&^r.taps == 0 {
			continue
		}
		own, back := j.traffic[r.number], j.traffic[r.reverse.number]
		if own.repeats > 0 && 2*own.repeats >= own.packets && back.repeats > 0 {
			for blind := range (r.reverse.taps &^ r.taps).all() {
				for seeing := range r.taps.all() {
					j.proofs[claim{r.number, seeing, blind}] += faultWeight
				}
			}
			r.taps, added = r.taps|r.reverse.taps, true
		}
	}
	return added
}
