package event

import (
	"container/heap"
	"math"
)

const never = math.MaxInt64

// Alarm calls Ring once, at a time of the trace.
type Alarm struct {
	Ring func()

	at    int64
	order int
	slot  int // one more than its place in the queue, or 0 when it is not set
}

// Clock is the greatest timestamp seen, in nanoseconds since the first frame, and the alarms set on it.
type Clock struct {
	now, next int64
	alarms    alarmQueue
	set       int
	profile   *Profiler // usually nil
}

// Now returns the time. While an alarm rings, that is the time it was set for.
func (c *Clock) Now() int64 { return c.now }

// After returns the time a delay from now, without overflow.
func (c *Clock) After(delay int64) int64 { return c.now + min(delay, never-2-c.now) }

// Set makes an alarm ring before the first frame at or after a time. Those of one time ring in the order of setting.
func (c *Clock) Set(a *Alarm, at int64) {
	c.Cancel(a)
	c.set++
	a.at, a.order = at, c.set
	heap.Push(&c.alarms, a)
	c.next = min(c.next, at)
	if c.profile != nil {
		c.profile.alarms[a] = c.profile.open
	}
}

// Cancel unsets an alarm, and reports whether it was set.
func (c *Clock) Cancel(a *Alarm) bool {
	if a.slot == 0 {
		return false
	}
	heap.Remove(&c.alarms, a.slot-1)
	if c.profile != nil {
		delete(c.profile.alarms, a)
	}
	return true
}

// advance moves the clock forwards, never back, and rings what falls due on the way.
func (b *Bus) advance(to int64) {
	to = max(to, b.now)
	if to >= b.next {
		b.ringUntil(to)
	}
	b.now = to
}

func (b *Bus) ringUntil(to int64) {
	for len(b.alarms) > 0 && b.alarms[0].at <= to && !b.halted {
		a := b.alarms[0]
		ring := a.Ring
		if b.profile != nil {
			ring = b.profile.charged(b.profile.alarms[a], ring)
		}
		b.Cancel(a)
		b.now = max(b.now, a.at)
		ring()
	}
	b.next = never
	if len(b.alarms) > 0 {
		b.next = b.alarms[0].at
	}
}

type alarmQueue []*Alarm

func (q alarmQueue) Len() int { return len(q) }

func (q alarmQueue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].order < q[j].order
}

func (q alarmQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].slot, q[j].slot = i+1, j+1
}

func (q *alarmQueue) Push(x any) {
	a := x.(*Alarm)
	*q = append(*q, a)
	a.slot = len(*q)
}

func (q *alarmQueue) Pop() any {
	last := len(*q) - 1
	a := (*q)[last]
	(*q)[last], a.slot = nil, 0
	*q = (*q)[:last]
	return a
}
