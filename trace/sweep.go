package trace

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// A search takes a chunk of events at a time, and reads as little as it can.
//
// It begins with the chunk's brief, which gives each event's kind. Events of one kind have one shape,
// and for most shapes a condition is simply true or false. So the first event of each kind is restored
// whole, and the condition bound to its shape. Only where that leaves it open are the others restored,
// and then only in the parts that it names: the capture is not read for a condition on the trackers'
// fields, nor the records for one on the wire.

// Query chooses events. What it holds must be compiled against [Trace.Program].
type Query struct {
	// Level names the kind of event. Empty means the packet.
	Level string
	// Filter is the condition to meet. Nil means every event.
	Filter *lang.Condition
	// Conversation, if set, chooses the events whose first frame is in it.
	Conversation *Conversation
	// First and Last choose the events that reach into those frames. A Last of 0 means the end.
	First, Last int
	// Uses is what the caller of [Scan] will read from the events, beside their Frame and Frames.
	Uses []lang.Usage
	// Everything has [Scan] restore all headers, and not only those that are named.
	Everything bool
}

// outcome is what a condition makes of the events of a kind.
type outcome = uint32

const (
	unasked outcome = iota
	neverMet
	alwaysMet
	mayBeMet
)

// plan is a query that is ready for any snapshot of a run.
type plan struct {
	Query
	filter   *dec.Condition // may be nil
	wants    wants
	visits   bool // the events that match are wanted, and not only their ordinals
	revised  bool // revisions may change which events match
	outcomes [maxKinds]atomic.Uint32
}

func (t *Trace) newPlan(q Query, visits bool) (*plan, error) {
	if q.Level == "" {
		q.Level = t.levels[0].Name
	}
	if q.Last == 0 {
		q.Last = math.MaxInt
	}
	events, err := t.eventsOf(q.Level)
	if err != nil {
		return nil, err
	}
	p := &plan{Query: q, filter: handle.OrNil(q.Filter), visits: visits}
	var uses []dec.Usage
	if p.filter != nil {
		uses = append(uses, p.filter.Usage)
	}
	for _, use := range q.Uses {
		uses = append(uses, *handle.Of(use))
	}
	for _, use := range uses {
		joined, related := dec.JoinLevels(events.level, use.Level)
		if !related || joined != events.level {
			return nil, fmt.Errorf("%s events do not have the fields of %s events; choose one level", q.Level, use.Level.Name)
		}
	}
	p.wants = t.wantsOf(events, uses)
	p.wants.frame = p.wants.frame || visits
	if q.Everything {
		p.wants = everything
	}
	p.revised = q.Conversation != nil || p.wants.tracked != 0
	p.outcomes[noKind].Store(mayBeMet)
	return p, nil
}

func (t *Trace) wantsOf(events levelEvents, uses []dec.Usage) (w wants) {
	var named dec.HeaderSet
	for _, use := range uses {
		named.AddAll(use.Headers)
		w.strings = w.strings || use.TrackedBytes
	}
	w.headers = append(dec.HeaderSet{}, t.program.Needs(events.level, named)...)
	for _, h := range t.program.Headers() {
		if w.headers.Has(h) {
			w.tracked |= h.ExternBit
			w.layout = w.layout || !h.Extern
		}
	}
	// Some fields of the frame, such as its data, are known only once it is decoded.
	w.layout = w.layout || w.headers.Has(t.program.Header("frame"))
	w.frame = w.layout
	// A layout may depend on a tracker's bytes, and an event's parts lie behind them.
	w.strings = w.strings || w.layout && (events.abovePackets || w.tracked != 0 && t.wireReadsStrings(w.headers))
	if w.strings {
		w.tracked = everything.tracked // each string is found by way of those before it
	}
	return w
}

// wireReadsStrings reports whether a header on the wire depends on a tracker's header that has strings.
func (t *Trace) wireReadsStrings(needed dec.HeaderSet) bool {
	var used dec.HeaderSet
	for _, h := range t.program.Headers() {
		if needed.Has(h) && !h.Extern {
			used.AddAll(h.Uses)
			for _, a := range h.Attachments {
				used.AddAll(a.Uses)
			}
		}
	}
	var mask uint64
	for _, h := range t.program.Headers() {
		if used.Has(h) {
			mask |= h.ExternBit
		}
	}
	return len(suppliedBy(t.program, mask).strings) > 0
}

// sweeper carries out a plan on one goroutine.
type sweeper struct {
	*plan
	trace   *Trace
	events  levelEvents
	reader  *eventReader
	matcher *dec.Matcher // nil without a filter
	// The keys of some frames, from the one after keysFrom.
	keys     []key
	keysFrom int
}

func (t *Trace) newSweeper(p *plan, events levelEvents) *sweeper {
	s := &sweeper{plan: p, trace: t, events: events, reader: t.newEventReader(p.wants)}
	s.reader.stride = new(stride)
	if p.filter != nil {
		s.matcher = p.filter.Matcher()
	}
	return s
}

// sweep calls found with each event of a chunk that the plan chooses, and its index there. The event may be nil unless the plan visits.
func (s *sweeper) sweep(c *chunk, found func(at int, p *dec.Packet)) error {
	if !c.overlaps(s.First, s.Last) {
		return nil
	}
	kinds, err := s.kindsOf(c)
	if err != nil {
		return err
	}
	s.reader.stride.ahead = 0
	whole := s.Conversation == nil && s.First <= c.low && c.high <= s.Last
	for at := range c.count {
		known := alwaysMet
		if s.filter != nil {
			kind := uint64(noKind)
			if len(kinds) > 0 {
				kind = kinds.uint()
			}
			known = s.outcomes[kind].Load()
			if known == unasked {
				known, err = s.learn(kind, c, at)
			}
		}
		switch {
		case err != nil:
			return err
		case known == neverMet:
		case known == alwaysMet && whole && !s.visits:
			found(at, nil)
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
func (s *sweeper) learn(kind uint64, c *chunk, at int) (outcome, error) {
	r := s.trace.borrowReader()
	defer s.trace.readers.Put(r)
	next, err := r.seek(c, s.events.abovePackets, c.start+at)
	if err != nil {
		return unasked, err
	}
	p, err := r.restore(next, s.events.abovePackets)
	if err != nil {
		return unasked, err
	}
	known := mayBeMet
	switch test := s.filter.Bind(p.Shape); {
	case test.Is(dec.True):
		known = alwaysMet
	case test.Fixed:
		known = neverMet
	}
	s.outcomes[kind].Store(known)
	return known, nil
}

// examine restores an event as far as it must to tell whether the plan chooses it.
func (s *sweeper) examine(c *chunk, at int, known outcome, inRange bool, found func(int, *dec.Packet)) (err error) {
	r, above, frame := s.reader, s.events.abovePackets, c.start+at+1
	next := record{first: frame, number: frame}
	if above {
		next, err = r.seek(c, true, c.start+at)
	}
	if err == nil && !inRange {
		inRange, err = s.within(&next)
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
