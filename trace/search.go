package trace

import (
	"context"
	"errors"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/ibscript/ibscript/internal/dec"
)

// hits is the matches in one chunk, a bit for each event.
type hits struct {
	start, end int // the chunk's ordinals
	before     int // counts the matches in earlier chunks
	count      int
	words      *[chunkRecords / 64]uint64 // nil if there is none
}

// from returns the ordinal of the first match at or after one, or -1.
func (h *hits) from(ordinal int) int { return h.nth(h.rank(ordinal)) }

// rank counts the chunk's matches that come before an ordinal.
func (h *hits) rank(ordinal int) (n int) {
	if h.count == 0 || ordinal >= h.end {
		return h.count
	}
	at := max(ordinal-h.start, 0)
	for _, word := range h.words[:at/64] {
		n += bits.OnesCount64(word)
	}
	return n + bits.OnesCount64(h.words[at/64]&(1<<(at%64)-1))
}

// nth returns the ordinal of one of the chunk's matches, or -1.
func (h *hits) nth(n int) int {
	if n < 0 || n >= h.count {
		return -1
	}
	i := 0
	for ; n >= bits.OnesCount64(h.words[i]); i++ {
		n -= bits.OnesCount64(h.words[i])
	}
	word := h.words[i]
	for range n {
		word &= word - 1
	}
	return h.start + 64*i + bits.TrailingZeros64(word)
}

// match gathers the hits of some chunks of the plan's level.
func (t *Trace) match(ctx context.Context, p *plan, events levelEvents, chunks []*chunk, gather func(hits) error) error {
	return inOrder(ctx, chunks, func() func(*chunk) (hits, error) {
		s := t.newSweeper(p, events)
		return func(c *chunk) (hits, error) {
			h := hits{start: c.start, end: c.start + c.count}
			var words [chunkRecords / 64]uint64
			err := s.sweep(c, func(at int, _ *dec.Packet) {
				words[at/64] |= 1 << (at % 64)
				h.count++
			})
			if h.count > 0 {
				h.words = new(words)
			}
			return h, err
		}
	}, gather)
}

// Find returns the ordinal of the first event that a query chooses, from an ordinal on, that one included.
// It searches forwards or backwards, and returns -1 if it comes to the end.
func (t *Trace) Find(ctx context.Context, q Query, from int, backward bool) (int, error) {
	p, err := t.newPlan(q, false)
	if err != nil {
		return -1, err
	}
	events, _ := t.eventsOf(p.Level) // the plan has found it
	from = min(from, events.len())
	at := events.find(from)
	chunks := events.chunks[max(at, 0):]
	if backward {
		chunks = slices.Clone(events.chunks[:at+1])
		slices.Reverse(chunks)
	}
	found := -1
	err = t.match(ctx, p, events, chunks, func(h hits) error {
		if backward {
			found = h.nth(h.rank(from+1) - 1)
		} else {
			found = h.from(from)
		}
		if found >= 0 {
			return errEnough
		}
		return nil
	})
	return found, err
}

// Matches is the ordinals of the events that a query chooses, as far as they have been searched.
// It takes about a bit for each event. It is safe for concurrent use, and can be read while it is searched.
type Matches struct {
	plan  *plan
	store *store

	searching sync.Mutex
	revisions int // the fewest that a trace had when it was searched; -1 before that

	mu       sync.RWMutex
	chunks   []hits // those that have a match
	count    int
	searched int
}

// Matches returns those of a query, with nothing searched yet.
func (t *Trace) Matches(q Query) (*Matches, error) {
	p, err := t.newPlan(q, false)
	if err != nil {
		return nil, err
	}
	return &Matches{plan: p, store: t.store, revisions: -1}, nil
}

// Search finds the matches in a trace, on all cores and in order. It goes on from where an earlier call
// ended, as with a later snapshot of the same run, or after its context was cancelled.
//
// A run can revise the connection of earlier events. If that may have changed the matches,
// the search of its last snapshot finds them all again, and then replaces them.
func (m *Matches) Search(ctx context.Context, t *Trace) error {
	if t.store != m.store {
		return errors.New("the matches are those of another trace")
	}
	m.searching.Lock()
	defer m.searching.Unlock()
	events, _ := t.eventsOf(m.plan.Level) // the plan has found it
	if m.revisions < 0 {
		m.revisions = t.revisions.len()
	}
	if t.growing || !m.plan.revised || m.revisions == t.revisions.len() {
		done := sort.Search(len(events.chunks), func(i int) bool { return events.chunks[i].start >= m.searched })
		return t.match(ctx, m.plan, events, events.chunks[done:], m.add)
	}
	var again Matches
	err := t.match(ctx, m.plan, events, events.chunks, again.add)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.chunks, m.count, m.searched, m.revisions = again.chunks, again.count, again.searched, t.revisions.len()
	return nil
}

func (m *Matches) add(h hits) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h.count > 0 {
		h.before = m.count
		m.chunks = append(m.chunks, h)
	}
	m.count, m.searched = m.count+h.count, h.end
	return nil
}

// Len counts the matches so far.
func (m *Matches) Len() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.count
}

// Searched counts the events that have been searched, which are the level's first.
func (m *Matches) Searched() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.searched
}

// Select returns the ordinal of the match that has n before it, or -1 if there is none.
func (m *Matches) Select(n int) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	i := sort.Search(len(m.chunks), func(i int) bool { return m.chunks[i].before > n }) - 1
	if i < 0 {
		return -1
	}
	return m.chunks[i].nth(n - m.chunks[i].before)
}

// Rank counts the matches that come before an ordinal.
func (m *Matches) Rank(ordinal int) int {
	h := m.around(ordinal)
	return h.before + h.rank(ordinal)
}

// Has reports whether an ordinal has been found to match.
func (m *Matches) Has(ordinal int) bool {
	h := m.around(ordinal)
	return ordinal >= 0 && h.from(ordinal) == ordinal
}

// around returns the last hits that start at an ordinal or before it.
func (m *Matches) around(ordinal int) hits {
	m.mu.RLock()
	defer m.mu.RUnlock()
	i := sort.Search(len(m.chunks), func(i int) bool { return m.chunks[i].start > ordinal }) - 1
	if i < 0 {
		return hits{}
	}
	return m.chunks[i]
}

// All yields the ordinals of the matches so far, in order.
func (m *Matches) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		m.mu.RLock()
		chunks := m.chunks
		m.mu.RUnlock()
		for _, h := range chunks {
			for i, word := range h.words {
				for ; word != 0; word &= word - 1 {
					if !yield(h.start + 64*i + bits.TrailingZeros64(word)) {
						return
					}
				}
			}
		}
	}
}
