package stats

import (
	"cmp"
	"slices"
)

// How many connections are plotted: for frames in focus, with the troubled, and in all; and how many count as the busiest.
const focusPlots, troubledPlots, allPlots, busiestPlots = 16, 20, 24, 8

// plot fills in the PSN plots. It takes the connections as they are ranked, and what is in focus by their ids.
func (cs *connections) plot(plots *Plots, all []connection, focused map[int]*focus) {
	plots.PSN = []PSNPlot{}
	for _, c := range chooseForPlots(all, focused) {
		plot := c.plot(cs.describe(c), cmp.Or(focused[c.id()], &focus{}))
		if len(plot.Directions) > 0 {
			plots.PSN = append(plots.PSN, plot)
		}
	}
	plots.OmittedConnections = len(all) - len(plots.PSN)
}

func chooseForPlots(all []connection, focused map[int]*focus) (chosen []connection) {
	choose := func(from []connection, limit int, wanted func(connection) bool) {
		for _, c := range from {
			same := func(other connection) bool { return other.id() == c.id() }
			if len(chosen) < limit && wanted(c) && !slices.ContainsFunc(chosen, same) {
				chosen = append(chosen, c)
			}
		}
	}
	choose(all, focusPlots, func(c connection) bool { return focused[c.id()] != nil })
	choose(all, troubledPlots, func(c connection) bool {
		_, trouble := c.sums()
		return trouble.sum() > 0 || c.lag() > 0
	})
	busiest := busiestFirst(all)
	choose(busiest[:min(len(busiest), busiestPlots)], allPlots, func(connection) bool { return true })
	return chosen
}

func (c connection) plot(row Connection, f *focus) PSNPlot {
	plot := PSNPlot{Connection: row, Focus: f.frames, Directions: []PSNSeries{}}
	var sent [2]sidePSNs
	for _, s := range c {
		sent[s.Direction] = s.psns
	}
	ends := [2]string{row.A, row.B}
	for requester := range ends {
		responder := 1 - requester
		requests, responses := &sent[requester].requests, &sent[responder].responses
		series := seriesOf(requests.samples(f.requests[requester]), responses.samples(f.responses[responder]))
		if len(series.Frame) == 0 {
			continue
		}
		series.Requester, series.Responder = ends[requester], ends[responder]
		series.Packets = requests.packets + responses.packets
		series.OmittedMarks += requests.marks + responses.marks
		plot.Directions = append(plot.Directions, series)
	}
	return plot
}

// seriesOf takes each mark that it draws off the series's OmittedMarks.
func seriesOf(requests, responses []sample) (series PSNSeries) {
	// Each track has counted the wraps from its own first packet.
	if len(requests) > 0 && len(responses) > 0 {
		shift := unwrapBeside(requests, responses[0]) - responses[0].psn
		for i := range responses {
			responses[i].psn += shift
		}
	}
	all := append(requests, responses...)
	slices.SortFunc(all, func(a, b sample) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.frame - b.frame
	})
	series.Time, series.PSN = slices.Grow(series.Time, len(all)), slices.Grow(series.PSN, len(all))
	series.Frame, series.Kind = slices.Grow(series.Frame, len(all)), slices.Grow(series.Kind, len(all))
	for _, s := range all {
		series.Time, series.PSN = append(series.Time, s.time), append(series.PSN, s.psn)
		series.Frame, series.Kind = append(series.Frame, s.frame), append(series.Kind, s.kind)
		if s.isMark() {
			series.OmittedMarks--
		}
	}
	return series
}
