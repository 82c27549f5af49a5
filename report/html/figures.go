package html

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

type histogram struct {
	Name    text  `json:"name"`
	Summary text  `json:"summary"`
	Bars    []bar `json:"bars,omitempty"`
}

type bar struct {
	Span  text `json:"span"`
	Count int  `json:"count"`
}

const maxHistograms = 100 // of one trace

// addFigures adds what the scripts reported and how it differs from a baseline. It returns how many parts did not fit.
func (t *traceEntry) addFigures(room *budget) (omitted int) {
	r := t.result
	if r.Baseline != nil {
		omitted = t.addTables(room, baselineTables(r.Baseline)...)
	}
	for _, from := range r.Histograms {
		if h := newHistogram(from); len(t.Histograms) < maxHistograms && room.take(h) {
			t.Histograms = append(t.Histograms, h)
		} else {
			omitted++
		}
	}
	metrics, marks := newTable("Metrics", "Metric", "Value"), newTable("Marks", "Frame", "Time (s)", "Text")
	for _, m := range r.Metrics {
		metrics.add(m.Name, quantity(m.Value, m.Unit))
	}
	for _, m := range r.Marks {
		marks.add(m.Frame, seconds(m.Time), m.Text)
	}
	return omitted + t.addTables(room, metrics, marks)
}

func baselineTables(b *runtime.Comparison) []*table {
	rules := newTable("Findings against the baseline", "Rule", "New", "Fixed", "Unchanged", "Unconfirmed")
	for _, r := range b.Rules {
		rules.add(r.ID, r.New, r.Fixed, r.Unchanged, r.Unconfirmed)
	}
	fixed := newTable("Fixed since the baseline", "Rule", "Frame then", "Message")
	for _, f := range b.FixedFindings {
		fixed.add(f.Rule, f.Frame, f.Message)
	}
	moves := newTable("Figures against the baseline", "Figure", "Then", "Now")
	for _, m := range slices.Concat(b.Metrics, b.Histograms) {
		show := func(value *float64) string {
			if value == nil {
				return ""
			}
			return quantity(*value, m.Unit)
		}
		moves.add(strings.TrimSpace(m.Name+" "+m.Statistic), show(m.Old), show(m.New))
	}
	return []*table{rules, fixed, moves}
}

func newHistogram(from runtime.Histogram) histogram {
	h := histogram{Name: text(from.Name), Summary: "no values"}
	show := func(n int64) string {
		if from.Unit == "ns" {
			return dec.FormatDuration(n)
		}
		return strings.TrimSpace(fmt.Sprint(n, " ", from.Unit))
	}
	if from.Count > 0 {
		h.Summary = text(fmt.Sprintf("%s · min %s · mean %s · p50 %s · p90 %s · p99 %s · max %s", term.Count(from.Count, "value"),
			show(from.Min), quantity(math.Round(from.Mean*10)/10, from.Unit), show(from.P50), show(from.P90), show(from.P99), show(from.Max)))
	}
	for _, b := range from.Buckets {
		span := show(b.Low)
		if b.High != b.Low {
			span += " to " + show(b.High)
		}
		h.Bars = append(h.Bars, bar{text(span), b.Count})
	}
	return h
}

func quantity(value float64, unit string) string {
	if unit == "ns" && math.Abs(value) < math.MaxInt64 {
		return dec.FormatDuration(int64(value))
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', -1, 64) + " " + unit)
}
