package web

import "github.com/ibscript/ibscript/report/stats"

// SummaryPlots show what held the traffic back. They come from the report alone, so a zoom adds no detail.
func SummaryPlots(r *stats.Report) (plots []Plot) {
	if r.Plots == nil {
		return nil
	}
	for _, s := range r.Plots.Stragglers {
		plots = append(plots, stragglerPlot(s))
	}
	if len(r.Plots.Stalls) > 0 {
		plots = append(plots, stallPlot(r.Plots.Stalls))
	}
	return append(plots, congestionPlots(r)...)
}

func seriesOf(p stats.Points, tone, shape string) *Series {
	return &Series{Name: p.Name, Tone: tone, Shape: shape, X: p.Time, Y: p.Value, Frames: p.Frame}
}

func stragglerPlot(s stats.StragglerPlot) Plot {
	tones := []string{"red", "orange", "violet", "teal"}
	plot := Plot{Title: Text("Stragglers: " + s.Label + " latency"), Unit: "ns"}
	for i, outlier := range s.Outliers {
		plot.Series = append(plot.Series, seriesOf(outlier, tones[i%len(tones)], "ring"))
	}
	if len(s.Others.Time) > 0 {
		plot.Series = append(plot.Series, seriesOf(s.Others, "blue", "dot"))
	}
	return plot
}

func stallPlot(byParty []stats.Points) Plot {
	tones := map[stats.Party]string{stats.Sender: "blue", stats.Receiver: "orange", stats.Fabric: "red", "unknown": "grey"}
	plot := Plot{Title: "Stalls, by whose they were", Unit: "ns", Note: "the longest of each moment, where it began"}
	for _, p := range byParty {
		plot.Series = append(plot.Series, seriesOf(p, tones[stats.Party(p.Name)], "ring"))
	}
	return plot
}
