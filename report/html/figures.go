package html

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/runtime"
)

const maxHistograms = 100 // of one trace

// addFigures adds what the scripts reported and how it differs from a baseline. It returns how many parts did not fit.
func (t *traceEntry) addFigures(room *budget) (omitted int) {
	r := t.result
	if r.Baseline != nil {
		omitted = t.addTables(room, baselineTables(r.Baseline)...)
	}
	for _, from := range r.Histograms {
		if h := web.NewHistogram(from); len(t.Histograms) < maxHistograms && room.take(h) {
			t.Histograms = append(t.Histograms, h)
		} else {
			omitted++
		}
	}
	metrics, marks := web.NewTable("Metrics", "Metric", "Value"), web.NewTable("Marks", "Frame", "Time (s)", "Text")
	for _, m := range r.Metrics {
		metrics.Add(m.Name, web.Quantity(m.Value, m.Unit))
	}
	for _, m := range r.Marks {
		marks.Add(m.Frame, web.SecondsIf(m.Clock != runtime.NoClock, m.Time), m.Text)
	}
	return omitted + t.addTables(room, metrics, marks)
}

func baselineTables(b *runtime.Comparison) []*web.Table {
	rules := web.NewTable("Findings against the baseline", "Rule", "New", "Fixed", "Unchanged", "Unconfirmed")
	for _, r := range b.Rules {
		rules.Add(r.ID, r.New, r.Fixed, r.Unchanged, r.Unconfirmed)
	}
	fixed := web.NewTable("Fixed since the baseline", "Rule", "Frame then", "Message")
	for _, f := range b.FixedFindings {
		fixed.Add(f.Rule, f.Frame, f.Message)
	}
	moves := web.NewTable("Figures against the baseline", "Figure", "Then", "Now")
	for _, m := range slices.Concat(b.Metrics, b.Histograms) {
		show := func(value *float64) string {
			if value == nil {
				return ""
			}
			return web.Quantity(*value, m.Unit)
		}
		moves.Add(strings.TrimSpace(m.Name+" "+m.Statistic), show(m.Old), show(m.New))
	}
	return []*web.Table{rules, fixed, moves}
}
