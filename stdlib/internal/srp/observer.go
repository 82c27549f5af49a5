// Package srp joins the commands of the SCSI RDMA Protocol to their RDMA transfers and their
// responses, and emits the io level. It states facts; scripts/checks/srp.star judges them.
package srp

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// Limits on memory. What they force out counts as a gap in the capture.
const (
	maxOpen     = 4096     // requests of one channel, and messages that it holds back
	maxData     = 1 << 20  // bytes of one buffer that an event offers
	maxPieces   = 4096     // transfers that those bytes came in
	maxFrames   = 1 << 14  // frame numbers of one event
	maxHeld     = 64 << 20 // bytes in all
	maxHeldData = maxHeld / 2
)

// Upper supplies the io level from the messages of SRP connections.
func Upper() transport.Upper {
	return transport.Upper{Header: "io", Reads: []string{"srp_login_req", "srp_login_rsp"}, Protocol: "SRP", Start: start}
}

type observer struct {
	feed     *event.Feed
	settings transport.Settings
	emitter  *emitter
	channels map[*transport.Conn]*channel
	held     int // bytes
	// resets counts the task management requests that may end commands on any channel.
	resets int

	scratch       *dec.Packet
	offset, limit *dec.Getter
}

func start(feed *event.Feed, settings transport.Settings) (transport.Observer, error) {
	emitter, failure := newEmitter(feed)
	getter := func(text string) *dec.Getter {
		e, err := feed.Program.Expr(dec.Plain("the SRP tracker", text))
		if err != nil {
			failure = err
			return nil
		}
		return e.Getter()
	}
	o := &observer{
		feed: feed, settings: settings, emitter: emitter, channels: map[*transport.Conn]*channel{}, scratch: feed.Decoder.NewPacket(),
		offset: getter("srp_login_req.immediate_offset"), limit: getter("srp_login_rsp.request_limit_delta"),
	}
	return o, failure
}

func (o *observer) channel(conn *transport.Conn) *channel {
	c := o.channels[conn]
	if c == nil {
		c = &channel{observer: o, conn: conn, initiator: undecided, dropsBefore: o.feed.Lost()}
		c.alarm.Ring = c.drain
		o.channels[conn] = c
	}
	return c
}

func (o *observer) Connected(conn *transport.Conn, request, reply *fields.Frame) {
	c := o.channel(conn)
	c.initiator = 0
	o.feed.Decoder.Clear(o.scratch)
	o.feed.Decoder.Compose(o.scratch, request.Part(), reply.Part())
	offset, limit := o.offset.First(o.scratch), o.limit.First(o.scratch)
	if len(c.open) == 0 && offset.State == dec.Known && limit.State == dec.Known {
		c.loggedIn, c.immediateOffset, c.credit = true, int(offset.Num), int64(int32(limit.Num))
	}
}

func (o *observer) Sent(m *transport.Message) { o.channel(m.Conn).arrive(m) }

func (o *observer) Fetched(m *transport.Message) {
	if c := o.channels[m.Conn]; c != nil {
		c.fetched(m)
	}
}

func (o *observer) Closed(conn *transport.Conn) {
	if c := o.channels[conn]; c != nil {
		delete(o.channels, conn)
		c.close()
	}
}
