package view

import (
	"math"

	"github.com/ibscript/ibscript/report/internal/web"
)

const (
	overviewSteps  = 600
	overviewPlaces = 1000 // at which findings are counted
)

// An overview is the whole trace in a strip. Its times count nanoseconds from the first frame.
type overview struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Rates has the start and the bits per second of each interval with traffic.
	Interval int64            `json:"interval"`
	Rates    [][2]float64     `json:"rates"`
	Findings []findingCluster `json:"findings"`
}

// A findingCluster counts findings that lie close together, and names the earliest of their gravest.
type findingCluster struct {
	Count  int      `json:"count"`
	Weight weight   `json:"weight"`
	Rule   web.Text `json:"rule"`
	Frame  int      `json:"frame"`
	At     int64    `json:"at"`
}

func describeOverview(c *call) (overview, error) { return c.session.overviews.get(c.key(), c.survey) }

func (c *call) survey() (overview, error) {
	o := overview{Rates: [][2]float64{}, Findings: []findingCluster{}}
	o.From, o.To = c.times()
	if err := c.surveyFindings(&o); err != nil || c.statistics == nil || c.statistics.Rates == nil {
		return o, err
	}
	zoom, err := c.statistics.Zoom(c.trace, o.From, o.To, overviewSteps)
	if err != nil {
		return o, err
	}
	rates, err := zoom.Rates(c.ctx)
	if err != nil {
		return o, err
	}
	o.Interval = rates.Interval
	for _, row := range rates.Rows {
		if row.Frames > 0 {
			o.Rates = append(o.Rates, [2]float64{float64(row.Time), math.Round(row.BitsPerSecond)})
		}
	}
	return o, nil
}

func (c *call) surveyFindings(o *overview) error {
	clusters, waivers := make([]findingCluster, overviewPlaces), c.waivers()
	width := (o.To-o.From)/overviewPlaces + 1
	for b, err := range c.judged().Briefs(1, c.trace.Len()) {
		if err != nil {
			return err
		}
		at := min(max(b.Time, o.From), o.To) // a deadline may lie past the last frame
		cluster, w := &clusters[(at-o.From)/width], waivers.weigh(b.Rule, b.Severity, b.Waived)
		if cluster.Count == 0 || w < cluster.Weight || w == cluster.Weight && b.Frame < cluster.Frame {
			*cluster = findingCluster{cluster.Count, w, web.Text(b.Rule), b.Frame, at}
		}
		cluster.Count++
	}
	for _, cluster := range clusters {
		if cluster.Count > 0 {
			o.Findings = append(o.Findings, cluster)
		}
	}
	return nil
}

// findMoment finds the frame for a place on the strip or on a plot: the first from that time on, or else the last.
func findMoment(c *call) (place, error) {
	at, err := c.time("at", 0)
	if err != nil {
		return place{}, err
	}
	frame, err := c.frameAt(at)
	if frame == 0 {
		frame = c.trace.Len()
	}
	return place{Frame: frame}, err
}
