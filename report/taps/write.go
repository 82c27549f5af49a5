package taps

import (
	"cmp"
	"context"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
)

// rounding is how far apart two clocks that count microseconds may put one moment, in nanoseconds.
const rounding = 2000

// Write merges the captures into one pcapng, in order of time on the first clock. A frame's channel is its tap,
// and its packet id is its number there.
func (r *Report) Write(ctx context.Context, to io.Writer) (err error) {
	c := r.comparison
	options := hw.WriterOptions{Application: "ibscript taps"}
	var heads []*head
	for i, t := range c.taps {
		options.Names = append(options.Names, t.Name)
		from, openErr := t.open(c.fields, c.fields.wanted)
		if openErr != nil {
			return openErr
		}
		defer func() { err = cmp.Or(from.close(), err) }()
		if simulation := event.ProvenanceOfSource(from.source).Simulation; simulation != nil && i == 0 {
			simulation.Directed = false // the channels become taps
			options.Comments = []string{simulation.Comment()}
		}
		heads = append(heads, &head{reader: from})
		heads[i].advance(ctx, c)
	}
	out := hw.NewWriter(to, options)
	var written int64
	for {
		var next *head
		for _, h := range heads {
			if h.more && (next == nil || h.precedes(next)) {
				next = h
			}
		}
		if next == nil {
			return out.Flush()
		}
		if behind := written - next.frame.Time; behind > 0 && behind <= rounding {
			next.frame.Time = written
		}
		written = next.frame.Time
		if err := out.Write(&next.frame); err != nil {
			return err
		}
		next.advance(ctx, c)
	}
}

// A head is the next frame of a tap.
type head struct {
	*reader
	more  bool
	name  uint64
	route *route // nil if it is no packet
}

func (h *head) advance(ctx context.Context, c *comparison) {
	h.more, h.route = h.next(ctx), nil
	if !h.more {
		return
	}
	if l := h.decode(); l.isPacket() {
		var s sighting
		var key flowKey
		flow := l.identify(h.packet, &s, &key)
		h.name, h.route = s.name, c.routeOf[c.flowOf[flow]]
	}
	h.frame.Time, h.frame.Channel, h.frame.ID = max(h.tap.clock.align(h.frame.Time), 0), h.tap.number, uint64(h.number)
}

// precedes orders by time, but keeps a packet in the order of its route where only the clocks' rounding says otherwise.
func (h *head) precedes(other *head) bool {
	gap := h.frame.Time - other.frame.Time
	if h.route == nil || h.name != other.name || other.route == nil || max(gap, -gap) > rounding {
		return gap < 0
	}
	return h.route.before(h.tap.number, other.tap.number)
}
