// Package congestion supplies the qos level: how each RoCEv2 queue pair answers CNPs, and whose DSCP is odd.
//
// It takes no turn at the ordinary packet. Of each flow it sees only the first request, the marked packets, and the
// large packets whose PSN is a multiple of eight. That is enough, since it measures a rate by how fast the PSNs rise.
// Such a rate also stays right when the capture drops, samples or repeats frames.
package congestion

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

const (
	// maxFlows is how many flows are followed.
	maxFlows = 1 << 14
	// bulkPayload is the least path MTU. Grants and other control messages are smaller.
	bulkPayload = 256
)

// Tracker supplies qos.
func Tracker() event.Tracker {
	return event.Tracker{
		Supplies: []string{"qos"},
		Reads:    []string{"lrh", "grh", "ip", "vlan", "vxlan", "roce", "bth", "payload", "cnp", "conn", "rc", "copy"},
		Start:    start,
	}
}

// queuePair is one at either end of a path.
type queuePair struct {
	route.Path
	number uint32
}

// flowKey tells read responses from requests, since each have PSNs of their own.
type flowKey struct {
	queuePair // the receiver's
	responses bool
}

// flow is the data from one host to a queue pair of another.
type flow struct {
	key   flowKey
	first dec.Frame // the earliest with its DSCP
	class
	progress
	paired bool
	spell  *spell // the open one, or nil
}

type tracker struct {
	feed    *event.Feed
	finder  fields.Finder
	readers dec.PerShape[*reader]
	event   *dec.Packet

	flows    map[flowKey]*flow
	all      []*flow
	bySource map[queuePair]*flow    // by the sender's queue pair, to which CNPs go
	unpaired map[route.Path]*flow   // the one that a CNP for an unknown queue pair must mean; nil if several may
	notified map[route.Host]*spells // by receiver

	full, notifying bool // a flow had no room; a CNP has come
}

func start(feed *event.Feed) (event.Tracking, error) {
	t := &tracker{
		feed: feed, finder: fields.Finder{Program: feed.Program, For: "qos events"}, event: feed.Decoder.NewPacket(),
		flows: map[flowKey]*flow{}, bySource: map[queuePair]*flow{}, unpaired: map[route.Path]*flow{}, notified: map[route.Host]*spells{},
	}
	newReader(fields.Binding{Finder: &t.finder})
	if t.finder.Err != nil {
		return nil, t.finder.Err
	}
	const data = " && roce.version == 2 && payload && conn"
	for _, listener := range []struct {
		when string
		do   func(*dec.Packet)
	}{
		{fmt.Sprint("len(payload) >= ", bulkPayload, " && bth.psn & 7 == 0", data), t.takeData},
		{"!known(rc.open_op) && !bth.response" + data, t.takeData},
		{"roce.ecn == CE" + data, t.takeMark},
		{"cnp && !copy && roce.version == 2 && has(bth.dest_qp)", t.takeCNP},
	} {
		when, err := feed.Program.Condition(dec.Plain("the congestion tracker", listener.when))
		if err != nil {
			return nil, err
		}
		feed.Listen(when, listener.do)
	}
	return t, nil
}

func (t *tracker) Bind(*dec.Shape) func(*dec.Packet) { return nil }

// reader reads the packets of one shape.
type reader struct {
	path                           route.Reader
	qp, psn                        dec.Word
	dscp, response, srcQP, payload *dec.Reader
}

func newReader(b fields.Binding) *reader {
	return &reader{
		path: route.NewReader(b), qp: b.Word("bth", "dest_qp", nil), psn: b.Word("bth", "psn", nil), dscp: b.Reader("roce", "dscp"),
		response: b.Reader("bth", "response"), srcQP: b.Reader("conn", "src_qp"), payload: b.Reader("payload", "data"),
	}
}

func (t *tracker) readerOf(p *dec.Packet) *reader {
	if known := t.readers.Get(p.Shape); known != nil {
		return *known
	}
	r := newReader(fields.Binding{Finder: &t.finder, Shape: p.Shape})
	t.readers.Put(p.Shape, r)
	return r
}

func (r *reader) destination(p *dec.Packet) (to queuePair) {
	r.path.Read(p, &to.Path)
	to.number = uint32(r.qp.Load(p))
	return to
}

func (t *tracker) takeData(p *dec.Packet) { t.follow(p) }

// takeMark also settles which flow the next CNP means, if the capture has not shown the senders' queue pairs.
func (t *tracker) takeMark(p *dec.Packet) {
	if f := t.follow(p); f != nil && !f.paired {
		t.unpaired[f.key.Path] = f
	}
}

// follow moves a packet's flow on, and returns it. Without room for the flow it returns nil.
func (t *tracker) follow(p *dec.Packet) *flow {
	r := t.readerOf(p)
	f := t.flowOf(flowKey{r.destination(p), fields.Number(r.response, p) != 0})
	if f == nil {
		return nil
	}
	if !f.paired && fields.Known(r.srcQP, p) {
		t.pair(f, uint32(fields.Number(r.srcQP, p)))
	}
	_, length, _ := r.payload.Bytes(p)
	if f.vote(uint8(fields.Number(r.dscp, p)), length) {
		f.first = p.Frame
	}
	step := f.advance(uint32(r.psn.Load(p)), t.feed.Now(), length, f.spell != nil)
	if f.spell != nil {
		f.spell.add(step, t.feed.Now())
	}
	return f
}

func (t *tracker) flowOf(key flowKey) *flow {
	if f := t.flows[key]; f != nil {
		return f
	}
	if len(t.all) == maxFlows {
		t.full = true
		return nil
	}
	f := &flow{key: key}
	t.flows[key], t.all = f, append(t.all, f)
	if _, others := t.unpaired[key.Path]; others {
		t.unpaired[key.Path] = nil
	} else {
		t.unpaired[key.Path] = f
	}
	return f
}

// pair notes the sender's queue pair. Of one that sends both requests and read responses, CNPs count against the requests, unless those are small.
func (t *tracker) pair(f *flow, source uint32) {
	key := queuePair{f.key.Path, source}
	f.paired = true
	if other := t.bySource[key]; other == nil || !f.key.responses || !other.bulk {
		t.bySource[key] = f
	}
}

// flowMeant returns the flow that a CNP is about, or nil.
func (t *tracker) flowMeant(p *dec.Packet) *flow {
	to := t.readerOf(p).destination(p)
	path := to.Reversed()
	if f := t.bySource[queuePair{path, to.number}]; f != nil {
		return f
	}
	if f := t.unpaired[path]; f != nil && !f.paired {
		return f
	}
	return nil
}

func (t *tracker) Finish() {
	for _, f := range t.all {
		if f.spell != nil {
			t.endSpell(f)
		}
	}
	t.emitOddClasses()
	if t.full && t.notifying {
		t.feed.Note(fmt.Sprintf("the answer to CNPs was followed for only the first %d queue pairs", maxFlows))
		t.feed.Caveat("too many queue pairs for congestion")
	}
}

// The values of qos.kind.
const (
	notified = iota
	slowed
	keptRate
	oddDSCP
)

// describe begins the event of a flow, which lasts from one frame to another.
func (t *tracker) describe(f *flow, kind int, first, last *dec.Frame) fields.Writer {
	w := fields.Writer{Packet: t.event, Header: t.feed.Program.Header("qos")}
	t.feed.Decoder.Clear(t.event)
	t.event.Supply(w.Header)
	t.event.Frame, t.event.Frames = *last, slices.Compact([]int{first.Number, last.Number})
	w.Set("start", first.Time)
	w.Set("end", last.Time)
	w.SetFrame("first_frame", first.Number)
	w.SetFrame("last_frame", last.Number)
	w.SetCount("kind", kind)
	w.SetText("sender", f.key.Src.String())
	w.SetText("receiver", f.key.Dst.String())
	w.Set("dest_qp", int64(f.key.number))
	w.Set("dscp", int64(f.dscp))
	return w
}
