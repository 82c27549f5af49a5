package taps

import (
	"cmp"
	"context"
	"math/bits"
	"sort"
)

// The window holds the sightings of all taps in order of time, and chains those that share a name. When the oldest
// is due, all that could be the same packet have come in, and it takes one of them from each other tap.
//
// Most names occur once at each tap, and then time does not matter. Where one repeats, the repeats at the two taps
// are aligned in their order so that the delays are closest to what the route's last packets took.

const (
	// lookAhead is how many sightings may come between two of one packet.
	lookAhead = 1 << 18
	// lookBack is how many stay readable after they were due.
	lookBack = 1 << 17
	// maxRepeats is how many of a name at each tap are aligned at once, and maxChain how many are looked at to find them.
	maxRepeats = 8
	maxChain   = 512
)

// A place numbers the sightings in the order of the merge, from 1. Zero is none.
type place = uint32

// links tie a sighting to others in the window.
type links struct {
	bucket         place // the one before in its bucket of the table
	earlier, later place // of the same name
	mate           place // the next of its journey, in a circle; 0 until it has one
}

// A journey is one packet at each tap that saw it.
type journey struct {
	first *sighting
	place place // of first
	seen  tapSet
	at    [MaxTaps]*sighting // valid for the taps in seen
}

type window struct {
	*comparison
	ring     []sighting
	table    []place
	shift    int
	due, end place
	allBegan int64 // when the last capture began
	journey  journey
}

func newWindow(c *comparison) *window {
	total, began := 0, c.taps[0].began()
	for _, t := range c.taps {
		total, began = total+t.packets, max(began, t.began())
	}
	size := bits.Len(uint(min(total+1, lookAhead+lookBack)))
	return &window{comparison: c, ring: make([]sighting, 1<<size), table: make([]place, 2<<size), shift: 63 - size, due: 1, end: 1, allBegan: began}
}

func (w *window) at(p place) *sighting { return &w.ring[int(p)&(len(w.ring)-1)] }

// holds reports whether a sighting is still readable.
func (w *window) holds(p place) bool { return p != 0 && int(w.end-p) < len(w.ring) }

// run merges the taps, and hands over each journey, which is valid during the call.
func (w *window) run(ctx context.Context, take func(*journey)) (err error) {
	var feeds []*feed
	for _, t := range w.taps {
		feeds = append(feeds, w.startFeed(ctx, t))
	}
	for _, f := range feeds {
		f.advance()
	}
	for {
		next := feeds[0]
		for _, f := range feeds[1:] {
			if f.turn < next.turn {
				next = f
			}
		}
		if next.batch == nil {
			break
		}
		w.add(&next.batch[next.next])
		next.advance()
		if w.end-w.due > lookAhead {
			w.retire(take)
		}
	}
	for _, f := range feeds {
		err = cmp.Or(err, f.err)
	}
	for err == nil && w.due < w.end {
		w.retire(take)
	}
	return err
}

func (w *window) add(from *sighting) {
	s, slot := w.at(w.end), &w.table[from.name>>w.shift]
	*s = *from
	s.bucket, *slot = *slot, w.end
	for p := s.bucket; p >= w.due; {
		other := w.at(p)
		if other.name == s.name {
			// It takes the other's place in the bucket if it can, so that repeats do not lengthen that.
			s.earlier, other.later = p, w.end
			if p == s.bucket {
				s.bucket = other.bucket
			}
			break
		}
		p = other.bucket
	}
	w.end++
}

// retire makes the journey of the sighting that is due, unless it is part of one.
func (w *window) retire(take func(*journey)) {
	p := w.due
	w.due++
	s := w.at(p)
	if s.mate != 0 {
		return
	}
	s.mate = p
	j, r := &w.journey, w.routeOf[s.flow]
	j.first, j.place, j.seen, j.at[s.tap] = s, p, 1<<s.tap, s
	if w.joinUnique(s, r) {
		w.learnLags(r)
	} else {
		for tap := range (r.taps &^ j.seen).all() {
			w.join(w.bestRepeat(s, r, tap))
		}
	}
	if j.seen != r.taps || r.taps&(r.taps-1) == 0 {
		w.joinDamaged(s, r)
	}
	take(j)
}

func (w *window) join(p place) {
	if p != 0 {
		j, s := &w.journey, w.at(p)
		s.mate, j.first.mate = j.first.mate, p
		j.seen, j.at[s.tap] = j.seen|1<<s.tap, s
	}
}

// recall returns the journey that a sighting is part of.
func (w *window) recall(p place) (j journey) {
	j.first, j.place = w.at(p), p
	for s := j.first; !j.seen.has(int(s.tap)); s = w.at(s.mate) {
		j.seen, j.at[s.tap] = j.seen|1<<s.tap, s
	}
	return j
}

// joinUnique joins the sightings of a name that no tap saw twice, and otherwise reports false.
func (w *window) joinUnique(s *sighting, r *route) bool {
	if s.earlier != 0 {
		return false
	}
	seen := tapSet(1) << s.tap
	for p := s.later; p != 0; p = w.at(p).later {
		other := w.at(p)
		if seen.has(int(other.tap)) || other.mate != 0 || !w.plausible(s, other, r) {
			return false
		}
		seen |= 1 << other.tap
	}
	for p := s.later; p != 0; p = w.at(p).later {
		w.join(p)
	}
	return true
}

func (w *window) learnLags(r *route) {
	j := &w.journey
	lowest := j.seen.lowest()
	start := j.at[lowest].time - r.lags[lowest].usual()
	for rest := j.seen & (j.seen - 1); rest != 0; rest &= rest - 1 {
		r.lags[rest.lowest()].add(j.at[rest.lowest()].time - start)
	}
}

// expect returns when a tap should see a packet that another saw.
func (r *route) expect(s *sighting, tap int) int64 {
	return s.time + r.lags[tap].usual() - r.lags[s.tap].usual()
}

// plausible rules out that a packet from before a capture began is the resend that this capture holds.
func (w *window) plausible(s, other *sighting, r *route) bool {
	if s.has&hasID != 0 || s.time > w.allBegan {
		return true
	}
	due := r.expect(s, int(other.tap))
	return due >= w.taps[other.tap].began() || other.time-due <= 100*w.tolerance+1e6
}

// bestRepeat returns the sighting at a tap that is the same packet as s, or 0.
func (w *window) bestRepeat(s *sighting, r *route, tap int) place {
	var mine, theirs [maxRepeats]*sighting
	var places [maxRepeats]place
	mine[0] = s
	m, n := 1, 0
	for p, steps := s.later, 0; p != 0 && steps < maxChain && m+n < 2*maxRepeats; steps++ {
		other := w.at(p)
		if other.mate == 0 && other.tap == s.tap && m < maxRepeats {
			mine[m], m = other, m+1
		} else if other.mate == 0 && int(other.tap) == tap && n < maxRepeats {
			theirs[n], places[n], n = other, p, n+1
		}
		p = other.later
	}
	if n == 0 || !w.plausible(s, theirs[0], r) {
		return 0
	}
	// To leave a sighting alone costs 1, and a pair always costs less than to leave both.
	// The usual delay says less about a later sighting, and nothing arrives before it has left.
	delay, downstream := r.expect(s, tap)-s.time, r.before(int(s.tap), tap)
	early := func(a, b *sighting) bool { return downstream && b.time-a.time < min(delay, 0)-2*w.tolerance }
	cost := func(a, b *sighting) float64 {
		off := float64(max(b.time-a.time-delay, a.time+delay-b.time))
		cost := 1.5 * off / (off + 2*float64(w.tolerance) + float64(max(a.time-s.time, 0))/2)
		if early(a, b) {
			cost = 1.5
		}
		if !sameContent(a, b) {
			cost += 0.45
		}
		return cost
	}
	first := cost(s, theirs[0])
	if (m == 1 || first <= cost(mine[1], theirs[0])) && (n == 1 || first <= cost(s, theirs[1])) {
		return places[0]
	}
	// Of the copies that a duplication makes, the first is the packet.
	if m == 1 && downstream && !early(s, theirs[0]) && sameContent(s, theirs[0]) || n == 1 && !downstream && first <= 0.75 {
		return places[0]
	}
	// rest[i][k] is the least cost of mine[i:] and theirs[k:]. A full list may go on, so what outlasts it is free.
	var rest [maxRepeats + 1][maxRepeats + 1]float64
	for i := m; i >= 0; i-- {
		for k := n; k >= 0; k-- {
			switch {
			case i == maxRepeats || k == maxRepeats:
			case i == m || k == n:
				rest[i][k] = float64(m - i + n - k)
			default:
				rest[i][k] = min(cost(mine[i], theirs[k])+rest[i+1][k+1], 1+rest[i+1][k], 1+rest[i][k+1])
			}
		}
	}
	best, least := place(0), 1+rest[1][0]
	for k := n - 1; k >= 0; k-- {
		if total := float64(k) + cost(s, theirs[k]) + rest[1][k+1]; total <= least {
			best, least = places[k], total
		}
	}
	return best
}

// joinDamaged looks for a packet whose name was corrupted. It still has its ICRC, and comes at the usual time.
func (w *window) joinDamaged(s *sighting, r *route) {
	if s.has&hasICRC == 0 || s.icrc == 0 {
		return
	}
	const reach = 32
	j, ahead := &w.journey, int(w.end-w.due)
	for tap := range w.taps {
		if j.seen.has(tap) || !r.taps.has(tap) && r.reverse != nil {
			continue
		}
		due := r.expect(s, tap)
		middle := sort.Search(ahead, func(i int) bool { return w.at(w.due+place(i)).time >= due })
		for i := max(middle-reach, 0); i < min(middle+reach, ahead); i++ {
			other := w.at(w.due + place(i))
			if other.icrc == s.icrc && int(other.tap) == tap && other.mate == 0 && other.name != s.name && other.sum == s.sum &&
				(other.earlier == 0 || w.at(other.earlier).tap != s.tap) && (other.later == 0 || w.at(other.later).tap != s.tap) {
				w.join(w.due + place(i))
				break
			}
		}
	}
}

// twin returns a sighting of the same bytes at the same tap, close in time, whose journey includes another tap. Otherwise 0.
func (w *window) twin(s *sighting, tap int) place {
	// Without an identification, only a copy that follows closely is told from a resend that the other tap missed.
	reach := int64(10e6)
	if s.has&hasID != 0 {
		reach = 10e9
	}
	for _, step := range []func(*sighting) place{func(s *sighting) place { return s.earlier }, func(s *sighting) place { return s.later }} {
		for p, steps := step(s), 0; w.holds(p) && steps < 2*MaxTaps; p, steps = step(w.at(p)), steps+1 {
			other := w.at(p)
			if other.tap != s.tap || other.mate == 0 || max(other.time-s.time, s.time-other.time) > reach || !sameContent(s, other) {
				continue
			}
			if w.intact(p) && w.recall(p).seen.has(tap) {
				return p
			}
		}
	}
	return 0
}

// intact reports whether all of a sighting's journey is still readable.
func (w *window) intact(p place) bool {
	for q := p; w.holds(q); {
		q = w.at(q).mate
		if q == p {
			return true
		}
	}
	return false
}
