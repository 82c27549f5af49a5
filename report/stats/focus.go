package stats

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/trace"
)

// focus is the frames of one connection that its plot must show.
type focus struct {
	frames []int
	// requests and responses hold them and their neighbours, by the direction of their sender.
	requests, responses [2][]sample
}

// Focus makes the report's PSN plots again, so that they show some frames, such as those of findings, with the
// packets around them. It takes those from an index of the same run. It needs [Options.Plots], and no Filter.
func (c *Collector) Focus(index *trace.Trace, frames []int) error {
	r := c.report
	if r == nil || r.Plots == nil || c.filter != nil {
		return errors.New("only a finished run with plots and no filter can be focused")
	}
	if r.Connections == nil || r.Connections.Count == 0 || len(frames) == 0 {
		return nil
	}
	focused, err := c.traffic.fields.readFocus(index, slices.Sorted(slices.Values(frames)))
	if err != nil {
		return err
	}
	cs := &c.traffic.connections
	cs.plot(r.Plots, cs.ranked(), focused)
	return nil
}

// nearFocus is a packet around a frame in focus.
type nearFocus struct {
	sample
	to        endpoint
	side      event.Side
	connected bool
}

// readFocus takes frames in their order, and returns what surrounds them by the id of the connection.
func (f *packetFields) readFocus(index *trace.Trace, frames []int) (map[int]*focus, error) {
	frames = slices.Compact(frames)
	// Requests and responses share a conversation.
	excerpts, err := index.Around(frames, 2*surroundings, 2*surroundings)
	if err != nil {
		return nil, err
	}
	packets, err := f.readExcerpts(index, excerpts)
	if err != nil {
		return nil, err
	}
	focused := map[int]*focus{}
	for i, excerpt := range excerpts {
		var near []nearFocus
		for _, frame := range excerpt.Frames {
			if packets[frame].connected {
				near = append(near, packets[frame])
			}
		}
		if near == nil {
			continue
		}
		own := packets[frames[i]]
		if !own.connected {
			own, near = adopt(own, near)
		}
		of := cmp.Or(focused[own.side.ID], &focus{})
		of.frames, focused[own.side.ID] = append(of.frames, frames[i]), of
		for _, p := range near {
			if p.side.ID == own.side.ID {
				of.add(p)
			}
		}
	}
	return focused, nil
}

func (f *focus) add(p nearFocus) {
	if p.response {
		f.responses[p.side.Direction] = append(f.responses[p.side.Direction], p.sample)
	} else {
		f.requests[p.side.Direction] = append(f.requests[p.side.Direction], p.sample)
	}
}

// adopt gives the connection of its neighbours to a packet that has none, such as one of the handshake or a damaged one.
// A damaged one joins them as a point, unless the damage has thrown its PSN far from theirs.
func adopt(own nearFocus, near []nearFocus) (nearFocus, []nearFocus) {
	const plausible = 1 << 10
	own.side = near[0].side
	for _, p := range near {
		if off := nearest(own.psn, p.psn) - p.psn; p.to == own.to && max(off, -off) < plausible {
			own.side, own.kind = p.side, Damaged
			return own, append(near, own)
		}
	}
	return own, near
}

// readExcerpts returns the packets that have a PSN, by their frames.
func (f *packetFields) readExcerpts(index *trace.Trace, excerpts []trace.Excerpt) (map[int]nearFocus, error) {
	var wanted []int
	for _, excerpt := range excerpts {
		wanted = append(wanted, excerpt.Frames...)
	}
	slices.Sort(wanted)
	packets, layouts := map[int]nearFocus{}, map[*dec.Shape]*layout{}
	for _, frame := range slices.Compact(wanted) {
		for lent, err := range index.Events("packet", frame, frame) {
			if err != nil {
				return nil, err
			}
			p := handle.Of(lent)
			if layouts[p.Shape] == nil {
				layouts[p.Shape] = f.bind(p.Shape)
			}
			if l := layouts[p.Shape]; l.plotted {
				packets[frame] = l.readNearFocus(p)
			}
		}
	}
	return packets, nil
}

func (l *layout) readNearFocus(p *dec.Packet) nearFocus {
	var r reading
	l.readWire(p, &r.onWire)
	l.readTracked(p, &r)
	near := nearFocus{sample: r.sample(), to: l.destination(p), connected: l.connected}
	if l.connected {
		near.side = l.fields.sideOf(p)
	}
	return near
}
