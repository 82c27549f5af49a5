package taps

import (
	"cmp"
	"math"
	"slices"
)

// A link is what two taps share.
type link struct {
	a, b int
	// The anchors are in order of time. They count from the first one's time at a, and its difference.
	anchors    []anchor
	start, gap int64
	byRoute    [][]anchor // without outliers
	slope      float64    // of the differences, whichever way packets go
	jitter     float64
	resolution float64
}

// An anchor is a packet that two taps saw, and that cannot be taken for another.
type anchor struct {
	// x is its time at a, and d its time at b minus that.
	x, d   float64
	frames [2]uint32
	hops   int // its TTL at a minus that at b
	route  *route
}

func (l *link) residual(a anchor) float64 { return a.d - l.slope*a.x }

// linkTaps links each pair of taps, and chooses the links that place the clocks. It returns a tap that none reaches, or nil.
func (c *comparison) linkTaps() (stray *tap) {
	c.links, c.tree = nil, nil
	for i, a := range c.taps {
		for _, b := range c.taps[i+1:] {
			if l := c.newLink(a, b); l != nil {
				c.links = append(c.links, l)
			}
		}
	}
	placed := tapSet(1)
	for range len(c.taps) - 1 {
		var best *link
		for _, l := range c.links {
			if placed.has(l.a) != placed.has(l.b) && (best == nil || len(l.anchors) > len(best.anchors)) {
				best = l
			}
		}
		if best == nil {
			return c.taps[(^placed).lowest()]
		}
		placed |= 1<<best.a | 1<<best.b
		c.tree = append(c.tree, best)
	}
	return nil
}

// pairSamples pairs the names that each tap saw once. Lacking those, it pairs repeats in their order.
func pairSamples(a, b []sample) (pairs [][2]*sample) {
	var even, uneven [][2]*sample
	run := func(s []sample) (n int) {
		for n < len(s) && s[n].name == s[0].name {
			n++
		}
		return n
	}
	for len(a) > 0 && len(b) > 0 {
		if a[0].name < b[0].name {
			a = a[1:]
			continue
		} else if b[0].name < a[0].name {
			b = b[1:]
			continue
		}
		m, n := run(a), run(b)
		switch {
		case m == 1 && n == 1:
			pairs = append(pairs, [2]*sample{&a[0], &b[0]})
		case m == n:
			for i := range m {
				even = append(even, [2]*sample{&a[i], &b[i]})
			}
		default:
			uneven = append(uneven, [2]*sample{&a[0], &b[0]})
		}
		a, b = a[m:], b[n:]
	}
	if len(pairs) < 3 {
		pairs = append(pairs, even...)
	}
	if len(pairs) == 0 {
		return uneven
	}
	return pairs
}

func (c *comparison) newLink(a, b *tap) *link {
	pairs := pairSamples(a.samples, b.samples)
	if len(pairs) == 0 {
		return nil
	}
	// They are in the order of a hash, so any part is a fair sample.
	pairs = pairs[:min(len(pairs), 2*maxSamples/len(c.taps))]
	slices.SortFunc(pairs, func(p, q [2]*sample) int {
		return cmp.Or(cmp.Compare(p[0].time, q[0].time), cmp.Compare(p[0].frame, q[0].frame))
	})
	l := &link{a: a.number, b: b.number, start: pairs[0][0].time, gap: pairs[0][1].time - pairs[0][0].time}
	l.resolution = float64(max(a.resolution, b.resolution))
	places := map[*route]int{}
	for _, p := range pairs {
		one := anchor{
			x: float64(p[0].time - l.start), d: float64(p[1].time - p[0].time - l.gap),
			frames: [2]uint32{p[0].frame, p[1].frame}, hops: int(p[0].ttl) - int(p[1].ttl), route: c.routeOf[c.flowOf[p[0].flow]],
		}
		if _, known := places[one.route]; !known {
			places[one.route], l.byRoute = len(l.byRoute), append(l.byRoute, nil)
		}
		l.anchors, l.byRoute[places[one.route]] = append(l.anchors, one), append(l.byRoute[places[one.route]], one)
	}
	l.slope = medianSlope(l.byRoute)
	var steps []float64
	for i, anchors := range l.byRoute {
		anchors = l.withoutOutliers(anchors)
		for k := 1; k < len(anchors); k++ {
			steps = append(steps, math.Abs(l.residual(anchors[k])-l.residual(anchors[k-1])))
		}
		l.byRoute[i] = anchors
	}
	l.jitter = quantile(steps, 0.8)
	return l
}

// quantile sorts the values. It gives 0 for none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}

// medianSlope is the estimate of Theil and Sen, in which anchors that lie far apart weigh more.
// Each route has a delay of its own, so only anchors of one route are compared.
func medianSlope(byRoute [][]anchor) float64 {
	type slope struct{ value, weight float64 }
	var slopes []slope
	var total float64
	add := func(p, q anchor) {
		if q.x > p.x {
			slopes, total = append(slopes, slope{(q.d - p.d) / (q.x - p.x), q.x - p.x}), total+q.x-p.x
		}
	}
	for _, anchors := range byRoute {
		for i, p := range anchors {
			if len(anchors) <= 32 {
				for _, q := range anchors[i+1:] {
					add(p, q)
				}
			} else {
				far := anchors[(i+len(anchors)/2)%len(anchors)]
				add(p, far)
			}
		}
	}
	slices.SortFunc(slopes, func(p, q slope) int { return cmp.Compare(p.value, q.value) })
	var passed float64
	for _, s := range slopes {
		passed += s.weight
		if passed >= total/2 && math.Abs(s.value) < maxDrift {
			return s.value
		} else if passed >= total/2 {
			break
		}
	}
	return 0
}

// withoutOutliers drops the few anchors that lie far from all others, such as a resend that was taken for its original.
func (l *link) withoutOutliers(anchors []anchor) []anchor {
	n := len(anchors)
	if n < 4 {
		return anchors
	}
	sorted := make([]float64, n)
	for i, a := range anchors {
		sorted[i] = l.residual(a)
	}
	slices.Sort(sorted)
	few := max(1, min(n/4, 4), n/200)
	far := 10*(sorted[n-1-few]-sorted[few]) + 10*l.resolution
	low, high := sorted[few]-far, sorted[n-1-few]+far
	return slices.DeleteFunc(anchors, func(a anchor) bool { return l.residual(a) < low || l.residual(a) > high })
}
