package html

import (
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
)

// plotSet is the plots of one trace that fit in its share of the page.
type plotSet struct {
	plots     []web.Plot // the first have the first claim to room
	size      budget
	unplotted int // connections
	dropped   int
}

func newPlotSet(r *stats.Report, room budget) *plotSet {
	from := r.Plots
	set := &plotSet{plots: append(web.SummaryPlots(r), web.RatePlots(from.Rates)...), unplotted: from.OmittedConnections}
	for _, l := range from.Latency {
		set.plots = append(set.plots, web.LatencyPlot(l))
	}
	for _, connection := range from.PSN {
		for _, direction := range connection.Directions {
			set.plots = append(set.plots, web.PSNPlot(connection, direction))
		}
	}
	set.fit(room)
	return set
}

// fit drops the plots for which there is no room.
func (s *plotSet) fit(room budget) {
	left, before := room, len(s.plots)
	s.plots = slices.DeleteFunc(s.plots, func(p web.Plot) bool { return !left.take(p) })
	s.size, s.dropped = room-left, s.dropped+before-len(s.plots)
}

// showPlots says what is missing. Those of PSNs come first if there are findings to mark on them, and otherwise last.
func (t *traceEntry) showPlots() {
	for _, ofPSNs := range []bool{t.Findings > 0, t.Findings == 0} {
		for _, p := range t.plots.plots {
			if (p.Unit == "psn") == ofPSNs {
				t.Plots = append(t.Plots, p)
			}
		}
	}
	if left := tally([]int{t.plots.unplotted, t.plots.dropped}, "connections without a plot", "plots that did not fit"); left != "" {
		t.Notes = append(t.Notes, text("Left out: "+left+"."))
	}
}
