package relay

// batchSize is how many of a queue's items are worked through at a time.
const batchSize = 2048

// Queue is a [Relay] for items of one size.
type Queue[T any] struct {
	relay *Relay[[]T]
	open  []T
}

// NewQueue returns a queue whose work is lent some items at a time.
func NewQueue[T any](work func([]T)) *Queue[T] {
	return &Queue[T]{relay: New(func(batch *[]T) {
		work(*batch)
		clear(*batch)
		*batch = (*batch)[:0]
	})}
}

// Add returns an empty item, which must be filled in before the next call.
func (q *Queue[T]) Add() *T {
	if len(q.open) == cap(q.open) {
		q.makeRoom()
	}
	n := len(q.open)
	q.open = q.open[:n+1]
	return &q.open[n]
}

// makeRoom begins with small batches, so that a queue with few items stays small.
func (q *Queue[T]) makeRoom() {
	const firstSize = 64
	size := firstSize
	if len(q.open) > 0 {
		*q.relay.Open = q.open
		q.relay.Pass()
		size = min(4*len(q.open), batchSize)
	}
	q.open = *q.relay.Open
	if cap(q.open) < size {
		q.open = make([]T, 0, size)
	}
}

// Drain is like [Relay.Drain].
func (q *Queue[T]) Drain() {
	*q.relay.Open = q.open
	q.relay.Drain()
	q.open = *q.relay.Open
}
