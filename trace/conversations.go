package trace

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/ibscript/ibscript/internal/event"
)

// Conversation is a set of frames that belong together, such as a connection with its handshake.
// Each frame is in exactly one. Conversations of one trace can be compared with ==.
type Conversation struct {
	// Kind is that of the [runtime.Conversation] rule that its frames meet. It is empty for the frames that meet none.
	Kind string
	key  key // with no direction
}

// keyBounds are the least and the greatest key of each rule in a chunk. A search learns them as it
// goes, since they are not known before the last revision.
type keyBounds = atomic.Pointer[[]struct{ low, high key }]

var errFramesOnly = errors.New("the index has frames only")

// Conversation returns the conversation of a frame.
func (t *Trace) Conversation(frame int) (Conversation, error) {
	err := t.check(frame)
	if err != nil {
		return Conversation{}, err
	}
	if t.keys.len() < t.Len() {
		return Conversation{}, errFramesOnly
	}
	i := t.keys.find(frame - 1)
	keys, err := t.loadKeys(i)
	if err != nil {
		return Conversation{}, err
	}
	c := Conversation{key: keys[frame-1-t.keys.chunks[i].start]}
	if c.key != 0 {
		c.Kind = t.rules[c.key.rule()-1].Kind
	}
	return c, nil
}

// Before returns, in order, the last n frames of a conversation that come before a frame.
func (t *Trace) Before(c Conversation, frame, n int) ([]int, error) {
	frames, err := t.search(c.key, min(frame, t.Len()+1)-1, -1, n)
	slices.Reverse(frames)
	return frames, err
}

// After returns, in order, the first n frames of a conversation that come after a frame. After frame 0 are its first.
func (t *Trace) After(c Conversation, frame, n int) ([]int, error) {
	return t.search(c.key, min(max(frame, 0), t.Len())+1, 1, n)
}

// search gathers up to n frames that have a key, from a frame on, by steps of 1 or -1.
func (t *Trace) search(wanted key, from, step, n int) (frames []int, err error) {
	if t.keys.len() < t.Len() {
		return nil, errFramesOnly
	}
	if from < 1 || from > t.Len() {
		return nil, nil
	}
	for i := t.keys.find(from - 1); i >= 0 && i < len(t.keys.chunks) && len(frames) < n; i += step {
		if !t.mayHold(i, wanted) {
			continue
		}
		keys, err := t.loadKeys(i)
		if err != nil {
			return nil, err
		}
		first := t.keys.chunks[i].start + 1
		for at := min(max(from-first, 0), len(keys)-1); at >= 0 && at < len(keys) && len(frames) < n; at += step {
			if keys[at] == wanted {
				frames = append(frames, first+at)
			}
		}
	}
	return frames, nil
}

func (t *Trace) mayHold(chunk int, k key) bool {
	bounds := t.bounds[chunk].Load()
	return bounds == nil || k.rule() < len(*bounds) && (*bounds)[k.rule()].low <= k && k <= (*bounds)[k.rule()].high
}

// revisedChunk is a chunk of keys as some revisions have left it.
type revisedChunk struct {
	*chunk
	revisions int
}

// loadKeys returns the final keys of a chunk's frames, with no direction.
func (t *Trace) loadKeys(chunk int) ([]key, error) {
	c := t.keys.chunks[chunk]
	return cached(revisedChunk{c, t.revisions.len()}, func() ([]key, int, error) {
		data, err := t.store.get(c.extent)
		if err != nil {
			return nil, 0, err
		}
		keys, from := make([]key, c.count), parser(data)
		bounds := slices.Repeat([]struct{ low, high key }{{low: math.MaxUint64}}, len(t.rules)+1)
		// Revisions that all came before this chunk change none of its keys.
		revised := t.lastRevision > c.start
		var r reviser
		for i := range keys {
			k := key(from.uint())
			if revised {
				k, err = r.reviseKey(t, k, c.start+i+1)
			}
			if err != nil {
				return nil, 0, err
			}
			k = newKey(k.rule(), k.id(), 0)
			b := &bounds[k.rule()]
			keys[i], b.low, b.high = k, min(b.low, k), max(b.high, k)
		}
		t.bounds[chunk].Store(&bounds)
		return keys, 8 * len(keys), nil
	})
}

func (r *reviser) reviseKey(t *Trace, k key, frame int) (key, error) {
	if k.rule() != t.revisedRule {
		return k, nil
	}
	side, err := r.revise(t, event.Side{ID: int(k.id()), Direction: k.direction()}, frame)
	return newKey(k.rule(), uint64(side.ID), 0), err
}
