package congestion

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// class is the DSCP of a flow, by a majority vote, since a switch may mark some of its packets anew.
type class struct {
	dscp uint8
	lead int
	bulk bool // it has had a large packet
}

// vote takes a packet, and reports whether its DSCP has taken the lead.
func (c *class) vote(dscp uint8, payload int) bool {
	c.bulk = c.bulk || payload >= bulkPayload
	switch {
	case dscp == c.dscp && c.lead > 0:
		c.lead++
	case c.lead > 1:
		c.lead--
	default:
		c.dscp, c.lead = dscp, 1
		return true
	}
	return false
}

// circle is some flows that should share a DSCP: those of a path, or with one of its hosts left out, those of the other.
// Flows of small messages keep to themselves, since NCCL and others may give their grants a class of their own.
type circle struct {
	route.Path
	bulk bool
}

// circles returns those of a flow, the closest first.
func (f *flow) circles() [3]circle {
	path := f.key.Path
	return [3]circle{{path, f.bulk}, {route.Path{Src: path.Src, Network: path.Network}, f.bulk}, {route.Path{Dst: path.Dst, Network: path.Network}, f.bulk}}
}

// census counts the flows of a circle by DSCP.
type census [64]uint16

// usual returns the commonest DSCP, or the highest of several.
func (c *census) usual() (dscp uint8) {
	for value, count := range c {
		if count >= c[dscp] {
			dscp = uint8(value)
		}
	}
	return dscp
}

// isOdd reports whether a DSCP stands out. 0 is what a queue pair gets when nobody sets its class, so that takes less.
func (c *census) isOdd(dscp uint8) bool {
	usual := c.usual()
	return dscp != usual && c[usual] >= 2 && (dscp == 0 || int(c[usual]) >= 3*int(c[dscp]))
}

func (t *tracker) emitOddClasses() {
	if !slices.ContainsFunc(t.all, func(f *flow) bool { return f.dscp != t.all[0].dscp }) {
		return
	}
	counts := map[circle]*census{}
	for _, f := range t.all {
		for _, c := range f.circles() {
			if counts[c] == nil {
				counts[c] = &census{}
			}
			counts[c][f.dscp]++
		}
	}
	for _, f := range t.all {
		circles := f.circles()
		closest := slices.IndexFunc(circles[:], func(c circle) bool { return counts[c].isOdd(f.dscp) })
		if closest < 0 || !f.bulk && f.dscp != 0 {
			continue
		}
		fellows := counts[circles[closest]]
		w := t.describe(f, oddDSCP, &f.first, &f.first)
		w.Set("usual_dscp", int64(fellows.usual()))
		w.Set("fellows", int64(fellows[fellows.usual()]))
		t.feed.Emit(w.Header.Level, t.event)
	}
}
