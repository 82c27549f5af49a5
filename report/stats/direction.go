package stats

import (
	"cmp"
	"fmt"
	"slices"
)

// direction is a side that sent requests, with what came back, once the trace has ended.
type direction struct {
	own, peer *side // peer may be nil
	// pulls says that nearly all of the connection's data goes to the requester, who is then the receiver.
	pulls bool

	latency          [2]*sketch
	payload, packets int
	duration         int64
	stalledFor       int64
	sprayDelay       int64 // the longest by which its packets were overtaken
	lags             []Lag
	waitIsTold       bool // its sentence as an outlier has its wait for ACKs
}

// rankDirections ends the stalls that last until the end of the trace, and returns the directions as [Directions] orders them.
func (t *traffic) rankDirections(end int64) (all []*direction, active extent) {
	for _, s := range t.connections.sides {
		if s.pace.beats[request].packets == 0 {
			continue
		}
		if last, waits := s.pace.unanswered(end); waits {
			t.stalls.add(last)
			active.add(end)
		}
		active.add(s.pace.began)
		active.add(s.pace.progress().time)
		if t.sampling > 0 {
			s.pace.stalled = nil
		}
		d := newDirection(s)
		d.sprayDelay = t.sprayDelay(s)
		all = append(all, d)
	}
	if t.sampling == 0 {
		findOutliers(all)
	}
	slices.SortFunc(all, func(a, b *direction) int {
		return cmp.Or(cmp.Compare(b.lag(), a.lag()), cmp.Compare(b.heldFor(), a.heldFor()), b.payload-a.payload,
			a.own.ID-b.own.ID, a.own.firstFrame-b.own.firstFrame)
	})
	return all, active
}

func newDirection(s *side) *direction {
	const lopsided = 16
	pc := s.pace
	sent := &pc.beats[request]
	d := &direction{own: s, payload: sent.payload, packets: sent.packets}
	d.duration = max(0, min(pc.progress().time, farthest)-max(pc.began, -farthest))
	d.latency[messageLatency] = pc.latency[messageLatency]
	if pc.peer != nil {
		read := &pc.peer.beats[readData]
		d.peer, d.latency[ackLatency] = pc.peer.side, pc.peer.latency[ackLatency]
		d.payload, d.packets = d.payload+read.payload, d.packets+read.packets
		d.pulls = d.peer.Payload > lopsided*s.Payload
	}
	d.stalledFor = pc.stalled.total()
	return d
}

// heldFor leaves out the time in which it may have had nothing to send.
func (d *direction) heldFor() int64 {
	if d.stalledFor == 0 {
		return 0
	}
	sums := d.own.pace.stalled
	return d.stalledFor - sums[idle].time - sums[unexplained].time
}

func (d *direction) rate() float64 {
	if d.duration == 0 {
		return 0
	}
	return 8e9 * float64(d.payload) / float64(d.duration)
}

// lag is the greatest factor by which it is worse than its fellows, or 0.
func (d *direction) lag() (factor float64) {
	for _, l := range d.lags {
		factor = max(factor, l.Factor)
	}
	return factor
}

func (d *direction) party(at place) Party {
	switch {
	case at == nowhere:
		return ""
	case at == inFabric:
		return Fabric
	case (at == atRequester) != d.pulls:
		return Sender
	}
	return Receiver
}

// hostAt is empty for a place that is no host.
func (d *direction) hostAt(at place) string {
	switch at {
	case atRequester:
		return d.own.from.String()
	case atResponder:
		return d.own.to.address.String()
	}
	return ""
}

func (d *direction) requester() string {
	switch {
	case d.peer != nil:
		return endpoint{d.own.from, d.peer.to.qp}.String()
	case d.own.paired:
		return endpoint{d.own.from, d.own.srcQP}.String()
	}
	return d.own.from.String()
}

func (d *direction) String() string {
	return fmt.Sprintf("connection %d (%s to %s)", d.own.ID, d.own.from, d.own.to.address)
}

func (d *direction) describe(sampled bool) Direction {
	row := Direction{
		Connection: d.own.ID, Direction: int(d.own.Direction), Requester: d.requester(), Responder: d.own.to.String(),
		Payload: d.payload, Duration: d.duration, PayloadBitsPerSecond: d.rate(), Lags: append([]Lag{}, d.lags...),
		AckLatency: sumUp(ackLatency, d.latency[ackLatency]), MessageLatency: sumUp(messageLatency, d.latency[messageLatency]),
	}
	if !sampled {
		row.Idle = d.idle()
	}
	return row
}

func (d *direction) idle() *Idle {
	sum := &Idle{Total: d.stalledFor}
	if d.stalledFor == 0 {
		return sum
	}
	times := map[Party]int64{}
	for why, part := range d.own.pace.stalled {
		sum.Count, sum.Longest = sum.Count+part.count, max(sum.Longest, part.longest)
		times[d.party(reasonTable[why].place)] += part.time
	}
	sum.Sender, sum.Receiver, sum.Fabric = times[Sender], times[Receiver], times[Fabric]
	return sum
}

func (t *traffic) reportDirections(r *Report, top int) {
	all, active := t.rankDirections(r.File.Start + r.File.Duration)
	sampled := t.sampling > 0
	list, byPace := &Directions{Count: len(all), Rows: []Direction{}}, make(map[*pace]*direction, len(all))
	for i, d := range all {
		byPace[d.own.pace], d.own.lag = d, d.lag()
		if d.lags != nil {
			list.Outliers++
		}
		if i < listed(top, len(all)) {
			list.Rows = append(list.Rows, d.describe(sampled))
		}
	}
	r.Directions = list
	if sampled {
		return
	}
	t.stalls.report(r, byPace, top)
	if r.Plots != nil {
		r.Plots.Stragglers = plotStragglers(all)
	}
	blame{r, all, active.duration()}.addCauses()
}

// plotStragglers takes the directions in their order.
func plotStragglers(all []*direction) []StragglerPlot {
	const mostOutliers, mostOthers = 4, 8
	plots := []StragglerPlot{}
	for kind, measureName := range latencyMeasures {
		plot := StragglerPlot{Kind: builtInLatencies[kind].kind, Label: builtInLatencies[kind].label}
		var others []measure
		var otherCount int
		for _, d := range all {
			lags := slices.ContainsFunc(d.lags, func(l Lag) bool { return l.Measure == measureName })
			switch values := d.latency[kind]; {
			case lags && len(plot.Outliers) < mostOutliers:
				plot.Outliers = append(plot.Outliers, pointsOf(d.String(), values.kept))
			case !lags && values != nil && otherCount < mostOthers:
				others = append(others, values.kept...)
				otherCount++
			}
		}
		if plot.Outliers != nil {
			plot.Others = pointsOf(fmt.Sprint(otherCount, " of the others"), others)
			plots = append(plots, plot)
		}
	}
	return plots
}
