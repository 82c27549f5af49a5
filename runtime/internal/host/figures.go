package host

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/histogram"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// MaxFigures bounds a run's histograms, and its metrics.
const MaxFigures = 10_000

var errTooManyFigures = fmt.Errorf("a run may have at most %d, each with a name of its own", MaxFigures)

type histogramValue struct {
	starval.Object
	starval.FixedAttrs
	*histogram.Distribution
	run   *Run
	bound starval.BoundMethods[*histogramValue]
}

// histogram returns the histogram of a name, making it if it is new.
func (r *Run) histogram(c starval.Call) (starlark.Value, error) {
	d := &histogram.Distribution{}
	if err := c.Unpack("name", &d.Name, "unit?", &d.Unit); err != nil {
		return nil, err
	}
	all := r.Scoreboard.Histograms
	if i := slices.IndexFunc(all, func(old *histogram.Distribution) bool { return old.Name == d.Name }); i >= 0 {
		return &histogramValue{Distribution: all[i], run: r}, nil
	}
	if len(all) == MaxFigures {
		return nil, errTooManyFigures
	}
	r.Scoreboard.Histograms = append(all, d)
	return &histogramValue{Distribution: d, run: r}, nil
}

var histogramMethods = starval.Methods[*histogramValue]{
	"add": func(h *histogramValue, c starval.Call) (starlark.Value, error) {
		if len(c.Args) != 1 || len(c.Kwargs) != 0 {
			return nil, errors.New("give one value")
		}
		if c.Args[0] == starlark.None {
			return starlark.None, nil
		}
		value, err := starval.WholeNumber(c.Args[0])
		if err == nil {
			h.Add(value)
		}
		return starlark.None, err
	},
	"percentile": func(h *histogramValue, c starval.Call) (starlark.Value, error) {
		var percent starval.Number
		if err := c.Unpack("percent", &percent); err != nil {
			return nil, err
		}
		if percent < 0 || percent > 100 {
			return nil, fmt.Errorf("got %v, want a percentage from 0 to 100", percent)
		}
		return h.unlessEmpty(starlark.MakeInt64(h.Percentile(float64(percent)))), nil
	},
}

func (h *histogramValue) unlessEmpty(v starlark.Value) starlark.Value {
	if h.Count == 0 {
		h.run.EmptyHistogram = &h.Name
		return starlark.None
	}
	return v
}

// Values serves a rule's budget.
func (h *histogramValue) Values() *histogram.Distribution { return h.Distribution }

func (h *histogramValue) String() string { return "<histogram " + h.Name + ">" }
func (*histogramValue) Type() string     { return "histogram" }
func (*histogramValue) AttrNames() []string {
	return histogramMethods.Names("count", "min", "max", "mean", "sum")
}

func (h *histogramValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "count":
		return starlark.MakeInt(h.Count), nil
	case "min":
		return h.unlessEmpty(starlark.MakeInt64(h.Min)), nil
	case "max":
		return h.unlessEmpty(starlark.MakeInt64(h.Max)), nil
	case "mean":
		return h.unlessEmpty(starlark.Float(h.Mean())), nil
	case "sum":
		return starlark.NumberToInt(starlark.Float(h.Sum))
	}
	return h.bound.Get(histogramMethods, h, name), nil
}

func (r *Run) metric(c starval.Call) (starlark.Value, error) {
	var m judge.Metric
	value := starval.Number(math.NaN())
	if err := c.Unpack("name", &m.Name, "value", &value, "unit?", &m.Unit); err != nil {
		return nil, err
	}
	m.Value = float64(value)
	if !math.IsNaN(m.Value) {
		r.Scoreboard.SetMetric(m)
	}
	if len(r.Scoreboard.Metrics) > MaxFigures {
		return nil, errTooManyFigures
	}
	return starlark.None, nil
}
