package html

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// A plot has time in nanoseconds along the bottom. Its Unit is "psn", or one that units.js can spell.
type plot struct {
	Title  text      `json:"title"`
	Unit   string    `json:"unit"`
	Note   text      `json:"note,omitempty"`
	Series []*series `json:"series"`
	// Focus lists the findings' frames that belong to a connection.
	Focus []int `json:"focus,omitempty"`
}

type series struct {
	Name   string  `json:"name"`
	Tone   string  `json:"tone"`
	Shape  string  `json:"shape"`
	X      []int64 `json:"x"`
	Y      []int64 `json:"y"`
	Frames []int   `json:"frames,omitempty"`
}

func (s *series) add(x, y int64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// plotSet is the plots of one trace that fit in its share of the page.
type plotSet struct {
	plots     []plot // the first have the first claim to room
	size      budget
	unplotted int // connections
	dropped   int
}

func newPlotSet(from *stats.Plots, room budget) *plotSet {
	set := &plotSet{plots: ratePlots(from.Rates), unplotted: from.OmittedConnections}
	for _, l := range from.Latency {
		set.plots = append(set.plots, latencyPlot(l))
	}
	for _, connection := range from.PSN {
		for _, direction := range connection.Directions {
			set.plots = append(set.plots, psnPlot(connection, direction))
		}
	}
	set.fit(room)
	return set
}

// fit drops the plots for which there is no room.
func (s *plotSet) fit(room budget) {
	left, before := room, len(s.plots)
	s.plots = slices.DeleteFunc(s.plots, func(p plot) bool { return !left.take(p) })
	s.size, s.dropped = room-left, s.dropped+before-len(s.plots)
}

// showPlots puts those of PSNs first, and says what is missing.
func (t *traceEntry) showPlots() {
	for _, ofPSNs := range []bool{true, false} {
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

const (
	perPercent = 1e6 // plots hold whole numbers; units.js divides again
	maxShare   = 1e7 // keeps the share of an absurdly slow link within them
)

func ratePlots(r *stats.Rates) []plot {
	if r == nil || len(r.Rows) < 2 {
		return nil
	}
	wire, payload := &series{Name: "frames", Tone: "blue", Shape: "area"}, &series{Name: "payload", Tone: "green", Shape: "line"}
	frames := &series{Name: "frames", Tone: "blue", Shape: "area"}
	used := &series{Name: "utilisation", Tone: "violet", Shape: "area"}
	add := func(time int64, s stats.Speed) {
		share := 0.0
		if s.Utilisation != nil {
			share = *s.Utilisation
		}
		used.add(time, int64(math.Round(min(share, maxShare)*100*perPercent)))
		wire.add(time, int64(math.Round(s.BitsPerSecond)))
		payload.add(time, int64(math.Round(s.PayloadBitsPerSecond)))
		frames.add(time, int64(math.Round(s.FramesPerSecond)))
	}
	for i, row := range r.Rows {
		if i == 0 || row.Frames > 0 || r.Rows[i-1].Frames > 0 { // one point is enough for a silence
			add(row.Time, row.Speed)
		}
	}
	add(r.Rows[len(r.Rows)-1].Time+r.Interval, stats.Speed{})
	note := text("in steps of " + dec.FormatDuration(r.Interval))
	plots := []plot{
		{Title: "Throughput", Unit: "bit/s", Note: note, Series: []*series{wire, payload}},
		{Title: "Packet rate", Unit: "/s", Note: note, Series: []*series{frames}},
	}
	if r.LinkRate > 0 {
		note += text(fmt.Sprintf(", of a link of %g Gbit/s", r.LinkRate/1e9))
		plots = append(plots, plot{Title: "Utilisation", Unit: "%", Note: note, Series: []*series{used}})
	}
	return plots
}

func latencyPlot(l stats.LatencyPlot) plot {
	return plot{Title: text("Latency: " + l.Label), Unit: "ns", Note: text("in steps of " + dec.FormatDuration(l.Interval)), Series: []*series{
		{Name: "slowest", Tone: "violet", Shape: "ring", X: l.Time, Y: l.Max},
		{Name: "mean", Tone: "blue", Shape: "dot", X: l.Time, Y: l.Mean},
	}}
}

func psnPlot(connection stats.PSNPlot, from stats.PSNSeries) plot {
	kinds := [...]series{
		stats.Request:  {Name: "request", Tone: "blue", Shape: "dot"},
		stats.Response: {Name: "response", Tone: "green", Shape: "ring"},
		stats.Resend:   {Name: "resend", Tone: "orange", Shape: "mark"},
		stats.Gap:      {Name: "after a gap", Tone: "teal", Shape: "mark"},
		stats.NAK:      {Name: "NAK", Tone: "red", Shape: "mark"},
		stats.RNRNAK:   {Name: "RNR NAK", Tone: "violet", Shape: "mark"},
		stats.Late:     {Name: "late", Tone: "grey", Shape: "mark"},
	}
	for i, kind := range from.Kind {
		s := &kinds[kind]
		s.add(from.Time[i], from.PSN[i])
		s.Frames = append(s.Frames, from.Frame[i])
	}
	p := plot{Title: text(fmt.Sprintf("PSNs of connection %d: %s > %s", connection.Connection.ID, from.Requester, from.Responder)), Unit: "psn", Focus: connection.Focus}
	for i := range kinds {
		if len(kinds[i].X) > 0 {
			p.Series = append(p.Series, &kinds[i])
		}
	}
	if len(from.Time) < from.Packets {
		p.Note = text(fmt.Sprintf("%d of %s are drawn", len(from.Time), term.Count(from.Packets, "packet")))
	}
	if from.OmittedMarks > 0 {
		p.Note += text(fmt.Sprintf("; resends, gaps and NAKs left out: %d", from.OmittedMarks))
	}
	return p
}
