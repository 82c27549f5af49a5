package view

import (
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
)

// figures are the statistics of the trace, and what the script has measured.
type figures struct {
	Lead       []web.Text      `json:"lead"`
	Tables     []*web.Table    `json:"tables"`
	Histograms []web.Histogram `json:"histograms"`
}

const maxHistograms = 100

func describeStatistics(c *call) (figures, error) {
	f := figures{Tables: []*web.Table{}, Histograms: []web.Histogram{}}
	if c.statistics != nil {
		f.Lead, f.Tables = web.Texts(c.statistics.Lead()), web.StatsTables(c.statistics)
	}
	if c.result != nil {
		metrics := web.NewTable("Metrics", "Metric", "Value")
		for _, m := range c.result.Metrics {
			metrics.Add(m.Name, web.Quantity(m.Value, m.Unit))
		}
		f.Tables = append(f.Tables, metrics)
		for _, h := range c.result.Histograms[:min(len(c.result.Histograms), maxHistograms)] {
			f.Histograms = append(f.Histograms, web.NewHistogram(h))
		}
	}
	f.Tables = slices.DeleteFunc(f.Tables, func(t *web.Table) bool { return len(t.Rows) == 0 })
	return f, nil
}
