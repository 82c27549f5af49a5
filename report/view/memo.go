package view

import (
	"slices"
	"sync"

	"github.com/ibscript/ibscript/trace"
)

// A readingKey differs between the readings of a session.
type readingKey struct {
	trace *trace.Trace
	done  bool
}

func (r reading) key() readingKey { return readingKey{r.trace, r.done} }

// A memo remembers the last few answers that took a pass over the index.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers []memoAnswer[K, V]
}

type memoAnswer[K comparable, V any] struct {
	key   K
	value V
}

const memoAnswers = 4

// get works out one answer at a time, so that calls which want the same share it.
func (m *memo[K, V]) get(key K, workOut func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, answer := range m.answers {
		if answer.key == key {
			return answer.value, nil
		}
	}
	value, err := workOut()
	if err == nil {
		older := m.answers[:min(len(m.answers), memoAnswers-1)]
		m.answers = slices.Insert(older, 0, memoAnswer[K, V]{key, value})
	}
	return value, err
}
