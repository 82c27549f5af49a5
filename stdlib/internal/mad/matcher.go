package mad

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/pairing"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

const (
	// A requester that has retried has shown its timeout, unless the repeat came as soon as a mirror's copy does.
	missedTries  = 4
	leastTimeout = int64(time.Second)
	copyDelay    = int64(10 * time.Millisecond)
	// ackWait is how long a whole table waits for its last ACK.
	ackWait = int64(100 * time.Millisecond)

	maxOpen     = 1 << 15
	maxSiblings = 64
	maxTxnBytes = 16 << 20
	maxBytes    = 64 << 20
	keptFrames  = 16      // of each transaction, whatever the memory
	maxRaw      = 1 << 10 // of a side's frame: a MAD under any headers fits
	maxSpare    = 1 << 16
	maxPast     = 1 << 13

	nearMissReach = 64 // open transactions that a stray response is compared with
)

var (
	tooManyOpen = fmt.Sprintf("more than %d management transactions, or %d with one TID, were open at once; the oldest were ended early", maxOpen, maxSiblings)
	tooLong     = fmt.Sprintf("a management transaction passed %d MB, or all that were open %d MB; the rest of its data and frames was not kept", maxTxnBytes>>20, maxBytes>>20)
)

// capture is what is known of the source.
type capture struct {
	// Skew is how long before its cause a message may be recorded.
	Skew int64
	// Lossless, Exact and OneWay are as the user states them.
	Lossless, Exact, OneWay bool
	// Filtered says that the source leaves messages out.
	Filtered bool
}

// matcher makes transactions of messages, in bounded memory.
type matcher struct {
	capture  capture
	feed     *event.Feed
	emitter  *emitter
	open     table.Open[key, Txn]
	unread   int // messages that may have belonged to any open transaction
	bothWays bool
	// past holds the ended transactions whose response may still come.
	past  table.Recent[key, ending]
	spare []byte // the room of an ended table, for the next
}

// ending says what a response is that comes after its transaction.
type ending uint8

const (
	mayEcho ending = iota + 1
	mayBeLate
)

func newMatcher(feed *event.Feed, source capture, emitter *emitter) *matcher {
	m := &matcher{capture: source, feed: feed, emitter: emitter, past: table.Recent[key, ending]{Size: maxPast}}
	m.open = table.Open[key, Txn]{
		Host: feed, Skew: source.Skew, Ended: m.ended, Emit: m.emit,
		Limits: table.Limits{Total: maxOpen, PerKey: maxSiblings, Note: tooManyOpen},
	}
	return m
}

// add takes the next message.
func (m *matcher) add(msg *Message) {
	var t *Txn
	now := m.feed.Now()
	switch msg.Role {
	case pairing.Request:
		t = m.forRequest(msg)
		t.ask(msg, now)
	case pairing.Response:
		t = m.forResponse(msg)
		if t != nil {
			m.lendSpare(t, msg)
			t.answer(msg, now)
		}
	case pairing.Part:
		t = m.control(msg, now)
	default:
	}
	if t != nil {
		t.join(msg)
		m.bothWays = m.bothWays || t.Request.Seen && t.Response.Seen
		m.review(t)
	}
}

// isRepeat reports whether a message is an open transaction's request again, or a response that nothing waits for.
func (m *matcher) isRepeat(msg *Message) bool {
	if msg.Role != pairing.Request && msg.Role != pairing.Response {
		return false
	}
	asks := msg.Role == pairing.Request
	e := m.open.Last(msg.key(asks))
	if e == nil {
		return !asks
	}
	return asks && msg.Segment.Type != rmppData && e.Value.Request.Seen && msg.repeats(e.Value.Request.Head)
}

func (m *matcher) lendSpare(t *Txn, msg *Message) {
	if msg.Segment.Type == rmppData && t.Response.Transfer.Data == nil {
		t.Response.ownTransfer().Data, m.spare = m.spare, nil
	}
}

// forget drops the open transactions without a word.
func (m *matcher) forget() {
	for m.open.Len() > 0 {
		m.open.Drop(m.open.Oldest())
	}
}

// Finish emits what is still open, oldest first.
func (m *matcher) Finish() { m.open.Finish() }

func (m *matcher) forRequest(msg *Message) *Txn {
	k := msg.key(true)
	for e := m.open.Last(k); e != nil; e = e.OlderSibling() {
		t := &e.Value
		if t.Request.Seen && msg.repeats(t.Request.Head) ||
			!t.Request.Seen && m.open.WithinSkew(e) && fit(&msg.Head, t.Response.Head) > 0 {
			return t
		}
	}
	m.past.Delete(k)
	return m.begin(k, msg)
}

func (m *matcher) forResponse(msg *Message) (best *Txn) {
	k, bestFit := msg.key(false), 0
	for e := m.open.Last(k); e != nil; e = e.OlderSibling() {
		t := &e.Value
		if t.Response.Seen {
			if msg.repeats(t.Response.Head) {
				return t
			}
			continue
		}
		// Traps are repressed in order. Any other requester that uses a TID again has moved on.
		if f := fit(t.Request.Head, &msg.Head); f > bestFit || f > 0 && f == bestFit && msg.Method == methodTrapRepress {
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
	t := m.begin(k, msg)
	t.Late = ended == mayBeLate
	if !t.Late {
		m.findNearMiss(t, msg)
	}
	return t
}

// findNearMiss looks for the request that a stray response was meant for: one that is alike
// in all but its TID, or in all but its route.
func (m *matcher) findNearMiss(stray *Txn, response *Message) {
	if response.Method&responseBit == 0 {
		return
	}
	for e, n := stray.Older(), 0; e != nil && n < nearMissReach; e, n = e.Older(), n+1 {
		t := &e.Value
		request := t.Request.Head
		if t.Response.Seen || request.Class != response.Class || request.Attribute != response.Attribute || request.Modifier != response.Modifier {
			continue
		}
		sameRoute := t.Key.requester == stray.Key.requester && t.Key.responder == stray.Key.responder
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
func (m *matcher) control(msg *Message, now int64) *Txn {
	toResponse, toRequest := m.open.Last(msg.key(true)), m.open.Last(msg.key(false))
	switch {
	case toResponse != nil && (toRequest == nil || msg.Method&responseBit == 0):
		t := &toResponse.Value
		t.control(msg, &t.Response, now)
		return t
	case toRequest != nil:
		t := &toRequest.Value
		t.control(msg, &t.Request, now)
		return t
	}
	return nil
}

// review ends a transaction, or sets the time at which it will.
func (m *matcher) review(t *Txn) {
	switch {
	case !t.finished():
		m.open.Wait(t.entry, m.patience(t))
	case !t.Request.Seen && m.open.WithinSkew(t.entry):
		m.open.WaitOutSkew(t.entry)
	default:
		m.open.End(t.entry)
	}
}

// patience returns how long an unfinished transaction may be silent.
func (m *matcher) patience(t *Txn) int64 {
	declared := cmp.Or(t.Request.Head, t.Response.Head).Timeout
	switch {
	case t.Response.Transfer.Complete():
		return max(ackWait, m.capture.Skew)
	case !t.Response.Seen && t.interval > copyDelay && !t.Request.isCM():
		return min(max(missedTries*t.interval, leastTimeout), declared)
	}
	return declared
}

func (m *matcher) begin(k key, msg *Message) *Txn {
	e := m.open.Begin(k, nil)
	t := &e.Value
	if t.entry == nil {
		*t = Txn{entry: e, matcher: m, Request: Side{Transfer: noTransfer}, Response: Side{Transfer: noTransfer}}
	}
	t.FirstFrame, t.Start, t.lost = msg.Frame.Number, msg.Frame.Time, m.feed.Lost()+m.unread
	return t
}

func (m *matcher) ended(e *entry) {
	t := &e.Value
	t.closed, t.Doubt = m.feed.Now(), m.doubt(t)
	if t.overspent {
		m.feed.Note(tooLong)
	}
	if !t.Response.Seen {
		t.Waited = t.closed - t.Tried
	}
	if t.Cause == table.Expired && t.Doubt == NoDoubt {
		// A Send is owed no answer: a DREQ may cross another, and a REQ may be withdrawn.
		t.GaveUp = !t.Response.Seen && !t.Request.isCM()
		t.Stalled = t.Response.Transfer.unfinished()
	}
	switch {
	case t.AbortFrame != 0, t.Response.Seen && (t.Retries > 0 || t.Response.Transfer.Begun() || t.Response.isCM()):
		m.past.Put(t.Key, mayEcho)
	case !t.Response.Seen:
		m.past.Put(t.Key, mayBeLate)
	}
}

// doubt says why the capture may lack a frame of the transaction. The source's own word that it
// left frames out outweighs a statement that it is lossless, but not that it is exact.
func (m *matcher) doubt(t *Txn) Doubt {
	c := &m.capture
	switch {
	case t.overspent, t.Cause == table.Evicted:
		return Evicted
	case c.Filtered && !c.Exact:
		return Filtered
	case t.lost != m.feed.Lost()+m.unread && !c.Exact, m.feed.SkippedIllegible():
		return Dropped
	case c.OneWay, !m.bothWays && !c.Lossless:
		return OneWay
	}
	return NoDoubt
}

// emit also keeps the transaction's memory for a later one.
func (m *matcher) emit(e *entry) {
	t := &e.Value
	// A REJ may refuse a REP, so by itself it tells of no request.
	if t.Request.Seen || !t.Response.isCM() || t.Response.Attribute != cmREJ {
		m.emitter.emit(t)
	}
	if data := t.Response.Transfer.Data; cap(data) > cap(m.spare) && cap(data) <= maxSpare {
		m.spare = data[:0]
	}
	frames := t.Frames
	*t = Txn{entry: e, matcher: m, Request: t.Request.emptied(), Response: t.Response.emptied()}
	if cap(frames) <= keptFrames {
		t.Frames = frames[:0]
	}
	m.open.Recycle(e)
}
