package trace

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// A search takes a chunk of events at a time, and reads as little as it can.
//
// It begins with the chunk's brief, which gives each event's kind. The first event of each kind is restored
// whole, and the condition bound to its shape. For most shapes it is then simply true or false. If it reads only
// fields that lie at the same offsets in all packets of the kind, it is tested on their bytes, with no decoding.
// Other events are restored, but only in the parts that it names: the capture is not read for a
// condition on the trackers' fields, nor the records for one on the wire.

// outcome is what a condition makes of the events of a kind.
type outcome uint8

const (
	unasked outcome = iota
	neverMet
	alwaysMet
	mayBeMet
	inPlace // it may be met, and a probe can tell
)

// probe tests packets of one kind by the offsets of its first.
type probe struct {
	packet dec.Packet
	test   func(*dec.Packet) dec.Truth
}

// sweeper carries out a plan on one goroutine.
type sweeper struct {
	*plan
	trace   *Trace
	events  levelEvents
	reader  *eventReader
	matcher *dec.Matcher // nil without a filter
	// By kind.
	outcomes [maxKinds]outcome
	probes   [maxKinds]*probe
	bare     record // stands in for that of a packet, until that is needed
	answers  [contexts]answer
	// The keys of some frames, from the one after keysFrom.
	keys     []key
	keysFrom int
}

func (t *Trace) newSweeper(p *plan, events levelEvents) *sweeper {
	s := &sweeper{plan: p, trace: t, events: events, reader: t.newEventReader(p.wants)}
	s.reader.stride = new(stride)
	s.outcomes[noKind] = alwaysMet
	if p.filter != nil {
		s.matcher, s.outcomes[noKind] = p.filter.Matcher(), mayBeMet
	}
	return s
}

// sweep calls found with each event of a chunk that the plan chooses, and its index there. The event may be nil unless the plan visits.
func (s *sweeper) sweep(c *chunk, found func(at int, p *dec.Packet)) error {
	if !c.overlaps(s.First, s.Last) {
		return nil
	}
	kinds, err := s.kindsOf(c)
	stride := s.reader.stride
	stride.ahead = 0
	whole := s.Conversation == nil && s.First <= c.low && c.high <= s.Last
	// A revision changes a packet's slots by where it stands.
	bySlots := !s.events.abovePackets && !s.wants.frame && !s.wants.strings && s.wants.tracked != 0
	bySlots = bySlots && (c.start >= s.trace.lastRevision || !s.revised)
	for at := 0; at < c.count && err == nil; at++ {
		kind := uint64(noKind)
		if len(kinds) > 0 {
			kind = kinds.uint() % maxKinds
		}
		if s.outcomes[kind] == unasked {
			err = s.learn(kind, c, at)
		}
		switch known := s.outcomes[kind]; {
		case err != nil, known == neverMet:
		case known == alwaysMet && whole && !s.visits:
			found(at, nil)
		case known == inPlace && whole && stride.reaches(s.trace, c.start+at+1):
			err = s.examineInPlace(c, at, s.probes[kind], found)
		case known == mayBeMet && whole && bySlots:
			err = s.examineSlots(c, at, found)
		default:
			err = s.examine(c, at, known, whole, found)
		}
	}
	return err
}

// kindsOf returns nothing if they are not kept, or of no use.
func (s *sweeper) kindsOf(c *chunk) (parser, error) {
	if s.filter == nil || c.brief.size == 0 {
		return nil, nil
	}
	return s.trace.store.getInto(&s.reader.stride.brief, c.brief)
}

// learn binds the filter to the shape of one event of a kind.
func (s *sweeper) learn(kind uint64, c *chunk, at int) error {
	r := s.trace.borrowReader()
	defer s.trace.readers.Put(r)
	next, err := r.seek(c, s.events.abovePackets, c.start+at)
	if err != nil {
		return err
	}
	p, err := r.restore(next, s.events.abovePackets)
	if err != nil {
		return err
	}
	switch test := s.filter.Bind(p.Shape); {
	case test.Is(dec.True):
		s.outcomes[kind] = alwaysMet
	case test.Fixed:
		s.outcomes[kind] = neverMet
	case s.canProbe(kind, p.Shape):
		packet := dec.Packet{Shape: p.Shape, Pos: slices.Clone(p.Pos), Nums: s.reader.packet.Nums, States: s.reader.packet.States}
		s.outcomes[kind], s.probes[kind] = inPlace, &probe{packet, test.Eval}
	default:
		s.outcomes[kind] = mayBeMet
	}
	return nil
}

func (s *sweeper) canProbe(kind uint64, shape *dec.Shape) bool {
	if s.events.abovePackets || shape.HasUnknown || s.visits || s.wants.strings || !s.wants.frame {
		return false
	}
	offsets, plain := s.filter.Offsets(shape)
	return plain && offsets&^s.trace.steady[kind] == 0
}

// examineInPlace is examine for a packet that the stride has reached, and that needs no decoding.
func (s *sweeper) examineInPlace(c *chunk, at int, pr *probe, found func(int, *dec.Packet)) error {
	r, p, frame := s.reader, &pr.packet, c.start+at+1
	p.Forget()
	if s.wants.readsFrame {
		p.Data = r.stride.describe(s.trace, &p.Frame, frame)
	} else {
		p.Data = r.stride.data(frame)
	}
	if mask := p.Shape.Supplied & s.wants.tracked; mask != 0 {
		next, err := r.seek(c, false, c.start+at)
		if err != nil {
			return err
		}
		supplied := r.suppliedBy(mask)
		clear(supplied.of(p).states)
		r.table.fill(p, next.context, supplied)
		if s.revised {
			err = r.reviseEvent(s.trace, p, frame)
		}
		if err != nil {
			return err
		}
	}
	if pr.test(p) == dec.True {
		found(at, nil)
	}
	return nil
}

// examine restores an event as far as it must to tell whether the plan chooses it.
func (s *sweeper) examine(c *chunk, at int, known outcome, inRange bool, found func(int, *dec.Packet)) (err error) {
	r, above, frame := s.reader, s.events.abovePackets, c.start+at+1
	s.bare.first, s.bare.number = frame, frame
	next := &s.bare
	if above {
		next, err = r.seek(c, true, c.start+at)
	}
	if err == nil && !inRange {
		inRange, err = s.within(next)
	}
	if err != nil || !inRange {
		return err
	}
	if known == alwaysMet && !s.visits {
		found(at, nil)
		return nil
	}
	if !above && s.wants.tracked != 0 {
		next, err = r.seek(c, false, c.start+at)
		if err != nil {
			return err
		}
	}
	p, err := r.restore(next, above)
	if err == nil && (known == alwaysMet || s.matcher.Eval(p) == dec.True) {
		found(at, p)
	}
	return err
}

// answer is what the filter made of a context's slots, as they stood.
type answer struct {
	chunk, edits int
	mask         uint64
	met          bool
}

// examineSlots is examine for a packet of which only the trackers' numbers are read. Those seldom differ from the last of its context.
func (s *sweeper) examineSlots(c *chunk, at int, found func(int, *dec.Packet)) error {
	r := s.reader
	next, err := r.seek(c, false, c.start+at)
	if err != nil {
		return err
	}
	last := &s.answers[next.context]
	if now := (answer{r.table.chunk, r.table.edits[next.context], next.mask & s.wants.tracked, last.met}); now != *last {
		p, err := r.restorePacket(next)
		if err != nil {
			return err
		}
		now.met = s.matcher.Eval(p) == dec.True
		*last = now
	}
	if last.met {
		found(at, nil)
	}
	return nil
}

// within reports whether an event lies in the plan's frames and its conversation.
func (s *sweeper) within(e *record) (_ bool, err error) {
	t := s.trace
	if !e.overlaps(s.First, s.Last) || s.Conversation == nil {
		return e.overlaps(s.First, s.Last), nil
	}
	if e.first < 1 || e.first > t.keys.len() {
		return false, nil
	}
	if uint(e.first-1-s.keysFrom) >= uint(len(s.keys)) {
		i := t.keys.find(e.first - 1)
		s.keysFrom = t.keys.chunks[i].start
		s.keys, err = t.loadKeys(i)
		if err != nil {
			return false, err
		}
	}
	return s.keys[e.first-1-s.keysFrom] == s.Conversation.key, nil
}
