package merged

import (
	"cmp"
	"slices"
)

// maxTaps is how many taps one file may hold.
const maxTaps = 8

// tap is a place on a route.
type tap struct {
	lag     int64 // behind the route's first, with the difference of their clocks
	mark    uint32
	channel uint16
}

// tapRoute is the taps that see one direction between two hosts, in the order of their timestamps.
type tapRoute struct {
	taps []tap
	// jitter is what nine in ten lags keep within.
	jitter int64
	// marked says that the frames show their tap, and counted that the sender's IP ID changes.
	marked, counted bool
	samples         int
}

// placeOf returns the first tap that gives frames a mark, or -1.
func (r *tapRoute) placeOf(mark uint32) int {
	return slices.IndexFunc(r.taps, func(t tap) bool { return t.mark == mark })
}

// lag returns how long after the first tap another has a packet.
func (r *tapRoute) lag(place int) int64 { return r.taps[place].lag - r.taps[0].lag }

// tolerance is how far from the usual lag a copy may come. It is narrow only where a resend would look the same.
func (r *tapRoute) tolerance() int64 {
	const narrow, wide = 2_000_000, 1_000_000_000
	if r.marked || r.counted {
		return wide + 8*r.jitter
	}
	return narrow + 8*r.jitter
}

// routes is what a window shows of the taps.
type routes struct {
	byDirection map[uint32]*tapRoute
	// usual is the best known, which stands in for a direction that has none.
	usual *tapRoute
}

func (rs *routes) of(s *sighting) *tapRoute { return cmp.Or(rs.byDirection[s.direction], rs.usual) }

// group is the frames of one key.
type group struct {
	frames [maxTaps + 1]*sighting
	size   int
}

// groups yields those of more than one frame.
func (w *window) groups(yield func(*group) bool) {
	var g group
	for frame := w.first(); frame <= w.last; frame++ {
		s := w.at(frame)
		if s.repeats || s.nextSame == 0 {
			continue
		}
		g.frames[0], g.size = s, 1
		for _, later := range w.follow(frame, sameKey) {
			g.frames[g.size] = later
			g.size++
			if g.size == len(g.frames) {
				break
			}
		}
		if !yield(&g) {
			return
		}
	}
}

// marked reports whether each frame has a mark of its own.
func (g *group) marked() bool {
	for i, s := range g.frames[:g.size] {
		if slices.ContainsFunc(g.frames[:i], func(t *sighting) bool { return t.mark == s.mark }) {
			return false
		}
	}
	return true
}

// countTaps returns how often the window shows a packet that is sent once, or 0, and whether marks tell the taps apart.
func (w *window) countTaps() (taps int, marked bool) {
	var all, withMarks [maxTaps + 2]int
	var groups, markedGroups int
	for g := range w.groups {
		if g.frames[0].role == other || g.size > maxTaps {
			continue
		}
		all[g.size]++
		groups++
		if g.marked() {
			withMarks[g.size]++
			markedGroups++
		}
	}
	marked = 2*markedGroups > groups
	if marked {
		all = withMarks
	}
	commonest := slices.Index(all[:], slices.Max(all[:]))
	taps = commonest
	for size := commonest + 1; commonest > 0 && size <= maxTaps; size++ {
		// A tap that starts late makes the largest groups the rarer. Resends make multiples.
		if marked && all[size] > 0 || size%commonest != 0 && 3*all[size] >= groups {
			taps = size
		}
	}
	return taps, marked
}

// learnRoutes measures the packets that every tap has seen. It finds no usual route if there are none.
func (w *window) learnRoutes() routes {
	taps, marked := w.countTaps()
	samples := map[uint32]*routeSamples{}
	var inOrder []*routeSamples
	for g := range w.groups {
		if g.size != taps || marked && !g.marked() {
			continue
		}
		direction := g.frames[0].direction
		if samples[direction] == nil {
			samples[direction] = &routeSamples{first: *g, lags: make([][]int64, taps)}
			inOrder = append(inOrder, samples[direction])
		}
		samples[direction].add(g)
	}
	rs := routes{byDirection: map[uint32]*tapRoute{}}
	for _, s := range inOrder {
		r := s.route()
		rs.byDirection[s.first.frames[0].direction] = r
		if s.carriesRDMA && (rs.usual == nil || r.samples > rs.usual.samples) {
			rs.usual = r
		}
	}
	return rs
}

// routeSamples gathers the lags of one direction, by the taps of its first group.
type routeSamples struct {
	first                group
	lags                 [][]int64
	counted, carriesRDMA bool
}

func (rs *routeSamples) add(g *group) {
	if !rs.carriesRDMA && g.frames[0].role != other {
		// Only RDMA packets have the whole mark.
		*rs = routeSamples{first: *g, lags: make([][]int64, g.size), carriesRDMA: true}
	}
	frames := g.frames
	if rs.first.marked() {
		// Taps that are close may see two packets in different orders.
		for i, known := range rs.first.frames[:g.size] {
			at := slices.IndexFunc(frames[i:g.size], func(s *sighting) bool { return s.mark == known.mark })
			if at > 0 {
				frames[i], frames[i+at] = frames[i+at], frames[i]
			}
		}
	}
	for i, s := range frames[:g.size] {
		rs.lags[i] = append(rs.lags[i], s.time-frames[0].time)
	}
	rs.counted = rs.counted || frames[0].role != other && frames[0].ipID != rs.first.frames[0].ipID
}

func (rs *routeSamples) route() *tapRoute {
	n := len(rs.lags[0])
	r := &tapRoute{marked: rs.first.marked(), counted: rs.counted, samples: n}
	for i, lags := range rs.lags {
		slices.Sort(lags)
		r.jitter = max(r.jitter, lags[n-1-n/20]-lags[n/20])
		r.taps = append(r.taps, tap{lags[n/2], rs.first.frames[i].mark, rs.first.frames[i].channel})
	}
	slices.SortStableFunc(r.taps, func(a, b tap) int { return cmp.Or(cmp.Compare(a.lag, b.lag), cmp.Compare(a.channel, b.channel)) })
	return r
}
