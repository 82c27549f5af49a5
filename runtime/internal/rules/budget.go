package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/histogram"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// histogramArg is what the built-in histogram returns.
type histogramArg interface {
	Values() *histogram.Distribution
}

// budget bounds figures of a histogram from above. They are judged once every on_finish has added its values.
func (v *ruleValue) budget(c starval.Call) (starlark.Value, error) {
	var arg histogramArg
	if len(c.Args) == 1 {
		arg, _ = c.Args[0].(histogramArg)
	}
	if arg == nil || len(c.Kwargs) == 0 {
		return nil, errors.New("give a histogram and its limits, as in budget(latency, p99 = 50 * us, max = 1 * ms)")
	}
	for _, pair := range c.Kwargs {
		name, _ := starlark.AsString(pair[0])
		figure := figureNamed(name)
		if figure == nil {
			return nil, fmt.Errorf("a histogram has no figure %q; use mean, max, or a percentile such as p50, p99 or p99_9", name)
		}
		limit, err := starval.WholeNumber(pair[1])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		v.run.Budgets = append(v.run.Budgets, func(end judge.Ending) { v.judgeBudget(end.Last, arg.Values(), name, figure, limit) })
	}
	return v, nil
}

// figureNamed returns nil for a name that is none.
func figureNamed(name string) func(*histogram.Distribution) int64 {
	switch name {
	case "max":
		return func(d *histogram.Distribution) int64 { return d.Max }
	case "mean":
		return func(d *histogram.Distribution) int64 { return int64(math.Ceil(d.Mean())) }
	}
	digits, isPercentile := strings.CutPrefix(name, "p")
	percent, err := strconv.ParseFloat(strings.Replace(digits, "_", ".", 1), 64)
	if !isPercentile || err != nil || !(percent >= 0 && percent <= 100) {
		return nil
	}
	return func(d *histogram.Distribution) int64 { return d.Percentile(percent) }
}

func (v *ruleValue) judgeBudget(last judge.Place, d *histogram.Distribution, name string, figure func(*histogram.Distribution) int64, limit int64) {
	if d.Count == 0 {
		reason := fmt.Sprintf("the histogram %q has no values", d.Name)
		v.CannotTell(reason, 1)
		v.Inconclusive(reason)
		return
	}
	v.Exercised++
	value := figure(d)
	if value <= limit {
		return
	}
	show := func(n int64) string {
		if d.Unit == "ns" {
			return dec.FormatDuration(n)
		}
		return strings.TrimSpace(fmt.Sprint(n, " ", d.Unit))
	}
	v.Report(judge.Incident{Place: last, Severity: v.Severity, Subject: d.Name + ", " + name}, func() judge.Details {
		return judge.Details{
			Message: fmt.Sprintf("the %s of %s is %s, and its budget %s", name, d.Name, show(value), show(limit)),
			Values:  map[string]json.RawMessage{name: strconv.AppendInt(nil, value, 10), "budget": strconv.AppendInt(nil, limit, 10)},
		}
	})
}
