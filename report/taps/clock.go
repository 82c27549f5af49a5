package taps

import (
	"cmp"
	"math"
	"slices"
)

// A packet's time at b minus its time at a is the clocks' difference, plus its delay if it goes from a to b, and
// minus its delay if it goes back. Queues only add to a delay. So the differences of one direction rest on a line,
// those of the other hang below a parallel one, and the clocks' difference lies between the two. The slope is the
// one that brings the lines closest to their packets (Moon, Skelly and Towsley, 1999). With one direction there is
// one line, and the least delay is taken to be 0.

// maxDrift is beyond any clock. A steeper slope is a queue that fills.
const maxDrift = 0.02

// A clock reads offset more than the first clock when that reads at, and gains drift in each unit of time.
type clock struct {
	at, offset int64
	drift      float64
	oneWay     bool
	doubt      int64
}

// align returns what the first clock read when this one read t.
func (c *clock) align(t int64) int64 {
	t -= c.offset
	return t - int64(float64(t-c.at)*(c.drift/(1+c.drift)))
}

// read is the inverse of align.
func (c *clock) read(t int64) int64 { return t + c.offset + int64(float64(t-c.at)*c.drift) }

// floor returns the least and the mean of the differences less a slope, as seen in one direction: 1 or -1.
func floor(anchors []anchor, slope, direction float64) (least, mean float64) {
	least = math.Inf(1)
	for i := range anchors {
		r := direction * (anchors[i].d - slope*anchors[i].x)
		if r < least {
			least = r
		}
		mean += r
	}
	return least, mean / float64(len(anchors))
}

// fit returns the clock of b, if that of a were the first.
func (l *link) fit() clock {
	var ways [2][]anchor
	for _, anchors := range l.byRoute {
		if anchors[0].route.before(l.a, l.b) {
			ways[0] = append(ways[0], anchors...)
		} else {
			ways[1] = append(ways[1], anchors...)
		}
	}
	slope := l.fitSlope(ways)
	forth, _ := floor(ways[0], slope, 1)
	back, _ := floor(ways[1], slope, -1)
	c := clock{at: l.start, offset: l.gap, drift: slope, oneWay: ways[0] == nil || ways[1] == nil}
	switch {
	case ways[1] == nil:
		c.offset += int64(math.Floor(forth))
	case ways[0] == nil:
		c.offset -= int64(math.Floor(back))
	default:
		c.offset += int64((forth - back) / 2)
		c.doubt = int64(math.Abs(forth+back)/2 + l.resolution)
	}
	return c
}

// fitSlope gives 0 if the noise could explain the slope.
func (l *link) fitSlope(ways [2][]anchor) float64 {
	span := l.anchors[len(l.anchors)-1].x
	queued := func(slope float64) (sum float64) {
		for i, anchors := range ways {
			if anchors != nil {
				least, mean := floor(anchors, slope, float64(1-2*i))
				sum += (mean - least) * float64(len(anchors))
			}
		}
		return sum
	}
	low, high := -maxDrift, maxDrift
	for (high-low)*span > 0.5 && high-low > 1e-15 { // the sum is convex
		left, right := low+(high-low)*0.45, high-(high-low)*0.45
		if queued(left) < queued(right) {
			high = right
		} else {
			low = left
		}
	}
	slope := (low + high) / 2
	if queued(l.slope) <= queued(slope)+l.resolution*float64(len(l.anchors)) && l.resolution > 1 {
		slope = l.slope // rounding is all the noise there is, and a median is the better guard against that
	}
	noise := l.resolution + 3*l.jitter/math.Sqrt(float64(len(l.anchors)))
	if math.Abs(slope)*span <= noise || math.Abs(slope) > maxDrift*0.99 {
		return 0
	}
	return slope
}

// setClocks places each clock by one that is placed already, and sets what each route's first packets should take.
func (c *comparison) setClocks() {
	at := int64(math.MaxInt64)
	for _, l := range c.links {
		if l.a == 0 {
			at = min(at, l.start)
		}
	}
	c.taps[0].clock, c.tolerance = clock{at: at}, 0
	for _, r := range c.routes {
		r.lags = make([]lag, len(c.taps))
	}
	placed := tapSet(1)
	for _, l := range c.tree {
		step := l.fit()
		from, to := c.taps[l.a], c.taps[l.b]
		convert, rate := step.read, 1+step.drift
		if placed.has(l.b) {
			from, to, convert, rate = to, from, step.align, 1/rate
		}
		to.clock = clock{
			at: at, offset: convert(from.clock.read(at)) - at, drift: (1+from.clock.drift)*rate - 1,
			oneWay: from.clock.oneWay || step.oneWay, doubt: from.clock.doubt + step.doubt,
		}
		placed |= 1 << to.number
		c.tolerance = max(c.tolerance, int64(l.jitter+2*l.resolution))
		c.setLags(l, from, to)
		c.setGuides(l, from, to)
	}
}

// times returns when an anchor passed one of the link's taps and the other, on the first clock.
func (c *comparison) times(l *link, a anchor, from *tap) (there, other int64) {
	t := l.start + int64(a.x)
	there, other = c.taps[l.a].clock.align(t), c.taps[l.b].clock.align(t+l.gap+int64(a.d))
	if from.number == l.b {
		return other, there
	}
	return there, other
}

func (c *comparison) setLags(l *link, from, to *tap) {
	for _, anchors := range l.byRoute {
		var delays []float64
		for _, a := range anchors[:min(len(anchors), 5)] {
			there, here := c.times(l, a, from)
			delays = append(delays, float64(here-there))
		}
		lags := anchors[0].route.lags
		usual := lags[from.number].usual() + int64(quantile(delays, 0.5))
		lags[to.number] = lag{usual, usual, usual}
	}
}

// A lag holds how much later than at the first tap a route's last three packets were seen at some tap.
type lag [3]int64

func (l *lag) usual() int64 { return max(min(l[0], l[1]), min(max(l[0], l[1]), l[2])) }

func (l *lag) add(latest int64) { *l = lag{l[1], l[2], latest} }

// A guide says when another tap saw a frame. Guides keep long captures in step even if a clock jumps or wanders.
type guide struct {
	frame uint32
	time  int64
}

func (c *comparison) setGuides(l *link, from, to *tap) {
	to.guides = nil
	if !from.thinned && !to.thinned {
		return
	}
	side := 1
	if to.number == l.a {
		side = 0
	}
	const group = 5 // whose median is proof against a wrong anchor
	for anchors := range slices.Chunk(l.anchors, group) {
		if len(anchors) < group {
			break
		}
		sorted := slices.SortedFunc(slices.Values(anchors), func(p, q anchor) int { return cmp.Compare(p.frames[side], q.frames[side]) })
		there, _ := c.times(l, anchors[group/2], from)
		if g := (guide{sorted[group/2].frames[side], there}); len(to.guides) == 0 || g.frame > to.guides[len(to.guides)-1].frame {
			to.guides = append(to.guides, g)
		}
	}
}

// began and ended give the times of a tap's first and last frame, on the first clock.
func (t *tap) began() int64 { return t.clock.align(t.first) }
func (t *tap) ended() int64 { return t.clock.align(t.last) }
