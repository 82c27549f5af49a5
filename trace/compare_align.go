package trace

import (
	"cmp"
	"slices"
)

// Two lanes are walked in step. Two events match if their contents are equal and their positions lie the usual offset
// apart. Where they do not, the nearest pair that does is sought in ever larger windows, and what lies before it is
// changed, missing or extra. A search that succeeds passes a quarter of its window, and one that fails is not repeated
// until its window is passed, so the time is linear.
const nearWindow, farWindow = 8, 1 << 15

// spot is a difference before its events have been looked up.
type spot struct {
	kind     DifferenceKind
	ordinals [2]int32 // in a trace that lacks the event, that of a neighbour or -1
	count    int32
	content  uint64
	whole    *dialogue // if all of one is on one side only
	// expected is the position that the new event should have, if moved.
	expected uint32
	moved    bool
	stray    *binding // a name that breaks the rule
	why      string   // which rule, if not that of its conversation
	married  bool     // its events were found in conversations that are no partners
}

// place orders the spots.
func (s *spot) place() int32 {
	switch s.kind {
	case Missing:
		return s.ordinals[0]
	case Extra:
		return s.ordinals[1]
	}
	return min(s.ordinals[0], s.ordinals[1])
}

// aligner compares the conversations of one pass.
type aligner struct {
	cursors      [2]cursor
	positionMask uint32
	offset       uint32 // of the new positions from the old
	lane         uint8
	begun        bool  // two numbered events of the lane have matched
	startKind    uint8 // of the announcements that give its first position
	patience     int   // events to pass before the next far search
	bindings     bindings
	partners     [2][]int32 // may be nil
	onChanged    func(spot) // if set, is told of every pair that differs

	spots []spot
	limit int   // how many are wanted
	until int32 // later ones are not among those

	changed, missing, extra, staleSeals, staleAnnouncements int
}

func (a *aligner) note(s spot) {
	switch s.kind {
	case Missing:
		a.missing += int(s.count)
	case Extra:
		a.extra += int(s.count)
	default:
		a.changed += int(s.count)
		if a.onChanged != nil {
			a.onChanged(s)
		}
	}
	if s.place() > a.until {
		return
	}
	a.spots = append(a.spots, s)
	if len(a.spots) >= 4*a.limit {
		a.sortSpots()
		a.spots = a.spots[:2*a.limit] // some may yet be married
		a.until = a.spots[len(a.spots)-1].place()
	}
}

func (a *aligner) sortSpots() {
	slices.SortStableFunc(a.spots, func(x, y spot) int { return cmp.Compare(x.place(), y.place()) })
}

func (a *aligner) compare(older, newer *dialogue) {
	swap := 0
	if laneScore(older, newer, 2) > laneScore(older, newer, 0) {
		swap = 2
	}
	for i, l := range older.lanes {
		if i%2 == 0 { // responses repeat the positions of their requests
			a.guessOffset(a.opening(0, older.lanes[i:i+2]), a.opening(1, newer.lanes[i^swap:i^swap+2]))
		}
		a.lane, a.patience, a.begun = uint8(i), 0, false
		a.cursors[0].open(l)
		a.cursors[1].open(newer.lanes[i^swap])
		offset := a.offset
		a.walk([2]int32{older.first, newer.first})
		a.offset = offset
	}
	a.bindings.settle(a.note, false)
}

// opening returns the first numbered events of some lanes of one side.
func (a *aligner) opening(side int, lanes []*lane) (first []outline) {
	for _, l := range lanes {
		if l != nil && l.numbered {
			a.cursors[side].open(l)
			first = append(first, a.cursors[side].peek(nearWindow)...)
		}
	}
	return first
}

// guessOffset lets equal events vote. Among equals, the offset of the first two wins.
func (a *aligner) guessOffset(older, newer []outline) {
	if len(older) == 0 || len(newer) == 0 {
		return
	}
	a.offset = a.distance(&older[0], &newer[0])
	if len(older) > 1 && len(newer) > 1 && a.matches(&older[0], &newer[0]) && a.matches(&older[1], &newer[1]) {
		return // later events that repeat must not outvote a start that fits
	}
	votes := func(offset uint32) (n int) {
		for i := range older {
			if slices.ContainsFunc(newer, func(o outline) bool { return o.content() == older[i].content() && a.distance(&older[i], &o) == offset }) {
				n++
			}
		}
		return n
	}
	best := votes(a.offset)
	for i := 0; i < len(older) && best < len(older); i++ {
		for j := range newer {
			offset := a.distance(&older[i], &newer[j])
			if older[i].content() != newer[j].content() || offset == a.offset {
				continue
			}
			if n := votes(offset); n > best {
				a.offset, best = offset, n
			}
		}
	}
}

func (a *aligner) distance(older, newer *outline) uint32 {
	return (newer.position - older.position) & a.positionMask
}

func (a *aligner) inPlace(older, newer *outline) bool {
	return !older.numbered || !newer.numbered || a.distance(older, newer) == a.offset
}

func (a *aligner) matches(older, newer *outline) bool {
	return older.content() == newer.content() && a.inPlace(older, newer)
}

// walk takes both lanes to their ends. Firsts stand in for the neighbours of events that have none.
func (a *aligner) walk(firsts [2]int32) {
	a.cursors[0].passed, a.cursors[1].passed = firsts[0], firsts[1]
	for {
		older, newer := a.cursors[0].peek(1), a.cursors[1].peek(1)
		switch {
		case len(older) == 0 || len(newer) == 0:
			a.drain(0)
			a.drain(1)
			return
		case a.matches(&older[0], &newer[0]):
			a.join()
		default:
			a.recover()
		}
	}
}

// join makes partners of the events at hand.
func (a *aligner) join() {
	older, newer := &a.cursors[0].ahead[0], &a.cursors[1].ahead[0]
	ordinals := [2]int32{older.ordinal, newer.ordinal}
	seals := (older.hash ^ newer.hash) & (1<<contentShift - 1)
	oneBroken, sameValues := seals>>sealValueBits != 0, seals&(1<<sealValueBits-1) == 0
	switch {
	case !a.matches(older, newer), oneBroken && !sameValues:
		a.note(spot{kind: Changed, ordinals: ordinals, count: 1, moved: !a.inPlace(older, newer), expected: (older.position + a.offset) & a.positionMask})
	default:
		if oneBroken {
			a.staleSeals++
		}
		if !a.begun && older.numbered && newer.numbered {
			a.begun = true
			a.bindings.use(a.startKind, [2]uint64{uint64(older.position), uint64(newer.position)})
		}
		a.bindings.add(a.lane, older, newer)
		if len(a.bindings.all) >= maxBindings {
			a.bindings.settle(a.note, true)
		}
	}
	if a.partners[0] != nil {
		a.partners[0][older.ordinal], a.partners[1][newer.ordinal] = newer.ordinal, older.ordinal
	}
	a.cursors[0].take(1)
	a.cursors[1].take(1)
	a.patience--
}

func (a *aligner) lone(side int) spot {
	first, other := &a.cursors[side].ahead[0], &a.cursors[1-side]
	s := spot{kind: [2]DifferenceKind{Missing, Extra}[side], content: first.content()}
	s.ordinals[side], s.ordinals[1-side] = first.ordinal, other.passed
	if len(other.ahead) > 0 {
		s.ordinals[1-side] = other.ahead[0].ordinal
	}
	return s
}

// skip notes that some events of one side have no partners.
func (a *aligner) skip(side, n int) {
	if n == 0 {
		return
	}
	s := a.lone(side)
	s.count = int32(n)
	a.cursors[side].take(n)
	a.note(s)
}

func (a *aligner) drain(side int) {
	c := &a.cursors[side]
	if len(c.peek(1)) == 0 {
		return
	}
	s := a.lone(side)
	for len(c.peek(1)) > 0 {
		s.count++
		c.take(1)
	}
	a.note(s)
}

// recover passes at least one event where the lanes do not match.
func (a *aligner) recover() {
	gap, found := a.searchNear()
	for size := 4 * nearWindow; !found && a.patience <= 0; size *= 4 {
		gap, found = a.searchFar(size)
		if !found && (size >= farWindow || len(a.cursors[0].ahead) < size && len(a.cursors[1].ahead) < size) {
			a.patience = size
		}
	}
	if !found {
		a.followJump()
		return
	}
	for gap[0] > 0 && gap[1] > 0 {
		if gap[0] == gap[1] || a.inPlace(&a.cursors[0].ahead[0], &a.cursors[1].ahead[0]) {
			a.join()
			gap[0], gap[1] = gap[0]-1, gap[1]-1
			continue
		}
		longer := 0
		if gap[1] > gap[0] {
			longer = 1
		}
		surplus := gap[longer] - gap[1-longer]
		a.skip(longer, surplus)
		gap[longer] -= surplus
	}
	a.skip(0, gap[0])
	a.skip(1, gap[1])
}

// followJump joins the events at hand. If the next two lie as far apart, that is the offset from now on.
func (a *aligner) followJump() {
	older, newer := a.cursors[0].peek(2), a.cursors[1].peek(2)
	offset := a.offset
	if len(older) == 2 && len(newer) == 2 && older[0].numbered && newer[0].numbered && a.distance(&older[0], &newer[0]) == a.distance(&older[1], &newer[1]) {
		offset = a.distance(&older[0], &newer[0])
	}
	a.join()
	a.offset = offset
}

// searchNear returns how many events of each side come before the nearest match, the diagonal first.
func (a *aligner) searchNear() (gap [2]int, found bool) {
	older, newer := a.cursors[0].peek(nearWindow), a.cursors[1].peek(nearWindow)
	for reach := 1; reach < nearWindow; reach++ {
		for less := reach; less >= 0; less-- {
			for _, at := range [2][2]int{{reach, less}, {less, reach}} {
				if at[0] < len(older) && at[1] < len(newer) && a.matches(&older[at[0]], &newer[at[1]]) {
					return at, true
				}
			}
		}
	}
	return gap, false
}

func (a *aligner) searchFar(size int) (gap [2]int, found bool) {
	older, newer := a.cursors[0].peek(size), a.cursors[1].peek(size)
	keyOf := func(o *outline, offset uint32) uint64 {
		if !o.numbered {
			return o.content()
		}
		return o.content() ^ uint64((o.position+offset)&a.positionMask)<<32
	}
	window := make(map[uint64]int, len(newer))
	for j := len(newer) - 1; j >= 0; j-- {
		window[keyOf(&newer[j], 0)] = j
	}
	for i := range older {
		j, there := window[keyOf(&older[i], a.offset)]
		if there && i+j > 0 && (!found || i+j < gap[0]+gap[1]) {
			gap, found = [2]int{i, j}, true
		}
	}
	return gap, found
}

// marry joins a missing event with an extra one that is its twin, or that stands in its place.
// A wrong address or ID, or damage, puts an event in another conversation.
func (a *aligner) marry() {
	a.sortSpots()
	for i := range a.spots {
		missing := &a.spots[i]
		if missing.kind != Missing || missing.count != 1 {
			continue
		}
		var best *spot
		distance := func(s *spot) int32 { return max(s.place()-missing.place(), missing.place()-s.place()) }
		for j := range a.spots {
			s := &a.spots[j]
			strayed := s.whole != nil || missing.whole != nil
			if s.kind == Extra && s.count == 1 && (distance(s) == 0 || strayed && s.content == missing.content) && (best == nil || distance(s) < distance(best)) {
				best = s
			}
		}
		if best == nil {
			continue
		}
		*missing = spot{kind: Changed, ordinals: [2]int32{missing.place(), best.place()}, count: 1, married: true}
		best.count = 0
		a.changed, a.missing, a.extra = a.changed+1, a.missing-1, a.extra-1
		if a.partners[0] != nil {
			a.onChanged(*missing)
			a.partners[0][missing.ordinals[0]], a.partners[1][missing.ordinals[1]] = missing.ordinals[1], missing.ordinals[0]
		}
	}
	a.spots = slices.DeleteFunc(a.spots, func(s spot) bool { return s.count == 0 })
	a.sortSpots()
	a.spots = a.spots[:min(len(a.spots), a.limit)]
}
