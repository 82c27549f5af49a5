package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

const (
	barWidth = 30
	maxBars  = 16
)

func (r resultWriter) figures(result *runtime.Result) {
	for _, h := range result.Histograms {
		r.histogram(h)
		r.Line("")
	}
	for _, m := range result.Metrics {
		r.Line("%s: %s", r.Paint("bold", figureName(m.Name)), quantity(m.Value, m.Unit))
	}
	if len(result.Metrics) > 0 {
		r.Line("")
	}
}

// figureName returns what starts the line of a metric or a histogram.
func figureName(name string) string {
	return strings.TrimSuffix(term.QuoteReport(dec.Printable(name)+":"), ":")
}

func (r resultWriter) histogram(h runtime.Histogram) {
	title := r.Paint("bold", figureName(h.Name))
	if h.Count == 0 {
		r.Line("%s: no values", title)
		return
	}
	show := func(n int64) string { return quantity(float64(n), h.Unit) }
	r.Line("%s: %s, min %s, mean %s, p50 %s, p90 %s, p99 %s, max %s", title, term.Count(h.Count, "value"),
		show(h.Min), quantity(math.Round(h.Mean*10)/10, h.Unit), show(h.P50), show(h.P90), show(h.P99), show(h.Max))
	buckets, tallest := merged(h.Buckets), 1
	for _, b := range buckets {
		tallest = max(tallest, b.Count)
	}
	var rows [][]string
	for _, b := range buckets {
		span := show(b.Low)
		if b.High != b.Low {
			span += " .. " + show(b.High)
		}
		rows = append(rows, []string{span, strconv.Itoa(b.Count), r.Paint("cyan", strings.Repeat("#", (b.Count*barWidth+tallest-1)/tallest))})
	}
	r.Table("  ", rows)
}

// merged joins neighbouring buckets until they fit on a screen.
func merged(buckets []runtime.Bucket) (fewer []runtime.Bucket) {
	group := (len(buckets) + maxBars - 1) / maxBars
	for i, b := range buckets {
		if i%group == 0 {
			fewer = append(fewer, b)
		} else {
			last := &fewer[len(fewer)-1]
			last.High, last.Count = b.High, last.Count+b.Count
		}
	}
	return fewer
}

func quantity(value float64, unit string) string {
	if unit == "ns" && math.Abs(value) < math.MaxInt64 {
		return dec.FormatDuration(int64(value))
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', -1, 64) + " " + dec.Printable(unit))
}
