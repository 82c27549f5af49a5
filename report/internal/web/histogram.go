package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// Histogram is a script's histogram, spelled out.
type Histogram struct {
	Name    Text  `json:"name"`
	Summary Text  `json:"summary"`
	Bars    []Bar `json:"bars,omitempty"`
}

// Bar is one bucket.
type Bar struct {
	Span  Text `json:"span"`
	Count int  `json:"count"`
}

// NewHistogram spells out a histogram.
func NewHistogram(from runtime.Histogram) Histogram {
	h := Histogram{Name: Text(from.Name), Summary: "no values"}
	show := func(n int64) string {
		if from.Unit == "ns" {
			return dec.FormatDuration(n)
		}
		return strings.TrimSpace(fmt.Sprint(n, " ", from.Unit))
	}
	if from.Count > 0 {
		h.Summary = Text(fmt.Sprintf("%s · min %s · mean %s · p50 %s · p90 %s · p99 %s · max %s", term.Count(from.Count, "value"),
			show(from.Min), Quantity(math.Round(from.Mean*10)/10, from.Unit), show(from.P50), show(from.P90), show(from.P99), show(from.Max)))
	}
	for _, b := range from.Buckets {
		span := show(b.Low)
		if b.High != b.Low {
			span += " to " + show(b.High)
		}
		h.Bars = append(h.Bars, Bar{Text(span), b.Count})
	}
	return h
}

// Quantity spells a value with its unit.
func Quantity(value float64, unit string) string {
	if unit == "ns" && math.Abs(value) < math.MaxInt64 {
		return dec.FormatDuration(int64(value))
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', -1, 64) + " " + unit)
}
