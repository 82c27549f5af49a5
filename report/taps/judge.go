package taps

import (
	"maps"
	"math"
	"strconv"

	"github.com/ibscript/ibscript/internal/histogram"
)

// A judge says what happened to each journey, and keeps the totals.
type judge struct {
	*comparison
	window     *window
	start, end int64 // of all captures
	fates      fates

	shared    int
	counts    Counts
	listed    Counts
	packets   []Packet
	tallies   []Tap
	stretches []*stretch // by the tap before, and then the tap after
	traffic   []traffic  // by route
	// early counts the packets that seem to arrive before they left, by up to earliest.
	early    int
	earliest int64

	// proofs and hints are evidence of direction. A hint fails if its second tap is found to miss frames.
	proofs, hints map[claim]int
	ordered       place // the window's position when the order of packets was last checked
}

type traffic struct {
	packets, repeats int
	last             int64 // the time of the last packet
}

const intervals = 400

type stretch struct {
	Stretch
	delays   histogram.Distribution
	timeline [intervals]struct {
		Interval
		count int64
		sum   float64
	}
	order    orderCheck
	unproven int // of its losses, those that left no sign
}

func newJudge(c *comparison, w *window) *judge {
	j := &judge{
		comparison: c, window: w, start: math.MaxInt64, end: math.MinInt64, packets: []Packet{},
		tallies: make([]Tap, len(c.taps)), stretches: make([]*stretch, len(c.taps)*len(c.taps)), traffic: make([]traffic, len(c.routes)),
		proofs: map[claim]int{}, hints: map[claim]int{},
	}
	for _, t := range c.taps {
		j.start, j.end = min(j.start, t.began()), max(j.end, t.ended())
	}
	j.fates.init(j)
	return j
}

func (j *judge) stretch(from, to int) *stretch {
	s := &j.stretches[from*len(j.taps)+to]
	if *s == nil {
		*s = &stretch{Stretch: Stretch{From: from, To: to}}
	}
	return *s
}

// take judges one journey.
func (j *judge) take(trip *journey) {
	s := trip.first
	r := j.routeOf[s.flow]
	if trip.seen&^r.taps != 0 { // an address was corrupted
		s = trip.at[(trip.seen &^ r.taps).lowest()]
		r = j.routeOf[s.flow]
		if trip.seen&^r.taps != 0 {
			return
		}
	}
	var before *sighting
	for _, tap := range r.order {
		if !trip.seen.has(tap) {
			continue
		}
		if before == nil {
			s = trip.at[tap]
		} else {
			j.pass(trip, before, trip.at[tap])
		}
		before = trip.at[tap]
	}
	if before != s {
		j.shared++
	}
	if trip.seen == r.taps {
		j.fates.observe(s, r)
	} else {
		j.takePartial(trip, s, r)
	}
	if j.window.due-j.ordered >= lookBack/4 {
		j.checkOrder(j.window.due - lookBack/4)
	}
}

// takePartial judges a journey that lacks a tap of its route. s is its sighting furthest upstream.
func (j *judge) takePartial(trip *journey, s *sighting, r *route) {
	absent, explained := r.taps&^trip.seen, false
	for tap := range absent.all() {
		twin := j.window.twin(s, tap)
		if twin == 0 || j.edgeOf(s, r, tap) != inside {
			continue
		}
		// No sender repeats an identification, but CNPs and ACKs repeat all else.
		certain, upstream := s.has&hasID != 0, r.before(tap, int(s.tap))
		if certain {
			j.proofs[claim{r.number, tap, int(s.tap)}] += faultWeight
		} else if s.role == request && j.window.at(twin).frame < s.frame {
			j.hints[claim{r.number, tap, int(s.tap)}] += hintWeight
		}
		if !certain && !upstream {
			continue
		}
		absent &^= 1 << tap
		if upstream && !explained {
			original := j.window.recall(twin)
			p := j.packet(Duplicated, &original, original.at[s.tap], lastBefore(r, original.seen, int(s.tap)), int(s.tap))
			p.Copy, explained = int(s.frame), true
			j.list(p)
		}
	}
	repeat := false
	if absent == r.taps&^trip.seen {
		repeat = j.fates.observe(s, r)
	}
	if absent != 0 {
		j.fates.suspect(trip, s, r, absent, repeat)
	}
}

// lastBefore returns the last of some taps that a route passes before another.
func lastBefore(r *route, among tapSet, limit int) (last int) {
	for _, tap := range r.order {
		if tap == limit {
			break
		}
		if among.has(tap) {
			last = tap
		}
	}
	return last
}

// pass takes a packet from one tap to the next that saw it.
func (j *judge) pass(trip *journey, a, b *sighting) {
	s := j.stretch(int(a.tap), int(b.tap))
	s.Passed++
	delay := b.time - a.time
	if delay < -4*j.tolerance {
		j.early, j.earliest = j.early+1, max(j.earliest, -delay)
	}
	s.addDelay(a.time-j.start, j.end-j.start, max(delay, 0))
	s.order.add(len(j.flows), a, b, trip.place)
	altered := !sameContent(a, b)
	if altered || a.congestion != b.congestion || a.class != b.class && a.has&b.has&hasClass != 0 {
		j.change(trip, a, b, altered)
	}
}

func (s *stretch) addDelay(time, span, delay int64) {
	s.delays.Add(delay)
	slot := &s.timeline[min(max(int(float64(time)/float64(span+1)*intervals), 0), intervals-1)]
	if slot.count == 0 || delay < slot.Min {
		slot.Min = delay
	}
	if slot.count == 0 || delay > slot.Max {
		slot.Max, slot.Time = delay, time
	}
	slot.count, slot.sum = slot.count+1, slot.sum+float64(delay)
}

func (s *stretch) summary() Stretch {
	if d := &s.delays; d.Count > 0 {
		s.Delay = &Delay{d.Min, d.Percentile(50), d.Percentile(90), d.Percentile(99), d.Max, int64(d.Mean())}
	}
	for _, slot := range s.timeline {
		if slot.count > 0 {
			slot.Mean = int64(slot.sum / float64(slot.count))
			s.Timeline = append(s.Timeline, slot.Interval)
		}
	}
	return s.Stretch
}

func (j *judge) change(trip *journey, a, b *sighting, altered bool) {
	const ce = 3
	r := j.routeOf[a.flow]
	// Switches set marks, and never clear them.
	if a.class&ce != ce && b.class&ce == ce || b.congestion&^a.congestion != 0 {
		j.proofs[claim{r.number, int(a.tap), int(b.tap)}] += faultWeight
	} else if a.class&ce == ce && b.class&ce != ce || a.congestion&^b.congestion != 0 {
		j.proofs[claim{r.number, int(b.tap), int(a.tap)}] += faultWeight
	}
	if j.listed.Changed == j.maxPackets {
		j.count(Changed, int(a.tap), int(b.tap), 1)
		return
	}
	p := j.packet(Changed, trip, a, int(a.tap), int(b.tap))
	p.altered = altered
	note := func(field string, before, after uint8, spell func(uint8) string) {
		if before != after {
			p.Changes = append(p.Changes, Change{field, spell(before), spell(after)})
		}
	}
	decimal := func(value uint8) string { return strconv.Itoa(int(value)) }
	switch {
	case a.has&b.has&hasClass == 0:
	case a.has&hasGRH != 0:
		note("grh.traffic_class", a.class, b.class, decimal)
	default:
		note("ip.dscp", a.class>>2, b.class>>2, decimal)
		note("ip.ecn", a.class&ce, b.class&ce, func(value uint8) string { return j.fields.program.Enum("ecn").NameOf(uint64(value)) })
	}
	note("bth.fecn", a.congestion>>1, b.congestion>>1, decimal)
	note("bth.becn", a.congestion&1, b.congestion&1, decimal)
	j.list(p)
}

// framesOf returns the numbers of a journey's frames, with 0 for none.
func framesOf(trip *journey) (frames [MaxTaps]uint32) {
	for tap := range trip.seen.all() {
		frames[tap] = trip.at[tap].frame
	}
	return frames
}

func (j *judge) packet(kind Kind, trip *journey, s *sighting, from, to int) Packet {
	return j.describe(kind, framesOf(trip), s, from, to)
}

func (j *judge) describe(kind Kind, frames [MaxTaps]uint32, s *sighting, from, to int) Packet {
	p := Packet{Kind: kind, From: from, To: to}
	if j.listed.Of(kind) == j.maxPackets {
		return p // it is only counted
	}
	key := &j.flows[s.flow]
	p.Time, p.route, p.QP, p.PSN = s.time-j.start, j.routeOf[s.flow], key.qp, s.psn
	p.Source, p.Destination, p.Opcode = key.src.String(), key.dst.String(), j.fields.program.Enum("opcode").NameOf(uint64(s.opcode))
	p.Frames = make([]*int, len(j.taps))
	for tap := range j.taps {
		if frames[tap] != 0 {
			p.Frames[tap] = new(int(frames[tap]))
		}
	}
	return p
}

func (j *judge) count(kind Kind, from, to, n int) {
	*j.counts.of(kind) += n
	*j.stretch(from, to).of(kind) += n
}

func (j *judge) list(p Packet) {
	j.count(p.Kind, p.From, p.To, 1)
	if listed := j.listed.of(p.Kind); *listed < j.maxPackets {
		*listed++
		j.packets = append(j.packets, p)
	}
}

func (j *judge) finish() {
	j.checkOrder(j.window.due)
	j.fates.finish()
}

// evidence returns the weight of the faults for each claim.
func (j *judge) evidence() map[claim]int {
	weights := maps.Clone(j.proofs)
	for claim, weight := range j.hints {
		if j.fates.provenMisses[claim.second] == 0 {
			weights[claim] += weight
		}
	}
	return weights
}
