package nccl

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// output is what has ended, and waits until the listeners have seen the packet at hand.
type output struct {
	event     *dec.Packet
	transfers []*transfer
	channels  []*channel
}

// HasEvents reports whether Emit has work.
func (t *Tracker) HasEvents() bool { return len(t.transfers)+len(t.channels) > 0 }

// Emit gives the listeners what has ended. Call it where the feed's Emit may be.
func (t *Tracker) Emit() {
	for _, x := range t.transfers {
		t.emitTransfer(x)
	}
	for _, c := range t.channels {
		t.emitChannel(c)
	}
	clear(t.transfers)
	t.transfers, t.channels = t.transfers[:0], nil
}

// begin makes an event of a channel, with some frames of which the first is its start.
func (t *Tracker) begin(header string, c *channel, last moment, frames ...moment) fields.Writer {
	p := t.event
	w := fields.Writer{Packet: p, Header: t.feed.Program.Header(header)}
	t.feed.Decoder.Clear(p)
	p.Supply(w.Header)
	p.Frame, p.Frames = dec.Frame{Number: last.frame, Time: last.time}, append(p.Frames[:0], last.frame)
	for _, m := range frames {
		if m.frame != 0 {
			p.Frames = append(p.Frames, m.frame)
		}
	}
	slices.Sort(p.Frames)
	p.Frames = slices.Compact(p.Frames)
	w.Set("start", frames[0].time)
	w.Set("end", last.time)
	w.SetCount("first_frame", frames[0].frame)
	w.SetCount("last_frame", last.frame)
	w.SetBytes("sender", c.sender)
	w.SetBytes("receiver", c.receiver)
	w.Set("qp", int64(c.qp))
	return w
}

func (t *Tracker) emitTransfer(x *transfer) {
	w := t.begin("nccl_transfer", x.channel, x.last, x.grant, x.data, *x.sent)
	var room uint64
	for _, b := range x.buffers {
		room += b.size
	}
	w.SetIf(x.idx.State == dec.Known, "idx", int64(x.idx.Num))
	w.Set("state", int64(x.state))
	w.Set("granted", int64(room))
	w.Set("bytes", x.bytes)
	w.SetIf(x.grantWait.known, "grant_wait", x.grantWait.ns)
	w.SetIf(x.dataWait.known, "data_wait", x.dataWait.ns)
	w.SetIf(x.wireTime.known, "wire_time", x.wireTime.ns)
	t.feed.Emit(w.Header.Level, t.event)
}

func (t *Tracker) emitChannel(c *channel) {
	var open moment
	if c.oldest != nil {
		open = c.oldest.grant
	}
	w := t.begin("nccl_channel", c, c.last, c.first, open)
	w.SetCount("grants", c.grants)
	w.SetCount("transfers", c.transfers)
	w.Set("bytes", c.bytes)
	w.Set("grant_wait", c.grantWait)
	w.Set("data_wait", c.dataWait)
	w.Set("wire_time", c.wireTime)
	w.Set("owed", int64(c.owed))
	w.SetCount("open", c.debts)
	w.SetFrame("open_frame", open.frame)
	w.SetIf(c.idx().State == dec.Known, "idx", int64(c.idx().Num))
	w.Set("silence", c.silence)
	w.SetBool("doubt", c.lacks)
	t.feed.Emit(w.Header.Level, t.event)
}
