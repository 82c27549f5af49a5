package web

import (
	"fmt"
	"math"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// Plot has time in nanoseconds along the bottom. Its Unit is "psn", or one that units.js can spell.
type Plot struct {
	Title Text   `json:"title"`
	Unit  string `json:"unit"`
	// Wrap is where the values start again from 0 on the wire, if they are sequence numbers.
	Wrap   int       `json:"wrap,omitempty"`
	Note   Text      `json:"note,omitempty"`
	Series []*Series `json:"series"`
	// Focus lists the findings' frames that belong to a connection.
	Focus []int `json:"focus,omitempty"`
}

// Series is points in order of time, with their frames if each has one. Its Shape is "dot", "ring", "mark", "line" or "area".
type Series struct {
	Name   string  `json:"name"`
	Tone   string  `json:"tone"`
	Shape  string  `json:"shape"`
	X      []int64 `json:"x"`
	Y      []int64 `json:"y"`
	Frames []int   `json:"frames,omitempty"`
}

func (s *Series) add(x, y int64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

const (
	perPercent = 1e6 // plots hold whole numbers; units.js divides again
	maxShare   = 1e7 // keeps the share of an absurdly slow link within them
)

// RatePlots draws the throughput, the packet rate and, with a link rate, the utilisation.
func RatePlots(r *stats.Rates) []Plot {
	if r == nil || len(r.Rows) < 2 {
		return nil
	}
	wire, payload := &Series{Name: "frames", Tone: "blue", Shape: "area"}, &Series{Name: "payload", Tone: "green", Shape: "line"}
	frames := &Series{Name: "frames", Tone: "blue", Shape: "area"}
	used := &Series{Name: "utilisation", Tone: "violet", Shape: "area"}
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
	note := Text("in steps of " + dec.FormatDuration(r.Interval))
	plots := []Plot{
		{Title: "Throughput", Unit: "bit/s", Note: note, Series: []*Series{wire, payload}},
		{Title: "Packet rate", Unit: "/s", Note: note, Series: []*Series{frames}},
	}
	if r.LinkRate > 0 {
		note += Text(fmt.Sprintf(", of a link of %g Gbit/s", r.LinkRate/1e9))
		plots = append(plots, Plot{Title: "Utilisation", Unit: "%", Note: note, Series: []*Series{used}})
	}
	return plots
}

// LatencyPlot draws the mean and the slowest of each interval, at the time when the slowest ended.
func LatencyPlot(l stats.LatencyPlot) Plot {
	return Plot{Title: Text("Latency: " + l.Label), Unit: "ns", Note: Text("in steps of " + dec.FormatDuration(l.Interval)), Series: []*Series{
		{Name: "slowest", Tone: "violet", Shape: "ring", X: l.MaxTime, Y: l.Max, Frames: l.MaxFrame},
		{Name: "mean", Tone: "blue", Shape: "dot", X: l.MaxTime, Y: l.Mean},
	}}
}

// PSNPlot draws one direction of a connection.
func PSNPlot(connection stats.PSNPlot, from stats.PSNSeries) Plot {
	kinds := [...]Series{
		stats.Request:  {Name: "request", Tone: "blue", Shape: "dot"},
		stats.Response: {Name: "response", Tone: "green", Shape: "ring"},
		stats.Resend:   {Name: "resend", Tone: "orange", Shape: "mark"},
		stats.Gap:      {Name: "after a gap", Tone: "teal", Shape: "mark"},
		stats.NAK:      {Name: "NAK", Tone: "red", Shape: "mark"},
		stats.RNRNAK:   {Name: "RNR NAK", Tone: "violet", Shape: "mark"},
		stats.Late:     {Name: "late", Tone: "grey", Shape: "mark"},
		stats.Damaged:  {Name: "damaged", Tone: "red", Shape: "ring"},
	}
	for i, kind := range from.Kind {
		s := &kinds[kind]
		s.add(from.Time[i], from.PSN[i])
		s.Frames = append(s.Frames, from.Frame[i])
	}
	p := Plot{Title: Text(fmt.Sprintf("PSNs of connection %d: %s > %s", connection.Connection.ID, from.Requester, from.Responder)), Unit: "psn", Wrap: 1 << 24, Focus: connection.Focus}
	for i := range kinds {
		if len(kinds[i].X) > 0 {
			p.Series = append(p.Series, &kinds[i])
		}
	}
	if len(from.Time) < from.Packets {
		p.Note = Text(fmt.Sprintf("%d of %s are drawn", len(from.Time), term.Count(from.Packets, "packet")))
	}
	if from.OmittedMarks > 0 {
		p.Note += Text(fmt.Sprintf("; resends, gaps and NAKs left out: %d", from.OmittedMarks))
	}
	return p
}
