package event

import "math"

const never = math.MaxInt64

// Alarm calls Ring once, at a time of the trace.
type Alarm struct {
	Ring func()

	slot int // one more than its place in the queue, or 0 when it is not set
}

// Clock is the greatest timestamp seen, in nanoseconds since the first frame, and the alarms set on it.
type Clock struct {
	// Untimed says that the trace has no times. The clock then only orders the frames, and nothing that a script waits for falls due.
	Untimed bool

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
	c.alarms.push(queued{at, c.set, a})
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
	c.alarms.remove(a.slot - 1)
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
		a, at := b.alarms[0].alarm, b.alarms[0].at
		ring := a.Ring
		if b.profile != nil {
			ring = b.profile.charged(b.profile.alarms[a], ring)
		}
		b.Cancel(a)
		b.now = max(b.now, at)
		ring()
	}
	b.next = never
	if len(b.alarms) > 0 {
		b.next = b.alarms[0].at
	}
}

// alarmQueue is a heap. It holds the times itself and is shallow, since the alarms of a large one are rarely in the cache.
type alarmQueue []queued

const heapFanOut = 8

type queued struct {
	at    int64
	order int
	alarm *Alarm
}

func (e *queued) before(other *queued) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

func (q *alarmQueue) push(e queued) {
	*q = append(*q, e)
	q.settle(len(*q)-1, e)
}

func (q *alarmQueue) remove(i int) {
	n := len(*q) - 1
	last := (*q)[n]
	(*q)[i].alarm.slot = 0
	(*q)[n] = queued{}
	*q = (*q)[:n]
	if i < n {
		q.settle(i, last)
	}
}

// settle moves a vacant place up or down until an entry belongs in it.
func (q alarmQueue) settle(i int, e queued) {
	for i > 0 && e.before(&q[(i-1)/heapFanOut]) {
		parent := (i - 1) / heapFanOut
		q.put(i, q[parent])
		i = parent
	}
	for first := heapFanOut*i + 1; first < len(q); first = heapFanOut*i + 1 {
		least := first
		for child := first + 1; child < min(first+heapFanOut, len(q)); child++ {
			if q[child].before(&q[least]) {
				least = child
			}
		}
		if e.before(&q[least]) {
			break
		}
		q.put(i, q[least])
		i = least
	}
	q.put(i, e)
}

func (q alarmQueue) put(i int, e queued) {
	q[i] = e
	e.alarm.slot = i + 1
}
