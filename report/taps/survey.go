package taps

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/parallel"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
)

const (
	maxFlows   = 200_000
	maxPackets = math.MaxUint32 - 1<<24 // in all captures
	maxSamples = 1 << 15
	// fewAnchors is too few to trust of a thinned sample.
	fewAnchors = 64
)

// A tap is a capture, with what its survey found.
type tap struct {
	Capture
	number   int
	surveyed bool
	traits   dec.Traits

	files           hw.Parts
	frames, packets int
	dropped         int // as the capture itself says
	first, last     int64
	resolution      int64
	problem         string
	common          int
	cutsMADs        bool
	flows           []flowKey

	samples []sample
	thinned bool     // the samples are only some of the packets
	opening []uint64 // the names of the first packets

	clock   clock
	guides  []guide
	untimed bool // it is a dump with no times
}

// A sample is a packet of the survey.
type sample struct {
	name, flow uint64
	time       int64
	frame      uint32
	ttl        uint8
}

// survey reads every capture, and links those that share packets.
func (c *comparison) survey(ctx context.Context) error {
	err := c.surveyEach(ctx, nil)
	if err == nil && slices.ContainsFunc(c.taps, func(t *tap) bool { return t.cutsMADs }) {
		c.fields.withoutTID = true
		err = c.surveyEach(ctx, nil)
	}
	if err != nil {
		return err
	}
	if err := c.listFlows(); err != nil {
		return err
	}
	stray := c.linkTaps()
	thinned := slices.ContainsFunc(c.taps, func(t *tap) bool { return t.thinned })
	if thinned && (stray != nil || slices.ContainsFunc(c.tree, func(l *link) bool { return len(l.anchors) < fewAnchors })) {
		// Captures that overlap at all share the start of one of them.
		wanted := map[uint64]bool{}
		for _, t := range c.taps {
			for _, name := range t.opening {
				wanted[name] = true
			}
		}
		if err := c.surveyEach(ctx, wanted); err != nil {
			return err
		}
		stray = c.linkTaps()
	}
	for _, t := range c.taps {
		t.samples, t.flows = nil, nil
	}
	if stray != nil {
		return c.explainStray(stray)
	}
	return nil
}

func (c *comparison) explainStray(stray *tap) error {
	for _, t := range c.taps {
		if t.packets == 0 {
			return fmt.Errorf("%w: %s holds %s and no InfiniBand or RoCE packet with a whole BTH; check the capture's filter and snap length, or give --roce-port",
				ErrNothingShared, t.Name, term.Count(t.frames, "frame"))
		}
	}
	return fmt.Errorf("%s and %s have %w; give captures of one run that overlap in time, or compare two runs with \"ibscript diff\"",
		c.taps[0].Name, stray.Name, ErrNothingShared)
}

func (c *comparison) surveyEach(ctx context.Context, wanted map[uint64]bool) error {
	errs := make([]error, len(c.taps))
	parallel.Each(len(c.taps), func(i int) { errs[i] = c.taps[i].survey(ctx, c.fields, wanted) })
	return cmp.Or(errs...)
}

// survey samples the packets whose names end in enough zero bits, and those that are wanted.
func (t *tap) survey(ctx context.Context, f *fields, wanted map[uint64]bool) error {
	r, err := t.open(f, f.wanted)
	if err != nil {
		return err
	}
	t.packets, t.dropped, t.flows, t.samples, t.opening = 0, 0, nil, nil, nil
	t.first, t.last, t.common, t.resolution = math.MaxInt64, math.MinInt64, whole, 1000
	var s sighting
	var key flowKey
	var mask uint64
	known := map[uint64]bool{}
	for len(t.flows) <= maxFlows && r.next(ctx) {
		now := r.frame.Time
		t.first, t.last, t.dropped = min(t.first, now), max(t.last, now), t.dropped+r.frame.Lost
		if now%1000 != 0 {
			t.resolution = 1
		}
		l := r.decode()
		if !l.isPacket() {
			continue
		}
		t.packets++
		flow := l.identify(r.packet, &s, &key)
		if !known[flow] {
			known[flow], t.flows = true, append(t.flows, key)
		}
		if r.packet.Shape.Truncated {
			t.noteCut(l, r, &key)
		}
		if len(t.opening) < maxSamples/8 {
			t.opening = append(t.opening, s.name)
		}
		if s.name&mask == 0 || wanted[s.name] {
			t.samples = append(t.samples, sample{s.name, flow, now, uint32(r.number), s.ttl})
		}
		if len(t.samples) >= maxSamples*(1+len(wanted)/maxSamples)+len(wanted) {
			mask = mask<<1 | 1
			t.thin(mask, wanted)
		}
	}
	info := r.source.Info()
	simulation := info.Simulation()
	t.untimed = simulation != nil && simulation.Untimed
	t.dropped, t.files = max(t.dropped, int(info.Dropped)), info.Files
	if r.damage != nil && r.number == 0 {
		r.err = problem.InFile(t.Name, r.damage)
	} else if r.damage != nil {
		t.problem = r.damage.Error()
	}
	t.frames, t.surveyed = r.number, true
	slices.SortFunc(t.samples, func(a, b sample) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.frame, b.frame)) })
	return r.close()
}

func (t *tap) noteCut(l *layout, r *reader, key *flowKey) {
	if kept, length := l.body(r.packet); len(kept) < length {
		t.common = min(t.common, len(kept))
	}
	t.cutsMADs = t.cutsMADs || l.lacksMADHeader(r.packet, key)
}

// thin halves the samples. If a few names fill them, their first sightings must do.
func (t *tap) thin(mask uint64, wanted map[uint64]bool) {
	before := len(t.samples)
	t.samples = slices.DeleteFunc(t.samples, func(s sample) bool { return s.name&mask != 0 && !wanted[s.name] })
	t.samples, t.thinned = t.samples[:min(len(t.samples), before*7/8)], true
}

// listFlows numbers the flows of all taps, and groups them into routes.
func (c *comparison) listFlows() error {
	c.flowOf, c.common = map[uint64]uint32{}, whole
	routes := map[[2]address]*route{}
	packets := 0
	for _, t := range c.taps {
		c.common, packets = min(c.common, t.common), packets+t.packets
		for _, key := range t.flows {
			r := routes[[2]address{key.src, key.dst}]
			if r == nil {
				r = &route{src: key.src, dst: key.dst, number: len(c.routes)}
				routes[[2]address{key.src, key.dst}], c.routes = r, append(c.routes, r)
			}
			r.taps |= 1 << t.number
			if _, listed := c.flowOf[key.hash()]; !listed {
				c.flowOf[key.hash()] = uint32(len(c.flows))
				c.flows, c.routeOf = append(c.flows, key), append(c.routeOf, r)
			}
		}
	}
	for _, r := range c.routes {
		r.reverse = routes[[2]address{r.dst, r.src}]
	}
	switch {
	case len(c.flows) > maxFlows:
		return fmt.Errorf("the captures hold more than the limit of %d flows; narrow each with \"ibscript show -Y CONDITION -w FILE\"", maxFlows)
	case int64(packets) > maxPackets:
		return fmt.Errorf("the captures hold more than the limit of %d packets; compare a part of them", int64(maxPackets))
	}
	return nil
}
