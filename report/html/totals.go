package html

import (
	"github.com/ibscript/ibscript/report/internal/covertable"
	"github.com/ibscript/ibscript/report/internal/web"
	textreport "github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// totals is what a run has added up over its traces or tests.
type totals struct {
	Title      string          `json:"title"`
	Notes      []text          `json:"notes,omitempty"`
	Tables     []web.Table     `json:"tables,omitempty"`
	Histograms []web.Histogram `json:"histograms,omitempty"`
}

// Merged makes the page for the sum of several runs.
func Merged(report runtime.MergedReport) *Page {
	c := content{Command: "coverage", Verdict: string(report.Verdict), Title: "Coverage", Summary: text(textreport.MergedOutcome(report))}
	c.listTotals(report.Totals, textreport.MergedNoun(report))
	return &Page{c}
}

// listTotals lists what fits. The noun says what was added up.
func (c *content) listTotals(from runtime.Totals, noun string) {
	if from.Coverage == nil && from.Histograms == nil && from.Notes == nil {
		return
	}
	room, omitted := budget(totalBytes), 0
	c.Totals = &totals{Title: "Totals", Notes: web.Texts(from.Notes)}
	if from.Coverage != nil {
		c.Totals.Title = "Functional coverage"
		c.count(from.Coverage.Covered, "bin covered", "bins covered", "pass", "totals")
		c.count(from.Coverage.Total-from.Coverage.Covered, "hole", "holes", "warning", "totals")
		summary, points, holes, others := web.CoverageTables(from.Coverage.Groups)
		c.Totals.Tables, omitted = fitTables(&room, summary, fewestTable(from.Coverage, noun), points, holes, others)
	}
	for _, sum := range from.Histograms {
		h := web.NewHistogram(sum)
		h.Name += text(", over all " + noun + "s")
		if len(c.Totals.Histograms) < maxHistograms && room.take(h) {
			c.Totals.Histograms = append(c.Totals.Histograms, h)
		} else {
			omitted++
		}
	}
	c.leaveOut(omitted, "Histograms and tables of the whole run that only --json lists")
}

func fewestTable(c *runtime.Coverage, noun string) *web.Table {
	table := web.NewTable(covertable.Fewest(c, noun), "Name")
	if table.Title != "" {
		for _, name := range c.Fewest {
			table.Add(name)
		}
	}
	return table
}
