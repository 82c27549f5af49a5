// Package nccl joins NCCL's grants to the writes that fill them. The connection tracker shows it the packets.
//
// A receiver grants each transfer with a write that holds its buffers. The grants that go to one queue pair make a
// channel. The sender fills them in order, on that queue pair's peer or on others, and ends its part on each with an immediate.
//
// A write finds its transfer by its key and address. An immediate need not have either, and a sprayed one may come before its
// data. So each flow keeps marks in the order of its PSNs, and reads them as they are acknowledged: an immediate
// ends the part that the mark before it began.
package nccl

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// Headers are those that the tracker supplies.
var Headers = []string{"nccl_transfer", "nccl_channel"}

// GrantHeader is what it reads.
const GrantHeader = "nccl_cts"

// Limits.
const (
	// maxOpen is the grants of one channel: NCCL's ring has 256 slots.
	maxOpen    = 256
	maxAllOpen = 1 << 16
	// maxPerKey is how many of the latest open grants with one key a write is compared with.
	maxPerKey = 4096
	maxMarks  = 128 // of one flow
	// overtaking is how many later transfers may end before one begins, on other queue pairs.
	overtaking = 8
)

// Tracker is the state of one run.
type Tracker struct {
	feed  *event.Feed
	byKey map[region][]*transfer // oldest first
	open  int
	output
}

// region is the memory of a path's source that one key opens.
type region struct {
	route.Path
	key uint32
}

// Start returns nil if nothing listens.
func Start(feed *event.Feed, finder *fields.Finder) *Tracker {
	if !slices.ContainsFunc(Headers, func(name string) bool { return feed.Wants(feed.Program.Header(name)) }) {
		return nil
	}
	for _, name := range []string{"addr", "size", "rkeys", "idx"} {
		finder.Field(GrantHeader, name)
	}
	return &Tracker{feed: feed, byKey: map[region][]*transfer{}, output: output{event: feed.Decoder.NewPacket()}}
}

// Reader reads the grants in the packets of one shape.
type Reader struct{ buffers []bufferReader }

type bufferReader struct{ addr, size, keys, idx *dec.Reader }

// NewReader returns nil for a shape that has no grant.
func NewReader(b fields.Binding) *Reader {
	h := b.Program.Header(GrantHeader)
	var r Reader
	for _, place := range dec.Find(b.Shape, h, 0).Instances() {
		field := func(name string) *dec.Reader { return place.Reader(h.ByName[name]) }
		r.buffers = append(r.buffers, bufferReader{field("addr"), field("size"), field("rkeys"), field("idx")})
	}
	if r.buffers == nil {
		return nil
	}
	return &r
}

// Grant takes a packet that holds one.
func (t *Tracker) Grant(f *Flow, psn int64, r *Reader, p *dec.Packet) {
	if t.open >= maxAllOpen {
		t.refuse(f)
		return
	}
	if f.channel == nil {
		f.channel = newChannel(f, momentOf(&p.Frame))
	}
	c := f.channel
	x := &transfer{channel: c, number: c.grants, grant: momentOf(&p.Frame), idx: r.buffers[0].idx.First(p)}
	for _, b := range r.buffers {
		x.addBuffer(b, p)
	}
	if c.latest != nil && psn == c.latestPSN+1 {
		x.previous = c.latest.sent
	}
	x.sent = new(moment)
	c.latest, c.latestPSN, c.open = x, psn, append(c.open, x)
	c.grants++
	x.touch(x.grant)
	t.open++
	for _, key := range x.keys {
		at := region{f.path, key}
		listed := t.byKey[at]
		t.byKey[at] = append(listed[max(0, len(listed)+1-maxPerKey):], x)
	}
	if len(c.open) > maxOpen {
		c.lacks = true
		t.finish(c.open[0])
	}
}

func (t *Tracker) refuse(f *Flow) {
	if f.channel != nil {
		f.channel.lacks = true
	}
	t.feed.Note(fmt.Sprintf("more than %d NCCL grants were open, so some transfers are left out", maxAllOpen))
}

// Write is a packet of an RDMA write.
type Write struct {
	PSN         int64
	Frame       *dec.Frame
	VA          uint64
	Key, Length uint32
	// Addressed says that it has a RETH, and Immediate that it has immediate data.
	Addressed, Immediate bool
}

// Write takes a packet that holds no grant.
func (t *Tracker) Write(f *Flow, w Write) {
	now := momentOf(w.Frame)
	if w.Addressed {
		switch x := t.find(f, w); {
		case x != nil:
			x.take(f, w, now)
			f.mark(mark{psn: w.PSN, begins: x})
		case f.serves != nil && w.Key == f.key:
			// Its grant was missed, or is recorded after it and will seem to stay open.
			f.serves.lacks = true
		}
	}
	x := f.transferAt(w.PSN)
	if x != nil && !x.ended {
		x.touch(now)
		x.sent.extend(now)
	}
	if w.Immediate && (x != nil || f.serves != nil) {
		f.mark(mark{psn: w.PSN})
	}
	for len(f.marks) > maxMarks {
		t.readMark(f, moment{})
	}
}

// find returns the transfer that a write belongs to, or nil.
//
// A buffer is used again and again. Of the grants that wait for it, the oldest is next. But if the capture lacks
// packets, that one's data may be among them, and then the newest is.
func (t *Tracker) find(f *Flow, w Write) *transfer {
	var begun, waiting *transfer
	for _, x := range t.byKey[region{f.path.Reversed(), w.Key}] {
		switch holds, atStart := x.holds(w); {
		case !holds:
		case x.begun() && atStart && w.Length > 0 && x.headSeen && len(x.buffers) == 1:
		case x.begun():
			begun = x
		case waiting == nil || waiting.passed() || f.lacksPackets() || x.channel.lacks:
			waiting = x
		}
	}
	if begun == nil || waiting != nil && f.hasEnded(begun) {
		return waiting
	}
	return begun
}

// Acknowledge takes a flow's PSNs below end as received.
func (t *Tracker) Acknowledge(f *Flow, end int64, frame *dec.Frame) {
	for len(f.marks) > 0 && f.marks[0].psn < end {
		t.readMark(f, momentOf(frame))
	}
}

// readMark takes a flow's first mark, which ack covers, or for which none will be seen.
func (t *Tracker) readMark(f *Flow, ack moment) {
	m, x := f.marks[0], f.current
	f.marks = slices.Delete(f.marks, 0, 1)
	f.current = m.begins
	if m.begins != nil && !f.follows(m.psn) {
		m.begins.blurred = true
	}
	if m.begins == nil && x != nil {
		f.resumes, f.hasResumes = m.psn+1, true
	}
	if x == nil || x.ended || x == m.begins {
		return
	}
	x.closed++
	switch {
	case m.begins != nil:
		x.broken = true
	case ack.frame == 0:
		x.unacknowledged = true
	default:
		x.acked.extend(ack)
		x.touch(ack)
	}
	x.blurred = x.blurred || f.thin()
	if x.closed >= max(len(x.flows), x.channel.width) && !x.channel.ending {
		t.complete(x)
	}
}

// complete ends a transfer whose parts have all ended, and those far before it that have nothing on their way.
func (t *Tracker) complete(x *transfer) {
	c := x.channel
	for len(c.open) > 0 && c.open[0].number+overtaking <= x.number && c.open[0].closed >= len(c.open[0].flows) {
		t.finish(c.open[0])
	}
	t.finish(x)
}

// finish has a transfer emitted.
func (t *Tracker) finish(x *transfer) {
	c, is := x.channel, func(other *transfer) bool { return other == x }
	c.open, x.ended = slices.DeleteFunc(c.open, is), true
	t.open--
	for _, key := range x.keys {
		at := region{c.path, key}
		t.byKey[at] = slices.DeleteFunc(t.byKey[at], is)
		if len(t.byKey[at]) == 0 {
			delete(t.byKey, at)
		}
	}
	x.judge()
	c.add(x)
	t.transfers = append(t.transfers, x)
}

// View is what the capture could show of a flow.
type View struct {
	// Lossy says that it lacks frames, or the other direction.
	Lossy bool
	// Unpaired says that ACKs could not be given to their requests.
	Unpaired bool
	// Until is the time up to which the connection was up.
	Until int64
}

// End takes the end of a flow's connection.
func (t *Tracker) End(f *Flow, view View) {
	c := f.channel
	if c == nil {
		return // the transfers that it carried end with their channels
	}
	c.ending = true
	for _, x := range c.open {
		for _, carrier := range x.flows {
			for slices.ContainsFunc(carrier.marks, func(m mark) bool { return m.begins == x }) || carrier.current == x && len(carrier.marks) > 0 {
				t.readMark(carrier, moment{})
			}
		}
	}
	for len(c.open) > 0 {
		x := c.open[0]
		t.finish(x)
		c.noteDebt(x)
	}
	c.silence = max(0, view.Until-c.last.time)
	c.lacks = c.lacks || view.Lossy || f.lacksPackets() || c.owed == owesACK && (view.Unpaired || c.width > 1 || c.spread)
	t.channels = append(t.channels, c)
}
