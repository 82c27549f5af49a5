package stats

import (
	"context"
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// wholeSamples is how many packets of a direction a zoom draws without thinning them.
const wholeSamples = 4000

// PSNs plots one of the report's connections. It has a series for each end that sent requests or got responses in the stretch.
// Of more than 4,000 packets, it keeps the first and last of each kind in each step.
func (z *Zoom) PSNs(ctx context.Context, c Connection) (PSNPlot, error) {
	first, last := z.First, z.Last
	if c.LastFrame > 0 {
		first, last = max(first, c.FirstFrame), min(last, c.LastFrame)
	}
	for _, kept := range z.report.Plots.PSN {
		if kept.Connection.ID == c.ID && first == c.FirstFrame && last == c.LastFrame && last-first > quickFrames {
			return kept, nil
		}
	}
	s := newScanner(z.index, first, last)
	fields := newPacketFields(&s.compiler, true)
	newWorker := func() func(*[2][]sample, *lang.Packet) {
		layouts := map[*dec.Shape]*layout{}
		return func(part *[2][]sample, event *lang.Packet) {
			p := handle.Of(event)
			l := layouts[p.Shape]
			if l == nil {
				l = fields.bind(p.Shape)
				layouts[p.Shape] = l
			}
			if z.holds(p.Frame.Time) {
				addSample(part, l, p)
			}
		}
	}
	tracks := [2]zoomedTrack{{zoom: z}, {zoom: z}}
	filter := s.condition(fmt.Sprintf("conn.id == %d", c.ID))
	err := scan(ctx, s, nil, filter, newWorker, func(part *[2][]sample) {
		for requester, samples := range part {
			tracks[requester].add(samples)
		}
	})
	plot, ends := PSNPlot{Connection: c, Directions: []PSNSeries{}}, [2]string{c.A, c.B}
	for requester := range tracks {
		if t := &tracks[requester]; t.packets > 0 {
			series := t.series()
			series.Requester, series.Responder = ends[requester], ends[1-requester]
			plot.Directions = append(plot.Directions, series)
		}
	}
	return plot, err
}

// addSample files a packet under the direction of its requester.
func addSample(byRequester *[2][]sample, l *layout, p *dec.Packet) {
	var r reading
	l.readWire(p, &r.onWire)
	l.readTracked(p, &r)
	now, requester := r.sample(), l.fields.sideOf(p).Direction&1
	if now.response {
		requester = 1 - requester
	}
	samples := byRequester[requester]
	// Several resends on one packet say that those before it, which seemed late, were resends too.
	for i, left := len(samples)-1, int(r.resends)-1; i >= 0 && left > 0; i-- {
		if samples[i].response == now.response {
			left--
			if samples[i].kind == Late {
				samples[i].kind = Resend
			}
		}
	}
	byRequester[requester] = append(samples, now)
}

// zoomedTrack takes the requests of one end and the responses to them, in the order of their frames.
type zoomedTrack struct {
	zoom           *Zoom
	packets, marks int
	psn            int64 // of the latest
	whole          []sample
	ends           [][Late + 1][2]sample // the first and last, by step and kind
}

func (t *zoomedTrack) add(samples []sample) {
	for _, s := range samples {
		if t.packets == 0 {
			t.psn, t.ends = s.psn, make([][Late + 1][2]sample, t.zoom.steps())
		}
		s.psn = nearest(s.psn, t.psn)
		t.psn = s.psn
		t.packets++
		if s.isMark() {
			t.marks++
		}
		if t.packets <= wholeSamples {
			t.whole = append(t.whole, s)
		}
		ends := &t.ends[t.zoom.stepOf(s.time)][s.kind]
		if ends[0].frame == 0 {
			ends[0] = s
		}
		ends[1] = s
	}
}

func (t *zoomedTrack) series() PSNSeries {
	kept := t.whole
	if t.packets > wholeSamples {
		kept = nil
		for i := range t.ends {
			for _, ends := range t.ends[i] {
				if ends[0].frame != 0 {
					kept = append(kept, ends[:]...)
				}
			}
		}
	}
	series := seriesOf(inFrameOrder(kept), nil)
	series.Packets = t.packets
	series.OmittedMarks += t.marks
	return series
}
