package congestion

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// A spell is the CNPs of one flow, up to a calm. Whether the sender heeds them is hard to see in its rate alone.
// One that does may stay level: at its share of the link, at its lowest rate, or behind a queue that drains at the
// link's speed. So a sender has kept its rate only if CNPs came thick and fast, and one of these holds:
//
//   - It ended as fast as it began, while the other senders to its receiver fell far below it.
//   - It never dipped, though it was seen unhindered before.
//   - It never dipped, and took several times as much as the others. This serves when the capture begins in the midst.

const (
	// calm is the time without a CNP that ends a spell.
	calm = int64(5 * time.Millisecond)
	// effect is how long after a CNP the rate is put down to it. CNPs that come as often leave no time to recover.
	effect = int64(250 * time.Microsecond)
	// leastBefore is the time that a rate before must cover. Over less, packets that overtake make it far too high.
	leastBefore = int64(80 * time.Microsecond)
	// A dip is looked for in windows of this time and this many PSNs at least.
	windowTime, windowPSNs = effect, 32
	// It takes so many CNPs to blame a sender. With less to compare it with, it takes more, and over some time.
	leastCNPs, manyCNPs = 8, 16
	steadyTime          = int64(time.Millisecond)
	// A rate has fallen if less than this share of it is left, and has not dipped if the other is.
	fallen, level = 0.8, 0.9
	// maxFellows is how many of a receiver's latest spells are compared.
	maxFellows = 64
)

type spell struct {
	flow        *flow
	first, last dec.Frame // of CNPs
	heard       int64     // the clock at the last
	cnps        int
	before      stretch
	// after stops soon after the latest CNP. It catches up with running when another comes.
	after, running measure
	end            event.Alarm
}

// measure is what a flow has sent in a spell.
type measure struct {
	whole, window  stretch
	lowest, latest float64 // the rates of the slowest window and of the last, or 0
}

func (s *spell) add(step stretch, now int64) {
	m := &s.running
	m.whole.add(step)
	m.window.add(step)
	if m.window.time >= windowTime && m.window.psns >= windowPSNs {
		m.latest = m.window.rate()
		m.lowest = min(cmp.Or(m.lowest, m.latest), m.latest)
		m.window = stretch{}
	}
	if now-s.heard <= effect {
		s.after = s.running
	}
}

// spells is the latest of one receiver, in a ring.
type spells struct {
	ring []*spell
	next int
}

func (r *spells) add(s *spell) {
	if len(r.ring) < maxFellows {
		r.ring = append(r.ring, s)
		return
	}
	r.ring[r.next], r.next = s, (r.next+1)%maxFellows
}

func (t *tracker) takeCNP(p *dec.Packet) {
	t.notifying = true
	f := t.flowMeant(p)
	if f == nil {
		return
	}
	if f.spell == nil {
		t.beginSpell(f, &p.Frame)
	}
	s := f.spell
	s.last, s.heard, s.after = p.Frame, t.feed.Now(), s.running
	s.cnps++
	t.feed.Set(&s.end, t.feed.After(calm))
}

func (t *tracker) beginSpell(f *flow, cnp *dec.Frame) {
	f.spell = &spell{flow: f, first: *cnp, end: event.Alarm{Ring: func() { t.endSpell(f) }}}
	if f.recent.time >= leastBefore {
		f.spell.before = f.recent
	}
	if t.notified[f.key.Dst] == nil {
		t.notified[f.key.Dst] = &spells{}
	}
	t.notified[f.key.Dst].add(f.spell)
}

// fellowship sums up the spells of other hosts at the same receiver and time.
type fellowship struct {
	count int
	// The medians of their rates after, in bits, and of the share of their rates before that this is. They are 0 if not known.
	rate, kept float64
}

func (t *tracker) fellowsOf(s *spell) fellowship {
	var rates, kept []float64
	for _, other := range t.notified[s.flow.key.Dst].ring {
		before, after := other.before.rate(), other.after.whole.rate()
		if other.flow.key.Src == s.flow.key.Src || other.last.Time < s.first.Time || other.first.Time > s.last.Time || after == 0 {
			continue
		}
		rates = append(rates, other.flow.bits(after))
		if before > 0 {
			kept = append(kept, after/before)
		}
	}
	return fellowship{len(rates), median(rates), median(kept)}
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func (s *spell) kind(fellows fellowship) int {
	before, after := s.before.rate(), s.after.whole.rate()
	switch {
	case after == 0:
		return notified
	case after < fallen*before:
		return slowed
	case s.cnps < leastCNPs:
		return notified
	}
	lasted := s.last.Time - s.first.Time
	spacing := lasted / int64(s.cnps-1)
	outruns := func(factor float64) bool { return fellows.count > 0 && s.flow.bits(after) >= factor*fellows.rate }
	held := spacing <= 2*effect && s.after.latest >= fallen*max(before, after) && fellows.kept > 0 && fellows.kept < fallen
	if held && (before > 0 && outruns(2) || s.cnps >= manyCNPs && outruns(3)) {
		return keptRate
	}
	steady := s.cnps >= manyCNPs && lasted >= steadyTime && spacing <= effect && s.after.lowest >= level*max(before, after)
	unhindered := before > 0 && s.before.time >= 4*spacing
	if steady && (unhindered || outruns(3)) {
		return keptRate
	}
	return notified
}

func (t *tracker) endSpell(f *flow) {
	s := f.spell
	f.spell = nil
	t.feed.Cancel(&s.end)
	fellows := t.fellowsOf(s)
	w := t.describe(f, s.kind(fellows), &s.first, &s.last)
	setRate := func(name string, bits float64) { w.SetIf(bits > 0, name, int64(math.Round(min(bits, 1<<62)))) }
	setRate("rate_before", f.bits(s.before.rate()))
	setRate("rate_after", f.bits(s.after.whole.rate()))
	w.SetCount("cnps", s.cnps)
	w.SetCount("fellows", fellows.count)
	if fellows.count > 0 {
		setRate("fellows_rate", fellows.rate)
	}
	t.feed.Emit(w.Header.Level, t.event)
}
