package stats

import (
	"cmp"
	"slices"
)

const (
	psnBits = 24
	// surroundings is how many packets are kept on each side of a mark.
	surroundings = 6
	// What one track keeps at most: packets at even steps, marks with their surroundings, and further marks alone.
	evenSamples, markSamples, loneMarks = 512, 768, 256
	// What all tracks keep together, of even steps and of marks. Beyond it, each keeps less.
	allEvenSamples, allMarkSamples = 1 << 19, 1 << 19
	// How many connections are plotted: for frames in focus, with the troubled, and in all.
	focusPlots, troubledPlots, allPlots, busiestPlots = 16, 20, 24, 8
)

type sample struct {
	time, psn int64
	frame     int
	kind      PointKind
}

// track thins the requests, or the responses, that one side sends.
type track struct {
	packets, marks int
	latest         sample
	recent         []sample // goes round
	even, marked   []sample
	step           int // a power of two
	following      int // packets still to keep after a mark
}

type sideTracks struct {
	requests, responses track
	focus               []int
}

// plotter shares memory among the tracks, since only the end shows which of them matter.
type plotter struct {
	focus        []int // those still to come, in order
	tracks       []*track
	evenLimit    int
	even, marked int
}

func newPlotter(focus []int) *plotter {
	return &plotter{focus: slices.Compact(slices.Sorted(slices.Values(focus))), evenLimit: evenSamples}
}

func (pl *plotter) add(s *side, response bool, now sample) {
	if s.tracks == nil {
		s.tracks = &sideTracks{}
	}
	t := &s.tracks.requests
	if response {
		t = &s.tracks.responses
	}
	if t.packets == 0 {
		t.step, pl.tracks = 1, append(pl.tracks, t)
	} else {
		now.psn = nearest(now.psn, t.latest.psn)
	}
	for len(pl.focus) > 0 && pl.focus[0] < now.frame {
		pl.focus = pl.focus[1:]
	}
	focused := len(pl.focus) > 0 && pl.focus[0] == now.frame
	if focused {
		s.tracks.focus = append(s.tracks.focus, now.frame)
	}
	if now.kind >= Resend || focused || t.following > 0 {
		pl.keepMarked(t, now, focused && len(s.tracks.focus) <= loneMarks/surroundings)
	}
	if t.packets&(t.step-1) == 0 {
		pl.keepEven(t, now)
	}
	if len(t.recent) < surroundings {
		t.recent = append(t.recent, now)
	} else {
		t.recent[t.packets%surroundings] = now
	}
	t.latest = now
	t.packets++
}

// nearest returns the number with a PSN's low bits that lies nearest to another.
func nearest(psn, to int64) int64 { return to + (psn-to)<<(64-psnBits)>>(64-psnBits) }

func (pl *plotter) keepMarked(t *track, now sample, focused bool) {
	before, mark := len(t.marked), now.kind >= Resend
	if mark {
		t.marks++
	}
	room := pl.marked < allMarkSamples
	switch {
	case focused || mark && room && before < markSamples:
		kept := 0
		if before > 0 {
			kept = t.marked[before-1].frame
		}
		for _, earlier := range t.recent {
			if earlier.frame > kept {
				t.marked = append(t.marked, earlier)
			}
		}
		t.marked, t.following = append(t.marked, now), surroundings
	case t.following > 0:
		t.marked = append(t.marked, now)
		t.following--
	case mark && room && before < markSamples+loneMarks:
		t.marked = append(t.marked, now)
	}
	pl.marked += len(t.marked) - before
}

func (pl *plotter) keepEven(t *track, now sample) {
	t.even = append(t.even, now)
	pl.even++
	if pl.thin(t); pl.even > allEvenSamples && pl.evenLimit > 1 {
		pl.evenLimit /= 2
		for _, other := range pl.tracks {
			pl.thin(other)
			other.even = slices.Clone(other.even)
		}
	}
}

// thin doubles a track's step until it is within the limit.
func (pl *plotter) thin(t *track) {
	for len(t.even) > pl.evenLimit {
		half := (len(t.even) + 1) / 2
		for i := range half {
			t.even[i] = t.even[2*i]
		}
		pl.even -= len(t.even) - half
		t.even, t.step = t.even[:half], 2*t.step
	}
}

// samples returns what was kept, in the order of the frames.
func (t *track) samples() []sample {
	all := slices.Concat(t.even, t.marked, t.recent)
	slices.SortFunc(all, func(a, b sample) int { return a.frame - b.frame })
	return slices.Compact(all)
}

func (g *group) focus() (frames []int) {
	for _, s := range g.sides {
		frames = append(frames, s.tracks.focus...)
	}
	slices.Sort(frames)
	return frames
}

// chooseForPlots takes groups that have the troubled first.
func chooseForPlots(groups []*group) (chosen []*group) {
	choose := func(from []*group, limit int, wanted func(*group) bool) {
		for _, g := range from {
			if len(chosen) < limit && wanted(g) && !slices.Contains(chosen, g) {
				chosen = append(chosen, g)
			}
		}
	}
	choose(groups, focusPlots, func(g *group) bool { return len(g.focus()) > 0 })
	choose(groups, troubledPlots, func(g *group) bool { return g.troubles() > 0 })
	busiest := slices.SortedStableFunc(slices.Values(groups), func(a, b *group) int { return b.Frames - a.Frames })
	choose(busiest[:min(len(busiest), busiestPlots)], allPlots, func(*group) bool { return true })
	return chosen
}

func (g *group) plot(c Connection) PSNPlot {
	plot := PSNPlot{Connection: c, Focus: g.focus(), Directions: []PSNSeries{}}
	var requests, responses [2]track
	for _, s := range g.sides {
		requests[s.direction], responses[1-s.direction] = s.tracks.requests, s.tracks.responses
	}
	for direction, ends := range [2][2]string{{c.A, c.B}, {c.B, c.A}} {
		if series := seriesOf(&requests[direction], &responses[direction]); series.Packets > 0 {
			series.Requester, series.Responder = ends[0], ends[1]
			plot.Directions = append(plot.Directions, series)
		}
	}
	return plot
}

func seriesOf(requests, responses *track) PSNSeries {
	asked, answered := requests.samples(), responses.samples()
	// Each track has counted the wraps from its own first packet.
	if len(asked) > 0 && len(answered) > 0 {
		at, _ := slices.BinarySearchFunc(asked, answered[0].frame, func(s sample, frame int) int { return s.frame - frame })
		shift := nearest(answered[0].psn, asked[max(0, at-1)].psn) - answered[0].psn
		for i := range answered {
			answered[i].psn += shift
		}
	}
	all := append(asked, answered...)
	slices.SortFunc(all, func(a, b sample) int { return cmp.Or(cmp.Compare(a.time, b.time), a.frame-b.frame) })
	series := PSNSeries{Packets: requests.packets + responses.packets, OmittedMarks: requests.marks + responses.marks}
	for _, s := range all {
		series.Time, series.PSN = append(series.Time, s.time), append(series.PSN, s.psn)
		if series.Frame, series.Kind = append(series.Frame, s.frame), append(series.Kind, s.kind); s.kind >= Resend {
			series.OmittedMarks--
		}
	}
	return series
}
