package stats

import (
	"errors"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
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

// readFocus takes frames in their order, and returns what surrounds them by the id of the connection.
func (f *packetFields) readFocus(index *trace.Trace, frames []int) (map[int]*focus, error) {
	// Requests and responses share a conversation.
	excerpts, err := index.Around(frames, 2*surroundings, 2*surroundings)
	if err != nil {
		return nil, err
	}
	var wanted []int
	for _, excerpt := range excerpts {
		wanted = append(wanted, excerpt.Frames...)
	}
	slices.Sort(wanted)
	all, focused, layouts := map[int]*focus{}, map[int]*focus{}, map[*dec.Shape]*layout{}
	take := func(frame int, p *dec.Packet) {
		if layouts[p.Shape] == nil {
			layouts[p.Shape] = f.bind(p.Shape)
		}
		l := layouts[p.Shape]
		if !l.connected {
			return
		}
		var r reading
		l.readWire(p, &r.onWire)
		l.readTracked(p, &r)
		side, now := f.sideOf(p), r.sample()
		if all[side.ID] == nil {
			all[side.ID] = &focus{}
		}
		of := all[side.ID]
		if now.response {
			of.responses[side.Direction] = append(of.responses[side.Direction], now)
		} else {
			of.requests[side.Direction] = append(of.requests[side.Direction], now)
		}
		if _, inFocus := slices.BinarySearch(frames, frame); inFocus {
			of.frames, focused[side.ID] = append(of.frames, frame), of
		}
	}
	for _, frame := range slices.Compact(wanted) {
		for p, err := range index.Events("packet", frame, frame) {
			if err != nil {
				return nil, err
			}
			take(frame, handle.Of(p))
		}
	}
	return focused, nil
}
