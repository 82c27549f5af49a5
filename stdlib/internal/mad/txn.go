package mad

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// Doubt says why a frame that a transaction lacks may still have been on the wire.
type Doubt uint8

// These are the values of the enum txn_doubt.
const (
	NoDoubt Doubt = iota
	OneWay
	Filtered
	Dropped
	Evicted
)

// Side is the request or the response of a transaction.
type Side struct {
	// Head is that of its first MAD, or of the first segment if that came later. It is nil until the side is Seen.
	*Head
	// Transfer is only for reading; see ownTransfer.
	Transfer *Transfer
	Seen     bool
	// FirstFrame and Time tell when it began.
	FirstFrame int
	Time       int64

	window window
	kept   *keptMAD // outlives the transaction, to serve a later one
}

// keptMAD is a copy of the MAD that stands for a side.
type keptMAD struct {
	head      Head
	raw       []byte
	length    int
	channel   int
	linkType  uint32
	segmented bool
}

// noTransfer is that of every side without RMPP. It never changes.
var noTransfer = new(Transfer)

// ownTransfer returns a transfer that may be changed.
func (s *Side) ownTransfer() *Transfer {
	if s.Transfer == noTransfer {
		s.Transfer = new(Transfer)
	}
	return s.Transfer
}

// emptied returns a side that has nothing but this one's memory.
func (s *Side) emptied() Side {
	if s.Transfer != noTransfer {
		*s.Transfer = Transfer{}
	}
	return Side{Transfer: s.Transfer, kept: s.kept}
}

func (s *Side) take(m *Message) {
	if s.Seen && m.Segment.Number != 1 {
		return
	}
	if s.kept == nil {
		s.kept = new(keptMAD)
	}
	k := s.kept
	if !s.Seen {
		s.Head, s.Seen, s.FirstFrame, s.Time = &k.head, true, m.Frame.Number, m.Frame.Time
	}
	ports := append(k.head.Path.Ports[:0], m.Path.Ports...)
	k.head = m.Head
	k.head.Path.Ports = ports
	k.raw = append(k.raw[:0], m.Raw[:min(len(m.Raw), maxRaw)]...)
	k.length, k.channel, k.linkType, k.segmented = m.Frame.Length, m.Frame.Channel, m.Frame.LinkType, m.Segment.Type == rmppData
}

// entry is a transaction in the table of those that are open.
type entry = table.Request[key, Txn]

// Txn is a request with its retries and its response. Either may be missing.
type Txn struct {
	*entry // that holds it

	Request, Response Side
	// Frames numbers the members, as far as memory allows.
	Frames     []int
	FirstFrame int
	Start      int64
	Last       dec.Frame
	// Waited runs from the last try to the response, or to the end of the transaction.
	Waited int64
	// GaveUp is set if the requester has fallen silent without an answer, and the capture would have shown one.
	GaveUp bool
	// Stalled is the same for a response that has begun, and lacks its end.
	Stalled bool
	// Late is set if the response came after the wait for it had ended.
	Late bool
	// NearFrame and NearTID are those of the open request that a response without one most resembles.
	NearFrame int
	NearTID   uint64

	Doubt       Doubt
	AbortFrame  int
	AbortStatus uint8

	matcher    *matcher
	closed     int64
	interval   int64 // the longest between two tries
	lost       int   // the count of dropped frames when it opened
	askedAgain bool  // since the response began
	overspent  bool
}

// Overrun returns the first data segment that lay beyond its window, preferring one that is certain.
func (t *Txn) Overrun() Overrun {
	o := t.Request.window.overrun
	if other := t.Response.window.overrun; !o.Certain && other.Frame != 0 {
		o = other
	}
	noACKHidden := t.matcher.capture.Lossless && t.Request.Seen && t.closed-o.time >= t.matcher.capture.Skew
	o.Certain = (o.Certain || noACKHidden && o.Frame != 0) && t.Doubt == NoDoubt
	return o
}

// Overack returns an ACK for a segment that cannot have been sent. Its Frame is 0 if there is none.
func (t *Txn) Overack() Overack {
	everySegmentSeen := t.matcher.capture.Lossless && t.Request.Seen && t.Doubt == NoDoubt
	// A retry may draw a longer table, whose first segment the capture missed.
	if t.Retries > 0 && !everySegmentSeen {
		return Overack{}
	}
	for _, x := range [...]*Transfer{t.Request.Transfer, t.Response.Transfer} {
		end := x.end()
		if end > 0 && x.acked > end {
			return Overack{Frame: x.ackFrame, Segment: x.acked, Limit: end}
		}
		if everySegmentSeen && x.early.Frame != 0 && t.closed-x.early.time >= t.matcher.capture.Skew {
			return x.early
		}
	}
	return Overack{}
}

// Records counts the records of an SA response.
func (t *Txn) Records() (count int, known bool) {
	r := &t.Response
	table := r.Method == methodGetTableResp || r.Method == methodGetMultiResp
	length, known := r.Transfer.Length()
	switch {
	case r.Status != 0 || table && r.RecordSize == 0:
		return 0, true
	case !table:
		return 1, true
	}
	return length / r.RecordSize, known && r.RecordSize > 0
}

// finished reports whether nothing more is to come.
func (t *Txn) finished() bool {
	r := &t.Response
	return t.AbortFrame != 0 || r.Seen && (!r.kept.segmented || r.Transfer.acknowledged())
}

func (t *Txn) join(m *Message) {
	const frameCost = 8
	t.Last = *m.Frame
	if len(t.Frames) < keptFrames || t.spend(frameCost) {
		t.Frames = append(t.Frames, m.Frame.Number)
	}
}

func (t *Txn) ask(m *Message, now int64) {
	segment := m.Segment.Type == rmppData
	again := t.Request.Seen && (!segment || m.Segment.Number == 1 && t.Request.Transfer.acknowledged())
	if again {
		t.interval = max(t.interval, now-t.Tried)
		t.matcher.open.Retry(t.entry)
		t.askedAgain = t.Response.Seen
	} else if segment {
		if m.Segment.Number == 1 {
			t.Request.window.open()
		}
		t.send(m, &t.Request, now)
	}
	t.Request.take(m)
	if !t.Response.Seen {
		t.Tried = now
		t.Response.window.open()
	}
	t.Response.window.received(m, now, &t.matcher.capture)
}

func (t *Txn) answer(m *Message, now int64) {
	if !t.Response.Seen {
		t.Waited = now - t.Tried
	}
	t.Response.take(m)
	if m.Segment.Type != rmppData {
		return
	}
	x := t.Response.ownTransfer()
	if m.Segment.Number == 1 && x.inOrder > 0 && (t.askedAgain || m.Segment.Length != x.Declared) {
		// The answer to a retry is a new table, which may differ.
		*x = Transfer{Resent: x.Resent + x.Segments}
		t.Response.window, t.askedAgain = window{}, false
	}
	t.send(m, &t.Response, now)
}

// send takes a data segment.
func (t *Txn) send(m *Message, s *Side, now int64) {
	x := s.ownTransfer()
	if m.Segment.Number >= x.early.Segment && now-x.early.time <= t.matcher.capture.Skew {
		x.early = Overack{}
	}
	s.window.sent(m, now)
	x.add(m, t)
}

// control takes an ACK, a STOP or an ABORT from the receiver of a transfer. An ABORT may also be its sender's.
func (t *Txn) control(m *Message, s *Side, now int64) {
	s.window.received(m, now, &t.matcher.capture)
	switch {
	case m.Segment.Type == rmppAck:
		s.ownTransfer().acknowledge(m, now)
	case m.Segment.Type > rmppAck && t.AbortFrame == 0:
		t.AbortFrame, t.AbortStatus = m.Frame.Number, m.Segment.Status
	}
}

// spend reports whether there is memory for more segments or frame numbers.
func (t *Txn) spend(bytes int) bool {
	open := &t.matcher.open
	if t.Cost()+bytes > maxTxnBytes || open.Held()+bytes > maxBytes {
		t.overspent = true
		return false
	}
	open.Charge(t.entry, bytes)
	return true
}
