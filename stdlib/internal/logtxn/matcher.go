package logtxn

import (
	"fmt"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
	"github.com/ibscript/ibscript/stdlib/internal/pairing"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

const (
	// linger is how long a Receive waits for its status, and a timeout for another try.
	linger = int64(time.Second)

	maxOpen     = 1 << 15
	maxSiblings = 64
)

var tooManyOpen = fmt.Sprintf("more than %d MADs of the log, or %d with one TID, were open at once; the oldest were ended early", maxOpen, maxSiblings)

// entry is one of the log. A part is the status of what its process received last.
type entry struct {
	role             pairing.Role
	pid, key, status uint64
	timeout          int64
	packet           *dec.Packet
}

// process is a writer of the log that has something open. Its MADs wait by its own clock,
// so that a run which was killed is not blamed for the time until the next run.
type process struct {
	pid      uint64
	now      int64 // of its latest entry
	open     table.Group[uint64, txn]
	received *txn // waits for its status
}

func (p *process) idle() bool { return p.open.Len() == 0 && p.received == nil }

// matcher makes transactions of entries, in bounded memory.
type matcher struct {
	feed      *event.Feed
	processes map[uint64]*process
	open      table.Open[uint64, txn]
}

func newMatcher(feed *event.Feed, emit func(*txn)) *matcher {
	m := &matcher{feed: feed, processes: map[uint64]*process{}}
	m.open = table.Open[uint64, txn]{
		Host: feed, Ended: m.ended, Emit: func(s *slot) { emit(&s.Value) },
		Limits: table.Limits{Total: maxOpen, PerKey: maxSiblings, Note: tooManyOpen},
	}
	return m
}

func (m *matcher) add(e entry) {
	opens := e.role == pairing.Request || e.role == pairing.Response
	p := m.processes[e.pid]
	if p == nil {
		if !opens {
			return
		}
		p = &process{pid: e.pid}
	}
	p.now = e.packet.Frame.Time
	if opens && p.received != nil {
		m.open.End(p.received.slot)
	}
	switch {
	case e.role == pairing.Part && p.received != nil:
		m.settle(p.received, e)
	case e.role == pairing.Request:
		m.send(p, e)
	case e.role == pairing.Response:
		m.receive(p, e)
	}
	m.abandonOverdue(p)
	m.processes[e.pid] = p
	if p.idle() {
		delete(m.processes, e.pid)
	}
}

// abandonOverdue ends the requests whose process has gone on logging for longer than they may wait.
func (m *matcher) abandonOverdue(p *process) {
	for p.open.Len() > 0 {
		x := &p.open.First().Value
		if p.now-x.tried <= x.timeout || x.response.seen() {
			return
		}
		x.abandoned = true
		m.open.End(x.slot)
	}
}

func (m *matcher) send(p *process, e entry) {
	x := m.retriedBy(p, e)
	if x != nil {
		m.open.StopWait(x.slot)
		m.open.Retry(x.slot)
		x.response.frame, x.hasStatus = dec.Frame{}, false
	} else {
		x = m.begin(p, e)
		x.request.take(e.packet)
	}
	x.tried = p.now
	x.join(e.packet)
}

// retriedBy returns the transaction whose request a process sends again, or nil.
func (m *matcher) retriedBy(p *process, e entry) *txn {
	for s := m.open.First(e.key); s != nil; s = s.NewerSibling() {
		if x := &s.Value; x.owner == p && x.request.seen() && x.receiver == nil {
			return x
		}
	}
	return nil
}

func (m *matcher) receive(p *process, e entry) {
	// The process's own request is best. Another's will do, since the number may be a thread's.
	var x *txn
	for s := m.open.First(e.key); s != nil; s = s.NewerSibling() {
		if !s.Value.response.seen() && (x == nil || x.owner != p) {
			x = &s.Value
		}
	}
	if x == nil {
		x = m.begin(p, e)
	}
	x.response.take(e.packet)
	x.waited, x.receiver, p.received = max(0, p.now-x.tried), p, x
	x.join(e.packet)
	m.open.Wait(x.slot, linger)
}

// settle gives a received MAD its status.
func (m *matcher) settle(x *txn, e entry) {
	x.status, x.hasStatus = e.status, true
	x.receiver.received, x.receiver = nil, nil
	x.join(e.packet)
	if !x.timedOut() {
		m.open.End(x.slot)
	}
}

func (m *matcher) begin(p *process, e entry) *txn {
	s := m.open.Begin(e.key, &p.open)
	s.Value = txn{slot: s, owner: p, start: p.now, tried: p.now, timeout: e.timeout}
	return &s.Value
}

func (m *matcher) ended(s *slot) {
	x := &s.Value
	if x.receiver != nil {
		x.receiver.received = nil
	}
	for _, p := range [...]*process{x.owner, x.receiver} {
		if p != nil && p.idle() {
			delete(m.processes, p.pid)
		}
	}
	if !x.response.seen() {
		x.waited = max(0, x.owner.now-x.tried)
	}
	switch {
	case s.Cause == table.Evicted:
		x.doubt = mad.Evicted
	case m.feed.Provenance.Filtered:
		x.doubt = mad.Filtered
	}
}

// Finish emits what is still open, oldest first.
func (m *matcher) Finish() { m.open.Finish() }
