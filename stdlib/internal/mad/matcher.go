package mad

import (
	"fmt"
	"time"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

const (
	// responseTimeout is the silence after which a requester has given up. OpenSM retries after 200 ms, the tools after 1 s.
	responseTimeout = int64(10 * time.Second)
	// A requester that has retried has shown its timeout, unless the repeat came as soon as a mirror's copy does.
	missedTries  = 4
	leastTimeout = int64(time.Second)
	copyDelay    = int64(10 * time.Millisecond)
	// cmTimeout allows for an MRA, which prolongs the wait.
	cmTimeout = int64(2 * time.Minute)
	// ackWait is how long a whole table waits for its last ACK.
	ackWait = int64(100 * time.Millisecond)

	maxOpen     = 1 << 15
	maxSiblings = 64
	maxTxnBytes = 16 << 20
	maxBytes    = 64 << 20
	keptFrames  = 16      // of each transaction, whatever the memory
	maxRaw      = 1 << 10 // of a side's frame: a MAD under any headers fits
	maxSpare    = 1 << 16
	maxPast     = 1 << 12

	nearMissReach = 64 // open transactions that a stray response is compared with
)

// Host is what a matcher needs of its run. A [event.Feed] is one.
type Host interface {
	Now() int64
	After(delay int64) int64
	Set(*event.Alarm, int64)
	Cancel(*event.Alarm) bool
	Later(func())
	Note(string)
	Lost() int
}

// Capture is what is known of the source.
type Capture struct {
	// Skew is how long before its cause a message may be recorded.
	Skew int64
	// Lossless, Exact and OneWay are as the user states them.
	Lossless, Exact, OneWay bool
	// Filtered says that the source leaves messages out.
	Filtered bool
}

// Matcher makes transactions of messages, in bounded memory.
type Matcher struct {
	capture        Capture
	host           Host
	emit           func(*Txn)
	flush          func()
	open           table.Map[key, *Txn] // the newest of each key
	oldest, newest *Txn
	count, bytes   int
	unread         int
	bothWays       bool
	// past holds the ended transactions whose response may still come.
	past        table.Recent[key, ending]
	ended, free []*Txn
	spare       []byte // the room of an ended table, for the next
}

// ending says what a response is that comes after its transaction.
type ending uint8

const (
	mayEcho ending = iota + 1
	mayBeLate
)

// NewMatcher returns a matcher that lends each transaction to emit when it ends.
func NewMatcher(host Host, capture Capture, emit func(*Txn)) *Matcher {
	m := &Matcher{capture: capture, host: host, emit: emit, past: table.Recent[key, ending]{Size: maxPast}}
	m.flush = m.emitEnded
	return m
}

// Add takes the next message.
func (m *Matcher) Add(msg *Message) {
	var t *Txn
	now := m.host.Now()
	switch msg.role() {
	case asks:
		t = m.forRequest(msg, now)
		t.ask(msg, now)
	case answers:
		t = m.forResponse(msg)
		if t != nil {
			m.lendSpare(t, msg)
			t.answer(msg, now)
		}
	case controls:
		t = m.control(msg, now)
	case unrelated:
	}
	if t != nil {
		t.join(msg)
		m.bothWays = m.bothWays || t.Request.Seen && t.Response.Seen
		m.review(t, now)
	}
	if len(m.ended) > 0 {
		m.host.Later(m.flush)
	}
}

func (m *Matcher) lendSpare(t *Txn, msg *Message) {
	if msg.Segment.Type == rmppData && t.Response.Transfer.Data == nil {
		t.Response.ownTransfer().Data, m.spare = m.spare, nil
	}
}

// Unreadable tells of a message that may have belonged to any open transaction.
func (m *Matcher) Unreadable() { m.unread++ }

// Forget drops the open transactions without a word.
func (m *Matcher) Forget() {
	for m.oldest != nil {
		m.unlink(m.oldest)
	}
}

// Finish emits what is still open, oldest first.
func (m *Matcher) Finish() {
	for m.oldest != nil {
		m.end(m.oldest)
		m.emitEnded()
	}
}

func (m *Matcher) forRequest(msg *Message, now int64) *Txn {
	k := msg.key(true)
	newest := m.open.Get(k)
	for t := newest; t != nil; t = t.sibling {
		if t.Request.Seen && msg.repeats(t.Request.Message) ||
			!t.Request.Seen && now-t.opened <= m.capture.Skew && fit(msg, t.Response.Message) > 0 {
			return t
		}
	}
	m.past.Delete(k)
	return m.begin(k, newest, msg)
}

func (m *Matcher) forResponse(msg *Message) (best *Txn) {
	k, bestFit := msg.key(false), 0
	newest := m.open.Get(k)
	for t := newest; t != nil; t = t.sibling {
		if t.Response.Seen {
			if msg.repeats(t.Response.Message) {
				return t
			}
			continue
		}
		// Traps are repressed in order. Any other requester that uses a TID again has moved on.
		if f := fit(t.Request.Message, msg); f > bestFit || f > 0 && f == bestFit && msg.Method == methodTrapRepress {
			best, bestFit = t, f
		}
	}
	if best != nil {
		return best
	}
	ended := m.past.Get(k)
	if ended == mayEcho {
		return nil
	}
	t := m.begin(k, newest, msg)
	t.Late = ended == mayBeLate
	if !t.Late {
		m.findNearMiss(t, msg)
	}
	return t
}

// findNearMiss looks for the request that a stray response was meant for: one that is alike
// in all but its TID, or in all but its route.
func (m *Matcher) findNearMiss(stray *Txn, response *Message) {
	if response.Method&responseBit == 0 {
		return
	}
	for t, n := stray.older, 0; t != nil && n < nearMissReach; t, n = t.older, n+1 {
		request := t.Request.Message
		if t.Response.Seen || request.Class != response.Class || request.Attribute != response.Attribute || request.Modifier != response.Modifier {
			continue
		}
		sameRoute := t.key.requester == stray.key.requester && t.key.responder == stray.key.responder
		if response.Class == classDirected {
			sameRoute = response.Path.Known && request.Route == response.Route
		}
		if sameRoute || request.TID == response.TID {
			stray.NearFrame, stray.NearTID = t.Request.FirstFrame, request.TID
			m.bothWays = m.bothWays || sameRoute
			return
		}
	}
}

// control goes by the addresses, since stacks differ in the response bit of an ACK.
func (m *Matcher) control(msg *Message, now int64) *Txn {
	toResponse, toRequest := m.open.Get(msg.key(true)), m.open.Get(msg.key(false))
	if toResponse != nil && (toRequest == nil || msg.Method&responseBit == 0) {
		toResponse.control(msg, &toResponse.Response, now)
		return toResponse
	}
	if toRequest != nil {
		toRequest.control(msg, &toRequest.Request, now)
	}
	return toRequest
}

// review ends a transaction, or sets the time at which it will.
func (m *Matcher) review(t *Txn, now int64) {
	wait := responseTimeout
	switch {
	case t.finished() && (t.Request.Seen || now-t.opened > m.capture.Skew):
		m.end(t)
		return
	case t.finished():
		wait = t.opened - now + m.capture.Skew + 1
	case t.Response.Transfer.Complete():
		wait = max(ackWait, m.capture.Skew)
	case t.Request.isCM():
		wait = cmTimeout
	case !t.Response.Seen && t.interval > copyDelay:
		wait = min(max(missedTries*t.interval, leastTimeout), responseTimeout)
	}
	m.host.Set(&t.alarm, m.host.After(wait))
}

func (m *Matcher) expire(t *Txn) {
	m.end(t)
	// A Send is owed no answer: a DREQ may cross another, and a REQ may be withdrawn.
	t.GaveUp = !t.Response.Seen && t.Doubt == NoDoubt && !t.Request.isCM()
	t.Stalled = t.Response.Transfer.unfinished() && t.Doubt == NoDoubt
	m.emitEnded()
}

// begin opens a transaction. Newest is the open one with its key, if any.
func (m *Matcher) begin(k key, newest *Txn, msg *Message) *Txn {
	m.makeRoom(newest)
	var t *Txn
	if n := len(m.free) - 1; n >= 0 {
		t, m.free = m.free[n], m.free[:n]
	} else {
		t = &Txn{Request: Side{Transfer: noTransfer}, Response: Side{Transfer: noTransfer}}
		t.alarm.Ring = func() { m.expire(t) }
	}
	t.key, t.FirstFrame, t.Start = k, msg.Frame.Number, msg.Frame.Time
	t.opened, t.lost, t.budget.total = m.host.Now(), m.host.Lost()+m.unread, &m.bytes
	t.tried, t.capture = t.opened, &m.capture
	t.sibling = m.open.Put(k, t)
	t.older, m.newest = m.newest, t
	if t.older != nil {
		t.older.newer = t
	} else {
		m.oldest = t
	}
	m.count++
	return t
}

var (
	tooManyOpen = fmt.Sprintf("more than %d management transactions, or %d with one TID, were open at once; the oldest were ended early", maxOpen, maxSiblings)
	tooLong     = fmt.Sprintf("a management transaction passed %d MB, or all that were open %d MB; the rest of its data and frames was not kept", maxTxnBytes>>20, maxBytes>>20)
)

func (m *Matcher) makeRoom(newest *Txn) {
	var victim *Txn
	if m.count >= maxOpen {
		victim = m.oldest
	}
	for t, n := newest, 1; t != nil; t, n = t.sibling, n+1 {
		if n == maxSiblings {
			victim = t
		}
	}
	if victim != nil {
		m.host.Note(tooManyOpen)
		m.end(victim)
		victim.Doubt = Evicted
	}
}

func (m *Matcher) unlink(t *Txn) {
	m.host.Cancel(&t.alarm)
	m.count--
	m.bytes -= t.budget.spent
	switch newer := m.open.Get(t.key); {
	case newer != t:
		for newer.sibling != t {
			newer = newer.sibling
		}
		newer.sibling = t.sibling
	case t.sibling != nil:
		m.open.Put(t.key, t.sibling)
	default:
		m.open.Delete(t.key)
	}
	if t.older != nil {
		t.older.newer = t.newer
	} else {
		m.oldest = t.newer
	}
	if t.newer != nil {
		t.newer.older = t.older
	} else {
		m.newest = t.older
	}
}

func (m *Matcher) end(t *Txn) {
	m.unlink(t)
	t.closed, t.Doubt = m.host.Now(), m.doubt(t)
	if t.budget.refused {
		m.host.Note(tooLong)
	}
	if !t.Response.Seen {
		t.Waited = t.closed - t.tried
	}
	switch {
	case t.AbortFrame != 0, t.Response.Seen && (t.Retries > 0 || t.Response.Transfer.Begun() || t.Response.isCM()):
		m.past.Put(t.key, mayEcho)
	case !t.Response.Seen:
		m.past.Put(t.key, mayBeLate)
	}
	m.ended = append(m.ended, t)
}

// doubt says why the capture may lack a frame of the transaction. The source's own word that it
// left frames out outweighs a statement that it is lossless, but not that it is exact.
func (m *Matcher) doubt(t *Txn) Doubt {
	c := &m.capture
	switch {
	case t.budget.refused:
		return Evicted
	case c.Filtered && !c.Exact:
		return Filtered
	case t.lost != m.host.Lost()+m.unread && !c.Exact:
		return Dropped
	case c.OneWay, !m.bothWays && !c.Lossless:
		return OneWay
	}
	return NoDoubt
}

func (m *Matcher) emitEnded() {
	for _, t := range m.ended {
		// A REJ may refuse a REP, so by itself it tells of no request.
		if t.Request.Seen || !t.Response.isCM() || t.Response.Attribute != cmREJ {
			m.emit(t)
		}
		if data := t.Response.Transfer.Data; cap(data) > cap(m.spare) && cap(data) <= maxSpare {
			m.spare = data[:0]
		}
		frames := t.Frames
		*t = Txn{Request: t.Request.emptied(), Response: t.Response.emptied(), alarm: event.Alarm{Ring: t.alarm.Ring}}
		if cap(frames) <= keptFrames {
			t.Frames = frames[:0]
		}
		m.free = append(m.free, t)
	}
	m.ended = m.ended[:0]
}
