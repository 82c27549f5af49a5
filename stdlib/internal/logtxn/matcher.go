package logtxn

import (
	"container/list"
	"fmt"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
)

const (
	// responseTimeout is how long a process may go on logging before a MAD counts as given up.
	responseTimeout = int64(10 * time.Second)
	// linger is how long a Receive waits for its status, and a timeout for another try.
	linger = int64(time.Second)

	maxOpen     = 1 << 15
	maxSiblings = 64
)

var tooManyOpen = fmt.Sprintf("more than %d MADs of the log, or %d with one TID, were open at once; the oldest were ended early", maxOpen, maxSiblings)

// The values of the enum log_kind.
const (
	kindOther = iota
	kindSend
	kindReceive
	kindStatus
)

type entry struct {
	kind, pid, tid, status uint64
	packet                 *dec.Packet
}

// process is a writer of the log that has something open. Its MADs wait by its own clock,
// so that a run which was killed is not blamed for the time until the next run.
type process struct {
	pid      uint64
	now      int64     // of its latest entry
	open     list.List // of *txn, by their last try
	received *txn      // waits for its status
}

// matcher makes transactions of entries, in bounded memory.
type matcher struct {
	feed      *event.Feed
	emit      func(*txn)
	flush     func()
	processes map[uint64]*process
	byTID     map[uint64][]*txn
	all       list.List // of *txn, the oldest first
	ended     []*txn
}

func newMatcher(feed *event.Feed, emit func(*txn)) *matcher {
	m := &matcher{feed: feed, emit: emit, processes: map[uint64]*process{}, byTID: map[uint64][]*txn{}}
	m.flush = m.emitEnded
	return m
}

func (m *matcher) add(e entry) {
	p := m.processes[e.pid]
	if p == nil {
		if e.kind != kindSend && e.kind != kindReceive {
			return
		}
		p = &process{pid: e.pid}
	}
	p.now = e.packet.Frame.Time
	switch {
	case e.kind == kindStatus && p.received != nil:
		m.settle(p.received, e)
	case e.kind == kindSend:
		m.send(p, e)
	case e.kind == kindReceive:
		m.receive(p, e)
	}
	for p.open.Len() > 0 && p.now-oldest(&p.open).tried > responseTimeout && !oldest(&p.open).response.seen() {
		x := oldest(&p.open)
		x.abandoned = true
		m.end(x)
	}
	m.processes[e.pid] = p
	if p.idle() {
		delete(m.processes, e.pid)
	}
	if len(m.ended) > 0 {
		m.feed.Later(m.flush)
	}
}

func oldest(l *list.List) *txn { return l.Front().Value.(*txn) }

func (p *process) idle() bool { return p.open.Len() == 0 && p.received == nil }

func (m *matcher) send(p *process, e entry) {
	if p.received != nil {
		m.end(p.received)
	}
	var x *txn
	if i := slices.IndexFunc(m.byTID[e.tid], func(x *txn) bool {
		return x.owner == p && x.request.seen() && x.receiver == nil
	}); i >= 0 {
		x = m.byTID[e.tid][i]
		m.feed.Cancel(&x.alarm)
		p.open.MoveToBack(x.inOwner)
		x.retries, x.response.frame, x.hasStatus = x.retries+1, dec.Frame{}, false
	} else {
		x = m.begin(p, e)
		x.request.take(e.packet)
	}
	x.tried = p.now
	x.join(e.packet)
}

func (m *matcher) receive(p *process, e entry) {
	if p.received != nil {
		m.end(p.received)
	}
	// The process's own request is best. Another's will do, since the number may be a thread's.
	var x *txn
	for _, open := range m.byTID[e.tid] {
		if !open.response.seen() && (x == nil || x.owner != p) {
			x = open
		}
	}
	if x == nil {
		x = m.begin(p, e)
	}
	x.response.take(e.packet)
	x.waited, x.receiver, p.received = max(0, p.now-x.tried), p, x
	x.join(e.packet)
	m.feed.Set(&x.alarm, m.feed.After(linger))
}

// settle gives a received MAD its status.
func (m *matcher) settle(x *txn, e entry) {
	x.status, x.hasStatus = e.status, true
	x.receiver.received, x.receiver = nil, nil
	x.join(e.packet)
	if !x.timedOut() {
		m.end(x)
	}
}

func (m *matcher) begin(p *process, e entry) *txn {
	if siblings := m.byTID[e.tid]; len(siblings) >= maxSiblings {
		m.evict(siblings[0])
	} else if m.all.Len() >= maxOpen {
		m.evict(oldest(&m.all))
	}
	x := &txn{tid: e.tid, owner: p, start: p.now, tried: p.now}
	x.inAll, x.inOwner = m.all.PushBack(x), p.open.PushBack(x)
	x.alarm.Ring = func() {
		m.end(x)
		m.emitEnded()
	}
	m.byTID[e.tid] = append(m.byTID[e.tid], x)
	return x
}

func (m *matcher) evict(x *txn) {
	m.feed.Note(tooManyOpen)
	m.end(x)
	x.doubt = mad.Evicted
}

func (m *matcher) end(x *txn) {
	m.feed.Cancel(&x.alarm)
	m.all.Remove(x.inAll)
	x.owner.open.Remove(x.inOwner)
	m.byTID[x.tid] = slices.DeleteFunc(m.byTID[x.tid], func(y *txn) bool { return y == x })
	if len(m.byTID[x.tid]) == 0 {
		delete(m.byTID, x.tid)
	}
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
	if m.feed.Provenance.Filtered {
		x.doubt = mad.Filtered
	}
	m.ended = append(m.ended, x)
}

func (m *matcher) emitEnded() {
	for _, x := range m.ended {
		m.emit(x)
	}
	m.ended = m.ended[:0]
}

// Finish emits what is still open, oldest first.
func (m *matcher) Finish() {
	for m.all.Len() > 0 {
		m.end(oldest(&m.all))
		m.emitEnded()
	}
}
