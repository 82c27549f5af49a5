package trace

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
)

// Levels names the levels whose events were kept, the lowest first.
func (t *Trace) Levels() (names []string) {
	for i, level := range t.levels {
		if t.events[i] != nil {
			names = append(names, level.Name)
		}
	}
	return names
}

// levelEvents is the events of one level.
type levelEvents struct {
	*stream
	level        *dec.Level
	abovePackets bool
}

func (t *Trace) eventsOf(level string) (levelEvents, error) {
	i := slices.IndexFunc(t.levels, func(l *dec.Level) bool { return l.Name == level })
	if i < 0 || t.events[i] == nil {
		return levelEvents{}, fmt.Errorf("the index has no events of the level %q", level)
	}
	return levelEvents{t.events[i], t.levels[i], i > 0}, nil
}

// Count counts the events of a level. Their ordinals go from 0, in the order of the run. That of a packet is one less than its frame.
func (t *Trace) Count(level string) int {
	events, err := t.eventsOf(level)
	if err != nil {
		return 0
	}
	return events.len()
}

// Packet returns a frame with all its headers, and all that the trackers said of it. The packet is the caller's to keep.
func (t *Trace) Packet(number int) (*lang.Packet, error) {
	err := t.check(number)
	if err != nil {
		return nil, err
	}
	return t.Event(t.levels[0].Name, number-1)
}

// Event returns the event of a level that has an ordinal. It is the caller's to keep.
func (t *Trace) Event(level string, ordinal int) (*lang.Packet, error) {
	for p, err := range t.Range(level, ordinal, ordinal+1) {
		if err != nil {
			return nil, err
		}
		return p.Clone(), nil
	}
	return nil, fmt.Errorf("there is no %s %d among the trace's %s", level, ordinal+1, event.Plural(t.Count(level), level))
}

// Range yields those events of a level whose ordinals are from i up to, but not including, j.
// Each is borrowed until the next, unless it is cloned. An error ends them.
func (t *Trace) Range(level string, i, j int) iter.Seq2[*lang.Packet, error] {
	return t.yielding(level, func(events levelEvents, r *eventReader, emit func(*record) bool) error {
		for ordinal := max(i, 0); ordinal < min(j, events.len()); ordinal++ {
			next, err := r.seek(events.chunks[events.find(ordinal)], events.abovePackets, ordinal)
			if err != nil || !emit(next) {
				return err
			}
		}
		return nil
	})
}

// Events yields the events of a level, such as "packet" or "message", that reach into the frames from first to last.
// They come in the order of the run. Each is borrowed until the next, unless it is cloned. An error ends them.
func (t *Trace) Events(level string, first, last int) iter.Seq2[*lang.Packet, error] {
	if level == t.levels[0].Name {
		return t.Range(level, max(first, 1)-1, last)
	}
	return t.yielding(level, func(events levelEvents, r *eventReader, emit func(*record) bool) error {
		for _, c := range events.chunks {
			if !c.overlaps(first, last) {
				continue
			}
			for at := range c.count {
				next, err := r.seek(c, true, c.start+at)
				if err != nil || next.overlaps(first, last) && !emit(next) {
					return err
				}
			}
		}
		return nil
	})
}

// yielding turns the records that choose emits into events.
func (t *Trace) yielding(level string, choose func(levelEvents, *eventReader, func(*record) bool) error) iter.Seq2[*lang.Packet, error] {
	return func(yield func(*lang.Packet, error) bool) {
		events, err := t.eventsOf(level)
		if err != nil {
			yield(nil, err)
			return
		}
		r := t.borrowReader()
		defer t.readers.Put(r)
		err = choose(events, r, func(next *record) bool {
			p, err := r.restore(next, events.abovePackets)
			if err != nil {
				yield(nil, err)
				return false
			}
			return yield(bridge.Lend(&r.lent, p), nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Ordinal returns that of the first event of a level that ends at a frame or after it. If none does, it returns their count.
func (t *Trace) Ordinal(level string, frame int) (int, error) {
	events, err := t.eventsOf(level)
	if err != nil {
		return 0, err
	}
	if !events.abovePackets {
		return min(max(frame, 1)-1, events.len()), nil
	}
	i := slices.IndexFunc(events.chunks, func(c *chunk) bool { return c.high >= frame })
	if i < 0 {
		return events.len(), nil
	}
	r := t.borrowReader()
	defer t.readers.Put(r)
	for ordinal := events.chunks[i].start; ; ordinal++ {
		next, err := r.seek(events.chunks[i], true, ordinal)
		if err != nil || next.number >= frame {
			return ordinal, err
		}
	}
}
