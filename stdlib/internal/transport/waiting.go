package transport

import "container/heap"

// waiter is a request that waits behind a gap.
type waiter struct {
	at     int64
	packet *packet
	resent []int
}

// waitingRoom holds waiters, which come in any order and leave in that of their PSNs.
type waitingRoom struct {
	order waiterHeap
	byPSN map[int64]*waiter
}

func (r *waitingRoom) len() int       { return len(r.order) }
func (r *waitingRoom) first() *waiter { return r.order[0] }

func (r *waitingRoom) add(w *waiter) {
	if r.byPSN == nil {
		r.byPSN = map[int64]*waiter{}
	}
	r.byPSN[w.at] = w
	heap.Push(&r.order, w)
}

func (r *waitingRoom) takeFirst() *waiter {
	w := r.first()
	heap.Pop(&r.order)
	delete(r.byPSN, w.at)
	if len(r.order) == 0 && cap(r.order) > keptRoom {
		*r = waitingRoom{}
	}
	return w
}

type waiterHeap []*waiter

func (h *waiterHeap) Len() int           { return len(*h) }
func (h *waiterHeap) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }
func (h *waiterHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *waiterHeap) Push(w any)         { *h = append(*h, w.(*waiter)) }

func (h *waiterHeap) Pop() any {
	last := len(*h) - 1
	w := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return w
}
